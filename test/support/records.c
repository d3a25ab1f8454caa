#include "test/support/records.h"
#include "test/support/test.h"

struct record {
    int writer, number;
    uint8_t payload[200];
};

enum { HEADER_SIZE = offsetof(struct record, payload) };

/* Fills `record` and returns its size in bytes. */
static int make_record(int writer, int number, struct record *record)
{
    uint64_t hash = hash64((uint64_t)writer << 32 | (unsigned)number);
    int payload_size = (int)(hash % (sizeof record->payload + 1));
    record->writer = writer;
    record->number = number;
    for (int i = 0; i < payload_size; i++)
        record->payload[i] = (uint8_t)((hash >> 32) + i);
    return HEADER_SIZE + payload_size;
}

void append_records(MPI_File file, int writer, int count)
{
    for (int number = 0; number < count; number++) {
        struct record record;
        int size = make_record(writer, number, &record);
        CHECK_EQ(transfer_data(&shared_routines[number % 7 == 0], WRITE, file, 0, &record, size, MPI_BYTE),
                 size);
    }
}

static void parse_records(const uint8_t *bytes, size_t size, int writer_count, int *next_numbers)
{
    for (size_t offset = 0; offset < size;) {
        struct record record = {.writer = -1};
        if (size - offset >= HEADER_SIZE)
            memcpy(&record, bytes + offset, HEADER_SIZE);
        size_t length = record.writer >= 0 && record.writer < writer_count
                            ? (size_t)make_record(record.writer, next_numbers[record.writer]++, &record)
                            : SIZE_MAX;
        if (length > size - offset || memcmp(bytes + offset, &record, length) != 0) {
            CHECK(false, "no writer's next record starts at offset %zu", offset);
            return;
        }
        offset += length;
    }
}

void check_records(const char *name, int writer_count, int count)
{
    if (rank == 0) {
        size_t size;
        int *next_numbers = test_alloc(writer_count * sizeof *next_numbers);
        const uint8_t *bytes = read_posix_file(name, &size);
        parse_records(bytes, size, writer_count, next_numbers);
        for (int writer = 0; writer < writer_count; writer++)
            CHECK_EQ(next_numbers[writer], count);
    }
    wait_for_all_ranks();
}
