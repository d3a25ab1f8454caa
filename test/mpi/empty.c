/* Calls in which some or all ranks transfer no data. */
#include "test/support/test.h"

enum empty_kind { ZERO_COUNT, EMPTY_DATATYPE, EMPTY_BLOCKS, EMPTY_VIEW, KIND_COUNT };
enum { INT_COUNT = 3 };

static MPI_Datatype make_filetype(bool has_data, enum empty_kind kind)
{
    MPI_Datatype type;
    if (!has_data && kind == EMPTY_VIEW)
        return make_contiguous(0, MPI_INT);
    int length = has_data || kind != EMPTY_BLOCKS;
    REQUIRE_OK(MPI_Type_indexed(3, (int[]){0, length, 0}, (int[]){0, rank, rank_count}, MPI_INT, &type));
    return make_resized(commit_type(type), rank_count * (MPI_Aint)sizeof(int));
}

/* Only `owner_rank` has data. If it equals rank_count, no rank has. */
static void check_single_active_rank(const struct access_routine *routine, enum empty_kind kind,
                                     int owner_rank)
{
    bool has_data = rank == owner_rank;
    int write_data[INT_COUNT] = {11, 22, 33}, read_data[INT_COUNT] = {},
        *image = test_alloc(sizeof write_data * rank_count);
    int count = has_data || kind == EMPTY_DATATYPE ? INT_COUNT : 0;
    MPI_Datatype type = !has_data && kind == EMPTY_DATATYPE ? make_contiguous(0, MPI_INT) : MPI_INT;
    const char *name = make_filename();
    set_context("%s, kind %d, active rank %d", routine->name, kind, owner_rank);

    MPI_File file = open_file(name, CREATE);
    set_view(file, 0, MPI_INT, make_filetype(has_data, kind));
    CHECK_EQ(transfer_data(routine, WRITE, file, 0, has_data ? write_data : nullptr, count, type),
             has_data * sizeof write_data);
    CHECK_EQ(transfer_data(routine, READ, file, 0, has_data ? read_data : nullptr, count, type),
             has_data * sizeof read_data);
    CHECK_EQ(get_position(file), has_data && routine->positioning == INDIVIDUAL ? INT_COUNT : 0);
    CHECK_BYTES(read_data, write_data, has_data * sizeof read_data);
    close_file(&file);

    for (int i = 0; owner_rank < rank_count && i < INT_COUNT; i++)
        image[i * rank_count + owner_rank] = write_data[i];
    CHECK_FILE(name, image,
               owner_rank < rank_count ? ((INT_COUNT - 1) * rank_count + owner_rank + 1) * sizeof(int) : 0);
}

TEST(idle_ranks_in_every_routine, NO_REQUIREMENTS)
{
    int iteration = 0;
    EACH (routine, access_routines)
        for (enum empty_kind kind = 0; kind < KIND_COUNT; kind++)
            check_single_active_rank(routine, kind, iteration++ / 3 % rank_count);
}

TEST(all_ranks_idle, NO_REQUIREMENTS)
{
    EACH (routine, basic_routines)
        for (enum empty_kind kind = 0; kind < KIND_COUNT; kind++)
            check_single_active_rank(routine, kind, rank_count);
}

TEST(empty_write_does_not_extend, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    EACH (routine, access_routines)
        CHECK_EQ(transfer_data(routine, WRITE, file, MIB, nullptr, 0, MPI_INT), 0);
    close_file(&file);
    CHECK_FILE("data", "", 0);
}

TEST(empty_access_ignores_its_offset, NO_REQUIREMENTS)
{
    static const MPI_Offset offsets[] = {-4, INT64_MIN + 1, INT64_MAX};
    int value = 7;
    MPI_File file = open_file("data", CREATE);
    EACH (routine, access_routines)
        EACH (offset, offsets)
            for (int direction = READ; routine->positioning == EXPLICIT && direction <= WRITE; direction++) {
                set_context("%s, direction %d, offset %lld", routine->name, direction, (long long)*offset);
                CHECK_EQ(transfer_data(routine, direction, file, *offset, nullptr, 0, MPI_INT), 0);
                CHECK_EQ(
                    transfer_data(routine, WRITE, file, rank == 0 ? 0 : *offset, &value, rank == 0, MPI_INT),
                    rank == 0 ? sizeof value : 0);
            }
    close_file(&file);
    CHECK_FILE("data", &value, sizeof value);
}
