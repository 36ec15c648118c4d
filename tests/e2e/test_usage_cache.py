"""The ledger's blocks of older rows never change an answer."""

import random
import shutil

import pytest
from harness import ROOT, START
from test_ledger import NOW, row, save, sql  # noqa: F401

JOBS, DAY = 9000, 86400
FIRST = START - 2 * DAY - NOW  # As `row` counts.
# The second cuts through jobs and blocks, and the third needs only the first block.
PERIODS = [(START - 9 * DAY, START + 9 * DAY), (START - DAY, START + DAY + 7), (START - 2 * DAY, START - DAY)]
# Each is idle for its first half only.
RECORD = """
INSERT INTO job_usage (id, user_name, part, start_ms, end_ms, slurm_id, device, device_share, held_seconds,
  measured_seconds, idle_seconds, has_ended, uneven, slices)
SELECT id, user_name, 0, start_time * 1000, end_time * 1000, id, 'Simulated A100', 1, 2 * elapsed_seconds,
  2 * elapsed_seconds, elapsed_seconds, 1, elapsed_seconds > 86400,
  JSON_ARRAY(JSON_ARRAY(start_time * 1000, (start_time + end_time) * 500, elapsed_seconds, elapsed_seconds, 0,
                        elapsed_seconds, 0, 0, 0, 0, 0, 0, 0, 0),
             JSON_ARRAY((start_time + end_time) * 500, end_time * 1000, elapsed_seconds, elapsed_seconds, 0,
                        0, 0, 0, 0, 0, 0, 0, 0, 0))
FROM slurm_jobs WHERE end_time IS NOT NULL
"""


@pytest.fixture
def jobs(fw, sql):  # noqa: F811
    """Each one's start and end, by its number. All hold two GPUs."""
    chance = random.Random(1)
    starts = {job: FIRST + chance.randrange(4 * DAY) for job in range(1, JOBS)}
    times = {job: (start, start + chance.choice([60, 7200, 2 * DAY])) for job, start in starts.items()}
    fw("import", save(fw, *(row(job, *time) for job, time in times.items())))
    assert sql("SELECT DISTINCT source FROM usage_cache") == [["slurm_jobs"]]
    return {job: (NOW + start, NOW + end) for job, (start, end) in times.items()}


def gpu_hours(times, period):
    return sum(2 * max(0, min(end, period[1]) - max(start, period[0])) for start, end in times) / 3600


def totals(fw, period=PERIODS[0], *words):
    return fw.json("usage", "--start", period[0], "--end", period[1], *words)["totals"]


def test_any_period_is_summed_rightly_from_blocks(fw, sql, jobs):  # noqa: F811
    sql(RECORD)
    first_halves = [(start, (start + end) / 2) for start, end in jobs.values()]
    for period in PERIODS:
        found = totals(fw, period)
        assert [found["gpu_hours"], found["idle_gpu_hours"]] == pytest.approx(
            [gpu_hours(jobs.values(), period), gpu_hours(first_halves, period)], rel=1e-4
        )
    assert sql("SELECT COUNT(*) FROM usage_cache") == [["4"]]
    # They are what is read.
    sql("UPDATE slurm_jobs SET account = 'other'")
    assert totals(fw, PERIODS[0], "--account", "cs")["jobs"] > JOBS / 2
    sql("DELETE FROM usage_cache")
    assert totals(fw, PERIODS[0], "--account", "cs")["jobs"] == 0


def test_blocks_follow_the_tables(fw, sql, jobs):  # noqa: F811
    def check():
        assert totals(fw)["gpu_hours"] == pytest.approx(gpu_hours(jobs.values(), PERIODS[0]), abs=0.1)

    early, *_, late = sorted(jobs, key=lambda job: jobs[job][1])
    fw("import", save(fw, row(early, jobs[early][0] - NOW, jobs[early][1] - NOW, user="bob")))
    assert totals(fw, PERIODS[0], "--user", "bob")["jobs"] == 1
    jobs[early] = (jobs[early][0], jobs[late][1])
    fw("import", save(fw, row(early, jobs[early][0] - NOW, jobs[early][1] - NOW)))
    check()
    sql("DELETE FROM slurm_jobs WHERE job_id LIKE '%7'")
    for job in range(7, JOBS, 10):
        del jobs[job]
    check()
    check()
    sql("UPDATE usage_cache SET cells = SUBSTR(cells, 1, 1000)")
    check()


def test_a_job_that_is_measured_again_replaces_its_cached_row(fw, sql, jobs):  # noqa: F811
    shutil.copytree(ROOT / "tests/stores/ledger-12/store/jobs/bob", fw.store / "jobs/bob")
    sql(RECORD.replace("IS NOT NULL", "IS NOT NULL AND job_id <> '102'"))
    measured = totals(fw, PERIODS[0], "--user", "bob")
    sql("UPDATE job_usage SET idle_seconds = held_seconds WHERE user_name = 'bob'")
    sql("DELETE FROM usage_cache")
    assert totals(fw, PERIODS[0], "--user", "bob") != measured
    sql("DELETE FROM taken_recordings")
    assert totals(fw, PERIODS[0], "--user", "bob") == measured
