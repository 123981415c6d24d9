#!/usr/bin/env bats
# `hybrid attach`, on jobs that run without the library.

bats_require_minimum_version 1.5.0
load ../lib/job
load attach

setup() {
    job_setup
    need_ptrace
    JOB_SECONDS=120 # a job lives through several looks, each of up to 5 s
}
teardown() { job_teardown; }

flat() {
    tr -s ' \n' ' ' <<<"$1"
}

# attach_says PATTERN ARGUMENT...
attach_says() {
    run -0 hybrid attach "${@:2}" || return
    assert_matches "$(flat "$output")" "$1"
}

# check_skipped_barrier MPI COMPILER
check_skipped_barrier() {
    compile_uniquely attach/programs/stuck.c "$1" "$2"
    start_bare "$1" 3 skip
    wait_for 40 attach_for attached-odd-rank --name "$NAME"
    merge
    assert_rule attached-odd-rank
    assert_report '.verdict | [.kind, .certainty, .ranks, .facts.crowd]' '["snapshot","likely","1","0,2"]'
    assert_culprit_at "$(line_of RECEIVE)"
    assert_report '.verdict.culprits | map([.thread, .state, .mpi.call, .mpi.peer])' \
        '[[1,"mpi","MPI_Recv",null],[0,"barrier",null,null]]'
    assert_report '.verdict.culprits[0] | [.frames[0].function, .ancestry[0].line]' \
        "[\"MPI_Recv\",$(line_of REGION)]"
    assert_report '.stacks | map(select(.ranks == "0,2") | .mpi.line)' "[$(line_of BARRIER)]"
    assert_report '.notes[0] | test("Not known: peers")' true
}

@test "the odd rank of a deadlock is found under MPICH, and every command reads the snapshot" {
    check_skipped_barrier mpich gcc
    wait_for 40 attach_says 'Look at rank 1 .* looks like a deadlock.* the stacks of ranks 0-2 have stayed the same' \
        --name "$APP"
    assert_equal "$(find hybrid.* -perm /077)" ""
    end_bare
    for command in 'show --rank 1' calls 'merge --format html' 'merge --format dot' 'merge --view machine'; do
        # shellcheck disable=SC2086  # several words
        run -0 hybrid $command
    done
    run -1 hybrid stacks
    assert_matches "$(hybrid merge --format folded)" '^main;.*;receive_what_nobody_sends;MPI_Recv 1$'
}

@test "it says who started what and when, without the secrets; list and pack take the run" {
    compile_uniquely attach/programs/stuck.c mpich gcc
    local before after started
    before=$(date +%s)
    start_job mpich 2 LD_PRELOAD= SITE_TOKEN=made-up-1 OMP_SCHEDULE=guided SLURM_JOB_ID=77 \
        "$APP" ring --password made-up-2 'in made-up-1'
    wait_for 50 are_ready 2
    after=$(date +%s)
    mkdir elsewhere
    cd elsewhere
    OMP_PLACES=cores wait_for 40 attach_for attached-all-wait --name "$NAME"
    end_bare
    assert_report '.job | [.user, .working_folder, .batch_job]' "[\"$(id -un)\",\"$(realpath "$WORK")\",\"77\"]"
    assert_report .job.command "[\"$APP\",\"ring\",\"--password\",\"***\",\"in ***\"]"
    assert_report '.job.settings | [.OMP_SCHEDULE, .OMP_PLACES]' '["guided",null]'
    assert_equal "$(grep -rla made-up hybrid.*)" ""
    started=$(date +%s -d "$(jq -r .job.started <<<"$REPORT")")
    ((before - 1 <= started && started <= after)) || fail "$started is not from $before to $after"

    assert_json "$(hybrid list --format json)" 'map([.user, .kind, .rule])' \
        "[[\"$(id -un)\",\"snapshot\",\"attached-all-wait\"]]"
    local same='[.job.started, .job.user, .job.command, .verdict.rule, .stacks[0].mpi.line]' wanted
    wanted=$(jq -c "$same" <<<"$REPORT")
    hybrid pack -o mail.tgz
    rm -r hybrid.* "${WORK:?}/$NAME"
    assert_json "$(hybrid merge --format json mail.tgz)" "$same" "$wanted"
}

@test "the same under Open MPI and libomp; the launcher's pid stands for its ranks" {
    check_skipped_barrier openmpi clang
    wait_for 40 attach_for attached-odd-rank --dir 'else where' "$JOB_PID"
    assert_report '[.ranks.dumped, .verdict.ranks]' '["0-2","1"]'
    end_bare
}

@test "Fortran: a rank that has gone on to MPI_Finalize is the odd one, also after a rebuild" {
    for mpi in openmpi mpich; do
        compile_uniquely attach/programs/stuck.f90 "$mpi" gcc
        start_bare "$mpi" 3
        rm "$APP"
        cp "$BUILD/hybrid" "$APP"
        wait_for 40 attach_for attached-odd-rank --name "$NAME"
        assert_report '.verdict | [.ranks, .culprits[0].mpi.call, .facts.crowd_in, .facts.crowd_at]' \
            "[\"2\",\"MPI_Finalize\",\"MPI_Allreduce\",\"stuck.f90:$(line_of REDUCE)\"]"
        end_bare
    done
}

@test "ranks that all send first have no odd one; one that is left out is said to be" {
    compile_uniquely attach/programs/stuck.c mpich gcc
    start_bare mpich 2 ring
    wait_for 40 attach_for attached-all-wait "$(<"$PIDS")"
    assert_rule attached-all-wait
    assert_report '.verdict | [.ranks, (.summary | test("looks like a deadlock")), (.advice | test("MPI_Sendrecv"))]' \
        '["0-1",true,true]'
    run -0 hybrid attach "$(head -1 "$PIDS")"
    assert_matches "$output" 'saved the stacks of rank [01] of 2'
    merge
    assert_report '.verdict | [.certainty, (.summary | test("deadlock"))]' '["unknown",false]'
    assert_report 'any(.notes[]; test("Nothing from rank [01]: run .hybrid attach"))' true
    end_bare
}

is_stopped() {
    grep -q '^State:.T' "/proc/$1/status"
}

@test "a rank that computes, or is stopped, is named; it stays as it was, and the job ends well" {
    compile_uniquely attach/programs/stuck.c mpich gcc
    start_bare mpich 2 work
    wait_for 40 attach_for attached-not-waiting --name "$NAME"
    assert_rule attached-not-waiting
    assert_report '.verdict | [.ranks, .culprits[0].state]' '["1","running"]'
    pid=$(head -1 "$PIDS")
    kill -STOP "$pid"
    wait_for 20 is_stopped "$pid"
    attach --name "$NAME"
    wait_for 20 is_stopped "$pid"
    kill -CONT "$pid"
    assert_rule attached-stopped
    touch go
    finish_job
    assert_equal "$status $(grep -c '^ended' <<<"$output")" '0 2'
}

@test "a job that is nearly always in one MPI call, but moves, is not called hung" {
    compile_uniquely attach/programs/stuck.c openmpi gcc
    start_bare openmpi 2 reduce
    attach --name "$NAME"
    touch go
    finish_job
    assert_equal "$status" 0
    assert_rule attached-moving
    assert_report .verdict.ranks ""
}

# first_threads_sleep PID COUNT
first_threads_sleep() {
    local task
    for task in $(find "/proc/$1/task" -mindepth 1 -maxdepth 1 | head -"$2"); do
        grep -q '^State:.S' "$task/status" || return
    done
}

@test "no sleep or system call is cut short, and no signal is lost" {
    compile_uniquely attach/programs/sleepers.c none gcc -O0
    start_bare none 1
    wait_for 40 first_threads_sleep "$(<"$PIDS")" 7
    attach --name "$NAME"
    attach --name "$NAME"
    touch go
    finish_job
    assert_equal "$status $(grep -c ': unharmed$' <<<"$output")" '0 9'
    merge
    assert_report '[.stacks[].frames[].function] | contains(["in_epoll", "in_write", "in_recv", "in_read", "sleep_until_go"])' true
}

@test "a first large write to a pipe is not cut short" {
    [[ $(uname -m) == x86_64 ]] || skip "only on x86-64"
    compile_uniquely attach/programs/writers.c none gcc
    start_bare none 1
    attach --name "$NAME"
    touch go
    finish_job
    assert_equal "$status $(grep garbled <<<"$output")" '0 0 cut short, 0 garbled'
}

@test "where ptrace is forbidden, it says why and what to do, and leaves nothing" {
    local unprivileged=()
    compile_uniquely attach/programs/sleepers.c none gcc -O0
    start_bare none 1 undumpable
    ((UID)) || unprivileged=(setpriv --bounding-set -sys_ptrace --inh-caps -sys_ptrace)
    run -1 "${unprivileged[@]}" "$BUILD/hybrid" attach "$(<"$PIDS")"
    assert_matches "$output" "^hybrid: ptrace is forbidden for process $(<"$PIDS") .* Run this as root.*hybrid run"
    assert_equal "$(compgen -G 'hybrid.*' || true)" ""
    if unshare -rm true; then
        mkdir -p kernel/yama
        echo 1 >kernel/yama/ptrace_scope
        # shellcheck disable=SC2016  # for the inner shell
        run -1 unshare -rm sh -c 'mount --bind kernel /proc/sys/kernel && exec "$@"' sh "$BUILD/hybrid" attach "$(<"$PIDS")"
        assert_matches "$output" 'ptrace_scope is 1\. .*sysctl kernel.yama.ptrace_scope=0'
    fi
    touch go
    finish_job
    assert_equal "$status" 0
}

@test "wrong usage, and processes that are not there, each get their own error" {
    run -2 hybrid attach
    run -2 hybrid attach --name app 12
    run -2 hybrid attach ./app
    assert_matches "$output" 'no process id. .* --name'
    run -1 hybrid attach 2147483647
    assert_matches "$output" 'there is no process 2147483647'
    run -1 hybrid attach --name "absent-$$"
    assert_matches "$output" "none of your processes on .* absent-$$"
    launcher mpich 2
    run -0 timeout "$JOB_SECONDS" "${LAUNCHER[@]}" "$BUILD/hybrid" attach --name "absent-$$" </dev/null
}
