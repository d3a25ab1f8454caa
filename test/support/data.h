/* Test data and common layouts. The harness frees the buffers and datatypes that these functions return. */
#ifndef TEST_DATA_H
#define TEST_DATA_H

#include "test/support/harness.h"

/* The initial value of a read buffer's bytes. make_pattern produces neither this value nor zero. */
enum { UNTOUCHED = 0xff };

uint64_t hash64(uint64_t value);
/* Returns aperiodic bytes that depend on `seed`, so that data at a wrong offset fails a comparison. */
uint8_t *make_pattern(size_t size, uint64_t seed);
uint8_t *make_filled(size_t size, int byte);
/*
 * Returns a byte count above Sluice's thresholds for small accesses. It is lower in configurations with slow
 * rounds or slow calls.
 */
int get_large_size();

MPI_Datatype make_contiguous(int count, MPI_Datatype type);
MPI_Datatype make_vector(int count, int length, int stride, MPI_Datatype type);
MPI_Datatype make_resized(MPI_Datatype type, MPI_Aint extent);
MPI_Datatype make_struct(int field_count, const MPI_Aint *offsets, const MPI_Datatype *types);

/* A rank's file view: `block` bytes out of every `stride`, beginning at offset `start`. */
struct strided_view {
    int start, block, stride;
};

/*
 * Returns the view of `owner_rank` when blocks are assigned round-robin, each followed by `gap` unused bytes.
 */
struct strided_view make_interleaved_view(int owner_rank, int block, int gap);
void set_strided_view(MPI_File file, struct strided_view view);
/* Returns the file offset of byte `index` of the view. */
size_t get_file_offset(struct strided_view view, size_t index);
/* Returns the first `size` bytes of `image` that are visible through the view. */
uint8_t *gather_from_view(struct strided_view view, const uint8_t *image, size_t size);
void scatter_to_view(struct strided_view view, uint8_t *image, const uint8_t *data, size_t size);

#endif
