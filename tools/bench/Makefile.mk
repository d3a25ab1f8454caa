# The workloads of `sluice bench`: one harness, and a table of benchmarks for each client library.
bench_harness = tools/bench/bench.h tools/bench/harness.c tools/bench/events.c tools/bench/data.c \
    tools/bench/posix.c tools/bench/measure.c tools/bench/patterns.c tools/bench/calls.c
noinst_LTLIBRARIES += tools/bench/libharness.la
tools_bench_libharness_la_SOURCES = $(bench_harness)
bench_libraries = tools/bench/libharness.la $(MPI_LIBS)

pkglibexec_PROGRAMS += sluice-bench
sluice_bench_SOURCES = tools/bench/main.c tools/bench/benchmarks_mpi.c tools/bench/records.c \
    tools/bench/overlap.c
sluice_bench_LDADD = $(bench_libraries)

# `sluice bench --peer` builds these with another MPI's compiler.
benchsourcedir = $(pkgdatadir)/bench
benchsource_DATA = $(bench_harness) $(sluice_bench_SOURCES)

pkglibexec_PROGRAMS += sluice-bench-gpu
sluice_bench_gpu_SOURCES = tools/bench/benchmarks_gpu.c
sluice_bench_gpu_LDADD = $(bench_libraries) -ldl

if HAVE_HDF5
pkglibexec_PROGRAMS += sluice-bench-hdf5
sluice_bench_hdf5_SOURCES = tools/bench/main.c tools/bench/benchmarks_hdf5.c
sluice_bench_hdf5_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
sluice_bench_hdf5_LDADD = $(HDF5_LIBS) $(bench_libraries)
endif

if HAVE_PNETCDF
pkglibexec_PROGRAMS += sluice-bench-pnetcdf
sluice_bench_pnetcdf_SOURCES = tools/bench/main.c tools/bench/benchmarks_pnetcdf.c
sluice_bench_pnetcdf_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CFLAGS)
sluice_bench_pnetcdf_LDADD = $(PNETCDF_LIBS) $(bench_libraries)
endif

if HAVE_NETCDF
pkglibexec_PROGRAMS += sluice-bench-netcdf4
sluice_bench_netcdf4_SOURCES = tools/bench/main.c tools/bench/benchmarks_netcdf4.c
sluice_bench_netcdf4_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CFLAGS)
sluice_bench_netcdf4_LDADD = $(NETCDF_LIBS) $(bench_libraries)
endif

# Loaded with ctypes.
benchmoduledir = $(pkglibexecdir)
benchmodule_LTLIBRARIES = sluice-bench-python.la
sluice_bench_python_la_SOURCES = tools/bench/benchmarks_python.c
sluice_bench_python_la_LDFLAGS = -module -avoid-version
sluice_bench_python_la_LIBADD = $(bench_libraries)

benchdriverdir = $(toolsdir)/bench
dist_benchdriver_DATA = tools/sluice_tools/bench/__init__.py tools/sluice_tools/bench/__main__.py \
    tools/sluice_tools/bench/chart.py tools/sluice_tools/bench/implementations.py \
    tools/sluice_tools/bench/events.py tools/sluice_tools/bench/job.py \
    tools/sluice_tools/bench/options.py \
    tools/sluice_tools/bench/progress.py tools/sluice_tools/bench/results.py \
    tools/sluice_tools/bench/benchmarks.py tools/sluice_tools/bench/series.py \
    tools/sluice_tools/bench/table.py

benchworkloaddir = $(benchdriverdir)/workloads
dist_benchworkload_DATA = tools/sluice_tools/bench/workloads/__init__.py \
    tools/sluice_tools/bench/workloads/harness.py tools/sluice_tools/bench/workloads/h5py_workloads.py \
    tools/sluice_tools/bench/workloads/lammps_workloads.py tools/sluice_tools/bench/workloads/mpi4py_workloads.py \
    tools/sluice_tools/bench/workloads/petsc_workloads.py

EXTRA_DIST += test/tools/bench.sh
