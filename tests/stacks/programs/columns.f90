! usage: columns THREAD LEVELS
! That thread works on an automatic array of LEVELS numbers; with 0, it recurses without end.
module column
  implicit none
  real(8) :: table(65536)
  !$omp threadprivate(table)
contains
  subroutine relax(levels)
    integer, intent(in) :: levels
    real(8), volatile :: profile(levels)
    profile(1) = 1 ! TOUCH
    table(1) = profile(1)
  end subroutine relax

  recursive subroutine refine(depth)
    integer, intent(in) :: depth
    if (depth < huge(depth)) call refine(depth + 1)
    table(1) = table(1) + depth
  end subroutine refine
end module column

program columns
  use column
  use omp_lib
  implicit none
  character(16) :: text
  integer :: thread, levels
  call get_command_argument(1, text)
  read (text, *) thread
  call get_command_argument(2, text)
  read (text, *) levels
  !$omp parallel
  if (omp_get_thread_num() == thread .and. levels > 0) call relax(levels)
  if (omp_get_thread_num() == thread .and. levels == 0) call refine(1)
  !$omp end parallel
  print *, table(1)
end program columns
