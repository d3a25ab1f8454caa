#include "test/model/type_map.h"
#include "test/model/rng.h"
#include "test/support/data.h"

#include <limits.h>

enum { MAX_BLOCKS = 6, MAX_DIMENSIONS = 3, MAX_CHILD_ENTRIES = 60 };

typedef struct type_map constructor(const struct type_constraints *constraints, const struct type_map *child);

static struct type_map build_nested_map(const struct type_constraints *constraints, int depth);

static MPI_Aint convert_to_bytes(const struct type_constraints *constraints, long etype_count)
{
    int size;
    MPI_Type_size(constraints->etype, &size);
    return etype_count * size;
}

long get_entry_offset(const struct type_map *map, long index)
{
    return index / map->count * map->extent + map->entry_offsets[index % map->count];
}

void get_map_span(const struct type_map *map, long *low, long *high)
{
    *low = LONG_MAX, *high = LONG_MIN;
    for (int i = 0; i < map->count; i++) {
        *low = map->entry_offsets[i] < *low ? map->entry_offsets[i] : *low;
        *high = map->entry_offsets[i] >= *high ? map->entry_offsets[i] + 1 : *high;
    }
}

static struct type_map allocate_map(int entry_count)
{
    return (struct type_map){.entry_offsets = test_alloc(entry_count * sizeof(long))};
}

/* Appends `length` copies of `child`, beginning at offset `start`. */
static void add_block(struct type_map *map, const struct type_map *child, long start, int length)
{
    for (long i = 0; i < (long)length * child->count; i++)
        map->entry_offsets[map->count++] = start + get_entry_offset(child, i);
}

static struct type_map commit_map(const struct type_constraints *constraints, struct type_map map)
{
    MPI_Aint lower_bound, extent;
    map.type = commit_type(map.type);
    MPI_Type_get_extent(map.type, &lower_bound, &extent);
    map.extent = extent / convert_to_bytes(constraints, 1);
    return map;
}

static struct type_map set_map_bounds(const struct type_constraints *constraints, struct type_map map,
                                      long lower_bound, long extent)
{
    REQUIRE_OK(MPI_Type_create_resized(map.type, convert_to_bytes(constraints, lower_bound),
                                       convert_to_bytes(constraints, extent), &map.type));
    return commit_map(constraints, map);
}

struct type_map set_map_extent(const struct type_constraints *constraints, struct type_map map, long extent)
{
    return set_map_bounds(constraints, map, 0, extent);
}

static struct type_map random_contiguous(const struct type_constraints *constraints,
                                         const struct type_map *child)
{
    int count = random_int(1, 9);
    struct type_map map = allocate_map(count * child->count);
    add_block(&map, child, 0, count);
    REQUIRE_OK(MPI_Type_contiguous(count, child->type, &map.type));
    return commit_map(constraints, map);
}

static struct type_map random_vector(const struct type_constraints *constraints, const struct type_map *child)
{
    int count = random_int(1, random_chance(5) ? 40 : 5), length = random_int(1, 4),
        stride = length + random_int(0, 3);
    bool in_bytes = !constraints->portable && random_chance(2);
    /* Open MPI treats a stride of -1 byte as "unspecified". */
    int sign = !constraints->monotonic && stride > 1 && random_chance(4) ? -1 : 1;
    long step = sign * (stride * child->extent + (in_bytes ? random_int(0, 2) : 0));
    struct type_map map = allocate_map(count * length * child->count);
    for (int i = 0; i < count; i++)
        add_block(&map, child, i * step, length);
    if (in_bytes)
        REQUIRE_OK(MPI_Type_create_hvector(count, length, convert_to_bytes(constraints, step), child->type,
                                           &map.type));
    else
        REQUIRE_OK(MPI_Type_vector(count, length, sign * stride, child->type, &map.type));
    return commit_map(constraints, map);
}

/* The blocks of an indexed type or a struct. */
struct blocks {
    int count, lengths[MAX_BLOCKS], indices[MAX_BLOCKS];
    MPI_Aint offsets[MAX_BLOCKS];
    MPI_Datatype types[MAX_BLOCKS];
};

/*
 * Places the blocks at multiples of `alignment` etypes. For a memory datatype, their order is randomly
 * rotated.
 */
static struct type_map assign_block_offsets(const struct type_constraints *constraints, struct blocks *blocks,
                                            const struct type_map *children, long alignment)
{
    long next = constraints->monotonic ? 0 : -random_int(0, 4) * alignment, starts[MAX_BLOCKS];
    int entry_count = 0, first = constraints->monotonic ? 0 : random_int(0, blocks->count - 1);
    for (int k = 0; k < blocks->count; k++) {
        int i = (first + k) % blocks->count;
        long low, high;
        get_map_span(&children[i], &low, &high);
        starts[i] = next + random_int(0, 2) * alignment + (alignment == 1 && low < 0 ? -low : 0);
        next = starts[i] + blocks->lengths[i] * children[i].extent + (alignment == 1 && low > 0 ? low : 0);
        entry_count += blocks->lengths[i] * children[i].count;
    }
    struct type_map map = allocate_map(entry_count);
    for (int i = 0; i < blocks->count; i++) {
        add_block(&map, &children[i], starts[i], blocks->lengths[i]);
        blocks->indices[i] = (int)(starts[i] / alignment);
        blocks->offsets[i] = convert_to_bytes(constraints, starts[i]);
        blocks->types[i] = children[i].type;
    }
    return map;
}

/* Unless `uniform` is true, some blocks may be empty. */
static struct blocks random_blocks(bool uniform)
{
    struct blocks blocks = {.count = random_int(1, MAX_BLOCKS)};
    int length = random_int(1, 3), nonempty_index = random_int(0, blocks.count - 1);
    for (int i = 0; i < blocks.count; i++)
        blocks.lengths[i] = uniform || i == nonempty_index ? length : random_int(0, 4);
    return blocks;
}

static struct type_map random_indexed(const struct type_constraints *constraints,
                                      const struct type_map *child)
{
    bool uniform = random_chance(2), in_bytes = !constraints->portable && random_chance(2);
    struct blocks blocks = random_blocks(uniform);
    struct type_map children[MAX_BLOCKS];
    EACH (copy, children)
        *copy = *child;
    struct type_map map = assign_block_offsets(constraints, &blocks, children, in_bytes ? 1 : child->extent);
    if (uniform && in_bytes)
        REQUIRE_OK(MPI_Type_create_hindexed_block(blocks.count, blocks.lengths[0], blocks.offsets,
                                                  child->type, &map.type));
    else if (uniform)
        REQUIRE_OK(MPI_Type_create_indexed_block(blocks.count, blocks.lengths[0], blocks.indices, child->type,
                                                 &map.type));
    else if (in_bytes)
        REQUIRE_OK(
            MPI_Type_create_hindexed(blocks.count, blocks.lengths, blocks.offsets, child->type, &map.type));
    else
        REQUIRE_OK(MPI_Type_indexed(blocks.count, blocks.lengths, blocks.indices, child->type, &map.type));
    return commit_map(constraints, map);
}

static struct type_map random_struct(const struct type_constraints *constraints, const struct type_map *child)
{
    struct blocks blocks = random_blocks(false);
    struct type_map children[MAX_BLOCKS];
    for (int i = 0; i < blocks.count; i++)
        children[i] = random_chance(2) ? *child : build_nested_map(constraints, random_int(0, 1));
    struct type_map map = assign_block_offsets(constraints, &blocks, children, 1);
    REQUIRE_OK(MPI_Type_create_struct(blocks.count, blocks.lengths, blocks.offsets, blocks.types, &map.type));
    return commit_map(constraints, map);
}

/* An array, and for each of its dimensions the indices that a subarray or a darray selects. */
struct grid {
    int dimension_count, order, sizes[MAX_DIMENSIONS];
    bool selected[MAX_DIMENSIONS][MAX_BLOCKS];
};

static struct grid random_grid()
{
    struct grid grid = {.dimension_count = random_int(1, MAX_DIMENSIONS)};
    grid.order = random_chance(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int d = 0; d < grid.dimension_count; d++)
        grid.sizes[d] = random_int(1, MAX_BLOCKS);
    return grid;
}

static struct type_map select_elements(const struct grid *grid, const struct type_map *child)
{
    int element_count = 1;
    for (int d = 0; d < grid->dimension_count; d++)
        element_count *= grid->sizes[d];
    struct type_map map = allocate_map(element_count * child->count);
    for (int element = 0; element < element_count; element++) {
        bool selected = true;
        for (int k = 0, remainder = element; k < grid->dimension_count; k++) {
            int d = grid->order == MPI_ORDER_C ? grid->dimension_count - 1 - k : k;
            selected &= grid->selected[d][remainder % grid->sizes[d]];
            remainder /= grid->sizes[d];
        }
        add_block(&map, child, element * child->extent, selected);
    }
    return map;
}

static struct type_map random_subarray(const struct type_constraints *constraints,
                                       const struct type_map *child)
{
    struct grid grid = random_grid();
    int lengths[MAX_DIMENSIONS], starts[MAX_DIMENSIONS];
    for (int d = 0; d < grid.dimension_count; d++) {
        lengths[d] = random_int(1, grid.sizes[d]);
        starts[d] = random_int(0, grid.sizes[d] - lengths[d]);
        memset(&grid.selected[d][starts[d]], true, lengths[d]);
    }
    struct type_map map = select_elements(&grid, child);
    REQUIRE_OK(MPI_Type_create_subarray(grid.dimension_count, grid.sizes, lengths, starts, grid.order,
                                        child->type, &map.type));
    return commit_map(constraints, map);
}

static struct type_map random_darray(const struct type_constraints *constraints, const struct type_map *child)
{
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct grid grid = random_grid();
    int distributions[MAX_DIMENSIONS], arguments[MAX_DIMENSIONS], process_counts[MAX_DIMENSIONS],
        process_count = 1, owner_rank = 0;
    for (int d = 0; d < grid.dimension_count; d++) {
        distributions[d] = RANDOM_ELEMENT(kinds);
        process_counts[d] = distributions[d] == MPI_DISTRIBUTE_NONE ? 1 : random_int(1, 3);
        int min_block = distributions[d] == MPI_DISTRIBUTE_CYCLIC
                            ? 1
                            : (grid.sizes[d] + process_counts[d] - 1) / process_counts[d];
        int block = min_block + random_int(0, 1), blocks = (grid.sizes[d] + block - 1) / block;
        int coordinate = random_int(0, (blocks < process_counts[d] ? blocks : process_counts[d]) - 1);
        arguments[d] = block == min_block ? MPI_DISTRIBUTE_DFLT_DARG : block;
        for (int i = 0; i < grid.sizes[d]; i++)
            grid.selected[d][i] = i / block % process_counts[d] == coordinate;
        process_count *= process_counts[d];
        owner_rank = owner_rank * process_counts[d] + coordinate;
    }
    struct type_map map = select_elements(&grid, child);
    REQUIRE_OK(MPI_Type_create_darray(process_count, owner_rank, grid.dimension_count, grid.sizes,
                                      distributions, arguments, process_counts, grid.order, child->type,
                                      &map.type));
    return commit_map(constraints, map);
}

static struct type_map duplicate_map(const struct type_constraints *constraints, const struct type_map *child)
{
    struct type_map map = *child;
    REQUIRE_OK(MPI_Type_dup(child->type, &map.type));
    return commit_map(constraints, map);
}

static struct type_map random_resized(const struct type_constraints *constraints,
                                      const struct type_map *child)
{
    long low, high;
    get_map_span(child, &low, &high);
    long lower_bound = constraints->monotonic ? random_int(0, (int)low) : low - random_int(0, 2);
    return set_map_bounds(constraints, *child, lower_bound, high - lower_bound + random_int(0, 3));
}

/* A matrix in column-major order: the columns' extents overlap, but their entries do not. */
static struct type_map random_transposed(const struct type_constraints *constraints,
                                         const struct type_map *child)
{
    int row_count = random_int(2, 5), column_count = random_int(2, 5);
    struct type_map column = allocate_map(row_count * child->count);
    for (int row = 0; row < row_count; row++)
        add_block(&column, child, (long)row * column_count * child->extent, 1);
    column.type = make_vector(row_count, 1, column_count, child->type);
    column = set_map_extent(constraints, column, child->extent);
    struct type_map matrix = allocate_map(column_count * column.count);
    add_block(&matrix, &column, 0, column_count);
    matrix.type = make_contiguous(column_count, column.type);
    return set_map_extent(constraints, matrix, (long)row_count * column_count * child->extent);
}

static struct type_map make_leaf(const struct type_constraints *constraints)
{
    const MPI_Datatype predefined_types[] = {MPI_CHAR, MPI_SHORT, MPI_FLOAT, MPI_LONG, MPI_C_DOUBLE_COMPLEX};
    MPI_Datatype type = constraints->any_leaf ? RANDOM_ELEMENT(predefined_types) : constraints->etype;
    int size;
    MPI_Type_size(type, &size);
    struct type_map leaf = allocate_map(size);
    leaf.type = type;
    leaf.extent = size / convert_to_bytes(constraints, 1);
    for (; leaf.count < leaf.extent; leaf.count++)
        leaf.entry_offsets[leaf.count] = leaf.count;
    return constraints->spacing > 1 ? set_map_extent(constraints, leaf, constraints->spacing) : leaf;
}

static constructor *choose_constructor(const struct type_constraints *constraints)
{
    /* The portable constructors come first, then the other monotonic ones, then the rest. */
    static constructor *const constructors[] = {
        random_contiguous, random_vector, random_vector, random_indexed, random_indexed,   random_subarray,
        random_darray,     duplicate_map, random_struct, random_resized, random_transposed};
    enum { PORTABLE_COUNT = 8, MONOTONIC_COUNT = 10 };
    return constructors[random_int(0, (constraints->portable    ? PORTABLE_COUNT
                                       : constraints->monotonic ? MONOTONIC_COUNT
                                                                : ARRAY_LENGTH(constructors)) -
                                          1)];
}

static struct type_map build_nested_map(const struct type_constraints *constraints, int depth)
{
    struct type_map map = make_leaf(constraints);
    for (long low, high; depth-- > 0 && map.count <= MAX_CHILD_ENTRIES;) {
        map = choose_constructor(constraints)(constraints, &map);
        get_map_span(&map, &low, &high);
        /* A resized field sets the bounds of its whole struct, which may leave other fields outside. */
        if (high - low > map.extent)
            map = random_resized(constraints, &map);
    }
    return map;
}

/*
 * Returns the same type map as one hindexed_block, because ROMIO mishandles empty blocks and nested bounds.
 */
static struct type_map flatten_map(const struct type_constraints *constraints, struct type_map map)
{
    long low, high;
    MPI_Aint *offsets = test_alloc(map.count * sizeof *offsets);
    get_map_span(&map, &low, &high);
    for (int i = 0; i < map.count; i++)
        offsets[i] = convert_to_bytes(constraints, map.entry_offsets[i] -= low);
    REQUIRE_OK(MPI_Type_create_hindexed_block(map.count, 1, offsets, constraints->etype, &map.type));
    map.type = commit_type(map.type);
    return set_map_extent(constraints, map, map.extent);
}

struct type_map random_type_map(const struct type_constraints *constraints)
{
    struct type_map map = build_nested_map(constraints, random_int(0, 4));
    return test_config.other_library ? flatten_map(constraints, map) : map;
}
