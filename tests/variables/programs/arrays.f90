! Fortran's own kinds of variable.
module field
  implicit none
  type :: patch
    integer :: level
  end type
  real, allocatable :: heat(:, :)
  type(patch) :: finest
end module

program arrays
  use field
  use omp_lib
  implicit none
  integer :: tally, size, scratch(3)
  integer, pointer :: nowhere
  common /counts/ tally
  !$omp threadprivate(/counts/)
  allocate(heat(3, 2))
  heat = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  finest%level = 9
  nullify(nowhere)
  !$omp parallel num_threads(2) private(size, scratch)
  size = 20 + omp_get_thread_num()
  tally = size + 10
  scratch = size
  !$omp barrier
  if (size == 21) nowhere = scratch(2)
  !$omp barrier
  !$omp end parallel
end program
