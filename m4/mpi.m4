# Finds the MPI library through its mpicc, and picks the front end: mca where it can be built, and else preload.
AC_DEFUN([SLUICE_MPI], [
AC_ARG_WITH([mpi], AS_HELP_STRING([--with-mpi=DIR], [the MPI library under DIR (default: that of mpicc)]))
AC_ARG_WITH([front-end], AS_HELP_STRING([--with-front-end=mca|preload],
    [a plug-in for Open MPI, or a preloaded library for any MPI (default: mca if it can be built)]))
AC_ARG_VAR([MPICC], [the MPI compiler wrapper, such as mpicc_abi])
AS_CASE([$with_front_end], [""|mca|preload], [],
    [AC_MSG_ERROR([--with-front-end is $with_front_end; expected mca or preload])])
AS_CASE([$with_mpi], [""|yes], [mpi_path=$PATH], [mpi_path=$with_mpi/bin])
# --with-mpi=DIR takes precedence over an MPICC that names another library's wrapper.
AS_CASE([$with_mpi], [""|yes], [], [MPICC=${MPICC@%:@@%:@*/}; test -f "$mpi_path/$MPICC" || MPICC=])
AC_PATH_PROGS([MPICC], [${MPICC:-mpicc mpicc.openmpi mpicc.mpich}], [], [$mpi_path])
AS_IF([test -z "$MPICC"],
    [AC_MSG_ERROR([no mpicc in $mpi_path: install the package libopenmpi-dev, or give --with-mpi=DIR])])
mpi_path=$(dirname "$MPICC")

mca_obstacle="this is not Open MPI"
AS_IF(["$MPICC" --showme:version 2>&1 | grep -q 'Open MPI [[0-9]]'], [SLUICE_OPEN_MPI], [SLUICE_OTHER_MPI])
AS_IF([test "$with_front_end" = mca && test -n "$mca_obstacle"],
    [AC_MSG_ERROR([cannot build the mca front end for $MPICC: $mca_obstacle])])
AS_IF([test "$with_front_end" = preload], [FRONT_END=preload front_end_reason=" (as requested)"],
    [test -n "$mca_obstacle"], [FRONT_END=preload front_end_reason=" ($mca_obstacle)"], [FRONT_END=mca])
SLUICE_PRELOAD
AM_CONDITIONAL([FRONT_END_MCA], [test $FRONT_END = mca])
AC_SUBST([FRONT_END])
AC_SUBST([HOST_NAME])
AC_SUBST([HOST_VERSION])
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])
])

# MPICH and its derivatives, and any library of the standard ABI.
AC_DEFUN([SLUICE_OTHER_MPI], [
mpi_command=$("$MPICC" -show 2>/dev/null) || AC_MSG_ERROR([$MPICC -show failed: give --with-mpi=DIR])
for flag in $(echo "$mpi_command" | tr -d '"'); do
    AS_CASE([$flag], [-I/usr/include], [],
        [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem ${flag@%:@-I}"],
        [-D*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $flag"],
        [-L*], [MPI_LIBS="$MPI_LIBS $flag -Wl,-rpath,${flag@%:@-L}"],
        [-l*], [MPI_LIBS="$MPI_LIBS $flag"])
done
mpi_suffix=$(basename "$MPICC" | sed -n 's/^mpicc\./\./p')
AC_PATH_PROGS([MPIRUN], [mpiexec$mpi_suffix mpirun$mpi_suffix], [], [$mpi_path])
AS_IF([test -z "$MPIRUN"], [AC_MSG_ERROR([no mpiexec or mpirun in $mpi_path: name a launcher with MPIRUN=PATH])])

expand_macro() { printf '@%:@include <mpi.h>\nvalue: %s\n' "$[1]" | $CC $MPI_CPPFLAGS -E -P - | sed -n 's/^value: //p' | tr -d '" '; }
HOST_NAME=MPICH HOST_VERSION=$(expand_macro MPICH_VERSION)
AS_IF([test "$(expand_macro MPI_ABI_VERSION)" != MPI_ABI_VERSION],
    [HOST_NAME="MPI ABI" HOST_VERSION=$(expand_macro "MPI_ABI_VERSION . MPI_ABI_SUBVERSION")],
    [test "$HOST_VERSION" = MPICH_VERSION],
    [AC_MSG_ERROR([$MPICC is not of Open MPI, of the MPICH family or of the standard ABI])])
])

# What the preload front end needs. The linters read its sources in a build of either front end.
AC_DEFUN([SLUICE_PRELOAD], [
saved_LIBS=$LIBS
LIBS="$MPI_LIBS $LIBS"
AC_MSG_CHECKING([for the soname of the MPI library])
AC_LINK_IFELSE([AC_LANG_CALL([], [PMPI_Init])],
    [mpi_soname=$($OBJDUMP -p conftest$EXEEXT | sed -En 's/^ *NEEDED *(libmpi(ch|_abi)?\.so.*)/\1/p' | head -n 1)])
AC_MSG_RESULT([${mpi_soname:-none}])
AS_IF([test "$FRONT_END$mpi_soname" = preload], [AC_MSG_ERROR([cannot link a shared MPI library with$MPI_LIBS])])
AC_CHECK_FUNCS([PMPI_File_c2f PMPI_File_toint PMPI_Request_get_status_all PMPIX_File_create_errhandler_x])
LIBS=$saved_LIBS
AS_IF([test $FRONT_END = preload],
    [AC_DEFINE([SLUICE_PRELOAD_FRONT_END], [1], [Defined if the preload front end is built.])])
AC_DEFINE_UNQUOTED([MPI_SONAME], ["$mpi_soname"], [The MPI library that the preload front end serves.])
AC_DEFINE_UNQUOTED([MPI_DESCRIPTION], ["$HOST_NAME $HOST_VERSION"], [Its name and version.])
AC_DEFINE_UNQUOTED([OMPI_SYSCONFDIR], ["$OMPI_SYSCONFDIR"], [The directory of Open MPI's parameter file.])
AC_DEFINE_UNQUOTED([OMPI_PKGLIBDIR], ["$OMPI_PKGLIBDIR"], [The directory of Open MPI's own components.])
])
