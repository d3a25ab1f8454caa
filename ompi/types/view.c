#include "ompi/types/view.h"

#include "ompi/host/host.h"
#include "ompi/host/mpi_error.h"
#include "ompi/types/contents.h"
#include "ompi/types/type_cache.h"

#include <inttypes.h>
#include <stdio.h>

sluice_view_t sluice_view_get_default()
{
    return (sluice_view_t){.etype = MPI_BYTE,
                           .filetype = MPI_BYTE,
                           .datarep = &sluice_datarep_native,
                           .etype_size = 1,
                           .filetype_extent = 1,
                           .layout = &sluice_layout_flat};
}

static sluice_status_t check_types(const sluice_view_t *view)
{
    const sluice_layout_t *filetype_layout = view->filetype_layout;
    if (filetype_layout->size == 0)
        return SLUICE_OK;
    if (view->etype_size == 0)
        return sluice_fail(SLUICE_ERR_TYPE, "etype has size 0");
    if (filetype_layout->size % view->etype_size != 0)
        return sluice_fail(SLUICE_ERR_TYPE,
                           "filetype size %" PRId64 " is not a multiple of etype size %" PRId64,
                           filetype_layout->size, view->etype_size);
    if (!filetype_layout->is_monotonic || view->filetype_extent < 0)
        return sluice_fail(SLUICE_ERR_TYPE, "filetype has decreasing or overlapping displacements");
    if (filetype_layout->start < 0)
        return sluice_fail(SLUICE_ERR_TYPE, "filetype has the negative displacement %" PRId64,
                           filetype_layout->start);
    return SLUICE_OK;
}

sluice_status_t sluice_view_create(sluice_view_t *view, int64_t displacement, MPI_Datatype etype,
                                   MPI_Datatype filetype, const char *datarep)
{
    view->displacement = displacement;
    view->etype = sluice_host_retain_type(etype);
    view->filetype = sluice_host_retain_type(filetype);
    SLUICE_TRY(sluice_datarep_find(datarep, &view->datarep));
    SLUICE_TRY(sluice_type_get_size(etype, view->datarep, &view->etype_size));

    sluice_type_map_t map;
    SLUICE_TRY(sluice_type_get_map(filetype, view->datarep, &map));
    view->filetype_layout = map.layout;
    view->filetype_extent = map.upper - map.lower;
    SLUICE_TRY(check_types(view));
    view->etype_size = sluice_max(view->etype_size, 1);
    return sluice_layout_tile(view->filetype_layout, view->filetype_extent, &view->layout);
}

void sluice_view_free(sluice_view_t *view)
{
    sluice_layout_release(view->filetype_layout);
    sluice_layout_release(view->layout);
    sluice_host_release_type(view->etype);
    sluice_host_release_type(view->filetype);
}

static sluice_status_t copy_type(MPI_Datatype type, MPI_Datatype *copy)
{
    *copy = type;
    if (sluice_type_is_predefined(type))
        return SLUICE_OK;
    /* A view that is saved and restored must not nest deeper each time. */
    MPI_Datatype inner = sluice_type_unwrap(type, false);
    int result = PMPI_Type_dup(inner, copy);
    if (inner != type)
        sluice_host_release_type(inner);
    return sluice_check_mpi(result == MPI_SUCCESS ? PMPI_Type_commit(copy) : result);
}

sluice_status_t sluice_view_get(const sluice_view_t *view, int64_t *displacement, MPI_Datatype *etype,
                                MPI_Datatype *filetype, char *datarep)
{
    *displacement = view->displacement;
    snprintf(datarep, MPI_MAX_DATAREP_STRING, "%s", view->datarep->name);
    SLUICE_TRY(copy_type(view->etype, etype));
    return copy_type(view->filetype, filetype);
}

sluice_status_t sluice_view_get_position(const sluice_view_t *view, int64_t from, int64_t etypes,
                                         int64_t *position)
{
    __int128 target = from + (__int128)etypes * view->etype_size;
    if (target < 0)
        return sluice_fail(SLUICE_ERR_ARG, "offset %" PRId64 " is before the start of the view", etypes);
    if (target >= (view->layout->size ? view->layout->size : SLUICE_OFFSET_MAX))
        return sluice_fail(SLUICE_ERR_ARG, "offset %" PRId64 " exceeds the limit of 2^62 bytes", etypes);
    *position = (int64_t)target;
    return SLUICE_OK;
}

int64_t sluice_view_get_byte_offset(const sluice_view_t *view, int64_t position)
{
    return view->displacement + (view->layout->size ? sluice_layout_get_offset(view->layout, position) : 0);
}

int64_t sluice_view_get_end_position(const sluice_view_t *view, int64_t size)
{
    int64_t position = 0, bytes = view->layout->size;
    if (!view->layout->is_monotonic && view->filetype_extent > 0) {
        /* The filetypes interleave: start at the first instance that extends past the end of the file. */
        int64_t slack = size - view->displacement - view->filetype_layout->end;
        position = slack < 0 ? 0 : (slack / view->filetype_extent + 1) * view->filetype_layout->size;
    }
    sluice_stream_t stream = sluice_view_get_stream(view, position, &bytes);
    return sluice_round_up(position + sluice_stream_count_below(&stream, bytes, size), view->etype_size);
}
