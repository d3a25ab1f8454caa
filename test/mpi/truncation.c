/* External truncation of a file that Sluice may have mapped. */
#include "test/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { SIZE = MIB, SMALL_SIZE = 128 };

/* Opens a rank-private file and makes many small accesses, so that Sluice may map it. */
static MPI_File open_after_small_accesses(const char *name, uint8_t *image)
{
    uint8_t buffer[SMALL_SIZE];
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, file, 0, image, SIZE, MPI_BYTE);
    for (int offset = 0; offset < SIZE; offset += 2 * SMALL_SIZE) {
        transfer_data(access_routines, READ, file, offset, buffer, SMALL_SIZE, MPI_BYTE);
        transfer_data(access_routines, WRITE, file, offset, buffer, SMALL_SIZE, MPI_BYTE);
    }
    return file;
}

struct truncation {
    int new_size, offset, length; /* offset and length describe the access after the truncation */
};

static void access_after_truncation(const struct truncation *truncation, const struct access_routine *routine,
                                    enum direction direction)
{
    const char *name = format_string("data%d", rank);
    uint8_t *image = make_pattern(SIZE, 1), *buffer = make_filled(truncation->length, UNTOUCHED);
    int end = truncation->offset + truncation->length;
    size_t size;
    set_context("%s, direction %d, %d bytes at %d of %d", routine->name, direction, truncation->length,
                truncation->offset, truncation->new_size);
    MPI_File file = open_after_small_accesses(name, image);
    REQUIRE(truncate(name, truncation->new_size) == 0);
    memset(image + truncation->new_size, direction == READ ? UNTOUCHED : 0, SIZE - truncation->new_size);
    MPI_Count bytes_transferred =
        transfer_data(routine, direction, file, truncation->offset, buffer, truncation->length, MPI_BYTE);
    if (direction == READ) {
        CHECK_EQ(bytes_transferred,
                 truncation->new_size > truncation->offset ? truncation->new_size - truncation->offset : 0);
        CHECK_BYTES(buffer, image + truncation->offset, truncation->length);
    } else {
        memcpy(image + truncation->offset, buffer, truncation->length);
        const uint8_t *actual = read_posix_file(name, &size);
        CHECK_EQ(size, end);
        CHECK_BYTES(actual, image, size < SIZE ? size : SIZE);
    }
    REQUIRE_OK(MPI_File_close(&file));
    free_test_allocations();
}

TEST(access_beyond_the_new_eof, SINGLE_NODE)
{
    /*
     * In cases 2 to 4, the truncated bytes share a page with remaining ones, so accessing them does not
     * fault.
     */
    static const struct truncation truncations[] = {
        {0, 8192, SMALL_SIZE},    {5000, 4950, SMALL_SIZE},
        {5000, 6000, SMALL_SIZE}, {SIZE - 200, SIZE - SMALL_SIZE, SMALL_SIZE},
        {8192, 8100, 4000},       {70001, 0, SIZE},
    };
    EACH (truncation, truncations) {
        access_after_truncation(truncation, &basic_routines[rank % 4], READ);
        access_after_truncation(truncation, &basic_routines[rank % 4], WRITE);
    }
}

TEST(truncation_while_signals_are_blocked, SINGLE_NODE)
{
    sigset_t all_signals, saved_mask, final_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &saved_mask);
    access_after_truncation(&(struct truncation){0, 8192, SMALL_SIZE}, access_routines, READ);
    access_after_truncation(&(struct truncation){0, 8192, SMALL_SIZE}, access_routines, WRITE);
    pthread_sigmask(SIG_SETMASK, &saved_mask, &final_mask);
    CHECK(sigismember(&final_mask, SIGBUS), "SIGBUS was left unblocked");
}

/*
 * On tmpfs, the second handle creates a huge page in a chunk that the first handle accessed as small pages.
 */
TEST(another_handle_rewrites_the_file_shorter, SINGLE_NODE)
{
    enum {
        OLD_SIZE = 23 * MIB / 2,
        CALL_BYTES = 64 * KIB,
        LAST_CHUNK = 10 * MIB,
        PAST_EOF_OFFSET = 11 * MIB
    };
    uint8_t *image = make_pattern(OLD_SIZE, 1), buffer[SMALL_SIZE];
    for (enum direction direction = READ; direction <= WRITE; direction++) {
        const char *name = format_string("data%d-%d", rank, direction);
        int fd = open(name, O_RDWR | O_CREAT, 0600);
        REQUIRE(write(fd, image, OLD_SIZE) == OLD_SIZE);
        MPI_File first = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
        MPI_File second = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
        for (int i = 0; i < 120; i++)
            transfer_data(access_routines, i < 80 ? READ : WRITE, first,
                          i < 40 ? LAST_CHUNK : PAST_EOF_OFFSET, buffer, SMALL_SIZE, MPI_BYTE);
        REQUIRE_OK(MPI_File_set_size(second, 0));
        for (int offset = 0; offset <= LAST_CHUNK; offset += CALL_BYTES)
            transfer_data(access_routines, WRITE, second, offset, image + offset, CALL_BYTES, MPI_BYTE);
        REQUIRE_OK(MPI_File_close(&second));

        CHECK_EQ(transfer_data(access_routines, READ, first, LAST_CHUNK, buffer, SMALL_SIZE, MPI_BYTE),
                 SMALL_SIZE);
        CHECK_EQ(
            transfer_data(access_routines, direction, first, PAST_EOF_OFFSET, buffer, SMALL_SIZE, MPI_BYTE),
            direction == READ ? 0 : SMALL_SIZE);
        CHECK_EQ(lseek(fd, 0, SEEK_END),
                 direction == READ ? LAST_CHUNK + CALL_BYTES : PAST_EOF_OFFSET + SMALL_SIZE);
        REQUIRE_OK(MPI_File_close(&first));
        close(fd);
    }
}

/* The kernel cannot split a huge page while a pipe references part of it, so all of it remains mappable. */
static void write_after_truncation_in_pinned_page(int size)
{
    enum { NEW_SIZE = 2 * MIB + 5000, PAST_EOF_OFFSET = 3 * MIB };
    const char *name = format_string("data%d-%d", rank, size);
    uint8_t *image = make_pattern(size, 1);
    int pipe_fds[2];
    set_context("a file of %d bytes", size);
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, file, 0, image, size, MPI_BYTE);
    for (int offset = 2 * MIB; offset < 2 * MIB + 600 * SMALL_SIZE; offset += SMALL_SIZE)
        transfer_data(access_routines, WRITE, file, offset, image + offset, SMALL_SIZE, MPI_BYTE);
    int fd = open(name, O_RDWR);
    REQUIRE(pipe(pipe_fds) == 0 &&
            splice(fd, &(off_t){2 * (off_t)MIB}, pipe_fds[1], nullptr, SMALL_SIZE, 0) == SMALL_SIZE);
    REQUIRE(ftruncate(fd, NEW_SIZE) == 0);
    transfer_data(access_routines, WRITE, file, 2 * (MPI_Offset)MIB, image, SMALL_SIZE, MPI_BYTE);
    transfer_data(access_routines, WRITE, file, PAST_EOF_OFFSET, image, SMALL_SIZE, MPI_BYTE);
    CHECK_EQ(lseek(fd, 0, SEEK_END), PAST_EOF_OFFSET + SMALL_SIZE);
    REQUIRE_OK(MPI_File_close(&file));
    close(pipe_fds[0]);
    close(pipe_fds[1]);
    close(fd);
}

TEST(truncation_within_a_pinned_huge_page, SINGLE_NODE)
{
    write_after_truncation_in_pinned_page(6 * MIB);
    write_after_truncation_in_pinned_page(4 * MIB);
    write_after_truncation_in_pinned_page(4 * MIB - 9000);
}

struct thread_arguments {
    MPI_File file;
    const char *name;
    atomic_bool is_done;
};

static void truncate_or_transfer(int thread, void *argument)
{
    struct thread_arguments *arguments = argument;
    uint8_t *data = make_filled(SIZE, 'x');
    sigset_t all_signals;
    sigfillset(&all_signals);
    while (thread == 0 && !arguments->is_done) {
        REQUIRE(truncate(arguments->name, 0) == 0);
        usleep(300);
    }
    for (int i = 0; thread > 0 && i < 40; i++) {
        pthread_sigmask(i % 2 ? SIG_UNBLOCK : SIG_BLOCK, &all_signals, nullptr);
        transfer_data(access_routines, thread == 1 ? WRITE : READ, arguments->file, 0, data, SIZE, MPI_BYTE);
    }
    if (thread == 1)
        arguments->is_done = true;
}

TEST(truncation_during_a_copy, SINGLE_NODE | THREAD_MULTIPLE)
{
    uint8_t *image = make_pattern(SIZE, 1), *read_data = test_alloc(SIZE);
    struct thread_arguments arguments = {.name = format_string("data%d", rank)};
    arguments.file = open_after_small_accesses(arguments.name, image);
    /* Sluice uses a mapping for strided accesses. */
    if (strcmp(get_hint(arguments.file, "sluice_fbtl"), "mmap") == 0)
        set_strided_view(arguments.file, (struct strided_view){0, SMALL_SIZE, 2 * SMALL_SIZE});
    run_in_threads(truncate_or_transfer, &arguments);
    transfer_data(access_routines, WRITE, arguments.file, 0, image, SIZE, MPI_BYTE);
    CHECK_EQ(transfer_data(access_routines, READ, arguments.file, 0, read_data, SIZE, MPI_BYTE), SIZE);
    CHECK_BYTES(read_data, image, SIZE);
    close_file(&arguments.file);
}
