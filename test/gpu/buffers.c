/* Buffers in GPU memory: what the model test, which also runs with them, does not cover. */
#include "test/support/gpu.h"
#include "test/support/test.h"

enum { BLOCK = 256, POOL_BUFFERS = 4 };

static int try_gpu_transfer(const struct access_routine *routine, enum direction direction, MPI_File file,
                            void *buffer, int count, MPI_Datatype type, MPI_Count *bytes)
{
    struct access access = {routine, direction, file, 0, buffer, count, type, MPI_REQUEST_NULL, {}};
    int code = run_access(&access);
    *bytes = code == MPI_SUCCESS || routine->synchronism == BLOCKING ? get_status_bytes(&access.status) : 0;
    return code;
}

static MPI_Count transfer_gpu_data(const struct access_routine *routine, enum direction direction,
                                   MPI_File file, void *buffer, int count, MPI_Datatype type)
{
    MPI_Count bytes;
    REQUIRE_OK(try_gpu_transfer(routine, direction, file, buffer, count, type, &bytes));
    return bytes;
}

static const char *get_private_name()
{
    return format_string("rank%d", rank);
}

static MPI_File open_private_file(const char *datarep)
{
    MPI_File file = open_on_comm(MPI_COMM_SELF, get_private_name(), CREATE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_set_size(file, 0));
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, datarep, MPI_INFO_NULL));
    return file;
}

static void close_and_check(MPI_File *file, const void *expected, size_t expected_size)
{
    size_t size;
    REQUIRE_OK(MPI_File_close(file));
    const uint8_t *actual = read_posix_file(get_private_name(), &size);
    CHECK_EQ(size, expected_size);
    CHECK_BYTES(actual, expected, size < expected_size ? size : expected_size);
}

static void check_and_free(struct gpu_buffer buffer, const void *expected)
{
    uint8_t *actual = test_alloc(buffer.size);
    download_gpu_buffer(buffer, actual);
    CHECK_BYTES(actual, expected, buffer.size);
    free_gpu_buffer(buffer);
}

static MPI_Datatype make_hvector(int count, int length, MPI_Aint stride, MPI_Datatype type)
{
    MPI_Datatype vector;
    MPI_Type_create_hvector(count, length, stride, type, &vector);
    return commit_type(vector);
}

static MPI_Datatype make_subarray(const int sizes[3], const int subsizes[3])
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, sizes, subsizes, (int[]){1, 1, 1}, MPI_ORDER_C, MPI_INT, &type);
    return commit_type(type);
}

/* Writes and reads back `count` of `type` at `origin` of a GPU buffer. MPI_Pack is the reference. */
static void check_type(MPI_Datatype type, int count, int origin, int size, long max_copy_count)
{
    int packed_size = 0, position = 0;
    uint8_t *data = make_pattern(size, 1), *packed = test_alloc(size),
            *expected = make_filled(size, UNTOUCHED);
    struct gpu_buffer source = create_gpu_buffer(DEVICE_MEMORY, 0, data, size),
                      target = create_gpu_buffer(DEVICE_MEMORY, 1, expected, size);
    MPI_Pack(data + origin, count, type, packed, size, &packed_size, MPI_COMM_SELF);
    MPI_Unpack(packed, packed_size, &position, expected + origin, count, type, MPI_COMM_SELF);

    MPI_File file = open_private_file("native");
    for (int direction = WRITE; direction >= READ; direction--) {
        bool counts_copies = test_config.features & GPU_DOUBLE;
        long initial_count = counts_copies ? get_cuda_double()->copy_count : 0;
        uint8_t *buffer = direction == WRITE ? source.bytes : target.bytes;
        CHECK_EQ(transfer_gpu_data(access_routines, direction, file, buffer + origin, count, type),
                 packed_size);
        long copy_count = counts_copies ? get_cuda_double()->copy_count - initial_count : 0;
        CHECK(copy_count <= max_copy_count, "%ld copies; expected at most %ld", copy_count, max_copy_count);
    }
    close_and_check(&file, packed, packed_size);
    check_and_free(source, data);
    check_and_free(target, expected);
}

TEST(strided_types_take_few_copies, GPU)
{
    set_context("vector");
    check_type(make_vector(10000, 3, 7, MPI_BYTE), 1, 0, 70000, 1);
    set_context("negative stride");
    check_type(make_hvector(10000, 3, -7, MPI_BYTE), 1, 69993, 70000, 1);
    set_context("negative strides at two levels");
    check_type(make_hvector(3, 1, -7000, make_hvector(1000, 3, -7, MPI_BYTE)), 1, 20993, 21000, 3);
    set_context("array of structs");
    MPI_Datatype record = make_struct(2, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_SHORT, MPI_INT});
    check_type(make_resized(record, 16), 5000, 0, 80000, 2);
    set_context("a face of a 3-D array");
    check_type(make_subarray((int[]){102, 6, 52}, (int[]){100, 2, 50}), 1, 0, 4 * 102 * 6 * 52, 2);
    set_context("a vector that is larger than two bounce buffers");
    check_type(make_vector(9000, 1000, 1024, MPI_BYTE), 1, 0, 9000 * 1024, 7);
}

TEST(overlapping_blocks_are_written, GPU)
{
    uint8_t *data = make_pattern(BLOCK, 1), expected[3 * 8];
    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, data, BLOCK);
    for (int stride = -4; stride <= 4; stride += 4) {
        MPI_File file = open_private_file("native");
        for (int i = 0; i < ARRAY_LENGTH(expected); i++)
            expected[i] = data[8 + i / 8 * stride + i % 8];
        transfer_gpu_data(access_routines, WRITE, file, buffer.bytes + 8, 1,
                          make_hvector(3, 8, stride, MPI_BYTE));
        close_and_check(&file, expected, sizeof expected);
    }
    free_gpu_buffer(buffer);
}

/* The parts are in `order`; -1 is pageable host memory. Parts 0 to 2 are usually adjacent. */
static void check_scattered_type(const struct access_routine *routine, const char *datarep, const int *order,
                                 int part_count)
{
    static const enum memory_kind kinds[] = {DEVICE_MEMORY,  DEVICE_MEMORY,         DEVICE_MEMORY,
                                             MANAGED_MEMORY, STREAM_ORDERED_MEMORY, PINNED_MEMORY};
    struct gpu_buffer buffers[ARRAY_LENGTH(kinds)];
    uint8_t *data = make_pattern((size_t)part_count * BLOCK, 2), *pageable = test_alloc(BLOCK),
            *zeros = test_alloc(BLOCK);
    MPI_Aint addresses[ARRAY_LENGTH(kinds) + 1];
    for (int i = 0; i < ARRAY_LENGTH(kinds); i++)
        buffers[i] = create_gpu_buffer(kinds[i], i / 2, zeros, BLOCK);
    for (int i = 0; i < part_count; i++)
        MPI_Get_address(order[i] < 0 ? pageable : buffers[order[i]].bytes, &addresses[i]);
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(part_count, BLOCK, addresses, MPI_BYTE, &type);
    type = commit_type(type);

    MPI_File file = open_private_file(datarep);
    transfer_gpu_data(routine, WRITE, file, data, part_count * BLOCK, MPI_BYTE);
    CHECK_EQ(transfer_gpu_data(routine, READ, file, MPI_BOTTOM, 1, type), part_count * BLOCK);
    REQUIRE_OK(MPI_File_set_size(file, 0));
    CHECK_EQ(transfer_gpu_data(routine, WRITE, file, MPI_BOTTOM, 1, type), part_count * BLOCK);
    close_and_check(&file, data, (size_t)part_count * BLOCK);
    for (int index = 0; index < ARRAY_LENGTH(kinds); index++) {
        const uint8_t *expected = zeros;
        for (int i = 0; i < part_count; i++)
            expected = order[i] == index ? data + (size_t)i * BLOCK : expected;
        check_and_free(buffers[index], expected);
    }
}

TEST(types_span_allocations_devices_and_host_memory, GPU)
{
    static const struct {
        int part_count, order[7];
    } cases[] = {{7, {-1, 0, 1, 2, 3, 4, 5}},
                 {7, {5, 4, 3, -1, 2, 1, 0}},
                 {2, {-1, 4}},
                 {2, {4, -1}},
                 {3, {0, 1, 2}},
                 {3, {0, 2, 4}}};
    EACH (test_case, cases)
        EACH (routine, basic_routines) {
            set_context("case %d, %s", (int)(test_case - cases), routine->name);
            check_scattered_type(routine, routine->collective ? "external32" : "native", test_case->order,
                                 test_case->part_count);
        }
}

/* The datatype is one int with an arbitrary extent. The file has its complement. */
static int complement_ints(void *buffer, MPI_Datatype type, int count, void *file_buffer,
                           MPI_Offset start_index, bool is_write)
{
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    for (int i = 0, *stored = file_buffer; i < count; i++) {
        int *element = (int *)((char *)buffer + (start_index + i) * extent);
        *(is_write ? &stored[i] : element) = ~*(is_write ? element : &stored[i]);
    }
    return MPI_SUCCESS;
}

static int decode_ints(void *buffer, MPI_Datatype type, int count, void *file_buffer, MPI_Offset start,
                       void *)
{
    return complement_ints(buffer, type, count, file_buffer, start, false);
}

static int encode_ints(void *buffer, MPI_Datatype type, int count, void *file_buffer, MPI_Offset start,
                       void *)
{
    return complement_ints(buffer, type, count, file_buffer, start, true);
}

static int get_file_extent(MPI_Datatype type, MPI_Aint *extent, void *)
{
    *extent = type == MPI_INT ? (int)sizeof(int) : 1;
    return MPI_SUCCESS;
}

TEST(conversion_functions_get_host_memory, GPU)
{
    enum { INT_COUNT = 300'000 };
    static const int spacings[] = {1, 3, -2, 100'000};
    REQUIRE_OK(MPI_Register_datarep("complement", decode_ints, encode_ints, get_file_extent, nullptr));
    EACH (spacing, spacings) {
        int count = INT_COUNT / abs(*spacing), origin = *spacing < 0 ? INT_COUNT - 1 : 0;
        size_t size = sizeof(int) * INT_COUNT;
        int *data = (int *)make_pattern(size, 3), *expected = test_alloc(size), *image = test_alloc(size);
        struct gpu_buffer source = create_gpu_buffer(DEVICE_MEMORY, 0, data, size),
                          target = create_gpu_buffer(DEVICE_MEMORY, 0, expected, size);
        for (int i = 0; i < count; i++)
            image[i] = ~(expected[origin + i * *spacing] = data[origin + i * *spacing]);
        set_context("spacing %d", *spacing);
        MPI_Datatype type = make_resized(MPI_INT, *spacing * (MPI_Aint)sizeof(int));
        MPI_File file = open_private_file("complement");
        transfer_gpu_data(access_routines, WRITE, file, (int *)source.bytes + origin, count, type);
        transfer_gpu_data(access_routines, READ, file, (int *)target.bytes + origin, count, type);
        close_and_check(&file, image, sizeof(int) * count);
        free_gpu_buffer(source);
        check_and_free(target, expected);
    }
}

TEST(writes_follow_earlier_work_of_the_default_stream, GPU)
{
    enum { SIZE = 2 * MIB, DELAY_COPY_COUNT = 10 };
    uint8_t *zeros = test_alloc(SIZE), *data = make_pattern(SIZE, 4);
    struct gpu_buffer pinned_zeros = create_gpu_buffer(PINNED_MEMORY, 0, zeros, SIZE),
                      pinned_data = create_gpu_buffer(PINNED_MEMORY, 0, data, SIZE);
    EACH (routine, basic_routines) {
        struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 1, zeros, SIZE);
        MPI_File file = open_private_file("native");
        for (int i = 0; i < DELAY_COPY_COUNT; i++)
            start_upload(buffer, pinned_zeros.bytes);
        start_upload(buffer, pinned_data.bytes);
        transfer_gpu_data(routine, WRITE, file, buffer.bytes, SIZE, MPI_BYTE);
        CHECK(!has_current_context(), "%s left a context current", routine->name);
        close_and_check(&file, data, SIZE);
        free_gpu_buffer(buffer);
    }
    free_gpu_buffer(pinned_zeros);
    free_gpu_buffer(pinned_data);
}

static void write_and_check(const uint8_t *data, int size)
{
    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, data, size);
    MPI_File file = open_private_file("native");
    transfer_gpu_data(access_routines, WRITE, file, buffer.bytes, size, MPI_BYTE);
    close_and_check(&file, data, size);
    free_gpu_buffer(buffer);
}

TEST(a_device_reset_is_harmless, GPU)
{
    write_and_check(make_pattern(BLOCK, 5), BLOCK);
    reset_gpus();
    long pageable_copy_count = test_config.features & GPU_DOUBLE ? get_cuda_double()->pageable_copy_count : 0;
    write_and_check(make_pattern(BLOCK, 6), BLOCK);
    if (test_config.features & GPU_DOUBLE)
        CHECK_EQ(get_cuda_double()->pageable_copy_count, pageable_copy_count);
}

TEST(a_count_beyond_the_allocation_is_an_error, GPU)
{
    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, test_alloc(BLOCK), BLOCK);
    MPI_File file = open_private_file("native");
    MPI_Count bytes;
    begin_stderr_capture();
    CHECK_CLASS(try_gpu_transfer(access_routines, WRITE, file, buffer.bytes, 2 * BLOCK, MPI_BYTE, &bytes),
                MPI_ERR_ARG);
    CHECK_EQ(count_matching_lines(end_stderr_capture(), "neither in a GPU allocation nor"), rank_count);
    CHECK_EQ(bytes, 0);
    close_and_check(&file, "", 0);
    free_gpu_buffer(buffer);
}

TEST(pending_calls_share_the_pinned_buffers, GPU_DOUBLE)
{
    enum { CALL_COUNT = 3 * POOL_BUFFERS };
    struct cuda_double *driver = get_cuda_double();
    size_t size = (size_t)CALL_COUNT * MIB;
    uint8_t *data = make_pattern(size, 7);
    struct gpu_buffer buffer = create_gpu_buffer(STREAM_ORDERED_MEMORY, 1, data, size);
    long context_count = driver->created_context_count, pageable_copy_count = driver->pageable_copy_count;
    MPI_Request requests[CALL_COUNT];
    MPI_Status statuses[CALL_COUNT];
    MPI_File file = open_private_file("native");
    for (long i = 0; i < CALL_COUNT; i++)
        REQUIRE_OK(MPI_File_iwrite_at(file, i * MIB, buffer.bytes + i * MIB, MIB, MPI_BYTE, &requests[i]));
    REQUIRE_OK(MPI_Waitall(CALL_COUNT, requests, statuses));
    close_and_check(&file, data, size);
    CHECK_EQ(driver->pageable_copy_count, pageable_copy_count);
    CHECK_EQ(driver->created_context_count, context_count);
    CHECK_EQ(driver->handle_count, 0);
    free_gpu_buffer(buffer);
}

/* A conversion function may access a file, so each level of nesting holds a bounce buffer. */
static int write_nested(void *buffer, MPI_Datatype type, int count, void *file_buffer, MPI_Offset start,
                        void *)
{
    static int depth;
    if (depth++ <= POOL_BUFFERS) {
        struct gpu_buffer nested = create_gpu_buffer(DEVICE_MEMORY, 0, buffer, sizeof(int));
        MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("nested%d.%d", rank, depth),
                                     CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL);
        int actual = 0;
        REQUIRE_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "nested", MPI_INFO_NULL));
        transfer_gpu_data(access_routines, WRITE, file, nested.bytes, 1, MPI_INT);
        transfer_gpu_data(access_routines, READ, file, &actual, 1, MPI_INT);
        CHECK_EQ(actual, *(int *)buffer);
        REQUIRE_OK(MPI_File_close(&file));
        free_gpu_buffer(nested);
    }
    return encode_ints(buffer, type, count, file_buffer, start, nullptr);
}

TEST(an_exhausted_pool_does_not_grow, GPU_DOUBLE)
{
    struct cuda_double *driver = get_cuda_double();
    long pageable_copy_count = driver->pageable_copy_count;
    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, &(int){42}, sizeof(int));
    REQUIRE_OK(MPI_Register_datarep("nested", decode_ints, write_nested, get_file_extent, nullptr));
    MPI_File file = open_private_file("nested");
    transfer_gpu_data(access_routines, WRITE, file, buffer.bytes, 1, MPI_INT);
    close_and_check(&file, &(int){~42}, sizeof(int));
    CHECK_EQ(driver->registered_bytes, POOL_BUFFERS * 8L * MIB);
    CHECK_EQ(driver->pageable_copy_count - pageable_copy_count, 2);
    free_gpu_buffer(buffer);
}

static const char *failing_function;
static _Atomic int calls_before_failure;

static bool should_fail(const char *function_name, uintptr_t)
{
    return strcmp(function_name, failing_function) == 0 && calls_before_failure-- <= 0;
}

/* After `call_count` calls of the function, all of them fail. */
static void inject_failure(const char *function_name, int call_count)
{
    failing_function = function_name;
    calls_before_failure = call_count;
    get_cuda_double()->should_fail = should_fail;
}

TEST(a_driver_error_names_its_cause, GPU_DOUBLE)
{
    enum { SIZE = 100 * BLOCK };
    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, make_pattern(SIZE, 8), SIZE);
    MPI_File file = open_with_hints("data", "romio_cb_write=enable romio_cb_read=enable");
    set_strided_view(file, make_interleaved_view(rank, BLOCK, 0));
    transfer_gpu_data(find_routine("write_at_all"), WRITE, file, buffer.bytes, SIZE, MPI_BYTE);
    EACH (routine, access_routines)
        for (int direction = READ; direction <= WRITE; direction++) {
            bool is_target = rank == rank_count - 1,
                 is_global = routine->collective && routine->synchronism != NONBLOCKING;
            MPI_Count bytes;
            set_context("%s, direction %d", routine->name, direction);
            inject_failure(is_target ? "cuStreamSynchronize" : "", 0);
            begin_stderr_capture();
            int code = try_gpu_transfer(routine, direction, file, buffer.bytes, SIZE, MPI_BYTE, &bytes);
            const char *log = end_stderr_capture();
            get_cuda_double()->should_fail = nullptr;
            if (is_target || is_global || !routine->collective)
                CHECK_CLASS(code, is_target || is_global ? MPI_ERR_IO : MPI_SUCCESS);
            CHECK(!is_target || bytes == 0, "the status has %lld bytes; expected 0", (long long)bytes);
            CHECK_EQ(
                count_matching_lines(log, "cuStreamSynchronize failed with CUDA_ERROR_ECC_UNCORRECTABLE"), 1);
        }
    close_file(&file);
    CHECK_EQ(get_cuda_double()->handle_count, 0);
    free_gpu_buffer(buffer);
}

TEST(host_buffers_work_after_the_driver_has_failed, GPU_DOUBLE)
{
    uint8_t *data = make_pattern(BLOCK, 10);
    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, test_alloc(BLOCK), BLOCK);
    MPI_File file = open_private_file("native");
    MPI_Count bytes;
    inject_failure("cuPointerGetAttributes", 0);
    CHECK_EQ(transfer_gpu_data(access_routines, WRITE, file, data, BLOCK, MPI_BYTE), BLOCK);
    CHECK_CLASS(try_gpu_transfer(access_routines, WRITE, file, buffer.bytes, BLOCK, MPI_BYTE, &bytes),
                MPI_ERR_IO);
    get_cuda_double()->should_fail = nullptr;
    close_and_check(&file, data, BLOCK);
    free_gpu_buffer(buffer);
}

TEST(a_failed_call_counts_the_bytes_that_arrived, GPU_DOUBLE)
{
    enum { COPY_BYTES = 4 * MIB, SIZE = 2 * COPY_BYTES + BLOCK };
    uint8_t *data = make_pattern(SIZE, 9), *expected = test_alloc(SIZE);
    struct gpu_buffer source = create_gpu_buffer(DEVICE_MEMORY, 0, data, SIZE),
                      target = create_gpu_buffer(DEVICE_MEMORY, 0, expected, SIZE);
    MPI_Count written_bytes, read_bytes;
    MPI_File file = open_private_file("native");
    inject_failure("cuStreamSynchronize", 1);
    CHECK_CLASS(try_gpu_transfer(access_routines, WRITE, file, source.bytes, SIZE, MPI_BYTE, &written_bytes),
                MPI_ERR_IO);
    CHECK_EQ(get_file_size(file), COPY_BYTES);
    transfer_gpu_data(access_routines, WRITE, file, data, SIZE, MPI_BYTE);
    inject_failure("cuStreamSynchronize", 1);
    CHECK_CLASS(try_gpu_transfer(access_routines, READ, file, target.bytes, SIZE, MPI_BYTE, &read_bytes),
                MPI_ERR_IO);
    get_cuda_double()->should_fail = nullptr;
    CHECK_EQ(written_bytes, COPY_BYTES);
    CHECK_EQ(read_bytes, COPY_BYTES);
    close_and_check(&file, data, SIZE);
    free_gpu_buffer(source);
    check_and_free(target, memcpy(expected, data, COPY_BYTES));
}
