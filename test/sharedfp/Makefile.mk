# It overrides functions of the C library, for Sluice's libraries too.
check_PROGRAMS += test/sharedfp/appender
test_sharedfp_appender_LDFLAGS = -export-dynamic
test_sharedfp_appender_LDADD = $(MPI_LIBS)

check_PROGRAMS += test/sharedfp/fuzzer
test_sharedfp_fuzzer_SOURCES = test/sharedfp/fuzzer.c $(recovery_sources)
test_sharedfp_fuzzer_LDADD = mca/sharedfp/liblogs.la libsluice-base.la

check_PROGRAMS += test/sharedfp/counter_server
test_sharedfp_counter_server_SOURCES = test/sharedfp/counter_server.c $(counter_server_sources)
test_sharedfp_counter_server_CPPFLAGS = $(AM_CPPFLAGS)
test_sharedfp_counter_server_LDADD = libsluice-base.la

check_PROGRAMS += test/mpi/programs/error_string
test_mpi_programs_error_string_LDADD = $(MPI_LIBS)
EXTRA_DIST += test/mpi/error_string.sh

test_suite_SOURCES += test/mpi/shared_limits.c

EXTRA_DIST += test/sharedfp/addproc.sh test/sharedfp/common test/sharedfp/fuzz.sh test/sharedfp/lockedfile.sh \
    test/sharedfp/logs.sh test/sharedfp/recover.sh test/sharedfp/unclosed.sh test/sharedfp/counter_server.sh \
    test/sharedfp/nodes.sh test/sharedfp/progress.sh
