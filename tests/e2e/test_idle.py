"""Usage and idle jobs under a real Slurm. Its network is its own, so the mail sink runs inside."""

import json
import time

import pytest
from cluster_mail import MAIL, start_mail_sink
from harness import finding_ids, one_line, wait_for
from servers import Cluster

POLICY = '[idle]\nwarn_after = "2s"\ncancel_after = "4s"\n'


def silent(*gpus):
    return "".join(f"{gpu}.{key}=0\n" for gpu in gpus for key in ("utilization", "gpm1", "gpm2"))


@pytest.fixture(scope="module")
def cluster(mariadb):
    cluster = Cluster(mariadb)
    try:
        cluster.wait_until_up()
        cluster("sacctmgr", "-i", "add", "account", "physics")
        cluster("sacctmgr", "-i", "add", "user", "nobody", "account=physics")
        yield cluster
    finally:
        cluster.remove()


def actions(cluster, *words, status=0):
    if status:
        return cluster.flopwatch("idle", *words, status=status)
    return {row["job"].partition("-")[2]: row["action"] for row in cluster.json("idle", *words)["rows"]}


def running(cluster):
    return set(cluster("squeue", "-h", "-t", "R", "-o", "%A").split())


def test_only_a_warned_and_wholly_idle_job_is_cancelled(cluster):
    cluster.driver.write_text("gpus=4\n" + silent(0, 1, 2))
    cluster.configure(MAIL + POLICY + "cancel = true\n")
    cluster.start_agent()
    first, second = (cluster.submit("sleep 600", "--gres=gpu:1", "--mem=10M") for _ in range(2))
    half_busy = cluster.submit("sleep 600", "--gres=gpu:2", "--mem=10M")
    everyone = {first, second, half_busy}

    def holders():
        return sorted(
            (row["idle_gpus"], row["gpus"])
            for row in cluster.json("usage", "--now", "--window", "5s")["rows"]
        )

    wait_for(lambda: holders() == [(1, 1), (1, 1), (1, 2)], 60)
    for _ in range(2):
        assert "3 jobs could not be dealt with" in actions(cluster, status=1)
    assert set(actions(cluster, "--dry-run").values()) == {"would_warn"}

    start_mail_sink(cluster)
    cluster.configure(MAIL + POLICY + 'cancel = true\nexempt_accounts = ["physics"]')
    assert set(actions(cluster).values()) == {"exempt"}
    cluster.configure(MAIL + POLICY + "cancel = true\n")
    assert actions(cluster) == dict.fromkeys(everyone, "warned")
    mails = [path.read_text() for path in (cluster.folder / "mail/new").iterdir()]
    assert sorted("will be cancelled" in mail for mail in mails) == [False, True, True]

    # Nothing is seen for longer than the notice, and then nothing is known of that time.
    cluster.stop_agent()
    time.sleep(5)
    assert "cancelled" not in actions(cluster).values()
    cluster.start_agent()
    wait_for(
        lambda: [actions(cluster, "--dry-run").get(job) for job in (first, second)] == ["would_warn"] * 2
    )
    assert "cancelled" not in actions(cluster).values()
    assert running(cluster) == everyone

    wait_for(
        lambda: [actions(cluster, "--dry-run").get(job) for job in (first, second)] == ["would_cancel"] * 2
    )
    assert running(cluster) == everyone
    cluster.configure(MAIL + POLICY + "cancel = true\nmax_cancels = 1")
    assert sorted(actions(cluster).values()) == ["cancelled", "spared", "warned_before"]
    wait_for(lambda: len(running(cluster)) == 2)
    assert half_busy in running(cluster)
    trail = [
        json.loads(line)["action"] for line in (cluster.folder / "agent/audit.jsonl").read_text().splitlines()
    ]
    assert trail.count("idle_cancelled") == 1 and "idle_warned" in trail
    assert "idle_would_cancel" not in trail

    (gone,) = everyone - running(cluster)
    wait_for(lambda: "cancelled (idle GPUs)" in cluster.flopwatch("list"))
    report = cluster.json("report", gone)
    reason = report["job"]["cancel_reason"]
    assert reason.startswith("Cancelled by flopwatch idle: its GPU had no work since")
    assert "cancelled" in finding_ids(report) and reason in one_line(cluster.flopwatch("report", gone))
    wait_for(lambda: reason in cluster("sacct", "-aXPn", "-j", gone, "-o", "admincomment"))
    cluster.configure(MAIL + POLICY + "cancel = true\nmax_cancels = 0")
    actions(cluster)
    mails = [path.read_text() for path in (cluster.folder / "mail/new").iterdir()]
    assert sum(f"Subject: Job {gone} was cancelled" in mail for mail in mails) == 1

    cluster("scancel", half_busy)
    wait_for(lambda: cluster.json("report", half_busy)["job"]["state"] == "cancelled")
    assert cluster.json("report", half_busy)["job"]["cancel_reason"] is None


def test_gpu_hours_agree_with_sacct_and_sreport(cluster, mariadb):
    cluster("scancel", "-u", "nobody")
    cluster("sbatch", "--wait", "--gres=gpu:3", "--wrap", "sleep 3", user="nobody")
    wait_for(lambda: "RUNNING" not in cluster("sacct", "-aXn", "-o", "state"))
    rows = [line.split("|") for line in cluster("sacct", "-aXPn", "-o", "elapsedraw,alloctres").splitlines()]
    seconds = sum(int(elapsed) * int(tres.split("gres/gpu=")[1].split(",")[0]) for elapsed, tres in rows)
    cluster.flopwatch("slurm", "sync")
    totals = cluster.json("usage")["totals"]
    assert (totals["jobs"], totals["gpu_hours"] * 3600) == (len(rows), pytest.approx(seconds))

    # sreport knows only hours that are over.
    earlier = ", ".join(
        f"time_{moment} = time_{moment} - 10800" for moment in ("submit", "eligible", "start", "end")
    )
    mariadb.sql(f"UPDATE slurm_acct_db.testbed_job_table SET {earlier}")
    mariadb.sql("UPDATE slurm_acct_db.testbed_event_table SET time_start = time_start - 10800")
    hours = [
        time.strftime("%Y-%m-%dT%H:00:00", time.gmtime(time.time() + shift)) for shift in (-14400, -3600)
    ]
    cluster("sacctmgr", "-i", "rollup", *hours)
    words = [
        "-nP",
        "-t",
        "seconds",
        "-T",
        "gres/gpu",
        "user",
        "top",
        f"start={hours[0]}",
        f"end={hours[1]}",
        "format=used",
    ]
    assert int(wait_for(lambda: cluster("sreport", *words).strip())) == seconds
