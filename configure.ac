AC_INIT([Sluice], [0.2.0], [], [sluice])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static dlopen])
PKG_PROG_PKG_CONFIG

AC_DEFINE([SLUICE_MAJOR], m4_bpatsubst(AC_PACKAGE_VERSION, [\..*]), [First part of the version.])
AC_DEFINE([SLUICE_MINOR], m4_bpatsubst(AC_PACKAGE_VERSION, [^[0-9]*\.\|\.[0-9]*$]), [Second part.])
AC_DEFINE([SLUICE_PATCH], m4_bpatsubst(AC_PACKAGE_VERSION, [.*\.]), [Third part.])

AC_PROG_CPP
SLUICE_MPI
SLUICE_COMPILER
SLUICE_CLIENTS

AC_CHECK_LIB([ltdl], [lt_dlopenadvise], [AC_SUBST([LTDL_LIBS], [-lltdl])],
    [AC_MSG_ERROR([libltdl is missing: install the package libltdl-dev])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2], [],
    [AC_MSG_ERROR([hwloc 2 is missing: install the package libhwloc-dev])])
PKG_CHECK_MODULES([URING], [liburing], [have_uring=yes],
    [AC_MSG_WARN([no fbtl uring without the package liburing-dev])])
AM_CONDITIONAL([HAVE_URING], [test "$have_uring" = yes])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
    [AC_MSG_WARN([no unit tests without the package libcmocka-dev])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors]))
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
echo "Sluice will serve $HOST_NAME $HOST_VERSION through its $FRONT_END front end$front_end_reason."
