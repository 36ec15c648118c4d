#!/bin/sh
# Four idle GPUs. Their device files have no driver, but a cgroup allows or denies them all the same.
set -eu
for minor in 0 1 2 3; do mknod -m 666 /dev/nvidia$minor c 195 $minor; done
printf 'gpus=4\ngpm=0\nutilization=0\nmemory_busy=0\npower=70\nmemory_mib=0\n' >/run/gpus
chmod 666 /run/gpus
ip address add 127.0.0.2/8 dev lo # With one address only, Slurm's name look-ups fail.
until [ -e /dev/virtio-ports/commands ]; do sleep 1; done
