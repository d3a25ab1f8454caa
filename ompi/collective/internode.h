/* The messages of one exchange step: between the leaders of nodes, and aggregators on other nodes. */
#pragma once

#include "mca/fcoll/fcoll.h"
#include "ompi/collective/aggregator_map.h"

typedef struct {
    sluice_aggregator_map_t *map;
    bool is_write;
    int parity;        /* of the step: a leader may be one step ahead of an aggregator */
    int request_count; /* of the leader */
    /* An aggregator processes one message at a time. */
    MPI_Request receive, reply;
    int source, size;
    sluice_status_t status;
} sluice_internode_t;

/* The leader sends its node's packets, and for a read posts the receives of their payloads. */
void sluice_internode_send(sluice_internode_t *internode, const sluice_plan_t *plan, int node_count);
/* Whether every aggregator has received its message, and has replied to a read. */
bool sluice_internode_test_sends(sluice_internode_t *internode);

/* For an aggregator. Returns true once a message of internode->size bytes is in the receive buffer. */
bool sluice_internode_receive(sluice_internode_t *internode);
void sluice_internode_reply(sluice_internode_t *internode, int64_t size);
bool sluice_internode_is_idle(sluice_internode_t *internode);
