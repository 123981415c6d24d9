#!/usr/bin/env bats
# hybrid stacks --static

bats_require_minimum_version 1.5.0
load ../lib/job

setup() {
    job_setup
    SOURCE=$TESTS/reports/programs/depths.c
}
teardown() { job_teardown; }

# predict COMPILER FLAG...
predict() {
    need "$1"
    mkdir -p objects
    "$@" -g -fopenmp -c "$SOURCE" -o objects/app.o
    "$1" -fopenmp objects/app.o -o app
    REPORT=$(hybrid stacks --static . --format json)
    hybrid stacks --static .
}

@test "main, each region and each task get their deepest path" {
    for flags in -fcallgraph-info=su '-fcallgraph-info -fstack-usage'; do
        # shellcheck disable=SC2086  # one flag or two
        predict gcc -O1 $flags
        assert_report '[.roots[] | [.kind, .bounded, (.depth / 10000 | floor)]]' \
            '[["main",true,15],["region",true,15],["task",true,5]]'
        assert_report '[.roots[1:][].line]' "[$(line_of REGION),$(line_of TASK)]"
        assert_report '[.roots[0].path[].function] | join(" ")' \
            'main open_region._omp_fn.0 work spawn spawn._omp_fn.0 middle leaf'
        assert_report '.frames[0].function' work
        rm -r objects
    done
}

@test "the bound is not below what a run uses, less the runtime's frames" {
    # libgomp's frames lie between ours, twice.
    local runtime=1024 bound used
    for level in -O0 -O1 -O2 -O3; do
        predict gcc $level -fcallgraph-info=su
        bound=$(jq '.roots[0].depth' <<<"$REPORT")
        used=$(timeout "$JOB_SECONDS" ./app)
        ((used > 150000 && bound + runtime >= used && bound < used + runtime)) || fail "$bound for $used"
    done
}

@test "recursion, an indirect call and a dynamic frame are unbounded, and named" {
    predict gcc -O1 -fcallgraph-info=su -DUNBOUNDED
    assert_report '.roots[0] | [.bounded, (.unbounded_by[] | "\(.reason) in \(.function)")]' \
        '[false,"recursion in recurse","indirect call in main","dynamic frame in variable"]'
    assert_report '[.roots[1:][].bounded]' '[true,true]'
    assert_matches "$(hybrid stacks --static . --format csv)" '^main,main,.*,"recursion in recurse, '
}

@test "calls are followed from one Fortran file into another" {
    need gfortran
    printf '%s\n' 'subroutine smooth()' 'real(8), volatile :: a(100000)' 'a(1) = 0' 'end' >smooth.f90
    printf '%s\n' 'program model' '!''$''omp parallel' 'call smooth()' '!''$''omp end parallel' 'end' >model.f90
    gfortran -O1 -fopenmp -fcallgraph-info=su -c smooth.f90 model.f90
    assert_json "$(hybrid stacks --static . --format json)" '[.roots[] | [.kind, .bounded, .path[-1].function, (.depth / 10000 | floor)]]' \
        '[["main",true,"smooth",80],["region",true,"smooth",80]]'
}

@test "clang's files give frames, and no depth is claimed" {
    predict clang -O1 -fstack-usage
    assert_report '[.frames[0].function, ([.roots[].bounded] | unique)]' '["work",[false]]'
    assert_matches "$(hybrid stacks --static .)" 'no call graph'
}

@test "an ELF file gives its largest fixed frames, also when stripped" {
    need strip
    predict gcc -O1 -fstack-usage
    assert_json "$(hybrid stacks --static app --format json)" '.frames[:4] | map([.function, (.frame / 1000 | round)])' \
        '[["work",100],["shallow",40],["leaf",30],["middle",20]]'
    strip app
    assert_json "$(hybrid stacks --static app --format json)" '.frames[0].function | test("^app\\+0x")' true
}

@test "files saved with DOS line ends and a byte order mark give the same result" {
    predict gcc -O1 -fcallgraph-info -fstack-usage
    sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' objects/app.ci objects/app.su
    assert_equal "$(hybrid stacks --static . --format json)" "$REPORT"
}

@test "a malformed file is named, with its line" {
    predict gcc -O1 -fcallgraph-info -fstack-usage
    cp -r objects intact
    sed -i '2s/\t[0-9]*\t/\t12k\t/' objects/app.su
    run -1 hybrid stacks --static objects
    assert_matches "$output" 'objects/app.su:2: "12k" is not a frame size'
    head -n 3 intact/app.ci >objects/app.ci
    run -1 hybrid stacks --static objects
    assert_matches "$output" 'objects/app.ci:3: the file ends inside the graph'
    run -1 hybrid stacks --static "$SOURCE"
    assert_matches "$output" 'it is not a folder, a .su or .ci file, or an ELF file'
    mkdir empty
    run -1 hybrid stacks --static empty
    assert_matches "$output" 'Compile with -fcallgraph-info=su'
}
