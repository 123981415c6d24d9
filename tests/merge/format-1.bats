#!/usr/bin/env bats
# format-1/hybrid.1 is a run of format-1/app.cpp, as release 0.1 wrote it under MPICH and libgomp,
# with HYBRID_TRACE, HYBRID_SAMPLE and HYBRID_TASK_FRAMES. It has every type of section of that
# release. Every later one must read it: never make it again, but add another for a new format.
# Its binaries are gone, so places are modules and offsets.

bats_require_minimum_version 1.5.0
load ../lib/job

setup() {
    job_setup
    RUN=$TESTS/merge/format-1/hybrid.1
}
teardown() { job_teardown; }

@test "its crash has the cause, the thrower and the other rank's ancestry" {
    merge "$RUN"
    assert_report '.ranks | "\(.size) \(.dumped)"' '2 0-1'
    assert_report '[.notes[] | select(test("[.]dump"))]' '[]'
    assert_report '.verdict | [.kind, .ranks, .cause.signal, .cause.exception, .cause.text]' \
        '["crash","1","SIGABRT","std::runtime_error","no convergence"]'
    assert_report '.verdict.culprits[0] | [.host, .phase, .last_call.call, .stack.size, .stack.used]' \
        '["node1","exchange","MPI_Irecv",8388608,139264]'
    assert_report '[.verdict.culprits[0].frames[] | select(.module == "app")][0].offset' 5375
    assert_report '.findings | map([.kind, .ranks, .thread])' '[["thread-level","0",1]]'
    assert_report '.stacks[] | select(.state == "mpi") | [.rank, .thread, .mpi.call, .mpi.peer, .mpi.tag, .mpi.comm]' \
        '[0,1,"MPI_Recv",1,3,"solver"]'
    assert_report '.stacks[] | select(.state == "mpi") | .ancestry | map([.kind, .thread, .offset])' \
        '[["task",1,4897],["parallel",0,5207]]'
    assert_report '.stacks[] | select(.state == "mpi") | .ancestry[0].frames | map(.offset)' '[4897,4942]'
}

@test "its snapshot is a stall behind rank 1" {
    merge "$RUN" --event 1
    assert_report '.verdict | "\(.kind) \(.ranks)"' 'stall 1'
}

@test "its calls, trace, requests, locks and samples are all there" {
    assert_equal "$(hybrid calls "$RUN" --format json | jq -r '"\(.rank):\(.call)"' | uniq -c | xargs)" \
        "1 0:MPI_Init_thread 1 0:MPI_Comm_dup 20 0:MPI_Allreduce 1 0:MPI_Recv $(
        )1 1:MPI_Init_thread 1 1:MPI_Comm_dup 20 1:MPI_Allreduce 500 1:MPI_Barrier 1 1:MPI_Irecv"
    assert_matches "$(hybrid calls "$RUN" --pending)" 'MPI_Irecv from rank 0, tag 9, solver, 4 bytes'
    assert_matches "$(hybrid show "$RUN" --rank 0)" 'lock .*held by thread id 2, taken at app\+0x12bc'
    assert_matches "$(hybrid profile "$RUN" --format folded)" 'task at app\+0x1321.*MPI.* 2728$'
}

@test "every command takes it, whole or cut, in the fuzzer's harness" {
    cat "$RUN"/final/*/*.dump >whole
    head -c 20000 whole >shorter
    "$BUILD/tests/merge/fuzz-replay" whole shorter
}
