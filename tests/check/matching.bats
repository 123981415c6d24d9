#!/usr/bin/env bats
# What HYBRID_CHECK finds by matching the ranks' logs, and correct programs that look alike.

load ../lib/job
load findings

setup() { job_setup; }
teardown() { job_teardown; }

@test "types, sends that need buffering, and what is left open" {
    run_checked message_errors.c mpich clang 3
    assert_marked_findings
    run_checked message_errors.c openmpi gcc 3
    assert_marked_findings
    assert_finding message-types
    assert_finding potential-deadlock
    assert_finding unreceived-message
    assert_finding request-leak
    assert_finding probed-not-received
    assert_report '[.findings[] | select(.summary | test("MPI_UNSIGNED")) | .count]' '[5]'
    assert_report '[.findings[] | select(.ends[0].call == "MPI_Sendrecv")
        | .ranks, .count, (.ends[] | [.ancestry[].kind], .ancestry[0].line)]' \
        "[\"0-2\",3,[\"task\",\"parallel\"],$(line_of TASK),[\"task\",\"parallel\"],$(line_of TASK)]"
}

@test "collectives whose members differ, and who is the odd one" {
    run_checked collective_errors.c openmpi gcc 3
    assert_marked_findings
    assert_finding collective-arguments
    assert_finding collective-types
    assert_finding collective-of-some
    assert_report '[.findings[] | select(.summary | test("MPI_MAX|as the root|MPI_FLOAT")) | .ranks]
        | sort' '["1","2","2"]'
}

@test "their correct look-alikes are silent, and leave nothing" {
    run_checked sound_messages.c openmpi gcc 3
    assert_untouched
    run_checked sound_messages.c mpich clang 3
    assert_untouched
}

@test "Fortran and Python get their own lines" {
    run_checked message_errors.f90 mpich gcc 2
    assert_marked_findings
    clear_runs
    SOURCE=$TESTS/check/programs/message_errors.py
    launch openmpi 2 HYBRID_CHECK=on /usr/bin/python3 "$SOURCE"
    assert_marked_findings
}

# GENERATED="FIRST COUNT" runs other seeds.
@test "generated correct programs are silent" {
    local first count
    read -r first count <<<"${GENERATED:-1 12}"
    run_checked generated_traffic.c openmpi gcc 4 "$first" "$count"
    assert_untouched
}

@test "messages that a callback completes are no finding, and the report says what went unchecked" {
    run_checked callback_at_finalize.c mpich gcc 2
    assert_equal "$status" 0
    merge
    assert_report '[.findings, (.notes[0] | test("^Not checked: .* a callback"))]' '[[],true]'
}

@test "a log is matched beyond what memory holds, and its damage is stated" {
    run_checked long_run.c mpich gcc 2 20000
    assert_marked_findings
    truncate --size=100000 hybrid.*/check/*/rank.1.log
    merge
    assert_report '[(.findings | length), (.notes[0] | test("^Not checked: .*rank.1.log"))]' '[1,true]'
}

@test "a log that reaches its limit, or that of the file size, says what went unchecked" {
    run_checked long_run.c mpich gcc 1 2100000
    assert_matches "$(xargs <<<"$output")" 'Not checked: the later .* limit of 4194304 entries'
    merge
    assert_report '.findings | length' 1
    clear_runs
    launch none 1 HYBRID_CHECK=on prlimit --fsize=20000000 "$APP" 300000
    assert_equal "$status" 0
    assert_matches "$(xargs <<<"$output")" 'Not checked: .* could not be written \(File too large\)'
}

@test "a send whose receive comes too late to be followed is said to be unchecked" {
    run_checked late_receive.c openmpi gcc 1
    assert_equal "$status" 0
    assert_matches "$(xargs <<<"$output")" 'Not checked: whether some calls of rank 0 could deadlock'
}

@test "a run that fails has the findings from before, and none for what it left open" {
    run_checked long_run.c mpich gcc 2 0 crash
    merge
    assert_verdict crash 0
    assert_report '[.findings[].kind] | unique' '["type-mismatch"]'
}
