"""How the casebook holds answers to labels. The reports here are made up, and no case is run."""

import json
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

CASE = """# cause: straggler
# ranks: 1
# gpus: 2
# advice: --even
wait()
work()  # planted
"""
RIGHT = {
    "cause": "straggler",
    "ranks": [1],
    "site": {"file": "/home/a/slow.py", "line": 6},
    "gains": [{"cause": "start_up", "max_speedup": 9}, {"cause": "straggler", "max_speedup": 2.2}],
}


class Book:
    """A copy of the runner with cases of its own, and a flopwatch that prints a store's one file."""

    def __init__(self, folder):
        self.folder, self.cases = folder, folder / "tools/casebook/second"
        shutil.copytree(ROOT / "tools", folder / "tools", ignore=shutil.ignore_patterns("first", "second"))
        self.cases.mkdir()
        self.program = folder / "flopwatch"
        self.program.write_text('#!/bin/sh\nexec /bin/cat "$2"\n')
        self.program.chmod(0o755)

    def keep(self, name, source, report, seconds=20, status=0):
        (self.cases / f"{name.removesuffix('+advice')}.py").write_text(source)
        kept = self.folder / "runs/no-gpu" / name
        shutil.copytree(self.cases, kept / "sources")
        (kept / "store").write_text(json.dumps(report))
        (kept / "ending.json").write_text(json.dumps({"status": status, "seconds": seconds}))

    def keep_slow_rank(self, **verdict):
        self.keep("slow", CASE, {"verdict": RIGHT | verdict})
        self.keep("slow+advice", CASE, None, seconds=10)

    def score(self):
        words = ["--score", self.folder / "runs", "--program", self.program, "--half", "second"]
        command = [sys.executable, "-B", self.cases.parent / "casebook.py", *words]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, " ".join((done.stdout + done.stderr).split())


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path)


@pytest.mark.parametrize(
    "verdict, status, said",
    [
        ({}, 0, "cause 1 0 0 100% line 1 0 0 100% rank 1 0 0 100% gain 1 0 0 100%"),
        ({"cause": "none"}, 1, "cause 0 0 1"),
        ({"cause": "unknown"}, 1, "cause 0 1 0"),
        ({"site": {"file": "slow.py", "line": 5}}, 1, "wrong slow line slow.py:5; truly slow.py:6"),
        ({"site": {"file": "too_slow.py", "line": 6}}, 1, "line 0 0 1"),
        ({"site": None}, 1, "line 0 1 0"),
        ({"ranks": [0, 1]}, 1, "rank 0 0 1"),
        ({"ranks": []}, 1, "rank 0 1 0"),
        ({"gains": [{"cause": "straggler", "max_speedup": 1.9}]}, 1, "gain 0 0 1"),
        ({"gains": [{"cause": "straggler", "max_speedup": 3.1}]}, 1, "gain 0 0 1"),
    ],
)
def test_an_answer_is_right_wrong_or_withheld(book, verdict, status, said):
    book.keep_slow_rank(**verdict)
    result, text = book.score()
    assert result == status and said in text, text


def test_a_crash_is_scored_by_its_failure(book):
    failure = {"kind": "exception", "rank": 0, "site": {"file": "crash.py", "line": 3}}
    book.keep(
        "crash",
        "# failure: exception\n# ranks: 0\nf()  # planted\n",
        {"verdict": {}, "failure": failure},
        status=1,
    )
    status, text = book.score()
    assert status == 0 and "line 1 0 0 100% rank 1 0 0 100% failure 1 0 0" in text


@pytest.mark.parametrize("blamed, status", [(1, 0), (2, 1)])
def test_only_one_sound_run_may_be_blamed(book, blamed, status):
    for i in range(20):
        book.keep(
            f"sound{i}", "# cause: none\n", {"verdict": {"cause": "start_up" if i < blamed else "none"}}
        )
    result, text = book.score()
    assert result == status and f"Sound runs blamed: {blamed} of 20" in text


def test_a_kept_run_bears_new_labels_but_not_new_code(book):
    book.keep_slow_rank()
    (book.cases / "slow.py").write_text("# launch: python -u\n" + CASE)
    assert book.score()[0] == 0
    (book.cases / "slow.py").write_text(CASE.replace("work", "rest"))
    status, text = book.score()
    assert status == 1 and "slow.py has changed since" in text


def test_a_program_that_crashed_by_mistake_is_not_scored(book):
    book.keep("sound", "# cause: none\n", {"verdict": {"cause": "none"}}, status=1)
    status, text = book.score()
    assert status == 1 and "did not end as planned" in text


def test_a_misspelt_label_is_refused(book):
    book.keep("slow", CASE.replace("ranks", "rank"), {"verdict": RIGHT})
    status, text = book.score()
    assert status == 2 and "slow.py: '# rank: 1'" in text
