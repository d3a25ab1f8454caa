# One Makefile for the tree. Each directory adds its targets in its own Makefile.mk.
ACLOCAL_AMFLAGS = -I m4
BASE_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_CPPFLAGS = $(BASE_CPPFLAGS) $(MPI_CPPFLAGS)
HOST_CPPFLAGS = $(AM_CPPFLAGS) $(OMPI_INTERNAL_CPPFLAGS)
AM_CFLAGS = -std=gnu23 -pthread -fvisibility=hidden $(WARNINGS)

componentdir = $(pkglibdir)

bin_SCRIPTS =
noinst_SCRIPTS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
component_LTLIBRARIES =
pkglibexec_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = autogen.sh LICENSE CHANGELOG.md

include opal/Makefile.mk
include ompi/Makefile.mk
include mca/Makefile.mk
include tools/Makefile.mk
include test/Makefile.mk
include contrib/Makefile.mk
