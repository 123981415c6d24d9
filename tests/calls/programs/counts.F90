! The calls of counts.c, through mpif.h (-DHEADER), use mpi (-DMODULE) or use mpi_f08 (-DF08).
module messages
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
contains
  subroutine post(peer, tag)
    integer, intent(in) :: peer, tag
    integer :: e
#ifdef F08
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    call MPI_Isend(tag, 1, MPI_INTEGER, peer, tag, MPI_COMM_WORLD, request, e) ! POST
    call MPI_Wait(request, MPI_STATUS_IGNORE, e) ! WAIT
  end subroutine post

  subroutine swap(peer, tag)
    integer, intent(in) :: peer, tag
    integer :: item, e
    item = 0
    call MPI_Sendrecv_replace(item, 1, MPI_INTEGER, peer, tag, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e) ! SWAP
  end subroutine swap
end module messages

program counts
  use messages
  use omp_lib
  implicit none
  integer :: provided, rank, e, i, item, total, totals(2)

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, e) ! INIT
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  do i = 1, 3
    call MPI_Barrier(MPI_COMM_WORLD, e) ! BARRIER
  end do

  !$omp parallel num_threads(2) private(i) ! REGION
  do i = 1, 4
    call swap(1 - rank, omp_get_thread_num())
  end do
  !$omp single
  do i = 0, 4
    !$omp task ! OUTER
    !$omp task ! INNER
    call post(1 - rank, 10 + i)
    !$omp end task
    call post(1 - rank, 20 + i)
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel

  total = 0
  do i = 1, 10
    call MPI_Recv(item, 1, MPI_INTEGER, 1 - rank, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e) ! RECEIVE
    total = total + item
  end do
  call MPI_Allgatherv(total, 1, MPI_INTEGER, totals, [1, 1], [0, 1], MPI_INTEGER, MPI_COMM_WORLD, e) ! GATHER
  call MPI_Finalize(e) ! FINALIZE
  if (sum(totals) /= 340) error stop
end program counts
