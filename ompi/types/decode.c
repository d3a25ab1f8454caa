/* Turns each datatype constructor into a layout.
 *
 * In memory, MPI knows every type's bounds. In a converted file they follow from the elements' sizes there:
 * strides in elements scale, strides in bytes do not, and nothing is padded (MPI 4.1, section 14.5.1). */
#include "ompi/types/decode.h"

#include "ompi/host/host.h"
#include "ompi/types/contents.h"
#include "ompi/types/tuning.h"

#include <stdckdint.h>
#include <stdlib.h>

/* A first pass collects the types at depth SLUICE_DECODE_RECURSION_MAX. They are decoded separately, and a
 * second pass consumes their type maps in the same order. */
typedef struct {
    struct {
        MPI_Datatype type;
        sluice_type_map_t map;
    } *entries;
    int64_t count, capacity;
    int64_t next_index;              /* negative in the first pass */
    sluice_type_contents_t *parents; /* a list, which keeps the entries' types valid */
} subtypes_t;

/* One constructor's arguments, and the type map that it is building. */
typedef struct {
    sluice_decode_options_t options;
    subtypes_t *subtypes;
    int depth, combiner;
    const int64_t *integers, *addresses;
    MPI_Datatype *types;
    sluice_builder_t builder;
    sluice_type_map_t bounds;
    bool has_bounds;
} node_t;

static sluice_status_t decode_type(MPI_Datatype type, const node_t *parent, sluice_type_map_t *map);

static int64_t get_extent(const sluice_type_map_t *map)
{
    return map->upper - map->lower;
}

/* Saturates on overflow, to a value that the builder rejects. */
static int64_t multiply(int64_t a, int64_t b)
{
    int64_t product;
    bool overflows = ckd_mul(&product, a, b) || product > SLUICE_OFFSET_MAX || product < -SLUICE_OFFSET_MAX;
    return overflows ? SLUICE_OFFSET_MAX + 1 : product;
}

static void extend_bounds(node_t *node, int64_t offset, const sluice_type_map_t *child, int64_t count,
                          int64_t stride)
{
    sluice_type_map_t *bounds = &node->bounds;
    if (node->builder.status || count == 0 ||
        !(child->layout->size || child->has_lb_marker || child->has_ub_marker))
        return;
    int64_t last_offset = multiply(count - 1, stride);
    int64_t lower = offset + child->lower + sluice_min(last_offset, 0),
            upper = offset + child->upper + sluice_max(last_offset, 0);
    bool keeps_markers = child->layout->size == 0 || sluice_host_has_sticky_bounds();
    bool has_lb_marker = child->has_lb_marker && keeps_markers,
         has_ub_marker = child->has_ub_marker && keeps_markers;
    if (!node->has_bounds || (has_lb_marker == bounds->has_lb_marker ? lower < bounds->lower : has_lb_marker))
        bounds->lower = lower;
    if (!node->has_bounds || (has_ub_marker == bounds->has_ub_marker ? upper > bounds->upper : has_ub_marker))
        bounds->upper = upper;
    bounds->has_lb_marker |= has_lb_marker;
    bounds->has_ub_marker |= has_ub_marker;
    node->has_bounds = true;
}

static void add_copies(node_t *node, int64_t offset, const sluice_type_map_t *child, int64_t count,
                       int64_t stride)
{
    sluice_builder_add(&node->builder, offset, child->layout, count, stride);
    if (node->options.datarep)
        extend_bounds(node, offset, child, count, stride);
}

static void set_bounds(node_t *node, int64_t lower, int64_t extent)
{
    node->bounds = (sluice_type_map_t){nullptr, lower, lower + extent, true, true};
}

static sluice_status_t finish_node(node_t *node, sluice_type_map_t *map)
{
    *map = node->bounds;
    return sluice_builder_finish(&node->builder, &map->layout);
}

/* `count` blocks of `length` elements, whose starts are `stride` bytes apart. */
static void add_blocks(node_t *node, int64_t offset, const sluice_type_map_t *element, int64_t length,
                       int64_t count, int64_t stride)
{
    if (length == 0 || count == 0 || node->builder.status)
        return;
    node_t inner = {.options = node->options};
    sluice_type_map_t block;
    add_copies(&inner, 0, element, length, get_extent(element));
    node->builder.status = finish_node(&inner, &block);
    if (!node->builder.status)
        add_copies(node, offset, &block, count, stride);
    sluice_layout_release(block.layout);
}

static void build_indexed(node_t *node, const sluice_type_map_t *old)
{
    int64_t count = node->integers[0];
    bool same_length =
        node->combiner == MPI_COMBINER_INDEXED_BLOCK || node->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_bytes = node->combiner == MPI_COMBINER_HINDEXED || node->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const int64_t *lengths = node->integers + 1, *indices = lengths + (same_length ? 1 : count);
    int64_t extent = get_extent(old);
    sluice_builder_reserve(&node->builder, count);
    for (int64_t i = 0; i < count; i++)
        add_copies(node, in_bytes ? node->addresses[i] : multiply(indices[i], extent), old,
                   lengths[same_length ? 0 : i], extent);
}

static void build_struct(node_t *node)
{
    sluice_type_map_t member = {};
    MPI_Datatype decoded = MPI_DATATYPE_NULL;
    sluice_builder_reserve(&node->builder, node->integers[0]);
    for (int64_t i = 0; i < node->integers[0] && !node->builder.status; i++) {
        if (node->integers[1 + i] == 0)
            continue;
        if (!member.layout || node->types[i] != decoded) {
            sluice_layout_release(member.layout);
            decoded = node->types[i];
            node->builder.status = decode_type(decoded, node, &member);
        }
        if (!node->builder.status)
            add_copies(node, node->addresses[i], &member, node->integers[1 + i], get_extent(&member));
    }
    sluice_layout_release(member.layout);
}

/* A rank's part of one array dimension: a block every `period` from `start`, truncated at `size`. */
typedef struct {
    int64_t size, start, block, period;
} dimension_t;

static dimension_t get_subarray_dimension(const int64_t *integers, int64_t d)
{
    int64_t count = integers[0];
    const int64_t *sizes = integers + 1, *subsizes = sizes + count, *starts = subsizes + count;
    return (dimension_t){sizes[d], starts[d], subsizes[d], sluice_max(sizes[d], 1)};
}

static dimension_t get_darray_dimension(const int64_t *integers, int64_t order, int64_t d)
{
    int64_t rank = integers[1], count = integers[2];
    const int64_t *sizes = integers + 3, *distribs = sizes + count, *dargs = distribs + count;
    const int64_t *psizes = dargs + count;
    for (int64_t later = d + 1; later < count; later++) /* the process grid is row-major in either order */
        rank /= psizes[later];
    /* The standard requires one process along a dimension that is not distributed. Given more, Open MPI
     * distributes blocks in C order, and assigns all to each in Fortran order. */
    if (distribs[d] == MPI_DISTRIBUTE_NONE && order == MPI_ORDER_FORTRAN)
        return (dimension_t){sizes[d], 0, sizes[d], sluice_max(sizes[d], 1)};
    int64_t block = dargs[d];
    if (distribs[d] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG)
        block = distribs[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : sluice_divide_up(sizes[d], psizes[d]);
    return (dimension_t){sizes[d], rank % psizes[d] * block, block, sluice_max(block * psizes[d], 1)};
}

static void add_dimension(node_t *node, const sluice_type_map_t *element, dimension_t dimension)
{
    int64_t extent = get_extent(element), slack = dimension.size - dimension.start - dimension.block;
    int64_t block_count = slack < 0 ? 0 : slack / dimension.period + 1,
            tail_start = dimension.start + block_count * dimension.period;
    add_blocks(node, multiply(dimension.start, extent), element, dimension.block, block_count,
               multiply(dimension.period, extent));
    if (tail_start < dimension.size && dimension.block > 0)
        add_copies(node, multiply(tail_start, extent), element, dimension.size - tail_start, extent);
    set_bounds(node, 0, multiply(dimension.size, extent));
}

static void build_array(node_t *node, const sluice_type_map_t *old)
{
    bool is_subarray = node->combiner == MPI_COMBINER_SUBARRAY;
    int64_t count = node->integers[is_subarray ? 0 : 2];
    int64_t order = node->integers[is_subarray ? 1 + 3 * count : 3 + 4 * count];
    sluice_type_map_t slab = *old;
    sluice_layout_retain(slab.layout);
    for (int64_t i = 0; i < count && !node->builder.status; i++) {
        int64_t d = order == MPI_ORDER_C ? count - 1 - i : i;
        node_t outer = {.options = node->options};
        add_dimension(&outer, &slab,
                      is_subarray ? get_subarray_dimension(node->integers, d)
                                  : get_darray_dimension(node->integers, order, d));
        sluice_layout_release(slab.layout);
        node->builder.status = finish_node(&outer, &slab);
    }
    if (!node->builder.status)
        add_copies(node, 0, &slab, count > 0, 0);
    sluice_layout_release(slab.layout);
}

/* The constructors that have one old type. */
static void build_derived(node_t *node, const sluice_type_map_t *old)
{
    const int64_t *integers = node->integers;
    switch (node->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        add_copies(node, 0, old, 1, 0);
        if (node->combiner == MPI_COMBINER_RESIZED)
            set_bounds(node, node->addresses[0], node->addresses[1]);
        break;
    case MPI_COMBINER_CONTIGUOUS:
        add_copies(node, 0, old, integers[0], get_extent(old));
        break;
    case MPI_COMBINER_VECTOR:
        add_blocks(node, 0, old, integers[1], integers[0], multiply(integers[2], get_extent(old)));
        break;
    case MPI_COMBINER_HVECTOR:
        add_blocks(node, 0, old, integers[1], integers[0], node->addresses[0]);
        break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        build_indexed(node, old);
        break;
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        build_array(node, old);
        break;
    default:
        node->builder.status = sluice_fail(SLUICE_ERR_TYPE, "unknown datatype combiner %d", node->combiner);
    }
}

static void build_basic(node_t *node, const sluice_basic_type_t *basic_type, int64_t size)
{
    if (size > 0 && !basic_type && (node->options.is_tagged || node->options.datarep))
        node->builder.status = sluice_fail(SLUICE_ERR_CONVERSION, "datatype has an unsupported basic type");
    else if (size > 0 && node->options.datarep)
        node->builder.status = sluice_datarep_get_element_size(node->options.datarep, basic_type, &size);
    node->builder.tag = node->options.is_tagged ? basic_type : nullptr;
    sluice_builder_add_extent(&node->builder, 0, size);
    node->bounds.upper = size;
}

static sluice_status_t get_member_size(const node_t *node, MPI_Datatype type, int64_t *size)
{
    sluice_type_map_t member;
    SLUICE_TRY(decode_type(type, &(node_t){.options = node->options}, &member));
    *size = member.layout->size;
    sluice_layout_release(member.layout);
    return SLUICE_OK;
}

/* A value and an index. In memory the index ends where the pair's data does. */
static void build_pair(node_t *node, const sluice_pair_type_t *pair)
{
    MPI_Aint lower, true_extent;
    int64_t value_size, index_size;
    PMPI_Type_get_true_extent(pair->type, &lower, &true_extent);
    node->builder.status = sluice_keep_first_error(get_member_size(node, pair->value, &value_size),
                                                   get_member_size(node, pair->index, &index_size));
    if (node->builder.status)
        return;
    node_t members = *node;
    members.integers = (int64_t[]){2, 1, 1};
    members.addresses = (int64_t[]){0, node->options.datarep ? value_size : true_extent - index_size};
    members.types = (MPI_Datatype[]){pair->value, pair->index};
    build_struct(&members);
    node->builder = members.builder;
    node->bounds = members.bounds;
}

static void build_predefined(node_t *node, MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    const sluice_pair_type_t *pair = sluice_find_pair_type(type);
    if (pair)
        build_pair(node, pair);
    else if (!node->options.is_tagged && !node->options.datarep)
        build_basic(node, nullptr, size);
    else if (node->combiner == MPI_COMBINER_NAMED)
        build_basic(node, sluice_find_basic_type(type), size);
    else
        build_basic(node, sluice_find_f90_type(type, node->combiner, size, (int)node->integers[0]), size);
    sluice_host_get_type_markers(type, &node->bounds.has_lb_marker, &node->bounds.has_ub_marker);
}

static void build_node(node_t *node, MPI_Datatype type, int64_t type_count)
{
    sluice_type_map_t old = {};
    if (sluice_combiner_is_predefined(node->combiner))
        build_predefined(node, type);
    else if (node->combiner == MPI_COMBINER_STRUCT)
        build_struct(node);
    else if (type_count > 0 && !(node->builder.status = decode_type(node->types[0], node, &old)))
        build_derived(node, &old);
    sluice_layout_release(old.layout);
}

/* In the first pass, returns an empty type map. */
static sluice_status_t get_subtype_map(subtypes_t *subtypes, MPI_Datatype type, sluice_type_map_t *map)
{
    if (subtypes->next_index >= 0) {
        *map = subtypes->entries[subtypes->next_index++].map;
        sluice_layout_retain(map->layout);
        return SLUICE_OK;
    }
    if (subtypes->count == subtypes->capacity) {
        void *grown = reallocarray(subtypes->entries, 2 * subtypes->count + 1, sizeof *subtypes->entries);
        if (!grown)
            return sluice_fail_memory();
        subtypes->entries = grown;
        subtypes->capacity = 2 * subtypes->count + 1;
    }
    subtypes->entries[subtypes->count++] = (typeof(*subtypes->entries)){.type = type};
    return finish_node(&(node_t){}, map);
}

/* After a failure, the type map has no layout. */
static sluice_status_t decode_type(MPI_Datatype type, const node_t *parent, sluice_type_map_t *map)
{
    map->layout = nullptr;
    node_t node = {.options = parent->options, .subtypes = parent->subtypes, .depth = parent->depth + 1};
    if (node.depth == SLUICE_DECODE_RECURSION_MAX)
        return get_subtype_map(node.subtypes, type, map);
    sluice_type_contents_t *contents;
    SLUICE_TRY(sluice_type_get_contents(type, &contents));
    node.combiner = contents->combiner;
    node.integers = contents->integers;
    node.addresses = contents->addresses;
    node.types = contents->types;
    build_node(&node, type, contents->type_count);
    if (node.depth == SLUICE_DECODE_RECURSION_MAX - 1 && node.subtypes->next_index < 0) {
        contents->next = node.subtypes->parents;
        node.subtypes->parents = contents;
    } else {
        sluice_type_free_contents(contents);
    }

    if (!node.options.datarep) {
        MPI_Aint lower, extent;
        PMPI_Type_get_extent(type, &lower, &extent);
        set_bounds(&node, lower, extent);
    }
    return finish_node(&node, map);
}

static void free_subtypes(subtypes_t *subtypes)
{
    for (int64_t i = 0; i < subtypes->count; i++)
        sluice_layout_release(subtypes->entries[i].map.layout);
    free(subtypes->entries);
    for (sluice_type_contents_t *contents = subtypes->parents, *next; contents; contents = next) {
        next = contents->next;
        sluice_type_free_contents(contents);
    }
}

static sluice_status_t decode_in_passes(MPI_Datatype type, sluice_decode_options_t options, int depth,
                                        sluice_type_map_t *map)
{
    map->layout = nullptr;
    if (depth >= SLUICE_NESTING_MAX && !sluice_type_is_predefined(type))
        return sluice_fail(SLUICE_ERR_TYPE, "datatype nests more than %d constructors", SLUICE_NESTING_MAX);
    subtypes_t subtypes = {.next_index = -1};
    const node_t root = {.options = options, .subtypes = &subtypes, .depth = -1};
    sluice_status_t status = decode_type(type, &root, map);
    if (subtypes.count == 0) {
        free_subtypes(&subtypes);
        return status;
    }
    sluice_layout_release(map->layout);
    map->layout = nullptr;
    for (int64_t i = 0; i < subtypes.count && !status; i++)
        status = decode_in_passes(subtypes.entries[i].type, options, depth + SLUICE_DECODE_RECURSION_MAX,
                                  &subtypes.entries[i].map);
    subtypes.next_index = 0;
    if (!status)
        status = decode_type(type, &root, map);
    free_subtypes(&subtypes);
    return status;
}

sluice_status_t sluice_type_decode(MPI_Datatype type, sluice_decode_options_t options, sluice_type_map_t *map)
{
    static_assert(SLUICE_NESTING_MAX % SLUICE_DECODE_RECURSION_MAX == 0, "it is checked between passes");
    return decode_in_passes(type, options, 0, map);
}
