"""Runs a case under flopwatch, and keeps its store, its output and its sources. It judges nothing."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from labels import Case
from simulated_gpu import simulated_gpus
from visit import end, job_environment

NO_GPU, SIMULATED = MODES = ("no-gpu", "simulated")
PATIENCE_SECONDS = 300
# One thread each, so that a case takes the same shares on any number of cores.
QUIET_LIBRARIES = {
    "OMP_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    "JAX_PLATFORMS": "cpu",
    "GLOO_SOCKET_IFNAME": "lo",
    "HF_HUB_OFFLINE": "1",
}


@dataclass(frozen=True)
class Ending:
    status: int | None  # None if it had to be ended.
    seconds: float


@dataclass(frozen=True)
class Run:
    case: Case
    mode: str
    follows_advice: bool = False

    def __str__(self) -> str:
        return f"{self.mode}/{self.case.name}{'+advice' if self.follows_advice else ''}"

    def ending(self, folder: Path) -> Ending | None:
        """None if the folder has no such run."""
        path = folder / str(self) / "ending.json"
        return Ending(**json.loads(path.read_text())) if path.exists() else None


def runs_of(case: Case, mode: str) -> list[Run]:
    advised = [Run(case, mode, follows_advice=True)] if case.advice and mode == NO_GPU else []
    return [Run(case, mode), *advised]


@dataclass(frozen=True)
class Recorder:
    folder: Path
    program: Path
    python: Path
    driver: Path
    stopped: threading.Event = field(default_factory=threading.Event)

    def record(self, run: Run) -> None:
        case, kept = run.case, self.folder / str(run)
        shutil.rmtree(kept, ignore_errors=True)
        for source in case.sources:
            copy = kept / "sources" / case.name_of(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
        with contextlib.ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="casebook-")))
            project = shutil.copytree(kept / "sources", scratch / "project")
            environment = job_environment(scratch, self.python) | QUIET_LIBRARIES
            environment.update(FLOPWATCH_STORE=str(kept / "store"), CUDA_VISIBLE_DEVICES="")
            if case.setup:
                subprocess.run(case.setup, shell=True, cwd=project, env=environment, check=True)
            if run.mode == SIMULATED:
                environment |= stack.enter_context(simulated_gpus(scratch, case.gpus, self.driver))
            ending = self.watch(run, project, environment)
        if not self.stopped.is_set():
            (kept / "ending.json").write_text(json.dumps(asdict(ending)) + "\n")
            print(f"Ran {run} in {ending.seconds:.0f} s", flush=True)

    def watch(self, run: Run, project: Path, environment: dict[str, str]) -> Ending:
        case, output = run.case, self.folder / str(run) / "output.txt"
        command = [*case.launch, case.main.name, *(case.advice if run.follows_advice else [])]
        began, interruption = time.monotonic(), case.interruption
        with output.open("wb") as out:
            job = subprocess.Popen(
                [str(self.program), "run", "--", *command],
                env=environment,
                cwd=project,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            while job.poll() is None and time.monotonic() < began + PATIENCE_SECONDS:
                if interruption and interruption.after_text.encode() in output.read_bytes():
                    os.killpg(job.pid, interruption.number)
                    interruption = None
                if self.stopped.wait(0.05):
                    break
            return Ending(job.returncode, time.monotonic() - began)
        finally:
            end(job)
