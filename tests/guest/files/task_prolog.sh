#!/bin/sh
# NVIDIA's driver shows a process only the GPUs that its cgroup allows, numbered from 0. This makes the fake do so.
script=/tmp/gpus-$SLURM_JOB_ID-$$
count=0
for minor in 0 1 2 3; do
  case $( (: </dev/nvidia$minor) 2>&1) in *"not permitted"*) continue ;; esac
  printf '%s.minor=%s\n%s.uuid=GPU-%sabc\n' $count $minor $count $minor >>"$script"
  count=$((count + 1))
done
printf 'gpus=%s\ngpm=0\nutilization=0\nmemory_busy=0\npower=70\nmemory_mib=0\n' $count >>"$script"
echo "export FAKE_NVML_SCRIPT=$script"
