/* One read or write through a view, as an iterator over batches. It converts between data representations,
 * and copies between GPU and host, so a batch is always in host memory. */
#pragma once

#include "ompi/handle/handle.h"
#include "ompi/transfer/bounce.h"
#include "ompi/transfer/extent_source.h"
#include "ompi/transfer/gpu_detect.h"

typedef struct {
    sluice_file_t *file;
    const char *call_name;
    bool is_write;
    bool is_dense;               /* this rank's bytes have holes, and those of its peers fill them all */
    int peer_count;              /* the other ranks, in a collective call */
    sluice_user_buffer_t memory; /* what remains. The stream's position is the count for the MPI status */
    int64_t position, bytes;     /* what remains, in the view */
    int64_t bytes_transferred;   /* in the file's representation */
    int64_t previous_count;      /* the stream's position before the latest advance of the extent source */
    char *conversion_buffer;
    int64_t conversion_buffer_size;
    sluice_converted_size_t converted;
    sluice_bounce_t *bounce; /* nullptr if the user's buffer is in host memory */
} sluice_access_t;

/* Completes the description of the user's buffer, in the thread that made the call. Even after a failure, the
 * access then needs sluice_access_end. */
static inline sluice_status_t sluice_access_detect_gpu_memory(sluice_access_t *access)
{
    if (!sluice_gpu_may_have_driver() || access->bytes == 0)
        return SLUICE_OK;
    return sluice_bounce_create(&access->memory.stream, access->memory.bytes, access->is_write,
                                &access->bounce);
}

/* Whether the file's bytes are not those in the user's memory, or the host cannot address them. Only
 * sluice_access_load then gives a valid memory stream. */
static inline bool sluice_access_needs_buffer(const sluice_access_t *access)
{
    return access->file->view.datarep->needs_conversion || access->bounce;
}

/* Whether a conversion may fail part of the way through the access. A user's function may, and external32
 * where a type is narrower than in memory. */
static inline bool sluice_access_conversion_may_fail(const sluice_access_t *access)
{
    return access->file->view.datarep->extent_fn || access->bytes != access->memory.bytes;
}

/* The remainder as one batch. Its memory stream is invalid if the access needs a buffer, and its file
 * stream is monotonic unless it spans filetypes that interleave. */
static inline void sluice_access_get_batch(const sluice_access_t *access, sluice_batch_t *batch)
{
    /* Field by field, because copying a struct that was just built stalls the processor. */
    const sluice_view_t *view = &access->file->view;
    int64_t monotonic_bytes = access->bytes;
    batch->file = (sluice_stream_t){view->layout, view->displacement, access->position};
    if (!view->layout->is_monotonic) {
        sluice_stream_t filetype = sluice_view_get_stream(view, access->position, &monotonic_bytes);
        batch->file = monotonic_bytes == access->bytes ? filetype : batch->file;
    }
    batch->is_write = access->is_write;
    batch->memory = access->memory.stream;
    batch->bytes = access->bytes;
    batch->bytes_after = 0;
    batch->peer_count = access->is_dense ? access->peer_count : 0;
    batch->bytes_before =
        view->layout->is_monotonic ? (int)sluice_min(access->bytes_transferred, SLUICE_GIB) : 0;
}

/* The remaining range of the file: see sluice_batch_get_range. */
sluice_range_t sluice_access_get_range(const sluice_access_t *access);

/* Returns the next batch: the remainder, or else what a conversion buffer of `limit` bytes or a bounce
 * buffer holds. Its memory is valid until the next load, release or end. */
sluice_status_t sluice_access_load(sluice_access_t *access, int64_t limit, sluice_batch_t *batch);
/* Consumes the first `bytes` of that batch. Fewer than all end the access. */
sluice_status_t sluice_access_advance(sluice_access_t *access, const sluice_batch_t *batch, int64_t bytes);
/* Restores the position of an earlier copy of the access. */
void sluice_access_rewind(sluice_access_t *access, const sluice_access_t *checkpoint);
/* Frees the conversion buffer, and returns the bounce buffer to its pool. A later load gets new ones. */
void sluice_access_release_buffers(sluice_access_t *access);
/* Frees all resources, and returns the bytes transferred, as they count in memory. */
int64_t sluice_access_end(sluice_access_t *access);

void sluice_access_init_source(sluice_access_t *access, sluice_extent_source_t *source);
