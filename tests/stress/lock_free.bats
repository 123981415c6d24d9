#!/usr/bin/env bats
# The rank's lock-free tables under contention.

bats_require_minimum_version 1.5.0
load ../lib/job

setup() { job_setup; }
teardown() { job_teardown; }

# stress ROUNDS FLAG...: what the tables call only under other settings is left unresolved.
stress() {
    compile stress/programs/lock_free.c none gcc -fno-openmp -pthread -I"$TESTS/.." "${@:2}" \
        "$TESTS"/../{rank/{track/{history,requests,scopes},record/{pool,record},os/{namespaces,own_memory,system}},format/{files,text}}.c \
        -no-pie -Wl,--unresolved-symbols=ignore-in-object-files
    run -0 timeout "$JOB_SECONDS" "$APP" "$1"
    assert_equal "$output" "left: 0 scopes, 0 requests; gaps: 0"
}

@test "tasks and requests that pass between threads are neither mixed up nor lost" {
    stress 200000 -O2
}

@test "ThreadSanitizer sees no race there" {
    need_thread_sanitizer gcc -no-pie
    stress 10000 -fsanitize=thread
}

@test "two frames with one hash do not drive each other out of the walker's cache" {
    compile stress/programs/colliding_rules.c none gcc -fno-openmp -I"$TESTS/.." "$TESTS/../rank/unwind/walk.c" \
        -no-pie -Wl,--unresolved-symbols=ignore-in-object-files
    run -0 timeout "$JOB_SECONDS" "$APP"
    assert_equal "$output" 2
}
