"""How long `usage` takes: over a million simulated jobs in a ledger, and the first time over a store."""

from __future__ import annotations

import contextlib
import json
import math
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import ROOT, Programs, cost_of, from_tests, judged, programs_and_folder

ROWS, MOST_SECONDS, FIRST, RECORDINGS = 1_000_000, 2, 1_740_000_000, 20_000
MONTH = ["usage", "--by=account", f"--start={FIRST}", f"--end={FIRST + 30 * 86400}"]
RELEASED = ROOT / "tests/stores/ledger-12"

# The ledger is made as the first release had it, so that earlier programs read it too.
ACCOUNTED = f"""
INSERT INTO slurm_jobs (id, attempt, outcome, cluster, job_id, scheduler_id, name, user_name, account,
  partition_name, qos, state, node_list, allocated_tres, gpu_type, start_time, end_time, elapsed_seconds,
  nodes, cpus, gpus, cpu_seconds)
WITH RECURSIVE jobs (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM jobs WHERE n < {ROWS})
SELECT 'simulated-' || n, began, 'succeeded', 'simulated', n, n, 'train' || (n % 999), 'user' || (n % 500),
  'group' || (n % 40), 'gpu', 'normal', 'COMPLETED', 'n' || (n % 300),
  'billing=8,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=64G,node=1', 'a100', began, began + took, took,
  1, 8, 2, took * (1000 + n % 7001) * 0.001
FROM (SELECT n, {FIRST} + ((n * 5) >> 1) AS began, 1 + n * 7919 % 9000 AS took FROM jobs) AS runs
"""
FIGURES = [
    *("''", "name", "user_name", "account", "partition_name", "'Simulated A100'", "node_list"),
    *("start_time * 1000", "'pauses starved'", "''", "''"),
    *(f"elapsed_seconds * {rate}" for rate in (2000, 2000, "(job_id % 199)", "(job_id % 601)")),
    *(f"elapsed_seconds * {rate}" for rate in ("(job_id % 1201)", "(job_id % 600011)", 2000, 0, 0, 0, 0, 0)),
    "1",
]
RECORDED = "INSERT INTO job_usage SELECT id, user_name, 0, start_time * 1000, end_time * 1000, 42, "
RECORDED += " || '\t' || ".join(f"({cell})" for cell in FIGURES) + ", NULL FROM slurm_jobs"


def ledger_script() -> str:
    tables = re.findall(r"^CREATE [^;]*;", (RELEASED / "ledger.sql").read_text(), re.MULTILINE)
    return f"{''.join(tables)} INSERT INTO progress VALUES ('schema', '12'); {ACCOUNTED}; {RECORDED};"


def sqlite_ledger(path: Path) -> str:
    if not path.exists():
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(ledger_script())
    return str(path)


def mariadb_ledger(server: Any, name: str) -> str:
    if not server.sql(f"SHOW DATABASES LIKE '{name}'"):
        server.sql(
            f"CREATE DATABASE {name} CHARACTER SET utf8mb4 COLLATE utf8mb4_bin; USE {name}; "
            f"SET sql_mode = 'PIPES_AS_CONCAT', max_recursive_iterations = {ROWS}; {ledger_script()}"
        )
    return str(server.address(name))


def agree(earlier: Any, ours: Any) -> bool:
    if isinstance(earlier, dict):
        return all(agree(value, ours[key]) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(earlier) == len(ours) and all(map(agree, earlier, ours))
    return math.isclose(earlier, ours, rel_tol=1e-9) if isinstance(earlier, float) else bool(earlier == ours)


def over_a_ledger(programs: Programs, folder: Path, engine: str, ledger: Callable[[str], str]) -> bool:
    def measure(program: str, name: str) -> tuple[float, Any]:
        command = [program, f"--store={folder}/empty", f"--ledger={ledger(name)}", *MONTH]
        first = cost_of(command).seconds
        seconds, memory, cpu = cost_of(command, tries=3)
        print(f"      {name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {memory:.0f} MiB; {first:.1f} s at first")
        answer = json.loads(subprocess.check_output([*command, "-o", "json"]))
        return seconds, [answer[key] for key in ("totals", "rows", "waste")]

    seconds, answer = measure(programs.ours, "ours")
    text, is_same = f"A month of {ROWS} recorded jobs on {engine}: {seconds:.2f} s", True
    if programs.earlier:
        earlier_seconds, earlier_answer = measure(programs.earlier, "earlier")
        is_same = agree(earlier_answer, answer)
        text += f", {seconds / earlier_seconds:.2f} of the earlier program's, "
        text += "with the same answer" if is_same else "with ANOTHER answer"
    return judged(seconds < MOST_SECONDS and is_same, text)


def over_a_new_store(program: str, store: Path) -> float:
    """Each job is half an hour on one simulated GPU."""
    shutil.rmtree(store, ignore_errors=True)
    store.mkdir()
    recording = shutil.copy(next(RELEASED.glob("store/jobs/ada/*/*/*.fwr")), store)
    for number in range(RECORDINGS):
        job = store / f"jobs/ada/2026-02-02/della-{number}"
        job.mkdir(parents=True)
        os.link(recording, job / "n1.fwr")
    first, again = (cost_of([program, f"--store={store}", "usage", "--lifetime"]) for _ in range(2))
    print(f"      {program}: {first.seconds:.1f} s and {first.cpu_seconds:.1f} s of CPU,", end=" ")
    print(f"then {again.seconds:.2f} s")
    shutil.rmtree(store)
    return first.seconds


def main() -> int:
    with programs_and_folder() as (programs, folder):
        met = [over_a_ledger(programs, folder, "SQLite", lambda name: sqlite_ledger(folder / name))]
        server = from_tests("servers").MariaDb(
            folder / "mariadb", "--innodb-buffer-pool-size=3G", "--innodb-log-file-size=256M"
        )
        try:
            met.append(over_a_ledger(programs, folder, "MariaDB", lambda name: mariadb_ledger(server, name)))
        finally:
            server.stop()
        seconds = over_a_new_store(programs.ours, folder / "store")
        text = f"      The first usage over {RECORDINGS} recordings: {seconds:.1f} s"
        if programs.earlier:
            text += f", {seconds / over_a_new_store(programs.earlier, folder / 'store'):.2f} of the earlier's"
        print(text)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
