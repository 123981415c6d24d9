program null_write
  implicit none
  integer, pointer, volatile :: nowhere => null()
  !$omp parallel num_threads(2)
  !$omp single
  nowhere = 1
  !$omp end single
  !$omp end parallel
end program
