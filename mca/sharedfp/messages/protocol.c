#include "mca/sharedfp/messages/protocol.h"

#include "opal/topology.h"

#include <sys/stat.h>
#include <unistd.h>

enum { AUTHENTICATED_WORDS = offsetof(datagram_t, mac) / sizeof(uint64_t) };

static uint64_t rotate_left(uint64_t word, int bit_count)
{
    return word << bit_count | word >> (64 - bit_count);
}

static void run_sip_rounds(uint64_t state[4], int round_count)
{
    for (int i = 0; i < round_count; i++) {
        state[0] += state[1];
        state[2] += state[3];
        state[1] = rotate_left(state[1], 13) ^ state[0];
        state[3] = rotate_left(state[3], 16) ^ state[2];
        state[0] = rotate_left(state[0], 32) + state[3];
        state[2] += state[1];
        state[1] = rotate_left(state[1], 17) ^ state[2];
        state[3] = rotate_left(state[3], 21) ^ state[0];
        state[2] = rotate_left(state[2], 32);
    }
}

uint64_t compute_mac(const mac_key_t *key, const void *words, int word_count)
{
    uint64_t state[4] = {key->words[0] ^ 0x736f6d6570736575, key->words[1] ^ 0x646f72616e646f6d,
                         key->words[0] ^ 0x6c7967656e657261, key->words[1] ^ 0x7465646279746573};
    for (int i = 0; i <= word_count; i++) {
        uint64_t word = (word_count * sizeof word) << 56; /* The last block encodes the length. */
        if (i < word_count)
            memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        state[3] ^= word;
        run_sip_rounds(state, 2);
        state[0] ^= word;
    }
    state[2] ^= 0xff;
    run_sip_rounds(state, 4);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}

void sign_datagram(const mac_key_t *key, datagram_t *datagram)
{
    datagram->mac = compute_mac(key, datagram, AUTHENTICATED_WORDS);
}

bool verify_datagram(const mac_key_t *key, const datagram_t *datagram, ssize_t length)
{
    return length == sizeof *datagram && datagram->mac == compute_mac(key, datagram, AUTHENTICATED_WORDS);
}

int open_udp_socket(int *family)
{
    int fd = socket(*family = AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){false}, sizeof(int)) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return socket(*family = AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

struct in6_addr map_ipv4_address(struct in_addr address)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address.s_addr}};
}

bool make_socket_address(int family, const struct in6_addr *address, int port, socket_address_t *result)
{
    *result = (socket_address_t){
        .ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = *address}};
    if (family == AF_INET)
        result->ipv4 = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {address->s6_addr32[3]}};
    return family == AF_INET6 || IN6_IS_ADDR_V4MAPPED(address);
}

int64_t get_network_id()
{
    struct stat namespace;
    int64_t boot_id = sluice_get_boot_id();
    bool is_known = boot_id && stat("/proc/thread-self/ns/net", &namespace) == 0;
    return is_known ? boot_id ^ (int64_t)namespace.st_ino : 0;
}
