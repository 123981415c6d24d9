#!/bin/bash
# usage: qsub pbs.sh, with your program in place of ./app. Not tried on a real PBS.
#PBS -l select=2:ncpus=4:mpiprocs=2:ompthreads=2
#PBS -l walltime=01:00:00

cd "$PBS_O_WORKDIR" || exit
dumps=$PWD/hybrid-$PBS_JOBID

# PBS gives no warning. Keep this two minutes below the walltime.
(sleep 58m && hybrid snapshot "$dumps") &
timer=$!

mpiexec hybrid run --dir "$dumps" ./app
status=$?
kill $timer 2>/dev/null

if ((status != 0)); then
    # Ranks that were killed left their records on their nodes.
    pbsdsh -- "$(command -v hybrid)" collect "$dumps"
    hybrid merge "$dumps" -o "$dumps/report.txt"
fi
rmdir "$dumps" 2>/dev/null
exit $status
