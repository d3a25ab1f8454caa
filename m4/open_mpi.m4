# Describes Open MPI, through its mpicc and ompi_info. Clears mca_obstacle if the mca front end can be built.
AC_DEFUN([SLUICE_OPEN_MPI], [
AC_PATH_PROG([OMPI_INFO], [ompi_info], [], [$mpi_path])
AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [], [$mpi_path])
AS_IF([test -z "$OMPI_INFO" || test -z "$MPIRUN"],
    [AC_MSG_ERROR([no ompi_info or mpirun in $mpi_path: install the package openmpi-bin])])

ompi_path() { "$OMPI_INFO" --parsable --path "$[1]" | sed -n "s/^path:$[1]://p"; }
HOST_NAME="Open MPI" HOST_VERSION=$("$OMPI_INFO" --parsable | sed -n 's/^ompi:version:full://p')
AS_CASE([$HOST_VERSION], [4.1.*|5.0.*], [], [6.0.*],
    [AC_DEFINE([HAVE_MCA_IO_3], [1], [Defined if Open MPI's io, fcoll and sharedfp frameworks are of version 3.])],
    [AC_MSG_ERROR([Sluice needs Open MPI 4.1, 5.0 or 6.0, and $MPICC is of $HOST_VERSION])])
AC_SUBST([OMPI_PKGLIBDIR], [$(ompi_path pkglibdir)])
AC_SUBST([OMPI_SYSCONFDIR], [$(ompi_path sysconfdir)])

# Sluice must load into another version of Open MPI, to say that it cannot serve there. So it reaches
# libopen-pal, whose name differs, through libmpi alone, and binds its functions only when it calls them.
AC_SUBST([HOST_LDFLAGS], [-Wl,-z,lazy])

# As system headers, so that our warnings do not apply to them. The internal ones have a variable of their own.
for dir in $("$MPICC" --showme:incdirs) "$(ompi_path incdir)/openmpi"; do
    AS_IF([test "$dir" = /usr/include], [],
        [test -f "$dir/mpi.h"], [MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $dir"],
        [OMPI_INTERNAL_CPPFLAGS="$OMPI_INTERNAL_CPPFLAGS -isystem $dir"])
done
# From 5.0 they include PMIx's, which are elsewhere if Open MPI did not bring its own.
AS_CASE([$HOST_VERSION], [4.*], [], [for flag in $($PKG_CONFIG --cflags-only-I pmix 2>/dev/null); do
    OMPI_INTERNAL_CPPFLAGS="$OMPI_INTERNAL_CPPFLAGS -idirafter ${flag@%:@-I}"
done])
AC_SUBST([OMPI_INTERNAL_CPPFLAGS])
MPI_LIBS=$("$MPICC" --showme:link)

saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS $OMPI_INTERNAL_CPPFLAGS"
AC_PREPROC_IFELSE([AC_LANG_SOURCE([[@%:@include "ompi_config.h"]])], [mca_obstacle=
    SLUICE_THREAD_HEADERS], [mca_obstacle="Open MPI was built without --with-devel-headers"])
CPPFLAGS=$saved_CPPFLAGS
])

# Debian's Open MPI 5.0 lacks three headers that the others include. ompi/host/openmpi/pthreads.h stands in for them.
AC_DEFUN([SLUICE_THREAD_HEADERS], [
AC_MSG_CHECKING([whether Open MPI's internal headers are complete])
AC_PREPROC_IFELSE([AC_LANG_SOURCE([[@%:@include "ompi/mca/io/io.h"]])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no: supplying those for threads])
    OMPI_INTERNAL_CPPFLAGS="$OMPI_INTERNAL_CPPFLAGS -idirafter $ac_pwd/missing-headers"
    m4_foreach_w([part], [mutex threads tsd], [
        AC_CONFIG_LINKS([missing-headers/opal/mca/threads/pthreads/threads_pthreads_]part[.h:ompi/host/openmpi/pthreads.h])])])
])
