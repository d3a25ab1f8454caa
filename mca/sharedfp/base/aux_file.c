/* Auxiliary files are in the directory of the user's file, the only one that all ranks are known to share. */
#include "mca/sharedfp/sharedfp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static int get_directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

sluice_status_t sluice_aux_file_format_path(char aux_path[PATH_MAX], const char *path, const char *format,
                                            ...)
{
    char name[NAME_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    if (snprintf(aux_path, PATH_MAX, "%.*s%s", get_directory_length(path), path, name) >= PATH_MAX)
        return sluice_fail(SLUICE_ERR_BAD_FILE, "the path of auxiliary file %s exceeds PATH_MAX", name);
    return SLUICE_OK;
}

bool sluice_aux_file_can_create(const char *path)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s.", get_directory_length(path), path);
    return faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) == 0;
}

sluice_status_t sluice_aux_file_write(int fd, const void *buffer, int64_t size, int64_t offset)
{
    for (int64_t done = 0; done < size;) {
        ssize_t result =
            TEMP_FAILURE_RETRY(pwrite(fd, (const char *)buffer + done, size - done, offset + done));
        if (result == 0)
            errno = EIO;
        if (result <= 0)
            return sluice_fail_errno("pwrite failed on an auxiliary file at offset %" PRId64, offset + done);
        done += result;
    }
    return SLUICE_OK;
}

sluice_status_t sluice_aux_file_read(int fd, void *buffer, int64_t size, int64_t offset, int64_t *bytes_read)
{
    for (*bytes_read = 0; *bytes_read < size;) {
        int64_t done = *bytes_read;
        ssize_t result = TEMP_FAILURE_RETRY(pread(fd, (char *)buffer + done, size - done, offset + done));
        if (result < 0)
            return sluice_fail_errno("pread failed on an auxiliary file at offset %" PRId64, offset + done);
        if (result == 0)
            break;
        *bytes_read += result;
    }
    return SLUICE_OK;
}

sluice_status_t sluice_aux_file_remove(const char *aux_path)
{
    if (TEMP_FAILURE_RETRY(unlink(aux_path)) && errno != ENOENT && errno != ESTALE)
        return sluice_fail_errno("unlink failed on %s", aux_path);
    return SLUICE_OK;
}
