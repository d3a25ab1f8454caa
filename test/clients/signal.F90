! Rank 1 reads what rank 0 has written before a message, and then overwrites it. -DF08 selects mpi_f08.
program signal
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_File) :: file
#else
  use mpi
  implicit none
  integer :: file
#endif
  integer :: rank, value, error
  integer(MPI_OFFSET_KIND), parameter :: offset = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error)
  value = 7 * (1 - rank)
  if (rank == 0) then
    call MPI_File_write_at(file, offset, value, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    inquire (file='data', size=value)
    if (value /= 0) error stop 'the write was not buffered'
    call MPI_Send(rank, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
  else
    call MPI_Recv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_File_read_at(file, offset, value, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    if (value /= 7) error stop 'the write is not visible after MPI_Recv'
    call MPI_File_write_at(file, offset, rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_File_read_at(file, offset, value, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  if (value /= 1) error stop 'the later write is not visible after MPI_Barrier'
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
