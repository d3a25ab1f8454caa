# Finds the libraries that do their I/O through MPI. Sluice needs none; they add rows to `sluice bench`.

# SLUICE_HAS_ONE_MPI(ACTION): runs ACTION unless conftest loads two MPI libraries, as with a client built for another.
AC_DEFUN([SLUICE_HAS_ONE_MPI], [
AS_IF([test "$(ldd conftest$EXEEXT | grep -Ec 'libmpi(ch|_abi)?\.so')" -le 1], [$1])])

# SLUICE_CLIENT(PREFIX, pkg-config modules, a function that only the parallel build has, Debian package)
AC_DEFUN([SLUICE_CLIENT], [
AC_ARG_WITH(m4_tolower([$1]), AS_HELP_STRING([--without-]m4_tolower([$1]), [build nothing that uses $1]))
have_client=no
AS_IF([test "$[with_]m4_tolower([$1])" != no], [
    for module in $2; do
        PKG_CHECK_EXISTS([$module], [break])
    done
    PKG_CHECK_MODULES([$1], [$module], [
        saved_LIBS=$LIBS
        LIBS="-Wl,--no-as-needed $$1_LIBS $MPI_LIBS $LIBS"
        AC_MSG_CHECKING([for a parallel $1 that uses this MPI library])
        AC_LINK_IFELSE([AC_LANG_CALL([], [$3])], [SLUICE_HAS_ONE_MPI([have_client=yes])])
        AC_MSG_RESULT([$have_client])
        LIBS=$saved_LIBS], [:])
    AS_IF([test "$have_client" = no], [AC_MSG_WARN([no $1 benchmark rows without the package $4])])])
AM_CONDITIONAL([HAVE_$1], [test "$have_client" = yes])
])

AC_DEFUN([SLUICE_CLIENTS], [
SLUICE_CLIENT([HDF5], [hdf5-openmpi hdf5], [H5Pset_fapl_mpio], [libhdf5-openmpi-dev])
SLUICE_CLIENT([PNETCDF], [pnetcdf], [ncmpi_create], [libpnetcdf-dev])
SLUICE_CLIENT([NETCDF], [netcdf-mpi netcdf], [nc_create_par], [libnetcdf-mpi-dev])
# Debian's netcdf-mpi.pc has the serial library's include directory.
AS_IF([test "$have_client" = yes], [NETCDF_CFLAGS="-isystem $($PKG_CONFIG --variable=prefix $module)/include $NETCDF_CFLAGS"])
])
