#!/usr/bin/env bats
# hybrid.h and hybrid.f90, with the library and without.

load ../lib/job
load calls

setup() { job_setup; }
teardown() { job_teardown; }

# check_api FILE MPI COMPILER
check_api() {
    compile "calls/programs/$1" "$2" "$3"
    record "$2" 1 "$APP" 'step 1200'
    assert_same "$(grep -E '^(results|task|region|beyond|stack|handler|callback|short|long|invalid|phase)' <<<"$output")" "\
results 0 0 2
task: kind 2, creator 2, levels 3, path 1.2 of 2, state 0
region: kind 1, distinct 1
beyond: kind 0, levels 3
stack: 1
handler: same task 1
callback: state 2
short: size 8, next -1
long: whole 1, next 0
invalid: 3 3
phase 0, snapshot 0"
    assert_calls '.[] | select(.call == "MPI_Send") | "ids: \(.ancestry[0].id) \(.thread_id)"' \
        "$(grep '^ids' <<<"$output")"
    assert_matches "$output" '^hybrid: SNAPSHOT'
    assert_matches "$output" 'step 1200'
}

@test "from C: the query, also in a signal handler and at other sizes; a phase; a snapshot" {
    check_api api.c openmpi gcc
    check_api api.c mpich clang
}

@test "from C++" {
    check_api api.cpp mpich gcc
}

@test "without the library, and with it disabled, each function says so and does nothing" {
    compile calls/programs/api.c openmpi gcc
    for setting in LD_PRELOAD= HYBRID_DISABLE=on; do
        launch openmpi 1 $setting "$APP"
        assert_untouched
        assert_matches "$output" '^results 1 1 1$'
        assert_matches "$output" '^phase 1, snapshot 1$'
    done
}

@test "a long label with control characters is cut, and stays text" {
    compile calls/programs/api.c openmpi gcc
    launch openmpi 1 "$APP" $'\e[2Jstep'"$(printf 'é%.0s' {1..100})"
    assert_matches "$output" 'step(é){27}[^é]'
    refute_matches "$output" $'\e'
    iconv -f utf-8 -t utf-8 <<<"$output" >/dev/null
}

@test "from Fortran: one rank asks for a snapshot of all, which shows the phase" {
    compile calls/programs/api.F90 mpich gcc
    launch mpich 2 LD_PRELOAD= "$APP"
    assert_untouched
    launch mpich 2 "$APP"
    assert_equal "$status $(grep -cx 'done' <<<"$output")" "0 2"
    assert_matches "$output" 'step 1200'
    merge
    assert_report '"\(.verdict.kind) \(.ranks.dumped)"' 'snapshot 0-1'
}

@test "the interfaces compile without a warning as C99, C++11 and Fortran 2008" {
    need gcc g++ gfortran
    local strict=(-Wall -Wextra -pedantic -Werror -fsyntax-only -I"$TESTS/../include")
    gcc -std=c99 "${strict[@]}" -xc - <<<'#include <hybrid.h>'
    g++ -std=c++11 "${strict[@]}" -xc++ - <<<'#include <hybrid.h>'
    gfortran -std=f2008 "${strict[@]}" "$TESTS/../include/hybrid.f90"
}

@test "a query that interrupts the runtime at any point sees a whole ancestry" {
    for compiler in gcc clang; do
        compile calls/programs/api_storm.c none $compiler
        launch none 1 "$APP"
        assert_untouched
    done
}
