/* Generates the expected bytes for each file offset, and manages a benchmark's buffers. */
#include "bench.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fills the gaps in both buffers, so that verification detects a read that overwrites a gap. */
enum { FILLER = 0xA5 };

uint64_t hash64(uint64_t value)
{
    value = (value + 1) * 0x9E3779B97F4A7C15U;
    return value ^ value >> 29;
}

static void generate_partial_word(char *destination, int64_t offset, int64_t length)
{
    uint64_t word = hash64(offset / WORD_BYTES);

    memcpy(destination, (char *)&word + offset % WORD_BYTES, length);
}

void generate_bytes(char *destination, int64_t offset, int64_t length)
{
    int64_t generated_bytes = (WORD_BYTES - offset % WORD_BYTES) % WORD_BYTES;

    if (generated_bytes > length)
        generated_bytes = length;
    generate_partial_word(destination, offset, generated_bytes);
    for (; generated_bytes + WORD_BYTES <= length; generated_bytes += WORD_BYTES) {
        uint64_t word = hash64((uint64_t)(offset + generated_bytes) / WORD_BYTES);
        memcpy(destination + generated_bytes, &word, WORD_BYTES);
    }
    generate_partial_word(destination + generated_bytes, offset + generated_bytes, length - generated_bytes);
}

/*
 * The buffer is page-aligned. malloc() returns large blocks just past a page boundary, and some processors
 * copy to such addresses several times slower. That would penalize only system calls, above a certain size.
 */
static char *allocate_filled_buffer(int64_t bytes)
{
    void *buffer = nullptr;

    errno = posix_memalign(&buffer, sysconf(_SC_PAGESIZE), bytes > 0 ? bytes : 1);
    check_posix(errno == 0, "posix_memalign");
    return memset(buffer, FILLER, bytes);
}

void allocate_buffers(struct bench_context *context, int64_t memory_bytes, int64_t file_bytes)
{
    context->memory_bytes = memory_bytes;
    context->file_bytes = file_bytes;
    context->source = allocate_filled_buffer(memory_bytes);
    context->readback = allocate_filled_buffer(memory_bytes);
}

/* Fills `length` bytes of the source buffer with the data expected at file_offset. If big_endian is set,
 * `length` must be a multiple of WORD_BYTES. */
void fill_source(struct bench_context *context, int64_t memory_offset, int64_t file_offset, int64_t length)
{
    char *extent = context->source + memory_offset;

    generate_bytes(extent, file_offset, length);
    for (int64_t offset = 0; context->big_endian && offset < length; offset += WORD_BYTES) {
        uint64_t word;
        memcpy(&word, extent + offset, WORD_BYTES);
        word = be64toh(word);
        memcpy(extent + offset, &word, WORD_BYTES);
    }
}

void clear_readback(struct bench_context *context)
{
    memset(context->readback, FILLER, context->memory_bytes);
}

bool verify_readback(struct bench_context *context)
{
    return memcmp(context->source, context->readback, context->memory_bytes) == 0;
}

static void free_if_derived(MPI_Datatype *type)
{
    int integer_count, address_count, type_count, combiner;

    MPI_Type_get_envelope(*type, &integer_count, &address_count, &type_count, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(type);
}

void free_context(struct bench_context *context)
{
    free(context->source);
    free(context->readback);
    free(context->lengths);
    free(context->offsets);
    free_if_derived(&context->filetype);
    free_if_derived(&context->memtype);
}
