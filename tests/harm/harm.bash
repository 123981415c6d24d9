# What the tests of this folder share.

# Open MPI waits a second or two before it ends a failed job, which matters only to tests of killing.
skip_launchers_pause() {
    export OMPI_MCA_odls_base_sigkill_timeout=0
}

assert_ranks() {
    assert_report '.ranks | "dumped=\(.dumped) finished=\(.finished) missing=\(.missing)"' "$*"
}

assert_note() {
    assert_matches "$(jq -r '.notes[]' <<<"${REPORT:?}")" "$1"
}

# assert_said_once PATTERN: in the job's output.
assert_said_once() {
    assert_equal "$(grep -cE -- "$1" <<<"${output:?}")" 1
}

# assert_no_files_in FOLDER: none of the library's.
assert_no_files_in() {
    assert_equal "$(compgen -G "$1/hybrid.*" || true)" ""
}

# exists PATTERN: expands it anew at each call, for wait_for.
exists() {
    compgen -G "$1" >/dev/null
}

# The pids of the test's processes that still run.
survivors() {
    local pid
    while read -r pid; do
        is_gone "$pid" || echo "$pid"
    done <"$PIDS"
}

survivors_are() {
    (($(survivors | wc -l) == $1))
}

# launch_without MPI RANKS ...: the same job without the library. Sets PLAIN_STATUS and PLAIN_OUTPUT.
launch_without() {
    launch "$1" "$2" LD_PRELOAD= "${@:3}"
    PLAIN_STATUS=${status:?} PLAIN_OUTPUT=${output-}
}

# assert_same_as_without MPI RANKS ...: a job that ends well, in status and output.
assert_same_as_without() {
    launch_without "$@"
    launch "$@"
    diff <(echo "$PLAIN_OUTPUT") <(echo "$output")
    assert_equal "$PLAIN_STATUS" 0
    assert_untouched
}

# launch_after COMMANDS MPI RANKS ...: each rank first runs the commands, in the shell that it
# replaces. Its output goes through a pipe, on which `ulimit -f` has no effect.
launch_after() {
    launcher "$2" "$3"
    start_under bash -c 'set -o pipefail; "$@" 2>&1 | cat' bash "${LAUNCHER[@]}" -- \
        bash -c "$1"' && exec env "$@"' bash "${@:4}"
    finish_job
}

# mounted OPTIONS FOLDER: fills MOUNTED with a prefix under which a command finds a new tmpfs there.
mounted() {
    unshare --mount mount -t tmpfs tmpfs "$2" 2>/dev/null || skip "mounting needs root"
    # shellcheck disable=SC2016,SC2034  # for the inner shell; for the caller
    MOUNTED=(unshare --mount sh -c 'mount -n -t tmpfs -o "$1" tmpfs "$2" && shift 2 && exec "$@"'
        sh "$1" "$2")
}

# Moves here the run folders that the job's warnings say it made under /tmp.
fetch_refuges() {
    local folder
    while read -r folder; do
        [[ ! -d $folder ]] || mv "$folder" "$WORK/${folder##*/}.refuge"
    done < <(grep -soE '(^| )/tmp/hybrid\.[[:alnum:]._+-]*[[:alnum:]]' "$JOB_LOG")
}
