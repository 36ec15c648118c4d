"""A month's usage over a million simulated jobs, on SQLite and MariaDB. Fails if the target is missed."""

from __future__ import annotations

import sqlite3
import sys
import tempfile
from pathlib import Path

from accounting import ROWS, write_rows
from measure import cost_of, from_tests

MOST_SECONDS, FIRST = 3, 1_740_000_000
# As if each job had been recorded too.
FIGURES = [
    "''",
    "name",
    "user_name",
    "account",
    "partition_name",
    "'Simulated A100'",
    "node_list",
    "start_time * 1000",
    "'pauses starved'",
    "''",
    "''",
    *(f"elapsed_seconds * {factor}" for factor in (2000, 2000, 101, 302, 1303, 600504, 2000, 0, 0, 0, 0, 0)),
    "1",
]
RECORD = "INSERT INTO job_usage SELECT id, user_name, 0, "
RECORD += "start_time * 1000, end_time * 1000, 42, {}, NULL FROM slurm_jobs"


def report(flopwatch: list[str], title: str, sorting: float) -> float:
    words = ["usage", "--by=account", f"--start={FIRST}", f"--end={FIRST + 30 * 86400}"]
    seconds, memory, _ = cost_of([*flopwatch, *words], tries=3)
    print(f"{ROWS} jobs, {title}: {seconds:.2f} s and {memory:.0f} MiB, {seconds / sorting:.1f} times sort's")
    return seconds


def main() -> int:
    server = from_tests("servers").MariaDb()
    times = []
    try:
        with tempfile.TemporaryDirectory() as folder:
            write_rows(Path(folder, "sacct.txt"), seconds_apart=2.5)
            sorting = cost_of(["sort", "--parallel=1", "-t|", "-k4,4", f"{folder}/sacct.txt"])[0]
            database = server.new_database()
            server.sql("SET GLOBAL innodb_buffer_pool_size = 1073741824")
            for engine, ledger in (("SQLite", f"{folder}/ledger"), ("MariaDB", server.address(database))):
                flopwatch = [f"{sys.argv[1]}/flopwatch", f"--store={folder}/store", f"--ledger={ledger}"]
                cost_of([*flopwatch, "import", f"{folder}/sacct.txt"])
                times.append(report(flopwatch, f"{engine}, accounting alone", sorting))
                if engine == "SQLite":
                    with sqlite3.connect(ledger) as connection:
                        connection.execute(
                            RECORD.format(" || CHAR(9) || ".join(f"({cell})" for cell in FIGURES))
                        )
                else:
                    server.sql(
                        f"USE {database};" + RECORD.format(f"CONCAT_WS(CHAR(9), {', '.join(FIGURES)})")
                    )
                times.append(report(flopwatch, f"{engine}, all recorded", sorting))
    finally:
        server.remove()
    return 0 if max(times) < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
