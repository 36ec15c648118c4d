"""A wheel of this build. tests/packages tries those that are released."""

import platform
import re
import shutil
import subprocess

import pytest
from harness import BINARY, ROOT, write_tree
from wheels import BLOCK, researcher  # noqa: F401


def make_wheel(folder, program):
    write_tree(folder, {"usr/bin/flopwatch": "", "usr/share/doc/flopwatch/LICENSE": "Apache"})
    subprocess.run(["install", "--strip", program, folder / "usr/bin/flopwatch"], check=True)
    subprocess.run([ROOT / "scripts/wheel.sh", folder / "usr", folder], check=True)
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.mark.unsanitized
def test_it_installs_the_program_and_the_helper_finds_that(tmp_path, researcher):  # noqa: F811
    wheel = make_wheel(tmp_path, BINARY)
    needed = re.findall(r"GLIBC_2\.(\d+)", subprocess.check_output(["objdump", "-T", BINARY], text=True))
    assert wheel.name.endswith(f"-py3-none-manylinux_2_{max(28, *map(int, needed))}_{platform.machine()}.whl")

    wheel = shutil.copy(wheel, researcher.home)
    researcher.install_with_pip(wheel)
    program = researcher.venv / "bin/flopwatch"
    assert f"/flopwatch-{researcher(program, '--version').stdout.split()[-1]}-" in wheel
    researcher.check_nothing_stands_between(program)
    assert researcher(researcher.venv / "bin/python", "-c", BLOCK).stdout.endswith("\n7\n")


def test_a_program_that_needs_other_libraries_is_not_called_manylinux(tmp_path):
    assert make_wheel(tmp_path, shutil.which("readelf")).name.endswith(
        f"-none-linux_{platform.machine()}.whl"
    )
