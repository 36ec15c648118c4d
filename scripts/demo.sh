#!/usr/bin/env bash
# Watches a short real workload, in a store of its own, and prints the report.
set -euo pipefail

build=$1
flopwatch=("$build/flopwatch" --store "$build/demo-store")

echo
echo "== Watching a real workload for 6 seconds: 4 workers that share 256 MiB, and many short children"
echo "\$ flopwatch run -- workload ..."
"${flopwatch[@]}" run --quiet --name demo -- "$build/bench/workload" job 4 256 6 >/dev/null
echo "\$ flopwatch report"
echo
"${flopwatch[@]}" report demo

if [[ $("${flopwatch[@]}" -o json report demo) == *'"driver_gpus":'[1-9]* ]]; then
  echo
  echo "This machine has a GPU. Try your own job: $build/flopwatch run -- python train.py"
else
  echo
  echo "== There is no GPU here, so this is the report of a simulated log"
  echo "\$ flopwatch report examples/simulated-gpu-log.csv"
  echo
  "${flopwatch[@]}" report examples/simulated-gpu-log.csv
fi
