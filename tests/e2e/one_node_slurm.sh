#!/usr/bin/env bash
# Runs a command against a private one-node Slurm with four pretend GPUs, started in the current
# folder. Start it as root in new network, host name and pid namespaces, so that it listens nowhere
# and all of it ends with this script.
# With DATABASE_SOCKET, it keeps accounts in that MariaDB. The lines of ./more.conf join slurm.conf.
# usage: one_node_slurm.sh DEPS COMMAND...
set -euo pipefail

export PATH=/usr/sbin:$PATH SLURM_CONF=$PWD/slurm.conf
deps=$1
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
KillWait=2
DefMemPerCPU=256
GresTypes=gpu
NodeName=gpu001 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=8000 Gres=gpu:4
PartitionName=all Nodes=gpu001 Default=YES
EOT

[[ ! -e more.conf ]] || cat more.conf >>slurm.conf

# slurmd starts slurmstepd from a fixed path, which an overlay in our own mount namespace supplies.
mount -t overlay slurm -o "lowerdir=$deps/slurm/usr/sbin:/usr/sbin" /usr/sbin
mount -t overlay slurm -o "lowerdir=$deps/slurm/usr/bin:/usr/bin" /usr/bin
mungekey --create --keyfile="$PWD/munge.key"
munged --foreground --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
  --pid-file="$PWD/munged.pid" --seed-file="$PWD/munged.seed" >munged.log 2>&1 &
until [[ -S munge.socket ]]; do sleep 0.1; done
if [[ -n ${DATABASE_SOCKET:-} ]]; then
  install -m 600 /dev/stdin slurmdbd.conf <<EOT
AuthInfo=socket=$PWD/munge.socket
SlurmUser=root
DbdHost=localhost
PidFile=$PWD/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
StorageLoc=slurm_acct_db
EOT
  cat >>slurm.conf <<EOT
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$PWD/munge.socket
AccountingStorageTRES=gres/gpu
JobAcctGatherType=jobacct_gather/linux
EOT
  MYSQL_UNIX_PORT=$DATABASE_SOCKET "$deps/slurmdbd/usr/sbin/slurmdbd" -D >slurmdbd.log 2>&1 &
  until sacctmgr show cluster >/dev/null 2>&1; do sleep 0.2; done
fi
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D -N gpu001 >slurmd.log 2>&1 &
until [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; do sleep 0.2; done
"$@"
