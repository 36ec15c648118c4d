#!/bin/sh
# Turns a plain Debian into a one-node cluster that has never met flopwatch. The guest reboots after it.
set -eu
cd /opt/guest

echo gpu001 >/etc/hostname
printf '127.0.0.1 localhost\n127.0.0.2 gpu001\n' >/etc/hosts
echo 'kernel.yama.ptrace_scope = 1' >/etc/sysctl.d/yama.conf
useradd --create-home --uid 1001 alice
useradd --create-home --uid 1002 bob
ldconfig

cp slurm.conf cgroup.conf /etc/slurm
echo 'Name=gpu File=/dev/nvidia[0-3]' >/etc/slurm/gres.conf
install -m 600 -o slurm slurmdbd.conf /etc/slurm
echo "GRANT ALL ON slurm_acct_db.* TO slurm@localhost IDENTIFIED BY 'slurm';" >/etc/mysql/slurm.sql
printf '[mysqld]\ninit_file=/etc/mysql/slurm.sql\nbind_address=127.0.0.1\n' >/etc/mysql/mariadb.conf.d/90-slurm.cnf
# Each gives up if the one before it is not ready yet.
for daemon in slurmdbd slurmctld slurmd; do
  mkdir -p /etc/systemd/system/$daemon.service.d
  printf '[Unit]\nAfter=mariadb.service\nStartLimitIntervalSec=0\n[Service]\nRestart=on-failure\nRestartSec=5\n' \
    >/etc/systemd/system/$daemon.service.d/patience.conf
done

mkdir -p /srv/shared /etc/nfs.conf.d
echo '/srv/shared 127.0.0.0/8(rw,no_root_squash,no_subtree_check,fsid=1)' >/etc/exports
printf '[nfsd]\ngrace-time=10\nlease-time=10\n' >/etc/nfs.conf.d/quick.conf

mkdir -p /etc/systemd/system.conf.d
cat >/etc/systemd/system.conf.d/guest.conf <<'EOT'
[Manager]
DefaultEnvironment=FAKE_NVML_SCRIPT=/run/gpus
DefaultTimeoutStartSec=10min
EOT
cp guest.service /etc/systemd/system
systemctl enable guest.service
# Emulation is slow, and nothing needs these.
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service \
  fstrim.timer getty.target
sed -i '1a exit 0' /etc/mysql/debian-start
