#!/bin/bash
# Tunes a space on four GPUs of one model: sbatch --gpus-per-task=1 tune.sbatch SPACE [OPTION...]
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=8
#SBATCH --time=30
set -eu

# Each task compiles on its own cores. Some releases of srun do not take their number from sbatch.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# If a task dies the others go on, and the last step measures what it left.
srun --kill-on-bad-exit=0 --wait=0 gputune tune "$@" --shard auto || true
gputune import gputune.shard-*.db || true
srun --nodes=1 --ntasks=1 gputune tune "$@" --header tuned.h
