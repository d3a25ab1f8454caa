/* The clients of counter servers. A process has one client for each server, whatever the number of files. */
#pragma once

#include "mca/sharedfp/messages/protocol.h"

typedef struct client client_t;

/* Fails if the server is unreachable. Only the first call for an `endpoint` probes the network. */
sluice_status_t acquire_client(const endpoint_t *endpoint, client_t **client);
void release_client(client_t *client);

/* Adds `increment` to the counter `open_id` exactly once, and returns its previous value. Thread-safe. */
sluice_status_t request_fetch_add(client_t *client, int64_t open_id, int rank, int64_t increment,
                                  int64_t *previous);
/* Tells the server that `rank` will not use the counter of a file that is left open. */
void request_detach(client_t *client, int64_t open_id, int rank);
