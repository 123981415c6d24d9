# What the tests of `hybrid show`, of other tools and of devices share.

# shellcheck source=tests/lib/job.bash
source "${BASH_SOURCE[0]%/*}/../lib/job.bash"

# show [ARGUMENT...]: keeps the JSON in SHOWN and the text in TEXT.
show() {
    SHOWN=$(hybrid show --format json "$@" 2>/dev/null) || fail "hybrid show failed"
    TEXT=$(hybrid show "$@" 2>/dev/null)
    echo "$TEXT"
}

assert_shown() {
    assert_json "${SHOWN:?}" "$@"
}

# assert_failing FILTER WANTED: of the thread that got the signal.
assert_failing() {
    assert_shown ".threads[] | select(.signal) | $1" "$2"
}

# assert_links KIND:MARK...: the failing thread's ancestry.
assert_links() {
    local link wanted=()
    for link; do
        wanted+=("${link%:*}:$(line_of "${link#*:}")")
    done
    assert_failing '[.ancestry[] | "\(.kind):\(.line)"] | join(" ")' "${wanted[*]}"
}

# at MARK: that line as the text names it.
at() {
    echo "${SOURCE##*/}:$(line_of "$1")"
}

# Each link that names a frame leads to one that its thread has.
assert_links_can_be_followed() {
    # shellcheck disable=SC2016  # jq's variables
    assert_shown '(.threads | INDEX(.thread_id)) as $threads
        | [.threads[].ancestry[] | (.frames[-1] | select(.frame)) as $landing
            | any($threads[.thread_id | tostring].stretches[].frames[];
                .frame == $landing.frame and .function == $landing.function)]
        | unique' '[true]'
}
