/* The counter server and client of sharedfp messages, in one process, over the loopback interface.
 * With the argument "ipv4", the node appears to lack IPv6. */
#undef NDEBUG
#include "mca/sharedfp/messages/client.h"
#include "mca/sharedfp/messages/server.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANK_COUNT = 5000, MAX_DESCRIPTORS = 32 };

static endpoint_t endpoint;
static counter_t *counter;
static int64_t open_id;
static atomic_int replies_to_drop;

static bool lacks_ipv6;

int socket(int family, int type, int protocol)
{
    if (family != AF_INET6 || !lacks_ipv6)
        return (int)syscall(SYS_socket, family, type, protocol);
    errno = EAFNOSUPPORT;
    return -1;
}

/* Only the server calls this. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    if (replies_to_drop == 0)
        return syscall(SYS_sendmsg, fd, message, flags);
    replies_to_drop--;
    return sizeof(datagram_t);
}

static struct sockaddr_in get_loopback_address(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int connect_raw_socket()
{
    struct sockaddr_in address = get_loopback_address(endpoint.port);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static datagram_t make_request(int rank, int64_t sequence, int64_t increment)
{
    datagram_t request = {DATAGRAM_FETCH_ADD, open_id, rank, sequence, increment, 0};
    sign_datagram(&endpoint.key, &request);
    return request;
}

static int64_t exchange_raw_request(int fd, datagram_t request)
{
    datagram_t reply;
    assert(send(fd, &request, sizeof request, 0) == sizeof request);
    assert(verify_datagram(&endpoint.key, &reply, recv(fd, &reply, sizeof reply, 0)));
    assert(reply.sequence == request.sequence);
    return reply.value;
}

static int64_t fetch_add(client_t *client, int64_t increment)
{
    int64_t previous;
    assert(request_fetch_add(client, open_id, 1, increment, &previous) == SLUICE_OK);
    return previous;
}

static int count_sockets()
{
    int socket_count = 0;
    struct stat info;
    for (int fd = STDERR_FILENO + 1; fd < MAX_DESCRIPTORS; fd++)
        socket_count += fstat(fd, &info) == 0 && S_ISSOCK(info.st_mode);
    return socket_count;
}

/* The key and the message consist of the bytes 0, 1, 2..., as in SipHash's published test vectors. */
static void test_mac_vectors()
{
    const mac_key_t key = {{0x0706050403020100, 0x0f0e0d0c0b0a0908}};
    assert(compute_mac(&key, key.words, 0) == 0x726fdb47dd0e0e31);
    assert(compute_mac(&key, key.words, 1) == 0x93f5f5799a932462);
    assert(compute_mac(&key, key.words, 2) == 0x3f2acc7f57c29bdb);
}

/* Replies arrive in order, so each valid exchange also shows that the invalid datagram got no reply. */
static void test_invalid_datagrams_are_ignored()
{
    int fd = connect_raw_socket();
    int64_t sequence = 0;
    datagram_t valid[] = {make_request(1, INT64_MAX, 1), make_request(1, INT64_MAX, 1)};
    for (size_t bit = 0; bit < 8 * sizeof *valid; bit++) {
        datagram_t corrupted = *valid;
        ((unsigned char *)&corrupted)[bit / 8] ^= 1 << bit % 8;
        send(fd, &corrupted, sizeof corrupted, 0);
        datagram_t request = make_request(1, ++sequence, 0);
        assert(exchange_raw_request(fd, request) == 0);
    }
    for (size_t length = 0; length <= sizeof valid; length++) {
        if (length != sizeof *valid)
            send(fd, valid, length, 0);
        datagram_t request = make_request(1, ++sequence, 0);
        assert(exchange_raw_request(fd, request) == 0);
    }
    close(fd);
}

static void test_replayed_requests_execute_once()
{
    int fd = connect_raw_socket();
    for (int i = 0; i < 3; i++)
        assert(exchange_raw_request(fd, make_request(1, 1, 10)) == 0);
    assert(exchange_raw_request(fd, make_request(1, 2, 10)) == 10);
    assert(exchange_raw_request(fd, make_request(1, 1, 10)) == -1);
    assert(exchange_raw_request(fd, make_request(RANK_COUNT, 1, 10)) == -1);
    assert(increment_counter(counter, 0) == 20);
    close(fd);
}

static void test_many_ranks_need_no_descriptors()
{
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        int fd = connect_raw_socket();
        assert(exchange_raw_request(fd, make_request(rank, 1, 1)) == rank);
        close(fd);
    }
}

/* A process probes each server once, so this precedes the other tests of the client. */
static void test_probe_tries_the_listed_addresses()
{
    client_t *client;
    endpoint_t remote_endpoint = {
        .key = endpoint.key,
        .network_id = endpoint.network_id + 1,
        .port = endpoint.port,
        .address_count = 2,
        .addresses = {in6addr_loopback, map_ipv4_address((struct in_addr){htonl(INADDR_LOOPBACK + 1)})}};
    replies_to_drop = lacks_ipv6 ? 1 : 2;
    assert(acquire_client(&remote_endpoint, &client) == SLUICE_OK);
    assert(fetch_add(client, 1) == 0);
    release_client(client);
}

static void test_lost_replies_are_retransmitted()
{
    client_t *client;
    assert(acquire_client(&endpoint, &client) == SLUICE_OK);
    for (int i = 0; i < 4; i++) {
        replies_to_drop = i;
        assert(fetch_add(client, 7) == 7 * i);
    }
    int64_t previous;
    assert(request_fetch_add(client, -open_id, 1, 1, &previous) == SLUICE_ERR_IO);
    release_client(client);
}

static void *reflect_datagrams(void *fd_pointer)
{
    for (int fd = *(int *)fd_pointer;;) {
        char bytes[256];
        socket_address_t source;
        socklen_t source_length = sizeof source;
        ssize_t length = recvfrom(fd, bytes, sizeof bytes, 0, &source.generic, &source_length);
        if (length <= 0)
            return nullptr;
        assert(!memmem(bytes, length, endpoint.key.words, sizeof *endpoint.key.words));
        sendto(fd, bytes, length, 0, &source.generic, source_length);
    }
}

/* The peer listens on the endpoint's port, but does not have its key. */
static void test_wrong_peer_is_rejected()
{
    struct sockaddr_in address = get_loopback_address(0);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
    assert(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    endpoint_t wrong_endpoint = {
        .key = endpoint.key, .network_id = endpoint.network_id, .port = ntohs(address.sin_port)};
    wrong_endpoint.key.words[1]++;
    pthread_t thread;
    client_t *client;
    assert(pthread_create(&thread, nullptr, reflect_datagrams, &fd) == 0);
    assert(acquire_client(&wrong_endpoint, &client) != SLUICE_OK);
    shutdown(fd, SHUT_RD);
    pthread_join(thread, nullptr);

    /* The result is cached, so a later open sends no probe. */
    assert(acquire_client(&wrong_endpoint, &client) != SLUICE_OK);
    assert(recv(fd, &(char){}, 1, MSG_DONTWAIT) <= 0);
    close(fd);
}

/* A connected socket accepts only replies from the address that it used. */
static void test_reply_comes_from_the_requested_address()
{
    struct sockaddr_in address = get_loopback_address(endpoint.port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    assert(exchange_raw_request(fd, make_request(1, 1, 1)) == 0);
    close(fd);
}

/* If the server thread did not block SIGUSR1, the signal would terminate the process. */
static void test_server_receives_no_signal()
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    kill(getpid(), SIGUSR1);
    test_replayed_requests_execute_once();
    assert(sigwaitinfo(&signals, nullptr) == SIGUSR1);
}

static void test_child_inherits_no_socket()
{
    client_t *client;
    int status;
    assert(acquire_client(&endpoint, &client) == SLUICE_OK);
    assert(count_sockets() == 2);
    for (int fd = STDERR_FILENO + 1; fd < MAX_DESCRIPTORS; fd++)
        assert(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    if (fork() == 0)
        _exit(count_sockets());
    assert(wait(&status) > 0 && status == 0);
    assert(fetch_add(client, 1) == 0);
    release_client(client);
    assert(count_sockets() == 1);
}

int main(int argc, char **)
{
    static void (*const tests[])() = {
        test_mac_vectors,
        test_invalid_datagrams_are_ignored,
        test_replayed_requests_execute_once,
        test_many_ranks_need_no_descriptors,
        test_probe_tries_the_listed_addresses,
        test_lost_replies_are_retransmitted,
        test_wrong_peer_is_rejected,
        test_reply_comes_from_the_requested_address,
        test_server_receives_no_signal,
        test_child_inherits_no_socket,
    };
    lacks_ipv6 = argc > 1;
    for (int fd = STDERR_FILENO + 1; fd < MAX_DESCRIPTORS; fd++)
        close(fd);
    assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){MAX_DESCRIPTORS, MAX_DESCRIPTORS}) == 0);
    assert(start_server(&endpoint) == SLUICE_OK);
    for (int i = 0; i < SLUICE_COUNT_OF(tests); i++) {
        open_id++;
        assert(create_counter(open_id, RANK_COUNT, &counter) == SLUICE_OK);
        tests[i]();
        delete_counter(counter);
    }
    return 0;
}
