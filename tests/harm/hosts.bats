#!/usr/bin/env bats
# Jobs on two hosts, which have only the run folder in common.

load ../lib/job
load ../rig/hosts
load harm

setup_file() { rig_start_if_able hosts; }
teardown_file() { hosts_stop; }

setup() {
    job_setup
    rig_skip_unless_started
}

teardown() {
    hosts_shared_folder
    job_teardown
}

# start_on_hosts MPI RANKS_PER_HOST [NAME=VALUE...] -- ARGUMENT...
start_on_hosts() {
    local settings=()
    clear_runs
    compile harm/programs/last_rank.c "$1" gcc
    hosts_launcher "$1" "$2"
    shift 2
    while [[ $1 != -- ]]; do
        settings+=("$1")
        shift
    done
    start_under "${HOSTS_LAUNCHER[@]}" -- OMP_WAIT_POLICY=passive "${settings[@]}" "$APP" "${@:2}"
}

launch_on_hosts() {
    start_on_hosts "$@"
    finish_job
}

assert_nodes_are_clean() {
    assert_no_files_in "$(hosts_shm nodea)"
    assert_no_files_in "$(hosts_shm nodeb)"
}

collect_on_hosts() {
    wait_for 10 survivors_are 0
    hosts_exec nodea "$BUILD/hybrid" collect
    hosts_exec nodeb "$BUILD/hybrid" collect
}

@test "a healthy job on two hosts says nothing and leaves nothing" {
    for mpi in openmpi mpich; do
        launch_on_hosts "$mpi" 2 -- healthy
        assert_untouched
        assert_matches "$output" '^sum 6$'
        assert_nodes_are_clean
    done
}

@test "a crash on one host gets dumps from the other" {
    for mpi in openmpi mpich; do
        launch_on_hosts "$mpi" 2 -- crash
        merge
        assert_verdict crash 3
        assert_culprit_at "$(line_of CRASH)"
        assert_ranks dumped=0-3 finished= missing=
        assert_report '"\(.job.hosts) \(.verdict.culprits[0].host)"' "2 nodeb"
        assert_matches "$output" 'Dumps from 4 of 4 ranks'
        assert_nodes_are_clean
    done
}

@test "MPI_Abort on one host gets dumps from the other, and keeps its code" {
    for mpi in openmpi mpich; do
        launch_on_hosts "$mpi" 2 -- abort
        assert_equal "$status" 7
        merge
        assert_verdict mpi-abort 3
        assert_culprit_at "$(line_of ABORT)"
        assert_ranks dumped=0-3 finished= missing=
        assert_nodes_are_clean
    done
}

@test "after a SIGKILL, hybrid collect on each host completes the picture" {
    for mpi in openmpi mpich; do
        launch_on_hosts "$mpi" 2 -- kill
        collect_on_hosts
        merge
        assert_report '"\(.verdict.kind) \(.ranks.missing)"' "killed "
        assert_matches "$(jq -r '.verdict.culprits[].rank' <<<"$REPORT")" '^3$'
        assert_nodes_are_clean
    done
}

@test "a host whose records were not collected is named, with the command to run" {
    start_on_hosts mpich 1 -- pause
    wait_for 30 job_has_said '^ready'
    # Stopped first, so that neither outlives the other by enough to notice.
    xargs kill -STOP <"$PIDS"
    xargs kill -KILL <"$PIDS" || true
    finish_job
    wait_for 10 survivors_are 0
    hosts_exec nodea "$BUILD/hybrid" collect
    merge
    assert_report .ranks.missing 1
    assert_note 'nodeb did not answer.*hybrid collect'
    collect_on_hosts
    merge
    assert_report '"\(.verdict.kind) \(.ranks.record_only)"' "killed 0-1"
}

@test "a host that does not answer holds the job for HYBRID_GRACE only" {
    start_on_hosts mpich 1 HYBRID_GRACE=3 -- pause crash
    wait_for 30 job_has_said '^ready'
    while read -r pid; do
        if grep -qzx PMI_RANK=0 "/proc/$pid/environ"; then kill -STOP "$pid"; fi
    done <"$PIDS"
    touch go
    finish_job
    merge
    assert_report '"\(.verdict.kind) \(.verdict.ranks)"' "crash 1"
    assert_note '^Nothing from rank 0: nodea did not answer'
    collect_on_hosts
    merge
    assert_report '"\(.verdict.kind) \(.verdict.ranks) \(.ranks.record_only)"' "crash 1 0"
}

@test "SIGTERM to the launcher tells where the ranks of both hosts were" {
    for mpi in openmpi mpich; do
        start_on_hosts "$mpi" 1 -- pause
        wait_for 30 job_has_said '^ready'
        kill "$JOB_PID"
        finish_job
        collect_on_hosts
        merge
        assert_report '"\(.verdict.kind) \(.ranks.missing)"' "terminated "
        assert_report '.verdict.summary | startswith("The job got SIGTERM")' true
        assert_nodes_are_clean
    done
}

@test "a host that has finished is not waited for, nor called missing" {
    for mpi in openmpi mpich; do
        rm -f go
        : >"$PIDS"
        start_on_hosts "$mpi" 2 HYBRID_GRACE=5m -- crash-late
        wait_for 30 job_has_said '^ready'
        wait_for 30 survivors_are 1
        touch go
        finish_job
        merge
        assert_verdict crash 3
        assert_ranks dumped=3 finished=0-2 missing=
        assert_nodes_are_clean
    done
}

@test "a folder that the hosts do not share is named as the likely reason for missing ranks" {
    for mpi in openmpi mpich; do
        hosts_private_folder "$WORK/local"
        launch_on_hosts "$mpi" 2 "HYBRID_DIR=$WORK/local" -- crash
        collect_on_hosts
        assert_matches "$(xargs -d '\n' <<<"$output" | tr -s ' ')" 'folder is not shared'
        merge "$(hosts_private_copy nodeb)"
        assert_verdict crash 3
        assert_ranks dumped=2-3 finished= missing=0-1
    done
}

@test "a healthy job leaves nothing in folders that the hosts do not share" {
    hosts_private_folder "$WORK/local"
    launch_on_hosts mpich 1 "HYBRID_DIR=$WORK/local" -- healthy
    assert_untouched
    assert_no_files_in "$(hosts_private_copy nodea)"
    assert_no_files_in "$(hosts_private_copy nodeb)"
}

@test "a host to which the preload was not passed is explained" {
    compile harm/programs/last_rank.c openmpi gcc
    hosts_launcher openmpi 1
    # shellcheck disable=SC2016  # for the inner shell
    start_under "${HOSTS_LAUNCHER[@]}" -- \
        sh -c '[ "$(hostname)" = nodeb ] || unset LD_PRELOAD; exec "$@"' sh "$APP" crash
    finish_job
    merge
    assert_verdict crash 1
    assert_ranks dumped=1 finished= missing=0
    assert_note 'without the library.*-x LD_PRELOAD'
}
