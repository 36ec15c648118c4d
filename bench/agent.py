"""What the agent costs a node, and beside node_exporter. Fails if a target is missed."""

from __future__ import annotations

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import cpu_seconds, version

GPUS, JOBS, CHURN, TICKS, INTERVAL, ROUNDS = 8, 64, 10_000, 9, 10, 100
MOST_MIB, MOST_CPU, MOST_GROWTH, MOST_OF_NODE_EXPORTER = 20, 0.002, 1.1, 1 / 5
CGROUP = {
    "cpu.stat": "usage_usec 1000000\nuser_usec 900000\nsystem_usec 100000",
    "memory.stat": "anon 1073741824\nfile 4096\nshmem 0",
    "memory.current": "1073745920",
    "memory.peak": "1073745920",
    "memory.max": "8589934592",
    "memory.events": "oom 0\noom_kill 0",
    "cpuset.cpus.effective": "0-1",
    "cpu.pressure": "some avg10=0.00 avg60=0.00 avg300=0.00 total=10",
    "io.pressure": "some avg10=0.00 avg60=0.00 avg300=0.00 total=10",
    "cgroup.events": "populated 1",
}


class Server:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.process = subprocess.Popen(
            [*command[:-1], f"{command[-1]}=127.0.0.1:{port}"], env=env, stderr=subprocess.DEVNULL
        )
        time.sleep(2)
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def scrape(self) -> str:
        self.connection.request("GET", "/metrics")
        return self.connection.getresponse().read().decode()

    def cpu_seconds(self) -> float:
        return cpu_seconds([self.process.pid])

    def mebibytes(self) -> float:
        return (
            int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
            * os.sysconf("SC_PAGE_SIZE")
            / 2**20
        )

    def cpu_of_rounds(self, rounds: int, pause: float) -> float:
        before = self.cpu_seconds()
        for _ in range(rounds):
            self.scrape()
            time.sleep(pause)
        return self.cpu_seconds() - before


@contextlib.contextmanager
def serving(command: list[str], env: dict[str, str]) -> Iterator[Server]:
    server = Server(command, env)
    try:
        yield server
    finally:
        server.process.terminate()
        server.process.wait()


class Node:
    """Its cgroups are files, and its GPUs the fake driver's."""

    def __init__(self, build: Path, folder: Path) -> None:
        self.scope = folder / "host/sys/fs/cgroup/system.slice/slurmstepd.scope"
        (folder / "host/proc").mkdir(parents=True)
        for name in ("stat", "meminfo", "diskstats", "net"):
            (folder / "host/proc" / name).symlink_to(f"/proc/{name}")
        (folder / "driver").write_text(f"gpus={GPUS}\n")
        self.env = {"LD_LIBRARY_PATH": f"{build}/tests/fake-nvml", "FAKE_NVML_SCRIPT": f"{folder}/driver"}
        self.flopwatch = [f"{build}/flopwatch", f"--store={folder}/store", f"--host-root={folder}/host"]
        self.state = f"--state-dir={folder}/state"

    def hook(self, which: str, job: int) -> None:
        facts = {
            "ID": job,
            "USER": f"user{job % 16}",
            "UID": 2000 + job % 16,
            "GPUS": job % JOBS if job % JOBS < GPUS else "",
        }
        subprocess.run(
            [*self.flopwatch, "slurm", which, self.state],
            env={f"SLURM_JOB_{name}": str(value) for name, value in facts.items()},
            check=True,
        )

    def begin(self, job: int) -> None:
        self.hook("prolog", job)
        (self.scope / f"job_{job}").mkdir(parents=True)
        for name, text in CGROUP.items():
            (self.scope / f"job_{job}" / name).write_text(text + "\n")

    def end(self, job: int) -> None:
        shutil.rmtree(self.scope / f"job_{job}")
        self.hook("epilog", job)

    def agent(self, interval: str) -> contextlib.AbstractContextManager[Server]:
        return serving([*self.flopwatch, "agent", self.state, f"--interval={interval}", "--listen"], self.env)


def full_node(build: Path, folder: Path) -> bool:
    node = Node(build, folder)
    for job in range(JOBS):
        node.begin(job)
    with node.agent(f"{INTERVAL}s") as agent:
        time.sleep(INTERVAL)
        share = agent.cpu_of_rounds(TICKS, INTERVAL) / (TICKS * INTERVAL)
        assert f"flopwatch_agent_jobs {JOBS}\n" in agent.scrape()
        memory = agent.mebibytes()
    print(
        f"{GPUS} GPUs and {JOBS} jobs, sampled and scraped every {INTERVAL} s: "
        f"{memory:.1f} MiB, {share:.3%} of a core"
    )

    sizes = []
    with node.agent("200ms") as agent:
        for job in range(CHURN):
            node.end(job)
            node.begin(job + JOBS)
            if job % 100 == 99:
                agent.scrape()
                sizes.append(agent.mebibytes())
        time.sleep(5)
    recorded = len(list(folder.glob("store/jobs/*/*/*")))
    early, late = max(sizes[10:30]), max(sizes[-20:])
    print(
        f"{CHURN} jobs of churn: {early:.1f} MiB early, {late:.1f} MiB late; "
        f"{recorded} of {CHURN + JOBS} are in the store"
    )
    return (
        max(memory, late) < MOST_MIB
        and share < MOST_CPU
        and late < early * MOST_GROWTH
        and recorded == CHURN + JOBS
    )


def host_only(build: Path, folder: Path) -> bool:
    ours = [
        f"{build}/flopwatch",
        "agent",
        f"--store={folder}/store",
        f"--state-dir={folder}/state",
        "--interval=200ms",
        "--listen",
    ]
    theirs = [f"{build}/deps/node-exporter/usr/bin/prometheus-node-exporter", "--web.listen-address"]
    costs, sizes = [], []
    for command in (ours, theirs):
        with serving(command, {}) as server:
            server.cpu_of_rounds(5, 0.2)
            costs.append(server.cpu_of_rounds(ROUNDS, 0.2) / ROUNDS)
            sizes.append(server.mebibytes())
            print(
                f"{Path(command[0]).name}: {costs[-1] * 1e3:.2f} ms for a sample and a scrape, "
                f"{server.mebibytes():.1f} MiB"
            )
    print(f"That is {costs[0] / costs[1]:.2f} of the CPU and {sizes[0] / sizes[1]:.2f} of the memory of")
    print(version(theirs[0], "--version"))
    return costs[0] <= costs[1] * MOST_OF_NODE_EXPORTER and sizes[0] <= sizes[1] / 2


def main() -> int:
    met = []
    for part in (host_only, full_node):
        with tempfile.TemporaryDirectory() as folder:
            met.append(part(Path(sys.argv[1]).resolve(), Path(folder)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
