# The engine. Only its host directory gets Open MPI's internal headers.
if FRONT_END_MCA
host_library = ompi/host/libopenmpi.la
noinst_LTLIBRARIES += ompi/host/libopenmpi.la
ompi_host_libopenmpi_la_SOURCES = \
    ompi/host/openmpi/abi_check.c ompi/host/openmpi/activation.c ompi/host/openmpi/activation.h \
    ompi/host/openmpi/counter_server.c ompi/host/openmpi/finalize.c ompi/host/openmpi/module.h \
    ompi/host/openmpi/objects.c ompi/host/openmpi/peer_activation.c ompi/host/openmpi/pthreads.h \
    ompi/host/openmpi/requests.c ompi/host/openmpi/transports.c ompi/host/openmpi/variables.c
ompi_host_libopenmpi_la_CPPFLAGS = $(HOST_CPPFLAGS)
else
host_library = ompi/host/libpmpi.la
noinst_LTLIBRARIES += ompi/host/libpmpi.la
ompi_host_libpmpi_la_SOURCES = \
    ompi/host/pmpi/communicators.c ompi/host/pmpi/counter.c ompi/host/pmpi/datatypes.c \
    ompi/host/pmpi/error_strings.c ompi/host/pmpi/error_strings.h ompi/host/pmpi/lifetime.c \
    ompi/host/pmpi/lifetime.h ompi/host/pmpi/native.c ompi/host/pmpi/native.h ompi/host/pmpi/parameters.c \
    ompi/host/pmpi/requests.c ompi/host/pmpi/requests.h
ompi_host_libpmpi_la_LIBADD = -ldl
# The soname becomes libsluice-pmpi.so.0, so that the dynamic linker never gives one front end the other's engine.
ENGINE_LDFLAGS = -release pmpi -version-info 0
endif

lib_LTLIBRARIES += libsluice.la
libsluice_la_SOURCES = \
    ompi/api/close.c ompi/api/close.h ompi/api/data_access.c ompi/api/file_control.c ompi/api/file_control.h \
    ompi/api/hints.c ompi/api/hints.h ompi/api/open.c ompi/api/process.c ompi/api/profile_hooks.c \
    ompi/api/profile_hooks.h ompi/api/quiesce.c ompi/api/quiesce.h ompi/api/seek.c ompi/api/sluice_api.h \
    ompi/async/coalesce.c ompi/async/coalesce.h ompi/async/operation.c ompi/async/operation.h \
    ompi/async/rendezvous.c ompi/async/rendezvous.h ompi/async/split.c ompi/async/split.h ompi/async/tuning.h \
    ompi/collective/aggregator_map.c ompi/collective/aggregator_map.h ompi/collective/buffer_io.c \
    ompi/collective/buffer_io.h ompi/collective/buffers.c ompi/collective/buffers.h ompi/collective/collective.c \
    ompi/collective/collective.h ompi/collective/internode.c ompi/collective/internode.h ompi/collective/packet.c \
    ompi/collective/packet.h ompi/collective/policy.c ompi/collective/policy.h \
    ompi/collective/regions.c ompi/collective/regions.h ompi/collective/score.c \
    ompi/collective/score.h ompi/collective/small_write.c ompi/collective/small_write.h \
    ompi/collective/small_write_shm.c ompi/collective/small_write_shm.h ompi/collective/summary.c \
    ompi/collective/summary.h ompi/collective/tuning.h ompi/collective/two_phase.c ompi/collective/two_phase.h \
    ompi/comm/allreduce.c ompi/comm/allreduce.h ompi/comm/allreduce_shm.c ompi/comm/allreduce_shm.h \
    ompi/comm/allreduce_tree.c ompi/comm/allreduce_tree.h ompi/comm/context.h ompi/comm/context_cache.c \
    ompi/comm/context_cache.h ompi/comm/tuning.h \
    ompi/config/config.c ompi/config/config.h ompi/config/parameter_registry.c ompi/config/parameter_registry.h \
    ompi/config/select.c ompi/config/select.h \
    ompi/handle/handle.c ompi/handle/handle.h \
    ompi/host/envelope.h ompi/host/finalize_hook.h ompi/host/host.h ompi/host/launcher.h \
    ompi/host/intercept.c ompi/host/intercept.h \
    ompi/host/mpi_error.c ompi/host/mpi_error.h ompi/host/progress.c ompi/host/progress.h \
    ompi/pointer/individual_pointer.h ompi/pointer/shared_pointer.c ompi/pointer/shared_pointer.h \
    ompi/profile/record.c ompi/profile/record.h ompi/profile/record_table.c ompi/profile/record_table.h \
    ompi/profile/client.c ompi/profile/client.h ompi/profile/timeline.c ompi/profile/timeline.h \
    ompi/profile/timer.c ompi/profile/timer.h ompi/profile/tuning.h \
    ompi/storage/backend.h ompi/storage/coherence.c ompi/storage/coherence.h ompi/storage/identity.c \
    ompi/storage/identity.h ompi/storage/lock.c ompi/storage/lock.h ompi/storage/open.c ompi/storage/open.h \
    ompi/storage/sieve.c ompi/storage/sieve.h ompi/storage/transfer.c ompi/storage/transfer.h \
    ompi/transfer/bounce.c ompi/transfer/bounce.h ompi/transfer/bounce_convert.c ompi/transfer/bounce_convert.h \
    ompi/transfer/gpu_copy.c ompi/transfer/gpu_copy.h ompi/transfer/gpu_detect.c ompi/transfer/gpu_detect.h \
    ompi/transfer/access.c ompi/transfer/access.h ompi/transfer/extent_source.h ompi/transfer/independent.c \
    ompi/transfer/independent.h ompi/transfer/stagger.c ompi/transfer/stagger.h ompi/transfer/tuning.h \
    ompi/types/contents.c ompi/types/contents.h \
    ompi/types/basic_types.c ompi/types/basic_types.h ompi/types/datarep.c ompi/types/datarep.h ompi/types/decode.c \
    ompi/types/decode.h ompi/types/external32.c ompi/types/external32.h ompi/types/type_cache.c \
    ompi/types/type_cache.h ompi/types/tuning.h ompi/types/view.c ompi/types/view.h \
    ompi/write_behind/buffer.c ompi/write_behind/buffer.h ompi/write_behind/cache.c ompi/write_behind/cache.h \
    ompi/write_behind/collective_flush.c ompi/write_behind/collective_flush.h ompi/write_behind/staging.c \
    ompi/write_behind/staging.h ompi/write_behind/tuning.h ompi/write_behind/write_behind.c \
    ompi/write_behind/write_behind.h ompi/write_behind/communicators.c ompi/write_behind/communicators.h \
    ompi/write_behind/backoff.h ompi/write_behind/file_state.h \
    ompi/write_behind/write_back.c ompi/write_behind/write_back.h
libsluice_la_LDFLAGS = $(LIBRARY_LDFLAGS) $(HOST_LDFLAGS) $(ENGINE_LDFLAGS)
libsluice_la_LIBADD = $(host_library) mca/sharedfp/liblogs.la libsluice-base.la $(MPI_LIBS) -ldl
