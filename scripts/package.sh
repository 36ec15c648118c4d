#!/usr/bin/env bash
# Makes the tarball, the .deb, the RPM and the wheel in BUILD/packages.
# Arguments: BUILD, x86_64 or aarch64, and "wheel" to make only that.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath "$1")
arch=$2
debian_arch=$([[ $arch == x86_64 ]] && echo amd64 || echo arm64)
version=$(sed -n 's/^project(flopwatch VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
summary="Tells whether a GPU job is doing useful work, and if not, why"
work=$build/portable-$arch
out=$build/packages
umask 022

scripts/portable-build.sh "$build" "$arch" flopwatch manual
root=$work/root
rm -rf "$root" "$work/rpm"
DESTDIR=$root cmake --install "$work" --strip >/dev/null
mkdir -p "$out"
rm -f "$out"/flopwatch-*-any.whl "$out"/flopwatch-*_"$arch".whl
scripts/wheel.sh "$root/usr" "$out"
[[ ${3:-} != wheel ]] || exit 0
tar -C "$root" --owner=0 --group=0 --transform "s,^usr,flopwatch-$version," -czf "$out/flopwatch-$version-linux-$arch.tar.gz" usr

# The tarball is meant for /usr/local, and a package is not. No unit is installed or enabled.
grep -rl /usr/local/bin/flopwatch "$root/usr/share/doc/flopwatch/deploy" | xargs sed -i 's,/usr/local/bin/flopwatch,/usr/bin/flopwatch,'
gzip -9n "$root"/usr/share/man/man1/*.1
cat >"$work/flopwatch.spec" <<END
Name: flopwatch
Version: $version
Release: 1
Summary: $summary
License: Apache-2.0
AutoReqProv: no
Requires: glibc >= 2.28
%define _binary_payload w9.gzdio
%define _build_id_links none
%define __os_install_post %{nil}
%description
$summary.
%install
cp -a $root/usr %{buildroot}/
%files
/usr/bin/flopwatch
/usr/share/doc/flopwatch
/usr/share/man/man1/*
/usr/share/bash-completion/completions/flopwatch
/usr/share/zsh/site-functions/_flopwatch
/usr/share/fish/vendor_completions.d/flopwatch.fish
END
rpmbuild --quiet -bb --target "$arch" --define "_topdir $work/rpm" --define "_dbpath $work/rpm/db" "$work/flopwatch.spec"
mv "$work"/rpm/RPMS/*/*.rpm "$out"

mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
cp LICENSE "$root/usr/share/doc/flopwatch/copyright"
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<END
Package: flopwatch
Version: $version
Architecture: $debian_arch
Maintainer: The flopwatch project
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: libc6 (>= 2.28)
Suggests: libmariadb3, ca-certificates
Section: admin
Priority: optional
Description: $summary
END
dpkg-deb --root-owner-group -Zxz --build "$root" "$out" >/dev/null
ls "$out"
