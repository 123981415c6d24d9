! Pi as the integral of 4 / (1 + x^2) from 0 to 1, by the midpoint rule. Each rank takes a block of
! the intervals, and its threads share that.
!
!   pi          checks the result
!   pi --bug    the last rank's last thread reports its progress through a null pointer, halfway
module quadrature
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use omp_lib
  implicit none
  integer(int64), parameter :: rounds = 100, intervals_per_round = 10000
  integer(int64) :: evaluations = 0
  !$omp threadprivate(evaluations)
contains
  real(real64) function curve(x)
    real(real64), intent(in) :: x
    evaluations = evaluations + 1
    curve = 4 / (1 + x * x)
  end function

  ! The threads go in step, so that `progress` means the same for all.
  subroutine integrate(rank, ranks, progress, area)
    integer, intent(in) :: rank, ranks
    integer(int64), pointer, intent(in) :: progress
    real(real64), intent(out) :: area
    integer :: thread, threads
    integer(int64) :: i, first, share
    real(real64) :: x, width
    area = 0
    !$omp parallel private(thread, threads, i, first, share, x, width) reduction(+:area)
    thread = omp_get_thread_num()
    threads = omp_get_num_threads()
    share = rounds * intervals_per_round
    first = (int(rank, int64) * threads + thread) * share
    width = 1 / real(share * threads * ranks, real64)
    do i = first, first + share - 1
      x = (real(i, real64) + 0.5_real64) * width
      area = area + curve(x) * width
      if (mod(evaluations, intervals_per_round) /= 0) cycle
      !$omp barrier
      if (thread == threads - 1 .and. evaluations >= share / 2) progress = evaluations ! FAULT
      !$omp barrier
    end do
    !$omp end parallel
  end subroutine
end module

program main
  use mpi_f08
  use quadrature
  implicit none
  integer :: level, rank, ranks, threads
  integer(int64), pointer :: progress
  real(real64) :: pi
  character(len=16) :: argument

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_command_argument(1, argument)

  ! The blocks are laid out for teams of one size.
  threads = omp_get_max_threads()
  call MPI_Allreduce(MPI_IN_PLACE, threads, 1, MPI_INTEGER, MPI_MIN, MPI_COMM_WORLD)
  call omp_set_dynamic(.false.)
  call omp_set_num_threads(threads)

  nullify(progress)
  if (argument /= '--bug' .or. rank /= ranks - 1) allocate(progress)
  call integrate(rank, ranks, progress, pi)
  call MPI_Allreduce(MPI_IN_PLACE, pi, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f12.10)', 'pi = ', pi
  call MPI_Finalize()
  if (abs(pi - acos(-1.0_real64)) > 1e-9_real64) stop 1
end program
