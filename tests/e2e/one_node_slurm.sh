#!/usr/bin/env bash
# Runs a command against a private one-node Slurm with four pretend GPUs, started in the current
# folder. Start it as root in new network, host name and pid namespaces, so that it listens nowhere
# and all of it ends with this script.
# usage: one_node_slurm.sh UNPACKED_SLURM COMMAND...
set -euo pipefail

export PATH=$1/usr/bin:$1/usr/sbin:$PATH SLURM_CONF=$PWD/slurm.conf
unpacked=$1
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With one address only, Slurm's name look-ups fail.
hostname localhost

mkdir state spool
index=0
for device in null zero full urandom; do ln -s /dev/$device nvidia$((index++)); done
echo "Name=gpu File=$PWD/nvidia[0-3]" >gres.conf
echo "CgroupPlugin=cgroup/v1" >cgroup.conf
cat >slurm.conf <<EOT
ClusterName=testbed
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=gpu001 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=8000 Gres=gpu:4
PartitionName=all Nodes=gpu001 Default=YES
EOT

# slurmd starts slurmstepd from a fixed path, which an overlay in our own mount namespace supplies.
mount -t overlay slurm -o "lowerdir=$unpacked/usr/sbin:/usr/sbin" /usr/sbin
mungekey --create --keyfile="$PWD/munge.key"
munged --foreground --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
  --pid-file="$PWD/munged.pid" --seed-file="$PWD/munged.seed" >munged.log 2>&1 &
until [[ -S munge.socket ]]; do sleep 0.1; done
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D -N gpu001 >slurmd.log 2>&1 &
until [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; do sleep 0.2; done
"$@"
