# A Slurm cluster of one node, slurmnode, with 8 CPUs. It has its own network (only lo), host name
# and /dev/shm, so it neither meets nor needs a Slurm or munge service of the machine.
#
#   setup_file()    { rig_start_if_able slurm; }
#   teardown_file() { slurm_stop; }
#   @test ...       { slurm_prefix; run timeout 30 "${SLURM_PREFIX[@]}" srun -n 3 ./app; }

# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/node.bash"

# Prints a reason and succeeds if the rig cannot run here.
slurm_unavailable() {
    node_unavailable || rig_lacks setsid munged slurmctld slurmd sinfo srun sbatch squeue scancel
}

# slurm_start DIR: starts the cluster and returns once its node is idle. State and logs go in a new
# folder under DIR, exported as RIG_SLURM_DIR (a name in SLURM_* would look like a job's variable).
slurm_start() {
    mkdir -p "$1" && RIG_SLURM_DIR=$(mktemp -d "$(realpath "$1")/slurm.XXXX") || return
    export RIG_SLURM_DIR
    if ! _slurm_create; then
        echo "slurm_start: the cluster did not come up" >&2
        tail -n 20 "$RIG_SLURM_DIR"/*.log >&2 || true
        slurm_stop
        return 1
    fi
}

# Ends the daemons and all jobs and removes the state. Does nothing if the rig is not running.
slurm_stop() {
    [[ -n ${RIG_SLURM_DIR-} ]] || return 0
    node_destroy "$RIG_SLURM_DIR" && unset RIG_SLURM_DIR
}

# Fills SLURM_PREFIX with a command that becomes its arguments, run on the node in the current
# folder. Open MPI's settings go in the environment so that they reach srun's ranks and scripts.
slurm_prefix() {
    _slurm_check || return
    SLURM_PREFIX=("$RIG_SOURCE/node-exec" "$RIG_SLURM_DIR" env
        SLURM_CONF="$RIG_SLURM_DIR/slurm.conf"
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
        OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
        OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_rmaps_base_oversubscribe=1
        OMPI_MCA_mpi_yield_when_idle=1)
}

# Prints the folder that is the node's /dev/shm.
slurm_shm() {
    _slurm_check && echo "$RIG_SLURM_DIR/shm"
}

# Kills every job and waits until the node is idle. For teardown: a job outlives a timed-out sbatch
# and would keep its CPUs from the next test.
slurm_cancel_all() {
    [[ -n ${RIG_SLURM_DIR-} ]] || return 0
    _slurm_client scancel --quiet --partition=rig && rig_wait 30 _slurm_is_idle
}

_slurm_check() {
    [[ -n ${RIG_SLURM_DIR-} ]] && return 0
    echo "rig: Slurm is not running" >&2
    return 1
}

_slurm_create() {
    local dir=$RIG_SLURM_DIR
    # The longest socket name under it must fit in sun_path's 108 bytes.
    if ((${#dir} > 64)); then
        echo "slurm_start: $dir is too long a path to hold sockets" >&2
        return 1
    fi
    # Slurm resolves names with AI_ADDRCONFIG, for which 127.0.0.1 does not count as an address.
    node_create "$dir" slurmnode &&
        node_ip "$dir" address add 127.0.0.2/8 dev lo &&
        echo "127.0.0.2 slurmnode" >>"$dir/hosts" &&
        mkdir "$dir/state" "$dir/spool" &&
        _slurm_configure "$dir" &&
        (umask 077 && head -c 128 /dev/urandom >"$dir/munge.key") || return

    # --force, because munged wants every folder above its socket open to all users.
    _slurm_daemon munged --foreground --force --socket="$dir/munge.socket" \
        --key-file="$dir/munge.key" --pid-file="$dir/munged.pid" --seed-file="$dir/munge.seed" &&
        rig_wait 10 test -S "$dir/munge.socket" &&
        _slurm_daemon slurmctld -D &&
        rig_wait 20 _slurm_controller_listens &&
        _slurm_daemon slurmd -D &&
        rig_wait 20 _slurm_is_idle
}

_slurm_configure() {
    local dir=$1
    printf '%s\n' CgroupPlugin=cgroup/v1 CgroupAutomount=no >"$dir/cgroup.conf" || return
    cat >"$dir/slurm.conf" <<END
ClusterName=rig
SlurmctldHost=slurmnode
SlurmctldPort=6817
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
TmpFS=$dir/tmp
MailProg=/bin/true
SlurmdLogFile=$dir/steps.log

# The machine's cgroups stay untouched, and it need not have the CPUs that the node claims.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
KillWait=3
ReturnToService=2

# By default a batch job waits up to 3 s for the scheduler; it cannot run more than once a second.
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
# sbatch --wait polls after 2 s, then 8, then 32, unless ended jobs are forgotten this soon.
MinJobAge=5

NodeName=slurmnode CPUs=8
PartitionName=rig Nodes=slurmnode Default=YES MaxTime=INFINITE State=UP
END
}

# _slurm_daemon PROGRAM ARGUMENT...: starts it with nothing of the test's, logging to PROGRAM.log.
_slurm_daemon() (
    exec </dev/null >"$RIG_SLURM_DIR/$1.log" 2>&1
    rig_close_descriptors
    cd "$RIG_SLURM_DIR" || exit
    # Forks only once it is on the node, so that slurm_stop cannot miss it.
    exec env -i PATH="$PATH" SLURM_CONF="$RIG_SLURM_DIR/slurm.conf" \
        "$RIG_SOURCE/node-exec" "$RIG_SLURM_DIR" setsid --fork "$@"
)

_slurm_client() {
    local SLURM_PREFIX
    slurm_prefix && timeout 10 "${SLURM_PREFIX[@]}" "$@"
}

# A slurmd or client that comes too early sleeps for a second before it tries again.
_slurm_controller_listens() {
    [[ -n $(nsenter --net="$RIG_SLURM_DIR/net" ss -Hltn sport = 6817) ]]
}

_slurm_is_idle() {
    [[ $(_slurm_client sinfo --noheader --format=%T) == idle ]]
}
