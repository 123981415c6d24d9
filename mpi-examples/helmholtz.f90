! A spectral solver for (lambda - laplacian) u = f on the sphere, with triangular truncation.
!
! Ranks own latitudes for the Fourier transforms and zonal wavenumbers for the Legendre transforms.
! Each thread keeps a table of Legendre functions, about 8 * truncation**2 bytes, as an automatic
! array. So the stack that it needs grows with the resolution:
!
!   mpif90 -g -O2 -fopenmp -fstack-arrays helmholtz.f90 -o helmholtz
!   export OMP_STACKSIZE=1M OMP_NUM_THREADS=2
!   mpirun -n 2 hybrid run ./helmholtz 170                     normal
!   mpirun -n 2 hybrid run ./helmholtz 330                     critical
!   mpirun -n 2 hybrid run ./helmholtz 511                     overflow
!   mpirun -n 2 hybrid run --stack-grow 1G ./helmholtz 511     survives
!
! With -fno-stack-arrays the table is on the heap. A second argument repeats the solve.
module sphere
  implicit none
  real(8), parameter :: pi = 4 * atan(1d0), lambda = 10d0
  integer :: truncation, nlat, nlon
  real(8), allocatable :: mu(:), weight(:)   ! Gaussian latitudes, as sines

contains

  subroutine make_gaussian_grid()
    integer :: j, n, iteration
    real(8) :: x, p, below, next, slope
    allocate (mu(nlat), weight(nlat))
    do j = 1, nlat
       x = cos(pi * (j - 0.25d0) / (nlat + 0.5d0))
       do iteration = 1, 6
          below = 0
          p = 1
          do n = 1, nlat
             next = ((2 * n - 1) * x * p - (n - 1) * below) / n
             below = p
             p = next
          end do
          slope = nlat * (x * p - below) / (x * x - 1)
          x = x - p / slope
       end do
       mu(j) = x
       weight(j) = 2 / ((1 - x * x) * slope**2)
    end do
  end subroutine make_gaussian_grid

  ! u = exp(k . x) has the surface Laplacian (k . k - (k . x)**2 - 2 k . x) u.
  subroutine analytic(i, j, u, f)
    integer, intent(in) :: i, j
    real(8), intent(out) :: u, f
    real(8), parameter :: k(3) = [1d0, 2d0, 3d0]
    real(8) :: longitude, along
    longitude = 2 * pi * (i - 1) / nlon
    along = sqrt(1 - mu(j)**2) * (k(1) * cos(longitude) + k(2) * sin(longitude)) + k(3) * mu(j)
    u = exp(along)
    f = (lambda - (sum(k**2) - along**2 - 2 * along)) * u
  end subroutine analytic

  ! The orthonormal associated Legendre functions of order m, at every latitude.
  subroutine legendre(m, p)
    integer, intent(in) :: m
    real(8), intent(out) :: p(nlat, m:truncation)
    real(8) :: factor, previous
    integer :: n
    factor = 0.5d0
    do n = 1, m
       factor = factor * (2 * n + 1) / (2 * n)
    end do
    ! Near the poles it is negligible, and would end among the slow subnormal numbers.
    p(:, m) = sqrt(factor) * exp(max(0.5d0 * m * log(1 - mu**2), -600d0))
    do n = m + 1, truncation
       factor = sqrt(real(4 * n * n - 1, 8) / (n * n - m * m))
       if (n == m + 1) then
          p(:, n) = factor * mu * p(:, m)
       else
          p(:, n) = factor * (mu * p(:, n - 1) - p(:, n - 2) / previous)
       end if
       previous = factor
    end do
  end subroutine legendre

  ! Turns one zonal wavenumber of f into that of u. The operator is diagonal in between.
  subroutine solve_wavenumber(m, wave)
    integer, intent(in) :: m
    complex(8), intent(inout) :: wave(nlat)
    real(8) :: p(nlat, m:truncation)
    complex(8) :: spectrum(m:truncation)
    integer :: n
    call legendre(m, p)
    wave = wave * weight
    do n = m, truncation
       spectrum(n) = sum(wave * p(:, n)) / (lambda + n * (n + 1))
    end do
    wave = 0
    do n = m, truncation
       wave = wave + spectrum(n) * p(:, n)
    end do
  end subroutine solve_wavenumber
end module sphere

program helmholtz
  use sphere
  implicit none
  include 'mpif.h'
  real(8), parameter :: tolerance = 1d-8
  integer :: ierr, level, rank, ranks, solves, lats, waves, i, j, solve
  real(8), allocatable :: f(:, :), u(:, :), exact(:, :)
  ! (latitude, wavenumber, rank): as the owners of latitudes hold them, and those of wavenumbers.
  complex(8), allocatable :: by_latitude(:, :, :), by_wave(:, :, :), twiddle(:, :)
  real(8) :: mine(2), worst(2), began, ended, seconds

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  truncation = argument(1, 170, 31, 1279)
  solves = argument(2, 1, 1, huge(1))
  lats = truncation / ranks + 1
  waves = lats
  nlat = lats * ranks
  nlon = 2 * (truncation + 1)
  call make_gaussian_grid()
  allocate (f(nlon, lats), u(nlon, lats), exact(nlon, lats), twiddle(nlon, 0:truncation))
  allocate (by_latitude(lats, 0:waves - 1, 0:ranks - 1), by_wave(lats, 0:waves - 1, 0:ranks - 1))
  by_latitude = 0
  do i = 1, nlon
     do j = 1, lats
        call analytic(i, rank * lats + j, exact(i, j), f(i, j))
     end do
     do j = 0, truncation
        twiddle(i, j) = exp(cmplx(0, 2 * pi * mod(j * (i - 1), nlon) / nlon, 8))
     end do
  end do

  call cpu_time(began)
  do solve = 1, solves
     call fourier_analysis()
     call transpose_between_ranks(by_latitude, by_wave)
     call solve_wavenumbers()
     call transpose_between_ranks(by_wave, by_latitude)
     call fourier_synthesis()
  end do
  call cpu_time(ended)

  mine = [maxval(abs(u - exact)), maxval(abs(exact))]
  if (any(u /= u)) mine(1) = huge(1d0)
  call MPI_Allreduce(mine, worst, 2, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, ierr)
  call MPI_Allreduce([ended - began], mine, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
  seconds = mine(1)
  if (rank == 0) print '(a, i0, a, es8.2, 3a, f0.4)', 'T', truncation, ': relative error ', &
       worst(1) / worst(2), ', ', trim(merge('correct', 'WRONG  ', worst(1) < tolerance * worst(2))), &
       '; CPU seconds ', seconds
  call MPI_Finalize(ierr)
  if (worst(1) >= tolerance * worst(2)) stop 1

contains

  integer function argument(position, fallback, least, most) result(number)
    integer, intent(in) :: position, fallback, least, most
    character(32) :: text
    integer :: problem
    number = fallback
    if (command_argument_count() < position) return
    call get_command_argument(position, text)
    read (text, *, iostat=problem) number
    if (problem == 0 .and. number >= least .and. number <= most) return
    if (rank == 0) print '(a)', 'usage: helmholtz [TRUNCATION, from 31 to 1279 [SOLVES]]'
    call MPI_Finalize(ierr)
    stop 2
  end function argument

  ! Wavenumbers are dealt out in turn, since the work falls as they rise.
  subroutine fourier_analysis()
    integer :: m, lat
    !$omp parallel do private(lat)
    do m = 0, truncation
       do lat = 1, lats
          by_latitude(lat, m / ranks, mod(m, ranks)) = sum(f(:, lat) * conjg(twiddle(:, m))) / nlon
       end do
    end do
  end subroutine fourier_analysis

  subroutine fourier_synthesis()
    integer :: m, lat
    !$omp parallel do private(m)
    do lat = 1, lats
       u(:, lat) = real(by_latitude(lat, 0, 0))
       do m = 1, truncation
          u(:, lat) = u(:, lat) + 2 * real(by_latitude(lat, m / ranks, mod(m, ranks)) * twiddle(:, m))
       end do
    end do
  end subroutine fourier_synthesis

  subroutine transpose_between_ranks(from, to)
    complex(8), intent(in) :: from(*)
    complex(8), intent(out) :: to(*)
    call MPI_Alltoall(from, lats * waves, MPI_DOUBLE_COMPLEX, to, lats * waves, &
         MPI_DOUBLE_COMPLEX, MPI_COMM_WORLD, ierr)
  end subroutine transpose_between_ranks

  subroutine solve_wavenumbers()
    complex(8) :: wave(nlat)
    integer :: k
    !$omp parallel do schedule(static, 1) private(wave)
    do k = 0, (truncation - rank) / ranks
       wave = reshape(by_wave(:, k, :), [nlat])
       call solve_wavenumber(k * ranks + rank, wave)
       by_wave(:, k, :) = reshape(wave, [lats, ranks])
    end do
  end subroutine solve_wavenumbers
end program helmholtz
