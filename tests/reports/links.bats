#!/usr/bin/env bats
# A crash in each kind of OpenMP construct is linked to what led there, under both runtimes.

load ../lib/job

setup() { job_setup; }
teardown() { job_teardown; }

# One rank is enough here, and MPICH's launcher does not linger after it.
crash_in() {
    compile reports/programs/ancestry.c mpich "$1"
    clear_runs
    launch mpich 1 "$APP" "$2"
    merge
    assert_verdict crash 0
    assert_culprit_at "$(line_of CRASH)"
}

# assert_links KIND:MARK...
assert_links() {
    local link wanted=()
    for link; do
        wanted+=("${link%:*}:$(line_of "${link#*:}")")
    done
    assert_report '[.verdict.culprits[0].ancestry[] | "\(.kind):\(.line)"] | join(" ")' "${wanted[*]}"
}

assert_culprit() {
    assert_report ".verdict.culprits[0] | $1" "$2"
}

@test "a worker links to the thread and the frames that opened its region" {
    for compiler in gcc clang; do
        crash_in $compiler worker
        assert_links parallel:WORKER_REGION
        assert_culprit '[.thread, .thread_path, .ancestry[0].thread, .ancestry[0].team_size]' '[2,[2],0,3]'
        assert_culprit '[.ancestry[0].frames[].function]' '["on_worker","fail","main"]'
        assert_culprit '.ancestry[0].frames[-1].line' "$(line_of CALL_FAIL)"
        assert_culprit '.frames | length' 2
    done
}

@test "nested regions link through each opener" {
    for compiler in gcc clang; do
        crash_in $compiler nested
        assert_links parallel:INNER_REGION parallel:OUTER_REGION
        assert_culprit '[.thread_path, [.ancestry[].thread]]' '[[1,2],[1,0]]'
        assert_culprit '[.ancestry[0].frames[].line]' "[$(line_of INNER_REGION),$(line_of CALL_INNER)]"
        assert_culprit '[.ancestry[1].frames[].function]' '["nested","fail","main"]'
    done
}

@test "a task links through its creator, also when that has finished" {
    for compiler in gcc clang; do
        crash_in $compiler tasks
        assert_links task:CHILD_TASK task:PARENT_TASK parallel:TASKS_REGION
        assert_culprit '[.ancestry[].finished]' '[false,true,false]'
        assert_culprit '.frames | length' 2
    done
}

@test "the tasks of a taskloop link to it, whether few or many" {
    for compiler in gcc clang; do
        for count in 8 3000; do
            crash_in $compiler $count
            assert_links task:TASKLOOP parallel:TASKLOOP_REGION
        done
    done
}

@test "combined constructs are regions too" {
    for compiler in gcc clang; do
        crash_in $compiler dynamic
        assert_links parallel:DYNAMIC_LOOP
        crash_in $compiler sections
        assert_links parallel:SECTIONS
    done
}

@test "a serialized region, and a task outside any region, keep the way back to main" {
    for compiler in gcc clang; do
        crash_in $compiler serialized
        assert_links parallel:SERIAL_REGION
        assert_culprit '[.frames[], .ancestry[].frames[]] | map(.function)[-3:]' '["serialized","fail","main"]'
        crash_in $compiler lone
        assert_links task:LONE_TASK
        assert_culprit '[.frames[], .ancestry[].frames[]] | map(.function)[-2:]' '["fail","main"]'
    done
}

@test "a chain of a thousand tasks is cut, counted, and fits the screen" {
    for compiler in gcc clang; do
        crash_in $compiler chain
        assert_culprit '[.ancestry[] | select(.kind == "task") | 1 + .omitted] | add' 1000
        assert_culprit '.ancestry[-1].kind' parallel
        (($(sed -n '/^hybrid: CRASH/,/^Dumps from/p' <<<"$output" | wc -l) <= 30))
    done
}

@test "a body that ends in a jump into libc shows that function, and none of the runtime's" {
    for turn in gcc:region gcc:task clang:region; do
        compile reports/programs/tail_into_library.c none "${turn%:*}" -O2
        clear_runs
        launch none 1 "$APP" "${turn#*:}"
        merge
        assert_culprit '[.frames[].function | sub("^.*free$"; "free")] | join(" ")' free
    done
}

@test "a construct that became a tail call still has its own line, and so has its caller" {
    for compiler in gcc clang; do
        compile reports/programs/tail_calls.c none $compiler -O2
        clear_runs
        launch none 1 "$APP"
        merge
        assert_culprit_at "$(line_of CRASH)"
        assert_links task:TASK parallel:REGION
        assert_culprit '[.ancestry[1].frames[] | "\(.function):\(.line)"] | join(" ")' \
            "open_region:$(line_of REGION) main:$(line_of CALL)"
    done
}
