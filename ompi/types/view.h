/* A file view: which bytes of the file a rank sees, and in what representation.
 * The engine counts positions in bytes of the view; users count etypes. */
#pragma once

#include "ompi/types/datarep.h"
#include "opal/stream.h"

typedef struct {
    int64_t displacement;
    MPI_Datatype etype, filetype;
    const sluice_datarep_t *datarep;
    int64_t etype_size, filetype_extent; /* in the file */
    sluice_layout_t *filetype_layout;    /* one filetype; nullptr in the initial view */
    sluice_layout_t *layout;             /* all instances; not monotonic if they interleave */
} sluice_view_t;

sluice_view_t sluice_view_get_default();

/* Fills in an initial view. It must be freed even after a failure. */
sluice_status_t sluice_view_create(sluice_view_t *view, int64_t displacement, MPI_Datatype etype,
                                   MPI_Datatype filetype, const char *datarep);
void sluice_view_free(sluice_view_t *view);

/* The types are copies, which the user frees, unless they are predefined. */
sluice_status_t sluice_view_get(const sluice_view_t *view, int64_t *displacement, MPI_Datatype *etype,
                                MPI_Datatype *filetype, char *datarep);

/* The position that lies `etypes` from the position `from`. */
sluice_status_t sluice_view_get_position(const sluice_view_t *view, int64_t from, int64_t etypes,
                                         int64_t *position);

static inline sluice_status_t sluice_check_offset_limit(int64_t bytes, int64_t capacity)
{
    if (bytes > 0 && bytes > capacity)
        return sluice_fail(SLUICE_ERR_ARG, "the end of the access exceeds the limit of 2^62 bytes");
    return SLUICE_OK;
}

/* Fails unless `bytes` from `position` are within SLUICE_OFFSET_MAX. */
static inline sluice_status_t sluice_view_check_range(const sluice_view_t *view, int64_t position,
                                                      int64_t bytes)
{
    return sluice_check_offset_limit(bytes, view->layout->size - position);
}

int64_t sluice_view_get_byte_offset(const sluice_view_t *view, int64_t position);

/* The position of the first etype that starts at or past the end of a file of that size. */
int64_t sluice_view_get_end_position(const sluice_view_t *view, int64_t size);

/* Returns a monotonic stream from `position`, and limits `*bytes` to the length that is monotonic. */
static inline sluice_stream_t sluice_view_get_stream(const sluice_view_t *view, int64_t position,
                                                     int64_t *bytes)
{
    if (view->layout->is_monotonic)
        return (sluice_stream_t){view->layout, view->displacement, position};
    return sluice_stream_from_filetype(view->filetype_layout, view->displacement, view->filetype_extent,
                                       position, bytes);
}
