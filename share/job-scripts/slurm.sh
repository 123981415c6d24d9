#!/bin/bash
# usage: sbatch slurm.sh ./app [ARGUMENT...]
#SBATCH --ntasks=4 --cpus-per-task=2 --time=01:00:00
#SBATCH --signal=B:USR1@120

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
dumps=$PWD/hybrid-$SLURM_JOB_ID

# Two minutes before the time limit: where is everything? A trap runs only while the shell waits.
trap 'hybrid snapshot "$dumps"' USR1

srun --kill-on-bad-exit hybrid run --dir "$dumps" "$@" &
launcher=$!
while kill -0 $launcher 2>/dev/null; do wait $launcher; done
wait $launcher
status=$?

if ((status != 0)); then
    # Ranks that were killed left their records on their nodes.
    srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 hybrid collect "$dumps"
    hybrid merge "$dumps" -o "$dumps/report.txt"
fi
rmdir "$dumps" 2>/dev/null
exit $status
