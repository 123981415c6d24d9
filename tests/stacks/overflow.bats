#!/usr/bin/env bats
# The verdict on an overflow, and the growth that avoids it.

load ../lib/job
load stacks

setup() { job_setup; }
teardown() { job_teardown; }

@test "a worker's large frame is named with its line, its size and a value that works" {
    for compiler in gcc clang; do
        use_stack $compiler OMP_STACKSIZE=1M worker frame 3072
        assert_overflow OMP_STACKSIZE
        assert_report '.verdict.culprits[0].thread' 1
        assert_culprit_at "$(line_of TOUCH)"
        assert_matches "$TEXT" "overflow in large_frame \(stacks.c:$(line_of TOUCH)\)"
        assert_matches "$TEXT" 'at least 3.0 MiB and has 1(.0)? MiB, set by OMP_STACKSIZE=1M\.'
        assert_matches "$TEXT" 'Largest frame: large_frame 3.0 MiB\.'
        assert_matches "$TEXT" 'Try OMP_STACKSIZE=8M; .ulimit -s. does not change'
        refute_matches "$TEXT" 'recursion|main thread runs'
        use_stack $compiler OMP_STACKSIZE=8M worker frame 3072
        assert_untouched
    done
}

@test "a worker's frame that would not fit the main thread's stack either names both settings" {
    use_stack gcc OMP_STACKSIZE=1M worker frame 10240
    assert_overflow OMP_STACKSIZE
    assert_matches "$TEXT" 'Try OMP_STACKSIZE=32M;.* its 8 MiB will not do: .ulimit -s 32768.\.'
}

@test "a frame larger than the node's memory is first suspected of a wrong size" {
    use_stack gcc worker frame $((8 << 30))
    assert_matches "$output" '^That is more than the .* of memory there, so check'
}

@test "a frame that probes its pages is stopped at the edge, and is still named" {
    for compiler in gcc clang; do
        compile stacks/programs/stacks.c none $compiler -fstack-clash-protection
        clear_runs
        launch none 1 OMP_STACKSIZE=1M "$APP" worker frame 3072
        assert_overflow OMP_STACKSIZE
        assert_matches "$TEXT" 'in large_frame .*needed more than its 1(.0)? MiB, set by'
    done
}

@test "the variable that wins in each runtime is the one named" {
    use_stack gcc GOMP_STACKSIZE=1024 KMP_STACKSIZE=64M worker frame 2048
    assert_overflow GOMP_STACKSIZE
    use_stack gcc GOMP_STACKSIZE=65536 OMP_STACKSIZE=1M worker frame 2048
    assert_overflow OMP_STACKSIZE
    use_stack clang KMP_STACKSIZE=1M OMP_STACKSIZE=64M nested frame 2048
    assert_overflow KMP_STACKSIZE
    assert_report '.verdict.culprits[0].thread_path' '[1,1]'
    assert_stacks 'map(select(.overflowed) | .thread_path)' '[[1,1]]'
    use_stack clang GOMP_STACKSIZE=1024 OMP_STACKSIZE=64M worker frame 2048
    assert_overflow GOMP_STACKSIZE
}

@test "a value that libgomp refuses is not said to have set the size" {
    use_stack gcc OMP_STACKSIZE=64MB worker frame 10240
    assert_overflow OMP_STACKSIZE
    assert_matches "$TEXT" 'has 8 MiB, set by the OpenMP default\..*Try OMP_STACKSIZE=32M'
}

@test "the main thread's overflow is a matter for ulimit" {
    need_no_hard_limit
    for compiler in gcc clang; do
        use_stack $compiler OMP_STACKSIZE=64M main frame 10240
        assert_overflow 'ulimit -s'
        assert_matches "$TEXT" 'set by ulimit -s 8192\..*Try .ulimit -s 32768.*OMP_STACKSIZE does not'
    done
    limited '-s 32768' gcc main frame 10240
    assert_untouched
}

@test "a plain pthread's overflow names what gave it its stack" {
    use_stack gcc pthread frame 10240
    assert_overflow 'ulimit -s'
    assert_report '.verdict.culprits[0].thread' null
    use_stack gcc sized frame 300
    assert_overflow pthread_attr_setstacksize
    use_stack gcc HYBRID_STACK_GROW=1G supplied frame 300
    assert_overflow pthread_attr_setstack
    assert_matches "$TEXT" 'has 256 KiB'
}

@test "a runaway recursion is told from a large frame, in a few lines" {
    for how in 'gcc worker OMP_STACKSIZE' 'clang main ulimit -s'; do
        read -r compiler who setting <<<"$how"
        use_stack "$compiler" "$who" recursion 99999999
        assert_overflow "$setting"
        assert_matches "$TEXT" 'A recursion filled it: 1[45],?[0-9]{3} nested calls of descend, turn'
        assert_matches "$TEXT" 'Check that the recursion ends'
        refute_matches "$TEXT" 'Largest frame'
        (($(wc -l <<<"${output:?}") < 30))
    done
}

@test "Fortran's overflows are told apart under both runtimes" {
    for runtime in -lgomp -l:libomp.so.5; do
        compile stacks/programs/columns.f90 none gcc -fstack-arrays $runtime
        clear_runs
        launch none 1 OMP_STACKSIZE=1M "$APP" 1 80000
        assert_overflow OMP_STACKSIZE
        assert_matches "$TEXT" 'Largest frame: [a-z:]*relax 6[0-9]{2} KiB\. Thread-local .* 5[0-9]{2} KiB'
        clear_runs
        launch none 1 OMP_STACKSIZE=64M "$APP" 0 2000000
        assert_overflow 'ulimit -s'
        assert_culprit_at "$(line_of TOUCH)"
        clear_runs
        launch none 1 OMP_STACKSIZE=600K "$APP" 1 0
        assert_overflow OMP_STACKSIZE
        assert_matches "$TEXT" 'A recursion filled it: (more than )?[0-9,]+ nested calls of [a-z:]*refine'
    done
}

@test "an unlimited stack that runs out of address space is an overflow with no setting" {
    need_no_hard_limit
    limited '-s unlimited -v 400000' gcc main frame 800000
    assert_overflow null
    assert_matches "$TEXT" 'Its stack has no limit.*ulimit -v'
}

@test "other faults are not overflows, on the thread's stack or on a fiber's" {
    for who in worker fiber; do
        use_stack gcc $who null 0
        merge
        assert_verdict crash 0
    done
}

@test "the guard is hidden from the program, and left out under ulimit -v or on request" {
    use_stack gcc guard frame 0
    assert_matches "${output:?}" '^guard 4096$'
    limited '-v 900000' gcc pthread frame 100
    assert_untouched
    use_stack gcc HYBRID_STACK_GUARD=500T pthread frame 100
    assert_untouched
}

@test "a worker can go as deep as without the library" {
    for kibibytes in 1016 1024; do
        use_stack gcc LD_PRELOAD= OMP_STACKSIZE=1M worker frame $kibibytes
        without=$status
        use_stack gcc OMP_STACKSIZE=1M worker frame $kibibytes
        assert_equal "$status" "$without"
        statuses+=" $status"
    done
    assert_equal "$statuses" " 0 139"
}

@test "growth saves workers and pthreads, and says what would have been needed" {
    for compiler in gcc clang; do
        use_stack $compiler HYBRID_STACK_GROW=1G OMP_STACKSIZE=64K nested frame 20480
        assert_equal "${status:?}" 0
        assert_matches "$output" '^result 20480,'
        assert_matches "$output" '^hybrid: .*thread 1 grew from 6[45] KiB to 20 MiB.*: OMP_STACKSIZE=64M$'
    done
    use_stack gcc HYBRID_STACK_GROW=1G sized frame 1000
    assert_matches "$output" '^hybrid: .*grew from 256 KiB.*: 2 MiB in pthread_attr_setstacksize$'
    use_stack gcc HYBRID_STACK_GROW=1G worker frame 100
    assert_untouched
    use_stack gcc HYBRID_STACK_GROW=100T worker frame 20480
    assert_matches "$output" '^result 20480,'
}

@test "growth saves the main thread, and changes neither its limit nor libomp's default" {
    need_no_hard_limit
    use_stack clang HYBRID_STACK_GROW=100M HYBRID_DUMP=always main frame 20480
    assert_equal "$status" 0
    assert_matches "$output" '^result 20480, limit 8192$'
    assert_matches "$output" '^hybrid: .*main thread grew from 8 MiB to 20 MiB.*: ulimit -s 65536$'
    assert_stacks 'map(.size_without_growth / 1048576 | round)' '[8,8]'
}

@test "an overflow beyond HYBRID_STACK_GROW names that setting" {
    use_stack gcc HYBRID_STACK_GROW=16M worker frame 20480
    assert_overflow HYBRID_STACK_GROW
    assert_matches "$TEXT" 'Try HYBRID_STACK_GROW=64M'
}

@test "a hard limit that forbids growth is named" {
    limited '-s 4096' gcc HYBRID_STACK_GROW=1G main frame 100
    assert_equal "$status" 0
    assert_matches "$output" '^hybrid: warning: .*main thread beyond 4 MiB: that is the hard limit'
    limited '-s 4096' gcc HYBRID_STACK_GROW=1G main frame 5000
    assert_overflow 'ulimit -s'
    assert_matches "$TEXT" 'The hard limit of 4 MiB forbids that, and growth too'
    limited '-v 900000' gcc HYBRID_STACK_GROW=1G worker frame 100
    assert_matches "$output" '^result 100,'
    assert_matches "$output" '^hybrid: warning: .*thread 1 beyond 8 MiB: the system refused more'
}
