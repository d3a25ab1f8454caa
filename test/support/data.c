#include "test/support/data.h"
#include "test/support/files.h"

uint64_t hash64(uint64_t value)
{
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U + 1;
    return value ^ value >> 32;
}

uint8_t *make_pattern(size_t size, uint64_t seed)
{
    uint8_t *bytes = test_alloc(size + sizeof seed);
    for (size_t offset = 0; offset < size; offset += sizeof seed) {
        uint64_t word = (hash64(offset + (seed << 40)) & 0xfdfdfdfdfdfdfdfdU) | 0x0101010101010101U;
        memcpy(bytes + offset, &word, sizeof word);
    }
    return bytes;
}

uint8_t *make_filled(size_t size, int byte)
{
    return memset(test_alloc(size), byte, size);
}

int get_large_size()
{
    if (!(test_config.features & DEFAULT_BUFFERS))
        return 24 * KIB;
    return test_config.features & SINGLE_NODE ? 1536 * KIB : 96 * KIB;
}

MPI_Datatype make_contiguous(int count, MPI_Datatype type)
{
    REQUIRE_OK(MPI_Type_contiguous(count, type, &type));
    return commit_type(type);
}

MPI_Datatype make_vector(int count, int length, int stride, MPI_Datatype type)
{
    REQUIRE_OK(MPI_Type_vector(count, length, stride, type, &type));
    return commit_type(type);
}

MPI_Datatype make_resized(MPI_Datatype type, MPI_Aint extent)
{
    REQUIRE_OK(MPI_Type_create_resized(type, 0, extent, &type));
    return commit_type(type);
}

MPI_Datatype make_struct(int field_count, const MPI_Aint *offsets, const MPI_Datatype *types)
{
    MPI_Datatype type;
    int *lengths = test_alloc(field_count * sizeof *lengths);
    for (int i = 0; i < field_count; i++)
        lengths[i] = 1;
    REQUIRE_OK(MPI_Type_create_struct(field_count, lengths, offsets, types, &type));
    return commit_type(type);
}

struct strided_view make_interleaved_view(int owner_rank, int block, int gap)
{
    return (struct strided_view){owner_rank * (block + gap), block, rank_count * (block + gap)};
}

void set_strided_view(MPI_File file, struct strided_view view)
{
    set_view(file, view.start, MPI_BYTE, make_resized(make_contiguous(view.block, MPI_BYTE), view.stride));
}

size_t get_file_offset(struct strided_view view, size_t index)
{
    return view.start + index / view.block * view.stride + index % view.block;
}

static size_t get_block_length(struct strided_view view, size_t index, size_t size)
{
    return size - index < (size_t)view.block ? size - index : (size_t)view.block;
}

uint8_t *gather_from_view(struct strided_view view, const uint8_t *image, size_t size)
{
    uint8_t *data = test_alloc(size);
    for (size_t i = 0; i < size; i += view.block)
        memcpy(data + i, image + get_file_offset(view, i), get_block_length(view, i, size));
    return data;
}

void scatter_to_view(struct strided_view view, uint8_t *image, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i += view.block)
        memcpy(image + get_file_offset(view, i), data + i, get_block_length(view, i, size));
}
