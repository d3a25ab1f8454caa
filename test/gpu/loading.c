/* The program may load and initialize the GPU driver at any time. This test needs a launch of its own. */
#include "test/support/gpu.h"
#include "test/support/test.h"

#include <dlfcn.h>

enum { BLOCK = 100 };

static void write_block(MPI_File file, const uint8_t *blocks, long index)
{
    REQUIRE_OK(
        MPI_File_write_at(file, index * BLOCK, blocks + index * BLOCK, BLOCK, MPI_BYTE, MPI_STATUS_IGNORE));
}

TEST(the_driver_is_loaded_between_two_writes, GPU_DOUBLE)
{
    uint8_t *data = make_pattern(4L * BLOCK, 1);
    MPI_File file = open_file("data", CREATE);
    write_block(file, data, 0);
    /* A library that is loaded and unloaded must not hide the driver. */
    void *other_library = dlopen("libresolv.so.2", RTLD_NOW);
    REQUIRE(other_library);
    write_block(file, data, 1);
    dlclose(other_library);
    REQUIRE(!dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));

    void *handle = dlopen(test_config.gpu_library, RTLD_NOW);
    REQUIRE(handle);
    const struct cuda_double *driver = dlsym(handle, "cuda_double");
    write_block(file, data, 2); /* before cuInit */
    CHECK_EQ(driver->created_context_count, 0);

    struct gpu_buffer buffer = create_gpu_buffer(DEVICE_MEMORY, 0, data, 4L * BLOCK);
    write_block(file, buffer.bytes, 3);
    CHECK_EQ(driver->copy_count, 1);
    free_gpu_buffer(buffer);
    close_file(&file);
    CHECK_FILE("data", data, 4L * BLOCK);
}
