"""Two users' jobs under Slurm's cgroup plug-ins, against what they say that they used."""

import pytest
from cluster import WORK
from harness import MIB, means, one_line
from operator_steps import STORE


@pytest.fixture(scope="module")
def jobs(cluster):
    """Side by side: alice's on two GPUs, then bob's on one."""
    sh = cluster.machine
    work = f"{WORK} --until /tmp/enough"
    alice = cluster.submit(
        "alice", "--gres=gpu:2 --mem=400M", f"{work} --mib 200 --cpu-seconds 20 --gpu-percent 90"
    )
    bob = cluster.submit(
        "bob", "--gres=gpu:1 --mem=300M", f"srun {work} --mib 60 --cpu-seconds 8 --gpu-percent 30"
    )
    jobs = {"alice": alice, "bob": bob}

    def is_resting(user):
        """Its work is done, and the agent has sampled it since."""
        points = (cluster.json(f"get {jobs[user]} -m cpu_usage", user) or {}).get("series") or [
            {"points": []}
        ]
        values = [value for _, value in points[0]["points"] if value is not None]
        return len(values) > 3 and max(values[-2:]) < 0.1 < max(values)

    sh.wait_until(lambda: all(map(is_resting, jobs)))
    sh("touch /tmp/enough")
    for job in jobs.values():
        cluster.wait_for_end(job)
    return jobs


@pytest.mark.parametrize(("user", "limit"), [("alice", 400 * MIB), ("bob", 300 * MIB)])
def test_cpu_and_memory_are_the_jobs(cluster, jobs, user, limit):
    (worker,) = cluster.report(jobs[user], user)["workers"]
    truth = cluster.truth(jobs[user], user)
    # The cgroup also holds Slurm's own processes, which are not free under emulation.
    assert worker["cpu_seconds"] > truth["cpu_seconds"] - 1
    assert worker["cpu_seconds"] == pytest.approx(truth["job_cpu_seconds"], abs=3)
    assert worker["memory_peak_bytes"] == pytest.approx(truth["peak_bytes"], abs=16 * MIB)
    assert (means(worker)["cpu_limit"], means(worker)["memory_limit"]) == (1, limit)
    assert worker["metrics"]["oom_kills"]["max"] == 0


@pytest.mark.parametrize(("user", "count", "load"), [("alice", 2, 0.9), ("bob", 1, 0.3)])
def test_a_job_has_the_gpus_that_its_cgroup_allows(cluster, jobs, user, count, load):
    gpus = cluster.report(jobs[user], user)["gpus"]
    minors = cluster.truth(jobs[user], user)["minors"]
    assert len(minors) == count
    assert [gpu["uuid"] for gpu in gpus] == [f"GPU-{minor}abc" for minor in minors]
    assert [gpu["metrics"]["gpu_utilization"]["max"] for gpu in gpus] == [load] * count
    assert "guessed" not in [gpu["attribution"] for gpu in gpus]


@pytest.mark.parametrize(("user", "other"), [("alice", "bob"), ("bob", "alice")])
def test_a_user_cannot_read_the_others_job(cluster, jobs, user, other):
    sh = cluster.machine
    cluster.report(jobs[other], other)
    sh("flopwatch slurm sync")
    assert {job["user"] for job in cluster.json("list", user)["jobs"]} == {user}

    theirs = sh(
        f"find {STORE}/jobs/{other} {STORE}/nodes /var/lib/flopwatch/agent/spool -name '*.fwr'"
    ).split()
    ledgers = sh(f"find {STORE} /var/lib/flopwatch -name '*.sqlite'").split()
    assert theirs and ledgers
    assert sh(f"for file in {' '.join(theirs + ledgers)}; do ! test -r $file || echo $file; done", user) == ""

    assert sh.run(f"flopwatch get {jobs[other]} -m gpu_utilization -o csv", user).out.count("\n") <= 1
    said = sh.run(f"flopwatch report {jobs[other]}", user)
    assert f"{other}'s job" in one_line(said.out + said.err)
    assert "H100" not in said.out


def test_cpu_time_after_the_last_sample_counts(cluster):
    """The job works until 7 s after a sample, and its cgroup goes before the next."""
    busy = "end=$(( (EPOCHSECONDS / 10 + 3) * 10 + 7 )); while (( EPOCHSECONDS < end )); do :; done"
    job = cluster.submit(
        "bob", "", f"bash -c '{busy}; read -r nanoseconds _ </proc/$$/schedstat; echo $nanoseconds'"
    )
    (worker,) = cluster.report(job, "bob")["workers"]
    assert worker["cpu_seconds"] > int(cluster.machine(f"cat slurm-{job}.out", "bob")) / 1e9 - 3


def test_an_oom_kill_is_read_from_the_cgroup(cluster):
    job = cluster.submit(
        "alice", "--mem=100M", f"{WORK} --mib 300; until test -e /tmp/seen; do sleep 1; done"
    )
    cluster.machine.wait_for(f"flopwatch report {job} | grep 'The kernel killed a process'", "alice")
    cluster.machine("touch /tmp/seen")
    report = cluster.report(job, "alice")
    (worker,) = report["workers"]
    assert (report["verdict"]["state"], report["job"]["signal"]) == ("out_of_memory", None)
    assert worker["metrics"]["oom_kills"]["max"] == 1
    assert [event["kind"] for event in report["events"]].count("oom_kill") == 1
    assert worker["memory_peak_bytes"] == pytest.approx(100 * MIB, abs=16 * MIB)


def test_an_oom_kill_at_the_end_is_not_given_a_small_peak(cluster):
    job = cluster.submit("bob", "--mem=100M", f"sleep 15; exec {WORK} --mib 300")
    report = cluster.report(job, "bob")
    assert report["verdict"]["state"] == "out_of_memory"
    (evidence,) = report["verdict"]["evidence"]
    assert evidence.startswith("Memory use reached") == (
        report["workers"][0]["memory_peak_bytes"] >= 50 * MIB
    )


def test_the_hooks_tell_of_a_job_that_ran_while_the_agent_was_down(cluster):
    cluster.machine("systemctl stop flopwatch-agent")
    job = cluster.submit("alice", "--gres=gpu:1", "true")
    cluster.wait_for_end(job)
    cluster.machine("systemctl start flopwatch-agent")
    cluster.machine.wait_for(f"ls {STORE}/jobs/alice/*/guest-{job}/*.fwr")
    assert [gpu["uuid"] for gpu in cluster.json(f"report {job}", "alice")["gpus"]] == ["GPU-0abc"]


def test_run_inside_a_job(cluster):
    """The job sees the node's second GPU as its first, and the agent records it too."""
    holder = cluster.submit("bob", "--gres=gpu:1", "sleep infinity")
    work = f"{WORK} --mib 100 --cpu-seconds 12 --gpu-percent 70"
    # Under emulation the recorder may outlast its command, and the job must not end before it.
    job = cluster.submit("alice", "--gres=gpu:1 --mem=500M", f"flopwatch run -- {work}; sleep 15")
    report = cluster.report(job, "alice")
    cluster.machine(f"scancel {holder}", "bob")

    truth, (worker,), (gpu,) = cluster.truth(job, "alice"), report["workers"], report["gpus"]
    assert (truth["minors"], gpu["uuid"], gpu["metrics"]["gpu_utilization"]["max"]) == ([1], "GPU-1abc", 0.7)
    assert "--gpu-percent" in str(report["job"]["command"])
    assert truth["cpu_seconds"] - 1 < worker["cpu_seconds"] < 2 * truth["cpu_seconds"]  # Not once for each.
    assert worker["memory_peak_bytes"] == pytest.approx(truth["peak_bytes"], abs=24 * MIB)
    assert [job["id"] for job in cluster.json("list", "alice")["jobs"]].count(f"guest-{job}") == 1


@pytest.mark.parametrize(("quota", "is_throttled"), [(0.25, True), (2, False)])
def test_throttling_under_a_cpu_quota(cluster, quota, is_throttled):
    """Slurm sets no quota. A login node's systemd does."""
    sh = cluster.machine
    unit = f"systemd-run --wait --pipe --quiet --uid=bob -p CPUQuota={quota:.0%} -p KillMode=none"
    sh(f"{unit} flopwatch run --name quota-{quota} -- {WORK} --cpu-seconds 8 >~bob/slurm-{quota}.out")
    sh.wait_for("! pgrep -u bob flopwatch")
    (worker,) = cluster.json(f"report quota-{quota}", "bob")["workers"]
    assert means(worker)["cpu_limit"] == quota
    assert means(worker)["cpu_throttled"] > 0.8 if is_throttled else means(worker)["cpu_throttled"] < 0.2
    assert worker["cpu_seconds"] == pytest.approx(cluster.truth(quota, "bob")["cpu_seconds"], abs=1)
