"""Writes the fake driver's script (tests/fakes/script.h) from what duty/sitecustomize.py tells of a program.

The times are the program's own. The readings in each state are made up.
"""

from __future__ import annotations

import contextlib
import random
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean

LOOK_SECONDS = 0.01
WINDOW_SECONDS = 1.0  # The driver's figures are means of the last second.
LOOKS_A_SCRIPT = 10


@dataclass(frozen=True)
class Readings:
    """In percent, and watts."""

    utilization: float = 0
    sm: float = 0
    occupancy: float = 0
    tensor: float = 0
    dram: float = 0
    power: float = 0


IDLE = Readings(power=115)
WORKING = Readings(utilization=100, sm=88, occupancy=35, tensor=55, dram=35, power=640)
# A collective's kernel spins on a few SMs until the other ranks are there.
EXCHANGING = Readings(utilization=100, sm=12, occupancy=3, dram=1, power=140)


def is_runnable(task: Path) -> bool:
    return (task / "stat").read_bytes().rpartition(b") ")[2].startswith(b"R")


class Gpu:
    def __init__(self, index: int, has_peers: bool) -> None:
        self.index, self.has_peers = index, has_peers
        self.holder: Path | None = None  # The file in which its process tells its state.
        self.seen: deque[tuple[float, Readings]] = deque()
        self.joules, self.written_at, self.watts = 4e6, time.monotonic(), IDLE.power

    def readings_now(self, holder: Path) -> Readings:
        pid = holder.suffix[1:]
        tasks = Path(f"/proc/{pid}/task")
        runs = is_runnable(tasks / pid)
        state = holder.read_bytes()
        if state == b"A":
            pool = (task for task in tasks.iterdir() if (task / "comm").read_text().startswith("tf_XLA"))
            return WORKING if any(map(is_runnable, pool)) else IDLE
        if state == b"W":
            # DDP waits for the others' gradients inside the backward pass.
            return WORKING if runs else EXCHANGING if self.has_peers else IDLE
        return EXCHANGING if state == b"C" else IDLE

    def look(self, now: float) -> None:
        try:
            self.seen.append((now, self.readings_now(self.holder) if self.holder else IDLE))
        except OSError:
            self.holder = None
            self.seen.append((now, IDLE))
        while self.seen[0][0] < now - WINDOW_SECONDS:
            self.seen.popleft()

    def script(self, now: float) -> str:
        mean = Readings(*map(fmean, zip(*(astuple(readings) for _, readings in self.seen))))
        self.joules += self.watts * (now - self.written_at)
        self.written_at, self.watts = now, mean.power
        values = {
            "utilization": mean.utilization,
            "memory_busy": mean.dram,
            "gpm1": mean.utilization,
            "gpm2": mean.sm,
            "gpm3": mean.occupancy,
            "gpm5": mean.tensor,
            "gpm7": mean.tensor,
            "gpm10": mean.dram,
            "power": mean.power,
            # The driver adds the power times the same clock's reading.
            "energy_offset": self.joules - mean.power * now,
            "memory_mib": 40960 if self.holder else 0,
            "pids": self.holder.suffix[1:] if self.holder else "",
        }
        return "".join(f"{self.index}.{key}={value}\n" for key, value in values.items())


class Player:
    def __init__(self, scratch: Path, count: int) -> None:
        self.duty, self.script = scratch / "duty", scratch / "nvml-script"
        self.gpus = [Gpu(index, has_peers=count > 1) for index in range(count)]
        self.stopped = threading.Event()
        self.duty.mkdir()
        self.look()
        self.write()

    def look(self) -> None:
        for gpu in self.gpus:
            gpu.look(time.monotonic())

    def write(self) -> None:
        for gpu in self.gpus:
            living = (
                path for path in self.duty.glob(f"{gpu.index}.*") if Path("/proc", path.suffix[1:]).exists()
            )
            gpu.holder = gpu.holder or next(living, None)
        draft = self.script.with_suffix(".new")
        draft.write_text(
            f"gpus={len(self.gpus)}\n" + "".join(gpu.script(time.monotonic()) for gpu in self.gpus)
        )
        draft.replace(self.script)

    def play(self) -> None:
        while not self.stopped.is_set():
            for _ in range(LOOKS_A_SCRIPT):
                # Jittered, so as not to keep step with a loop.
                time.sleep(random.uniform(0, 2 * LOOK_SECONDS))
                self.look()
            self.write()


@contextlib.contextmanager
def simulated_gpus(scratch: Path, count: int, driver: Path) -> Iterator[dict[str, str]]:
    """Plays for as long as it is open, and gives the variables that the job needs."""
    player = Player(scratch, count)
    thread = threading.Thread(target=player.play)
    thread.start()
    try:
        yield {
            "LD_LIBRARY_PATH": str(driver),
            "FAKE_NVML_SCRIPT": str(player.script),
            "CUDA_VISIBLE_DEVICES": ",".join(map(str, range(count))),
            "PYTHONPATH": str(Path(__file__).resolve().parent / "duty"),
            "CASEBOOK_DUTY": str(player.duty),
        }
    finally:
        player.stopped.set()
        thread.join()
