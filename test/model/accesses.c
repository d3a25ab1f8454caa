/* Random reads and writes, applied to both the file and the model. */
#include "test/model/rng.h"
#include "test/model/sequence.h"
#include "test/support/test.h"

enum { MARGIN_BYTES = 32, MAX_BUFFER_BYTES = 16 * MIB };

/* One rank's arguments for one call. */
struct rank_access {
    struct type_map memory;
    int count, seed;
    long offset;
    bool at_pointer;
};

static long count_etypes(const struct rank_access *access)
{
    return (long)access->count * access->memory.count;
}

/* Returns a memory datatype with at most `etype_count` etypes per item. */
static struct type_map random_memory_map(const struct sequence *sequence, long etype_count)
{
    const struct etype *etype = &sequence->model.etype;
    struct type_constraints constraints = {
        etype->type, 1, .any_leaf = etype->type == MPI_BYTE && !etype->external32 && random_chance(2)};
    for (;;) {
        struct type_map map = random_type_map(&constraints);
        if (map.count <= etype_count &&
            (etype_count / map.count + 1) * map.extent * get_memory_size(&sequence->model) <=
                MAX_BUFFER_BYTES)
            return map;
        constraints.any_leaf = false;
    }
}

/* Returns how many etypes of its view a rank may access: a few steps' worth, limited by MAX_FILE_SIZE. */
static long get_etype_limit(const struct sequence *sequence, int member_rank)
{
    const struct type_map *filetype = &sequence->model.views[member_rank].filetype;
    long capacity = MAX_FILE_SIZE - get_byte_offset(&sequence->model, member_rank, filetype->count - 1) -
                    get_stored_size(&sequence->model);
    long max_etypes =
        (capacity / (filetype->extent * get_stored_size(&sequence->model)) + 1) * filetype->count;
    long requested_etypes = (sequence->max_step_bytes / get_memory_size(&sequence->model) + 1) * 2 *
                            (sequence->common_view ? sequence->comm_size : 1);
    return max_etypes < requested_etypes ? max_etypes : requested_etypes;
}

struct buffer {
    uint8_t *bytes;
    long size, origin;
};

/*
 * Allocates the access's buffer, with a margin on both sides, and scatters the first `etype_count` etypes of
 * `data` into it.
 */
static struct buffer fill_buffer(const struct sequence *sequence, const struct rank_access *access,
                                 const uint8_t *data, long etype_count)
{
    long low, high, size = get_memory_size(&sequence->model);
    get_map_span(&access->memory, &low, &high);
    high += (access->count > 0 ? access->count - 1 : 0) * access->memory.extent;
    struct buffer buffer = {.size = (high - low) * size + MARGIN_BYTES + MARGIN_BYTES,
                            .origin = MARGIN_BYTES - low * size};
    buffer.bytes = make_filled(buffer.size, UNTOUCHED);
    for (long i = 0; i < etype_count; i++)
        memcpy(buffer.bytes + buffer.origin + get_entry_offset(&access->memory, i) * size, data + i * size,
               size);
    return buffer;
}

static MPI_Count call_routine(const struct sequence *sequence, const struct access_routine *routine,
                              enum direction direction, const struct rank_access *access,
                              const struct buffer *buffer)
{
    MPI_Count bytes_transferred =
        transfer_data(routine, direction, sequence->file, access->at_pointer ? AT_POINTER : access->offset,
                      buffer->bytes + buffer->origin, access->count, access->memory.type);
    /* ROMIO leaves the status of an empty call unset. */
    return test_config.other_library && access->count == 0 ? 0 : bytes_transferred;
}

static void perform_write(struct sequence *sequence, const struct access_routine *routine, int member_rank,
                          const struct rank_access *access)
{
    const uint8_t *data = make_etype_data(&sequence->model, count_etypes(access), access->seed);
    write_model(&sequence->model, member_rank, access->offset, data, count_etypes(access));
    if (member_rank != sequence->comm_rank)
        return;
    struct buffer buffer = fill_buffer(sequence, access, data, count_etypes(access));
    CHECK_EQ(call_routine(sequence, routine, WRITE, access, &buffer),
             count_etypes(access) * get_memory_size(&sequence->model));
}

static void perform_read(const struct sequence *sequence, const struct access_routine *routine,
                         const struct rank_access *access)
{
    long size = get_memory_size(&sequence->model);
    uint8_t *data = test_alloc(count_etypes(access) * size);
    long complete_etypes =
        read_model(&sequence->model, sequence->comm_rank, access->offset, data, count_etypes(access));
    struct buffer actual = fill_buffer(sequence, access, nullptr, 0),
                  expected = fill_buffer(sequence, access, data, complete_etypes);
    MPI_Count bytes_transferred = call_routine(sequence, routine, READ, access, &actual);
    /* The standard does not define the result for an etype that extends past the end of the file. */
    if (complete_etypes < count_etypes(access) &&
        get_byte_offset(&sequence->model, sequence->comm_rank, access->offset + complete_etypes) <
            sequence->model.size) {
        memset(actual.bytes + actual.origin + get_entry_offset(&access->memory, complete_etypes) * size,
               UNTOUCHED, size);
        bytes_transferred -= bytes_transferred % size;
    }
    /* ROMIO returns incorrect results at the end of a file. */
    if (test_config.other_library && complete_etypes < count_etypes(access))
        return;
    CHECK_EQ(bytes_transferred, complete_etypes * size);
    CHECK_BYTES(actual.bytes, expected.bytes, actual.size);
}

/* Returns whether the file pointer's new position is defined. It is not after a read that reaches EOF. */
static bool perform_access(struct sequence *sequence, const struct access_routine *routine,
                           enum direction direction, int member_rank, const struct rank_access *access)
{
    if (member_rank == sequence->comm_rank)
        SET_STEP_CONTEXT(sequence, "%s as %s, %d items of %d etypes at %ld",
                         direction == READ ? "read" : "write", routine->name, access->count,
                         access->memory.count, access->offset);
    if (direction == WRITE)
        perform_write(sequence, routine, member_rank, access);
    else if (member_rank == sequence->comm_rank)
        perform_read(sequence, routine, access);
    long last_offset = access->offset + count_etypes(access) - 1;
    return access->count == 0 ||
           get_byte_offset(&sequence->model, member_rank, last_offset) + get_stored_size(&sequence->model) <=
               sequence->model.size;
}

/* The etypes that a rank may access in one step, and the maximum that it transfers in one call. */
struct access_range {
    long start, size, max_per_call;
    struct type_map memory;
};

static struct access_range choose_range(const struct sequence *sequence, int member_rank, int rotation,
                                        enum direction direction, int call_count)
{
    struct access_range range = {.size = get_etype_limit(sequence, member_rank)};
    if (sequence->common_view && direction == WRITE) {
        range.size /= sequence->comm_size;
        range.start = (member_rank + rotation) % sequence->comm_size * range.size;
    }
    long max_count = sequence->max_step_bytes / get_memory_size(&sequence->model) / call_count + 1;
    range.max_per_call = max_count < range.size ? max_count : range.size;
    range.memory = random_memory_map(sequence, range.max_per_call + !range.max_per_call);
    return range;
}

static struct rank_access choose_access(const struct access_range *range, long pointer)
{
    struct rank_access access = {.memory = range->memory, .seed = random_int(0, 1 << 20)};
    int max_count = (int)(range->max_per_call / access.memory.count);
    access.count = random_chance(2) ? max_count : random_int(0, max_count);
    long last_offset = range->start + range->size - count_etypes(&access);
    access.at_pointer = pointer >= range->start && pointer <= last_offset && !random_chance(4);
    access.offset =
        access.at_pointer ? pointer : range->start + random_int(0, (int)(last_offset - range->start));
    return access;
}

static void perform_call(struct sequence *sequence, const struct access_routine *routine,
                         enum direction direction, const struct access_range *ranges)
{
    bool by_pointer = routine->positioning == INDIVIDUAL;
    for (int member_rank = 0; member_rank < sequence->comm_size; member_rank++) {
        struct rank_access access = choose_access(
            &ranges[member_rank], by_pointer ? sequence->pointers[member_rank] : POINTER_UNKNOWN);
        bool is_pointer_known = perform_access(sequence, routine, direction, member_rank, &access);
        if (by_pointer)
            sequence->pointers[member_rank] =
                is_pointer_known ? access.offset + count_etypes(&access) : POINTER_UNKNOWN;
    }
    if (sequence->pointers[sequence->comm_rank] != POINTER_UNKNOWN)
        CHECK_EQ(get_position(sequence->file), sequence->pointers[sequence->comm_rank]);
}

static const struct access_routine *random_routine()
{
    const struct access_routine *routine = &RANDOM_ELEMENT(access_routines);
    /* Open MPI 4.1's ROMIO has no nonblocking collectives. */
    return test_config.other_library && routine->collective && routine->synchronism == NONBLOCKING
               ? routine - 2
               : routine;
}

void access_by_offset(struct sequence *sequence)
{
    enum direction direction = sequence->model.size == 0 || random_chance(2) ? WRITE : READ;
    const struct access_routine *routine = random_routine();
    /* A long burst of small calls makes Sluice switch to another code path. */
    bool is_burst = random_chance(12) && !routine->collective && test_config.features & SINGLE_NODE &&
                    get_memory_size(&sequence->model) <= KIB;
    int call_count = is_burst ? random_int(100, 2500) : random_int(1, 3),
        rotation = random_int(0, sequence->comm_size);
    struct access_range ranges[MAX_COMM_SIZE];
    for (int member_rank = 0; member_rank < sequence->comm_size; member_rank++)
        ranges[member_rank] = choose_range(sequence, member_rank, rotation, direction, call_count);
    for (int i = 0; i < call_count; i++)
        perform_call(sequence, is_burst || i == 0 ? routine : random_routine(), direction, ranges);
    synchronize_writes(sequence->file, sequence->comm);
}

/* One rank at a time reads and writes anywhere in its view. Only a message orders it after the previous one.
 */
void access_in_turns(struct sequence *sequence)
{
    for (int turn_count = random_int(2, 6), previous = 0, turn = 0; turn < turn_count; turn++) {
        int member_rank = random_int(0, sequence->comm_size - 1), call_count = random_int(1, 4);
        if (member_rank != previous && sequence->comm_rank == previous)
            MPI_Send(nullptr, 0, MPI_BYTE, member_rank, 0, sequence->comm);
        if (member_rank != previous && sequence->comm_rank == member_rank)
            MPI_Recv(nullptr, 0, MPI_BYTE, previous, 0, sequence->comm, MPI_STATUS_IGNORE);
        previous = member_rank;
        struct access_range range = choose_range(sequence, member_rank, 0, READ, call_count * turn_count);
        for (int i = 0; i < call_count; i++) {
            struct rank_access access = choose_access(&range, POINTER_UNKNOWN);
            const struct access_routine *routine = find_routine(random_chance(3) ? "iwrite_at" : "write_at");
            perform_access(sequence, routine, random_chance(3) ? READ : WRITE, member_rank, &access);
        }
    }
    synchronize_writes(sequence->file, sequence->comm);
}

/* Seeks to at most `last_offset`, which leaves space for every rank's data. */
static void seek_shared_pointer(struct sequence *sequence, long last_offset)
{
    static const int whences[] = {MPI_SEEK_SET, MPI_SEEK_CUR, MPI_SEEK_END};
    int whence = sequence->shared_pointer == POINTER_UNKNOWN || test_config.other_library
                     ? MPI_SEEK_SET
                     : RANDOM_ELEMENT(whences);
    long base = whence == MPI_SEEK_SET   ? 0
                : whence == MPI_SEEK_CUR ? sequence->shared_pointer
                                         : get_view_end(&sequence->model, 0);
    sequence->shared_pointer = random_int(0, (int)last_offset);
    SET_STEP_CONTEXT(sequence, "seek_shared to %ld, whence %d", sequence->shared_pointer, whence);
    REQUIRE_OK(MPI_File_seek_shared(sequence->file, sequence->shared_pointer - base, whence));
}

void access_by_shared_pointer(struct sequence *sequence)
{
    const struct access_routine *routine = &RANDOM_ELEMENT(shared_routines);
    bool has_counter = test_config.features & SHARED_COUNTER, is_pointer_known = true;
    enum direction direction = random_chance(2) || !(has_counter || routine->collective) ? WRITE : READ;
    long etypes_per_rank = get_etype_limit(sequence, 0) / sequence->comm_size / 2,
         last_offset = get_etype_limit(sequence, 0) - etypes_per_rank * sequence->comm_size;
    if (sequence->shared_pointer == POINTER_UNKNOWN || sequence->shared_pointer > last_offset ||
        random_chance(3))
        seek_shared_pointer(sequence, last_offset);
    /* Only one rank makes the independent calls, because their order would otherwise be undefined. */
    int caller = random_int(0, sequence->comm_size - 1);
    for (int i = 0; i < sequence->comm_size; i++) {
        struct access_range range = {sequence->shared_pointer, etypes_per_rank, etypes_per_rank,
                                     random_memory_map(sequence, etypes_per_rank + !etypes_per_rank)};
        struct rank_access access = choose_access(&range, POINTER_UNKNOWN);
        access.offset = sequence->shared_pointer;
        is_pointer_known &=
            perform_access(sequence, routine, direction, routine->collective ? i : caller, &access);
        sequence->shared_pointer += count_etypes(&access);
    }
    if (!has_counter)
        REQUIRE_OK(MPI_File_sync(sequence->file));
    synchronize_writes(sequence->file, sequence->comm);
    if (!is_pointer_known)
        sequence->shared_pointer = POINTER_UNKNOWN;
    else if (has_counter)
        CHECK_EQ(get_shared_position(sequence->file), sequence->shared_pointer);
    MPI_Barrier(sequence->comm);
}
