#include "test/support/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *get_info_value(MPI_Info info, const char *key)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int found;
    REQUIRE_OK(MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found));
    return found ? format_string("%s", value) : "";
}

const char *get_hint(MPI_File file, const char *key)
{
    MPI_Info info;
    REQUIRE_OK(MPI_File_get_info(file, &info));
    const char *value = get_info_value(info, key);
    MPI_Info_free(&info);
    return value;
}

static void check_components(MPI_File file, bool is_exempt)
{
    static const char *const frameworks[] = {"fs", "fbtl", "fcoll", "sharedfp"};
    MPI_Info info;
    REQUIRE_OK(MPI_File_get_info(file, &info));
    REQUIRE(*get_info_value(info, "sluice_version"));
    CHECK_STRING(get_info_value(info, "sluice_write_behind"),
                 test_config.features & WRITE_BEHIND && !is_exempt ? "true" : "false");
    EACH (framework, frameworks) {
        const char *requested = getenv(format_string("OMPI_MCA_%s", *framework));
        const char *selected = get_info_value(info, format_string("sluice_%s", *framework));
        CHECK(requested ? strcmp(selected, requested) == 0 : *selected != '\0',
              "unexpected %s component \"%s\"", *framework, selected);
    }
    MPI_Info_free(&info);
}

int try_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    int code = MPI_File_open(comm, name, mode, info, file);
    if (code == MPI_SUCCESS && !test_config.other_library)
        check_components(*file, info != MPI_INFO_NULL && *get_info_value(info, "sluice_write_behind"));
    return code;
}

MPI_File open_on_comm(MPI_Comm comm, const char *name, int mode, MPI_Info info)
{
    MPI_File file;
    REQUIRE_OK(try_open(comm, name, mode, info, &file));
    return file;
}

MPI_File open_file(const char *name, int mode)
{
    return open_on_comm(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL);
}

MPI_Info make_info(const char *hints)
{
    MPI_Info info;
    char *remaining = format_string("%s", hints);
    REQUIRE_OK(MPI_Info_create(&info));
    for (char *pair; (pair = strsep(&remaining, " "));) {
        const char *key = strsep(&pair, "=");
        if (pair)
            REQUIRE_OK(MPI_Info_set(info, key, pair));
    }
    return info;
}

MPI_File open_on_comm_with_hints(MPI_Comm comm, const char *name, int mode, const char *hints)
{
    MPI_Info info = make_info(hints);
    MPI_File file = open_on_comm(comm, name, mode, info);
    MPI_Info_free(&info);
    return file;
}

MPI_File open_with_hints(const char *name, const char *hints)
{
    return open_on_comm_with_hints(MPI_COMM_WORLD, name, CREATE, hints);
}

const char *make_filename()
{
    static int file_count;
    return format_string("file%d", file_count++);
}

void close_file(MPI_File *file)
{
    REQUIRE_OK(MPI_File_close(file));
    CHECK(*file == MPI_FILE_NULL, "MPI_File_close did not set the handle to MPI_FILE_NULL");
    wait_for_all_ranks();
}

void set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype)
{
    REQUIRE_OK(MPI_File_set_view(file, displacement, etype, filetype, "native", MPI_INFO_NULL));
}

void synchronize_writes(MPI_File file, MPI_Comm comm)
{
    if (!(test_config.features & (SINGLE_NODE | WRITE_BEHIND)))
        REQUIRE_OK(MPI_File_sync(file));
    MPI_Barrier(comm);
    if (!(test_config.features & (SINGLE_NODE | WRITE_BEHIND)))
        REQUIRE_OK(MPI_File_sync(file));
}

MPI_Offset get_file_size(MPI_File file)
{
    MPI_Offset size = -1;
    REQUIRE_OK(MPI_File_get_size(file, &size));
    return size;
}

MPI_Offset get_position(MPI_File file)
{
    MPI_Offset offset = -1;
    REQUIRE_OK(MPI_File_get_position(file, &offset));
    return offset;
}

MPI_Offset get_shared_position(MPI_File file)
{
    MPI_Offset offset = -1;
    REQUIRE_OK(MPI_File_get_position_shared(file, &offset));
    return offset;
}

MPI_Count get_status_bytes(const MPI_Status *status)
{
    MPI_Count bytes = -1;
    REQUIRE_OK(MPI_Get_elements_x(status, MPI_BYTE, &bytes));
    return bytes;
}

void write_posix_file(const char *name, const void *bytes, size_t size)
{
    if (rank == 0) {
        int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
        REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size && close(fd) == 0);
    }
    wait_for_all_ranks();
}

void evict_page_cache(const char *name)
{
    int fd = open(name, O_RDWR);
    REQUIRE(fd >= 0 && fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0 && close(fd) == 0);
    wait_for_all_ranks();
}

uint8_t *read_posix_file(const char *name, size_t *size)
{
    struct stat status;
    int fd = open(name, O_RDONLY);
    REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
    *size = (size_t)status.st_size;
    uint8_t *bytes = test_alloc(*size + 1);
    REQUIRE(read(fd, bytes, *size) == status.st_size);
    close(fd);
    return bytes;
}

void check_file(const char *file, int line, const char *name, const void *expected, size_t size)
{
    if (rank == rank_count - 1) {
        size_t actual_size;
        const uint8_t *bytes = read_posix_file(name, &actual_size);
        check_equal(file, line, "the file's size", (long long)actual_size, (long long)size);
        check_bytes(file, line, "the file", bytes, expected, actual_size < size ? actual_size : size);
    }
    wait_for_all_ranks();
}

long long get_allocated_bytes(const char *name)
{
    struct stat stat_buffer;
    REQUIRE(stat(name, &stat_buffer) == 0);
    return stat_buffer.st_blocks * 512;
}

int count_bytes(const char *name, int value)
{
    size_t size;
    int count = 0;
    const uint8_t *bytes = read_posix_file(name, &size);
    for (size_t i = 0; i < size; i++)
        count += bytes[i] == value;
    return count;
}

int count_directory_entries(const char *directory)
{
    int count = 0;
    DIR *stream = opendir(directory);
    REQUIRE(stream);
    for (struct dirent *entry; (entry = readdir(stream));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(stream);
    return count;
}

bool create_symlink(const char *target, const char *name)
{
    bool has_failed = rank == 0 && symlink(target, name) != 0;
    REQUIRE(!has_failed || errno == EOPNOTSUPP);
    if (sum_over_ranks(has_failed) == 0)
        return true;
    skip_test("the file system has no symbolic links");
    return false;
}
