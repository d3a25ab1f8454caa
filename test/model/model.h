/* The reference model: a file as a byte array, with the standard's semantics for each access. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include "test/model/type_map.h"

enum { MAX_COMM_SIZE = 8, MAX_FILE_SIZE = 16 * MIB };

/* The etype is a contiguous sequence of values of one predefined type. */
struct etype {
    MPI_Datatype type;
    int value_count;
    int width, stored_width; /* bytes per value, in memory and in the file */
    bool external32;
};

struct view {
    long displacement;
    struct type_map filetype;
};

struct model {
    uint8_t *bytes; /* MAX_FILE_SIZE bytes, zero from index `size` on */
    long size;
    struct etype etype;
    struct view views[MAX_COMM_SIZE];
};

long get_memory_size(const struct model *model);
long get_stored_size(const struct model *model);
/* Returns the file offset of etype `offset` in the view of `member_rank`. */
long get_byte_offset(const struct model *model, int member_rank, long offset);
/* Returns the index of the view's first etype that starts at or after the end of the file. */
long get_view_end(const struct model *model, int member_rank);
void resize_model(struct model *model, long size);

/*
 * Returns `etype_count` etypes of data that depend only on `seed` and that the data representation can store.
 */
uint8_t *make_etype_data(const struct model *model, long etype_count, int seed);
void write_model(struct model *model, int member_rank, long offset, const uint8_t *data, long etype_count);
/* Returns the number of etypes that lie completely within the file. */
long read_model(const struct model *model, int member_rank, long offset, uint8_t *data, long etype_count);

#endif
