# under MPI PROCESSES ARGUMENT...: hybrid-merge-mpi, built with that MPI.
under() {
    local libraries
    need "mpicc.$1"
    read -ra libraries < <(pkg-config --libs libdw libelf jansson zlib)
    [[ -e merge-$1 ]] || "mpicc.$1" -D_GNU_SOURCE -I"$TESTS/.." "$TESTS/../cli/merge_mpi.c" -o "merge-$1" \
        "$BUILD"/cli/hybrid-{command,merge,source,stored_report}.o "$BUILD"/{libmerge.a,.libs/libformat.a} "${libraries[@]}" -lstdc++
    launcher "$1" "$2"
    timeout -k 5 "$JOB_SECONDS" "${LAUNCHER[@]}" "./merge-$1" "${@:3}" </dev/null
}
