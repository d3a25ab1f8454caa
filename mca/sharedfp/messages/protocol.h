/* The UDP protocol of sharedfp messages. The server keeps no connection, so it needs one descriptor for any
 * number of ranks, and no peer can make it wait. Every datagram carries a message authentication code (MAC).
 * The key travels only over MPI, so a datagram that reaches the wrong node discloses nothing secret. */
#pragma once

#include "opal/status.h"

#include <netinet/in.h>

enum { MAX_SERVER_ADDRESSES = 32 };

typedef struct {
    uint64_t words[2];
} mac_key_t;

/* What a client needs to find a server and to authenticate. Rank 0 broadcasts it. */
typedef struct {
    mac_key_t key;
    int64_t network_id;                              /* get_network_id() of the server */
    int port;                                        /* 0 if there is no server */
    int address_count;                               /* without the loopback addresses */
    struct in6_addr addresses[MAX_SERVER_ADDRESSES]; /* IPv4 addresses are mapped */
} endpoint_t;

typedef enum : int64_t {
    DATAGRAM_PROBE = 1,
    DATAGRAM_FETCH_ADD,
    DATAGRAM_DETACH, /* the client has left the file open, and has reached MPI_Finalize */
    DATAGRAM_REPLY,  /* a type of its own, so that a reflected datagram is never valid */
} datagram_type_t;

/* A reply repeats the request's `open_id`, `rank` and `sequence`. */
typedef struct {
    datagram_type_t type;
    int64_t open_id;  /* identifies the counter */
    int64_t rank;     /* of the client, in the file's communicator */
    int64_t sequence; /* increases with each request of that rank, but not with a retransmission */
    int64_t value;    /* the increment; in a reply the previous value, or -1 if the counter does not exist */
    uint64_t mac;
} datagram_t;

typedef union {
    struct sockaddr generic;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} socket_address_t;

/* SipHash-2-4 of `word_count` little-endian words. */
uint64_t compute_mac(const mac_key_t *key, const void *words, int word_count);
void sign_datagram(const mac_key_t *key, datagram_t *datagram);
/* `length` is the datagram's length on the wire. The time taken does not depend on the MAC. */
bool verify_datagram(const mac_key_t *key, const datagram_t *datagram, ssize_t length);

/* Opens a close-on-exec UDP socket, dual-stack if the node has IPv6. Returns -1 and sets errno on failure. */
int open_udp_socket(int *family);
struct in6_addr map_ipv4_address(struct in_addr address);
/* Returns false if a socket of `family` cannot use `address`. */
bool make_socket_address(int family, const struct in6_addr *address, int port, socket_address_t *result);

/* Equal in processes that share a loopback interface; 0 if unknown. */
int64_t get_network_id();
