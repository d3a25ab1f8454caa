#include "ompi/handle/handle.h"

#include "ompi/config/config.h"

sluice_status_t sluice_check_amode(int amode, bool is_same_on_all_ranks)
{
    enum {
        ACCESS = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR,
        OTHERS = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN |
                 MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND
    };
    const char *problem = nullptr;
    if (amode & ~(ACCESS | OTHERS))
        problem = "has unknown bits";
    else if (__builtin_popcount(amode & ACCESS) != 1)
        problem = "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    else if (amode & MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        problem = "combines MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL";
    else if (amode & MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        problem = "combines MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL";
    if (problem)
        return sluice_fail(SLUICE_ERR_AMODE, "amode %#x %s", amode, problem);
    if (!is_same_on_all_ranks)
        return sluice_fail(SLUICE_ERR_NOT_SAME, "amode differs between ranks: this rank has %#x", amode);
    return SLUICE_OK;
}

sluice_status_t sluice_file_check_access(const sluice_file_t *file, bool is_write)
{
    if (is_write && file->amode & MPI_MODE_RDONLY)
        return sluice_fail(SLUICE_ERR_READ_ONLY, "cannot write: amode has MPI_MODE_RDONLY");
    if (!is_write && file->amode & MPI_MODE_WRONLY)
        return sluice_fail(SLUICE_ERR_ACCESS, "cannot read: amode has MPI_MODE_WRONLY");
    return SLUICE_OK;
}

sluice_status_t sluice_file_check_random_access(const sluice_file_t *file)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return sluice_fail(
            SLUICE_ERR_UNSUPPORTED_OPERATION,
            "amode has MPI_MODE_SEQUENTIAL, which allows only access at the shared file pointer");
    return SLUICE_OK;
}

void sluice_file_log_route(const sluice_file_t *file, const char *call_name, const char *route_name)
{
    if (sluice_config.verbose_routes > (file->comm->rank == 0 ? 0 : 1))
        sluice_log("%s: %s: route %s", file->path, call_name, route_name);
}
