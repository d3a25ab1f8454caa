/* Parallel HDF5 benchmarks. HDF5's serial driver, which does not use MPI-IO, verifies the files. */
#include "bench.h"

#include <hdf5.h>
#include <stdio.h>

/* The buffer holds dataset_count blocks of `shape`. Each dataset is partitioned along its last axis. */
struct layout {
    int dataset_count;
    hsize_t shape[3];
    bool chunked, collective;
    bool two_dimensional; /* The datasets omit the first axis, whose length is 1. */
    bool as_attributes;   /* The buffer holds attributes, identical on all ranks, instead of datasets. */
};

enum { ATTRIBUTES_PER_GROUP = 4 };

static hid_t check_hdf5(hid_t result, const char *operation)
{
    if (result < 0)
        abort_with_error(operation, "HDF5 returned an error");
    return result;
}

static hid_t open_dataset(const struct bench_context *context, const struct layout *layout, hid_t file,
                          hid_t file_space, int index)
{
    char name[32];

    snprintf(name, sizeof name, "field%d", index);
    if (!context->writing)
        return H5Dopen2(file, name, H5P_DEFAULT);

    hid_t creation_properties = H5Pcreate(H5P_DATASET_CREATE);
    const hsize_t *shape = layout->shape;
    /* Chunks are as wide as the dataset, so that every rank accesses every chunk. */
    if (layout->chunked)
        H5Pset_chunk(creation_properties, 3,
                     (hsize_t[]){shape[0] < 8 ? shape[0] : 8, shape[1] / 4, shape[2] * context->rank_count});
    hid_t dataset =
        H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, file_space, H5P_DEFAULT, creation_properties, H5P_DEFAULT);
    H5Pclose(creation_properties);
    return dataset;
}

static bool transfer_datasets(const struct bench_context *context, const struct layout *layout, hid_t file,
                              hid_t transfer_properties)
{
    const hsize_t *shape = layout->shape;
    const hsize_t file_shape[] = {shape[0], shape[1], shape[2] * context->rank_count},
                  start[] = {0, 0, shape[2] * context->rank};
    int first_axis = layout->two_dimensional ? 1 : 0;
    hid_t memory_space = H5Screate_simple(3 - first_axis, shape + first_axis, nullptr);
    hid_t file_space = H5Screate_simple(3 - first_axis, file_shape + first_axis, nullptr);
    bool succeeded = true;

    H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start + first_axis, nullptr, shape + first_axis, nullptr);
    for (int i = 0; succeeded && i < layout->dataset_count; i++) {
        char *data = get_buffer(context) + i * (context->memory_bytes / layout->dataset_count);
        hid_t dataset = open_dataset(context, layout, file, file_space, i);
        herr_t result =
            context->writing
                ? H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory_space, file_space, transfer_properties, data)
                : H5Dread(dataset, H5T_NATIVE_DOUBLE, memory_space, file_space, transfer_properties, data);
        succeeded = H5Dclose(dataset) >= 0 && result >= 0;
    }
    H5Sclose(file_space);
    H5Sclose(memory_space);
    return succeeded;
}

static bool transfer_attribute(const struct bench_context *context, hid_t group, hid_t space, int index,
                               char *data)
{
    char name[32];

    snprintf(name, sizeof name, "attribute%d", index);
    hid_t attribute = context->writing
                          ? H5Acreate2(group, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT)
                          : H5Aopen(group, name, H5P_DEFAULT);
    herr_t result = context->writing ? H5Awrite(attribute, H5T_NATIVE_DOUBLE, data)
                                     : H5Aread(attribute, H5T_NATIVE_DOUBLE, data);
    return H5Aclose(attribute) >= 0 && result >= 0;
}

static bool transfer_groups(const struct bench_context *context, hid_t file)
{
    int attribute_bytes = context->benchmark->segment_bytes;
    hid_t space = H5Screate_simple(1, (hsize_t[]){attribute_bytes / WORD_BYTES}, nullptr);
    char *data = get_buffer(context), name[32];
    bool succeeded = true;

    for (int i = 0; succeeded && i < context->count; i++) {
        snprintf(name, sizeof name, "group%d", i);
        hid_t group = context->writing ? H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                                       : H5Gopen2(file, name, H5P_DEFAULT);
        for (int j = 0; succeeded && j < ATTRIBUTES_PER_GROUP; j++, data += attribute_bytes)
            succeeded = transfer_attribute(context, group, space, j, data);
        succeeded = H5Gclose(group) >= 0 && succeeded;
    }
    H5Sclose(space);
    return succeeded;
}

static bool transfer_objects(const struct bench_context *context, const struct layout *layout, hid_t file,
                             hid_t transfer_properties)
{
    return layout->as_attributes ? transfer_groups(context, file)
                                 : transfer_datasets(context, layout, file, transfer_properties);
}

static void transfer_parallel(struct bench_context *context, struct layout layout)
{
    hid_t access_properties = H5Pcreate(H5P_FILE_ACCESS), transfer_properties = H5Pcreate(H5P_DATASET_XFER);

    H5Pset_fapl_mpio(access_properties, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer_properties, layout.collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    hid_t file =
        context->writing
            ? check_hdf5(H5Fcreate(context->path, H5F_ACC_TRUNC, H5P_DEFAULT, access_properties), "H5Fcreate")
            : check_hdf5(H5Fopen(context->path, H5F_ACC_RDONLY, access_properties), "H5Fopen");
    if (!transfer_objects(context, &layout, file, transfer_properties))
        abort_with_error(context->writing ? "write" : "read", "HDF5 returned an error");
    if (context->writing && context->sync)
        check_hdf5(H5Fflush(file, H5F_SCOPE_GLOBAL), "H5Fflush");
    check_hdf5(H5Fclose(file), "H5Fclose");
    H5Pclose(transfer_properties);
    H5Pclose(access_properties);
}

static bool verify_serially(const struct bench_context *context, struct layout layout)
{
    struct bench_context reader = *context;
    hid_t file = H5Fopen(context->path, H5F_ACC_RDONLY, H5P_DEFAULT);

    if (file < 0)
        return false;
    reader.writing = false;
    bool succeeded = transfer_objects(&reader, &layout, file, H5P_DEFAULT);
    H5Fclose(file);
    return succeeded && verify_readback(&reader);
}

static struct layout get_array_layout(const struct bench_context *context, bool chunked)
{
    return (struct layout){
        1, {context->shape[0], context->shape[1], context->shape[2]}, .chunked = chunked, .collective = true};
}

static struct layout get_small_layout(const struct bench_context *context)
{
    return (struct layout){context->segment_count,
                           .shape = {1, 1, context->benchmark->segment_bytes / WORD_BYTES}};
}

static struct layout get_columns_layout(const struct bench_context *context)
{
    return (struct layout){1,
                           {1, context->segment_count, context->benchmark->segment_bytes / WORD_BYTES},
                           .two_dimensional = true};
}

/* context->count is the number of groups. */
static void setup_attributes(struct bench_context *context)
{
    context->count = get_scaled_count(context, 1);
    int64_t bytes = (int64_t)context->count * ATTRIBUTES_PER_GROUP * context->benchmark->segment_bytes;
    allocate_buffers(context, bytes, bytes);
    fill_source(context, 0, 0, bytes);
}

static void transfer_contiguous(struct bench_context *context)
{
    transfer_parallel(context, get_array_layout(context, false));
}

static void transfer_chunked(struct bench_context *context)
{
    transfer_parallel(context, get_array_layout(context, true));
}

static void transfer_small(struct bench_context *context)
{
    transfer_parallel(context, get_small_layout(context));
}

static void transfer_columns(struct bench_context *context)
{
    transfer_parallel(context, get_columns_layout(context));
}

static void transfer_attributes(struct bench_context *context)
{
    transfer_parallel(context, (struct layout){.as_attributes = true});
}

static bool verify_array(struct bench_context *context)
{
    return verify_serially(context, get_array_layout(context, false));
}

static bool verify_small(struct bench_context *context)
{
    return verify_serially(context, get_small_layout(context));
}

static bool verify_columns(struct bench_context *context)
{
    return verify_serially(context, get_columns_layout(context));
}

static bool verify_attributes(struct bench_context *context)
{
    return verify_serially(context, (struct layout){.as_attributes = true});
}

/* The benchmarks with small calls run first. malloc() dominates their time, and large buffers that an
 * implementation freed in an earlier benchmark would make malloc() faster. */
/* clang-format off */
const struct benchmark benchmarks[] = {
    {"hdf5-small", "hdf5", "1,000 datasets with 400 B from each rank, independently",
     setup_fixed_segments, transfer_small, .base_amount = 1000, .segment_bytes = 400,
     .verify_file = verify_small},
    {"hdf5-attributes", "hdf5", "2,000 groups with 4 attributes of 64 B, created by all ranks",
     setup_attributes, transfer_attributes, .base_amount = 2000, .segment_bytes = 64,
     .verify_file = verify_attributes},
    {"hdf5-columns", "hdf5", "a band of 64 columns of a 2-D dataset with 4,000 rows, independently",
     setup_fixed_segments, transfer_columns, .base_amount = 4000, .segment_bytes = 64 * WORD_BYTES,
     .verify_file = verify_columns},
    {"hdf5-contiguous", "hdf5", "a hyperslab of one contiguous 3-D dataset, collectively",
     setup_subarray, transfer_contiguous, .base_amount = 48 * MIB, .segment_bytes = 2 * KIB,
     .verify_file = verify_array},
    {"hdf5-chunked", "hdf5", "the same in chunks that all ranks share",
     setup_subarray, transfer_chunked, .base_amount = 32 * MIB, .segment_bytes = KIB,
     .verify_file = verify_array},
    {nullptr},
};
/* clang-format on */
