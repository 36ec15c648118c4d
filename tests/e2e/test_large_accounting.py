"""Memory stays small however many jobs, steps and nodes sacct tells of."""

import csv
import json
import random

import pytest
from harness import one_line
from saved_sacct import js1, json_job, json_step, json_text, row, save


def within(mebibytes):
    return {"prefix": ["sh", "-c", f'ulimit -v {mebibytes << 10}; exec "$@"', "sh"]}


def hours_by_node(fw, *words, **options):
    lines = fw("usage", *words, "--by", "node", "-o", "csv", **options).stdout.splitlines()
    return {line["name"]: float(line["gpu_hours"]) for line in csv.DictReader(lines)}


@pytest.mark.unsanitized
def test_a_job_on_100000_nodes(fw):
    saved = save(fw, [row(1, "n[1-100000]", gpus=100_000, joules=5000), row(2, "n7", start=7200)])
    text = one_line(fw("usage", saved, "--by", "node", **within(80)).stdout)
    assert "n7 2 2 0% n1 1 1 0%" in text and "and 99984 more" in text
    hours = hours_by_node(fw, saved, **within(128))
    assert hours == pytest.approx({f"n{i}": 1 + (i == 7) for i in range(1, 100_001)})
    usage = fw.json("usage", saved, "--by", "node", **within(128))
    assert (len(usage["rows"]), usage["totals"]["node_energy_joules"], usage["notes"]) == (100_000, 5000, [])


@pytest.mark.unsanitized
def test_many_wide_jobs_that_differ(fw):
    comment = js1('{"nodes": {"n1": {"gpu_utilization": {"0": 50}}}}')
    rows = (row(i, f"n[{i}-30000]", 30_001 - i, i * 3600, 100, comment) for i in range(1, 101))
    saved = save(fw, rows)
    usage = fw.json("usage", saved, "--by", "node", "--limit", 1, **within(80))
    assert (usage["rows"][0]["name"], usage["rows"][0]["jobs"]) == ("n100", 100)
    assert usage["totals"]["node_energy_joules"] == pytest.approx(100 * 100)
    assert fw.json("usage", saved, "--node", "n40", **within(80))["totals"]["gpu_hours"] == pytest.approx(40)


@pytest.mark.unsanitized
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("jobs, steps", [(1, 20_000), (10_000, 2)])
def test_json_of_many_jobs_or_steps(fw, jobs, steps, indent):
    step = json.dumps(json_step(), indent=indent)
    of_each = [*["STEP"] * (steps - 1), json_step(memory=5000)]
    first, _, last = json_text(["JOB"], indent).partition('"JOB"')
    job = json.dumps(json_job("ID", of_each), indent=indent).replace('"STEP"', step)
    with (fw.folder / "sacct.json").open("w") as file:
        file.write(first)
        file.writelines("," * (i > 0) + job.replace('"ID"', str(i + 1)) for i in range(jobs))
        file.write(last)
    assert fw.json("import", "sacct.json", **within(80))["runs"] == jobs
    known = fw.json("report", f"c-{jobs}")["accounting"]
    assert (known["cpu_seconds"], known["memory_peak_bytes"], known["gpus"]) == (steps, 5000, 2)


@pytest.mark.unsanitized
def test_many_jobs_with_long_comments(fw):
    saved = save(fw, (row(i, comment="x" * 60_000) for i in range(1, 2501)))
    assert fw.json("usage", saved, **within(128))["totals"]["gpu_hours"] == 2500
    assert [path.name for path in fw.folder.iterdir()] == [saved]


def test_each_node_has_its_part_of_every_job(fw):
    chance = random.Random(15)
    jobs = [chance.sample(range(12), chance.randint(1, 12)) for _ in range(60)]
    saved = save(
        fw, (row(i + 1, ",".join(f"n{n}" for n in nodes), gpus=i + 1) for i, nodes in enumerate(jobs))
    )
    assert hours_by_node(fw, saved) == pytest.approx(
        {f"n{n}": sum((i + 1) / len(nodes) for i, nodes in enumerate(jobs) if n in nodes) for n in range(12)}
    )


def test_usage_tells_of_rows_that_it_could_not_read(fw):
    saved = save(fw, [row(1), row("x"), row("2.0")])
    told = fw("usage", saved).stderr
    assert "1 row could not be read, the first at line 3" in told and "left out 1 step" in told


@pytest.mark.parametrize(
    "start, end, elapsed, seconds_after_five_utc",
    [
        ("01:50", "01:10", "00:20:00", 3000),
        ("01:10", "01:50", "00:40:00", 600),
        ("01:10", "01:30", "01:20:00", 600),
        ("01:50", "02:10", "00:20:00", 6600),
        ("01:50", "02:10", "01:20:00", 3000),
    ],
)
def test_known_fault_a_job_runs_while_the_clocks_go_back(fw, start, end, elapsed, seconds_after_five_utc):
    (fw.folder / "sacct.txt").write_text(
        "JobID|State|Start|End|Elapsed|AllocTRES\n"
        f"1|COMPLETED|2026-11-01T{start}:00|2026-11-01T{end}:00|{elapsed}|gres/gpu=3\n"
    )
    usage = fw.json("usage", "sacct.txt", env={"TZ": "America/New_York"})
    minutes = int(elapsed[:2]) * 60 + int(elapsed[3:5])
    assert usage["totals"]["gpu_hours"] == pytest.approx(3 * minutes / 60)
    assert (usage["start"] - 1_793_509_200, usage["end"] - usage["start"]) == (
        seconds_after_five_utc,
        minutes * 60,
    )


def test_a_baseline_keeps_each_of_its_many_nodes(fw):
    (fw.folder / "hpl.log").write_text(
        "HPLinpack 2.3  --  High-Performance Linpack benchmark\n"
        "T/V                N    NB     P     Q               Time                 Gflops\n"
        "WR11C2R4       10000   192     2     2              10.00             6.6700e+01\n"
        "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   3.00000000e-03 ...... PASSED\n"
    )
    fw("baseline", "add", "hpl.log", "--node", "gpu[0001-4000]")
    [result] = fw.json("baseline", "check")["results"]
    assert result["nodes"] == [f"gpu{i:04}" for i in range(1, 4001)]
