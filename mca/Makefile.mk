# Each component is one shared object. They are built into one directory, so that they work uninstalled too.
COMPONENT_LDFLAGS = -module -avoid-version -Wl,-z,nodelete -Wl,--no-undefined
# A component without its own _LDFLAGS gets those, and the base library.
AM_LDFLAGS = $(if $(filter components/%,$@), $(COMPONENT_LDFLAGS) libsluice-base.la)
$(component_LTLIBRARIES): libsluice-base.la
# These call Open MPI's internal library without linking it: see HOST_LDFLAGS in m4/open_mpi.m4.
HOST_COMPONENT_LDFLAGS = -module -avoid-version -Wl,-z,nodelete $(HOST_LDFLAGS)

include mca/io/Makefile.mk

component_LTLIBRARIES += components/mca_fs_gpfs.la components/mca_fs_lustre.la components/mca_fs_nfs.la \
    components/mca_fs_ufs.la
components_mca_fs_gpfs_la_SOURCES = mca/fs/gpfs/gpfs.c
components_mca_fs_lustre_la_SOURCES = mca/fs/lustre/client.c mca/fs/lustre/client.h mca/fs/lustre/create.c \
    mca/fs/lustre/create.h mca/fs/lustre/lustre.c mca/fs/lustre/striping.c mca/fs/lustre/striping.h
components_mca_fs_nfs_la_SOURCES = mca/fs/nfs/nfs.c
components_mca_fs_ufs_la_SOURCES = mca/fs/ufs/ufs.c

component_LTLIBRARIES += components/mca_fbtl_mmap.la components/mca_fbtl_posix.la
components_mca_fbtl_mmap_la_SOURCES = mca/fbtl/mmap/mapping.c mca/fbtl/mmap/mapping.h mca/fbtl/mmap/mmap.c \
    mca/fbtl/mmap/segment.c mca/fbtl/mmap/segment.h
components_mca_fbtl_posix_la_SOURCES = mca/fbtl/posix/posix.c
if HAVE_URING
component_LTLIBRARIES += components/mca_fbtl_uring.la
components_mca_fbtl_uring_la_SOURCES = mca/fbtl/uring/uring.c
components_mca_fbtl_uring_la_CPPFLAGS = $(AM_CPPFLAGS) $(URING_CFLAGS)
components_mca_fbtl_uring_la_LIBADD = $(URING_LIBS)
endif

component_LTLIBRARIES += components/mca_fcoll_dynamic.la components/mca_fcoll_dynamic_gen2.la \
    components/mca_fcoll_individual.la components/mca_fcoll_two_phase.la components/mca_fcoll_vulcan.la
components_mca_fcoll_dynamic_la_SOURCES = mca/fcoll/dynamic/dynamic.c
components_mca_fcoll_dynamic_gen2_la_SOURCES = mca/fcoll/vulcan/vulcan.c
components_mca_fcoll_dynamic_gen2_la_CPPFLAGS = $(AM_CPPFLAGS) -DAS_DYNAMIC_GEN2
components_mca_fcoll_individual_la_SOURCES = mca/fcoll/individual/individual.c
components_mca_fcoll_two_phase_la_SOURCES = mca/fcoll/two_phase/two_phase.c
components_mca_fcoll_vulcan_la_SOURCES = mca/fcoll/vulcan/vulcan.c

component_LTLIBRARIES += components/mca_gpu_cuda.la
components_mca_gpu_cuda_la_SOURCES = mca/gpu/cuda/cuda.c mca/gpu/cuda/driver_functions.h mca/gpu/cuda/driver_types.h \
    mca/gpu/gpu.h
components_mca_gpu_cuda_la_LIBADD = -ldl

include mca/sharedfp/Makefile.mk
