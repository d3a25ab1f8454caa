# Requires GCC 16. Open MPI 5.0 comes with Debian 13, whose packages are built with GCC 14: there that will do
# for the mca front end.
AC_DEFUN([SLUICE_COMPILER], [
AS_CASE([$FRONT_END:$HOST_VERSION], [mca:5.*], [oldest_gcc=14], [oldest_gcc=16])
AC_MSG_CHECKING([for GCC $oldest_gcc or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[_Static_assert(__GNUC__ >= $oldest_gcc, "");]])], [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([Sluice needs GCC $oldest_gcc or later, and $CC is not: name one with CC=PROGRAM])])
])
