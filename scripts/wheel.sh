#!/usr/bin/env bash
# Makes a wheel of the Python helper and the program. Arguments: a prefix that flopwatch is installed in, and a folder for the wheel.
set -euo pipefail
prefix=$(realpath "$1")
out=$(realpath "$2")
cd "$(dirname "$0")/.."
umask 022

# The tag is a promise about where the program runs (PEP 600), so it is read from the program.
platform_of() {
  local elf arch glibc
  elf=$(LC_ALL=C readelf --wide --file-header --dynamic --version-info "$1")
  case $(sed -n 's/^ *Machine: *//p' <<<"$elf") in
  *X86-64) arch=x86_64 ;;
  AArch64) arch=aarch64 ;;
  *) echo "$0: $1 is for neither x86-64 nor aarch64" >&2 && return 1 ;;
  esac
  local others
  others=$(grep -E '\(NEEDED\)|Name: ' <<<"$elf" |
    grep -vE '\[(lib(c|m|dl|rt|pthread)|ld-linux[-a-z0-9]*)\.so\.[0-9]\]|Name: GLIBC_2\.' || true)
  glibc=$({ echo 28 && grep -oP 'Name: GLIBC_2\.\K[0-9]+' <<<"$elf"; } | sort -n | tail -1)
  if [[ -n $others ]]; then echo "linux_$arch"; else echo "manylinux_2_${glibc}_$arch"; fi
}

platform=$(platform_of "$prefix/bin/flopwatch")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
cp -r python/flopwatch python/pyproject.toml LICENSE "$work/source"
/usr/bin/python3 -m pip wheel --quiet --no-deps --no-build-isolation --no-index --no-cache-dir --wheel-dir "$work" "$work/source"
/usr/bin/python3 -m wheel unpack --dest "$work" "$work"/*.whl >/dev/null

# An installer copies what is in .data/scripts to its bin/ as it is, so no launcher stands before the program.
unpacked=$(echo "$work"/flopwatch-*/)
name=$(basename "$unpacked")
install -D "$prefix/bin/flopwatch" "$unpacked/$name.data/scripts/flopwatch"
mkdir "$unpacked/$name.data/data"
cp -r "$prefix/share" "$unpacked/$name.data/data"
sed -i -e "s/^Tag: .*/Tag: py3-none-$platform/" -e 's/^Root-Is-Purelib: .*/Root-Is-Purelib: false/' "$unpacked/$name.dist-info/WHEEL"
/usr/bin/python3 -m wheel pack --dest-dir "$out" "$unpacked" >/dev/null
echo "$out/$name-py3-none-$platform.whl"
