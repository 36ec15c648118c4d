"""The store and ledger that release f025401 left: see tests/stores/README.md."""

import contextlib
import shutil
import sqlite3

import pytest
from harness import ROOT, START
from slurm_site import Site

RELEASED = ROOT / "tests/stores/ledger-12"
COLUMNS_OF_SCHEMA_12 = 43
PERIOD = ("--start", START, "--end", START + 86400)


@pytest.fixture
def site(fw):
    site = Site(fw)
    shutil.copytree(RELEASED / "store", site.store, dirs_exist_ok=True)
    with contextlib.closing(sqlite3.connect(site.copy)) as database:
        database.executescript((RELEASED / "ledger.sql").read_text())
    return site


def test_the_first_sync_loses_no_row_and_measures_what_is_left_again(fw, site):
    def kept(path):
        return [[row[:COLUMNS_OF_SCHEMA_12] for row in site.sql("SELECT * FROM slurm_jobs", path)]] + [
            site.sql(f"SELECT * FROM {rows}", path)
            for rows in (
                "node_events ORDER BY id",
                "measured_jobs WHERE id IN ('della-103', 'della-104')",
            )
        ]

    before = kept(site.copy)
    assert all(before)
    site.sql("UPDATE measured_jobs SET verdict = 'stale' WHERE id IN ('della-101', 'della-102')", site.copy)
    assert [site.sync()["measured"] for _ in range(2)] == [3, 0]
    assert kept(site.ledger) == kept(site.copy) == before
    assert site.sql("SELECT id, verdict FROM measured_jobs ORDER BY id") == [
        (f"della-{job}", "compute") for job in range(101, 106)
    ]


def test_usage_has_every_job_measured_without_a_sync(fw, site):
    users = fw.json("usage", *PERIOD)["rows"]
    assert sorted(user["name"] for user in users) == ["ada", "bob", "cy", "dee", "eve"]
    assert all(user["measured_share"] > 0.95 for user in users)


@pytest.mark.parametrize("is_pruned", [False, True])
def test_its_sums_are_corrected_with_or_without_the_recording(fw, site, is_pruned):
    query = "SELECT gpu_hours, gpu_energy_joules FROM measured_jobs WHERE id = 'della-102'"
    [as_whole] = site.sql(query, site.copy)
    if is_pruned:
        shutil.rmtree(next(site.store.glob("jobs/*/*/della-102")))
    rows = {row["name"]: row for row in fw.json("usage", *PERIOD, "--by", "job")["rows"]}
    expected = pytest.approx([figure * 3 / 7 for figure in as_whole], rel=0.01)
    assert [rows["della-102"][key] for key in ("gpu_hours", "energy_joules")] == expected
    site.sync()
    assert list(site.sql(query)[0]) == expected
    for job, kind in (("101", "interrupted"), ("103", "interrupted"), ("104", "hardware")):
        row = rows[f"della-{job}"]
        assert row[f"{kind}_gpu_hours"] > 0.9 * row["gpu_hours"] and row["lost_gpu_hours"] == 0


def test_a_job_that_it_pruned_stays_the_hardwares(fw, site):
    assert [fw.json("report", job)["fault"]["class"] for job in (103, 104)] == ["user", "hardware"]
