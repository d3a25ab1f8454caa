/* A device number is valid only within one kernel, and differs between two mounts of a network file system.
 * An inode number is the same on all nodes on most network file systems, but a FUSE daemon may assign its
 * own. So what proves a difference depends on the file system. */
#include "ompi/storage/identity.h"

#include "ompi/host/mpi_error.h"
#include "opal/topology.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Separate overlay mounts share a file of a lower layer until it is opened for writing. */
static bool is_node_local(const sluice_backend_t *backend)
{
    return backend->id.is_regular && sluice_fs_is_local_type(backend->id.magic) &&
           (backend->id.magic != OVERLAYFS_SUPER_MAGIC || backend->storage.is_writable);
}

static bool has_global_inode_number(const sluice_file_id_t *id)
{
    return !id->is_regular || sluice_fs_is_local_type(id->magic) || id->magic == NFS_SUPER_MAGIC ||
           id->magic == SLUICE_LUSTRE_MAGIC || id->magic == SLUICE_GPFS_MAGIC;
}

static int64_t get_node_id(const sluice_comm_t *comm)
{
    return comm->node_count > 1 ? sluice_get_boot_id() : 0;
}

int64_t sluice_get_identity_key(const sluice_comm_t *comm, const sluice_backend_t *backend, const char *path)
{
    const sluice_file_id_t *id = &backend->id;
    bool is_local = is_node_local(backend);
    uint64_t fields[] = {id->inode, is_local ? id->device : 0,
                         is_local ? get_node_id(comm) : sluice_hash(path)};
    return sluice_hash_bytes(fields, sizeof fields);
}

sluice_status_t sluice_broadcast_identity(const sluice_comm_t *comm, const sluice_backend_t *backend,
                                          sluice_identity_t *root)
{
    *root = (sluice_identity_t){backend->id, get_node_id(comm), is_node_local(backend), ""};
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", backend->storage.fd);
    if (comm->rank == 0 && readlink(link, root->path, sizeof root->path - 1) < 0)
        root->path[0] = '\0';
    return sluice_check_mpi(PMPI_Bcast(root, sizeof *root, MPI_BYTE, 0, comm->mpi_comm));
}

/* Looks up rank 0's path on this node, where inode numbers of one mount are comparable. A daemon that assigns
 * its own numbers may give one to each hard link. */
static bool resolves_to_other_file(const sluice_file_id_t *id, const sluice_identity_t *root)
{
    struct stat info;
    return stat(root->path, &info) == 0 && info.st_dev == id->device && info.st_ino != id->inode &&
           (id->link_count <= 1 || info.st_nlink <= 1);
}

static bool is_other_file(const sluice_comm_t *comm, const sluice_backend_t *backend,
                          const sluice_identity_t *root)
{
    const sluice_file_id_t *id = &backend->id;
    if (id->is_regular != root->id.is_regular)
        return true;
    if (is_node_local(backend) && root->is_node_local)
        return id->inode != root->id.inode || id->device != root->id.device ||
               get_node_id(comm) != root->boot_id;
    if (has_global_inode_number(id) && has_global_inode_number(&root->id))
        return id->inode != root->id.inode;
    return resolves_to_other_file(id, root);
}

sluice_status_t sluice_check_identity(const sluice_comm_t *comm, const sluice_backend_t *backend,
                                      const sluice_identity_t *root)
{
    if (!is_other_file(comm, backend, root))
        return SLUICE_OK;
    bool is_other_node = root->is_node_local && get_node_id(comm) != root->boot_id;
    return sluice_fail(SLUICE_ERR_NOT_SAME,
                       "all ranks must open the same file, but rank %d has inode %" PRIu64
                       " and rank 0 has %s (inode %" PRIu64 "%s); use MPI_COMM_SELF for one file per rank",
                       comm->rank, backend->id.inode, root->path, root->id.inode,
                       is_other_node ? ", on a file system local to another node" : "");
}
