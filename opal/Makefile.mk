# The base library: opal/ and the frameworks' common code. It is built without MPI's headers and library, and
# exports all its functions. Open MPI keeps pointers into our code and variables after it has unloaded us.
LIBRARY_LDFLAGS = -Wl,-z,nodelete -Wl,-Bsymbolic-functions
lib_LTLIBRARIES += libsluice-base.la
libsluice_base_la_SOURCES = \
    mca/component_export.h mca/query.h mca/stub_component.c mca/stub_component.h \
    mca/fbtl/base/posix_io.c mca/fbtl/base/request_counts.c mca/fbtl/request_counts.h \
    mca/fbtl/fbtl.h mca/fbtl/tuning.h \
    mca/fcoll/base/default_plan.c mca/fcoll/base/file_domains.c \
    mca/fcoll/fcoll.h mca/fcoll/tuning.h \
    mca/fs/base/client_cache.c mca/fs/base/locks.c mca/fs/base/mounts.c mca/fs/base/paths.c mca/fs/base/posix_ops.c \
    mca/fs/fs.h \
    mca/sharedfp/base/aux_file.c \
    mca/sharedfp/sharedfp.h \
    opal/clock.h opal/common.h opal/component.h opal/copy.c opal/copy.h opal/copy_nontemporal.c \
    opal/copy_nontemporal.h opal/edit_distance.c opal/edit_distance.h opal/framework.c opal/framework.h opal/hints.c \
    opal/hints.h opal/hints_file.c opal/io_batch.h opal/layout.c opal/layout.h opal/loader.c opal/log.c opal/log.h \
    opal/linux_abi.h \
    opal/reduction.h opal/setting.c opal/setting.h opal/shmem.c opal/shmem.h opal/sigbus.c opal/sigbus.h \
    opal/status.c opal/status.h opal/stock_hints.c opal/stream.c opal/stream.h opal/thread.c opal/thread.h \
    opal/topology.c opal/topology.h opal/tuning.h opal/worker.c opal/worker.h
libsluice_base_la_CPPFLAGS = $(BASE_CPPFLAGS) $(HWLOC_CFLAGS)
libsluice_base_la_CFLAGS = $(AM_CFLAGS) -fvisibility=default -fno-semantic-interposition
libsluice_base_la_LDFLAGS = $(LIBRARY_LDFLAGS) -Wl,--no-undefined
libsluice_base_la_LIBADD = $(LTDL_LIBS) $(HWLOC_LIBS)
