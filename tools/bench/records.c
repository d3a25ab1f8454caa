/* Records for the shared file pointer. Each starts with its number, which determines its writer and data. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static void make_record(char *destination, int64_t number, int size)
{
    generate_bytes(destination, number * size, size);
    memcpy(destination, &number, sizeof number);
}

void setup_records(struct bench_context *context)
{
    int size = context->benchmark->segment_bytes;

    setup_fixed_segments(context);
    for (int64_t i = 0; i < context->segment_count; i++)
        make_record(context->source + i * size, i * context->rank_count + context->rank, size);
}

/* Returns the number of the record at `index` in the readback buffer, or -1 if the record is corrupt. */
static int64_t get_record_number(const struct bench_context *context, int64_t index)
{
    int size = context->benchmark->segment_bytes;
    const char *actual = context->readback + index * size;
    char expected[size];
    int64_t number;

    memcpy(&number, actual, sizeof number);
    if (number < 0 || number >= (int64_t)context->segment_count * context->rank_count)
        return -1;
    make_record(expected, number, size);
    return memcmp(actual, expected, size) == 0 ? number : -1;
}

/* The ranks read as many records as were written, so if none is missing, none is duplicated. */
bool verify_records_read_once(struct bench_context *context)
{
    int total_records = context->segment_count * context->rank_count;
    unsigned char *seen = allocate_zeroed(total_records);

    for (int i = 0; i < context->segment_count; i++) {
        int64_t number = get_record_number(context, i);
        if (number >= 0)
            seen[number] = 1;
    }
    MPI_Allreduce(MPI_IN_PLACE, seen, total_records, MPI_UNSIGNED_CHAR, MPI_BOR, MPI_COMM_WORLD);
    bool complete = !memchr(seen, 0, total_records);
    free(seen);
    return complete;
}

/* Each writer's records in this slice must continue its sequence from the slices of the lower ranks. */
static bool verify_per_rank_order(const struct bench_context *context)
{
    int *record_counts = allocate_zeroed(context->rank_count * (int64_t)sizeof *record_counts),
        *next_sequence = allocate_zeroed(context->rank_count * (int64_t)sizeof *next_sequence);
    bool ordered = true;

    for (int i = 0; i < context->segment_count; i++)
        record_counts[get_record_number(context, i) % context->rank_count]++;
    MPI_Scan(record_counts, next_sequence, context->rank_count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = context->segment_count - 1; ordered && i >= 0; i--) {
        int64_t number = get_record_number(context, i);
        ordered = number / context->rank_count == --next_sequence[number % context->rank_count];
    }
    free(record_counts);
    free(next_sequence);
    return ordered;
}

bool verify_records_in_file(struct bench_context *context)
{
    if (!read_slice(context, context->readback))
        clear_readback(context);
    return verify_records_read_once(context) && verify_per_rank_order(context);
}
