"""What `make packages` made, unpacked outside the checkout and run on glibc 2.28."""

import os
import platform
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

BUILD = Path(os.environ["FLOPWATCH_BUILD"])
MADE = sorted((BUILD / "packages").iterdir())
UNPACK = {
    ".gz": 'mkdir usr && tar -C usr --strip-components=1 -xf "$0"',
    ".deb": 'dpkg-deb -x "$0" .',
    ".rpm": 'rpm2archive - <"$0" | tar -xz',
    ".whl": f"{sys.executable} -m pip install -q --no-index --no-deps --target usr --only-binary :all: "
    '--platform "$(basename "${0##*-}" .whl)" "$0"',
}


@pytest.mark.parametrize(
    "package", [path for path in MADE if path.suffix in UNPACK], ids=lambda path: path.name
)
def test_it_runs_reports_and_serves(tmp_path, package):
    subprocess.run(["sh", "-c", UNPACK[package.suffix], package], cwd=tmp_path, check=True)
    arch = "aarch64" if re.search("aarch64|arm64", package.name) else "x86_64"
    tools = BUILD / f"deps/portable-{arch}"
    sysroot = tools / f"conda/{arch}-conda-linux-gnu/sysroot"
    old_glibc = [sysroot / "lib64/ld-2.28.so", "--library-path", sysroot / "lib64"]
    emulator = [] if arch == platform.machine() else [tools / f"qemu/usr/bin/qemu-{arch}-static"]
    program = [*emulator, *old_glibc, tmp_path / "usr/bin/flopwatch"]
    options = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}, "text": True}
    docs = tmp_path / "usr/share/doc/flopwatch"

    assert subprocess.run([*program, "run", "--", "sh", "-c", "sleep 0.5; exit 4"], **options).returncode == 4
    assert "Starved" in subprocess.check_output(
        [*program, "report", docs / "examples/simulated-gpu-log.csv"], **options
    )
    assert "in 1 job" in subprocess.check_output([*program, "usage"], **options)
    with subprocess.Popen([*program, "serve", "--listen", "0"], stdout=subprocess.PIPE, **options) as server:
        try:
            address, token = (
                next(line for line in server.stdout if "Open:" in line).split()[-1].split("?token=")
            )
            asked = urllib.request.Request(
                address + "api/v1/jobs", headers={"Authorization": f"Bearer {token}"}
            )
            assert b'"exit_code":4' in urllib.request.urlopen(asked).read()
        finally:
            server.terminate()

    licences = (docs / "THIRD-PARTY-LICENCES").read_text()
    assert all(name in licences for name in ("preact", "libssl-dev", "libboost", "fonts-dejavu-core"))
    for pattern in (
        "man/man1/flopwatch-run.1*",
        "bash-completion/*/flopwatch",
        "zsh/*/_flopwatch",
        "fish/*/flopwatch.fish",
    ):
        assert list((tmp_path / "usr/share").glob(pattern))
