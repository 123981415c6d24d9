! Crashes in a module procedure, called from a parallel region.
module solver
  implicit none
  real, pointer, volatile :: field(:) => null()
contains
  subroutine relax(i)
    integer, intent(in) :: i
    field(i) = 1 ! CRASH
  end subroutine relax
end module solver

program climate
  use solver
  implicit none
  !$omp parallel num_threads(1) ! REGION
  call relax(1)
  !$omp end parallel
end program climate
