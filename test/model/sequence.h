/* One random sequence of calls on one file, and the model that tracks it. */
#ifndef TEST_SEQUENCE_H
#define TEST_SEQUENCE_H

#include "test/model/model.h"

enum { POINTER_UNKNOWN = -1 };

struct sequence {
    long seed;
    int step;
    MPI_Comm comm;
    int comm_rank, comm_size;
    MPI_File file;
    struct model model;
    int max_step_bytes; /* the maximum that a rank transfers in one step */
    /* If true, all ranks have the same view; otherwise, their views are disjoint. */
    bool common_view;
    long pointers[MAX_COMM_SIZE], shared_pointer;
};

/* The steps of a sequence. Each is collective, and makes all writes visible to all ranks. */
void change_view(struct sequence *sequence);
void access_by_offset(struct sequence *sequence);
void access_in_turns(struct sequence *sequence);
void access_by_shared_pointer(struct sequence *sequence);

/* Prefixes the context with the seed and the step, so that a failure can be reproduced. */
#define SET_STEP_CONTEXT(sequence, format, ...) \
    set_context("seed %ld, step %d: " format, (sequence)->seed, (sequence)->step, __VA_ARGS__)

#endif
