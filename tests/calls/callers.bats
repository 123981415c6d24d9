#!/usr/bin/env bats
# Each call is seen once, with the application's own site and its ancestry, whoever makes it.

load ../lib/job
load calls

setup() { job_setup; }
teardown() { job_teardown; }

# check_counts FILE COMPILER [FLAG...]
check_counts() {
    local mpi
    for mpi in "${MPIS[@]}"; do
        compile "calls/programs/$1" "$mpi" "${@:2}"
        record "$mpi" 2 "$APP"
        assert_known_counts
    done
}

check_fortran() {
    check_counts counts.F90 gcc "$1"
    check_counts counts.F90 gcc "$1" -l:libomp.so.5
    assert_matches "$(ldd "$APP")" libomp
}

@test "C gives the known counts, sites and ancestries on both runtimes" {
    check_counts counts.c gcc
    check_counts counts.c clang
}

@test "so does C++" {
    check_counts counts.cpp gcc
    check_counts counts.cpp clang
}

@test "so do MPI's C++ bindings" {
    check_counts counts.cpp gcc -DBINDINGS
}

@test "so does Fortran with mpif.h" {
    check_fortran -DHEADER
}

@test "so does Fortran with use mpi" {
    check_fortran -DMODULE
}

@test "so does Fortran with use mpi_f08" {
    check_fortran -DF08
}

@test "a verdict has the line of a Fortran call, also where the line table has not" {
    compile calls/programs/lost_line.f90 openmpi gcc -fno-inline
    launch openmpi 2 HYBRID_HANG_TIMEOUT=1 HYBRID_ABORT_ON=deadlock "$APP"
    merge
    assert_verdict deadlock 0
    assert_culprit_at "$(line_of WAIT)"
    assert_report '.verdict.culprits[0].mpi.line' "$(line_of WAIT)"
    assert_matches "$output" "^  1 +MPI_Barrier .* lost_line.f90:$(line_of BARRIER)\$"
}

@test "another PMPI tool works before us, after us, and linked into the program" {
    local mpi tool preload
    for mpi in "${MPIS[@]}"; do
        compile calls/programs/tool.c "$mpi" gcc -shared -fPIC
        tool=$WORK/libtool-$mpi.so
        cp "$APP" "$tool"
        compile calls/programs/counts.c "$mpi" gcc
        for preload in "$tool:$LIBRARY" "$LIBRARY:$tool" "$LIBRARY"; do
            [[ $preload == *:* ]] ||
                compile calls/programs/counts.c "$mpi" gcc "$TESTS/calls/programs/tool.c"
            record "$mpi" 2 "LD_PRELOAD=$preload" "$APP"
            assert_equal "$(grep -c '^tool: 3 barriers, 10 receives$' <<<"$output")" 2
            assert_known_counts
        done
    done
}

@test "a binding that takes the place of a closed library is no call site" {
    compile calls/programs/replaced.c mpich gcc -shared -fPIC -DLIBRARY
    cp "$APP" libplain.so
    cp "$APP" libmpi_binding.so
    compile calls/programs/replaced.c mpich gcc -ldl
    record mpich 1 "$APP" ./libplain.so ./libmpi_binding.so
    assert_equal "$(grep '^meet at' <<<"$output" | uniq | wc -l)" 1
    assert_calls 'map(select(.call == "MPI_Barrier"))[1].line' "$(line_of OUTER)"
}

@test "mpi4py's calls are listed, each with its Python thread" {
    need mpirun.openmpi
    /usr/bin/python3 -c 'import mpi4py' || need python3-mpi4py
    check_mpi4py openmpi /usr/bin/python3
}

@test "without debug information a site is an offset and a function" {
    compile calls/programs/counts.c openmpi gcc -g0
    record openmpi 2 "$APP"
    assert_matches "$(hybrid calls)" ' MPI_Barrier #3 on MPI_COMM_WORLD +counts\+0x[0-9a-f]+ \(main\)$'
}

@test "an MPI with an unknown interface gets its arguments, and its calls are listed undecoded" {
    compile calls/programs/unknown_mpi.c none gcc -shared -fPIC -DLIBRARY
    cp "$APP" libunknown.so
    compile calls/programs/unknown_mpi.c none gcc "$WORK/libunknown.so"
    record none 1 "$APP"
    assert_calls 'map([.call, .peer, .bytes, .failed])' \
        '[["MPI_Init",null,null,false],["MPI_Sendrecv",null,null,true],["MPI_Finalize",null,null,false]]'
}

@test "an MPI that only calls itself MPICH is given no handle" {
    compile calls/programs/false_mpich.c none gcc -shared -fPIC -DLIBRARY -I"$TESTS/.."
    cp "$APP" libfalse.so
    compile calls/programs/false_mpich.c none gcc "$WORK/libfalse.so"
    record none 1 "$APP"
    assert_calls 'map([.call, .comm, .failed])[1]' '["MPI_Barrier",null,false]'
}
