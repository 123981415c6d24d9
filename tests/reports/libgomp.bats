#!/usr/bin/env bats
# Standing in front of libgomp changes no result.

load ../lib/job

setup() { job_setup; }
teardown() { job_teardown; }

@test "every construct whose arguments we wrap gives its right result, and leaks no scope" {
    compile reports/programs/constructs.cpp none gcc
    launch none 1 OMP_CANCELLATION=true HYBRID_DUMP=always "$APP"
    assert_equal "$status" 0
    assert_equal "$(grep -c ': right$' <<<"$output")" 7
    merge
    assert_report '[.verdict.kind, (.notes | map(select(test("record holds"))))]' '["none",[]]'
    # A scope that is never released would stay in the dump.
    (($(stat -c %s hybrid.*/final/*/rank.0.dump) < 32768))
}

@test "code from gcc that runs on libomp is linked once, by the tool" {
    need clang
    local libomp
    libomp=$(clang -print-resource-dir)/../../libomp.so
    [[ -e $libomp ]] || skip "no libomp.so beside clang"
    compile reports/programs/ancestry.c mpich gcc
    for how in tasks nested; do
        clear_runs
        launch mpich 1 "LD_PRELOAD=$LIBRARY:$libomp" "$APP" $how
        merge
        lines_seen+=$(jq -c '[.verdict.culprits[0].ancestry[].line]' <<<"$REPORT")
    done
    assert_equal "$lines_seen" "[$(line_of CHILD_TASK),$(line_of PARENT_TASK),$(line_of TASKS_REGION)][$(line_of INNER_REGION),$(line_of OUTER_REGION)]"
}
