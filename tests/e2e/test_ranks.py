"""Several wrapped commands that are one job."""

import os
import shutil

import pytest
from harness import BINARY, MIB, WORKLOAD, needs, wait_for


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
    mpirun = ["mpirun.openmpi", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "-np", "3"] + [
        "--allow-run-as-root"
    ] * (os.geteuid() == 0)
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
