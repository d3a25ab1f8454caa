/* Access patterns. In each but setup_column(), the ranks together cover the file exactly once. */
#include "bench.h"

#include <limits.h>
#include <stddef.h>

/* Returns base_amount * scale / unit_size, and at least 1. */
int get_scaled_count(const struct bench_context *context, int unit_size)
{
    double unit_count = context->benchmark->base_amount * context->scale / unit_size;

    if (unit_count > INT_MAX)
        abort_with_error(context->benchmark->name, "the scale is too large: a count exceeds INT_MAX");
    return unit_count < 1 ? 1 : (int)unit_count;
}

static MPI_Datatype commit_type(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

/* Allocates contiguous buffers of the same size on every rank. */
static void allocate_doubles(struct bench_context *context, int64_t count)
{
    if (count > INT_MAX)
        abort_with_error(context->benchmark->name, "the scale is too large: a count exceeds INT_MAX");
    context->count = (int)count;
    context->etype = context->filetype = context->memtype = MPI_DOUBLE;
    allocate_buffers(context, count * WORD_BYTES, count * WORD_BYTES * context->rank_count);
}

/* The blocks of the file are assigned to the ranks round-robin. */
static void fill_round_robin(struct bench_context *context, int64_t block_bytes)
{
    for (int64_t offset = 0; offset < context->memory_bytes; offset += block_bytes)
        fill_source(context, offset, offset * context->rank_count + context->rank * block_bytes, block_bytes);
}

void setup_contiguous(struct bench_context *context)
{
    allocate_doubles(context, get_scaled_count(context, WORD_BYTES));
    fill_round_robin(context, context->memory_bytes);
    context->disp = context->rank * context->memory_bytes;
}

void setup_interleaved(struct bench_context *context)
{
    int block_bytes = context->benchmark->segment_bytes, block_count = get_scaled_count(context, block_bytes),
        words_per_block = block_bytes / WORD_BYTES;

    allocate_doubles(context, (int64_t)block_count * words_per_block);
    fill_round_robin(context, block_bytes);
    context->disp = (MPI_Offset)context->rank * block_bytes;
    MPI_Type_vector(block_count, words_per_block, words_per_block * context->rank_count, MPI_DOUBLE,
                    &context->filetype);
    MPI_Type_commit(&context->filetype);
}

static MPI_Datatype create_subarray_type(const int sizes[3], const int subsizes[3], const int starts[3])
{
    MPI_Datatype type;

    MPI_Type_create_subarray(3, sizes, subsizes, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
    return commit_type(type);
}

/* Assigns each rank a block of the array with rows of segment_bytes, and returns the block's filetype. */
static MPI_Datatype partition_array(struct bench_context *context)
{
    enum { ROWS_PER_PLANE = 128 };
    int *shape = context->shape;

    shape[0] = get_scaled_count(context, ROWS_PER_PLANE * context->benchmark->segment_bytes);
    shape[1] = ROWS_PER_PLANE;
    shape[2] = context->benchmark->segment_bytes / WORD_BYTES;
    return create_subarray_type((int[]){shape[0], shape[1], shape[2] * context->rank_count}, shape,
                                (int[]){0, 0, shape[2] * context->rank});
}

void setup_subarray(struct bench_context *context)
{
    MPI_Datatype filetype = partition_array(context);

    allocate_doubles(context, (int64_t)context->shape[0] * context->shape[1] * context->shape[2]);
    fill_round_robin(context, context->benchmark->segment_bytes);
    context->filetype = filetype;
}

void setup_external32_subarray(struct bench_context *context)
{
    context->datarep = "external32";
    context->big_endian = true;
    setup_subarray(context);
}

void setup_ghost_cells(struct bench_context *context)
{
    enum { HALO_WIDTH = 2 };
    const int *shape = context->shape;
    int64_t row_bytes = context->benchmark->segment_bytes;

    context->filetype = partition_array(context);
    int padded[] = {shape[0] + 2 * HALO_WIDTH, shape[1] + 2 * HALO_WIDTH, shape[2] + 2 * HALO_WIDTH};
    int64_t row_count = (int64_t)shape[0] * shape[1];
    allocate_buffers(context, (int64_t)padded[0] * padded[1] * padded[2] * WORD_BYTES,
                     row_count * row_bytes * context->rank_count);
    for (int64_t i = 0; i < row_count; i++) {
        int64_t padded_row = (i / shape[1] + HALO_WIDTH) * padded[1] + i % shape[1] + HALO_WIDTH;
        fill_source(context, (padded_row * padded[2] + HALO_WIDTH) * WORD_BYTES,
                    (i * context->rank_count + context->rank) * row_bytes, row_bytes);
    }
    context->etype = MPI_DOUBLE;
    context->memtype = create_subarray_type(padded, shape, (int[]){HALO_WIDTH, HALO_WIDTH, HALO_WIDTH});
    context->count = 1;
}

/* The matrix is distributed in square tiles over a process grid, as in ScaLAPACK. */
void setup_block_cyclic(struct bench_context *context)
{
    enum { TILES_PER_ROW = 64 };
    int segment_bytes = context->benchmark->segment_bytes, tile_width = segment_bytes / WORD_BYTES,
        dims[2] = {0, 0};
    int row_count = tile_width * get_scaled_count(context, TILES_PER_ROW * tile_width * segment_bytes);

    /* The larger grid dimension is the column count, so that even two ranks interleave. */
    MPI_Dims_create(context->rank_count, 2, dims);
    int grid_rows = dims[1], grid_columns = dims[0];
    allocate_doubles(context, (int64_t)row_count * TILES_PER_ROW * tile_width);
    for (int64_t i = 0; i < (int64_t)row_count * TILES_PER_ROW; i++) {
        int64_t row = i / TILES_PER_ROW;
        int64_t file_row =
            (row / tile_width * grid_rows + context->rank / grid_columns) * tile_width + row % tile_width;
        int64_t file_segment =
            (file_row * TILES_PER_ROW + i % TILES_PER_ROW) * grid_columns + context->rank % grid_columns;
        fill_source(context, i * segment_bytes, file_segment * segment_bytes, segment_bytes);
    }
    MPI_Type_create_darray(context->rank_count, context->rank, 2,
                           (int[]){row_count * grid_rows, TILES_PER_ROW * tile_width * grid_columns},
                           (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){tile_width, tile_width}, (int[]){grid_rows, grid_columns}, MPI_ORDER_C,
                           MPI_DOUBLE, &context->filetype);
    MPI_Type_commit(&context->filetype);
}

struct particle {
    double position[3];
    int32_t id;
    double scratch; /* not saved */
    float velocity[3];
};

static MPI_Datatype create_particle_type(MPI_Aint velocity_offset, MPI_Aint extent)
{
    MPI_Datatype fields, type;

    MPI_Type_create_struct(3, (int[]){3, 1, 3},
                           (MPI_Aint[]){0, offsetof(struct particle, id), velocity_offset},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT32_T, MPI_FLOAT}, &fields);
    MPI_Type_create_resized(fields, 0, extent, &type);
    MPI_Type_free(&fields);
    return commit_type(type);
}

/* The structs are padded in memory and packed in the file. */
void setup_particles(struct bench_context *context)
{
    const int64_t head_bytes = offsetof(struct particle, id) + sizeof(int32_t), tail_bytes = sizeof(float[3]);
    const int64_t struct_bytes = sizeof(struct particle),
                  velocity_offset = offsetof(struct particle, velocity);
    const int64_t packed_bytes = head_bytes + tail_bytes;

    context->count = get_scaled_count(context, (int)packed_bytes);
    context->disp = context->count * packed_bytes * context->rank;
    allocate_buffers(context, context->count * struct_bytes,
                     context->count * packed_bytes * context->rank_count);
    for (int64_t i = 0; i < context->count; i++) {
        fill_source(context, i * struct_bytes, context->disp + i * packed_bytes, head_bytes);
        fill_source(context, i * struct_bytes + velocity_offset,
                    context->disp + i * packed_bytes + head_bytes, tail_bytes);
    }
    context->memtype = create_particle_type(velocity_offset, struct_bytes);
    context->filetype = create_particle_type(head_bytes, packed_bytes);
}

/*
 * Divides the file into segments of min_units to max_units units, and assigns them to the ranks round-robin.
 * If the lengths vary, each round also starts at a pseudorandom rank.
 */
static void distribute_segments(struct bench_context *context, int unit_size, int min_units, int max_units)
{
    int64_t file_bytes = 0, memory_bytes = 0;

    context->segment_count = get_scaled_count(context, 1);
    context->lengths = allocate_zeroed(context->segment_count * (int64_t)sizeof *context->lengths);
    context->offsets = allocate_zeroed(context->segment_count * (int64_t)sizeof *context->offsets);
    for (int round = 0; round < context->segment_count; round++) {
        uint64_t first_rank = min_units == max_units ? 0 : hash64(hash64(round));
        for (int position = 0; position < context->rank_count; position++) {
            int length =
                unit_size * (min_units + (int)(hash64(hash64(file_bytes)) % (max_units - min_units + 1)));
            if ((int)((first_rank + position) % context->rank_count) == context->rank) {
                context->offsets[round] = file_bytes;
                context->lengths[round] = length;
                memory_bytes += length;
            }
            file_bytes += length;
        }
    }
    allocate_buffers(context, memory_bytes, file_bytes);
    for (int64_t i = 0, offset = 0; i < context->segment_count; offset += context->lengths[i++])
        fill_source(context, offset, context->offsets[i], context->lengths[i]);
}

void setup_fixed_segments(struct bench_context *context)
{
    distribute_segments(context, context->benchmark->segment_bytes, 1, 1);
}

/* Each rank's segments are consecutive, in its own region of the file. */
void setup_appended_segments(struct bench_context *context)
{
    setup_fixed_segments(context);
    int64_t region_offset = context->rank * context->memory_bytes;
    for (int64_t i = 0; i < context->segment_count; i++)
        context->offsets[i] = region_offset + i * context->benchmark->segment_bytes;
    fill_source(context, 0, region_offset, context->memory_bytes);
}

void setup_variable_segments(struct bench_context *context)
{
    distribute_segments(context, 1, context->benchmark->segment_bytes / 5, context->benchmark->segment_bytes);
}

void setup_mesh(struct bench_context *context)
{
    distribute_segments(context, WORD_BYTES, 1, context->benchmark->segment_bytes / WORD_BYTES);
    MPI_Type_create_hindexed(context->segment_count, context->lengths, context->offsets, MPI_BYTE,
                             &context->filetype);
    MPI_Type_commit(&context->filetype);
    context->memtype = MPI_DOUBLE;
    context->count = (int)(context->memory_bytes / WORD_BYTES);
}

/* One column of a matrix of doubles with rows of segment_bytes. Each rank has a block of the rows. */
void setup_column(struct bench_context *context)
{
    enum { COLUMN_INDEX = 5 };
    int64_t row_bytes = context->benchmark->segment_bytes, row_count = get_scaled_count(context, 1);

    allocate_doubles(context, row_count);
    context->file_bytes = row_count * row_bytes * context->rank_count;
    context->disp = row_count * row_bytes * context->rank + (int64_t)COLUMN_INDEX * WORD_BYTES;
    for (int64_t i = 0; i < row_count; i++)
        fill_source(context, i * WORD_BYTES, context->disp + i * row_bytes, WORD_BYTES);
    MPI_Type_create_hvector(context->count, 1, row_bytes, MPI_DOUBLE, &context->filetype);
    MPI_Type_commit(&context->filetype);
}

void setup_empty(struct bench_context *context)
{
    allocate_buffers(context, 0, 0);
}
