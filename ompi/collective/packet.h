/* A packet is part of one rank's data for one collective buffer: a header, a description and a payload.
 *
 * The description lists blocks as variable-length integers: the gap before, the length, and for a repeat its
 * count and the gap between. A strided access takes a few bytes in all, and an irregular one a few for each
 * extent. A write sends whole packets. A read sends a request, which ends before the payload, and receives
 * that. */
#pragma once

#include "opal/io_batch.h"

typedef struct {
    int32_t aggregator;
    int32_t description_size, data_size;
    int32_t padding;
    int64_t start; /* bytes of the sender's batch before this packet */
    uint8_t description[];
} sluice_packet_t;

typedef struct {
    int64_t bytes_read; /* -1 if the read failed */
    char data[];
} sluice_payload_t;

static inline int64_t sluice_packet_get_request_size(const sluice_packet_t *packet)
{
    return (int64_t)sizeof *packet + sluice_round_up(packet->description_size, 8);
}

static inline int64_t sluice_packet_get_payload_size(const sluice_packet_t *packet)
{
    return (int64_t)sizeof(sluice_payload_t) + sluice_round_up(packet->data_size, 8);
}

static inline int64_t sluice_packet_get_size(const sluice_packet_t *packet)
{
    return sluice_packet_get_request_size(packet) + sluice_packet_get_payload_size(packet);
}

static inline sluice_payload_t *sluice_packet_get_payload(const sluice_packet_t *packet)
{
    return (sluice_payload_t *)((const char *)packet + sluice_packet_get_request_size(packet));
}

/* A smaller capacity may not hold one byte of data. */
enum { SLUICE_PACKET_SIZE_MIN = 96 };

/* Describes, relative to the file offset `origin`, as much of `batch` as fits in `capacity` with its data.
 * For a write, it also packs that data. */
void sluice_packet_encode(sluice_packet_t *packet, int64_t capacity, const sluice_batch_t *batch,
                          int64_t origin);

/* Copies a packet's data to its offsets in `buffer`, plus `shift`, and sets their bits in `coverage`. */
void sluice_packet_scatter(const sluice_packet_t *packet, int64_t shift, char *buffer, uint64_t *coverage);

/* Fills `payload` from a buffer whose first `valid_bytes` precede the end of the file. */
void sluice_packet_gather(const sluice_packet_t *packet, const char *buffer, int64_t valid_bytes,
                          sluice_payload_t *payload);
