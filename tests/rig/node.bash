# What the two rigs share: a node, which is a pretend machine kept in a folder.
#
#   net, uts       its namespaces, pinned by bind mounts, so there is no global name to collide on
#   shm/           its /dev/shm, a tmpfs that outlives the launches
#   tmp/           its TMPDIR, so that killed launchers leave nothing in /tmp
#   hosts          its /etc/hosts
#   private/       mounted over the target of the link private-path, while that link exists
#
# node-exec runs a command there. Other files, process ids and the boot id are the real machine's.

# shellcheck disable=SC2034 # for the files that source this one
RIG_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# rig_wait SECONDS COMMAND...: repeats COMMAND until it succeeds; fails when the time is up.
rig_wait() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS <= deadline)) || return 1
        sleep 0.02
    done
}

# rig_lacks PROGRAM...: prints a reason and succeeds if one of them is not installed.
rig_lacks() {
    local program
    for program; do
        if ! command -v "$program" >/dev/null; then
            echo "$program is not installed"
            return 0
        fi
    done
    return 1
}

# Closes all but the standard descriptors: bats waits for whoever holds one of its own.
rig_close_descriptors() {
    local path fd
    for path in /proc/self/fd/*; do
        fd=${path##*/}
        # Bash reads the running script from 255, and closes it on exec.
        if ((fd > 2 && fd != 255)); then
            exec {fd}>&-
        fi
    done
}

# Prints a reason and succeeds if nodes cannot be made here.
node_unavailable() {
    if ((EUID != 0)); then
        echo "the rig needs root"
        return 0
    fi
    rig_lacks ip unshare nsenter mount mountpoint hostname && return 0
    if ! unshare --net --uts --mount mount -t sysfs sysfs /sys 2>/dev/null; then
        echo "namespaces cannot be made here"
        return 0
    fi
    return 1
}

# node_create NODE NAME: makes a node in the folder NODE, with lo up and only localhost known.
node_create() {
    local node=$1 name=$2
    mkdir -p "$node"/{shm,tmp,private} &&
        touch "$node"/{net,uts} &&
        echo "127.0.0.1 localhost" >"$node/hosts" &&
        mount -t tmpfs -o mode=1777 "$name-shm" "$node/shm" &&
        unshare --net="$node/net" --uts="$node/uts" hostname "$name" &&
        node_ip "$node" link set lo up
}

# node_ip NODE ARGUMENT...: runs ip(8) on the node's network.
node_ip() {
    nsenter --net="$1/net" ip "${@:2}"
}

# node_pids NODE: prints the ids of the node's processes, one a line.
node_pids() {
    local task
    # By thread, because a process whose main thread has exited shows no namespace of its own.
    for task in /proc/[0-9]*/task/*; do
        if [[ $task/ns/net -ef $1/net ]]; then
            task=${task#/proc/}
            echo "${task%%/*}"
        fi
    done | uniq
}

# node_kill NODE: sends SIGKILL to the node's processes; succeeds only if there were none.
node_kill() {
    local pids
    # In a shell of its own, because bats' DEBUG trap makes a loop over all threads take seconds.
    mapfile -t pids < <(bash -c "$(declare -f node_pids); node_pids \"\$1\"" node_pids "$1")
    ((${#pids[@]} == 0)) && return 0
    kill -KILL "${pids[@]}" 2>/dev/null
    return 1
}

# node_destroy NODE: ends its processes and removes it, even if it was only half made.
node_destroy() {
    local node=$1 part
    if ! rig_wait 10 node_kill "$node"; then
        echo "rig: processes of $node survive SIGKILL: $(node_pids "$node" | xargs)" >&2
        return 1
    fi
    for part in net uts shm; do
        if mountpoint -q "$node/$part"; then
            umount --lazy "$node/$part" || return
        fi
    done
    rm -rf "$node"
}

# rig_start_if_able slurm|hosts: for setup_file, where bats 1.8 cannot skip. Each test's setup then
# calls rig_skip_unless_started.
rig_start_if_able() {
    if RIG_LACKING=$("$1_unavailable"); then
        export RIG_LACKING
    else
        "$1_start" "$BATS_FILE_TMPDIR"
    fi
}

rig_skip_unless_started() {
    [[ -z $RIG_LACKING ]] || skip "$RIG_LACKING"
}
