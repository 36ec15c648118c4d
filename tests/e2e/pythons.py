"""The real Pythons whose stacks the tests read. scripts/install-deps.sh installs conda-forge's."""

from pathlib import Path

import pytest
from harness import BUILD, ROOT, needs

SCRIPTS = ROOT / "tests/e2e/python"
PLANTED = str(SCRIPTS / "planted.py")
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]
PYTHONS = {version: BUILD / f"deps/pythons/{version}/bin/python" for version in VERSIONS}
PYTHONS["system"] = Path("/usr/bin/python3")
# pyenv builds a shared libpython.
for version in VERSIONS:
    for folder in sorted(Path.home().glob(f".pyenv/versions/{version}.*[0-9]"))[:1]:
        PYTHONS[f"pyenv-{version}"] = folder / "bin/python"

on_every_version = pytest.mark.parametrize("version", VERSIONS)
on_every_build = pytest.mark.parametrize("version", PYTHONS)


def python(version):
    needs(PYTHONS[version].exists(), f"Python {version}")
    return str(PYTHONS[version])
