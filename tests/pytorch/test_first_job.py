"""Follows docs/first-job.md as a reader would: its commands, and its edit."""

import os
import re
import shutil
import subprocess

from harness import BUILD, ROOT, needs, one_line

PYTHON = BUILD / "deps/pytorch/bin/python"
PAGE = (ROOT / "docs/first-job.md").read_text()
# What differs from run to run, or with the load of the machine. A line of code, such as train.py:9, does not.
FIGURES = [
    (r"\(\w{8}\)|(?<=report )\w{8}", "ID"),
    (r"[█░]+", "BAR"),
    (r" \(torch\)", ""),
    (r"(?<![:\d])[-+<]?\d[\d.]*(m \d+s|ms|[sm%]| [KMG]iB| points?)?", "N"),
    (r"The verdict went from \w+ to \w+|A's time went to [^.]*", "The verdict changed"),
    (r"N cores?", "N cores"),
    (r"N times as fast(, [^.]*)?|N faster", "N faster"),
]


def without_figures(text):
    text = one_line(text)
    for pattern, mark in FIGURES:
        text = re.sub(pattern, mark, text)
    return text


def missing_from(printed, shown):
    """The page may leave things out, since a busy machine earns more remarks. Shares come in any order."""
    paragraphs = re.split(r"\n\n|\n *\.\.\.\n", shown + "\n")
    parts = [
        part
        for text in paragraphs
        for part in re.split(r"(?<=\.) | · |(?<=BAR N) |(?<=time went) ", without_figures(text))
    ]
    return [part for part in parts if part not in without_figures(printed)]


def apply_edit(script, diff):
    for hunk in diff.split(" ...\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] in (" ", sign)) for sign in "-+")
        assert script.read_text().count(old) == 1
        script.write_text(script.read_text().replace(old, new))


def test_the_pages_commands_print_what_it_shows(fw):
    needs(PYTHON.exists(), "PyTorch")
    folder = fw.folder / "demo"
    folder.mkdir()
    shutil.copy(ROOT / "examples/train.py", folder)
    env = fw.env | {"PATH": f"{BUILD}:{PYTHON.parent}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
    for kind, block in re.findall(r"```(console|diff|python)\n(.*?)```", PAGE, re.DOTALL):
        if kind == "diff":
            apply_edit(folder / "train.py", block)
        elif kind == "python":
            assert block in (folder / "train.py").read_text()
        else:
            command, _, shown = block.removeprefix("$ ").partition("\n")
            done = subprocess.run(
                command.split(), cwd=folder, env=env, capture_output=True, text=True, check=True, timeout=600
            )
            printed = done.stdout + done.stderr
            assert missing_from(printed, shown) == [], printed
    assert [job["name"] for job in fw.jobs()] == ["fast", "slow"]


def test_the_readmes_sample_is_the_pages():
    sample = re.search(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert "train.py:" in sample and sample in PAGE
