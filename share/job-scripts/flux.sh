#!/bin/bash
# usage: flux batch flux.sh ./app [ARGUMENT...]. Not tried on a real Flux.
#flux: --nodes=2 --time-limit=1h

export OMP_NUM_THREADS=2
dumps=$PWD/hybrid-$(flux getattr jobid)

# Two minutes before the time limit: where is everything?
(sleep $(($(flux job timeleft) - 120)) && hybrid snapshot "$dumps") &
timer=$!

flux run --ntasks=4 --cores-per-task=2 hybrid run --dir "$dumps" "$@"
status=$?
kill $timer 2>/dev/null

if ((status != 0)); then
    # Ranks that were killed left their records on their nodes.
    flux exec hybrid collect "$dumps"
    hybrid merge "$dumps" -o "$dumps/report.txt"
fi
rmdir "$dumps" 2>/dev/null
exit $status
