#include "hybrid.f90"

program api
  use mpi
  use hybrid
  implicit none
  integer :: rank, e
  character(len=100) :: label

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  write (label, '(a, i0)') 'step ', 1200
  call hybrid_phase(label)
  call MPI_Barrier(MPI_COMM_WORLD, e)
  if (rank == 1) call hybrid_snapshot()
  call MPI_Barrier(MPI_COMM_WORLD, e)
  call MPI_Finalize(e)
  print '(a)', 'done'
end program api
