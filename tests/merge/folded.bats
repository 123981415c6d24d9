#!/usr/bin/env bats
# A large job is merged from a few ranks of each behaviour, and must read as if from all.

bats_require_minimum_version 1.5.0
load ../lib/job
load ../endings/endings
load merge_mpi

setup() { job_setup; }
teardown() { job_teardown; }

held() { timeout "$JOB_SECONDS" "$BUILD/tests/merge/count-held" "$1"; }

# A summary makes a run count as large.
mark_as_large() { find "$1" -name 'rank.*.dump' -printf '%h/summary\n' | sort -u | xargs touch; }

all_reports() {
    hybrid merge "$1"
    hybrid merge "$1" --format json --view machine
    hybrid merge "$1" --format html
    hybrid merge "$1" --format json --rank 4-9
}

# assert_folds_alike RUN: sets REPORT.
assert_folds_alike() {
    find "$1" -name summary -delete
    all_reports "$1" >whole
    mark_as_large "$1"
    all_reports "$1" >folded
    cmp whole folded || fail "$(diff whole folded | cut -c1-300 | head -n 20)"
    merge "$1" >/dev/null
    FOLDED=$1
}

# assert_holds_at_most RANKS [RUN]: by default of the run that was compared last.
assert_holds_at_most() {
    local count
    count=$(held "${2:-$FOLDED}")
    [[ $count != all && $count -le $1 ]] || fail "$count ranks are held, and not at most $1"
}

# Deals a real job's dumps out to three nodes, as a launcher does that places ranks in turn.
spread_over_nodes() {
    local dump number
    for dump in hybrid.*/*/*/rank.*.dump; do
        number=${dump%.dump}
        mkdir -p "${dump%/*}.$((${number##*.} % 3))"
        mv "$dump" "${dump%/*}.$((${number##*.} % 3))"
    done
}

fold_job() {
    compile merge/programs/many_alike.c openmpi gcc
    clear_runs
    launch openmpi 16 HYBRID_HANG_TIMEOUT=1 HYBRID_ABORT_ON=deadlock HYBRID_GRACE=40 "$APP" "$1"
    spread_over_nodes
    assert_folds_alike hybrid.*
}

@test "ranks that differ in peers, tags and clocks are twins, and more of them add none to hold" {
    local fault
    for fault in deadlock mismatch time-limit; do
        "$BUILD/bench/synth-dumps" --varied 300 $fault $fault
        assert_folds_alike $fault
        assert_report .verdict.ranks 200
        assert_holds_at_most 30
    done
    "$BUILD/bench/synth-dumps" --varied 3000 larger
    assert_holds_at_most 30 larger
}

@test "ranks that each wait for a message of their own are all held" {
    "$BUILD/bench/synth-dumps" 300 run ring
    assert_folds_alike run
    assert_equal "$(held run)" all
}

@test "a twin that moved, a damaged dump and a silent node are told" {
    "$BUILD/bench/synth-dumps" 600 run
    "$BUILD/bench/synth-dumps" --varied 600 other
    cp -rl run/snapshot.{1,2}
    cp --remove-destination {other,run}/snapshot.1/node0000/rank.77.dump
    mkdir run/running
    touch run/running/node000{0..4}
    rm -r run/snapshot.2/node0002
    head -c 9000 run/snapshot.1/node0001/rank.200.dump >short
    mv short run/snapshot.2/node0001/rank.200.dump
    assert_folds_alike run
    assert_holds_at_most 160
    assert_report '"\(.verdict.kind) \(.ranks.missing)"' 'stall 256-383'
    assert_report '.verdict.details | last | test("rank 77 moved")' true
    assert_report '.notes | last | test("rank.200.dump: the file is cut short")' true
}

@test "a node's dumps from another run do not outvote the few that are held" {
    "$BUILD/bench/synth-dumps" 600 run
    "$BUILD/bench/synth-dumps" 500 other
    cp other/snapshot.1/node0001/* run/snapshot.1/node0001
    assert_folds_alike run
    assert_report .ranks.missing 128-255
}

@test "a real deadlock is folded, and a collective names the twins that it lacks" {
    fold_job grid
    assert_verdict deadlock 11
    assert_holds_at_most 16
    fold_job alone-in-row
    assert_matches "$(<whole)" 'ranks 8-10,12-15 have not'
    assert_holds_at_most 16
    fold_job half-leave
    assert_verdict deadlock 0,2,4,6,8,10,12,14
}

@test "twins that crash are blamed at their own lines, and an old mismatch among them is found" {
    "$BUILD/bench/synth-dumps" 300 run crash
    assert_folds_alike run
    assert_report .verdict.ranks 0-299
    assert_holds_at_most 200
    fold_job two-crashes
    assert_report '[.verdict.culprits[].frames[0].function] - ["read_from", "write_to"]' '[]'
    fold_job old-mismatch
    assert_verdict crash 5
    assert_report '.findings[] | "\(.kind) \(.ranks)"' 'collective-mismatch 10-11'
}

@test "a job that moves until its time limit is judged by the pace of its twins too" {
    hurry_launcher
    compile waits/programs/pace.c openmpi gcc
    start_job openmpi 16 HYBRID_GRACE=40 "$APP" slow-rank
    wait_for 40 job_has_said 'under way'
    xargs kill -TERM <"$PIDS"
    finish_job
    spread_over_nodes
    assert_folds_alike hybrid.*
    assert_report .verdict.kind terminated
}

@test "hybrid-merge-mpi shares the survey, and needs no binary but where process 0 is told" {
    "$BUILD/bench/synth-dumps" --varied 700 run time-limit
    hybrid merge run --format html >serial
    mark_as_large run
    under mpich 4 run --format html | diff - serial

    compile merge/programs/many_alike.c openmpi gcc
    mkdir moved
    cp "$APP" gone
    launch openmpi 16 HYBRID_HANG_TIMEOUT=1 HYBRID_ABORT_ON=deadlock HYBRID_GRACE=40 ./gone wrong-tag
    mv gone moved
    spread_over_nodes
    hybrid merge hybrid.* --binary-dir moved >serial
    mark_as_large hybrid.*
    under mpich 4 hybrid.* --values off --binary-dir moved | diff - serial
}
