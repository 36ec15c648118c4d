"""A quick part of the casebook: one run of a few of its programs."""

import os
import subprocess
import sys

import pytest
from harness import BINARY, BUILD, ROOT, needs


@pytest.mark.parametrize(
    "mode, names",
    [
        ("no-gpu", ["csv_generator", "jax_recompiles", "raising_rank"]),
        ("simulated", ["decode_in_workers", "full_disk", "sound_jax"]),
    ],
)
def test_each_answer_is_right(tmp_path, mode, names):
    needs((BUILD / "deps/pytorch/bin/python").exists(), "PyTorch")
    command = [sys.executable, "-B", ROOT / "tools/casebook/casebook.py", *names, "--mode", mode]
    command += ["--into", tmp_path, "--program", BINARY, "--driver", BUILD / "tests/fake-nvml"]
    done = subprocess.run(
        command, env={**os.environ, "FLOPWATCH_BUILD": BUILD}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
