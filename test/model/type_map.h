/*
 * Random datatypes, each with an explicit type map derived from the standard's definition of its constructor.
 */
#ifndef TEST_TYPE_MAP_H
#define TEST_TYPE_MAP_H

#include "test/support/harness.h"

/* Offsets and extents are in etypes, so that one type map is valid for every data representation. */
struct type_map {
    MPI_Datatype type;
    int count;
    long *entry_offsets;
    long extent;
};

struct type_constraints {
    MPI_Datatype etype; /* without holes */
    int spacing;        /* the extent of a leaf, in etypes */
    bool monotonic;     /* usable as a filetype */
    bool portable;      /* no displacements in bytes */
    bool any_leaf;      /* the etype is MPI_BYTE, so a leaf may be any predefined type */
};

/* No two entries overlap, either within the type map or in an array of it. */
struct type_map random_type_map(const struct type_constraints *constraints);
/* Returns the same entries with lower bound 0 and the given extent. */
struct type_map set_map_extent(const struct type_constraints *constraints, struct type_map map, long extent);
/* Returns the offset of entry `index` in an array of the datatype. */
long get_entry_offset(const struct type_map *map, long index);
/* Sets `low` to the lowest entry offset, and `high` to the highest plus one. */
void get_map_span(const struct type_map *map, long *low, long *high);

#endif
