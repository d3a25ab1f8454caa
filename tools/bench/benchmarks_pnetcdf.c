/* PnetCDF benchmarks. The data is big-endian and follows the header unpadded, so verify_file() applies. */
#include "bench.h"

#include <pnetcdf.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORD_VARIABLE_COUNT = 4 };

static void check_pnetcdf(int code, const char *operation)
{
    if (code != NC_NOERR)
        abort_with_error(operation, ncmpi_strerror(code));
}

/* Defines variable_count variables of doubles, numbered from 0, over the same dimensions. */
static int create_dataset(struct bench_context *context, int variable_count, int dimension_count,
                          const MPI_Offset *lengths)
{
    int file, dimensions[3], variable;
    char name[32];
    MPI_Offset start;

    check_pnetcdf(
        ncmpi_create(MPI_COMM_WORLD, context->path, NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &file),
        "create");
    for (int i = 0; i < dimension_count; i++) {
        snprintf(name, sizeof name, "axis%d", i);
        check_pnetcdf(ncmpi_def_dim(file, name, lengths[i], &dimensions[i]), "def_dim");
    }
    for (int i = 0; i < variable_count; i++) {
        snprintf(name, sizeof name, "field%d", i);
        check_pnetcdf(ncmpi_def_var(file, name, NC_DOUBLE, dimension_count, dimensions, &variable),
                      "def_var");
    }
    check_pnetcdf(ncmpi_enddef(file), "enddef");
    check_pnetcdf(ncmpi_inq_varoffset(file, 0, &start), "inq_varoffset");
    context->header_bytes = start;
    return file;
}

static int open_dataset(struct bench_context *context, int variable_count, int dimension_count,
                        const MPI_Offset *lengths)
{
    int file;

    if (context->writing)
        return create_dataset(context, variable_count, dimension_count, lengths);
    check_pnetcdf(ncmpi_open(MPI_COMM_WORLD, context->path, NC_NOWRITE, MPI_INFO_NULL, &file), "open");
    return file;
}

static void close_dataset(const struct bench_context *context, int file)
{
    if (context->writing && context->sync)
        check_pnetcdf(ncmpi_sync(file), "sync");
    check_pnetcdf(ncmpi_close(file), "close");
}

/* Each plane of the subarray is a time step, whose rows are divided among the variables. */
static void transfer_records(struct bench_context *context)
{
    MPI_Offset count[] = {1, context->shape[1] / RECORD_VARIABLE_COUNT, context->shape[2]};
    int file = open_dataset(context, RECORD_VARIABLE_COUNT, 3,
                            (MPI_Offset[]){NC_UNLIMITED, count[1], count[2] * context->rank_count});
    double *data = (double *)get_buffer(context);

    for (int i = 0; i < context->shape[0] * RECORD_VARIABLE_COUNT; i++, data += count[1] * count[2]) {
        MPI_Offset start[] = {i / RECORD_VARIABLE_COUNT, 0, count[2] * context->rank};
        if (context->writing)
            check_pnetcdf(ncmpi_put_vara_double_all(file, i % RECORD_VARIABLE_COUNT, start, count, data),
                          "put_vara");
        else
            check_pnetcdf(ncmpi_get_vara_double_all(file, i % RECORD_VARIABLE_COUNT, start, count, data),
                          "get_vara");
    }
    close_dataset(context, file);
}

/* Passes one list of extents, which is how climate models describe their decompositions. */
static void transfer_extents(struct bench_context *context)
{
    int extent_count = context->segment_count,
        file = open_dataset(context, 1, 1, (MPI_Offset[]){context->file_bytes / WORD_BYTES});
    MPI_Offset *values = allocate_zeroed(extent_count * (int64_t)sizeof(MPI_Offset[2]));
    MPI_Offset **starts = allocate_zeroed(extent_count * (int64_t)sizeof(MPI_Offset *[2])),
               **counts = starts + extent_count;
    double *data = (double *)get_buffer(context);

    for (int i = 0; i < extent_count; i++) {
        starts[i] = &values[i];
        counts[i] = &values[extent_count + i];
        *starts[i] = context->offsets[i] / WORD_BYTES;
        *counts[i] = context->lengths[i] / WORD_BYTES;
    }
    if (context->writing)
        check_pnetcdf(ncmpi_put_varn_double_all(file, 0, extent_count, starts, counts, data), "put_varn");
    else
        check_pnetcdf(ncmpi_get_varn_double_all(file, 0, extent_count, starts, counts, data), "get_varn");
    free(starts);
    free(values);
    close_dataset(context, file);
}

static void setup_big_endian_mesh(struct bench_context *context)
{
    context->big_endian = true;
    setup_mesh(context);
}

/* clang-format off */
const struct benchmark benchmarks[] = {
    {"pnetcdf-records", "pnetcdf", "4 record variables over 256 time steps, a collective call for each",
     setup_external32_subarray, transfer_records, .base_amount = 32 * MIB, .segment_bytes = KIB},
    {"pnetcdf-irregular", "pnetcdf", "a variable decomposed into 100,000 extents of 8 to 256 B for each rank",
     setup_big_endian_mesh, transfer_extents, .base_amount = 100000, .segment_bytes = 256},
    {nullptr},
};
/* clang-format on */
