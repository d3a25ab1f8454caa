# Lustre, GPFS and NFS, against a mock of their system calls.
test_suite_SOURCES += test/filesystems/fixture.c test/filesystems/fixture.h test/filesystems/fuse.c \
    test/filesystems/gpfs.c test/filesystems/locks.c test/filesystems/lookup.h test/filesystems/lov.c \
    test/filesystems/lov.h test/filesystems/lustre.c test/filesystems/nfs.c \
    test/filesystems/small_collectives.c
test_suite_SOURCES += test/filesystems/beegfs.c test/filesystems/coherent.c test/filesystems/lustre_nodes.c \
    test/filesystems/sieving.c

# These need no mock, and are most useful on the file systems of contrib/cluster and contrib/nfs-cluster.
test_suite_SOURCES += test/mpi/client_cache.c test/mpi/identity.c test/mpi/record_locks.c

check_LTLIBRARIES += test/filesystems/mock.la
test_filesystems_mock_la_SOURCES = test/filesystems/lov.c test/filesystems/mock.c test/filesystems/mock.h \
    test/filesystems/mock_lustre.c test/filesystems/mock_lustre.h test/support/interpose.h
test_filesystems_mock_la_CPPFLAGS = $(AM_CPPFLAGS)
test_filesystems_mock_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_filesystems_mock_la_LIBADD = -ldl

check_PROGRAMS += test/filesystems/scattered
test_filesystems_scattered_LDADD = $(MPI_LIBS)

# The optional operations of an fs component.
check_LTLIBRARIES += test/filesystems/mca_fs_recorder.la
test_filesystems_mca_fs_recorder_la_SOURCES = test/filesystems/recorder.c test/filesystems/recorder.h
test_filesystems_mca_fs_recorder_la_LDFLAGS = $(COMPONENT_LDFLAGS) -rpath /nowhere
test_filesystems_mca_fs_recorder_la_LIBADD = libsluice-base.la
check_PROGRAMS += test/filesystems/hooks
test_filesystems_hooks_LDADD = $(MPI_LIBS)
EXTRA_DIST += test/filesystems/hooks.sh
