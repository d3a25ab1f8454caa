! table_mpi FILE: each rank writes one column of a table, and reads back the next rank's.
!   mpifort table_mpi.f90 -o table_mpi && sluice run mpirun -np 4 ./table_mpi table.dat
program table
    use mpi
    implicit none
    integer, parameter :: rows = 1000
    integer :: rank, rank_count, next_rank, file, column_type, i, error, column(rows)
    character(len=4096) :: name

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, rank_count, error)
    call get_command_argument(1, name)
    call MPI_Type_vector(rows, 1, rank_count, MPI_INTEGER, column_type, error)
    call MPI_Type_commit(column_type, error)
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, error)

    column = [(i * rank_count + rank, i = 0, rows - 1)]
    call open_column(rank, MPI_MODE_CREATE + MPI_MODE_WRONLY)
    call MPI_File_write_all(file, column, rows, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)

    next_rank = mod(rank + 1, rank_count)
    call open_column(next_rank, MPI_MODE_RDONLY)
    call MPI_File_read_all(file, column, rows, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    if (any(column /= [(i * rank_count + next_rank, i = 0, rows - 1)])) error stop 'wrong values'
    call MPI_Finalize(error)
contains
    subroutine open_column(column_index, mode)
        integer, intent(in) :: column_index, mode
        call MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, file, error)
        call MPI_File_set_view(file, 4_MPI_OFFSET_KIND * column_index, MPI_INTEGER, column_type, 'native', &
                               MPI_INFO_NULL, error)
    end subroutine
end program
