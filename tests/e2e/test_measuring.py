"""What `run` measures of real processes."""

import json
import os
import subprocess
import sys
import time

import pytest
from harness import BINARY, MIB, WORKLOAD, can_unshare, finding_ids

PYTHON = [sys.executable, "-S", "-c"]
HOLD = "import time; held = bytearray(b'x') * ({} << 20); time.sleep({})"


def check_known_job(fw, **options):
    truth = json.loads(fw("run", "--", WORKLOAD, "job", 8, 1024, 5, **options).stdout)
    worker = fw.json("report")["workers"][0]
    assert truth["children"] > 20
    assert worker["cpu_seconds"] == pytest.approx(truth["cpu_seconds"], rel=0.02)
    assert worker["memory_peak_bytes"] == pytest.approx(truth["memory_bytes"], rel=0.05)
    assert worker["metrics"]["memory_usage"]["max"] == pytest.approx(truth["memory_bytes"], rel=0.05)
    assert worker["metrics"]["process_count"]["max"] >= 9
    return worker


def test_known_fault_workers_and_short_children_count_and_shared_pages_count_once(fw, neighbour):
    assert check_known_job(fw)["memory_peak_is_lower_bound"]


@pytest.mark.unsanitized
def test_in_its_own_cgroup_the_peak_is_the_kernels(fw, cgroup):
    assert not check_known_job(fw, preexec_fn=cgroup("memory"))["memory_peak_is_lower_bound"]


def test_separate_memory_adds_up(fw, neighbour):
    hold = f'{sys.executable} -S -c "{HOLD.format(200, 3)}"'
    fw("run", "--interval", "200ms", "--", "sh", "-c", f"{hold} & {hold}; wait")
    assert fw.json("report")["workers"][0]["memory_peak_bytes"] == pytest.approx(400 * MIB, rel=0.05)


@pytest.mark.parametrize("threads", [1, 80], ids=["few threads", "many threads"])
def test_orphans_and_children_of_threads_are_followed(fw, threads):
    script = f"""
import subprocess, threading, time
for _ in range({threads}): threading.Thread(target=time.sleep, args=[99], daemon=True).start()
time.sleep(0.3)
orphaned = ["sh", "-c", "setsid {WORKLOAD} burn 0.7 &"]
starter = threading.Thread(target=subprocess.run, args=[orphaned], kwargs=dict(stdout=subprocess.PIPE))
starter.start(); starter.join(); time.sleep(0.2)"""
    fw("run", "--interval", "50ms", "--", *PYTHON, script)
    worker = fw.json("report")["workers"][0]
    assert 0.69 <= worker["cpu_seconds"] < 0.95
    assert worker["metrics"]["process_count"]["max"] >= 2


def test_what_a_shell_did_before_it_became_us_is_not_counted(fw):
    script = f"{WORKLOAD} burn 0.3; {WORKLOAD} burn 0.3 & exec {BINARY} run -- sleep 1"
    subprocess.run(["sh", "-c", script], env=fw.env, capture_output=True, check=True)
    assert fw.json("report")["workers"][0]["cpu_seconds"] < 0.1


def test_reads_and_writes_of_exited_children_count(fw):
    fw(
        "run",
        "--",
        "sh",
        "-c",
        "dd if=/dev/zero of=data bs=1M count=32 conv=fsync 2>&1; cat data > /dev/null; true",
    )
    assert fw.series("file_read_total")[0]["last"] == pytest.approx(64 * MIB, rel=0.02)
    assert fw.series("disk_reads")[0]["last"] >= 32


def test_every_host_metric_that_applies_is_recorded(fw):
    slurm = {"SLURM_JOB_ID": "1", "SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_NODE": "512"}
    fw("run", "--interval", "100ms", "--", WORKLOAD, "burn", 1.6, env=slurm)
    listed = {metric["key"] for metric in fw.json("catalogue", "--group", "cpu,disk,network")["metrics"]}
    recorded = {line["metric"] for line in fw.json("get", "--group", "cpu,disk,network")["series"]}
    depend_on_the_machine = (
        "cpu_limit",
        "cpu_throttled",
        "memory_limit",
        "memory_peak",
        "memory_ceiling",
        "node_disk",
        "network",
    )
    assert {key for key in listed - recorded if not key.startswith(depend_on_the_machine)} == set()
    assert fw.series("memory_request")[0]["last"] == 512 * MIB
    assert fw.json("report")["nodes"][0]["inventory"]["cores"] == os.cpu_count()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_affinity_is_a_reservation(fw):
    core = min(os.sched_getaffinity(0))
    fw("run", "--", "true", preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    assert [fw.series(key)[0]["last"] for key in ("cpu_request", "cpu_limit")] == [1, 1]


def test_a_cpu_quota_is_named(fw, cgroup):
    summary = fw("run", "--", WORKLOAD, "burn", 0.5, preexec_fn=cgroup("cpu", cfs_quota_us=20000)).stderr
    assert "Throttled" in summary
    assert fw.series("cpu_limit")[0]["last"] == 0.2


@pytest.mark.parametrize("through_shell", [False, True])
def test_an_oom_kill_is_named(fw, cgroup, through_shell):
    enter = cgroup("memory", limit_in_bytes=100 * MIB, swappiness=0)
    command = ["sh", "-c", '"$@"; exit $?', "sh"] * through_shell + [*PYTHON, HOLD.format(400, 0)]
    assert (
        "out of memory"
        in fw("run", "--", *command, preexec_fn=enter, status=137 if through_shell else -9).stderr
    )
    report = fw.json("report")
    assert report["job"]["oom_killed"] and finding_ids(report) == ["oom_kill"]
    assert report["workers"][0]["metrics"]["oom_kills"]["last"] == 1


def test_a_plain_kill_is_not_called_an_oom_kill(fw):
    fw("run", "--", "sh", "-c", "kill -9 $$", status=-9)
    assert not fw.json("report")["job"]["oom_killed"]


def test_a_sleeping_job_is_idle_and_a_moment_is_not_judged(fw):
    assert "Idle" in fw("run", "--", "sleep", 1.6).stderr
    assert "too short" in fw("run", "--", "true").stderr
    assert fw.json("report")["workers"][0]["memory_peak_bytes"] is None or fw.series("memory_peak")


@pytest.mark.skipif(not can_unshare("-Urpfn", "--mount-proc"), reason="needs user namespaces")
def test_it_works_as_the_first_process_of_an_unprivileged_container(fw):
    fw.spawn([WORKLOAD, "burn", "100"])  # Unseen from inside, yet in the same cgroups.
    container = ["unshare", "-Urpfn", "--mount-proc", "setpriv", "--bounding-set=-all", "--no-new-privs"]
    summary = fw(
        "run", "--", "sh", "-c", f"{WORKLOAD} burn 0.5; kill $$", prefix=container, status=143
    ).stderr
    assert "SIGTERM" in summary
    assert fw.json("report")["workers"][0]["cpu_seconds"] == pytest.approx(0.5, abs=0.05)


def test_the_environment_and_secrets_are_not_stored(fw):
    fw("run", "--", "true", "--api-key", "sesame", env={"PRIVATE": "sesame"})
    files = [path for path in fw.store.rglob("*")]
    assert not any(b"sesame" in path.read_bytes() for path in files if path.is_file())
    assert not any(path.stat().st_mode & 0o077 for path in files)


def test_samples_follow_the_schedule(fw):
    started = time.time()
    fw("run", "--interval", "50ms*2,1h", "--", "sleep", 1)
    times = [point[0] for point in fw.series("cpu_time", "--end", started + 0.5)[0]["points"]]
    assert len(times) <= 3


def test_a_thread_that_waits_for_a_core_counts(fw, neighbour):
    core = {min(os.sched_getaffinity(0))}
    fw.spawn([WORKLOAD, "burn", "100"], preexec_fn=lambda: os.sched_setaffinity(0, core))
    script = """
import threading, time
def spin():
    while time.thread_time() < 0.7: pass
threading.Thread(target=spin).start()"""
    fw("run", "--interval", "100ms", "--", *PYTHON, script, preexec_fn=lambda: os.sched_setaffinity(0, core))
    assert fw.series("cpu_pressure")[0]["mean"] > 0.3


@pytest.mark.unsanitized
def test_known_fault_cache_does_not_fill_the_memory_meter(fw, cgroup):
    enter = cgroup("memory", limit_in_bytes=200 * MIB)
    summary = fw(
        "run", "--", "sh", "-c", "dd if=/dev/zero of=big bs=1M count=150; sleep 1.6", preexec_fn=enter
    ).stderr
    if fw.series("memory_usage")[0]["max"] > 100 * MIB:
        pytest.skip("the temporary folder is in memory")
    # The kernel may drop part of the cache at any time.
    assert fw.series("memory_peak")[0]["last"] >= fw.series("memory_cache")[0]["max"] > 40 * MIB
    assert fw.json("report")["workers"][0]["memory_peak_bytes"] < 4 * MIB
    assert "█" not in next(line for line in summary.splitlines() if "RAM" in line).split("RAM")[1]
