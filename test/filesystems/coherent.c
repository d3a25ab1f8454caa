/* fs ufs on mocks of the file systems whose client caches are coherent. */
#include "test/filesystems/fixture.h"

/* Checks whether a collective write and read, and the close, invalidate the client cache. */
static struct mock *check_coherence(struct mount mount, bool is_coherent)
{
    set_context("file system %#x, options %s", mount.magic, mount.options);
    struct mock *mock = mount_mock(mount);
    MPI_File file = open_file(MOCK_FILE, CREATE);
    CHECK_STRING(get_hint(file, "sluice_fs"), "ufs");
    write_and_read_interleaved(file, 64 * KIB);
    close_file(&file);
    CHECK_EQ(mock->drop_count == 0, is_coherent);
    CHECK_EQ(sum_over_ranks(mock->revalidation_count) == 0, is_coherent);
    return mock;
}

TEST(cephfs_and_wekafs_keep_their_caches, NO_REQUIREMENTS)
{
    CHECK_EQ(check_coherence((struct mount){.magic = CEPHFS, .options = "rw,name=a,acl"}, true)->sync_count,
             0);
    CHECK_EQ(check_coherence((struct mount){.magic = WEKAFS, .options = "rw,writecache"}, true)->sync_count,
             0);
    check_coherence((struct mount){.magic = FUSE, .options = "rw"}, false);
}

TEST(cephfs_with_lazyio_is_flushed_with_fsync, NO_REQUIREMENTS)
{
    struct mock *mock = check_coherence((struct mount){.magic = CEPHFS, .options = "rw,lazyio,acl"}, false);
    CHECK(sum_over_ranks(mock->sync_count) > 0, "the client cache was not flushed with fsync");
}

TEST(size_bypasses_the_attribute_cache, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock((struct mount){.magic = WEKAFS});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    CHECK_EQ(get_file_size(file), 0);
    CHECK_EQ(mock->revalidation_count, 1);
    close_file(&file);
}

TEST(cephfs_layout_aligns_file_domains, MULTIPLE_RANKS)
{
    enum { UNIT = 192 * KIB, BYTES_PER_RANK = 7 * UNIT };
    static const char *const layouts[] = {
        "stripe_unit=196608 stripe_count=2 object_size=786432 pool=data",
        "stripe_unit=65536 stripe_count=1 object_size=196608 pool=data pool_namespace=a",
    };
    EACH (layout, layouts) {
        set_context("%s", *layout);
        struct mock *mock = mount_mock((struct mount){.magic = CEPHFS, .ceph_layout = *layout});
        MPI_File file = open_with_hints(MOCK_FILE, "cb_nodes=3 cb_buffer_size=2500000");
        CHECK_STRING(get_hint(file, "striping_unit"), format_string("%d", UNIT));
        CHECK_STRING(get_hint(file, "sluice_fcoll"), "two_phase");
        write_and_read_interleaved(file, BYTES_PER_RANK);
        close_file(&file);
        CHECK(check_aligned_writes(mock, UNIT, rank_count * BYTES_PER_RANK) > 1,
              "expected more than one aggregator to write");
    }
}

TEST(cephfs_without_a_valid_layout_keeps_the_hint, NO_REQUIREMENTS)
{
    static const char *const layouts[] = {nullptr, "", "stripe_unit=-1 stripe_count=2",
                                          "object_size=99999999999999999999"};
    EACH (layout, layouts) {
        mount_mock((struct mount){.magic = CEPHFS, .ceph_layout = *layout});
        MPI_File file = open_with_hints(MOCK_FILE, "striping_unit=131072");
        CHECK_STRING(get_hint(file, "striping_unit"), "131072");
        close_file(&file);
    }
}

/* The row mocks-declared lists Fuse.DAOS, nfs4, ceph and other names. */
TEST(declared_types_keep_their_caches, NO_REQUIREMENTS)
{
    bool is_declared = getenv("OMPI_MCA_fs_ufs_coherent_types") != nullptr;
    check_coherence((struct mount){.magic = FUSE, .options = "rw", .type = "fuse.daos"}, is_declared);
    static const char *const other_types[] = {"fuse", "daos", "fuse.daos2", "fuse.glusterfs"};
    EACH (type, other_types)
        check_coherence((struct mount){.magic = FUSE, .options = "rw", .type = *type}, false);
    check_coherence((struct mount){.magic = CEPHFS, .options = "rw,lazyio", .type = "ceph"}, false);
}

TEST(declared_types_do_not_apply_to_nfs, NO_REQUIREMENTS)
{
    static const char *const types[] = {"nfs4", "fuse.daos"};
    EACH (type, types) {
        struct mock *mock = mount_mock((struct mount){.magic = NFS, .options = "rw", .type = *type});
        MPI_File file = open_file("ufs:" MOCK_FILE, CREATE);
        transfer_data(access_routines, WRITE, file, rank * KIB, make_pattern(KIB, 1), KIB, MPI_BYTE);
        close_file(&file);
        CHECK(mock->request_count > 0 && mock->requests[0].is_direct, "the write did not use O_DIRECT");
        CHECK(mock->drop_count > 0, "the client cache was not invalidated");
    }
}
