/* The sequences of MPI-IO calls. Each is timed from open to close. */
#include "bench.h"

/* Calls the write or the read routine: WRITE_OR_READ(context, i, _at, ...) is iwrite_at or iread_at. */
#define WRITE_OR_READ(context, prefix, suffix, ...)                                                         \
    ((context)->writing ? check_mpi(MPI_File_##prefix##write##suffix(__VA_ARGS__), #prefix "write" #suffix) \
                        : check_mpi(MPI_File_##prefix##read##suffix(__VA_ARGS__), #prefix "read" #suffix))

enum { MAX_PENDING_REQUESTS = 32 };

MPI_File open_file(const struct bench_context *context)
{
    int mode = context->writing ? MPI_MODE_WRONLY | MPI_MODE_CREATE : MPI_MODE_RDONLY;
    MPI_File file;

    check_mpi(MPI_File_open(MPI_COMM_WORLD, context->path, mode, MPI_INFO_NULL, &file), "open");
    return file;
}

void close_file(const struct bench_context *context, MPI_File file)
{
    if (context->writing && context->sync)
        check_mpi(MPI_File_sync(file), "sync");
    check_mpi(MPI_File_close(&file), "close");
}

static MPI_File open_with_view(const struct bench_context *context)
{
    MPI_File file = open_file(context);

    check_mpi(MPI_File_set_view(file, context->disp, context->etype, context->filetype, context->datarep,
                                MPI_INFO_NULL),
              "set_view");
    return file;
}

void transfer_collective(struct bench_context *context)
{
    MPI_File file = open_with_view(context);

    WRITE_OR_READ(context, , _all, file, get_buffer(context), context->count, context->memtype,
                  MPI_STATUS_IGNORE);
    close_file(context, file);
}

/* For a view that does not cover the file. The driver does not report the write phase. */
void read_collective(struct bench_context *context)
{
    if (context->writing)
        write_expected_file(context);
    else
        transfer_collective(context);
}

void transfer_nonblocking_collective(struct bench_context *context)
{
    MPI_File file = open_with_view(context);
    MPI_Request request;

    WRITE_OR_READ(context, i, _all, file, get_buffer(context), context->count, context->memtype, &request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): file requests are not modeled. */
    check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), "wait");
    close_file(context, file);
}

void transfer_split_collective(struct bench_context *context)
{
    MPI_File file = open_with_view(context);

    WRITE_OR_READ(context, , _all_begin, file, get_buffer(context), context->count, context->memtype);
    WRITE_OR_READ(context, , _all_end, file, get_buffer(context), MPI_STATUS_IGNORE);
    close_file(context, file);
}

void transfer_independent(struct bench_context *context)
{
    MPI_File file = open_with_view(context);

    WRITE_OR_READ(context, , , file, get_buffer(context), context->count, context->memtype,
                  MPI_STATUS_IGNORE);
    close_file(context, file);
}

void transfer_independent_series(struct bench_context *context)
{
    enum { WORDS_PER_CALL = 2 * KIB };
    MPI_File file = open_with_view(context);

    for (int start = 0; start < context->count; start += WORDS_PER_CALL)
        WRITE_OR_READ(context, , , file, get_buffer(context) + (int64_t)start * WORD_BYTES,
                      context->count - start < WORDS_PER_CALL ? context->count - start : WORDS_PER_CALL,
                      MPI_DOUBLE, MPI_STATUS_IGNORE);
    close_file(context, file);
}

/* `communicate` follows each call, unless it is null. */
static void transfer_segments(struct bench_context *context,
                              void (*communicate)(const struct bench_context *))
{
    MPI_File file = open_file(context);
    char *data = get_buffer(context);

    for (int i = 0; i < context->segment_count; data += context->lengths[i++]) {
        WRITE_OR_READ(context, , _at, file, context->offsets[i], data, context->lengths[i], MPI_BYTE,
                      MPI_STATUS_IGNORE);
        if (communicate)
            communicate(context);
    }
    close_file(context, file);
}

static void shift_in_ring(const struct bench_context *context)
{
    int token = 0;

    MPI_Sendrecv(&context->rank, 1, MPI_INT, (context->rank + 1) % context->rank_count, 0, &token, 1, MPI_INT,
                 MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void run_barrier(const struct bench_context *)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

void transfer_segments_independent(struct bench_context *context)
{
    transfer_segments(context, nullptr);
}

void transfer_segments_with_messages(struct bench_context *context)
{
    transfer_segments(context, shift_in_ring);
}

void transfer_segments_with_barriers(struct bench_context *context)
{
    transfer_segments(context, run_barrier);
}

void communicate_while_open(struct bench_context *context)
{
    MPI_File file = open_file(context);

    for (int i = get_scaled_count(context, 1); i > 0; i--)
        shift_in_ring(context);
    close_file(context, file);
}

void transfer_segments_nonblocking(struct bench_context *context)
{
    MPI_File file = open_file(context);
    MPI_Request requests[MAX_PENDING_REQUESTS];
    MPI_Status statuses[MAX_PENDING_REQUESTS];
    char *data = get_buffer(context);

    for (int i = 0; i < context->segment_count; data += context->lengths[i++]) {
        int request_index = i % MAX_PENDING_REQUESTS;
        WRITE_OR_READ(context, i, _at, file, context->offsets[i], data, context->lengths[i], MPI_BYTE,
                      &requests[request_index]);
        if (request_index == MAX_PENDING_REQUESTS - 1 || i == context->segment_count - 1)
            /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): file requests are not modeled. */
            check_mpi(MPI_Waitall(request_index + 1, requests, statuses), "waitall");
    }
    close_file(context, file);
}

void transfer_segments_collective(struct bench_context *context)
{
    MPI_File file = open_file(context);
    char *data = get_buffer(context);

    for (int i = 0; i < context->segment_count; data += context->lengths[i++])
        WRITE_OR_READ(context, , _at_all, file, context->offsets[i], data, context->lengths[i], MPI_BYTE,
                      MPI_STATUS_IGNORE);
    close_file(context, file);
}

/* Builds a new filetype for every call, as client libraries do. */
void transfer_with_new_views(struct bench_context *context)
{
    enum { ROWS_PER_CALL = 8 };
    MPI_File file = open_file(context);
    int row_bytes = context->benchmark->segment_bytes;
    int64_t bytes_per_call = (int64_t)ROWS_PER_CALL * row_bytes;

    for (int64_t offset = 0; offset < context->memory_bytes; offset += bytes_per_call) {
        int row_count = context->memory_bytes - offset < bytes_per_call
                            ? (int)((context->memory_bytes - offset) / row_bytes)
                            : ROWS_PER_CALL;
        MPI_Datatype type;
        MPI_Type_vector(row_count, row_bytes, row_bytes * context->rank_count, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        check_mpi(MPI_File_set_view(file, context->disp + offset * context->rank_count, MPI_BYTE, type,
                                    "native", MPI_INFO_NULL),
                  "set_view");
        WRITE_OR_READ(context, , _all, file, get_buffer(context) + offset, row_count * row_bytes, MPI_BYTE,
                      MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
    }
    close_file(context, file);
}

void transfer_segments_shared(struct bench_context *context)
{
    MPI_File file = open_file(context);
    char *data = get_buffer(context);

    for (int i = 0; i < context->segment_count; data += context->lengths[i++])
        WRITE_OR_READ(context, , _shared, file, data, context->lengths[i], MPI_BYTE, MPI_STATUS_IGNORE);
    close_file(context, file);
}

void transfer_segments_ordered(struct bench_context *context)
{
    MPI_File file = open_file(context);
    char *data = get_buffer(context);

    for (int i = 0; i < context->segment_count; data += context->lengths[i++])
        WRITE_OR_READ(context, , _ordered, file, data, context->lengths[i], MPI_BYTE, MPI_STATUS_IGNORE);
    close_file(context, file);
}

void open_and_close_repeatedly(struct bench_context *context)
{
    for (int i = get_scaled_count(context, 1); i > 0; i--)
        close_file(context, open_file(context));
}
