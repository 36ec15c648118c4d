"""GPUs' numbers under a real Slurm without accounting. slurmd itself says which file each number is."""

import re
import subprocess
from types import SimpleNamespace

import pytest
from cluster_mail import MAIL, start_mail_sink
from harness import ROOT, wait_for
from servers import QUIET, Cluster

MINORS = [4, 5, 2, 3, 0, 1]  # Of the cards, by the bus.
DRIVER = "gpus=6\nutilization=0\ngpm=0\n" + "".join(f"{i}.minor={m}\n" for i, m in enumerate(MINORS))
FILES = "Name=gpu File={dev}/nvidia"

# gres.conf, whether the detected GPUs have Links, and the minor number of each of Slurm's GPUs.
# Slurm 22.05 has no AutoDetect=nvidia, and Debian's has no NVML. Its fake_gpus.conf stands in for what they
# find, and is merged and sorted by the same code.
SETUPS = {
    "subset": (FILES + "[2-5]", None, [2, 3, 4, 5]),
    "lines out of order": (f"{FILES}[4-5]\n{FILES}[0-1]", None, [4, 5, 0, 1]),
    "nvml": ("AutoDetect=nvml", True, [2, 3, 0, 1]),
    "nvidia": ("AutoDetect=nvidia", False, [0, 1, 2, 3]),
    "per node": (f"NodeName=gpu001 {FILES}[0-3]\nNodeName=gpu002 AutoDetect=nvml", None, [0, 1, 2, 3]),
    "Include": ("Include more-gres.conf", True, [2, 3, 0, 1]),
}


@pytest.fixture(scope="module")
def cluster():
    cluster = Cluster(SimpleNamespace(socket=""))
    try:
        cluster.driver.write_text(DRIVER)
        cluster.wait_until_up()
        for minor, device in ((4, "random"), (5, "tty")):
            (cluster.folder / f"nvidia{minor}").symlink_to(f"/dev/{device}")
        (cluster.folder / "more-gres.conf").write_text("AutoDetect=nvml\n")
        cluster.start_agent()
        yield cluster
    finally:
        cluster.remove()


def restart(cluster, daemon, *options):
    pid_file = cluster.folder / f"{daemon}.pid"
    old = pid_file.read_text().strip()
    cluster("sh", "-c", f"kill {old}; while [ -e /proc/{old}/exe ]; do sleep 0.05; done")
    pid_file.unlink(missing_ok=True)
    cluster("sh", "-c", '"$@" >/dev/null 2>&1 &', "sh", daemon, "-D", *options)
    wait_for(lambda: pid_file.exists() and pid_file.read_text())


def set_up(cluster, gres, has_links=None, *options):
    cluster("scancel", "-u", "nobody")
    wait_for(lambda: not cluster("squeue", "-h"))
    (cluster.folder / "gres.conf").write_text(gres.format(dev=cluster.folder) + "\n")
    detected = cluster.folder / "fake_gpus.conf"
    detected.unlink(missing_ok=True)
    if has_links is not None:
        links = [
            ",".join("-1" if i == j else "0" for j in range(6)) if has_links else "(null)" for i in range(6)
        ]
        detected.write_text(
            "".join(f"h100|16|0-15|{links[i]}|{cluster.folder}/nvidia{m}\n" for i, m in enumerate(MINORS))
        )
    restart(cluster, "slurmd", "-N", "gpu001", *options)


def slurmds_list(cluster):
    said = cluster("sh", "-c", "slurmd -N gpu001 -G 2>&1")
    ranges = re.findall(r"Gres Name=gpu .* File=\S+/nvidia\[?(\d)-?(\d)?", said)
    return [minor for first, last in ranges for minor in range(int(first), int(last or first) + 1)]


def recorded(cluster, job):
    jobs = cluster.json("list")["jobs"]
    return any(one["slurm_id"] == job for one in jobs) and cluster.json("report", job)["gpus"]


def minors_of_four_jobs(cluster):
    jobs = [cluster.submit("sleep 600", "--gres=gpu:1", "--mem=10M") for _ in range(4)]
    minors = {}
    for job in jobs:
        (gpu,) = wait_for(lambda job=job: recorded(cluster, job), 60)
        assert gpu["attribution"] == "allocated"
        minors[re.search(r"IDX:(\d)", cluster("scontrol", "-d", "show", "job", job))[1]] = MINORS[
            int(gpu["gpu"])
        ]
    return [minors[number] for number in "0123"]


@pytest.mark.parametrize("name", SETUPS)
def test_each_job_gets_the_gpu_that_slurmd_gave_it(cluster, name):
    gres, has_links, expected = SETUPS[name]
    set_up(cluster, gres, has_links)
    cluster.stop_agent()
    cluster.start_agent()
    assert (slurmds_list(cluster), minors_of_four_jobs(cluster)) == (expected, expected)


def test_without_gpus_in_slurms_accounts_doctor_says_so_and_nothing_is_cancelled(cluster):
    set_up(cluster, FILES + "[2-5]")
    start_mail_sink(cluster)
    cluster.driver.write_text(DRIVER + "2.utilization=95\n")
    cluster.configure(MAIL + '[idle]\nwarn_after = "1s"\ncancel_after = "2s"\ncancel = true\n')
    busy, idle = (cluster.submit("sleep 600", "--gres=gpu:1", "--mem=10M") for _ in range(2))

    def outcomes():
        rows = cluster.json("idle")["rows"]
        assert f"testbed-{busy}" not in [row["job"] for row in rows]
        return [row["detail"] for row in rows if row["action"] == "spared"]

    assert "AccountingStorageTRES" in wait_for(outcomes, 60)[0]
    assert cluster("squeue", "-h", "-t", "R", "-S", "i", "-o", "%A").split() == [busy, idle]
    checks = {check["id"]: check for check in cluster.json("doctor")["checks"]}
    assert checks["slurm_tres"]["fix"] == "Add gres/gpu to AccountingStorageTRES."
    assert "are nvidia2, nvidia3, nvidia4, nvidia5." in checks["slurm_gpus"]["detail"]


def test_the_shipped_lines_keep_a_sites_prolog_flags(cluster):
    site = (
        (cluster.folder / "slurm.conf").read_text().replace("PrologFlags=Alloc", "PrologFlags=Alloc,Serial")
    )
    shipped = (ROOT / "deploy/slurm/slurm.conf").read_text().replace("/etc/flopwatch", str(cluster.folder))
    (cluster.folder / "slurm.conf").write_text(site + shipped.replace(".sh", ""))
    cluster("scontrol", "reconfigure")
    assert re.search(r"PrologFlags += Alloc,Serial", cluster("scontrol", "show", "config"))


def test_configless_and_shards(cluster):
    path = cluster.folder / "slurm.conf"
    text = (
        path.read_text().replace("GresTypes=gpu", "GresTypes=gpu,shard").replace("=gpu:4", "=gpu:4,shard:16")
    )
    # slurmd links its copy from /run/slurm, which is kept to the cluster's own namespace.
    cluster("mount", "-t", "tmpfs", "run", "/run")
    cluster("mkdir", "/run/munge", "/run/slurm")
    cluster("ln", "-s", cluster.folder / "munge.socket", "/run/munge/munge.socket.2")
    cluster("scancel", "-u", "nobody")
    wait_for(lambda: not cluster("squeue", "-h"))
    path.write_text(text + "SlurmctldParameters=enable_configless\n")
    (cluster.folder / "gres.conf").write_text(FILES.format(dev=cluster.folder) + "[2-5]\n")
    restart(cluster, "slurmctld")
    wait_for(
        lambda: subprocess.run(cluster.inside(["sinfo"], None), env=cluster.env, **QUIET).returncode == 0
    )
    # The file beside the agent's slurm.conf is not the one that slurmd has.
    set_up(cluster, FILES + "[2-5]", None, "--conf-server", "127.0.0.1")
    (cluster.folder / "gres.conf").write_text(FILES.format(dev=cluster.folder) + "[0-3]\n")
    assert minors_of_four_jobs(cluster) == [2, 3, 4, 5]

    cluster("scancel", "-u", "nobody")
    job = cluster.submit("sleep 600", "--gres=shard:1", "--mem=10M")
    wait_for(
        lambda: [(gpu["gpu"], gpu["share"]) for gpu in recorded(cluster, job) or []] == [("2", 0.25)], 60
    )
