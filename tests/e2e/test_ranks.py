"""Several wrapped commands that are one job."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from harness import BINARY, MIB, WORKLOAD, finding_ids, needs, wait_for


def test_a_shared_id_is_one_job_with_one_summary_and_each_gpu_once(fw, driver):
    ranks = [fw.start("--id", "shared") for _ in range(6)]
    wait_for(lambda: len(list(fw.store.rglob("*.fwr"))) == 6)
    wait_for(lambda: fw.wait_for_samples("process_count", 3)[0]["max"] == 6)
    for rank in ranks:
        rank.stdin.close()
    assert sum("More: flopwatch" in rank.stderr.read() for rank in ranks) == 1
    assert [(job["id"], job["state"], job["gpus"]) for job in fw.jobs()] == [("shared", "succeeded", 1)]
    assert [line["mean"] for line in fw.series("gpu_power", "--total")] == [650]


def test_slurm_ranks_add_their_use_and_share_their_reservation(fw):
    def variables(rank):
        return {
            "SLURM_JOB_ID": "42",
            "SLURM_CLUSTER_NAME": "c",
            "SLURM_PROCID": str(rank),
            "SLURM_STEP_ID": "0",
            "SLURM_STEP_NUM_TASKS": "4",
            "SLURMD_NODENAME": f"node{rank // 2}",
            "SLURM_CPUS_ON_NODE": "2",
            "SLURM_MEM_PER_NODE": "100",
        }

    ranks = [
        fw.spawn([BINARY, "run", "--", WORKLOAD, "burn", "0.4"], env=variables(rank)) for rank in range(4)
    ]
    assert ["More: flopwatch" in fw.finish(rank) for rank in ranks] == [True, False, False, False]
    report = fw.json("report", "42")
    assert report["job"]["id"] == "c-42"
    assert [worker["node"] for worker in report["workers"]] == ["node0", "node1"]
    for worker in report["workers"]:
        assert worker["cpu_seconds"] == pytest.approx(0.8, abs=0.06)
        assert (worker["metrics"]["cpu_request"]["max"], worker["metrics"]["memory_request"]["max"]) == (
            2,
            100 * MIB,
        )
    assert fw.series("cpu_time", "--total")[0]["last"] == pytest.approx(1.6, abs=0.12)
    assert [line["labels"]["node"] for line in fw.series("cpu_time", "--pod", "node1")] == ["node1"]


def test_known_fault_a_requeue_is_another_attempt_of_the_same_job(fw):
    slurm = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0"}
    fw("run", "--", "sh", "-c", f"{WORKLOAD} burn 0.3; exit 1", env=slurm, status=1)
    summary = fw("run", "--", WORKLOAD, "burn", 0.2, env={**slurm, "SLURM_RESTART_COUNT": "1"}).stderr
    assert "CPU time 2" in summary or "CPU time 19" in summary, "the summary is of this attempt"
    report = fw.json("report")
    assert (len(fw.jobs()), report["job"]["state"]) == (1, "succeeded")
    assert report["workers"][0]["cpu_seconds"] == pytest.approx(0.5, abs=0.06)
    assert report["workers"][0]["metrics"]["restarts"]["last"] == 1


def test_a_run_inside_a_run_of_the_same_job_counts_once(fw):
    fw("run", "--id", "nested", "--", BINARY, "run", "--id", "nested", "--", WORKLOAD, "burn", 0.5)
    assert fw.json("report")["workers"][0]["cpu_seconds"] == pytest.approx(0.5, abs=0.1)


def test_real_mpirun(fw):
    needs(shutil.which("mpirun.openmpi"), "Open MPI")
    mpirun = ["mpirun.openmpi", "--oversubscribe", "-np", "3"] + ["--allow-run-as-root"] * (os.geteuid() == 0)
    if ") 4." in subprocess.run([mpirun[0], "--version"], capture_output=True, text=True).stdout:
        mpirun += ["--mca", "oob_tcp_if_include", "lo"]  # Later versions refuse to start on loopback alone.
    for launches in (1, 2):
        assert fw("run", "--", WORKLOAD, "burn", 0.3, prefix=mpirun).stderr.count("More: flopwatch") == 1
        assert len(fw.jobs()) == launches
    assert fw.json("report")["workers"][0]["cpu_seconds"] == pytest.approx(0.9, abs=0.08)


@pytest.mark.parametrize(
    "command",
    [["./docker", "run", "image"], ["sh", "-c", "./docker run image; true"]],
    ids=["directly", "in a script"],
)
def test_work_out_of_sight_gets_no_verdict(fw, command):
    # Like the real client, it only waits.
    shutil.copy("/bin/sh", fw.folder / "docker")
    (fw.folder / "run").write_text("sleep 1.6")
    summary = fw("run", "--interval", "100ms", "--", *command).stderr
    assert "No verdict" in summary and "inside the container" in summary
    assert fw.json("report")["verdict"]["state"] == "unknown"


def test_known_fault_memory_that_ranks_share_counts_once(fw):
    (fw.folder / "map.py").write_text(
        "import mmap, sys\n"
        "with open(sys.argv[1], 'r+b') as file: shared = mmap.mmap(file.fileno(), 0)\n"
        "shared[::4096]; print(flush=True); sys.stdin.read()"
    )
    memory = os.memfd_create("shared")
    os.write(memory, b"x" * 200 * MIB)
    command = [
        BINARY,
        "run",
        "--id",
        "shm",
        "--interval",
        "100ms",
        "--",
        sys.executable,
        "-S",
        "map.py",
        f"/proc/{os.getpid()}/fd/{memory}",
    ]
    ranks = [fw.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for rank in ranks:
        rank.stdout.readline()
    fw.wait_for_samples("memory_usage", len(fw.wait_for_samples("memory_usage", 1)[0]["points"]) + 3)
    wait_for(
        lambda: [line["last"] for line in fw.series("memory_usage")] == [pytest.approx(210 * MIB, rel=0.05)]
    )
    os.close(memory)


def test_a_requeued_job_is_not_charged_for_its_time_in_the_queue(fw, driver):
    driver.set("gpus=2")
    for attempt, gpu in enumerate("001"):
        slurm = {
            "SLURM_JOB_ID": "8",
            "SLURM_PROCID": "0",
            "SLURM_RESTART_COUNT": str(attempt),
            "CUDA_VISIBLE_DEVICES": gpu,
        }
        assert "on 1 x" in fw("run", "--interval", "50ms", "--", "sleep", 0.5, env=slurm).stderr
        time.sleep(1)
    totals = fw.json("report")["totals"]
    assert totals["gpu_hours"] * 3600 == pytest.approx(1.5, abs=0.4)
    assert totals["energy_joules"] == pytest.approx(650 * 1.5, rel=0.3)


def test_commands_of_one_slurm_job_each_get_their_own_summary(fw):
    slurm = {"SLURM_JOB_ID": "9", "SLURM_PROCID": "0"}
    first = fw.start("--name", "first", env=slurm)
    fw.wait_for_samples("cpu_time", 1)
    assert (
        "second  (slurm-9)  failed"
        in fw("run", "--name", "second", "--", "false", env=slurm, status=1).stderr
    )
    assert "first  (slurm-9)  finished" in fw.finish(first)
    fw("run", "--name", "third", "--", "true", env=slurm)
    report = fw.json("report", "second")
    assert (report["job"]["id"], finding_ids(report)) == ("slurm-9", ["earlier_failure"])


def test_when_rank_zero_ends_early_the_last_rank_prints(fw):
    slurm = {"SLURM_JOB_ID": "9", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "2"}
    late = fw.start(env={**slurm, "SLURM_PROCID": "1"})
    fw.wait_for_samples("cpu_time", 1)
    assert fw("run", "--", "true", env={**slurm, "SLURM_PROCID": "0"}).stderr == ""
    assert "finished" in fw.finish(late)
