#!/usr/bin/env bats
# What dying processes, full disks and copying do to a run folder.

bats_require_minimum_version 1.5.0
load ../lib/job

NODE=run/snapshot.1/node0000

setup() { job_setup; }
teardown() { job_teardown; }

synth() {
    "$BUILD/bench/synth-dumps" "$@"
}

# overwrite FILE OFFSET: with what comes on stdin.
overwrite() {
    dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

assert_note() {
    assert_matches "$(jq -r '.notes[]' <<<"$REPORT")" "$1"
}

@test "each kind of damage is named with its file, and the rest gives the culprit" {
    synth 18 run
    synth 5 other
    truncate -s 20000 $NODE/rank.0.dump
    : >$NODE/rank.1.dump
    printf x | overwrite $NODE/rank.2.dump 15000
    head -c 2048 /dev/zero | overwrite $NODE/rank.3.dump 15000
    head -c 4096 /dev/zero | overwrite $NODE/rank.4.dump 0
    printf '\2' | overwrite $NODE/rank.5.dump 8
    cp "$BUILD/hybrid" $NODE/rank.6.dump
    cp $NODE/rank.7.dump $NODE/rank.7-copy.dump
    cp other/snapshot.1/*/rank.3.dump $NODE/other.dump
    cp "$TESTS"/merge/format-1/hybrid.*/final/*/rank.0.dump $NODE/another.dump
    mkfifo $NODE/pipe.dump
    mkdir $NODE/folder.dump
    ln -s absent $NODE/link.dump
    ln -s absent run/snapshot.1/node0001
    rm $NODE/roster && mkfifo $NODE/roster
    head -c 16 $NODE/rank.8.dump >$NODE/huge.dump && truncate -s 20G $NODE/huge.dump
    cat $NODE/rank.9.dump $NODE/rank.9.dump >twice && mv twice $NODE/rank.9.dump

    ulimit -S -d $((256 << 10))
    merge run
    assert_report '"\(.verdict.kind) \(.verdict.ranks) \(.ranks.missing)"' 'stall 12 1,4-6'
    assert_report '.verdict.summary | test("has tag 8, not 99")' true
    assert_note "^$NODE/rank.0.dump: the file is cut short; what is intact is used"
    assert_note "^$NODE/rank.1.dump: the file is empty"
    assert_note "^$NODE/rank.2.dump: a section is damaged; what is intact is used"
    assert_note "^$NODE/rank.3.dump: a section is damaged; what is intact is used"
    assert_note "^$NODE/rank.4.dump: it starts with zeros"
    assert_note "^$NODE/rank.5.dump: format 2 is newer than this hybrid"
    assert_note "^$NODE/rank.6.dump: not a file of libhybrid's"
    assert_note "^$NODE/rank.7(-copy)?.dump: a second dump of rank 7, left out"
    assert_note "^$NODE/other.dump: it is from another run \(of 5 ranks\)"
    assert_note "^$NODE/another.dump: it is from another run \(job "
    assert_note "^$NODE/pipe.dump: not a plain file"
    assert_note "^$NODE/folder.dump: not a plain file"
    assert_note "^$NODE/link.dump: No such file"
    assert_note "^run/snapshot.1/node0001: No such file"
    assert_note "^$NODE/huge.dump: a section is damaged, and all after it is lost"

    # The backtraces come after the zeros.
    assert_json "$(hybrid merge run --ranks 3 --format json)" '.stacks[0].frames | length > 2' true
    local command
    for command in calls stacks 'show --rank 2'; do
        # shellcheck disable=SC2086  # several words
        run -0 hybrid $command run -o /dev/null
        [[ $command == show* ]] || assert_matches "$output" 'rank.1.dump: the file is empty'
    done
}

@test "a full disk gets a few lines, not one for each file" {
    synth 60 run
    truncate -s 0 $NODE/rank.[125]?.dump
    merge run
    assert_report '[.notes[] | select(test("the file is empty"))] | length' 10
    assert_note 'rank.19.dump and 20 more files: the file is empty'
    assert_report .verdict.ranks 40
}

@test "when the culprit's own dump is lost, no other rank is blamed" {
    synth 6 run
    truncate -s 12000 $NODE/rank.4.dump
    merge run
    assert_report '"\(.verdict.kind) \(.verdict.ranks)"' 'stall 4'
    assert_report '.verdict.summary | test("damaged, so what holds things up is not known")' true
    truncate -s 0 $NODE/rank.4.dump
    merge run
    assert_report '"\(.verdict.kind) \(.verdict.ranks)"' 'stall 4'
    assert_report '.verdict.summary | test("No dump from there could be read")' true
}

@test "a run that was moved finds its binary and sources where it is told" {
    mkdir -p old/src elsewhere/bin elsewhere/code/src
    need gcc
    echo 'int main(void) {
        #pragma omp parallel
        *(volatile int *)0 = 1;
    }' >old/src/app.c
    gcc -g -fopenmp "$PWD/old/src/app.c" -o old/app
    launch none 1 OMP_NUM_THREADS=1 old/app
    cp -r hybrid.* elsewhere/renamed
    cp old/app elsewhere/bin
    cp old/src/app.c elsewhere/code/src
    touch -d tomorrow elsewhere/code/src/app.c
    echo 'another file of that name' >elsewhere/code/app.c
    rm -r old hybrid.*

    merge elsewhere/renamed
    assert_report '"\(.verdict.kind) \(.verdict.culprits[0].frames[0].line)"' 'crash null'
    assert_note '/old/app is not there'
    assert_note 'say where with --binary-dir'
    run -0 hybrid merge elsewhere/renamed --binary-dir elsewhere/code --binary-dir elsewhere/bin
    assert_matches "$output" ' app.c:3$'
    run -0 hybrid merge elsewhere/renamed --binary-dir elsewhere/bin --source-dir elsewhere/code
    assert_matches "$output" ' app.c:3 +\*\(volatile int \*\)0 = 1;'
    refute_matches "$output" 'not there'

    gcc -g -O2 -fopenmp elsewhere/code/src/app.c -o elsewhere/bin/app
    merge elsewhere/renamed --binary-dir elsewhere/bin
    assert_report '.verdict.culprits[0].frames[0].line' null
    assert_note '/old/app has changed since the run'
    run -1 hybrid merge elsewhere/renamed --source-dir absent
    assert_matches "$output" 'cannot read absent'
}

@test "names from the program stay text in every format" {
    need mpicc.mpich python3
    local folder=$'@\033[2J\xff,"' escaped='=1,"\x1b[2J\x0a\xff\xc2\x9b\xe2\x80\xaeé'
    mkdir "$folder"
    cp "$TESTS/merge/programs/hostile.c" "$folder/$folder.c"
    mpicc.mpich -g -D_GNU_SOURCE -I"$TESTS/../include" "$PWD/$folder/$folder.c" -o "$folder/$folder"
    objcopy --strip-debug --redefine-sym "main=$folder" "$folder/$folder" "$folder/symbols"
    local program
    for program in symbols "$folder"; do
        clear_runs
        launch mpich 1 "./$folder/$program"
        assert_matches "$output" '^hybrid: CRASH'
        # From our first line on: UCX prints a backtrace of its own before it.
        LC_ALL=C refute_matches "hybrid: ${output#*hybrid: }" $'[\033\xff\x9b]'
        # It runs every command, and checks the syntax and the characters of what they write.
        cat hybrid.*/final/*/*.dump >input
        "$BUILD/tests/merge/fuzz-replay" input 2>remarks
        LC_ALL=C refute_matches "$(<remarks)" $'[\033\xff\x9b]'
    done
    merge | grep -F "Phase: $escaped"
    assert_json "$(hybrid merge --format json)" '.verdict.culprits[0].phase' \
        $'=1,"\033[2J\n''\xff\xc2\x9b\xe2\x80\xaeé'
    assert_equal "$(hybrid calls --format csv --call Barrier |
        python3 -X utf8 -c 'import csv, sys; print(next(csv.DictReader(sys.stdin))["comm"])')" "'$escaped"
}
