#!/usr/bin/env bats
# From addresses to names and lines, and never to wrong ones.

load ../lib/job

setup() { job_setup; }
teardown() { job_teardown; }

crash() {
    clear_runs
    launch none 1 "$@"
    merge
}

# build_copy [FLAG...]: ./app, from a copy of the source that the test may change.
build_copy() {
    need g++
    SOURCE=$WORK/names.cpp
    [[ -e $SOURCE ]] || cp "$TESTS/reports/programs/names.cpp" "$SOURCE"
    g++ -g -O1 -fopenmp -rdynamic "$SOURCE" -o app "$@"
}

@test "C++ names are demangled, and inlined frames have their own lines" {
    for compiler in gcc clang; do
        compile reports/programs/names.cpp none $compiler
        crash "$APP"
        assert_report '.verdict.culprits[0].frames[:2] | map([.line, .inlined])' \
            "[[$(line_of CRASH),true],[$(line_of INLINED_AT),false]]"
        assert_report '.verdict.culprits[0].frames[1].function' \
            'mesh::Grid<double>::smooth(std::vector<double, std::allocator<double> > const&) const'
        assert_matches "$output" '^    (mesh::)?poke \(inlined\) +names.cpp'
        assert_matches "$output" '^    mesh::Grid<>::smooth +names.cpp'
    done
}

@test "Fortran names are the programmer's" {
    compile reports/programs/names.f90 none gcc -O0
    crash "$APP"
    assert_culprit_at "$(line_of CRASH)"
    assert_report '.verdict.culprits[0] | [.frames[0].function, .ancestry[0].line, .ancestry[0].frames[0].function]' \
        "[\"solver::relax\",$(line_of REGION),\"climate\"]"
}

@test "a stripped binary gives module, offset and the nearest exported name, marked as such" {
    need strip
    build_copy
    strip app
    crash ./app
    assert_report '.verdict.culprits[0].frames | map([.function != null, .line, .module, .near != null])' \
        '[[true,null,"app",false],[false,null,"app",true]]'
    assert_matches "$output" '^    \?\? \(near [^ ]+\) +app\+0x[0-9a-f]+$'
    assert_matches "$output" '^No lines for app: build with -g'
}

@test "a separate debug file is found by build id, even when the binary is gone" {
    need objcopy readelf
    build_copy
    local id
    id=$(readelf -n app | sed -n 's/.*Build ID: //p')
    mkdir -p "debug/.build-id/${id:0:2}"
    objcopy --only-keep-debug app "debug/.build-id/${id:0:2}/${id:2}.debug"
    strip app
    crash ./app
    assert_report '.verdict.culprits[0].frames[0].line' null
    merge --debug-dir debug
    assert_culprit_at "$(line_of CRASH)"
    rm app
    merge --debug-dir debug
    assert_culprit_at "$(line_of CRASH)"
}

@test "a binary rebuilt since the run gives no names or lines, with or without a build id" {
    for style in sha1 none; do
        build_copy -Wl,--build-id=$style
        touch -d '1 minute ago' app "$SOURCE"
        crash ./app
        assert_culprit_at "$(line_of CRASH)"
        sed -i '1i // moves every line' "$SOURCE"
        build_copy -Wl,--build-id=$style
        merge
        assert_report '[.verdict.culprits[0].frames[] | .function, .line, .near] | unique' '[null]'
        assert_matches "$(hybrid merge)" 'app has changed since the run'
    done
}

@test "a source file edited since the build is not quoted" {
    build_copy
    crash ./app
    assert_matches "$(hybrid merge)" '\*cell = 1;'
    sed -i '1i // moves every line' "$SOURCE"
    touch -d '1 minute' "$SOURCE"
    assert_matches "$(hybrid merge)" 'poke \(inlined\) +names.cpp:[0-9]+$'
}
