# The unit tests. The library hides most of its symbols, so they link its objects themselves.
if HAVE_CMOCKA
UNIT_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) -DBUILD_TREE='"$(abs_builddir)"'
UNIT_LIBS = test/unit/support/libunit.la $(MPI_LIBS)

check_LTLIBRARIES += test/unit/support/libunit.la
test_unit_support_libunit_la_SOURCES = mca/fs/lustre/striping.c test/filesystems/lov.c \
    test/unit/simulation/calls.c test/unit/simulation/report.c test/unit/simulation/simulation.h \
    test/unit/simulation/traffic.c test/unit/support/tree.c test/unit/support/tree.h \
    test/unit/support/unit.c test/unit/support/unit.h
test_unit_support_libunit_la_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_support_libunit_la_LIBADD = $(libsluice_la_OBJECTS) $(libsluice_la_LIBADD) $(CMOCKA_LIBS)
if FRONT_END_MCA
test_unit_support_libunit_la_LIBADD += -lopen-pal
endif
test_unit_support_libunit_la_DEPENDENCIES = libsluice.la

check_PROGRAMS += test/unit/copies test/unit/external32 test/unit/frameworks test/unit/sigbus test/unit/hints_file \
    test/unit/layouts test/unit/packets test/unit/file_domains test/unit/scale test/unit/settings \
    test/unit/striping test/unit/uring
test_unit_copies_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_copies_LDADD = $(UNIT_LIBS)
test_unit_external32_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_external32_LDADD = $(UNIT_LIBS)
test_unit_frameworks_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_frameworks_LDADD = $(UNIT_LIBS)
test_unit_sigbus_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_sigbus_LDADD = $(UNIT_LIBS)
test_unit_hints_file_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_hints_file_LDADD = $(UNIT_LIBS)
test_unit_layouts_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_layouts_LDADD = $(UNIT_LIBS)
test_unit_packets_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_packets_LDADD = $(UNIT_LIBS)
test_unit_file_domains_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_file_domains_LDADD = $(UNIT_LIBS)
test_unit_scale_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_scale_LDADD = $(UNIT_LIBS)
test_unit_settings_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_settings_LDADD = $(UNIT_LIBS)
test_unit_striping_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_striping_LDADD = $(UNIT_LIBS)
test_unit_uring_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_uring_LDADD = $(UNIT_LIBS)

# It includes the source under test, and needs neither the library nor MPI.
check_PROGRAMS += test/unit/allreduce
test_unit_allreduce_CPPFLAGS = $(UNIT_CPPFLAGS)
test_unit_allreduce_LDADD = $(CMOCKA_LIBS)

# Plug-ins for the loader to take or refuse.
check_LTLIBRARIES += test/unit/support/good.la test/unit/support/outdated.la test/unit/support/foreign.la
test_unit_support_good_la_SOURCES = test/unit/support/plugin.c
test_unit_support_good_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_unit_support_outdated_la_SOURCES = test/unit/support/plugin.c
test_unit_support_outdated_la_CPPFLAGS = $(AM_CPPFLAGS) -DABI=0
test_unit_support_outdated_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_unit_support_foreign_la_SOURCES = test/unit/support/plugin.c
test_unit_support_foreign_la_CPPFLAGS = $(AM_CPPFLAGS) -DSYMBOL=something_else
test_unit_support_foreign_la_LDFLAGS = -module -avoid-version -rpath /nowhere
endif
