#include "ompi/profile/client.h"

#include "opal/common.h"

#include <errno.h>
#include <link.h>
#include <unistd.h>

/* An HDF5 signature follows the user block, whose size is 0 or a power of two from 512. */
enum { SIGNATURE_BYTES = 8, MIN_USER_BLOCK_BYTES = 512, MAX_USER_BLOCK_BYTES = 4096 };

static const struct {
    const char *name, *path_substring;
} libraries[] = {{"h5py", "/h5py/"},
                 {"hdf5", "/libhdf5"},
                 {"netcdf", "/libnetcdf"},
                 {"netcdf4-python", "/netCDF4/"},
                 {"pnetcdf", "/libpnetcdf"}};

const char *sluice_client_read_signature(int fd)
{
    char head[MAX_USER_BLOCK_BYTES + SIGNATURE_BYTES];
    ssize_t length = TEMP_FAILURE_RETRY(pread(fd, head, sizeof head, 0));
    if (length < SIGNATURE_BYTES)
        return nullptr;
    if (memcmp(head, "CDF", 3) == 0 && (head[3] == 1 || head[3] == 2 || head[3] == 5))
        return "cdf";
    for (int64_t offset = 0; offset + SIGNATURE_BYTES <= length;
         offset = sluice_max(2 * offset, MIN_USER_BLOCK_BYTES))
        if (memcmp(head + offset, "\211HDF\r\n\032\n", SIGNATURE_BYTES) == 0)
            return "hdf5";
    return "other";
}

static int match_path(struct dl_phdr_info *object, size_t, void *path_substring)
{
    return strstr(object->dlpi_name, path_substring) != nullptr;
}

void sluice_client_print_libraries(FILE *stream)
{
    const char *separator = "";
    fputc('[', stream);
    for (int i = 0; i < SLUICE_COUNT_OF(libraries); i++)
        if (dl_iterate_phdr(match_path, (void *)libraries[i].path_substring)) {
            fprintf(stream, "%s\"%s\"", separator, libraries[i].name);
            separator = ",";
        }
    fputc(']', stream);
}
