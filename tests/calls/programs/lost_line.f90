! Rank 0 waits for a message that never comes. No argument of the marked calls needs a temporary.
module steps
  use mpi
contains
  subroutine finish(request)
    integer :: request, error, status(MPI_STATUS_SIZE)
    print *, request
    call MPI_Wait(request, status, error) ! WAIT
    print *, request
  end subroutine finish

  subroutine meet(comm)
    integer :: comm, error
    print *, comm
    call MPI_Barrier(comm, error) ! BARRIER
    print *, comm
  end subroutine meet
end module steps

program lost_line
  use steps
  integer :: rank, error, value, request
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Irecv(value, 1, MPI_INTEGER, 1, 5, MPI_COMM_WORLD, request, error)
    call finish(request)
  end if
  call meet(MPI_COMM_WORLD)
  call MPI_Finalize(error)
end program lost_line
