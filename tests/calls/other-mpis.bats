#!/usr/bin/env bats
# What scripts/try-other-mpis runs on each build of MPI. It provides mpicc.other, mpif90.other and
# mpirun.other, and sets INTERFACE and PYTHON.

load ../lib/job
load calls

setup() { job_setup; }
teardown() { job_teardown; }

launcher() {
    # shellcheck disable=SC2034  # start_job uses it
    LAUNCHER=(mpirun.other -np "$2")
}

check_counts() {
    compile "calls/programs/$1" other "${@:2}"
    record other 2 "$APP"
    assert_known_counts
}

# check_fortran FLAG STATEMENT
check_fortran() {
    printf '%s\nend\n' "$2" >probe.f90
    OMPI_FC=gfortran MPICH_FC=gfortran mpif90.other probe.f90 || skip "this build has none for this gfortran"
    check_counts counts.F90 gcc "$1"
}

# check_failure MODE KIND
check_failure() {
    compile calls/programs/history.c other gcc
    launch other 2 "$APP" "$1"
    ((status != 0)) || fail "a failed job ended with status 0"
    merge
    assert_verdict "$2" 1
    assert_culprit_at "$(line_of "${1^^}")"
    assert_report .ranks.dumped 0-1
}

@test "constants" { check_constants other "$INTERFACE"; }
@test "C, libgomp" { check_counts counts.c gcc; }
@test "C, libomp" { check_counts counts.c clang; }
@test "mpif.h" { check_fortran -DHEADER "include 'mpif.h'"; }
@test "use mpi" { check_fortran -DMODULE "use mpi"; }
@test "use mpi_f08" { check_fortran -DF08 "use mpi_f08"; }
@test "all calls" { check_families other -DPLAIN "${FAMILIES[@]}"; }
@test "large counts" { check_families other -DLARGE "${FAMILIES[@]}"; }
@test "fatal MPI error" { check_failure error mpi-error; }
@test "crash" { check_failure fault crash; }

@test "mpi4py" {
    [[ $INTERFACE != standard ]] || skip "not built for this interface"
    check_mpi4py other "$PYTHON"
}
