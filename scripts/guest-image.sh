#!/usr/bin/env bash
# Makes the disk, kernel and initrd of the Debian guest that tests/guest boots, unless they are up to date.
# It needs root, for chroot and for the files' owners. It mounts nothing and starts no service.
# usage: guest-image.sh FOLDER
set -euo pipefail

folder=$(realpath -m "$1")
packages=(linux-image-cloud-amd64 systemd-sysv udev dbus kmod iproute2 procps acl python3 nfs-kernel-server
  munge slurmctld slurmd slurmdbd slurm-client mariadb-server)
# The guest is this machine's release, so that a program built here runs there.
# shellcheck source=/dev/null
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
recipe="$suite $(sha256sum <"$0")"
[[ $(cat "$folder/recipe" 2>/dev/null) != "$recipe" ]] || exit 0

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Origin: Debian" "Codename: $suite" | sed -n 1p)
[[ -n $mirror && $(uname -m) == x86_64 && $EUID -eq 0 ]] || {
  echo "The guest is made by root on Debian for x86-64, from a mirror of $suite that apt knows." >&2
  exit 1
}
proxy=
eval "$(apt-config shell proxy Acquire::http::Proxy)"
[[ -z $proxy ]] || export http_proxy=$proxy

root=$folder/root
log=$folder/image.log
echo "Making a Debian guest in $folder, which takes some minutes"
rm -rf --one-file-system "$root" "$folder/recipe"
mkdir -p "$root"
trap 'tail -n 20 "$log" >&2' ERR

# Without CAP_SYS_ADMIN nothing can be mounted, and whatever a package starts ends with its pid namespace.
confined() { unshare --pid --fork setpriv --bounding-set=-sys_admin "$@" >>"$log" 2>&1 || return; }
in_root() { confined chroot "$root" env DEBIAN_FRONTEND=noninteractive LC_ALL=C TMPDIR=/tmp "$@"; }

: >"$log"
confined debootstrap --variant=minbase "$suite" "$root" "$mirror"
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
mkdir -p "$root/etc/initramfs-tools/conf.d"
printf 'MODULES=list\nCOMPRESS=gzip\n' >"$root/etc/initramfs-tools/conf.d/guest"
printf 'virtio_pci\nvirtio_blk\next4\n' >"$root/etc/initramfs-tools/modules"
in_root apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-confold "${packages[@]}"
in_root apt-get clean
rm "$root/usr/sbin/policy-rc.d"
: >"$root/etc/resolv.conf"

# The guest's first unit unpacks its second disk, a tar file, over the root, and runs the script that it brings.
cat >"$root/etc/systemd/system/unpack.service" <<'EOT'
[Unit]
DefaultDependencies=no
After=systemd-remount-fs.service
Before=local-fs-pre.target sysinit.target
ConditionPathExists=!/opt/guest
SuccessAction=reboot-force
FailureAction=poweroff-force

[Service]
Type=oneshot
ExecStart=tar -x -f /dev/vdb -C / --keep-directory-symlink --no-overwrite-dir
ExecStart=/opt/guest/first_boot.sh
StandardOutput=journal+console

[Install]
WantedBy=sysinit.target
EOT
in_root systemctl enable unpack.service

cp "$root"/boot/vmlinuz-* "$folder/vmlinuz"
cp "$root"/boot/initrd.img-* "$folder/initrd"
rm -f "$folder/disk.raw"
mke2fs -q -t ext4 -d "$root" "$folder/disk.raw" 4G >>"$log"
rm -rf --one-file-system "$root"
echo "$recipe" >"$folder/recipe"
