"""What a job's stacks say of its ranks and roles."""

import json
import textwrap
import time
from collections import Counter

from harness import BINARY, wait_for

ROLES = {"Main": "main", "Loader": "loader", "Other": "other"}

# Each function of a test's script says who it is by its name, and stays there until the test has seen enough.
PRELUDE = """
import multiprocessing, os, subprocess, sys, time

def stay():
    while not os.path.exists("enough"):
        time.sleep(0.02)
"""


def threads(fw):
    """For each (role, rank), the seconds of each stack, which is a tuple of functions. Empty before any."""
    exported = fw("stacks", "--format", "speedscope", status=None)
    if exported.returncode != 0:
        return {}
    document = json.loads(exported.stdout)
    names = [frame["name"] for frame in document["shared"]["frames"]]
    found = {}
    for profile in document["profiles"]:
        words = profile["name"].split()
        stacks = found[ROLES[words[0]], int(words[-1])] = Counter()
        for stack, seconds in zip(profile["samples"], profile["weights"]):
            stacks[tuple(names[index] for index in stack)] += seconds
    return found


def seconds_in(stacks, function=None):
    return sum(seconds for stack, seconds in stacks.items() if function is None or function in stack)


def parts_of(found, function):
    """The roles and ranks under which a function was seen."""
    return {part for part, stacks in found.items() if seconds_in(stacks, function) > 0}


def write_script(fw, body, name="job.py"):
    (fw.folder / name).write_text(PRELUDE + textwrap.dedent(body))
    return name


def wait_for_parts(fw, expected, seconds=30):
    """Until each function has been seen for a while under each of its (role, rank)."""
    found = {}

    def has_all():
        nonlocal found
        found = threads(fw)
        return all(
            seconds_in(found.get(part, {}), function) > 0.3
            for function, parts in expected.items()
            for part in parts
        )

    try:
        wait_for(lambda: time.sleep(0.3) or has_all(), seconds)
    except AssertionError:
        raise AssertionError({function: parts_of(found, function) for function in expected}) from None


def sample_until(fw, command, expected, *options, seconds=30, **spawning):
    """Runs the command until `expected` has been seen, and gives all that was."""
    job = fw.spawn([BINARY, "run", "-q", "--interval", "100ms", *options, "--", *command], **spawning)
    wait_for_parts(fw, expected, seconds)
    (fw.folder / "enough").touch()
    fw.finish(job)
    return threads(fw)
