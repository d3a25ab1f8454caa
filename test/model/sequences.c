/*
 * The model test: random sequences of calls, checked against a byte array.
 * A failure message includes its seed. To run only that sequence: test/run -c CONFIGURATION -s SEED -n 1
 * 'model*'
 */
#include "test/model/rng.h"
#include "test/model/sequence.h"
#include "test/support/test.h"

static MPI_Info random_hints(const struct sequence *sequence)
{
    static const char *const tristate_keys[] = {"romio_cb_read", "romio_cb_write", "romio_ds_read",
                                                "romio_ds_write"};
    static const char *const buffer_size_keys[] = {"cb_buffer_size", "ind_rd_buffer_size",
                                                   "ind_wr_buffer_size"};
    const char *hints =
        random_chance(4) ? format_string("cb_nodes=%d", random_int(1, sequence->comm_size)) : "";
    EACH (key, tristate_keys)
        if (random_chance(3))
            hints = format_string("%s %s=%s", hints, *key, random_chance(3) ? "disable" : "enable");
    EACH (key, buffer_size_keys)
        if (random_chance(3))
            hints = format_string("%s %s=%d", hints, *key,
                                  128 + random_int(sequence->max_step_bytes / 16, sequence->max_step_bytes));
    /* ROMIO's data sieving, which its collective writes also use, fills new holes with uninitialized data. */
    return make_info(test_config.other_library ? "romio_ds_write=disable romio_cb_write=disable" : hints);
}

static void open_with_view(struct sequence *sequence)
{
    MPI_Info info = random_hints(sequence);
    SET_STEP_CONTEXT(sequence, "open on %d ranks", sequence->comm_size);
    int mode = CREATE | (sequence->seed % 4 == 0 ? MPI_MODE_UNIQUE_OPEN : 0);
    sequence->file = open_on_comm(sequence->comm, format_string("seed%ld", sequence->seed), mode, info);
    MPI_Info_free(&info);
    change_view(sequence);
}

static void close_and_compare(struct sequence *sequence)
{
    SET_STEP_CONTEXT(sequence, "close at %ld bytes", sequence->model.size);
    REQUIRE_OK(MPI_File_close(&sequence->file));
    MPI_Barrier(sequence->comm);
    if (sequence->comm_rank == sequence->comm_size - 1) {
        size_t size;
        const uint8_t *bytes = read_posix_file(format_string("seed%ld", sequence->seed), &size);
        CHECK_EQ(size, sequence->model.size);
        CHECK_BYTES(bytes, sequence->model.bytes, size < MAX_FILE_SIZE ? size : MAX_FILE_SIZE);
    }
    MPI_Barrier(sequence->comm);
}

static void reopen_file(struct sequence *sequence)
{
    close_and_compare(sequence);
    open_with_view(sequence);
}

static void resize_file(struct sequence *sequence)
{
    long size = random_int(0, (int)sequence->model.size + sequence->max_step_bytes / 4) % MAX_FILE_SIZE;
    bool preallocate = random_chance(3);
    SET_STEP_CONTEXT(sequence, "resize to %ld, preallocate %d", size, preallocate);
    REQUIRE_OK(preallocate ? MPI_File_preallocate(sequence->file, size)
                           : MPI_File_set_size(sequence->file, size));
    if (!preallocate || size > sequence->model.size)
        resize_model(&sequence->model, size);
    synchronize_writes(sequence->file, sequence->comm);
}

static void seek_to_end(struct sequence *sequence)
{
    MPI_Offset byte;
    SET_STEP_CONTEXT(sequence, "seek to the end of %ld bytes", sequence->model.size);
    CHECK_EQ(get_file_size(sequence->file), sequence->model.size);
    /* ROMIO computes a wrong position if the file ends inside an etype. */
    for (int member_rank = 0; member_rank < sequence->comm_size; member_rank++)
        sequence->pointers[member_rank] =
            test_config.other_library ? 0 : get_view_end(&sequence->model, member_rank);
    REQUIRE_OK(MPI_File_seek(sequence->file, 0, test_config.other_library ? MPI_SEEK_SET : MPI_SEEK_END));
    CHECK_EQ(get_position(sequence->file), sequence->pointers[sequence->comm_rank]);
    REQUIRE_OK(MPI_File_get_byte_offset(sequence->file, sequence->pointers[sequence->comm_rank], &byte));
    CHECK_EQ(byte,
             get_byte_offset(&sequence->model, sequence->comm_rank, sequence->pointers[sequence->comm_rank]));
    MPI_Barrier(sequence->comm);
}

static void change_modes(struct sequence *sequence)
{
    MPI_Info info = random_hints(sequence);
    bool atomic = random_chance(2);
    SET_STEP_CONTEXT(sequence, "new hints, atomic %d", atomic);
    REQUIRE_OK(MPI_File_set_info(sequence->file, info));
    REQUIRE_OK(MPI_File_set_atomicity(sequence->file, atomic));
    MPI_Info_free(&info);
}

static void run_step(struct sequence *sequence)
{
    static void (*const other_steps[])(struct sequence *) = {change_view, change_view,  resize_file,
                                                             seek_to_end, change_modes, reopen_file};
    if (random_chance(3))
        RANDOM_ELEMENT(other_steps)(sequence);
    else if (test_config.features & WRITE_BEHIND && random_chance(2))
        access_in_turns(sequence);
    else if (sequence->common_view && random_chance(3))
        access_by_shared_pointer(sequence);
    else
        access_by_offset(sequence);
}

static int random_step_size()
{
    if (random_chance(25))
        return random_int(get_large_size() / 2, 3 * get_large_size());
    return 8 + random_size(random_chance(4) ? get_large_size() / 8 : 2 * KIB);
}

static void run_sequence(long seed, uint8_t *bytes)
{
    seed_rng(seed);
    struct sequence sequence = {.seed = seed, .model.bytes = bytes, .max_step_bytes = random_step_size()};
    int max_comm_size = rank_count < MAX_COMM_SIZE ? rank_count : MAX_COMM_SIZE,
        rank_shift = random_int(0, rank_count - 1);
    sequence.comm_size = random_chance(4) ? random_int(1, max_comm_size) : max_comm_size;
    sequence.comm_rank = (rank + rank_shift) % rank_count;
    MPI_Comm_split(MPI_COMM_WORLD, sequence.comm_rank < sequence.comm_size ? 0 : MPI_UNDEFINED,
                   sequence.comm_rank, &sequence.comm);
    if (sequence.comm == MPI_COMM_NULL)
        return;
    open_with_view(&sequence);
    for (int step_count = random_int(2, sequence.max_step_bytes < MIB ? 14 : 5);
         sequence.step++ < step_count;)
        run_step(&sequence);
    close_and_compare(&sequence);
    if (sequence.comm_rank == 0)
        REQUIRE_OK(MPI_File_delete(format_string("seed%ld", seed), MPI_INFO_NULL));
    MPI_Comm_free(&sequence.comm);
    resize_model(&sequence.model, 0);
}

TEST(match_the_model, NO_REQUIREMENTS)
{
    uint8_t *bytes = calloc(MAX_FILE_SIZE, 1);
    REQUIRE(bytes);
    for (long seed = test_config.seed;
         seed < test_config.seed + test_config.sequence_count && sum_over_ranks(get_failure_count()) == 0;
         seed++) {
        restart_timeout();
        run_sequence(seed, bytes);
        free_test_allocations();
    }
    free(bytes);
}
