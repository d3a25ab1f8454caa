/* A rank that could know through MPI that a write has completed sees it, and its own writes land after it. */
#include "test/support/test.h"

#include <pthread.h>
#include <unistd.h>

enum {
    RECORD_COUNT = 40,
    RECORD_SIZE = 24,
    STRIDE = 40,
    FILE_SIZE = (RECORD_COUNT - 1) * STRIDE + RECORD_SIZE
};

/* What all ranks know about one signal. Objects that it needs exist before the writes. */
struct signal {
    int writer, reader;
    int value; /* differs from that of each earlier signal on the same objects */
    MPI_Comm comm;
    MPI_Request request;
    MPI_Win window;
    volatile int *word; /* the reader's, in the window */
    MPI_File file;
};

static int token;

/* clang-format off */
#define SEND(call, ...) if (rank == signal->writer) call(&token, 1, MPI_INT, signal->reader, 0, signal->comm __VA_OPT__(,) __VA_ARGS__)
#define RECEIVE(call, ...) if (rank == signal->reader) call(&token, 1, MPI_INT, signal->writer, 0, signal->comm, __VA_ARGS__)
/* clang-format on */

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it models neither conditional nor persistent requests.
 */
static void send_blocking(struct signal *signal)
{
    SEND(MPI_Send);
    RECEIVE(MPI_Recv, MPI_STATUS_IGNORE);
}

/* The reader learns only that the writer has posted its receive. */
static void receive_synchronous_send(struct signal *signal)
{
    if (rank == signal->writer)
        MPI_Recv(&token, 1, MPI_INT, signal->reader, 0, signal->comm, MPI_STATUS_IGNORE);
    if (rank == signal->reader)
        MPI_Ssend(&token, 1, MPI_INT, signal->writer, 0, signal->comm);
}

static void post_receive(struct signal *signal)
{
    RECEIVE(MPI_Irecv, &signal->request);
}

static void send_and_test(struct signal *signal)
{
    SEND(MPI_Isend, &signal->request);
    for (int is_complete = false; !is_complete;)
        MPI_Test(&signal->request, &is_complete, MPI_STATUS_IGNORE);
}

static void create_persistent_request(struct signal *signal)
{
    SEND(MPI_Send_init, &signal->request);
    RECEIVE(MPI_Recv_init, &signal->request);
}

static void start_persistent_request(struct signal *signal)
{
    if (signal->request == MPI_REQUEST_NULL)
        return;
    MPI_Start(&signal->request);
    MPI_Waitall(1, &signal->request, &(MPI_Status){});
    MPI_Request_free(&signal->request);
}

static void send_to_probe(struct signal *signal)
{
    SEND(MPI_Send);
    for (int is_found = rank != signal->reader; !is_found;)
        MPI_Iprobe(signal->writer, 0, signal->comm, &is_found, MPI_STATUS_IGNORE);
}

static void receive_probed_message(struct signal *signal)
{
    RECEIVE(MPI_Recv, MPI_STATUS_IGNORE);
}

static void run_nonblocking_barrier(struct signal *signal)
{
    MPI_Ibarrier(signal->comm, &signal->request);
    MPI_Wait(&signal->request, MPI_STATUS_IGNORE);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void shift_in_ring(struct signal *signal)
{
    MPI_Sendrecv(&(int){}, 1, MPI_INT, (rank + 1) % rank_count, 0, &token, 1, MPI_INT,
                 (rank + rank_count - 1) % rank_count, 0, signal->comm, MPI_STATUS_IGNORE);
}

static void broadcast_token(struct signal *signal)
{
    MPI_Bcast(&token, 1, MPI_INT, signal->writer, signal->comm);
}

static void reduce_to_reader(struct signal *signal)
{
    MPI_Reduce(&(int){}, &token, 1, MPI_INT, MPI_SUM, signal->reader, signal->comm);
}

static void run_barrier(struct signal *signal)
{
    if (signal->comm != MPI_COMM_NULL)
        MPI_Barrier(signal->comm);
}

static void duplicate_world(struct signal *signal)
{
    MPI_Comm_dup(MPI_COMM_WORLD, &signal->comm);
}

static void select_pair(struct signal *signal)
{
    bool is_member = rank == signal->writer || rank == signal->reader;
    MPI_Comm_split(MPI_COMM_WORLD, is_member ? 0 : MPI_UNDEFINED, -rank, &signal->comm);
}

static void create_intercomm(struct signal *signal)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank == signal->writer, rank != signal->reader, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == signal->writer ? signal->reader : signal->writer, 1,
                         &signal->comm);
    MPI_Comm_free(&half);
}

static void create_ring(struct signal *signal)
{
    MPI_Cart_create(MPI_COMM_WORLD, 1, &rank_count, &(int){true}, false, &signal->comm);
}

static void gather_from_neighbors(struct signal *signal)
{
    MPI_Neighbor_allgather(&token, 1, MPI_INT, (int[2]){}, 1, MPI_INT, signal->comm);
}

static void create_window(struct signal *signal)
{
    MPI_Aint size;
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, signal->comm, (void *)&signal->word,
                            &signal->window);
    *signal->word = 0;
    MPI_Win_shared_query(signal->window, signal->reader, &size, &(int){}, (void *)&signal->word);
}

/* The signal is a store and a load, without any call. */
static void store_to_window(struct signal *signal)
{
    if (rank == signal->writer)
        *signal->word = signal->value;
    while (rank == signal->reader && *signal->word != signal->value)
        usleep(100);
}

static void open_fence_epoch(struct signal *signal)
{
    REQUIRE_OK(MPI_Win_allocate(sizeof token, sizeof token, MPI_INFO_NULL, signal->comm,
                                (void *)&signal->word, &signal->window));
    MPI_Win_fence(0, signal->window);
}

static void put_and_fence(struct signal *signal)
{
    if (rank == signal->writer)
        MPI_Put(&signal->value, 1, MPI_INT, signal->reader, 0, 1, MPI_INT, signal->window);
    MPI_Win_fence(0, signal->window);
}

static void open_other_file(struct signal *signal)
{
    signal->file = open_with_hints(make_filename(), "sluice_write_behind=false");
}

static void sync_other_file(struct signal *signal)
{
    REQUIRE_OK(MPI_File_sync(signal->file));
}

static void open_atomic_file(struct signal *signal)
{
    signal->file = open_file(make_filename(), CREATE);
    REQUIRE_OK(MPI_File_set_atomicity(signal->file, true));
}

static void write_atomic_flag(struct signal *signal)
{
    if (rank == signal->writer)
        REQUIRE_OK(MPI_File_write_at(signal->file, 0, &signal->value, 1, MPI_INT, MPI_STATUS_IGNORE));
    for (int value = 0; rank == signal->reader && value != signal->value; usleep(100))
        REQUIRE_OK(MPI_File_read_at(signal->file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
}

static void open_log_file(struct signal *signal)
{
    signal->file = open_file(make_filename(), CREATE);
}

static void move_shared_pointer(struct signal *signal)
{
    if (rank == signal->writer)
        REQUIRE_OK(MPI_File_write_shared(signal->file, &token, 1, MPI_INT, MPI_STATUS_IGNORE));
    while (rank == signal->reader && get_shared_position(signal->file) == 0)
        usleep(100);
}

static void *send_in_thread(void *signal)
{
    send_blocking(signal);
    return nullptr;
}

static void send_from_other_thread(struct signal *signal)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, send_in_thread, signal) == 0 &&
            pthread_join(thread, nullptr) == 0);
}

static const struct method {
    const char *name;
    void (*prepare)(struct signal *), (*transmit)(struct signal *), (*finish)(struct signal *);
    unsigned requirements;
} methods[] = {
    {"MPI_Send", .transmit = send_blocking},
    {"MPI_Ssend", .transmit = receive_synchronous_send},
    {"MPI_Test", post_receive, .transmit = send_and_test},
    {"MPI_Start", create_persistent_request, .transmit = start_persistent_request},
    {"MPI_Iprobe", .transmit = send_to_probe, .finish = receive_probed_message},
    {"MPI_Sendrecv", .transmit = shift_in_ring},
    {"MPI_Bcast", .transmit = broadcast_token},
    {"MPI_Reduce on a duplicate", duplicate_world, .transmit = reduce_to_reader},
    {"MPI_Ibarrier", .transmit = run_nonblocking_barrier},
    {"MPI_Barrier of two ranks", select_pair, .transmit = run_barrier},
    {"MPI_Barrier on an intercommunicator", create_intercomm, .transmit = run_barrier},
    {"MPI_Neighbor_allgather", create_ring, .transmit = gather_from_neighbors},
    {"MPI_Comm_split", .transmit = select_pair},
    {"MPI_Win_fence", open_fence_epoch, .transmit = put_and_fence},
    {"a store", create_window, store_to_window, .requirements = SINGLE_NODE},
    {"MPI_File_sync of an exempt file", open_other_file, .transmit = sync_other_file},
    {"an atomic write", open_atomic_file, .transmit = write_atomic_flag},
    {"the shared pointer", open_log_file, move_shared_pointer, .requirements = SHARED_COUNTER},
    {"another thread", .transmit = send_from_other_thread, .requirements = THREAD_MULTIPLE},
};

static void write_records(MPI_File file, int value)
{
    for (int i = 0; i < RECORD_COUNT; i++)
        REQUIRE_OK(MPI_File_write_at(file, (MPI_Offset)i * STRIDE, make_filled(RECORD_SIZE, value),
                                     RECORD_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
}

static int count_records(MPI_File file, int value)
{
    uint8_t bytes[FILE_SIZE] = {};
    int count = 0;
    REQUIRE_OK(MPI_File_read_at(file, 0, bytes, FILE_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    for (size_t i = 0; i < RECORD_COUNT; i++)
        count += memcmp(bytes + i * STRIDE, make_filled(RECORD_SIZE, value), RECORD_SIZE) == 0;
    return count;
}

/* The reader first reads, so that its client caches the old data. It then overwrites the writer's. */
static void check_signal(const struct method *method, MPI_File file, MPI_File read_only, int writer,
                         int value)
{
    struct signal signal = {writer,       (writer + 1) % rank_count, value, MPI_COMM_WORLD, MPI_REQUEST_NULL,
                            MPI_WIN_NULL, .file = MPI_FILE_NULL};
    set_context("%s, from rank %d", method->name, writer);
    if (method->prepare)
        method->prepare(&signal);
    wait_for_all_ranks();
    if (rank == signal.reader)
        CHECK_EQ(count_records(read_only, 0), 0);
    if (rank == writer)
        write_records(file, value);
    method->transmit(&signal);
    if (rank == signal.reader) {
        CHECK_EQ(count_records(read_only, value), RECORD_COUNT);
        write_records(file, value + 1);
    }
    if (method->finish)
        method->finish(&signal);
    wait_for_all_ranks();
    CHECK_EQ(count_records(file, value + 1), RECORD_COUNT);
    if (signal.window != MPI_WIN_NULL)
        MPI_Win_free(&signal.window);
    if (signal.comm != MPI_COMM_WORLD && signal.comm != MPI_COMM_NULL)
        MPI_Comm_free(&signal.comm);
    if (signal.file != MPI_FILE_NULL)
        close_file(&signal.file);
}

/* Between nodes, Open MPI 4.1 has no windows over TCP with MPI_THREAD_MULTIPLE. */
static bool can_use(const struct method *method)
{
    bool lacks_windows = (test_config.features & (THREAD_MULTIPLE | SINGLE_NODE)) == THREAD_MULTIPLE;
    return !(method->requirements & ~test_config.features) &&
           !(lacks_windows && method->transmit == put_and_fence);
}

TEST(each_signal_orders_the_writes, MULTIPLE_RANKS | WRITE_BEHIND)
{
    write_posix_file("data", make_filled(FILE_SIZE, 1), FILE_SIZE);
    MPI_File file = open_file("data", MPI_MODE_RDWR);
    MPI_File read_only = open_on_comm(MPI_COMM_SELF, "data", MPI_MODE_RDONLY, MPI_INFO_NULL);
    int value = 0;
    EACH (method, methods)
        if (can_use(method))
            check_signal(method, file, read_only, rank_count - 1, value += 2);
    close_file(&read_only);
    close_file(&file);
}

/* The reader's cache survives the messages while the file is unchanged, and no longer. */
TEST(a_reader_notices_a_write_after_a_long_pause, MULTIPLE_RANKS | WRITE_BEHIND)
{
    bool is_writer = rank == rank_count - 1;
    write_posix_file("data", make_filled(FILE_SIZE, 1), FILE_SIZE);
    MPI_File file =
        open_on_comm(MPI_COMM_SELF, "data", is_writer ? MPI_MODE_RDWR : MPI_MODE_RDONLY, MPI_INFO_NULL);
    for (int value = 1; value <= 3; value++) {
        for (int i = 0; i < 4; i++) {
            wait_for_all_ranks();
            CHECK_EQ(count_records(file, value), RECORD_COUNT);
            usleep(15000);
        }
        wait_for_all_ranks();
        if (is_writer)
            write_records(file, value + 1);
    }
    close_file(&file);
}

/* An older write through an exempt handle must not stay in the client cache until after the aggregator's. */
TEST(an_alias_does_not_overwrite_a_collective_flush, MULTIPLE_RANKS | WRITE_BEHIND)
{
    MPI_File file = open_file("data", CREATE), alias = open_with_hints("data", "sluice_write_behind=false");
    for (int value = 1; value <= 2; value++)
        for (MPI_Offset i = rank; i < (MPI_Offset)RECORD_COUNT * rank_count; i += rank_count)
            transfer_data(access_routines, WRITE, value == 1 ? alias : file, i * RECORD_SIZE,
                          make_filled(RECORD_SIZE, value), RECORD_SIZE, MPI_BYTE);
    wait_for_all_ranks();
    close_file(&alias);
    close_file(&file);
    CHECK_EQ(count_bytes("data", 2), RECORD_COUNT * RECORD_SIZE * rank_count);
}

/* Collective calls of one thread are concurrent with opens and closes of another, on congruent communicators.
 */
static void run_file_thread(int index, void *communicators)
{
    enum { ROUND_COUNT = 12, BLOCK_COUNT = 50 };
    MPI_Comm comm = index == 0 ? MPI_COMM_WORLD : ((MPI_Comm *)communicators)[index];
    char name[32];
    for (int round = 0; round < ROUND_COUNT; round++) {
        MPI_File file;
        int values[BLOCK_COUNT], next_rank = (rank + 1) % rank_count;
        snprintf(name, sizeof name, "thread%d-%d", index, round);
        REQUIRE_OK(MPI_File_open(comm, name, CREATE, MPI_INFO_NULL, &file));
        for (MPI_Offset i = 0; i < BLOCK_COUNT; i++)
            REQUIRE_OK(MPI_File_write_at(file, (i * rank_count + rank) * (int)sizeof rank,
                                         &(int){round + rank}, 1, MPI_INT, MPI_STATUS_IGNORE));
        MPI_Barrier(comm);
        for (MPI_Offset i = 0; i < BLOCK_COUNT; i += 7) {
            REQUIRE_OK(MPI_File_read_at(file, (i * rank_count + next_rank) * (int)sizeof rank, &values[i], 1,
                                        MPI_INT, MPI_STATUS_IGNORE));
            REQUIRE(values[i] == round + next_rank);
        }
        REQUIRE_OK(MPI_File_close(&file));
        for (int i = 0; i < round % 3; i++)
            MPI_Barrier(comm);
    }
}

TEST(threads_open_files_during_collective_calls, MULTIPLE_RANKS | THREAD_MULTIPLE | WRITE_BEHIND)
{
    MPI_Comm communicators[THREAD_COUNT];
    EACH (comm, communicators)
        MPI_Comm_dup(MPI_COMM_WORLD, comm);
    run_in_threads(run_file_thread, communicators);
    EACH (comm, communicators)
        MPI_Comm_free(comm);
}
