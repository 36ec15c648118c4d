"""The memory that a job holds, and advice that the next run can live with."""

import os
import sys
import tempfile

import pytest
from harness import BINARY, GIB, MIB, finding_ids, wait_for, write_tree

SLURM = {"SLURM_JOB_ID": "1", "SLURM_MEM_PER_NODE": "8192"}
QUEUED = """
import mmap, os, time
def queue_batches():
    for _ in range(4):
        batch = os.open(f"/dev/shm/flopwatch-test-{os.getpid()}", os.O_CREAT | os.O_RDWR)
        os.unlink(f"/dev/shm/flopwatch-test-{os.getpid()}")
        os.ftruncate(batch, 25 << 20)
        with mmap.mmap(batch, 0) as pixels:
            pixels.write(b"x" * (25 << 20))
    time.sleep(5.5)
    os._exit(0)
for _ in range(4):
    os.fork() or queue_batches()
for _ in range(4):
    os.wait()
"""
FORKS = """
import mmap, os, sys, time
data = mmap.mmap(-1, 200 << 20, mmap.MAP_PRIVATE)
def touch(memory):
    memory[::4096] = b"x" * (len(memory) // 4096)
touch(data)
for _ in range(3):
    if os.fork() == 0:
        time.sleep(0.5)
        exec(sys.argv[1])
        time.sleep(2.5)
        os._exit(0)
time.sleep(0.5)
exec(sys.argv[2])
for _ in range(3):
    os.wait()
"""


@pytest.fixture
def shared_folder():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder


def advice_and_peak(fw):
    summary = fw.json("summary")
    return summary["advice"]["memory_bytes"], summary["workers"][0]["memory_peak_bytes"]


def test_batches_that_wait_in_shared_memory_count(fw, neighbour):
    fw("run", "--interval", "200ms", "--", sys.executable, "-S", "-c", QUEUED, env=SLURM)
    advice, peak = advice_and_peak(fw)
    assert peak == pytest.approx(450 * MIB, rel=0.15)
    assert 500 * MIB <= advice["advised"] <= GIB
    assert fw.series("memory_shared")[0]["max"] == pytest.approx(400 * MIB, rel=0.1)


def test_files_that_the_job_wrote_to_dev_shm_count(fw, neighbour, shared_folder):
    script = f"head -c 400M /dev/zero > {shared_folder}/data; sleep 5.2; rm {shared_folder}/data"
    fw("run", "--interval", "200ms", "--", "sh", "-c", script, env=SLURM)
    advice, peak = advice_and_peak(fw)
    assert peak == pytest.approx(400 * MIB, rel=0.05) and advice["advised"] == 640 * MIB


def test_shared_memory_that_may_be_anothers_is_not_counted_and_allows_no_cut(fw, neighbour):
    job = fw.start(env=SLURM)
    fw.wait_for_samples("memory_usage", 2)
    ours = os.memfd_create("a neighbour's")
    os.write(ours, bytes(300 * MIB))
    wait_for(lambda: fw.jobs()[0]["duration_seconds"] > 5.2)
    os.close(ours)
    fw.finish(job)
    advice, peak = advice_and_peak(fw)
    assert peak < 50 * MIB and advice["advised"] == 8 * GIB and "and perhaps 3" in advice["reason"]
    assert "too_much_memory" not in finding_ids(fw.json("report"))


def test_what_is_left_in_dev_shm_after_the_last_sample_allows_no_cut(fw, neighbour, shared_folder):
    script = f"sleep 5.2; head -c 300M /dev/zero > {shared_folder}/data"
    fw("run", "--interval", "500ms*10,1h", "--", "sh", "-c", script, env=SLURM)
    assert advice_and_peak(fw)[0]["advised"] == 8 * GIB


@pytest.mark.parametrize(
    "forks_do, parent_does, mebibytes",
    [
        ("", "", 200),
        ("more = b'x' * (100 << 20)", "", 500),
        ("touch(data)", "", 800),
        ("", "touch(data)", 400),
        ("", "data.close(); more = b'x' * (50 << 20)", 250),
    ],
    ids=["read", "grow", "overwrite", "parent overwrites", "parent frees"],
)
def test_what_forks_share_counts_once_and_what_they_copy_counts(
    fw, neighbour, forks_do, parent_does, mebibytes
):
    fw("run", "--interval", "50ms", "--", sys.executable, "-S", "-c", FORKS, forks_do, parent_does)
    assert fw.series("memory_usage")[0]["max"] == pytest.approx((mebibytes + 6) * MIB, rel=0.04)


def test_what_forks_take_in_huge_pages_is_not_missed(fw, neighbour):
    script = """
import mmap, os, time
def fill(mebibytes):
    memory = mmap.mmap(-1, mebibytes << 20, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    memory[::4096] = b"x" * (mebibytes << 8)
    return memory
kept = fill(200)
fill(200).close()
for _ in range(8):
    if os.fork() == 0:
        own = fill(100)
        time.sleep(5.5)
        os._exit(0)
for _ in range(8):
    os.wait()"""
    fw("run", "--interval", "500ms", "--", sys.executable, "-S", "-c", script, env=SLURM)
    assert advice_and_peak(fw)[0]["advised"] > 1000 * MIB


def test_a_leak_is_still_a_leak_when_the_last_samples_fall_in_the_exit(fw, neighbour):
    script = """
import time
kept = []
for _ in range(55):
    kept.append(b'x' * (5 << 20))
    time.sleep(0.1)
del kept
time.sleep(0.6)"""
    fw.install_tool("squeue", "echo '1 0:01 1:00:00'")
    fw(
        "run",
        "--interval",
        "100ms",
        "--",
        sys.executable,
        "-S",
        "-c",
        script,
        env={**SLURM, "SLURM_MEM_PER_NODE": "4096"},
    )
    report = fw.json("report")
    assert "memory_growing" in finding_ids(report) and "too_much_memory" not in finding_ids(report)
    assert report["advice"]["memory_bytes"]["advised"] == 4 * GIB


@pytest.mark.unsanitized
def test_the_peak_is_the_same_in_a_cgroup_of_its_own_as_in_a_shared_one(fw, cgroup):
    write_tree(fw.folder, {"library": bytes(90 * MIB)})
    script = """
import mmap, time
with open('library') as file:
    library = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
library[::4096]
open('checkpoint', 'wb').writelines(bytes(1 << 20) for _ in range(60))
held = b'x' * (140 << 20)
time.sleep(1.5)"""
    write_tree(fw.folder, {"job.py": script})
    enter, peaks = cgroup("memory"), []
    for output in ("> output", "| cat"):
        command = f"exec {BINARY} run --interval 200ms -- {sys.executable} -S job.py {output}"
        assert fw.spawn(["sh", "-c", command], preexec_fn=enter).wait() == 0
        (worker,) = fw.json("report")["workers"]
        peaks.append((worker["memory_peak_is_lower_bound"], worker["memory_peak_bytes"]))
    if fw.series("memory_ceiling")[0]["max"] > 190 * MIB:
        pytest.skip("the temporary folder is in memory")
    assert peaks == [(False, pytest.approx(143 * MIB, rel=0.04)), (True, pytest.approx(143 * MIB, rel=0.04))]
