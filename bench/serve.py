"""Opens a week of 8 simulated GPUs in Chromium, then loads the server. Fails if a target is missed."""

from __future__ import annotations

import http.client
import json
import math
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

START, DAY, STEP, GPUS = 1_770_000_000, 86_400, 10, 8
IDLE, ACTIVE, SECONDS = 200, 50, 20
MOST_TO_OPEN, MOST_P99 = 1.0, 0.25
# Each metric's usual value and resolution.
METRICS: dict[str, tuple[float, float]] = {
    "gpu_utilization": (0.9, 0.01),
    "gpu_sm_active": (0.8, 0.001),
    "gpu_sm_occupancy": (0.4, 0.001),
    "gpu_tensor_active": (0.5, 0.001),
    "gpu_dram_active": (0.4, 0.001),
    "gpu_memory_used": (6e10, 2**21),
    "gpu_pcie_rx": (2e8, 1000),
    "gpu_pcie_tx": (1e8, 1000),
    "gpu_nvlink_rx": (2e10, 1000),
    "gpu_nvlink_tx": (2e10, 1000),
    "gpu_power": (600, 0.1),
    "gpu_temperature": (65, 1),
    "gpu_sm_clock": (1.7e9, 15e6),
}
CHARTS = ",".join(["gpu_bottleneck", *METRICS])
SETTINGS = '[serve]\nuser_header = "X-User"\ntrusted_proxies = ["127.0.0.1"]\nadmins = {}\n'


def write_days(path: Path, metrics: dict[str, tuple[float, float]], days: int = 7) -> None:
    noise = random.Random(1)
    with path.open("w") as log:
        log.write(f"timestamp,index,{','.join(metrics)}\n")
        for second in range(0, days * DAY, STEP):
            load = 0.95 + 0.03 * math.sin(second / 5000) + noise.gauss(0, 0.01)
            row = ",".join(f"{round(usual * load / unit) * unit:.12g}" for usual, unit in metrics.values())
            log.writelines(f"{START + second},{gpu},{row}\n" for gpu in range(GPUS))


def browse(port: int, client: int) -> list[float]:
    """A view a second, which is faster than people read. One in ten is a range that nobody has asked for."""
    chance = random.Random(client)
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    series = f"jobs/week/series?metric={CHARTS}&agg=mean&totals=none"
    waits = []
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        time.sleep(chance.uniform(0, 2))
        route = chance.choice(["jobs", "jobs/week", "jobs/week/report", "jobs/week/summary", series])
        if chance.random() < 0.1:
            start = START + chance.randrange(6 * DAY)
            route = f"{series}&start={start}&end={start + 3600}"
        waits.append(fetch(connection, route, f"user{client}"))
    return waits


def fetch(connection: http.client.HTTPConnection, route: str, user: str) -> float:
    asked = time.perf_counter()
    connection.request("GET", f"/api/v1/{route}", headers={"X-User": user, "Accept-Encoding": "gzip"})
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise RuntimeError(f"{route}: {reply.status} {body[:200]!r}")
    return time.perf_counter() - asked


def measure(port: int) -> bool:
    opener = Path(__file__).parent.parent / "web/tests/time_to_open.js"
    address = f"http://127.0.0.1:{port}/#job=week&view=metrics&metrics={CHARTS}"
    first, again = json.loads(subprocess.check_output(["node", opener, address, str(len(METRICS) + 1)]))
    print(f"14 charts of 7 days and 8 GPUs: {first:.2f} s from a fresh server, {again:.2f} s again")

    # The whole run's answers are worked out once, for whoever asks first.
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for route in ("report", "summary", f"series?metric={CHARTS}&agg=mean&totals=none"):
        print(f"  first {route.partition('?')[0]}: {fetch(connection, f'jobs/week/{route}', 'user0'):.2f} s")
    idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(IDLE)]
    for each in idle:
        each.sendall(b"HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n")
    with ThreadPoolExecutor(ACTIVE) as pool:
        waits = sorted(wait for some in pool.map(lambda i: browse(port, i), range(ACTIVE)) for wait in some)
    p99 = waits[len(waits) * 99 // 100]
    print(
        f"{IDLE} idle and {ACTIVE} active clients: {len(waits)} answers, no error, "
        f"median {waits[len(waits) // 2] * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms"
    )
    return bool(first < MOST_TO_OPEN and p99 < MOST_P99)


def main(build: str) -> int:
    program = str(Path(build, "flopwatch").resolve())
    with tempfile.TemporaryDirectory(dir=build) as name:
        folder = Path(name).resolve()
        (folder / "settings.toml").write_text(
            SETTINGS.format(json.dumps([f"user{i}" for i in range(ACTIVE)]))
        )
        env = {**os.environ, "FLOPWATCH_STORE": str(folder / "store"), "XDG_CONFIG_HOME": name}
        write_days(folder / "week.csv", METRICS)
        subprocess.run([program, "import", folder / "week.csv"], env=env, check=True, capture_output=True)
        with subprocess.Popen(
            [program, "serve", "--listen", "0", "--config", folder / "settings.toml"],
            env=env,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            try:
                port = next(
                    int(found[1]) for line in server.stdout or [] if (found := re.search(r":(\d+)/", line))
                )
                return int(not measure(port))
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
