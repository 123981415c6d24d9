#!/usr/bin/env bats
# share/job-scripts/slurm.sh, under a real Slurm.

load ../lib/job
load ../rig/slurm

setup_file() { rig_start_if_able slurm; }
teardown_file() { slurm_stop; }

setup() {
    job_setup
    rig_skip_unless_started
    slurm_prefix
    compile harm/programs/last_rank.c mpich gcc
}

teardown() {
    slurm_cancel_all
    job_teardown
}

# submit_script ENDING
submit_script() {
    : >"$JOB_LOG"
    BATCH_JOB=$(PATH=$BUILD:$PATH SLURM_MPI_TYPE=pmi2 timeout 30 "${SLURM_PREFIX[@]}" sbatch --parsable -n 3 \
        -o "$JOB_LOG" "$TESTS/../share/job-scripts/slurm.sh" "$TESTS/lib/as-rank" "$PIDS" "$APP" "$1")
}

has_exit_status() {
    status=$("${SLURM_PREFIX[@]}" scontrol show job "$BATCH_JOB" |
        sed -zn 's/.*JobState=\(COMPLETED\|FAILED\).* ExitCode=\([0-9]*:[0-9]*\).*/\2/p')
    [[ -n $status ]]
}

finish_script() {
    wait_for "$JOB_SECONDS" has_exit_status
    output=$(<"$JOB_LOG")
    echo "$output"
}

@test "a healthy job ends with 0, and leaves nothing" {
    submit_script healthy
    finish_script
    assert_equal "$status $output$(ls)" "0:0 sum 3"
}

@test "a killed job is collected and merged, and keeps its status" {
    submit_script kill
    finish_script
    # srun's is the highest of its tasks', and it ends the survivors with SIGTERM or SIGKILL.
    assert_matches "$status" '^(137|143):0$'
    assert_matches "$(<"hybrid-$BATCH_JOB/report.txt")" '^hybrid: KILLED in '
    merge "hybrid-$BATCH_JOB"
    assert_report '"\(.verdict.ranks) \(.ranks.missing)"' "2 "
}

@test "the warning before the time limit gives a snapshot, and the job goes on" {
    submit_script pause
    wait_for 30 job_has_said '^ready'
    assert_matches "$(grep '^#SBATCH' "$TESTS/../share/job-scripts/slurm.sh")" '--signal=B:USR1@'
    "${SLURM_PREFIX[@]}" scancel --batch --signal=USR1 "$BATCH_JOB"
    wait_for 30 job_has_said '^Dumps from 3 of 3'
    touch go
    finish_script
    assert_equal "$status" 0:0
    assert_matches "$output" '^hybrid: SNAPSHOT in '
    assert_matches "$output" '^sum 3$'
}
