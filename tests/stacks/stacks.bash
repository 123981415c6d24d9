# What the tests of stacks share.

# use_stack COMPILER [NAME=VALUE...] WHO HOW KIB: runs programs/stacks.c, without MPI.
use_stack() {
    compile stacks/programs/stacks.c none "$1"
    clear_runs
    launch none 1 "${@:2:$#-4}" "$APP" "${@: -3}"
}

# limited ULIMIT_FLAGS COMPILER [NAME=VALUE...] WHO HOW KIB: the same under `ulimit`.
limited() {
    compile stacks/programs/stacks.c none "$2"
    clear_runs
    start_under bash -c "ulimit $1 && exec \"\$@\"" limited -- "${@:3:$#-5}" "$APP" "${@: -3}"
    finish_job
}

# assert_stacks FILTER WANTED: of `hybrid stacks --format json`.
assert_stacks() {
    assert_json "$(hybrid stacks --format json 2>/dev/null)" "$@"
}

# assert_overflow SETTING: keeps the text report, unwrapped, in TEXT.
assert_overflow() {
    # shellcheck disable=SC2034  # for the tests
    TEXT=$(merge 2>/dev/null | tr -s '\n ' ' ')
    merge >/dev/null 2>&1
    assert_verdict stack-overflow 0
    assert_report .verdict.setting "$1"
}

need_no_hard_limit() {
    [[ $(ulimit -H -s) == unlimited ]] || skip "the stack has a hard limit here"
}
