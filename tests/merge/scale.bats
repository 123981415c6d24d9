#!/usr/bin/env bats
# Large jobs: the synthetic run, and the merge on threads and under MPI.

bats_require_minimum_version 1.5.0
load ../lib/job
load merge_mpi

setup_file() {
    export RUN=$BATS_FILE_TMPDIR/run
    "$BUILD/bench/synth-dumps" 700 "$RUN"
    cp -rl "$RUN"/snapshot.{1,2}
    rm "$RUN"/snapshot.2/node0001/rank.13?.dump
    : >"$RUN"/snapshot.2/node0005/empty.dump
    cp "$RUN"/snapshot.2/node0000/rank.3.dump "$RUN"/snapshot.2/node0004/copy.dump
}
setup() { job_setup; }
teardown() { job_teardown; }

@test "the planted deadlock is found, in one screen, on one core as on all" {
    merge "$RUN" --event 1 >report
    assert_report '"\(.verdict.kind) \(.verdict.ranks) \(.job.hosts)"' 'deadlock 466 6'
    assert_report '.verdict.culprits[0].frames[1].function' receive_correction
    assert_report '[.stacks[].count] | add' 5600
    assert_report '.stacks | length' 34 # a master's and a worker's for 16 kinds of rank, and the culprit
    (($(sed '/^All threads/q' report | wc -l) < 45))
    need taskset
    local core
    core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    taskset -c "$core" "$BUILD/hybrid" merge "$RUN" --event 1 | cmp - report
}

@test "a chosen rank has its whole history, and stacks have their real addresses" {
    assert_equal "$(hybrid calls "$RUN" --rank 466 --format json 2>/dev/null | wc -l)" 256
    assert_json "$(hybrid stacks "$RUN" --rank 466 --format json 2>/dev/null)" \
        'map(.start, .end, .pointer | test("^0x7f.{10}$")) | unique' '[true]'
}

@test "synth-dumps refuses what it cannot do" {
    run -2 "$BUILD/bench/synth-dumps" many run
    run -2 "$BUILD/bench/synth-dumps" 4 run no-such-fault
    run -1 "$BUILD/bench/synth-dumps" 4 "$RUN"
    assert_matches "$output" 'snapshot.1: File exists'
}

@test "hybrid-merge-mpi gives the serial report, under Open MPI" {
    ln -s "$RUN" run
    under openmpi 5 run >parallel
    hybrid merge run | cmp - parallel
    assert_matches "$(<parallel)" 'copy.dump: a second dump of rank 3'
    assert_matches "$(<parallel)" '^Since snapshot 1'
}

@test "hybrid-merge-mpi gives the serial report, under MPICH" {
    under mpich 3 "$RUN" --format json --view machine >parallel
    hybrid merge "$RUN" --format json --view machine | cmp - parallel
    # More processes than files.
    under mpich 3 "$RUN"/snapshot.1/node0003/rank.46[56].dump --format html -o parallel
    hybrid merge "$RUN"/snapshot.1/node0003/rank.46[56].dump --format html | cmp - parallel
    run -1 under mpich 2 absent
    assert_equal "$(grep -c '^hybrid: cannot read absent' <<<"$output")" 1
}

@test "a job that is packed gets its verdict, also under MPI and with SIGSEGV blocked" {
    "$BUILD/bench/synth-dumps" --varied 8300 run fan-in
    rm run/snapshot.1/node0002/rank.300.dump
    timeout "$JOB_SECONDS" env --block-signal=SEGV "$BUILD/hybrid" merge run --format json >serial
    assert_json "$(<serial)" '[.verdict.kind, ([.stacks[].count] | add)]' '["stall",66392]'
    under mpich 3 run --format json | cmp - serial
}

@test "make builds hybrid-merge-mpi where configure finds an MPI" {
    need mpicc
    run -0 timeout "$JOB_SECONDS" "$BUILD/hybrid-merge-mpi" "$RUN" --event 1 --format folded -o parallel
    hybrid merge "$RUN" --event 1 --format folded | cmp - parallel
}
