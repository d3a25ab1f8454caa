! log_f08 FILE: the ranks write one line each, in order, and read them back with a nonblocking call.
!   mpifort log_f08.f90 -o log_f08 && sluice run mpirun -np 4 ./log_f08 log.txt
program lines
    use mpi_f08
    implicit none
    type(MPI_File) :: file
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: rank, count
    character(len=4096) :: name
    character(len=16) :: line
    character(len=16), asynchronous :: actual

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call get_command_argument(1, name)
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)
    call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)

    write (line, '(a, i11, a)') 'rank', rank, new_line('a')
    call MPI_File_write_ordered(file, line, len(line), MPI_CHARACTER, MPI_STATUS_IGNORE)

    call MPI_File_iread_at(file, int(rank, MPI_OFFSET_KIND) * len(line), actual, len(actual), MPI_CHARACTER, request)
    call MPI_Wait(request, status)
    call MPI_Get_count(status, MPI_CHARACTER, count)
    if (count /= len(line) .or. actual /= line) error stop 'the line read differs from the line written'

    call MPI_File_close(file)
    call MPI_Finalize()
end program
