#!/bin/sh
# Queues a level 3 diagnostic on each node of a partition, to run when that node is free. For root's crontab:
#   0 3 * * 0  /etc/flopwatch/weekly-diagnostic.sh gpu
set -eu
sinfo --noheader --Node --partition="$1" --format='%N %G' | sort -u | while read -r node gres; do
  gpus=$(echo "$gres" | sed -n 's/.*gpu:\([^:,(]*:\)\{0,1\}\([0-9][0-9]*\).*/\2/p')
  [ -n "$gpus" ] || continue
  sbatch --quiet --partition="$1" --nodelist="$node" --exclusive --gres="gpu:$gpus" --time=2:00:00 \
    --deadline=now+6days --job-name=flopwatch-diagnostic --output=/var/log/flopwatch-diagnostic.log \
    --wrap='/usr/local/bin/flopwatch health --diag 3' || true
done
