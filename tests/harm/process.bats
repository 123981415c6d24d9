#!/usr/bin/env bats
# A process behaves as it does without the library.

load ../lib/job
load harm

setup() {
    job_setup
    skip_launchers_pause
}

teardown() {
    fetch_refuges
    job_teardown
}

alone() { compile harm/programs/alone.c none "${1:-gcc}"; }

@test "the exit status is the same, however a process ends" {
    alone
    for ending in exit-3:3 crash:139 abort:134 terminate:143; do
        launch_without none 1 "$APP" "${ending%:*}"
        launch none 1 "$APP" "${ending%:*}"
        assert_equal "$status $PLAIN_STATUS" "${ending#*:} ${ending#*:}"
    done
}

@test "the launcher's exit status and the MPI's own message about a crash are the same" {
    for case in "openmpi:Signal: Segmentation fault" "mpich:Caught signal 11"; do
        compile harm/programs/last_rank.c "${case%%:*}" gcc
        launch_without "${case%%:*}" 1 "$APP" crash
        launch "${case%%:*}" 1 "$APP" crash
        assert_equal "$status" "$PLAIN_STATUS"
        assert_equal "$(grep -c "${case#*:}" <<<"$output")" \
            "$(grep -c "${case#*:}" <<<"$PLAIN_OUTPUT")"
        assert_said_once '^hybrid: CRASH'
    done
}

@test "malloc still maps large blocks" {
    compile harm/programs/large_blocks.c mpich gcc
    launch_without mpich 1 "$APP"
    launch mpich 1 "$APP"
    assert_equal "$output" "$PLAIN_OUTPUT"
}

@test "a core file is still written, and shows the faulting line" {
    need gdb
    [[ $(</proc/sys/kernel/core_pattern) != *[/\|]* ]] || skip "core files go elsewhere"
    ulimit -S -c unlimited || skip "core files are forbidden"
    alone
    launch none 1 "$APP" crash
    run timeout 60 gdb -nx -batch -ex 'bt 1' "$APP" core*
    assert_matches "$output" 'terminated with signal SIGSEGV'
    assert_matches "$output" "^#0 .*alone.c:$(line_of CRASH)\$"
    (($(stat -c %s core*) < 100 << 20))
}

@test "libgfortran still prints its message and backtrace" {
    compile harm/programs/null_write.f90 none gcc
    launch none 1 "$APP"
    assert_equal "$status" 139
    assert_said_once '^Program received signal SIGSEGV'
    assert_matches "$output" '^\s+at .*null_write.f90:6$'
    assert_said_once '^hybrid: CRASH'
}

@test "the program's own handler gets the same facts, and chooses the status" {
    alone
    launch none 1 "$APP" handle-faults crash
    assert_equal "$status" 42
    assert_said_once '^own handler: signal 11, code 1, at \(nil\)$'
    merge
    assert_verdict crash 0
}

@test "a handler for SIGTERM has the thread's whole stack" {
    alone
    launch none 1 "$APP" checkpoint-on-term
    assert_equal "$status" 0
    assert_said_once '^checkpoint$'
}

@test "sigaction, signal and sigaltstack report the program's own settings" {
    compile harm/programs/settings_seen.c none gcc
    launch_without none 1 "$APP"
    launch none 1 "$APP"
    assert_equal "$status" 0
    diff <(echo "$PLAIN_OUTPUT") <(grep -v '^hybrid: the job was asked to end' <<<"$output")
}

@test "exceptions, pthread_exit and cancellation unwind as ever" {
    for compiler in gcc clang; do
        compile harm/programs/unwinding.cpp mpich "$compiler"
        assert_same_as_without mpich 1 "$APP"
        assert_equal "$(grep -cE '^(unwound|caught 100$|rank 0 came)' <<<"$output")" 6
    done
}

@test "a thread's whole stack can be read, and written by destructors and after a fork" {
    compile harm/programs/whole_stack.c none gcc
    # With a small guard, glibc uses a stack again.
    for guard in 1G 64K; do
        launch none 1 HYBRID_STACK_GUARD=$guard "$APP"
        assert_untouched
        assert_equal "$output" "the child ended with 0"
    done
}

@test "threads that several threads start and join at once each run once, with their own argument" {
    compile harm/programs/creators.c none gcc
    launch none 1 "$APP" 8000
    assert_untouched
    assert_equal "$output" "0 mix-ups"
}

@test "a process whose main thread has exited ends with its last thread" {
    alone
    assert_same_as_without none 1 "$APP" end-main-thread
    assert_said_once '^left in the buffer'
}

@test "a crash after the main thread has exited is reported" {
    alone
    launch none 1 "$APP" end-main-thread-and-crash
    merge
    assert_verdict crash 0
    assert_culprit_at "$(line_of CRASH)"
}

@test "a shell under the preload has no handler, thread or file of ours" {
    # shellcheck disable=SC2016  # for the inner shell
    assert_same_as_without none 1 bash -c \
        'mapfile -t lines </proc/$$/status
        printf "%s\n" "${lines[@]}" | grep -E "^(Threads|SigCgt|SigIgn)"
        ! compgen -G "/dev/shm/hybrid.$UID.$$.*"'
    launch none 1 bash -c 'kill -SEGV $$'
    assert_equal "$status $output" "139 "
    assert_no_files_in .
}

@test "a launcher under the preload stays out of the job" {
    for mpi in openmpi mpich; do
        clear_runs
        compile harm/programs/last_rank.c "$mpi" gcc
        launcher "$mpi" 2
        start_under env "LD_PRELOAD=$LIBRARY" "${LAUNCHER[@]}" -- "$APP" crash
        finish_job
        assert_matches "$(echo hybrid.*)" '^[^ ]+$'
        merge
        assert_verdict crash 1
        assert_ranks dumped=0-1 finished= missing=
    done
}

@test "a rank's children end as they would, and never take its place" {
    alone
    local child=$APP
    for mpi in openmpi mpich; do
        clear_runs
        compile harm/programs/parent.c "$mpi" gcc
        assert_same_as_without "$mpi" 1 "$APP" healthy "$child"
        assert_equal "$(grep -c '^spawned: signal 11$' <<<"$output")" 2
        launch "$mpi" 2 "$APP" crash "$child"
        assert_matches "$(echo hybrid.*)" '^[^ ]+$'
        merge
        assert_verdict crash 1
        assert_culprit_at "$(line_of CRASH)"
        assert_ranks dumped=0-1 finished= missing=
    done
}

@test "an orphan that has a rank's variables does not fail the rank's job" {
    compile harm/programs/last_rank.c mpich gcc
    mkdir orphan
    # shellcheck disable=SC2016  # for the inner shell
    start_job mpich 1 sh -c 'cd orphan && setsid -f sh -c \
        "timeout 60 $0 crash-early; touch done" >log 2>&1; cd ..
        exec "$0" pause' "$APP"
    wait_for 30 job_has_said '^ready'
    wait_for 30 grep -q '^ready' orphan/log
    touch orphan/go
    wait_for 30 test -e orphan/done
    touch go
    finish_job
    assert_untouched
}

@test "a program that execs another leaves nothing of its own behind" {
    alone
    launch none 1 "$APP" exec true
    assert_untouched
    local first=$APP
    compile harm/programs/last_rank.c mpich gcc
    launch mpich 2 "$first" exec "$APP" exec-at-end
    assert_untouched
    launch mpich 2 "$first" exec "$APP" crash
    merge
    assert_verdict crash 1
    assert_ranks dumped=0-1 finished= missing=
}

@test "nor does one that becomes a daemon, and an exec that drops the library is not taken for a kill" {
    alone
    launch none 1 "$APP" daemon
    assert_untouched
    launch none 1 "$APP" forget-library exec true
    hybrid collect .
    assert_untouched
}

@test "a program that a wrapper with OpenMP starts as a child is watched from MPI_Init on" {
    alone
    local wrapper=$APP
    compile harm/programs/last_rank.c mpich gcc
    launch mpich 2 "$wrapper" wrap "$APP" healthy
    assert_untouched
    launch mpich 2 "$wrapper" wrap "$APP" crash
    merge
    assert_verdict crash 1
    assert_culprit_at "$(line_of CRASH)"
}

@test "a program built with AddressSanitizer runs, and its crash is on record" {
    compile harm/programs/alone.c none gcc -fsanitize=address
    assert_same_as_without none 1 "$APP"
    launch none 1 "$APP" crash
    assert_said_once 'ERROR: AddressSanitizer: SEGV'
    merge
    assert_report '"\(.verdict.kind) \(.verdict.culprits[0].thread)"' "crash 1"
}

@test "with HYBRID_DISABLE, a crash is as without the library" {
    compile harm/programs/last_rank.c mpich clang
    launch mpich 2 HYBRID_DISABLE=on "$APP" healthy
    assert_untouched
    launch mpich 2 HYBRID_DISABLE=on "$APP" crash
    refute_matches "$output" '^hybrid:'
    assert_matches "$output" 'Caught signal 11'
    assert_no_files_in .
}

@test "under ulimit -v, a crash with all address space in use is still dumped" {
    for compiler in gcc clang; do
        clear_runs
        alone "$compiler"
        launch_after "ulimit -v 300000" none 1 "$APP" use-up-address-space crash
        assert_equal "$status" 139
        merge
        assert_report .verdict.kind crash
        assert_culprit_at "$(line_of CRASH)"
    done
}

@test "under a ulimit -v that leaves little room, the job goes on without us" {
    alone
    launch_after "ulimit -v 16000" none 1 "$APP"
    assert_equal "$status" 0
    assert_said_once '^hybrid: warning: .* goes on without us'
}

@test "an MPI job under ulimit -v is reported in full" {
    compile harm/programs/last_rank.c openmpi gcc
    launch_after "ulimit -v 1000000" openmpi 2 "$APP" crash
    merge
    assert_verdict crash 1
    assert_report '"\(.ranks.dumped) \(.notes)"' '0-1 []'
}

@test "under ulimit -f 0, a healthy job runs to its end" {
    compile harm/programs/last_rank.c mpich gcc
    launch_after "ulimit -f 0" mpich 1 "$APP" healthy
    assert_equal "$status" 0
    assert_said_once '^hybrid: warning: cannot write .*file size limit'
    assert_no_files_in .
}

@test "under ulimit -f, our files never raise SIGXFSZ" {
    alone
    for blocks in 0 1; do
        launch_after "ulimit -f $blocks" none 1 "$APP" crash
        assert_equal "$status" 139
        assert_matches "$output" 'cannot write its dump: file size limit'
        fetch_refuges
    done
    clear_runs
    launch_after "ulimit -f 1000" none 1 "$APP" crash
    merge
    assert_verdict crash 0
}

# make_wheel NAME FLAG...: NAME.so, bound to a copy of libgomp that has a name of its own.
make_wheel() {
    local soname=libg$1.so.1
    LC_ALL=C sed "s/libgomp\.so\.1/$soname/" "$(gcc -print-file-name=libgomp.so.1)" >"$soname"
    gcc -g -O1 -fopenmp -fPIC -c "${@:2}" "$TESTS/harm/programs/wheel.c"
    gcc -shared wheel.o "./$soname" "-Wl,-rpath,$PWD" -o "$1.so"
}

@test "each of two private copies of libgomp runs its own library's regions" {
    gcc "$TESTS/harm/programs/importer.c" -o importer
    for flag in -UCOUNT_ON_LOAD -DCOUNT_ON_LOAD; do
        make_wheel one "$flag"
        make_wheel two "$flag"
        assert_same_as_without none 1 ./importer healthy ./one.so ./two.so
        assert_equal "$(xargs <<<"$output")" "1000 1000 1000 1000"
    done
    gcc "$TESTS/harm/programs/importer.c" -Wl,--no-as-needed -lgomp -o importer-with-libgomp
    assert_same_as_without none 1 ./importer-with-libgomp healthy ./one.so ./two.so
    launch none 1 ./importer crash ./one.so ./two.so
    merge
    assert_verdict crash 0
    assert_report '.verdict.culprits[0].frames[0].function' crash._omp_fn.0
    assert_report '.verdict.culprits[0] | "\(.thread) \(.ancestry[0].kind)"' "1 parallel"
}

@test "a program that has closed all descriptors still leaves a dump" {
    alone
    launch none 1 "$APP" close-all crash
    assert_equal "$status" 139
    merge
    assert_culprit_at "$(line_of CRASH)"
    assert_rule null-pointer
}

@test "a program that has used up its descriptors still leaves a dump" {
    alone
    for limit in "-S -n 64" "-n 64"; do
        clear_runs
        launch_after "ulimit $limit" none 1 "$APP" use-up-descriptors crash
        assert_equal "$status" 139
        merge
        assert_verdict crash 0
        assert_culprit_at "$(line_of CRASH)"
    done
}

@test "nothing of ours is written to descriptors that the program has reused" {
    alone
    launch none 1 "$APP" close-all-but-stderr open-data-files crash
    merge
    assert_verdict crash 0
    assert_equal "$(stat -c %s data)" 0
}

@test "the monitor never takes a descriptor number from the program" {
    alone
    # With a team, a worker that is late by so little would be a stall.
    launch none 1 OMP_NUM_THREADS=1 HYBRID_HANG_TIMEOUT=0.2 "$APP" reuse-descriptors
    assert_untouched
}

@test "a program that changes folder and blocks all signals is dumped where it started" {
    for mpi in openmpi mpich; do
        clear_runs
        compile harm/programs/last_rank.c "$mpi" gcc
        launch "$mpi" 2 "$APP" change-folder block-signals
        assert_untouched
        launch "$mpi" 2 "$APP" change-folder block-signals crash
        merge
        assert_verdict crash 1
        assert_culprit_at "$(line_of CRASH)"
        assert_report '[.stacks[] | select(.ranks == "0") | .frames[].function] | any(. == "main")' true
    done
}
