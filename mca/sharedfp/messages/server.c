#include "mca/sharedfp/messages/server.h"

#include "mca/sharedfp/tuning.h"
#include "opal/thread.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct counter {
    int64_t open_id;
    _Atomic int64_t value;
    int rank_count;
    /* A rank has one request outstanding, so its last reply is valid for every retransmission. */
    struct last_reply {
        int64_t sequence, value;
    } last_replies[];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* protects `counters` and the server's start */
static void *counters;
static int server_fd = -1;
static endpoint_t server_endpoint;
static _Atomic int64_t attached_count; /* clients of abandoned counters, less those that have detached */
static atomic_int idle_ms;             /* that exit() has waited since the last request */

static int compare_open_ids(const void *left, const void *right)
{
    int64_t left_id = *(const int64_t *)left, right_id = *(const int64_t *)right;
    return (left_id > right_id) - (left_id < right_id);
}

sluice_status_t create_counter(int64_t open_id, int rank_count, counter_t **counter)
{
    counter_t *created = calloc(1, sizeof *created + rank_count * sizeof *created->last_replies);
    if (!created)
        return sluice_fail_memory();
    created->open_id = open_id;
    created->rank_count = rank_count;
    pthread_mutex_lock(&mutex);
    bool is_inserted = tsearch(created, &counters, compare_open_ids);
    pthread_mutex_unlock(&mutex);
    if (!is_inserted) {
        free(created);
        return sluice_fail_memory();
    }
    *counter = created;
    return SLUICE_OK;
}

void delete_counter(counter_t *counter)
{
    pthread_mutex_lock(&mutex);
    tdelete(counter, &counters, compare_open_ids);
    pthread_mutex_unlock(&mutex);
    free(counter);
}

void abandon_counter(counter_t *counter)
{
    attached_count += counter->rank_count - 1;
}

static void wait_for_attached_clients()
{
    for (; server_fd >= 0 && attached_count > 0 && idle_ms < PEER_TIMEOUT_MS;
         idle_ms += DETACH_POLL_INTERVAL_MS)
        usleep(1000 * DETACH_POLL_INTERVAL_MS);
}

int64_t increment_counter(counter_t *counter, int64_t increment)
{
    return atomic_fetch_add(&counter->value, increment);
}

/* Executes each request at most once, however often the network or a third party repeats it. */
static int64_t execute_request(const datagram_t *request)
{
    int64_t previous = -1;
    pthread_mutex_lock(&mutex);
    counter_t **node = tfind(&request->open_id, &counters, compare_open_ids);
    if (node && request->rank >= 0 && request->rank < (*node)->rank_count) {
        struct last_reply *last = &(*node)->last_replies[request->rank];
        if (request->sequence > last->sequence) {
            *last = (struct last_reply){request->sequence, increment_counter(*node, request->value)};
            attached_count -= request->type == DATAGRAM_DETACH;
            idle_ms = 0;
        }
        if (request->sequence == last->sequence)
            previous = last->value;
    }
    pthread_mutex_unlock(&mutex);
    return previous;
}

/* The request's packet information makes the reply come from the address that the client used. Without its
 * interface index, the routing table chooses the interface. */
static void clear_interface_index(struct msghdr *message)
{
    struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (control && control->cmsg_level == IPPROTO_IPV6)
        ((struct in6_pktinfo *)CMSG_DATA(control))->ipi6_ifindex = 0;
    else if (control)
        ((struct in_pktinfo *)CMSG_DATA(control))->ipi_ifindex = 0;
}

/* Returns false if the socket is no longer usable. */
static bool serve_request()
{
    datagram_t datagram;
    socket_address_t client;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    struct msghdr message = {.msg_name = &client,
                             .msg_namelen = sizeof client,
                             .msg_iov = &(struct iovec){&datagram, sizeof datagram},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t length = recvmsg(server_fd, &message, MSG_TRUNC);
    if (length < 0)
        return errno == EINTR || errno == ENOMEM;
    if (!verify_datagram(&server_endpoint.key, &datagram, length) || datagram.type == DATAGRAM_REPLY)
        return true;
    if (datagram.type != DATAGRAM_PROBE)
        datagram.value = execute_request(&datagram);
    datagram.type = DATAGRAM_REPLY;
    sign_datagram(&server_endpoint.key, &datagram);
    clear_interface_index(&message);
    sendmsg(server_fd, &message, MSG_DONTWAIT); /* If this fails, the client retransmits. */
    return true;
}

/* The thread may share one core with a rank that computes. From Linux 6.12, the shorter time slice preempts
 * the longer at wakeup; older kernels ignore it. Only recent C libraries declare struct sched_attr. */
static void shorten_time_slice()
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.runtime = SERVER_TIME_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *run_server(void *)
{
    pthread_setname_np(pthread_self(), "sluice-sharedfp");
    shorten_time_slice();
    while (serve_request())
        continue;
    return nullptr;
}

static void close_server_socket()
{
    if (server_fd >= 0)
        close(server_fd);
    server_fd = -1;
}

static sluice_status_t create_server_thread()
{
    int error = sluice_thread_start(run_server);
    if (error)
        return sluice_fail(SLUICE_ERR_OTHER, "pthread_create failed: %s", strerror(error));
    pthread_atfork(nullptr, nullptr, close_server_socket);
    atexit(wait_for_attached_clients);
    return SLUICE_OK;
}

/* Link-local IPv6 addresses are omitted: a client cannot know their scope. */
static void list_addresses(endpoint_t *endpoint)
{
    struct ifaddrs *interfaces;
    endpoint->address_count = 0;
    if (getifaddrs(&interfaces) != 0)
        return;
    for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next) {
        const socket_address_t *address = (const socket_address_t *)entry->ifa_addr;
        if (!address || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP ||
            endpoint->address_count == MAX_SERVER_ADDRESSES)
            continue;
        if (address->generic.sa_family == AF_INET)
            endpoint->addresses[endpoint->address_count++] = map_ipv4_address(address->ipv4.sin_addr);
        else if (address->generic.sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&address->ipv6.sin6_addr))
            endpoint->addresses[endpoint->address_count++] = address->ipv6.sin6_addr;
    }
    freeifaddrs(interfaces);
}

static sluice_status_t initialize_server()
{
    int family;
    socket_address_t address;
    socklen_t length = sizeof address;
    if (getentropy(&server_endpoint.key, sizeof server_endpoint.key) != 0)
        return sluice_fail_errno("getentropy failed");
    if ((server_fd = open_udp_socket(&family)) < 0)
        return sluice_fail_errno("socket(SOCK_DGRAM) failed");
    setsockopt(server_fd, SOL_SOCKET, SO_RCVBUF, &(int){SERVER_SOCKET_BUFFER_BYTES}, sizeof(int));
    setsockopt(server_fd, SOL_SOCKET, SO_SNDBUF, &(int){SERVER_SOCKET_BUFFER_BYTES}, sizeof(int));
    setsockopt(server_fd, family == AF_INET6 ? IPPROTO_IPV6 : IPPROTO_IP,
               family == AF_INET6 ? IPV6_RECVPKTINFO : IP_PKTINFO, &(int){true}, sizeof(int));
    make_socket_address(family, &in6addr_any, 0, &address);
    if (bind(server_fd, &address.generic, length) != 0 ||
        getsockname(server_fd, &address.generic, &length) != 0)
        return sluice_fail_errno("bind or getsockname failed on the UDP socket");
    server_endpoint.port = ntohs(family == AF_INET6 ? address.ipv6.sin6_port : address.ipv4.sin_port);
    server_endpoint.network_id = get_network_id();
    list_addresses(&server_endpoint);
    return create_server_thread();
}

sluice_status_t start_server(endpoint_t *endpoint)
{
    pthread_mutex_lock(&mutex);
    sluice_status_t status = server_fd < 0 ? initialize_server() : SLUICE_OK;
    if (status)
        close_server_socket();
    else
        *endpoint = server_endpoint;
    pthread_mutex_unlock(&mutex);
    return status;
}
