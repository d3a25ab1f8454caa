test_suite_SOURCES += test/write_behind/buffering.c test/write_behind/signals.c

check_PROGRAMS += test/write_behind/steps
test_write_behind_steps_LDADD = $(MPI_LIBS)

EXTRA_DIST += test/write_behind/common test/write_behind/activation.sh test/write_behind/lifetime.sh \
    test/write_behind/staging.sh
