"""What twelve reports of a simulated 27-day job do to a server: its memory, and its other clients."""

from __future__ import annotations

import http.client
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from measure import ROOT, cpu_seconds, judged, programs_and_folder
from serve import METRICS, START, write_days

REPORTS, DAYS, MOST_MIB, SETTLING = 12, 27, 100, 5


class Outcome(NamedTuple):
    seconds: float
    longest_light_wait: float
    mebibytes_after: float
    cpu_when_answered: float
    cpu_when_abandoned: float


def ask(port: int, route: str) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
    connection.request("GET", f"/api/v1/{route}", headers={"Authorization": "Bearer bench"})
    return connection


def answered(connection: http.client.HTTPConnection) -> None:
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    reply.read()


def ask_for_reports(port: int, first: int) -> list[http.client.HTTPConnection]:
    """Each from another second, so that none is in the cache."""
    return [ask(port, f"jobs/long/report?start={START + first + i}") for i in range(REPORTS)]


def load(pid: int, port: int) -> Outcome:
    began = time.monotonic()
    waits: list[float] = []
    with ThreadPoolExecutor(REPORTS) as pool:
        reports = [pool.submit(answered, connection) for connection in ask_for_reports(port, 0)]
        while not all(report.done() for report in reports):
            time.sleep(0.1)
            asked = time.monotonic()
            answered(ask(port, f"jobs/short/report?window={600 + len(waits)}"))
            waits.append(time.monotonic() - asked)
        for report in reports:
            report.result()
    seconds, cpu_when_answered = time.monotonic() - began, cpu_seconds([pid])
    time.sleep(SETTLING)
    resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    before = cpu_seconds([pid])
    for connection in ask_for_reports(port, REPORTS):
        connection.close()
    used = 0.0
    while cpu_seconds([pid]) > used + 0.01:
        used = cpu_seconds([pid])
        time.sleep(1)
    return Outcome(seconds, max(waits), resident / 2**20, cpu_when_answered, used - before)


def measure(program: str, store: Path) -> Outcome:
    command = [program, f"--store={store}", "serve", "--listen", "0"]
    env = {**os.environ, "FLOPWATCH_TOKEN": "bench"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                int(found[1]) for line in server.stdout or [] if (found := re.search(r":(\d+)/", line))
            )
            outcome = load(server.pid, port)
        finally:
            server.terminate()
    print(
        f"      {program}: {outcome.seconds:.1f} s and {outcome.cpu_when_answered:.1f} s of CPU, then "
        f"{outcome.mebibytes_after:.0f} MiB; a short job's report waited {outcome.longest_light_wait:.2f} s "
        f"at most; abandoned, they took {outcome.cpu_when_abandoned:.1f} s of CPU"
    )
    return outcome


def main() -> int:
    with programs_and_folder() as (programs, folder):
        store, log = folder / "long-store", folder / "long.csv"
        if not store.exists():
            write_days(log, METRICS, DAYS)
            for name, path in (("long", log), ("short", ROOT / "examples/simulated-gpu-log.csv")):
                command = [programs.ours, f"--store={store}", "import", f"--name={name}", str(path)]
                subprocess.run(command, check=True, capture_output=True)
            log.unlink()
        ours = measure(programs.ours, store)
        if programs.earlier:
            measure(programs.earlier, store)
    text = f"After {REPORTS} reports of {DAYS} days: {ours.mebibytes_after:.0f} MiB. Others waited "
    text += f"{ours.longest_light_wait / ours.seconds:.1%} of that time, and abandoned ones took "
    text += f"{ours.cpu_when_abandoned / ours.cpu_when_answered:.1%} of that CPU"
    return int(not judged(ours.mebibytes_after < MOST_MIB, text))


if __name__ == "__main__":
    sys.exit(main())
