/* A segment is the part of a batch that lies in one chunk of the file. These functions do no I/O. */
#pragma once

#include "mca/fbtl/tuning.h"

/* In bytes. A chunk is the aligned range of the file that one mapping covers. */
constexpr int64_t PAGE = 4 * SLUICE_KIB;
constexpr int64_t CHUNK = SLUICE_FOLIO_MAX;

typedef struct {
    const sluice_storage_t *storage;
    sluice_batch_t batch;
    int64_t chunk_start, start, end; /* file offsets */
    int64_t call_start, call_end;    /* of the batch with its bytes_before and bytes_after */
    int64_t extent_count;            /* an estimate */
    int64_t batch_bytes;             /* of the batch that contains the segment */
    char *mapping;                   /* of the chunk, between sluice_mapping_create and _destroy */
} segment_t;

/* Returns the segment that starts `skipped` bytes into the batch. */
segment_t sluice_segment_create(const sluice_storage_t *storage, const sluice_batch_t *batch,
                                int64_t skipped);

/* Drops the bytes at or past `offset`, which is above segment->start. */
void sluice_segment_truncate(segment_t *segment, int64_t offset);

/* Whether the call, on all of its ranks together, writes a byte in every page from `start` to `end`. */
bool sluice_segment_covers_pages(const segment_t *segment, int64_t start, int64_t end);
