#include "test/unit/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

__attribute__((constructor)) static void seed_rng()
{
    const char *seed = getenv("SEED");
    srand48(seed ? strtol(seed, nullptr, 10) : 1);
}

int64_t random_int(int64_t low, int64_t high)
{
    int64_t bits = lrand48() << 31;
    return low + (bits | lrand48()) % (high - low + 1);
}

void fill_random(void *bytes, int64_t size)
{
    for (int64_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)(lrand48() >> 16);
}

static int saved_stderr;

void begin_stderr_capture()
{
    int capture_fd = memfd_create("errors", 0);
    saved_stderr = dup(STDERR_FILENO);
    dup2(capture_fd, STDERR_FILENO);
    close(capture_fd);
}

const char *end_stderr_capture()
{
    static char text[8192];
    ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    text[sluice_max(length, 0)] = '\0';
    dup2(saved_stderr, STDERR_FILENO);
    close(saved_stderr);
    return text;
}
