#!/usr/bin/env bats
# Calls that nothing puts in order, whatever this run's timing; and programs that do order them.

load ../lib/job
load findings

setup() { job_setup; }
teardown() { job_teardown; }

# assert_unordered LEVEL MPI COMPILER RANKS: the marks of unordered.c name their thread level.
assert_unordered() {
    run_checked unordered.c "$2" "$3" "$4" "$1"
    sed "s|// $1: |// finds: |" "$SOURCE" >"$BATS_TEST_TMPDIR/marked.c"
    SOURCE=$BATS_TEST_TMPDIR/marked.c assert_marked_findings
    assert_report '[.findings[].kind] | unique' '["unordered-calls"]'
}

@test "collectives, frees, probes and MPI_Finalize, even if one thread made both calls" {
    assert_unordered multiple openmpi gcc 2
    assert_unordered multiple mpich clang 2
    assert_finding unordered-collectives
    assert_finding collectives-in-any-order
    assert_finding unordered-free
    assert_finding unordered-probe
    assert_finding unordered-finalize
    assert_report '[.findings[] | select(.ends[0].ancestry[1].function == "tasks_on_one_thread")
        | .count, .ranks, [.ends[] | .thread, .ancestry[0].kind], (.summary | test("One thread made both"))]' \
        '[2,"0-1",[0,"task",0,"task"],true]'
}

@test "calls that can overlap under MPI_THREAD_SERIALIZED" {
    assert_unordered serialized mpich clang 2
    assert_unordered serialized openmpi gcc 2
    assert_finding unserialized-calls
    assert_report '[.findings[].summary | capture(": (?<why>.*lock.*)").why] | sort' \
        '["only the second holds a lock.","they hold different locks."]'
}

@test "calls that are the main thread's by chance, from C and Fortran" {
    assert_unordered funneled openmpi gcc 2
    assert_unordered funneled mpich clang 2
    assert_finding main-thread-by-chance
    run_checked unordered.f90 mpich gcc 1
    assert_marked_findings
}

@test "two calls that clang has made one of keep their lines" {
    compile cases/latent/collectives_in_any_order.c openmpi clang -w
    launch openmpi 2 HYBRID_CHECK=on "$APP"
    merge
    assert_report '[.findings[].line]' "[$(line_of CULPRIT | head -n1)]"
    assert_report "any(.findings[].summary; test(\"(or|c:) ?$(line_of CULPRIT | tail -n1)\"))" true
}

@test "every way to order calls is silent" {
    for level in funneled serialized multiple; do
        run_checked ordered.c openmpi gcc 2 "$level"
        assert_untouched
        run_checked ordered.c mpich clang 1 "$level"
        assert_untouched
    done
}

@test "gcc's code on libomp is followed as well" {
    compile check/programs/unordered.c openmpi gcc -w
    sed 's|// multiple: |// finds: |' "$SOURCE" >"$BATS_TEST_TMPDIR/marked.c"
    launch openmpi 2 HYBRID_CHECK=on "LD_PRELOAD=$LIBRARY:libomp.so.5" "$APP" multiple
    SOURCE=$BATS_TEST_TMPDIR/marked.c assert_marked_findings
}

@test "C++'s futures, latches, atomics and conditions order calls, and a sleep does not" {
    compile check/programs/standard_threads.cpp mpich gcc -std=c++20
    launch mpich 1 HYBRID_CHECK=on "$APP"
    assert_marked_findings
}

@test "so do waits that count, sleep or time out, and waits before a thread, region or task" {
    for compiler in gcc clang; do
        run_checked waits_by_hand.c mpich "$compiler" 1
        assert_marked_findings
    done
}

@test "without the switch, the program's locks do not pass through the library" {
    compile check/programs/ordered.c mpich clang -w
    launch mpich 1 LD_DEBUG=bindings "LD_DEBUG_OUTPUT=$TMPDIR/bindings" "$APP" serialized
    assert_untouched
    assert_matches "$(grep -h "file $APP .*pthread_mutex_lock" "$TMPDIR"/bindings.*)" ' to [^ ]*/lib(c|pthread)\.so'
}
