# Two hosts, nodea and nodeb, on one machine. Each has its own network, host name, /etc/hosts and
# /dev/shm; they share the rest of the file system, as the nodes of a cluster do.
#
#   setup_file()    { rig_start_if_able hosts; }
#   teardown_file() { hosts_stop; }
#   @test ...       { hosts_launcher mpich 2; run timeout 30 "${HOSTS_LAUNCHER[@]}" ./app; }

# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/node.bash"

# Prints a reason and succeeds if the rig cannot run here.
hosts_unavailable() {
    node_unavailable && return 0
    if ! unshare --net ip link add type veth 2>/dev/null; then
        echo "the kernel has no veth devices"
        return 0
    fi
    return 1
}

# hosts_start DIR: makes the hosts in a new folder under DIR, which it exports as HOSTS_DIR.
hosts_start() {
    mkdir -p "$1" && HOSTS_DIR=$(mktemp -d "$(realpath "$1")/hosts.XXXX") || return
    export HOSTS_DIR
    if ! _hosts_create; then
        hosts_stop
        return 1
    fi
}

# Ends every process on the hosts and removes them. Does nothing if the rig is not running.
hosts_stop() {
    [[ -n ${HOSTS_DIR-} ]] || return 0
    node_destroy "$HOSTS_DIR/nodea" && node_destroy "$HOSTS_DIR/nodeb" || return
    rm -rf "$HOSTS_DIR"
    unset HOSTS_DIR
}

# hosts_exec HOST COMMAND...: runs COMMAND there, in the current folder and environment.
hosts_exec() {
    _hosts_check "$1" && "$RIG_SOURCE/node-exec" "$HOSTS_DIR/$1" "${@:2}"
}

# hosts_launcher openmpi|mpich RANKS_PER_HOST: fills HOSTS_LAUNCHER with a command that becomes
# mpirun on nodea, which gets the lower half of the ranks. More of mpirun's options may follow it.
hosts_launcher() {
    local mpi=$1 ranks=$2
    local slots=nodea:$ranks,nodeb:$ranks rsh=$RIG_SOURCE/hosts-rsh
    _hosts_check nodea || return
    HOSTS_LAUNCHER=("$RIG_SOURCE/node-exec" "$HOSTS_DIR/nodea")
    case $mpi in
    openmpi)
        HOSTS_LAUNCHER+=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none
            --mca mpi_yield_when_idle 1 --mca plm_rsh_agent "$rsh" -H "$slots" -n $((2 * ranks)))
        ;;
    mpich)
        # Over UCX's TCP, MPICH 4.0 hangs in one MPI_Finalize of eight: a rank waits for a flush
        # that its peer, already in the PMI barrier, never answers. So UCX gets shared memory only;
        # Hydra and MPICH still see two hosts.
        HOSTS_LAUNCHER+=(env "UCX_TLS=self,sysv" mpirun.mpich -launcher rsh -launcher-exec "$rsh"
            -hosts "$slots" -n $((2 * ranks)))
        ;;
    *)
        echo "hosts_launcher: the MPI is openmpi or mpich, not '$mpi'" >&2
        unset HOSTS_LAUNCHER
        return 1
        ;;
    esac
}

# hosts_shm HOST: prints the folder that is the host's /dev/shm.
hosts_shm() {
    _hosts_check "$1" && echo "$HOSTS_DIR/$1/shm"
}

# hosts_private_folder PATH: in later launches, each host finds an empty folder of its own at PATH,
# which is made if missing. One path at a time: another call replaces this one.
hosts_private_folder() {
    local path host
    _hosts_check nodea && mkdir -p "$1" && path=$(realpath "$1") || return
    if [[ $HOSTS_DIR/ == "${path%/}"/* || $RIG_SOURCE/ == "${path%/}"/* ]]; then
        echo "hosts_private_folder: $path would hide the rig itself" >&2
        return 1
    fi
    for host in nodea nodeb; do
        rm -rf "$HOSTS_DIR/$host/private" &&
            mkdir "$HOSTS_DIR/$host/private" &&
            ln -sfn "$path" "$HOSTS_DIR/$host/private-path" || return
    done
}

# hosts_private_copy HOST: prints the folder that the host finds at the private path.
hosts_private_copy() {
    _hosts_check "$1" && echo "$HOSTS_DIR/$1/private"
}

# Undoes hosts_private_folder, if it was called, for later launches. The copies stay readable.
hosts_shared_folder() {
    [[ -z ${HOSTS_DIR-} ]] || rm -f "$HOSTS_DIR"/{nodea,nodeb}/private-path
}

_hosts_check() {
    [[ -n ${HOSTS_DIR-} && -e $HOSTS_DIR/$1/net ]] && return 0
    echo "rig: no host '$1' is running" >&2
    return 1
}

_hosts_create() {
    local a=$HOSTS_DIR/nodea b=$HOSTS_DIR/nodeb
    node_create "$a" nodea &&
        node_create "$b" nodeb &&
        printf '%s\n' "10.0.0.1 nodea" "10.0.0.2 nodeb" | tee -a "$a/hosts" >>"$b/hosts" &&
        node_ip "$a" link add eth0 type veth peer name eth0 netns "$b/net" &&
        _hosts_connect "$a" 10.0.0.1 &&
        _hosts_connect "$b" 10.0.0.2 &&
        rig_wait 10 _hosts_link_is_up "$a" &&
        rig_wait 10 _hosts_link_is_up "$b"
}

_hosts_connect() {
    # No IPv6 address: it is unusable for its first seconds, so launches would differ by age.
    node_ip "$1" link set eth0 addrgenmode none 2>/dev/null
    node_ip "$1" address add "$2/24" dev eth0 && node_ip "$1" link set eth0 up
}

# The kernel may report the carrier a second late, and until then the link drops packets.
_hosts_link_is_up() {
    [[ $(node_ip "$1" link show eth0) == *"state UP"* ]]
}
