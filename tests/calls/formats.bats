#!/usr/bin/env bats
# The formats and filters of `hybrid calls`.

load ../lib/job
load calls

setup() {
    job_setup
    compile calls/programs/history.c mpich gcc
}
teardown() { job_teardown; }

@test "text has a block for each thread, and a line for each call" {
    record mpich 2 "$APP" nested
    local text
    text=$(hybrid calls)
    assert_equal "$(grep -c '^Rank ' <<<"$text") $(grep -c ' MPI_Send ' <<<"$text")" "8 8"
    assert_matches "$text" '^Rank 1, thread id 0 \(main\)$'
    assert_matches "$text" "^ +[0-9]+\.[0-9]{6} +[0-9.]+ [^ ]+  MPI_Send to MPI_PROC_NULL, tag 10, MPI_COMM_WORLD, 4 bytes   history.c:$(line_of MARK)   thread 1.0 in parallel [0-9]+ at history.c:[0-9]+ < parallel"
}

@test "filters by rank, thread and call combine" {
    record mpich 2 "$APP" nested
    list_calls --rank 1 --thread 0 --call send,MPI_Fin*
    assert_calls 'map([.rank, .thread_id, .call])' '[[1,0,"MPI_Send"],[1,0,"MPI_Finalize"]]'
    list_calls --ranks 0-1 --call Init_thread --call MPI_Send_c
    assert_calls length 10
    assert_equal "$(hybrid calls --call Bcast)" "No MPI calls."
}

@test "a wrong filter or format is a usage error that says why" {
    run hybrid calls --call MPI_Alreduce
    assert_matches "$status $output" '^2 .*did you mean MPI_Allreduce'
    run hybrid calls --thread one
    assert_matches "$status $output" '^2 .*--thread'
    run hybrid calls --format perfetto --summary
    assert_matches "$status $output" '^2 .*--summary has no perfetto format'
    run hybrid calls --format perfetto --pending
    assert_matches "$status $output" '^2 .*--pending has no perfetto format'
}

@test "CSV has the values of JSON" {
    record mpich 1 "$APP" polls
    local csv
    csv=$(hybrid calls --format csv)
    assert_same "$(tail -n +2 <<<"$csv" | cut -d, -f1-9,12-)" "$(jq -r --arg head "${csv%%$'\n'*}" '
        .[] | .ancestry = null | [.[$head | split(",")[]] | if . == null then "" else tostring end]
        | del(.[9, 10]) | join(",")' <<<"$CALLS")"
}

@test "the summary has a row for each site and ancestry, in every format" {
    record mpich 2 "$APP" tasks 100
    local site
    site="history.c:$(line_of MARK) in task at history.c:$(line_of TASK) < parallel at history.c:$(line_of REGION)"
    assert_matches "$(hybrid calls --summary)" "^ +200 .* 800 bytes  0-1 +0-1 +MPI_Send at $site\$"
    assert_matches "$(hybrid calls --summary --format csv)" "^MPI_Send,mark,$SOURCE,[0-9]+,200,[0-9.]+,800,0-1,0-1,task at"
    list_calls --summary
    assert_calls 'map([.call, .count, .bytes, .ranks]) | sort' \
        '[["MPI_Finalize",2,0,"0-1"],["MPI_Init_thread",2,0,"0-1"],["MPI_Send",200,800,"0-1"]]'
}

@test "Perfetto gets a track for each thread, and an arrow from each task's creation" {
    record mpich 2 HYBRID_TRACE=on "$APP" tasks 10
    hybrid calls --format perfetto -o trace.json
    CALLS=$(jq -c .traceEvents trace.json)
    assert_calls 'map(select(.name == "thread_name") | [.pid, .tid]) | unique | length' 4
    assert_calls 'map(select(.name == "MPI_Send")) | length' 20
    assert_calls "map(select(.name == \"create task at history.c:$(line_of TASK)\")) | length" 20
    # shellcheck disable=SC2016  # jq's variable
    assert_calls 'map(select(.name == "MPI_Send") | [.pid, .tid, .ts]) as $sends
        | map(select(.ph == "f") | [.pid, .tid, .ts]) | $sends - .' '[]'
    assert_calls 'map(select(.name == "created")) | group_by(.id)
        | map(map(.ph) == ["s", "f"] and .[0].ts <= .[1].ts) | unique' '[true]'
}

@test "slices nest for Perfetto, although the polls of one loop overlap" {
    record mpich 1 "$APP" polls
    # shellcheck disable=SC2016  # jq's variables
    assert_json "$(hybrid calls --format perfetto)" '.traceEvents | map(select(.ph == "X") | .end = .ts + .dur)
        | [length, (.[] as $a | .[] | select(.ts > $a.ts and .ts < $a.end and .end > $a.end).name)]' '[7]'
}

@test "a communicator's name stays text in every format" {
    local names=('=1+1' 'a,"b"' $'two\nlines\e[31m' $'bad\xff' "%s%n\\")
    record mpich 1 "$APP" names "${names[@]}"
    local wanted='["=1+1","a,\"b\"","two\nlines\u001b[31m",true,"%s%n\\"]'
    assert_calls 'map(select(.call == "MPI_Send").comm) | .[3] |= startswith("bad")' "$wanted"
    assert_json "$(hybrid calls --format perfetto)" \
        '.traceEvents | map(select(.name == "MPI_Send").args.comm) | .[3] |= startswith("bad")' "$wanted"
    hybrid calls --call Send >text
    assert_equal "$(wc -l <text)" 7
    hybrid calls --call Send --format csv >calls.csv
    assert_matches "$(<calls.csv)" ",\"'=1\+1\","
    assert_matches "$(<calls.csv)" ',"a,""b""",'
    assert_equal "$(wc -l <calls.csv)" 6
    iconv -f utf-8 -t utf-8 text calls.csv >/dev/null
    refute_matches "$(cat text calls.csv)" $'\e'
}
