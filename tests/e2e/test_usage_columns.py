"""job_usage's columns, and the way there from the packed text of schemas 12 to 14."""

import contextlib
import json
import re
import sqlite3

import pytest
from harness import ROOT, START
from test_ledger import row, save, sql  # noqa: F401

RELEASED = (ROOT / "tests/stores/ledger-12/ledger.sql").read_text()
LATER = {
    13: "CREATE TABLE taken_recordings (id BIGINT NOT NULL PRIMARY KEY, rules VARCHAR(64), until_ms BIGINT);",
    14: "ALTER TABLE slurm_jobs ADD COLUMN memory_total_bytes BIGINT;",
}
PERIOD = ("--start", START, "--end", START + 86400)
BEGAN, HOUR = START * 1000, 3_600_000
# Thousandths of: held, measured, idle, small, active, joules and their seconds, the same of nodes, estimated
# joules, lost and hardware.
HALVES = [[3600000, 3500000, 100001, 200002, 3000003, 900004, 3400000, 7005, 3600000, 6006, 7007, 8008]]
HALVES += [[3600000, 3600000, 3600000, *[0] * 9]]
WHOLE = [first + second for first, second in zip(*HALVES)]


def packed(job, part=0, share="0.25", figures=WHOLE):
    """As schemas 13 and 14 have a requeued pod that the hardware ended."""
    names = ["della-7", "é train", "ada", "cs", "gpu", "Simulated A100", "n[1-2]", BEGAN + HOUR]
    cells = "\t".join(map(str, [*names, "pauses starved", "hardware", "0.75000", *figures, share]))
    course = "".join(
        f"{cell}\t" for i in (0, 1) for cell in (BEGAN + i * HOUR, BEGAN + (i + 1) * HOUR, *HALVES[i])
    )
    return f"('{job}', 'ada', {part}, {BEGAN}, {BEGAN + 2 * HOUR}, 63, '{cells}', '{course}')"


@pytest.fixture
def make(fw, sql, request):  # noqa: F811
    """Makes the released ledger at some schema, with more rows. None of its recordings are left."""

    def at_schema(version, *rows):
        script = re.sub(r'INTO "(\w+)"', r"INTO \1", RELEASED).replace("BEGIN TRANSACTION", "BEGIN")
        script += "".join(step for made, step in LATER.items() if made <= version)
        script += f"UPDATE progress SET value = '{version}' WHERE name = 'schema';"
        script += f"INSERT INTO job_usage VALUES {', '.join(rows)};" if rows else ""
        if "FLOPWATCH_LEDGER" in fw.env:
            sql(f"ALTER DATABASE CHARACTER SET utf8mb4 COLLATE utf8mb4_bin; {script}")
            return
        fw.store.mkdir()
        with contextlib.closing(sqlite3.connect(fw.store / "ledger.sqlite")) as database:
            database.executescript(script)

    return at_schema


def numbers(cells):
    return [None if cell == "NULL" else float(cell) for cell in cells]


@pytest.mark.parametrize("version", [12, 13, 14])
def test_the_released_rows_get_their_columns(fw, sql, make, version):  # noqa: F811
    make(version)
    assert fw.json("usage", *PERIOD)["totals"]["gpu_hours"] > 0
    assert sql("SELECT slurm_id, user_name, cause, ended_early FROM job_usage ORDER BY id") == [
        ["della-101", "ada", "user", "1"],
        ["della-102", "bob", "NULL", "0"],
        ["della-103", "cy", "user", "1"],
        ["della-104", "dee", "hardware", "1"],
    ]
    [[slices, *figures]] = sql(
        "SELECT slices, device_share, held_seconds, active_seconds, gpu_energy_joules, node_energy_joules "
        "FROM job_usage WHERE id = 'della-102'"
    )
    assert numbers(figures) == pytest.approx([3 / 7, 1809.999, 1763.045, 1079449.4 * 3 / 7, None])
    assert sum(one[9] for one in json.loads(slices)) == pytest.approx(1079449.4 * 3 / 7)
    assert len(sql("SELECT * FROM job_usage")[0]) == 37


def test_every_packed_field_has_a_column(fw, sql, make):  # noqa: F811
    make(14, packed("pod"), packed("pod", part=1, share="", figures=[7200000, *[0] * 11]))
    fw("usage")
    assert sql(
        "SELECT slurm_id, name, account, partition_name, device, node_list, last_attempt_ms, patterns, "
        "cause, has_ended, ended_early, simulated, kubernetes, uneven, share_applied FROM job_usage "
        "WHERE id = 'pod' AND part = 0"
    ) == [
        [
            *("della-7", "é train", "cs", "gpu", "Simulated A100", "n[1-2]", str(BEGAN + HOUR)),
            *("pauses starved", "hardware", "1", "1", "1", "1", "1", "0"),
        ]
    ]
    measured, unmeasured = sql(
        "SELECT productive_share, device_share, held_seconds, measured_seconds, idle_seconds, small_seconds, "
        "active_seconds, gpu_energy_joules, gpu_energy_seconds, node_energy_joules, node_energy_seconds, "
        "estimated_joules, lost_seconds, hardware_seconds FROM job_usage WHERE id = 'pod' ORDER BY part"
    )
    assert numbers(measured) == pytest.approx([0.75, 0.25, *(figure / 1000 for figure in WHOLE)])
    assert numbers(unmeasured) == [0.75, None, 7200, 0, *[None] * 4, 0, None, 0, *[None] * 3]
    second_hour = ("--start", START + 3600, "--end", START + 7200)
    assert fw.json("usage", *second_hour)["totals"]["idle_gpu_hours"] == pytest.approx(0.25)


def test_an_upgrade_that_is_cut_short_at_any_step_loses_nothing(fw, sql, make):  # noqa: F811
    make(14, *(packed(f"pod-{number:04}") for number in range(2100)))
    before = sql("SELECT id, figures, course FROM job_usage ORDER BY id")
    fails = (
        "IF NEW.id = 'pod-2050' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'cut'; END IF//"
        if "FLOPWATCH_LEDGER" in fw.env
        else "WHEN NEW.id = 'pod-2050' BEGIN SELECT RAISE(ABORT, 'cut'); END"
    )
    delimiter = "\nDELIMITER //\n" if "FLOPWATCH_LEDGER" in fw.env else ""
    sql(f"{delimiter}CREATE TRIGGER cut BEFORE UPDATE ON job_usage FOR EACH ROW {fails}")
    assert "cut" in fw("import", save(fw, row(1, -100, -10)), status=1).stderr
    assert sql("SELECT id, figures, course FROM job_usage ORDER BY id") == before
    read_as_it_is = fw.json("usage", *PERIOD)
    assert read_as_it_is["totals"]["gpu_hours"] > 2100 * 0.5

    sql("DROP TRIGGER cut")
    fw("import", "sacct.txt")
    assert fw.json("usage", *PERIOD) == read_as_it_is
    [[latest]] = sql("SELECT value FROM progress WHERE name = 'schema'")
    rows = sql("SELECT * FROM job_usage ORDER BY id")
    # As if each step had been done, and not noted.
    for version in range(12, int(latest)):
        sql(f"UPDATE progress SET value = '{version}' WHERE name = 'schema'")
        fw("import", "sacct.txt")
        assert sql("SELECT * FROM job_usage ORDER BY id") == rows


def test_the_manuals_query_agrees_with_usage(fw, sql, make):  # noqa: F811
    make(14, packed("pod").replace("\tcs\t", "\tphysics\t").replace("\thardware\t", "\tuser\t"))
    [physics] = fw.json("usage", *PERIOD, "--by", "account", "--account", "physics")["rows"]
    [query] = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/ledger.md").read_text(), re.DOTALL)
    by_account = {account: numbers(hours) for account, *hours in sql(query)}
    assert by_account["physics"] == pytest.approx([physics["gpu_hours"], physics["idle_gpu_hours"]], 1e-4)
