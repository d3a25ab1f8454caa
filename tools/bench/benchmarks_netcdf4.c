/* netCDF-4 benchmarks, with the library's defaults for storage and fill values. */
#include "bench.h"

#include <netcdf.h>
#include <netcdf_par.h>

enum { RECORD_COUNT = 8, MAX_DIMENSION_COUNT = 3 };

/* The rank's block of the one variable, which is partitioned along `split_axis`. */
struct layout {
    int dimension_count, split_axis;
    size_t shape[MAX_DIMENSION_COUNT];
    bool has_records; /* The first axis is unlimited, which requires collective access. */
};

static void check_netcdf(int code, const char *operation)
{
    if (code != NC_NOERR)
        abort_with_error(operation, nc_strerror(code));
}

/* Makes one call for each record, or else for the whole block. */
static void transfer_block(const struct bench_context *context, struct layout layout, int file, bool writing)
{
    size_t start[MAX_DIMENSION_COUNT] = {}, call_count = layout.has_records ? layout.shape[0] : 1;

    start[layout.split_axis] = layout.shape[layout.split_axis] * context->rank;
    layout.shape[0] /= call_count;
    for (size_t i = 0; i < call_count; i++, start[0]++) {
        size_t offset = i * (context->memory_bytes / call_count);
        if (writing)
            check_netcdf(nc_put_vara(file, 0, start, layout.shape, context->source + offset), "put_vara");
        else
            check_netcdf(nc_get_vara(file, 0, start, layout.shape, context->readback + offset), "get_vara");
    }
}

static int create_dataset(const struct bench_context *context, struct layout layout)
{
    static const char *const names[MAX_DIMENSION_COUNT] = {"x", "y", "z"};
    int file, dimensions[MAX_DIMENSION_COUNT], variable;

    layout.shape[layout.split_axis] *= context->rank_count;
    if (layout.has_records)
        layout.shape[0] = NC_UNLIMITED;
    check_netcdf(nc_create_par(context->path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file), "create");
    for (int i = 0; i < layout.dimension_count; i++)
        check_netcdf(nc_def_dim(file, names[i], layout.shape[i], &dimensions[i]), "def_dim");
    check_netcdf(nc_def_var(file, "field", NC_DOUBLE, layout.dimension_count, dimensions, &variable),
                 "def_var");
    check_netcdf(nc_enddef(file), "enddef");
    return file;
}

static void transfer_parallel(struct bench_context *context, struct layout layout)
{
    int file;

    if (context->writing)
        file = create_dataset(context, layout);
    else
        check_netcdf(nc_open_par(context->path, NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file), "open");
    if (layout.has_records)
        check_netcdf(nc_var_par_access(file, 0, NC_COLLECTIVE), "var_par_access");
    transfer_block(context, layout, file, context->writing);
    if (context->writing && context->sync)
        check_netcdf(nc_sync(file), "sync");
    check_netcdf(nc_close(file), "close");
}

/* nc_open does not use MPI-IO. */
static bool verify_serially(struct bench_context *context, struct layout layout)
{
    int file;

    if (nc_open(context->path, NC_NOWRITE, &file) != NC_NOERR)
        return false;
    transfer_block(context, layout, file, false);
    nc_close(file);
    return verify_readback(context);
}

static struct layout get_band_layout(const struct bench_context *context, int split_axis)
{
    return (struct layout){2, split_axis,
                           .shape = {context->segment_count, context->benchmark->segment_bytes / WORD_BYTES}};
}

/* A segment is one row of every record. */
static struct layout get_records_layout(const struct bench_context *context)
{
    size_t column_count = context->benchmark->segment_bytes / WORD_BYTES / RECORD_COUNT;

    return (struct layout){3, 1, {RECORD_COUNT, context->segment_count, column_count}, .has_records = true};
}

static void transfer_rows(struct bench_context *context)
{
    transfer_parallel(context, get_band_layout(context, 0));
}

static void transfer_columns(struct bench_context *context)
{
    transfer_parallel(context, get_band_layout(context, 1));
}

static void transfer_records(struct bench_context *context)
{
    transfer_parallel(context, get_records_layout(context));
}

static bool verify_rows(struct bench_context *context)
{
    return verify_serially(context, get_band_layout(context, 0));
}

static bool verify_columns(struct bench_context *context)
{
    return verify_serially(context, get_band_layout(context, 1));
}

static bool verify_records(struct bench_context *context)
{
    return verify_serially(context, get_records_layout(context));
}

/* clang-format off */
const struct benchmark benchmarks[] = {
    {"netcdf4-columns", "netcdf4", "a band of 64 columns of a 2-D variable with 20,000 rows, independently",
     setup_fixed_segments, transfer_columns, .base_amount = 20000, .segment_bytes = 64 * WORD_BYTES,
     .verify_file = verify_columns},
    {"netcdf4-rows", "netcdf4", "a band of 2,000 rows of a 2-D variable with 2,000 columns, independently",
     setup_fixed_segments, transfer_rows, .base_amount = 2000, .segment_bytes = 2000 * WORD_BYTES,
     .verify_file = verify_rows},
    {"netcdf4-records", "netcdf4", "a band of 360 rows of 1,440 columns in each of 8 records, collectively",
     setup_fixed_segments, transfer_records, .base_amount = 360,
     .segment_bytes = RECORD_COUNT * 1440 * WORD_BYTES, .verify_file = verify_records},
    {nullptr},
};
/* clang-format on */
