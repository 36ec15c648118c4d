"""Planted shares of time, from `run` through the store to `stacks`, on every Python."""

import subprocess
from collections import Counter

import pytest
from harness import BINARY
from pythons import PLANTED, PYTHONS, python


def test_planted_shares_are_read_within_five_points(fw):
    # They mostly sleep, so they run side by side.
    jobs = {
        version: fw.spawn(
            [BINARY, "run", "--name", version, "--", python(version), PLANTED, "seven_to_three"],
            stdout=subprocess.PIPE,
        )
        for version in PYTHONS
    }
    planted = {version: float(job.communicate(timeout=120)[0]) for version, job in jobs.items()}
    read = {}
    for job in fw.jobs():
        weights = Counter()
        for line in fw("stacks", job["id"], "--format", "folded").stdout.splitlines():
            stack, weight = line.rsplit(" ", 1)
            weights.update({name: float(weight) for name in ("first", "second") if f";{name} " in stack})
        read[job["name"]] = weights["first"] / max(1, weights["first"] + weights["second"])
    assert read == pytest.approx(planted, abs=0.05)
