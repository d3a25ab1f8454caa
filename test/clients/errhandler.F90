! errhandler FILE: a Fortran error handler receives the file's handle and the error class, with the module mpi or,
! if F08 is defined, mpi_f08.
#ifdef F08
#define MODULE mpi_f08
#define HANDLE(kind) type(kind)
#else
#define MODULE mpi
#define HANDLE(kind) integer
#endif
module error_log
    use MODULE
    implicit none
    HANDLE(MPI_File) :: last_file
    integer :: call_count = 0, last_code
contains
    subroutine record_error(file, code)
        HANDLE(MPI_File) :: file
        integer :: code
        call_count = call_count + 1
        last_file = file
        last_code = code
    end subroutine
end module

program errhandler
    use error_log
    implicit none
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Errhandler) :: handler
    integer :: error, ignored, buffer(1)
    character(len=4096) :: name

    call MPI_Init(ignored)
    call get_command_argument(1, name)
    call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, ignored)
    call MPI_File_create_errhandler(record_error, handler, ignored)
    call MPI_File_set_errhandler(file, handler, ignored)
    call MPI_Errhandler_free(handler, ignored)
    call MPI_File_read(file, buffer, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    if (error /= MPI_ERR_ACCESS) error stop 'MPI_File_read did not return MPI_ERR_ACCESS'
    if (call_count /= 1 .or. last_code /= error .or. last_file /= file) error stop 'the handler has other arguments'
    call MPI_File_close(file, ignored)
    if (file /= MPI_FILE_NULL) error stop 'the closed handle is not MPI_FILE_NULL'
    call MPI_Finalize(ignored)
end program
