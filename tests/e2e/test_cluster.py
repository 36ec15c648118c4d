"""The agent, the hooks, the ledger and jobstats, under a real Slurm with accounting."""

import base64
import gzip
import json
import signal
import subprocess
import time

import pytest
from harness import GIB, MIB, finding_ids, wait_for
from servers import Cluster

# Slurm's third GPU, which has the minor number 2, is the driver's last.
DRIVER = "gpus=4\nutilization=90\n2.minor=3\n3.minor=2\n3.utilization=0\n3.power=60\n"
DRIVER += "".join(f"3.gpm{counter}=0\n" for counter in (1, 2, 5, 10))


def decoded(comment):
    return json.loads(gzip.decompress(base64.b64decode(comment.removeprefix("JS1:"))))


def wait_for_job(cluster, reference, state):
    def is_there():
        return any(
            job["slurm_id"] == reference and job["state"] == state for job in cluster.json("list")["jobs"]
        )

    wait_for(is_there, 60)


def admin_comments(cluster):
    rows = cluster("sacct", "-aXPn", "-o", "jobid,admincomment").splitlines()
    return dict(row.split("|") for row in rows)


@pytest.fixture(scope="module")
def cluster(mariadb):
    cluster = Cluster(mariadb)
    try:
        cluster.driver.write_text(DRIVER)
        cluster.wait_until_up()
        cluster("sacctmgr", "-i", "add", "account", "physics")
        cluster("sacctmgr", "-i", "add", "user", "nobody,daemon", "account=physics")
        cluster(
            "scontrol",
            "create",
            "reservation",
            "reservationname=course",
            "starttime=now",
            "duration=60",
            "users=nobody",
            "nodes=gpu001",
            "corecnt=1",
        )
        yield cluster
    finally:
        cluster.remove()


@pytest.fixture(scope="module")
def jobs(cluster):
    """Runs them all, and gives their ids."""
    ids = {"before": cluster.submit("true", "-J", "before")}
    wait_for(lambda: "COMPLETED" in cluster("sacct", "-Xn", "-j", ids["before"]))
    subprocess.run(["rm", "-r", cluster.folder / "agent"], check=True)
    cluster.start_agent()

    hold = "until [ -e go ]; do sleep 0.2; done"
    ids["busy"] = cluster.submit(
        f"{cluster.workload} job 1 200 2; touch busy; {hold}",
        "-J",
        "busy",
        "--gres=gpu:1",
        "-c2",
        "--mem=1G",
        "-t9",
    )
    wait_for_job(cluster, ids["busy"], "running")
    ids["half"] = cluster.submit(
        f"srun {cluster.workload} burn 1; touch half; {hold}",
        "-J",
        "half idle",
        "--gres=gpu:2",
        user="daemon",
    )
    ids["cancelled"] = cluster.submit("sleep 600")
    ids["requeued"] = cluster.submit(
        f'[ "$SLURM_RESTART_COUNT" ] && exec {cluster.workload} burn 1; sleep 600', "--requeue"
    )
    wait_for(lambda: (cluster.work / "busy").exists() and (cluster.work / "half").exists())
    wait_for_job(cluster, ids["requeued"], "running")

    cluster.stop_agent(signal.SIGKILL)
    ids["unseen"] = cluster.submit("exit 4", "--gres=gpu:1")
    wait_for(lambda: "FAILED" in cluster("sacct", "-Xn", "-j", ids["unseen"]))
    cluster.start_agent()
    cluster("scancel", ids["cancelled"])
    cluster("scontrol", "requeue", ids["requeued"])
    ids["array"] = cluster.submit("sleep 2", "--array=6-7")
    ids["failed"] = cluster.submit("sleep 1; exit 3", "--reservation=course")
    ids["wrapped"] = cluster.submit(
        f"{cluster.binary} --store {cluster.work}/own run --interval 100ms -- {cluster.workload} burn 1"
    )
    wait_for(lambda: "PENDING" in cluster("squeue", "-h", "-o", "%T", "-j", ids["requeued"]))
    time.sleep(2)  # Slurm refuses a launch in the second in which it revoked the last one.
    cluster("scontrol", "update", f"jobid={ids['requeued']}", "starttime=now")
    cluster.stop_agent()
    cluster.start_agent()
    wait_for_job(cluster, ids["requeued"], "succeeded")

    def is_well_covered():
        gpu = cluster.json("report", ids["half"])["gpus"][1]
        return gpu["metrics"]["gpu_utilization"]["coverage"] > 0.87

    # No GPU is called unused while the agent's absences are much of its job.
    wait_for(is_well_covered, 120)
    (cluster.work / "go").touch()
    wait_for(lambda: not cluster("squeue", "-h"), 60)
    wait_for(lambda: all(job["scheduler_state"] for job in cluster.json("list")["jobs"]), 60)
    wait_for(lambda: "RUNNING" not in cluster("sacct", "-aXn"))
    return ids


def test_two_jobs_share_the_node_across_restarts_of_the_agent(cluster, jobs):
    busy, half = cluster.json("report", jobs["busy"]), cluster.json("report", jobs["half"])
    facts = ("name", "user", "state", "account", "partition", "qos")
    assert [busy["job"][key] for key in facts] == ["busy", "nobody", "succeeded", "physics", "all", "normal"]
    assert [half["job"][key] for key in facts[:3]] == ["half idle", "daemon", "succeeded"]

    def utilization(report):
        return {gpu["gpu"]: round(gpu["metrics"]["gpu_utilization"]["mean"], 2) for gpu in report["gpus"]}

    assert (utilization(busy), utilization(half)) == ({"0": 0.9}, {"1": 0.9, "3": 0})
    assert [gpu["unused"] for gpu in half["gpus"]] == [False, True]
    assert "unused_gpus" in finding_ids(half)
    assert len({gpu["uuid"] for gpu in busy["gpus"] + half["gpus"]}) == 3
    assert half["totals"]["gpu_hours"] * 3600 == pytest.approx(2 * half["job"]["duration_seconds"], rel=0.1)

    truth = json.loads((cluster.work / f"slurm-{jobs['busy']}.out").read_text())
    (worker,) = busy["workers"]
    assert truth["cpu_seconds"] - 0.3 < worker["cpu_seconds"] < truth["cpu_seconds"] + 0.8
    assert 200 * MIB < worker["memory_peak_bytes"] < 300 * MIB
    assert (worker["metrics"]["cpu_request"]["max"], worker["metrics"]["memory_request"]["max"]) == (2, GIB)
    assert 0.6 < half["workers"][0]["cpu_seconds"] < 1.8


def test_each_job_is_there_once_with_its_state(cluster, jobs):
    listed = [(job["slurm_id"], job["state"], job["exit_code"]) for job in cluster.json("list")["jobs"]]
    succeeded = [jobs[name] for name in ("busy", "half", "requeued", "wrapped")] + [
        f"{jobs['array']}_{task}" for task in (6, 7)
    ]
    expected = [
        (jobs["cancelled"], "cancelled", None),
        (jobs["failed"], "failed", 3),
        (jobs["unseen"], "failed", 4),
    ]
    assert sorted(listed) == sorted(expected + [(one, "succeeded", 0) for one in succeeded])
    assert cluster.json("report", jobs["failed"])["job"]["reservation"] == "course"
    assert cluster.json("report", f"{jobs['array']}_6")["job"]["id"] != f"testbed-{jobs['array']}"
    assert [
        event["code"]
        for event in cluster.json("report", jobs["requeued"])["events"]
        if event["kind"] == "restart"
    ] == [1]
    assert "cancelled after" in cluster.flopwatch("report", jobs["cancelled"])


def test_a_wrapped_job_is_one_job(cluster, jobs):
    (cluster.work / "own.toml").write_text(f'store = "{cluster.work}/own"')
    both = ("--config", "own.toml")
    assert [job["slurm_id"] for job in cluster.json("list", *both, user="nobody")["jobs"]].count(
        jobs["wrapped"]
    ) == 1
    report = cluster.json("report", jobs["wrapped"], *both, user="nobody")
    assert "burn 1" in report["job"]["command"]
    assert report["totals"]["cpu_seconds"] == pytest.approx(1, abs=0.35)


def test_users_read_their_own_jobs_and_change_none(cluster, jobs):
    assert [job["name"] for job in cluster.json("list", user="daemon")["jobs"]] == ["half idle"]
    assert len(cluster.json("report", jobs["half"], user="daemon")["gpus"]) == 2
    assert cluster.json("report", jobs["busy"], user="daemon")["gpus"] == []
    files = [path for path in cluster.store.rglob("*") if path.is_file()]
    assert {path.stat().st_uid for path in files} == {0}
    allowed = cluster(
        "sh",
        "-c",
        'for f; do [ -r "$f" ] && echo "$f"; [ -w "$f" ] && echo written; done; true',
        "-",
        *files,
        user="daemon",
    )
    assert allowed and all("/jobs/daemon/" in line for line in allowed.splitlines())


def test_the_node_has_series_of_its_own(cluster, jobs):
    assert len(cluster.json("get", "node:gpu001", "-m", "gpu_power", "--lifetime")["series"]) == 4


def test_jobstats_of_a_recorded_job(cluster, jobs):
    summary = json.loads(cluster.flopwatch("jobstats", "-j", jobs["half"], user="daemon"))
    assert summary["gpus"] == 2
    assert summary["nodes"]["gpu001"]["gpu_utilization"] == {"1": 90.0, "2": 0.0}
    text = cluster.flopwatch("jobstats", jobs["half"], user="daemon")
    assert "gpu001 (GPU 2): 0% <-- GPU was not used" in text
    assert "Detailed GPU metrics" in text
    last = json.loads(cluster.flopwatch("jobstats", "-j", jobs["requeued"]))
    assert last["total_time"] < 5 and last["nodes"]["gpu001"]["total_time"] > 0.5


def test_sync_and_summaries(cluster, jobs, mariadb):
    assert cluster.json("report", jobs["before"])["accounting"]["attempts"] == 1
    first = cluster.json("slurm", "sync")
    assert (first["accounted"], first["measured"]) == (11, 9)
    assert len(cluster.json("list")["jobs"]) == 10

    cluster(
        "sacctmgr",
        "-i",
        "update",
        "job",
        "where",
        f"jobid={jobs['failed']}",
        "set",
        "AdminComment=see ticket 7",
    )
    before = admin_comments(cluster)
    writing = '[jobstats]\nsampling_period = 0.9\nwrite = ["admin_comment"]\n'
    cluster.configure(writing)
    result = subprocess.run(
        cluster.inside([cluster.binary, "slurm", "sync"], None),
        env=cluster.env,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        assert "lower case" in result.stderr
        assert admin_comments(cluster) == before
        cluster.configure(f'{writing}[slurm]\ndatabase = "{mariadb.address("slurm_acct_db")}"\n')
        assert cluster.json("slurm", "sync")["published"] == 8
    comments = admin_comments(cluster)
    assert (comments[jobs["failed"]], comments[jobs["before"]], comments[jobs["unseen"]]) == (
        "see ticket 7",
        "",
        "JS1:Short",
    )
    assert decoded(comments[jobs["half"]])["nodes"]["gpu001"]["gpu_utilization"] == {"1": 90.0, "2": 0.0}
    assert decoded(comments[f"{jobs['array']}_7"])["gpus"] == 0
    assert cluster.json("slurm", "sync")["published"] == 0

    shadow = cluster.json("slurm", "shadow", jobs["half"], jobs["before"])
    assert (len(shadow["jobs"]), shadow["differing"], shadow["without_summary"]) == (1, 0, 1)
    ours = cluster.flopwatch("export", "--format", "xdmod", jobs["half"]).rstrip("\n").split("|")
    fields = (
        "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,"
        "submit,eligible,start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus"
    )
    assert ours[:20] == cluster("sacct", "-aXPn", "-j", jobs["half"], "-o", fields).strip().split("|")


def test_doctor_checks_each_step(cluster, jobs):
    cluster.flopwatch("slurm", "sync")
    checks = {
        check["id"]: check["fix"] or check["status"]
        for check in cluster.json("doctor")["checks"]
        if check["id"].startswith("slurm_")
    }
    assert checks == {
        f"slurm_{step}": "ok" for step in ("store", "agent", "hooks", "sync", "report", "tres", "gpus")
    }


def test_attach_from_a_login_node(cluster, jobs):
    job = cluster.submit(f"{cluster.workload} burn 600", "-c2")
    wait_for_job(cluster, job, "running")
    own = ("--store", cluster.work / "attached")
    assert "is not yours" in cluster.flopwatch("attach", job, *own, user="daemon", status=1)
    started = time.monotonic()
    cluster.flopwatch(
        "attach", "--slurm", job, "--duration", "2s", "--interval", "200ms", *own, user="nobody"
    )
    report = cluster.json("report", job, *own, user="nobody")
    assert report["job"]["state"] == "detached"
    assert 0.3 < report["totals"]["cpu_seconds"] < time.monotonic() - started
    assert "RUNNING" in cluster("squeue", "-h", "-o", "%T", "-j", job)
    cluster("scancel", job)


def test_an_array_is_one_row_that_opens_into_its_tasks(cluster, jobs):
    own = ("--store", cluster.work / "swept")
    (cluster.work / "train.sh").write_text('echo "{\\"step\\": 1, \\"loss\\": $2}" >> "$FLOPWATCH_STEPS"')
    array = cluster.submit(
        f"{cluster.binary} --store {own[1]} run --tag rates -- sh train.sh --lr $SLURM_ARRAY_TASK_ID && "
        f"{cluster.binary} --store {own[1]} summary -o json $SLURM_JOB_ID > $SLURM_ARRAY_TASK_ID.json",
        "--array=9-11",
    )
    wait_for(lambda: not cluster("squeue", "-h"), 60)
    tasks = [f"{array}_{task}" for task in (9, 10, 11)]

    def first_column(*words, **options):
        return [line.split()[0] for line in cluster.flopwatch(*words, **options).splitlines() if line]

    assert first_column("list", "--tag", "rates", *own, user="nobody")[:2] == ["Id", array]
    ranked = cluster.json("list", array, "--sort=-loss", *own, user="nobody")["jobs"]
    assert [(job["slurm_id"], job["arguments"]) for job in ranked] == [
        (task, {"lr": task.partition("_")[2]}) for task in reversed(tasks)
    ]
    # One of them has the array's own id, and asked for itself by it.
    assert [
        json.loads((cluster.work / f"{task}.json").read_text())["job"]["slurm_id"] for task in (9, 10, 11)
    ] == tasks
    # And as the agent recorded an array.
    assert {f"{jobs['array']}_6", f"{jobs['array']}_7"} <= set(first_column("report", jobs["array"]))
