! usage: stop HOW
! Rank 1 ends at the line marked HOW.
program stopping
  use mpi
  implicit none
  character(16) :: how
  integer :: rank, error, cells(2)
  real, volatile :: nought = 0

  call get_command_argument(1, how)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  if (rank == 1) then
    if (how == 'stop') stop ! stop
    if (how == 'error-stop') error stop 3 ! error-stop
    if (how == 'bounds') cells(len_trim(how)) = 1 ! bounds
    if (how == 'trap') nought = 1 / nought ! trap
    if (how == 'abort') call MPI_Abort(MPI_COMM_WORLD, 7, error) ! abort
    if (how == 'bad-rank') call MPI_Send(cells, 2, MPI_INTEGER, 99, 5, MPI_COMM_WORLD, error) ! bad-rank
  end if
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
