#!/usr/bin/env bats
# What ran out, and who used it up. Each diagnosis is followed by its look-alike.

load ../lib/job

setup() { job_setup; }
teardown() { job_teardown; }

# run_out MPI COMPILER RANKS MODE [NAME=VALUE...]
run_out() {
    clear_runs
    compile causes/programs/run_out.c "$1" "$2" -I"$TESTS/.."
    launch "$1" "$3" "${@:5}" "$APP" "$4"
    merge >/dev/null
}

# under_limit SOURCE MPI [ARGUMENT]
under_limit() {
    clear_runs
    compile "causes/programs/$1" "$2" gcc
    launch "$2" 1 prlimit --as=$((1 << 30)) "$APP" "${@:3}"
    merge >/dev/null
}

# on_small_tmpfs FOLDER MODE: one rank, which starts in that folder.
on_small_tmpfs() {
    clear_runs
    compile causes/programs/run_out.c mpich gcc -I"$TESTS/.."
    # shellcheck disable=SC2016  # for the inner shell
    start_under unshare -rm sh -c 'mount -t tmpfs -o size=32m none "$0" && cd "$0" && exec "$@"' "$1" \
        -- "HYBRID_DIR=$PWD" "$APP" "$2"
    finish_job
    merge >/dev/null
}

assert_says() {
    assert_matches "$(jq -r '.verdict | [.summary, .details[], .advice] | join(" ")' <<<"$REPORT")" "$1"
}

@test "a leak up to a limit is named, with its rate and the other ranks, and plotted" {
    run_out openmpi gcc 2 leak
    assert_rule memory-limit
    assert_verdict crash 1
    assert_says 'returned NULL.*ulimit -v.*grew steadily.* a second; the other rank has.*like a leak'
    assert_matches "$(hybrid merge --format html)" '"usage":\[\{"rank":1,"samples":\[\['
    run_out mpich clang 1 leak_noticed
    assert_rule memory-limit
    assert_verdict mpi-abort 0
    assert_says 'ulimit -d'
    run_out mpich gcc 1 null_near_limit
    assert_rule null-pointer
}

@test "Fortran and C++ run out of memory and threads, and keep the kind of their ending" {
    under_limit run_out.f90 mpich
    assert_rule memory-limit
    assert_verdict early-exit 0
    assert_says 'of the 1 GiB.*It grew.*the Fortran runtime ended the rank'
    under_limit run_out.cpp mpich
    assert_rule memory-limit
    assert_verdict crash 0
    under_limit run_out.cpp mpich threads
    assert_rule thread-not-created
}

@test "one request that is far too large is no leak" {
    run_out mpich gcc 1 huge
    assert_rule allocation-refused
    under_limit run_out.f90 mpich huge
    assert_rule allocation-refused
    assert_report '.verdict.facts | has("room"), has("grew_to")' $'true\nfalse'
}

@test "a refusal that the program has handled does not explain a later null pointer" {
    for mode in refused_then_read asked_again; do
        run_out mpich gcc 1 $mode
        assert_rule null-pointer
    done
}

@test "a killed rank's growth survives it" {
    run_out openmpi gcc 2 killed_leaking
    assert_rule killed-while-growing
    assert_says 'rank 1 had grown to 3[0-9]{2} MiB.*grew steadily'
    run_out openmpi gcc 2 killed_large
    assert_rule killed
}

@test "descriptors that ran out are named by what they are" {
    run_out openmpi gcc 2 files
    assert_rule descriptor-limit
    assert_verdict crash 1
    assert_says "all 200 .* names like part[0-9]+.csv.*fopen at run_out.c:$(line_of FILES) "
    run_out mpich clang 1 pipes
    assert_rule descriptor-limit
    assert_verdict early-exit 0
    assert_says 'names like pipe:'
    run_out mpich gcc 1 files_then_exit
    assert_rule descriptor-limit
    assert_equal "$(find . -name 'kept*.csv' -empty)" ""
}

@test "a null FILE is tied to the fopen that failed" {
    run_out mpich gcc 1 missing_file
    assert_rule file-not-opened
    assert_says "run_out.c:$(line_of MISSING) could not open \"no/such.dat\" \(No such file"
    run_out mpich gcc 1 optional_file
    assert_rule null-pointer
}

@test "what MPI_Init fails to open does not displace the program's file" {
    compile causes/programs/early_open.c mpich gcc
    launch mpich 1 "$APP"
    merge >/dev/null
    assert_rule file-not-opened
    assert_says "early_open.c:$(line_of MISSING) could not open \"no/such.dat\""
}

@test "stacks that do not fit are named under both OpenMP runtimes" {
    local compiler
    for compiler in gcc clang; do
        run_out mpich "$compiler" 1 team OMP_STACKSIZE=1G
        assert_rule thread-not-created
        assert_says 'stack of 1(\.0)? GiB does not fit.*OpenMP runtime.*Lower the stack size \(OMP_STACKSIZE\)'
    done
    run_out mpich gcc 1 thread_refused
    assert_rule early-exit
}

@test "a runtime that gives up is not taken for the program" {
    run_out mpich gcc 1 runtime_error
    assert_rule runtime-exited
    refute_matches "$output" MPI_Abort
    run_out mpich clang 1 bad_allocator
    assert_rule runtime-aborted
    run_out mpich gcc 1 exit_in_team
    assert_rule early-exit
}

@test "MPI objects that were never freed are counted by their line" {
    run_out openmpi gcc 1 communicators
    assert_rule mpi-objects-leaked
    assert_verdict mpi-error 0
    assert_says "655[0-9]{2} communicators made by MPI_Comm_dup at run_out.c:$(line_of COMMUNICATORS) "
    run_out mpich gcc 1 communicators
    assert_says "20[0-9]{2} communicators made by"
    run_out mpich gcc 1 requests
    assert_rule mpi-objects-leaked
    assert_says "requests made by MPI_Irecv at run_out.c:$(line_of REQUESTS) "
    run_out mpich gcc 1 datatypes
    assert_says "datatypes made by MPI_Type_vector at run_out.c:$(line_of DATATYPES) .*MPI_Type_free"
    run_out mpich gcc 1 bad_parent
    assert_report '.verdict.facts | has("made_at")' false
}

@test "a full /dev/shm and a full disk are named" {
    unshare -rm mount -t tmpfs none "$WORK" || skip "no mount namespaces here"
    on_small_tmpfs /dev/shm shared_memory
    assert_rule shared-memory-full
    on_small_tmpfs /dev/shm short_mapping
    assert_report '.verdict.facts | has("size")' false
    mkdir small
    on_small_tmpfs "$PWD/small" disk
    assert_rule disk-full
    run_out mpich gcc 1 full_device
    assert_rule early-exit
}
