/* Random layouts, each with its naive model: the offset of every byte. */
#pragma once

#include "opal/stream.h"

typedef enum {
    MONOTONIC, /* as a file's */
    DISJOINT,  /* in any order, and with negative strides */
    ANY        /* bytes may repeat, too */
} order_t;

typedef struct {
    sluice_layout_t *layout;
    int64_t size, start, end;
    int64_t *offsets;
} tree_t;

/* It has at least one byte. */
tree_t create_random_tree(order_t order);
void free_tree(tree_t *tree);
