#!/usr/bin/env bats
# What the history keeps, and what HYBRID_TRACE adds.

load ../lib/job
load calls

setup() {
    job_setup
    compile calls/programs/history.c mpich gcc
}
teardown() { job_teardown; }

SENDS='map(select(.call == "MPI_Send"))'

@test "a loop of two polls is two entries with their counts, and flushes nothing" {
    for mpi in "${MPIS[@]}"; do
        compile calls/programs/history.c "$mpi" gcc
        record "$mpi" 1 HYBRID_HISTORY=16 "$APP" polls
        assert_calls 'map("\(.call) \(.count) \(.fruitless) \(.tag)")[]' "\
MPI_Init_thread 1 false null
MPI_Irecv 1 false 1
MPI_Test 5000 true 1
MPI_Iprobe 5000 true null
MPI_Send 1 false 1
MPI_Wait 1 false 1
MPI_Finalize 1 false null"
    done
}

@test "polls through a binding keep their own lines, and a list's live request is seen among null ones" {
    for mpi in "${MPIS[@]}"; do
        compile calls/programs/polls.f90 "$mpi" gcc -O0
        record "$mpi" 1 "$APP"
        assert_calls 'map(select(.call | test("Test")) | "\(.line) \(.count) \(.fruitless) \(.tag)")[]' "\
$(line_of FIRST) 300 true 1
$(line_of SECOND) 600 true 1
$(line_of LIST) 2700 true null
$(line_of LIST) 1 false 1"
    done
}

@test "the newest calls are kept with their tasks, and the loss of the others is stated" {
    record mpich 1 HYBRID_HISTORY=16 "$APP" tasks 1000
    assert_calls 'group_by(.thread_id) | map(length)' '[16,16]'
    assert_calls "$SENDS | [(map(.tag) | max >= 998), (map(.ancestry[0].id) | unique | length)]" '[true,31]'
    assert_matches "$(hybrid calls 2>&1 >/dev/null)" '970 earlier calls were not kept. HYBRID_TRACE'
}

@test "times, durations and stack depths are plausible" {
    record mpich 1 "$APP" polls
    assert_calls 'map(.time) | . == sort and .[0] >= 0 and .[-1] < 60' true
    assert_calls '.[0].duration > 0 and .[0].time + .[0].duration <= .[1].time' true
    assert_calls 'map(.stack_depth | . > 0 and . < 1e6) | all' true
}

@test "calls from pthreads have an id each, and no OpenMP number" {
    record mpich 1 "$APP" pthreads 3
    assert_calls "$SENDS | map([.tag, .thread, .ancestry])" '[[0,null,[]],[1,null,[]],[2,null,[]]]'
    assert_calls "$SENDS | map(.thread_id) | unique | length" 3
}

@test "nested teams are told apart by their paths" {
    for compiler in gcc clang; do
        compile calls/programs/history.c mpich $compiler
        record mpich 1 "$APP" nested
        assert_calls "$SENDS | sort_by(.tag) | map(.thread_path)" '[[0,0],[0,1],[1,0],[1,1]]'
    done
}

@test "a call that the compiler made a jump is placed in its own task" {
    for compiler in gcc clang; do
        compile calls/programs/history.c mpich $compiler -O2
        record mpich 1 "$APP" tail
        assert_calls "$SENDS | map(.line | IN($(line_of TAIL | paste -sd,)))" '[true,true]'
    done
}

@test "HYBRID_TRACE keeps every call up to a crash, each with its own task" {
    for build in "mpich gcc" "openmpi clang"; do
        clear_runs
        compile calls/programs/history.c "${build% *}" "${build#* }"
        launch "${build% *}" 1 HYBRID_TRACE=on "$APP" crash 9000
        merge
        assert_verdict crash 0
        list_calls
        assert_same "$(tally)" "\
MPI_Init_thread 1 at INIT
MPI_Irecv 2 at PENDING < parallel POSTERS
MPI_Send 9000 at MARK < task TASK < parallel REGION"
        assert_calls "$SENDS | (map(.tag) | sort) == [range(9000)]" true
        assert_calls "$SENDS | map(.ancestry[0].id) | unique | length" 9000
        refute_matches "$(hybrid calls --summary 2>&1)" 'not kept'
    done
}

@test "a trace keeps the calls of threads and communicators that are long gone" {
    record mpich 1 HYBRID_TRACE=on "$APP" pthreads 300
    assert_calls "$SENDS | (map(.tag) | sort) == [range(300)]" true
    record mpich 1 HYBRID_TRACE=on "$APP" communicators 3000
    assert_calls "$SENDS | map(.comm_id | values) | unique | length" 3000
}

@test "a trace is whole under a limit on files that its long ring would exceed" {
    record mpich 1 HYBRID_TRACE=on prlimit --fsize=$((300 << 20)) "$APP" tasks 3000
    assert_calls "$SENDS | length" 3000
}

@test "a trace that is cut short is used as far as it goes, and that is stated" {
    record mpich 1 HYBRID_TRACE=on "$APP" tasks 30000
    local trace=(hybrid.*/trace/*/rank.0.*)
    truncate -s "$(($(stat -c %s "${trace[0]}") / 2))" "${trace[0]}"
    list_calls --summary
    assert_calls "$SENDS | .[0].count | . > 12000 and . < 30000" true
    assert_matches "$(hybrid calls --summary 2>&1)" 'earlier calls were not kept'
}

@test "pending requests are listed with who posted them" {
    launch mpich 1 "$APP" crash 0
    list_calls --pending
    assert_same "$(tally)" "MPI_Irecv 2 at PENDING < parallel POSTERS"
    assert_calls 'sort_by(.tag) | map([.thread, .tag, .peer, .bytes, .time])' \
        '[[0,0,"any",4,null],[1,1,"any",4,null]]'
    assert_matches "$(hybrid calls --pending)" \
        "^  MPI_Irecv from any rank, tag 1, MPI_COMM_WORLD, 4 bytes   history.c:$(line_of PENDING) +thread 1 in parallel"
}
