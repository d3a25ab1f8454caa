/* fs lustre, against the mock. */
#include "test/filesystems/fixture.h"

#include <errno.h>

static const struct mount lustre = {.magic = LUSTRE, .options = "rw,flock,lazystatfs"};

static void check_striping(MPI_File file, long size, long count)
{
    CHECK_STRING(get_hint(file, "sluice_fs"), "lustre");
    CHECK_STRING(get_hint(file, "striping_unit"), format_string("%ld", size));
    CHECK_STRING(get_hint(file, "striping_factor"), count ? format_string("%ld", count) : "");
}

TEST(creates_with_the_hints, NO_REQUIREMENTS)
{
    static const struct {
        const char *hints;
        long size, count;
    } cases[] = {
        {"striping_unit=1m striping_factor=4", MIB, 4},
        {"striping_unit=100000 striping_factor=3", 128 * KIB, 3},
        {"striping_unit=1 striping_factor=1", 64 * KIB, 1},
        {"striping_unit=8g striping_factor=65538", 4096L * MIB - 64 * KIB, OST_COUNT},
    };
    EACH (test_case, cases) {
        set_context("%s", test_case->hints);
        struct mock *mock = mount_mock(lustre);
        MPI_File file = open_with_hints(MOCK_FILE, test_case->hints);
        check_striping(file, test_case->size, test_case->count);
        CHECK_EQ(mock->create_count, rank == 0);
        CHECK_EQ(mock->set_layout_count, rank == 0);
        close_file(&file);
    }
}

TEST(one_hint_keeps_the_other_values_of_the_directory, NO_REQUIREMENTS)
{
    static const struct {
        const char *hints;
        struct lov directory;
        long size, count;
    } cases[] = {
        {"striping_unit=1m", {LOV_V1, LOV_RAID0, 8 * MIB, .stripe_count = 5}, MIB, 5},
        {"striping_factor=2", {LOV_V1, LOV_RAID0, 8 * MIB, .stripe_count = 5}, 8L * MIB, 2},
        {"striping_unit=1m", {LOV_V1, LOV_RAID0, .stripe_count = LOV_ALL}, MIB, OST_COUNT},
        {"striping_unit=1m", {LOV_V1, LOV_OVERSTRIPED, .stripe_count = 40}, MIB, 40},
        {"striping_factor=8", {LOV_V3, LOV_RAID0, MIB, .pool = "flash"}, MIB, POOL_OST_COUNT},
    };
    EACH (test_case, cases) {
        set_context("%s, case %d", test_case->hints, (int)(test_case - cases));
        mount_mock(lustre)->mount.directory_layout[0] = test_case->directory;
        MPI_File file = open_with_hints(MOCK_FILE, test_case->hints);
        check_striping(file, test_case->size, test_case->count);
        close_file(&file);
    }
}

TEST(hints_select_the_targets, NO_REQUIREMENTS)
{
    static const struct {
        const char *hints;
        long count;
        int first_target, listed_target_count;
    } cases[] = {
        {"striping_factor=8 overstriping_ratio=4", 8, -1, 2},
        {"striping_factor=6 overstriping_ratio=2 start_iodevice=11", 6, 11, 3},
        {"striping_factor=24 overstriping_ratio=2", 24, -1, 0},
        {"striping_factor=2 overstriping_ratio=1", 2, -1, 0},
        {"striping_factor=5 romio_lustre_start_iodevice=77", 5, -1, 0},
        {"overstriping_ratio=3", 3, -1, 1},
        {"romio_lustre_start_iodevice=0", DEFAULT_STRIPE_COUNT, 0, 0},
    };
    EACH (test_case, cases) {
        set_context("%s", test_case->hints);
        struct mock *mock = mount_mock(lustre);
        MPI_File file = open_with_hints(MOCK_FILE, test_case->hints);
        check_striping(file, DEFAULT_STRIPE_SIZE, test_case->count);
        close_file(&file);
        if (rank == 0) {
            CHECK_EQ(mock->first_target, test_case->first_target);
            CHECK_EQ(mock->listed_target_count, test_case->listed_target_count);
        }
    }
}

TEST(creates_with_the_parameters, NO_REQUIREMENTS)
{
    long size = get_mca_parameter("fs_lustre_stripe_size"),
         width = get_mca_parameter("fs_lustre_stripe_width");
    struct mock *mock = mount_mock(lustre);
    MPI_File file = open_file(MOCK_FILE, CREATE);
    check_striping(file, size ? size : DEFAULT_STRIPE_SIZE,
                   width < 0 ? OST_COUNT
                   : width   ? width
                             : DEFAULT_STRIPE_COUNT);
    CHECK_EQ(mock->set_layout_count, rank == 0 && (size || width));
    close_file(&file);
}

TEST(preserves_the_layout_of_an_existing_file, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock(lustre);
    MPI_File file = open_with_hints(MOCK_FILE, "striping_unit=64k striping_factor=2");
    close_file(&file);
    file = open_with_hints(MOCK_FILE, "striping_unit=1m striping_factor=8");
    check_striping(file, 64 * KIB, 2);
    CHECK_EQ(mock->set_layout_count, rank == 0);
    close_file(&file);

    MPI_Info info = make_info("striping_factor=8");
    CHECK_CLASS(try_open(MPI_COMM_WORLD, MOCK_FILE, CREATE | MPI_MODE_EXCL, info, &file),
                MPI_ERR_FILE_EXISTS);
    MPI_Info_free(&info);
}

TEST(tolerates_a_rejected_layout, NO_REQUIREMENTS)
{
    mount_mock(lustre)->mount.layout_error = ENOSPC;
    MPI_File file = open_on_comm_with_hints(MPI_COMM_WORLD, MOCK_FILE, CREATE | MPI_MODE_EXCL,
                                            "striping_unit=64k striping_factor=8");
    check_striping(file, DEFAULT_STRIPE_SIZE, DEFAULT_STRIPE_COUNT);
    write_and_read_interleaved(file, 64 * KIB);
    close_file(&file);
}

TEST(reads_layouts_back, NO_REQUIREMENTS)
{
    static const struct {
        const char *name;
        long size, count;
        struct lov components[LOV_MAX_COMPONENTS];
    } cases[] = {
        {"in a pool", 4 * MIB, 6, {{LOV_V3, LOV_RAID0, 4 * MIB, .stripe_count = 6}}},
        {"zeros", MIB, 0, {{LOV_V1, LOV_RAID0, 0, .stripe_count = 0}}},
        {"foreign", MIB, 0, {{LOV_FOREIGN, LOV_RAID0, 4 * MIB, .stripe_count = 6}}},
        {"none", MIB, 0, {{}}},
        {"data on MDT",
         2 * MIB,
         4,
         {{LOV_V1, LOV_MDT, MIB, .stripe_count = 0},
          {LOV_V1, LOV_RAID0, 2 * MIB, .stripe_count = 4, .start = MIB}}},
        {"progressive",
         8 * MIB,
         OST_COUNT,
         {{LOV_V1, LOV_RAID0, MIB, .stripe_count = 1},
          {LOV_V3, LOV_RAID0, 8 * MIB, .stripe_count = LOV_ALL, .start = 64 * MIB}}},
        {"overstriped",
         MIB,
         2L * OST_COUNT,
         {{LOV_V1, LOV_RAID0, MIB, .stripe_count = 1},
          {LOV_V1, LOV_OVERSTRIPED, MIB, .stripe_count = LOV_TWICE_ALL, .start = 64 * MIB}}},
        {"self-extending",
         2 * MIB,
         2,
         {{LOV_V1, LOV_RAID0, 2 * MIB, .stripe_count = 2},
          {LOV_V1, LOV_RAID0, 64 * KIB, .stripe_count = 0, .start = 64 * MIB, .flags = LOV_EXTENSION}}},
        {"mirrored",
         2 * MIB,
         3,
         {{LOV_V1, LOV_RAID0, MIB, .stripe_count = 8, .flags = LOV_STALE},
          {LOV_V1, LOV_RAID0, 2 * MIB, .stripe_count = 3}}},
    };
    EACH (test_case, cases) {
        set_context("%s", test_case->name);
        mount_mock(lustre);
        write_posix_file(MOCK_LAYOUT_FILE, test_case->components, sizeof test_case->components);
        MPI_File file = open_file(MOCK_FILE, CREATE);
        check_striping(file, test_case->size, test_case->count);
        close_file(&file);
    }
}

TEST(assigns_one_aggregator_per_ost, MULTIPLE_RANKS)
{
    enum { STRIPE_SIZE = 64 * KIB, BYTES_PER_RANK = 6 * STRIPE_SIZE };
    for (int count = 2; count <= rank_count; count++) {
        set_context("%d stripes", count);
        struct mock *mock = mount_mock(lustre);
        MPI_File file = open_with_hints(
            MOCK_FILE, format_string("striping_unit=%d striping_factor=%d", STRIPE_SIZE, count));
        CHECK_STRING(get_hint(file, "sluice_fcoll"), "vulcan");
        write_and_read_interleaved(file, BYTES_PER_RANK);
        close_file(&file);
        CHECK_EQ(check_aligned_writes(mock, STRIPE_SIZE, rank_count * BYTES_PER_RANK), count);
        for (int i = 0; i < mock->request_count; i++) {
            CHECK_EQ(mock->requests[i].length, STRIPE_SIZE);
            CHECK_EQ(mock->requests[i].offset / STRIPE_SIZE % count,
                     mock->requests[0].offset / STRIPE_SIZE % count);
        }
        CHECK_EQ(mock->revalidation_count, 0); /* Lustre's client caches are coherent */
    }
}

TEST(needs_locks_only_in_atomic_mode, NO_REQUIREMENTS)
{
    static const struct {
        const char *options;
        int lock_error, class;
    } cases[] = {
        {"rw,flock", 0, MPI_SUCCESS},
        {"rw,noflock", ENOSYS, MPI_ERR_UNSUPPORTED_OPERATION},
        {"rw", ENOSYS, MPI_ERR_UNSUPPORTED_OPERATION},
    };
    EACH (test_case, cases) {
        set_context("%s", test_case->options);
        mount_mock((struct mount){
            .magic = LUSTRE, .options = test_case->options, .lock_error = test_case->lock_error});
        MPI_File file = open_file(MOCK_FILE, CREATE);
        CHECK_CLASS(MPI_File_set_atomicity(file, true), test_case->class);
        write_and_read_interleaved(file, 64 * KIB);
        REQUIRE_OK(MPI_File_write_shared(file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        close_file(&file);
    }
}

TEST(prefix_selects_it_on_another_file_system, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock((struct mount){.magic = FUSE});
    MPI_File file = open_with_hints("lustre:" MOCK_FILE, "striping_unit=64k striping_factor=2");
    CHECK_STRING(get_hint(file, "sluice_fs"), "lustre");
    write_and_read_interleaved(file, 64 * KIB);
    REQUIRE_OK(MPI_File_sync(file));
    write_and_read_interleaved(file, 64 * KIB);
    close_file(&file);
    CHECK_EQ(mock->set_layout_count, 0);
    CHECK(sum_over_ranks(mock->revalidation_count) > 0, "the client cache was never revalidated");
}
