"""Records a stretch of the running process."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator

from flopwatch.steps import VARIABLE, is_watched

_PATIENCE_SECONDS = 10


@contextlib.contextmanager
def watch(name: str = "notebook", *options: str) -> Iterator[None]:
    """Records this process and its children until the block ends, and prints the verdict.

    `options` go to `flopwatch attach`. Under `flopwatch run` it does nothing. Without the program on the PATH
    it warns, and the block runs all the same.
    """
    program = shutil.which("flopwatch")
    if not program and not is_watched():
        warnings.warn("flopwatch is not on the PATH, so this is not recorded", stacklevel=3)
    if not program or is_watched():
        yield
        return
    with tempfile.NamedTemporaryFile(prefix="flopwatch-steps-") as steps:
        recorder = subprocess.Popen(
            [program, "attach", str(os.getpid()), f"--name={name}", f"--log={steps.name}", *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Interrupting the cell must not end the recording first.
        )
        assert recorder.stderr
        try:
            for line in recorder.stderr:
                if line.startswith("flopwatch: recording "):
                    break
                sys.stderr.write(line)
            os.environ[VARIABLE] = steps.name
            yield
        finally:
            os.environ.pop(VARIABLE, None)
            recorder.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                print(recorder.communicate(timeout=_PATIENCE_SECONDS)[1], end="")
