#!/usr/bin/env bats
# The example that the tutorial uses.

bats_require_minimum_version 1.5.0
load ../lib/job

setup() { job_setup; }
teardown() { job_teardown; }

EXAMPLE=../mpi-examples/multigrid.c

# The NAS MG benchmark's value for class S is 0.5307707005734e-04.
assert_verified() {
    assert_untouched
    assert_matches "$output" '^cycle 4: residual 5\.307707006e-05$'
    assert_matches "$output" '^verified'
}

@test "the sequential, OpenMP, MPI and hybrid builds reach the published residual" {
    compile $EXAMPLE none gcc -fno-openmp -lm
    launch none 1 "$APP"
    assert_verified
    compile $EXAMPLE none clang -lm
    launch none 1 OMP_NUM_THREADS=3 "$APP"
    assert_verified
    compile $EXAMPLE mpich gcc -fno-openmp -DUSE_MPI -lm
    launch mpich 2 "$APP"
    assert_verified
    # Three ranks make uneven slabs, and a coarsest grid that each holds whole.
    compile $EXAMPLE openmpi gcc -DUSE_MPI -lm
    launch openmpi 3 "$APP"
    assert_verified
}

@test "the crash and the overflow need no MPI" {
    compile $EXAMPLE none clang -lm
    launch none 1 "$APP" --bug crash
    merge
    assert_verdict crash 0
    assert_report '.verdict.culprits[0] | [.thread, .frames[0].function]' '[1,"stencil"]'
    clear_runs
    launch none 1 "$APP" --bug overflow
    merge
    assert_verdict stack-overflow 0
}

@test "arguments that it cannot follow give its usage" {
    compile $EXAMPLE none gcc -fno-openmp -lm
    local arguments
    for arguments in '--size 33' '--size 32x' '--bug' '--bug typo' '--bug hang' 'crash'; do
        # shellcheck disable=SC2086  # several words
        run -2 "$APP" $arguments
        assert_matches "$output" '^usage: multigrid'
    done
}
