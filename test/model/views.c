/* Random views. */
#include "test/model/rng.h"
#include "test/model/sequence.h"
#include "test/support/test.h"

enum arrangement { COMMON, INTERLEAVED, ADJACENT };

/* Returns the predefined type's name. */
static const char *choose_etype(struct etype *etype, int max_step_bytes)
{
    const struct {
        const char *name;
        MPI_Datatype type;
        int external_width;
    } basic_types[] = {{"byte", MPI_BYTE, 1}, {"byte", MPI_BYTE, 1},     {"short", MPI_SHORT, 2},
                       {"int", MPI_INT, 4},   {"double", MPI_DOUBLE, 8}, {"long", MPI_LONG, 4}};
    int type_index = random_int(0, ARRAY_LENGTH(basic_types) - 1);
    /* ROMIO is not a reliable reference for external32. */
    etype->external32 = random_chance(4) && !test_config.other_library;
    MPI_Type_size(basic_types[type_index].type, &etype->width);
    etype->stored_width = etype->external32 ? basic_types[type_index].external_width : etype->width;
    etype->value_count = max_step_bytes < MIB && random_chance(2) ? 1 : 1 + random_size(max_step_bytes / 128);
    /* On a remote file system, each extent of an independent write costs a round trip. */
    if (!(test_config.features & SINGLE_NODE))
        etype->value_count += max_step_bytes / (128 * etype->width);
    etype->type = etype->value_count == 1 ? basic_types[type_index].type
                                          : make_contiguous(etype->value_count, basic_types[type_index].type);
    return basic_types[type_index].name;
}

/* Retries until two instances of the filetype fit into half of MAX_FILE_SIZE. */
static struct type_map random_bounded_map(const struct sequence *sequence,
                                          const struct type_constraints *constraints)
{
    for (;;) {
        struct type_map map = random_type_map(constraints);
        long span = map.entry_offsets[map.count - 1] + map.extent;
        if (span * get_stored_size(&sequence->model) * sequence->comm_size <= MAX_FILE_SIZE / 2)
            return map;
    }
}

/* Gives each rank its own filetype, in a separate subrange of a common extent. */
static void assign_adjacent_views(struct sequence *sequence, const struct type_constraints *constraints,
                                  long start)
{
    long period = 0;
    for (int member_rank = 0; member_rank < sequence->comm_size; member_rank++) {
        struct view *view = &sequence->model.views[member_rank];
        view->filetype = random_bounded_map(sequence, constraints);
        view->displacement = start + period * get_stored_size(&sequence->model);
        period += view->filetype.entry_offsets[view->filetype.count - 1] + 1;
    }
    for (int member_rank = 0; member_rank < sequence->comm_size; member_rank++)
        sequence->model.views[member_rank].filetype =
            set_map_extent(constraints, sequence->model.views[member_rank].filetype, period);
}

static void assign_views(struct sequence *sequence, enum arrangement arrangement,
                         const struct type_constraints *constraints)
{
    long start = random_chance(3) ? 0 : random_size(sequence->max_step_bytes);
    if (arrangement == ADJACENT) {
        assign_adjacent_views(sequence, constraints, start);
        return;
    }
    /* Each leaf has space for one etype of every rank, so the ranks' entries never overlap. */
    struct type_constraints interleaved_constraints = {constraints->etype, sequence->comm_size,
                                                       .monotonic = true, .portable = true};
    struct type_map map =
        random_bounded_map(sequence, arrangement == INTERLEAVED ? &interleaved_constraints : constraints);
    for (int member_rank = 0; member_rank < sequence->comm_size; member_rank++)
        sequence->model.views[member_rank] = (struct view){
            start + (arrangement == INTERLEAVED ? member_rank * get_stored_size(&sequence->model) : 0), map};
}

void change_view(struct sequence *sequence)
{
    struct etype *etype = &sequence->model.etype;
    const char *name = choose_etype(etype, sequence->max_step_bytes);
    /*
     * Byte displacements do not scale when a long is narrowed, so holes would not be multiples of the etype.
     */
    struct type_constraints constraints = {etype->type, 1, .monotonic = true,
                                           .portable = etype->stored_width != etype->width};
    enum arrangement arrangement =
        constraints.portable ? COMMON : (enum arrangement)random_int(COMMON, ADJACENT);
    SET_STEP_CONTEXT(sequence, "view of %d %ss, arrangement %d, external32 %d", etype->value_count, name,
                     arrangement, etype->external32);
    assign_views(sequence, arrangement, &constraints);
    sequence->common_view = arrangement == COMMON;
    memset(sequence->pointers, 0, sizeof sequence->pointers);
    sequence->shared_pointer = 0;

    const struct view *local_view = &sequence->model.views[sequence->comm_rank];
    MPI_Aint extent;
    REQUIRE_OK(MPI_File_set_view(sequence->file, local_view->displacement, etype->type,
                                 local_view->filetype.type, etype->external32 ? "external32" : "native",
                                 MPI_INFO_NULL));
    REQUIRE_OK(MPI_File_get_type_extent(sequence->file, local_view->filetype.type, &extent));
    CHECK_EQ(extent, local_view->filetype.extent * get_stored_size(&sequence->model));
}
