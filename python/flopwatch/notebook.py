"""Records a stretch of the running process."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from flopwatch.program import Error, complain, find_program
from flopwatch.run import Run
from flopwatch.steps import VARIABLE, forget_next_step, is_watched

_PATIENCE_SECONDS = 10
# Beside its step file, the recorder keeps a link to the job's folder.
_STEPS_PREFIX, _LINK_PREFIX = "flopwatch-steps-", "flopwatch-job-"

_latest: Run | None = None


def _link_beside(steps: str) -> str:
    folder, name = os.path.split(steps)
    return os.path.join(folder, _LINK_PREFIX + name.removeprefix(_STEPS_PREFIX))


def _job_folder(steps: str) -> str | None:
    link = _link_beside(steps)
    try:
        # Anybody can make a link in the temporary folder.
        return os.readlink(link) if os.lstat(link).st_uid == os.geteuid() else None
    except OSError:
        return None


def _attach(steps: str, options: list[str]) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [find_program(), "attach", str(os.getpid()), f"--log={steps}", *options],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,  # Interrupting the cell must not end the recording first.
    )


def _wait_until_recording(recorder: subprocess.Popen[str]) -> None:
    for line in recorder.stderr or ():
        if line.startswith("flopwatch: recording "):
            return
        sys.stderr.write(line)


@contextlib.contextmanager
def _recording(run: Run, options: list[str]) -> Iterator[None]:
    with tempfile.NamedTemporaryFile(prefix=_STEPS_PREFIX) as steps:
        recorder = _attach(steps.name, options)
        try:
            _wait_until_recording(recorder)
            forget_next_step()
            os.environ[VARIABLE] = steps.name
            yield
        finally:
            os.environ.pop(VARIABLE, None)
            recorder.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired, OSError, UnicodeError):
                print(recorder.communicate(timeout=_PATIENCE_SECONDS)[1], end="")
            run.job = _job_folder(steps.name)  # A store that failed meanwhile has moved it.
            Path(_link_beside(steps.name)).unlink(missing_ok=True)


@contextlib.contextmanager
def watch(name: str = "notebook", *options: str) -> Iterator[Run]:
    """Records this process and its children until the block ends, and prints the verdict.

    `options` go to `flopwatch attach`. Under `flopwatch run` nothing more is recorded, and the `Run` is the
    block's part of that job. If it cannot record, it says why, and the block runs all the same.
    """
    global _latest
    run = Run(job=None, start=time.time())
    try:
        with contextlib.ExitStack() as at_end:
            if not is_watched():
                _latest = run
                try:
                    at_end.enter_context(_recording(run, [f"--name={name}", *options]))
                except (Error, OSError) as error:
                    complain(f"{error}, so this is not recorded")
            run.job = _job_folder(os.environ[VARIABLE]) if is_watched() else None
            yield run
    finally:
        run.end = time.time()


def send_report() -> bool:
    """`Run.send_report` for the latest `watch` block, or under `flopwatch run` for the job so far."""
    run = _latest or (Run(_job_folder(os.environ[VARIABLE])) if is_watched() else None)
    return run is not None and run.send_report()
