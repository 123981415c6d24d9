#!/usr/bin/env bats
# Findings at the job's end, in each format, and as a gate for CI.

bats_require_minimum_version 1.5.0
load ../lib/job
load findings

setup() { job_setup; }
teardown() { job_teardown; }

@test "every format has the findings, with both ends where it has room" {
    mkdir 'my {src}'
    cp "$TESTS/cases/latent/message_type.c" 'my {src}/a#b.c'
    compile "$WORK/my {src}/a#b.c" mpich gcc
    launch mpich 2 "$BUILD/hybrid" run --check "$APP"
    local send receive
    read -r send receive < <(line_of CULPRIT | xargs)
    assert_equal "$(grep -c '^type-mismatch, rank 0$' <<<"$output")" 1
    assert_matches "$output" "main +a#b.c:$send +MPI_Send"
    assert_json "$(cat hybrid.*/report.json)" '.findings[0].ends | map([.rank, .thread, .call, .line])' \
        "[[0,0,\"MPI_Recv\",$receive],[1,0,\"MPI_Send\",$send]]"
    assert_matches "$(hybrid merge --format html)" "Rank 1: MPI_Send at a#b.c:$send"
    assert_matches "$(hybrid merge --format dot | dot -Tsvg)" "mismatch, rank 0, a#b.c:$receive"
    assert_matches "$(hybrid merge --format folded)" "^\[type-mismatch\];main@a#b.c:$receive 1$"
    assert_json "$(hybrid merge --format sarif)" '.version, (.runs[0] | .tool.driver.rules[].id,
        (.results[] | .level, (.locations[], .relatedLocations[]
         | .physicalLocation | "\(.artifactLocation.uri):\(.region.startLine)")))' \
        "$(printf '%s\n' 2.1.0 message-types warning my%20%7Bsrc%7D/a%23b.c:{"$receive","$send"})"
    run -0 hybrid merge
    run -0 hybrid merge --fail-on failure
    run -3 hybrid merge --fail-on finding
}

@test "findings are given time to leave a wrapper's pipe" {
    run_checked message_errors.f90 mpich gcc 2
    local pipe ended=0
    mkfifo unread
    exec {pipe}<>unread
    # Less than it waits for a reader that is there, and takes nothing.
    timeout 0.4 "$BUILD/hybrid" announce hybrid.* findings >&"$pipe" || ended=$?
    exec {pipe}>&-
    assert_equal "$ended" 124
}

@test "a failure fails both gates, and is an error on its line" {
    compile check/programs/long_run.c mpich gcc -w
    launch mpich 2 "$APP" 0 crash
    run -3 hybrid merge --fail-on failure
    run -3 --separate-stderr hybrid merge --fail-on finding --format sarif
    assert_json "$output" '.runs[0].results[0] | [.level, .locations[0].physicalLocation.region.startLine]' \
        "[\"error\",$(line_of CRASH)]"
}

@test "a folder without a run passes the gate, but one that is not there does not" {
    run -0 --separate-stderr hybrid merge --fail-on finding --format sarif
    assert_json "$output" '.runs[0].results' '[]'
    run -1 hybrid merge
    run -1 hybrid merge --fail-on finding misspelt
    run -2 hybrid merge --fail-on warning
}

@test "a misuse in a default run is kept" {
    compile calls/programs/misuse.c mpich gcc
    launch mpich 2 "$APP" worker
    assert_equal "$status $(grep -c '^hybrid: warning' <<<"$output")" "0 1"
    assert_equal "$(grep -c '^hybrid: the job has ended, with 1 finding' <<<"$output")" 1
    merge
    assert_report '[.verdict.kind, .findings[].kind]' '["none","thread-level"]'
    run -3 hybrid merge --fail-on finding
}

@test "a pack has the findings that need the variables' declarations, without binary or source" {
    cp "$TESTS"/check/programs/sizes_{wrong.c,common.h} .
    compile "$WORK/sizes_wrong.c" mpich gcc -w
    launch mpich 2 HYBRID_CHECK=on "$APP"
    merge
    assert_report '[.findings[].rule] | contains(["variable-type", "variable-too-small"])' true
    hybrid pack -o run.tar.gz
    rm -r "$APP" sizes_wrong.c hybrid.*
    assert_json "$(hybrid merge --format json run.tar.gz)" .findings "$(jq -c .findings <<<"$REPORT")"
    assert_matches "$(hybrid merge run.tar.gz)" 'sizes_wrong.c:[0-9]+ +MPI_'
}
