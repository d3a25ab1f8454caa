#include "mca/sharedfp/messages/client.h"

#include "mca/sharedfp/tuning.h"
#include "opal/clock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

constexpr int64_t MILLISECOND = SLUICE_SECOND / 1000;

struct client {
    mac_key_t key;
    int reference_count;
    pthread_mutex_t mutex; /* allows one outstanding request, and protects the members below */
    enum { NOT_PROBED, REACHABLE, UNREACHABLE } reachability;
    socket_address_t server; /* the address of the first reply to the probe */
    int fd;                  /* -1 unless it is referenced and connected */
    int64_t sequence;
};

/* The addresses that a request is sent to. A connected socket has none. */
typedef struct {
    int count;
    socket_address_t addresses[MAX_SERVER_ADDRESSES + 1];
} destinations_t;

/* An unreferenced client stays until the table is full, to cache the result of its probe. */
static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static client_t clients[MAX_CLIENTS];
static int client_count;

/* Other errors are treated as packet loss, since a link or a route can come back. */
static bool is_permanent_error(int error)
{
    return error == ECONNREFUSED || error == EBADF || error == ENOTSOCK;
}

/* Returns false, with errno set, if a retransmission would be useless. */
static bool send_request(const client_t *client, const datagram_t *request,
                         const destinations_t *destinations)
{
    if (!destinations)
        return send(client->fd, request, sizeof *request, MSG_DONTWAIT) >= 0 || !is_permanent_error(errno);
    bool is_sent = false;
    errno = ENETUNREACH;
    for (int i = 0; i < destinations->count; i++)
        is_sent |= sendto(client->fd, request, sizeof *request, MSG_DONTWAIT,
                          &destinations->addresses[i].generic, sizeof(socket_address_t)) >= 0;
    return is_sent;
}

/* Replaces `*datagram` with its reply. Returns 0, a permanent error, or ETIMEDOUT after `timeout` ms. */
static int receive_reply(client_t *client, datagram_t *datagram, int timeout)
{
    int64_t deadline = sluice_get_time_ns() + timeout * MILLISECOND;
    for (; timeout > 0; timeout = (int)sluice_divide_up(deadline - sluice_get_time_ns(), MILLISECOND)) {
        datagram_t reply;
        socket_address_t source;
        poll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, timeout);
        ssize_t length = recvfrom(client->fd, &reply, sizeof reply, MSG_DONTWAIT | MSG_TRUNC, &source.generic,
                                  &(socklen_t){sizeof source});
        if (length < 0 && is_permanent_error(errno))
            return errno;
        if (verify_datagram(&client->key, &reply, length) && reply.type == DATAGRAM_REPLY &&
            reply.open_id == datagram->open_id && reply.rank == datagram->rank &&
            reply.sequence == datagram->sequence) {
            *datagram = reply;
            client->server = source;
            return 0;
        }
    }
    return ETIMEDOUT;
}

/* Retransmits `*datagram` until its reply replaces it. Returns 0 or an errno value. The intervals count
 * toward `timeout`, not the clock, so a suspended job does not time out when it resumes. */
static int exchange_datagrams(client_t *client, datagram_t *datagram, const destinations_t *destinations,
                              int timeout)
{
    int error = ETIMEDOUT;
    datagram->sequence = ++client->sequence;
    sign_datagram(&client->key, datagram);
    for (int interval = RETRANSMIT_MIN_MS; error == ETIMEDOUT && timeout > 0;) {
        /* Jitter separates the retransmissions of ranks that overflowed the server's buffer together. */
        int jittered_interval = interval + (int)(datagram->mac % interval);
        if (!send_request(client, datagram, destinations))
            return errno;
        error = receive_reply(client, datagram, jittered_interval);
        timeout -= jittered_interval;
        interval = (int)sluice_min(2 * interval, RETRANSMIT_MAX_MS);
    }
    return error;
}

/* Tries all addresses at once. Only the server can authenticate a reply, so an address that belongs to
 * another node here, such as that of a container bridge, is never selected. */
static bool probe_server(client_t *client, const endpoint_t *endpoint, int family)
{
    destinations_t destinations = {};
    int64_t network_id = get_network_id();
    bool is_unknown = !network_id || !endpoint->network_id, is_local = network_id == endpoint->network_id;
    struct in6_addr loopback = map_ipv4_address((struct in_addr){htonl(INADDR_LOOPBACK)});
    if (is_unknown || is_local)
        destinations.count += make_socket_address(family, &loopback, endpoint->port, destinations.addresses);
    for (int i = 0; (is_unknown || !is_local) && i < endpoint->address_count; i++)
        destinations.count += make_socket_address(family, &endpoint->addresses[i], endpoint->port,
                                                  &destinations.addresses[destinations.count]);
    /* The process ID makes the jitter differ between clients. */
    datagram_t probe = {.type = DATAGRAM_PROBE, .value = getpid()};
    return exchange_datagrams(client, &probe, &destinations, PROBE_TIMEOUT_MS) == 0;
}

static void close_client_socket(client_t *client)
{
    if (client->fd >= 0)
        close(client->fd);
    client->fd = -1;
}

static sluice_status_t connect_client(client_t *client, const endpoint_t *endpoint)
{
    int family;
    if ((client->fd = open_udp_socket(&family)) < 0)
        return sluice_fail_errno("socket(SOCK_DGRAM) failed");
    if (client->reachability == NOT_PROBED)
        client->reachability = probe_server(client, endpoint, family) ? REACHABLE : UNREACHABLE;
    if (client->reachability == REACHABLE &&
        connect(client->fd, &client->server.generic, sizeof client->server) == 0)
        return SLUICE_OK;
    close_client_socket(client);
    return sluice_fail(SLUICE_ERR_OTHER, "UDP port %d of rank 0 is unreachable", endpoint->port);
}

static void close_client_sockets()
{
    for (int i = 0; i < client_count; i++)
        close_client_socket(&clients[i]);
}

/* Returns nullptr if MAX_CLIENTS other clients are referenced. The caller holds `table_mutex`. */
static client_t *find_or_create_client(const mac_key_t *key)
{
    client_t *unreferenced = nullptr;
    for (client_t *client = clients; client < clients + client_count; client++) {
        if (memcmp(&client->key, key, sizeof *key) == 0)
            return client;
        if (client->reference_count == 0)
            unreferenced = client;
    }
    client_t *created = client_count < MAX_CLIENTS ? &clients[client_count] : unreferenced;
    if (created)
        *created = (client_t){.key = *key, .mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    if (client_count < MAX_CLIENTS && client_count++ == 0)
        pthread_atfork(nullptr, nullptr, close_client_sockets);
    return created;
}

sluice_status_t acquire_client(const endpoint_t *endpoint, client_t **client)
{
    pthread_mutex_lock(&table_mutex);
    client_t *found = find_or_create_client(&endpoint->key);
    if (found)
        found->reference_count++;
    pthread_mutex_unlock(&table_mutex);
    if (!found)
        return sluice_fail(SLUICE_ERR_OTHER, "the process already uses %d counter servers", MAX_CLIENTS);
    pthread_mutex_lock(&found->mutex);
    sluice_status_t status = found->fd < 0 ? connect_client(found, endpoint) : SLUICE_OK;
    pthread_mutex_unlock(&found->mutex);
    if (status)
        release_client(found);
    else
        *client = found;
    return status;
}

void release_client(client_t *client)
{
    pthread_mutex_lock(&table_mutex);
    if (--client->reference_count == 0)
        close_client_socket(client);
    pthread_mutex_unlock(&table_mutex);
}

static int execute_request(client_t *client, datagram_t *datagram, int timeout)
{
    pthread_mutex_lock(&client->mutex);
    int error = exchange_datagrams(client, datagram, nullptr, timeout);
    pthread_mutex_unlock(&client->mutex);
    return error;
}

/* The server may exit before its reply is sent, so an error is expected. */
void request_detach(client_t *client, int64_t open_id, int rank)
{
    datagram_t datagram = {.type = DATAGRAM_DETACH, .open_id = open_id, .rank = rank};
    execute_request(client, &datagram, DETACH_TIMEOUT_MS);
}

sluice_status_t request_fetch_add(client_t *client, int64_t open_id, int rank, int64_t increment,
                                  int64_t *previous)
{
    datagram_t datagram = {.type = DATAGRAM_FETCH_ADD, .open_id = open_id, .rank = rank, .value = increment};
    int error = execute_request(client, &datagram, PEER_TIMEOUT_MS);
    if (error)
        return sluice_fail(SLUICE_ERR_IO, "the UDP counter request to rank 0 failed: %s", strerror(error));
    if (datagram.value < 0)
        return sluice_fail(SLUICE_ERR_IO, "the shared file pointer on rank 0 is closed or has overflowed");
    *previous = datagram.value;
    return SLUICE_OK;
}
