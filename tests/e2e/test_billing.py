"""What a site may bill and call waste: evidence of loss, parts of GPUs, and odd rows of accounting."""

import random
import re
import sqlite3
import time
from pathlib import Path

import pytest
from fake_node import Node
from harness import START, one_line, write_metrics_log
from test_usage import (
    BUSY,
    DAY,
    HOUR,
    IDLE,
    MONDAY,
    PARTS,
    by_name,
    configure,
    js1,
    patterns,
    run,
    save,
    usage,
)

INPUTS = Path(__file__).parent / "inputs"
NOVEMBER = ["--start", "2026-11-01", "--end", "2026-12-01"]
PRICES = "[prices]\nmodels = { A100 = 2, H100 = 4 }\n"


def test_a_chain_of_jobs_that_run_to_their_limit_wastes_nothing(fw):
    configure(fw, PRICES + '[digest]\ngroups = { chem = "professor" }')
    fw("import", INPUTS / "checkpoint-chain.txt")
    answer = usage(fw, *NOVEMBER)
    expected = {"gpu_hours": 1040, "wasted_gpu_hours": 0, "wasted_cost": 0, "interrupted_gpu_hours": 960}
    assert answer["totals"].items() >= expected.items() and answer["waste"] == []
    assert fw.json("report", 10)["usage"]["wasted_gpu_hours"] == 0
    assert "Wasted" not in fw("report", 10).stdout
    mail = one_line(fw("digest", "--start", "2026-11-10").stdout)
    assert "960 GPU-hours. That is not counted as waste" in mail and "WHAT TO CHANGE" not in mail


SPINNING = -1


def stamp(seconds):
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(START + seconds))


def record_training(fw, phases, fault_at=None):
    """Each phase is minutes of work from a step, or of idleness. A step takes 10 s."""
    samples, lines = [], []
    for minutes, first_step in phases:
        for i in range(minutes * 6):
            samples.append([IDLE if first_step is None else BUSY])
            if first_step not in (None, SPINNING):
                lines.append(f"{stamp(len(samples) * 10 - 10)} step {first_step + i + 1} loss 2.5\n")
    (fw.folder / "train.log").write_text("".join(lines))
    logs = [write_metrics_log(fw.folder / "log.csv", samples), "train.log"]
    if fault_at:
        when = stamp(fault_at * 60).replace(" ", "T")
        xid = "NVRM: Xid (PCI:0000:18:00): 79, pid=1, GPU has fallen off the bus."
        (fw.folder / "kern.log").write_text(f"{when}+00:00 n1 kernel: {xid}\n")
        logs.append("kern.log")
    fw("import", *logs)
    answer = usage(fw, "--lifetime")
    assert [fw.json("report")["usage"][part] for part in PARTS] == pytest.approx(
        [answer["totals"][part] for part in PARTS], abs=1e-3
    )
    return answer


RESTARTED = [(180, 0), (60, None), (180, 720)]


def test_steps_that_were_done_again_are_lost(fw):
    answer = record_training(fw, RESTARTED)
    assert patterns(answer) == pytest.approx({"steps_redone": 1, "pauses": 1}, rel=0.02)
    assert "in steps whose work was not kept" in one_line(fw("report").stdout)


def test_what_a_fault_of_the_hardware_cost_is_not_the_users_waste(fw):
    answer = record_training(fw, RESTARTED, fault_at=180)
    assert answer["totals"]["hardware_gpu_hours"] == pytest.approx(2, rel=0.02)
    assert answer["rows"][0]["wasted_gpu_hours"] < 0.02
    assert "does not count as this job's waste" in one_line(fw("report").stdout)


def test_parts_of_gpus_and_two_models_are_alike_everywhere(fw):
    configure(fw, PRICES)
    fw("import", INPUTS / "parts-of-gpus.txt")
    answer = usage(fw, *NOVEMBER, "--by", "job")
    hours = {
        "hpc-20": 100 / 7,
        "hpc-21": 100 / 7,
        "hpc-22": None,
        "hpc-23": None,
        "hpc-25": 40,
        "hpc-32": 160,
    }
    costs = {"hpc-20": 200 / 7, "hpc-21": None, "hpc-22": None, "hpc-23": None, "hpc-25": 120, "hpc-32": 640}
    reports = {job: fw.json("report", job) for job in hours}
    assert by_name(answer) == pytest.approx(hours)
    assert {job["id"]: job["gpu_hours"] for job in fw.jobs()} == pytest.approx(hours)
    assert {job: one["totals"]["gpu_hours"] for job, one in reports.items()} == pytest.approx(hours)
    assert by_name(answer, "cost") == pytest.approx(costs)
    assert {job: one["usage"]["cost"] for job, one in reports.items()} == pytest.approx(costs)
    assert (answer["totals"]["unknown_share_hours"], answer["totals"]["gpu_jobs"]) == (200, 6)
    assert "200 hours on shares of GPUs whose size is not known" in one_line(fw("usage", *NOVEMBER).stdout)
    assert by_name(usage(fw, *NOVEMBER, "--by", "model", "--user", "mixed"), "cost") == {
        "h100": 80,
        "a100": 40,
    }

    configure(fw, '[prices]\nshards_per_gpu = 8\nmps_per_gpu = 100\nmodels = { A100 = 2, "1g.10gb" = 0.5 }')
    answer = usage(fw, *NOVEMBER, "--account", "bio")
    assert by_name(answer) == pytest.approx({"mig": 100 / 7, "mig2": 100 / 7, "shard": 25, "mps": 50})
    assert by_name(answer, "cost") == pytest.approx({"mig": 50, "mig2": 50, "shard": 50, "mps": None})
    assert fw.json("report", 22)["totals"]["gpu_hours"] == 25


def test_a_nodes_failure_stands_beside_no_users_name(fw):
    configure(fw, PRICES + '[digest]\ngroups = { physics = "professor" }')
    fw("import", INPUTS / "parts-of-gpus.txt")
    answer = usage(fw, *NOVEMBER, "--account", "physics")
    assert answer["waste"] == [] and not answer["rows"][0]["wasted_gpu_hours"]
    assert (answer["totals"]["hardware_gpu_hours"], answer["totals"]["hardware_cost"]) == (160, 640)
    mail = fw("digest", "--start", "2026-11-10", "--group", "physics").stdout
    assert "hardware took 160 GPU-hours" in one_line(mail)
    assert [line.split() for line in mail.splitlines() if "nodefail" in line] == [["nodefail", "160"]]


def test_a_requeued_jobs_report_has_every_attempt_as_the_bill_has(fw):
    configure(fw, PRICES)
    limit = {"Timelimit": "1-00:00:00"}
    runs = [run(1, 0, 20, 2, State="NODE_FAIL", AdminComment=js1(0), **limit), run(1, 21, 2, 4, **limit)]
    fw("import", save(fw, runs))
    answer, report = usage(fw, "--lifetime"), fw.json("report", 1)
    for key, value in {"gpu_hours": 48, "cost": 96, "idle_gpu_hours": 20, "hardware_gpu_hours": 20}.items():
        assert answer["totals"][key] == report["usage"][key] == value
    assert (patterns(answer), answer["habits"]) == ({"idle_unexplained": 20}, [])


def test_gpus_that_spin_on_after_a_fault_ended_the_steps_are_the_clusters_loss(fw):
    answer = record_training(fw, [(60, 0), (120, SPINNING)], fault_at=60)
    assert [answer["totals"][f"{kind}_gpu_hours"] for kind in ("useful", "hardware")] == pytest.approx(
        [1, 2], rel=0.02
    )


def record_job(fw, gpus, tres):
    """Returns its report, once accounting has its row too."""
    node = Node(fw)
    node.start()
    node.begin(7, GPUS=gpus)
    node.wait_for_jobs(1)
    node.wait_for_ticks(30)
    node.end(7)
    node.wait_for_jobs(0)
    node.stop()
    report = fw.json("report", 7)
    start, end = int(report["start"]), int(report["end"]) + 1
    row = {**run(7), "Cluster": "della", "Start": start, "End": end, "AllocTRES": tres}
    fw("import", save(fw, [row, {**row, "JobID": 8, "User": "bob", "AllocTRES": "gres/gpu:hopper=1"}]))
    return report, end - start


def test_a_recorded_slice_has_its_share_of_the_hours_price_and_energy(fw, driver):
    configure(fw, PRICES)
    driver.set("0.slices=1 2", "0/1.name=NVIDIA H100 80GB HBM3 MIG 3g.40gb")
    report, elapsed = record_job(fw, "MIG-0-1", "cpu=1,gres/gpu=1")
    seconds, totals = report["job"]["duration_seconds"], report["totals"]
    assert totals["gpu_hours"] == pytest.approx(3 / 7 * seconds / HOUR, rel=0.02)
    assert totals["energy_joules"] == pytest.approx(3 / 7 * 650 * seconds, rel=0.2)
    assert report["gpus"][0]["energy_is_estimate"]
    assert report["usage"]["cost"] == pytest.approx(4 * totals["gpu_hours"])
    billed = usage(fw, "--user", "ada", "--end", int(time.time()) + 9)["totals"]
    assert billed["gpu_hours"] == pytest.approx(3 / 7 * elapsed / HOUR)
    assert billed["energy_joules"] == pytest.approx(totals["energy_joules"], rel=0.01)
    with sqlite3.connect(fw.store / "ledger.sqlite") as ledger:
        row = ledger.execute("SELECT gpu_hours, gpu_energy_joules FROM measured_jobs").fetchone()
    assert row == pytest.approx((totals["gpu_hours"], totals["energy_joules"]))


def test_a_recorded_job_on_shards_is_billed_for_its_allocation(fw, driver):
    configure(fw, PRICES + "shards_per_gpu = 8")
    report, elapsed = record_job(fw, "0", "gres/shard=2")
    billed = usage(fw, "--user", "ada", "--end", int(time.time()) + 9)["totals"]
    assert billed["gpu_hours"] == pytest.approx(elapsed / HOUR / 4)
    assert billed["energy_joules"] == pytest.approx(650 / 4 * report["job"]["duration_seconds"], rel=0.2)


def test_a_recorded_job_of_two_models_pays_each_ones_price_for_its_own_waste(fw, driver):
    configure(fw, PRICES)
    idle = ["utilization=0", "gpm1=0", "gpm2=0", "gpm3=0", "gpm5=0", "gpm10=0", "memory_utilization=0"]
    driver.set("gpus=2", "1.name=NVIDIA A100-SXM4-80GB", *(f"1.{line}" for line in idle))
    report, elapsed = record_job(fw, "0,1", "gres/gpu:hopper=1,gres/gpu:nvidia_a100=1,gres/gpu=2")
    hours = report["usage"]
    assert hours["cost"] == pytest.approx(3 * hours["gpu_hours"])
    assert hours["wasted_cost"] == pytest.approx(2 * hours["wasted_gpu_hours"]) and hours["wasted_cost"] > 0
    answer = usage(fw, "--by", "model", "--end", int(time.time()) + 9)
    assert by_name(answer) == pytest.approx({"h100": 2 * elapsed / HOUR, "a100": elapsed / HOUR})
    assert by_name(answer, "idle_gpu_hours")["h100"] == 0 < by_name(answer, "idle_gpu_hours")["a100"]


def test_one_model_has_one_name_and_a_fuller_one_still_narrows(fw):
    configure(fw, '[prices]\nmodels = { A100 = 2, "A100 80GB" = 3 }')
    types = ["a100", "A100", "nvidia_a100-sxm4-40gb", "a100_80gb"]
    runs = save(fw, [run(1 + i, model=model) for i, model in enumerate(types)])
    assert by_name(usage(fw, runs, "--by", "model"), "cost") == {"a100": 9}
    assert usage(fw, runs, "--model", "A100")["totals"]["gpu_hours"] == 4
    assert usage(fw, runs, "--model", "a100_80gb")["totals"]["gpu_hours"] == 1


def test_a_summary_prices_no_waste_on_a_guess_of_which_model_was_idle(fw):
    configure(fw, PRICES)
    both = {"AllocTRES": "gres/gpu:a100=1,gres/gpu:h100=1,gres/gpu=2"}
    runs = [{**run(1 + i, AdminComment=js1(0, other)), **both} for i, other in enumerate((90, 0))]
    answer = usage(fw, save(fw, runs), "--by", "job")
    assert by_name(answer, "wasted_cost") == {"c-1": None, "c-2": 6}
    assert by_name(answer, "cost") == {"c-1": 6, "c-2": 6}


def test_a_job_of_no_length_leaves_its_day_of_the_trend(fw):
    trend = usage(fw, INPUTS / "zero-second-job.txt", *NOVEMBER)["trend"]
    assert [point["gpu_hours"] for point in trend[8:11]] == [0, 80, 0]


@pytest.mark.parametrize(
    ("column", "value", "share"),
    [("NTasks", "8", 88), ("TRESUsageInTot", "mem=16G", 50), ("NTasks", "16", None), ("AveRSS", "1G", None)],
)
def test_all_tasks_memory_is_drawn_against_the_request_or_none_is(fw, column, value, share):
    text = (INPUTS / "sacct-memory-of-one-task.txt").read_text()
    (fw.folder / "sacct.txt").write_text(text.replace("NTasks", column).replace("|8|8||", f"|8|{value}||"))
    fw("import", "--cluster", "c", "sacct.txt")
    text = one_line(fw("report", 501).stdout)
    if share:
        assert re.search(rf"RAM, of 32 GiB \S+ {share}%", text)
    else:
        assert "RAM, of" not in text and "largest task 3.5 GiB" in text


def test_a_job_that_slurm_never_saw_end_is_not_billed(fw):
    running = {"State": "RUNNING", "End": "Unknown", "Timelimit": "1-00:00:00"}
    runs = [run(1, **running, Elapsed="970-00:00:00"), run(2, **running, Elapsed="1-01:00:00")]
    runs.append({**runs[0], "JobID": 3, "Timelimit": "UNLIMITED"})
    fw("import", save(fw, runs))
    answer = usage(fw, "--lifetime", "--by", "job")
    assert by_name(answer) == {"c-2": 25} and "c-1" in answer["notes"][0]
    report = fw.json("report", 1)
    assert (report["job"]["state"], report["totals"]["gpu_hours"]) == ("unfinished", None)
    assert "runawayjobs" in report["notes"][-1]


STATES = [
    "COMPLETED",
    "FAILED",
    "TIMEOUT",
    "CANCELLED",
    "NODE_FAIL",
    "PREEMPTED",
    "REQUEUED",
    "OUT_OF_MEMORY",
]
# With the boards that each is, and their price.
GRES = [
    ("cpu=1", 0, 0),
    ("gres/gpu=3", 3, 0),
    ("gres/gpu:a100=1,gres/gpu:h100=2,gres/gpu=4", 4, 10),
    ("gres/gpu:a100_3g.40gb=1,gres/gpu:h100=1,gres/gpu=2", 10 / 7, 34 / 7),
    ("gres/gpu:1g.24gb=1,gres/gpu=1", 0, 0),
    ("gres/shard:h100=3,gres/shard=3", 3 / 4, 3),
    ("gres/mps=30", 0, 0),
]


@pytest.mark.parametrize("seed", range(3))
def test_hours_of_all_kinds_add_up_over_random_jobs(fw, seed):
    chance = random.Random(seed)
    configure(fw, PRICES + "shards_per_gpu = 4")
    runs, kinds = [], []
    for i in range(300):
        kinds.append(chance.choice(GRES))
        hours = chance.choice([0, 1 / HOUR, chance.random(), chance.uniform(1, 100)])
        summary = chance.choice(["", js1(chance.choice([0, 5, 90])), js1(0, 12, 99, 50)])
        fields = {"State": chance.choice(STATES), "AdminComment": summary, "User": f"u{i % 7}"}
        runs.append({**run(1 + i % 280, i + chance.random(), hours, **fields), "AllocTRES": kinds[-1][0]})
    fw("import", save(fw, runs))
    for by in ("user", "model", "node"):
        start = MONDAY + chance.randrange(8 * DAY)
        end = start + chance.randrange(1, 8 * DAY)
        answer = usage(fw, "--start", start, "--end", end, "--by", by)
        inside = [max(0, min(end, one["End"]) - max(start, one["Start"])) / HOUR for one in runs]
        totals = answer["totals"]
        assert totals["gpu_hours"] == pytest.approx(
            sum(h * kind[1] for h, kind in zip(inside, kinds, strict=True))
        )
        assert totals["cost"] == pytest.approx(
            sum(h * kind[2] for h, kind in zip(inside, kinds, strict=True))
        )
        assert totals["wasted_gpu_hours"] == pytest.approx(sum(patterns(answer).values()))
        for key in ["gpu_hours", "unknown_share_hours", *PARTS]:
            for parts in (answer["rows"], answer["trend"]):
                assert all((part[key] or 0) >= 0 for part in parts)
                assert sum(part[key] or 0 for part in parts) == pytest.approx(totals[key])
