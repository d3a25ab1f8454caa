# The tests. `make check` runs the quick rows of test/configurations; see `test/run -h`.
#   make check FULL=1                       the whole matrix
#   make check CONFIG=np2 ONLY='mpi/eof/*'  one configuration, some tests
check_PROGRAMS += test/suite
test_suite_SOURCES = test/faults/full_disk.c test/faults/inject.c test/faults/shim.h test/model/accesses.c \
    test/model/model.c test/model/model.h test/model/rng.c test/model/rng.h test/model/selfcheck.c \
    test/model/sequence.h test/model/sequences.c test/model/type_map.c test/model/type_map.h \
    test/model/views.c test/mpi/access.c test/mpi/address_space.c test/mpi/atomic.c test/mpi/coalescing.c \
    test/mpi/datareps.c test/mpi/datatypes.c test/mpi/empty.c test/mpi/eof.c test/mpi/errors.c \
    test/mpi/external32.c test/mpi/heavy/compression.c test/mpi/heavy/huge.c test/mpi/heavy/memory.c \
    test/mpi/heavy/records.c test/mpi/hints.c test/mpi/holes.c test/mpi/write_sieving.c \
    test/mpi/limits.c test/mpi/many_files.c \
    test/mpi/names.c test/mpi/nonblocking.c test/mpi/open.c test/mpi/overlay.c test/mpi/page_cache.c \
    test/mpi/permissions.c test/mpi/progress.c test/mpi/resources.c test/mpi/shared.c \
    test/mpi/shared_races.c test/mpi/side_effects.c test/mpi/size.c test/mpi/threads.c test/mpi/truncation.c \
    test/mpi/view.c test/mpi/visibility.c test/mpi/write_errors.c test/support/access.c \
    test/support/access.h test/support/alloc.c test/support/check.c test/support/data.c test/support/data.h \
    test/support/files.c test/support/files.h test/support/harness.h test/support/main.c \
    test/support/process.c test/support/process.h test/support/records.c test/support/records.h \
    test/support/route_log.c test/support/route_log.h test/support/test.h test/mpi/error_messages.c \
    test/mpi/routes/forced.c test/mpi/arguments.c test/mpi/large_counts.c
test_suite_SOURCES += test/gpu/buffers.c test/gpu/loading.c test/support/gpu.c test/support/gpu.h
test_suite_LDADD = $(MPI_LIBS) -ldl

check_PROGRAMS += test/mpi/programs/hints
test_mpi_programs_hints_LDADD = $(MPI_LIBS)

check_PROGRAMS += test/mpi/programs/killed
test_mpi_programs_killed_LDADD = $(MPI_LIBS)

check_PROGRAMS += test/mpi/programs/lifetime
test_mpi_programs_lifetime_LDADD = $(MPI_LIBS)

check_PROGRAMS += test/mpi/programs/worker_cpus
test_mpi_programs_worker_cpus_LDADD = $(MPI_LIBS)

check_PROGRAMS += test/mpi/programs/sigbus
test_mpi_programs_sigbus_LDADD = $(MPI_LIBS)

include test/sharedfp/Makefile.mk

check_PROGRAMS += contrib/examples/checkpoint
contrib_examples_checkpoint_LDADD = $(MPI_LIBS)

# Libtool builds a shared object only if it has somewhere to install it.
check_LTLIBRARIES += test/faults/shim.la
test_faults_shim_la_SOURCES = test/faults/shim.c test/faults/shim.h
test_faults_shim_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_faults_shim_la_LIBADD = -ldl

check_LTLIBRARIES += test/gpu/libcuda.la
test_gpu_libcuda_la_SOURCES = test/gpu/cuda_double.c test/gpu/cuda_double.h
test_gpu_libcuda_la_LDFLAGS = -version-info 1 -rpath /nowhere
EXTRA_DIST += test/gpu/bench.sh test/gpu/declarations.sh

include test/filesystems/Makefile.mk
include test/write_behind/Makefile.mk
include test/unit/Makefile.mk

EXTRA_DIST += test/run test/configurations test/support/exchange.hints test/mpi/hints_file.sh \
    test/mpi/affinity.sh test/mpi/finalize.sh test/mpi/sessions.sh test/mpi/kill.sh test/mpi/ompi_info.sh test/mpi/selection.sh test/mpi/sigbus.sh test/faults/small-disk \
    contrib/build contrib/cluster contrib/packages contrib/quickstart contrib/test
EXTRA_DIST += test/preload test/tools/info.sh test/support/hydra-mpirun \
    test/support/launcher-settings test/support/run-cases test/runner/layers.sh test/runner/rules.sh
CLEANFILES += test/environment

if HAVE_CMOCKA
have_cmocka = yes
else
have_cmocka = no
endif

test/environment: Makefile
	$(AM_V_GEN)$(MKDIR_P) test && printf "export %s='%s'\n" SLUICE '$(abs_builddir)/sluice' \
	    SLUICE_BUILD '$(abs_builddir)' SLUICE_SOURCE '$(abs_srcdir)' SLUICE_HAVE_CMOCKA $(have_cmocka) \
	    SLUICE_FRONT_END $(FRONT_END) SLUICE_HOST_NAME '$(HOST_NAME)' SLUICE_LAUNCHER '$(MPIRUN)' \
	    MPIRUN '$(if $(OMPI_INFO),$(MPIRUN),$(abs_srcdir)/test/support/hydra-mpirun)' MPICC '$(MPICC)' OMPI_INFO '$(OMPI_INFO)' \
	    LD_RUN_PATH '$(subst $() ,:,$(patsubst -L%,%,$(filter -L%,$(MPI_LIBS))))' >$@

.PHONY: check-programs
# `all` runs a make of its own, which would race with this one for the library.
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_LTLIBRARIES) test/environment

check-local: test/environment
	@$(srcdir)/test/run $(if $(FULL),-f) $(if $(CONFIG),-c '$(CONFIG)') $(foreach name,$(ONLY),'$(name)')

clean-local:
	rm -rf test/logs
