"""The wheels that `make packages` made, in the hands of an ordinary user."""

import os
import platform
import shutil
import subprocess
import sys
import zipfile

import pytest
from harness import BUILD, ROOT, needs
from wheels import SLOW_LOADER

WHEELS = sorted((BUILD / "packages").glob("*.whl"))
INSTALLERS = BUILD / "deps/installers"


@pytest.fixture
def wheel(researcher):
    """This machine's, where the user can read it."""
    [made] = [path for path in WHEELS if path.stem.endswith(platform.machine())]
    return shutil.copy(made, researcher.home)


@pytest.mark.parametrize("made", WHEELS, ids=lambda path: path.name)
def test_auditwheel_agrees_with_the_tag(made):
    needs(INSTALLERS.exists(), "auditwheel")
    tag = made.stem.rpartition("-")[2]
    shown = " ".join(
        subprocess.check_output([INSTALLERS / "bin/auditwheel", "show", made], text=True).split()
    )
    assert (
        tag.startswith("manylinux_2_28_") and f'consistent with the following platform tag: "{tag}"' in shown
    )
    with zipfile.ZipFile(made) as archive:
        [program] = [name for name in archive.namelist() if name.endswith(".data/scripts/flopwatch")]
        assert b".symtab" not in archive.read(program)


def test_two_commands_give_a_verdict_with_its_line(researcher, wheel):
    researcher(sys.executable, "-m", "venv", researcher.venv)
    (researcher.home / "train.py").write_text(SLOW_LOADER)
    researcher.options["env"]["PATH"] = str(researcher.venv / "bin")

    researcher("pip", "install", "--no-index", wheel)
    assert "train.py:6 in __getitem__" in researcher("flopwatch", "run", "--", "python", "train.py").stderr

    researcher("pip", "uninstall", "--yes", "flopwatch")
    assert (
        list(researcher.venv.rglob("*flopwatch*.*")) == []
        and not (researcher.venv / "bin/flopwatch").exists()
    )


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-m", "pip", "install", "--user", "--break-system-packages", "--no-index"],
        [INSTALLERS / "bin/pipx", "install", "--python", sys.executable],
        [INSTALLERS / "bin/uv", "tool", "install", "--python", sys.executable],
    ],
    ids=["pip --user", "pipx", "uv"],
)
def test_an_installer_puts_the_program_itself_on_the_path(researcher, wheel, command):
    needs(os.path.exists(command[0]), command[0])
    # pipx installs a pip of its own, which would take the network.
    researcher.options["env"]["PIP_FIND_LINKS"] = str(next(INSTALLERS.glob("lib/*/ensurepip/_bundled"), ""))
    researcher(*command, wheel)
    researcher.check_nothing_stands_between(researcher.home / ".local/bin/flopwatch")


def test_the_helper_finds_the_program_in_a_target_folder(researcher, wheel):
    researcher(sys.executable, "-m", "pip", "install", "--no-index", "--target", "vendored", wheel)
    researcher.options["env"]["PYTHONPATH"] = "vendored"
    block = "import flopwatch\nwith flopwatch.watch('my block'): pass"
    assert "my block" in researcher(sys.executable, "-c", block).stdout


def test_the_helper_still_installs_alone(tmp_path):
    source = shutil.copytree(ROOT / "python", tmp_path / "python")
    install = ["install", "--no-index", "--no-build-isolation", "--target", tmp_path / "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    subprocess.run(
        [sys.executable, "-c", "import flopwatch; flopwatch.step()"], cwd=tmp_path / "site", check=True
    )
