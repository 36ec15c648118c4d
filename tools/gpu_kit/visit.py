"""Runs jobs on one card under flopwatch, and keeps all that they leave. It judges nothing."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from answers import planted_lines
from card import SIMULATED, Card

KIT = Path(__file__).resolve().parent
SMI_FIELDS = "utilization.gpu utilization.memory memory.used power.draw enforced.power.limit clocks.sm"
SMI_FIELDS += " temperature.gpu"
# What would tie the kit's jobs to a scheduler's job or a launcher's.
FOREIGN_VARIABLES = ("FLOPWATCH_", "SLURM_", "OMPI_", "PMI", "KUBERNETES_")
DESKTOP_BYTES, DESKTOP_UTILIZATION = 1 << 30, 0.1  # What showing a desktop may take.
MOST_SECONDS = 420  # The jobs still to run are left out, and fail.


class CannotRun(Exception):
    pass


@dataclass(frozen=True)
class Plan:
    load_seconds: float
    case_seconds: float
    slice_seconds: float


REAL = Plan(load_seconds=3, case_seconds=9, slice_seconds=2)
REHEARSAL = Plan(load_seconds=0.6, case_seconds=1, slice_seconds=0.2)


def end(process: subprocess.Popen[Any], how: signal.Signals = signal.SIGTERM) -> None:
    process.send_signal(how)
    try:
        process.wait(15)  # The survey that ends a recording may take 12 s.
    except subprocess.TimeoutExpired:
        # Each has a session of its own, so this reaches its children and nothing else.
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def job_environment(scratch: Path, python: Path) -> dict[str, str]:
    """Ours, without anybody's settings, and with the store in the scratch folder."""
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_VARIABLES)},
        "FLOPWATCH_STORE": str(scratch / "store"),
        "FLOPWATCH_STATE_DIR": str(scratch / "state"),
        "FLOPWATCH_SITE_CONFIG": str(scratch / "none.toml"),
        "XDG_CONFIG_HOME": str(scratch),
        # So that no bundle tells where the interpreter lies.
        "PATH": f"{python.parent}:{os.environ.get('PATH', os.defpath)}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "TZ": "UTC",
    }


class Visit:
    def __init__(
        self, folder: Path, scratch: Path, program: Path, gpu: int, fake_driver: Path | None
    ) -> None:
        self.folder, self.scratch, self.program = folder, scratch, str(program)
        self.is_rehearsal = fake_driver is not None
        self.plan = REHEARSAL if self.is_rehearsal else REAL
        self.deadline = time.monotonic() + MOST_SECONDS
        self.environment = job_environment(scratch, Path(sys.executable))
        if fake_driver:
            self.environment["LD_LIBRARY_PATH"] = str(fake_driver)
        self.device = "cpu" if self.is_rehearsal else "cuda"
        self.card = SIMULATED if self.is_rehearsal else self.choose_card(gpu)
        self.environment["CUDA_VISIBLE_DEVICES"] = self.card.uuid
        self.shares_memory = False
        self.has_smi = not self.is_rehearsal and shutil.which("nvidia-smi") is not None
        for part in ("jobs", "recordings"):
            (folder / part).mkdir()

    def python(self, *words: str, environment: dict[str, str] | None = None) -> str:
        done = subprocess.run(
            [sys.executable, *words], env=environment or self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise CannotRun((done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1])
        return done.stdout

    def cards(self, environment: dict[str, str]) -> list[Card]:
        return [
            Card(**card) for card in json.loads(self.python(str(KIT / "card.py"), environment=environment))
        ]

    def choose_card(self, ordinal: int) -> Card:
        try:
            cards = self.cards(self.environment)
        except CannotRun as error:
            raise CannotRun(f"there is no NVIDIA GPU that CUDA can use: {error}") from None
        if not 0 <= ordinal < len(cards):
            raise CannotRun(f"there is no GPU {ordinal}: CUDA shows {len(cards)}")
        return cards[ordinal]

    def save(self, name: str, value: object) -> None:
        (self.folder / name).write_text(json.dumps(value, indent=1) + "\n")

    def keep_answer(self, name: str, *command: str) -> None:
        with (self.folder / name).open("w") as out, contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(command, env=self.environment, stdout=out, stderr=subprocess.DEVNULL, timeout=30)

    def look_at_card(self) -> None:
        """One program fills the card's memory, which would end whatever else runs there."""
        self.keep_answer("before.json", self.program, "top", "--machine", "--once", "-o", "json")
        for gpu in json.loads((self.folder / "before.json").read_text() or "{}").get("gpus", []):
            if gpu["uuid"] != self.card.uuid or self.is_rehearsal:
                continue
            self.shares_memory = gpu["memory_is_unified"]
            held, busy = (
                gpu["metrics"].get(key, {}).get("mean") or 0 for key in ("gpu_memory_used", "gpu_utilization")
            )
            if held > DESKTOP_BYTES or busy > DESKTOP_UTILIZATION:
                raise CannotRun(
                    f"the GPU is in use, at {busy:.0%} with {held / 2**20:.0f} MiB. --gpu picks another"
                )

    def describe_machine(self) -> None:
        self.look_at_card()
        probe = "import torch; print(torch.__version__, torch.cuda.is_available())"
        try:
            version, has_cuda = self.python("-c", probe).split()[-2:]
        except CannotRun as error:
            raise CannotRun(f"{sys.executable} has no PyTorch: {error}") from None
        if not self.is_rehearsal and has_cuda != "True":
            raise CannotRun(f"PyTorch {version} cannot use the GPU")
        self.save(
            "visit.json",
            {
                "rehearsal": self.is_rehearsal,
                "card": asdict(self.card),
                "torch": version,
                "python": sys.version.split()[0],
            },
        )
        self.keep_answer("doctor.json", self.program, "doctor", "-o", "json")
        self.keep_answer("health.json", self.program, "health", "-o", "json")

    @contextlib.contextmanager
    def started(
        self, command: Sequence[str], log: Path, environment: dict[str, str] | None = None
    ) -> Iterator[subprocess.Popen[bytes]]:
        with log.open("wb") as out:
            process = subprocess.Popen(
                command,
                env=environment or self.environment,
                cwd=KIT,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            end(process)

    @contextlib.contextmanager
    def watched(
        self, name: str, script: Sequence[str], *options: str, environment: dict[str, str] | None = None
    ) -> Iterator[subprocess.Popen[bytes]]:
        print(f"Running {name}", flush=True)
        command = [self.program, "run", "--id", name, *options, "--", Path(sys.executable).name, *script]
        with self.started(command, self.folder / f"jobs/{name}.txt", environment) as job:
            yield job
        bundle = str(self.folder / f"jobs/{name}.bundle")
        subprocess.run(
            [self.program, "export", name, "--format", "bundle", "-f", bundle],
            env=self.environment,
            capture_output=True,
        )

    def run(self, name: str, script: Sequence[str], patience: float, interval: str | None = None) -> None:
        """One job to its end, with the driver's raw answers recorded beside it."""
        seconds = min(patience, self.deadline - time.monotonic())
        if seconds <= 0:
            return
        pace = ["--interval", interval] if interval else []
        recording = str(self.folder / f"recordings/{name}.jsonl")
        record = [self.program, "doctor", "--record", recording, "--seconds", str(MOST_SECONDS), *pace]
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.started(record, self.scratch / "record.txt"))
            job = stack.enter_context(self.watched(name, [*script, "--device", self.device], *pace))
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.wait(seconds)

    def run_loads(self) -> None:
        script = ["loads.py", str(self.folder / "loads.json"), "--seconds", str(self.plan.load_seconds)]
        with contextlib.ExitStack() as stack:
            if self.has_smi:
                query = "--query-gpu=timestamp," + ",".join(SMI_FIELDS.split())
                smi = ["nvidia-smi", "-i", self.card.uuid, query, "--format=csv,nounits", "-lms", "200"]
                stack.enter_context(self.started(smi, self.folder / "nvidia-smi.csv"))
            self.run("loads", script, patience=120, interval="250ms")

    def run_cases(self) -> None:
        cases = json.loads((KIT / "cases/cases.json").read_text())
        # Where the GPU's memory is the machine's, filling it would harm the machine.
        cases = [
            case for case in cases if not (self.shares_memory and case["failure"] == "gpu_out_of_memory")
        ]
        for case in cases:
            case["lines"] = planted_lines(KIT / "cases" / case["program"])
        self.save("cases.json", cases)
        for case in cases:
            script = [f"cases/{case['program']}", *case["arguments"]]
            self.run(case["name"], [*script, "--seconds", str(self.plan.case_seconds)], patience=60)
        self.keep_answer("health-after.json", self.program, "health", "-o", "json")
