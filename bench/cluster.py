"""A report from a simulated cluster of 16,384 GPUs in VictoriaMetrics. Fails if a target is missed."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

NODES, LARGE_JOB, GPUS_PER_NODE = 2048, 128, 8
MOST_SECONDS, MOST_MIB = 5, 500


def get(address: str, path: str) -> str:
    with urllib.request.urlopen(f"http://{address}{path}", timeout=600) as reply:
        return str(reply.read().decode())


def total(page: str, start: str) -> float:
    return sum(float(line.split()[-1]) for line in page.splitlines() if line.startswith(start))


def timed(command: list[str], home: str) -> tuple[Any, float, float]:
    started = time.monotonic()
    process = subprocess.Popen([*command, "-o", "json"], stdout=subprocess.PIPE, env={"HOME": home})
    assert process.stdout
    output = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    return json.loads(output), time.monotonic() - started, usage.ru_maxrss / 1024


def fill(build: Path, address: str, nodes: int) -> list[list[str]]:
    command = [str(build / "bench/simulated_cluster"), f"{address}/api/v1/write", str(nodes), str(LARGE_JOB)]
    planted = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    get(address, "/internal/force_flush")
    time.sleep(30)  # For its merges.
    page, gpus = get(address, "/metrics"), nodes * GPUS_PER_NODE
    samples, size = total(page, "vm_rows_added_to_storage_total"), total(page, "vm_data_size_bytes")
    sent = total(page, "vm_tcplistener_read_bytes_total")
    print(
        f"{gpus} simulated GPUs for an hour, per GPU: {samples / gpus / 360:.1f} series, "
        f"{size / gpus / 1024:.1f} KiB on disk ({size / samples:.2f} bytes a sample), "
        f"{sent / gpus / 1024:.0f} KiB sent, "
        f"{total(page, 'process_cpu_seconds_total') / gpus * 1000:.1f} ms of the engine's CPU, "
        f"{total(page, 'process_resident_memory_anon_bytes') / gpus / 1024:.0f} KiB of its memory"
    )
    return [line.split() for line in planted.splitlines()]


def measure(build: Path, address: str, home: str, nodes: int) -> bool:
    job, _, node, gpu = fill(build, address, nodes)[0]
    program = [str(build / "flopwatch"), "--store", f"prometheus+http://{address}"]
    report, seconds, mebibytes = timed([*program, "report", job], home)
    named = [
        (one["node"], one["gpu"])
        for finding in report["findings"]
        if finding["id"] == "straggler"
        for one in finding["gpus"]
    ]
    print(
        f"The report of {len(report['gpus'])} GPUs: {seconds:.1f} s, {mebibytes:.0f} MiB, straggler {named}"
    )
    print(f"A chart of them: {timed([*program, 'get', job, '-m', 'gpu_power'], home)[1]:.1f} s")
    print(f"A list of 20 jobs of 32 GPUs: {timed([*program, 'list', '--limit', '20'], home)[1]:.1f} s")
    print(f"The same again: {timed([*program, 'list', '--limit', '20'], home)[1]:.1f} s")
    return seconds < MOST_SECONDS and mebibytes < MOST_MIB and named == [(node, gpu)]


def main(build: Path, nodes: int) -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder:
        server = str(build / "deps/victoria-metrics/usr/bin/victoria-metrics")
        engine = subprocess.Popen(
            [
                server,
                f"-httpListenAddr={address}",
                f"-storageDataPath={folder}/data",
                "-dedup.minScrapeInterval=1ms",
            ],
            stderr=subprocess.DEVNULL,
        )
        try:
            time.sleep(3)
            return 0 if measure(build, address, folder, nodes) else 1
        finally:
            engine.kill()
            engine.wait()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else NODES))
