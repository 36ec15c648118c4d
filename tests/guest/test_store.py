"""The store on NFS, when it is late, hangs, or has no POSIX ACLs."""

from cluster import WORK
from harness import one_line
from operator_steps import STORE

HEARTBEAT = "/var/lib/flopwatch/agent/lock"


def test_an_agent_starts_and_records_while_the_server_hangs(cluster):
    sh = cluster.machine
    sh("systemctl stop flopwatch-agent flopwatch-sync.timer flopwatch-sync.service nfs-server")
    try:
        sh("sleep 2; touch /tmp/stopped; systemctl start flopwatch-agent")
        job = cluster.submit("alice", "--gres=gpu:1", f"{WORK} --cpu-seconds 20 --gpu-percent 50")
        cluster.wait_for_end(job)
        sh(f"test {HEARTBEAT} -nt /tmp/stopped")
    finally:
        sh("systemctl start nfs-server")
    assert cluster.report(job, "alice")["gpus"][0]["metrics"]["gpu_utilization"]["max"] == 0.5


def test_an_agent_that_boots_before_the_mount_writes_nothing_under_it(cluster):
    sh = cluster.machine
    # This node has never seen the store, and the bare mount point has a folder of its name.
    sh(f"systemctl stop flopwatch-agent; umount /shared; mkdir {STORE}; rm -r /var/lib/flopwatch/agent/spool")
    sh.reboot()
    job = cluster.submit("bob", "--gres=gpu:1", f"{WORK} --cpu-seconds 20 --gpu-percent 60")
    cluster.wait_for_end(job)
    try:
        assert sh("systemctl is-active flopwatch-agent") == "active"
        assert sh(f"find {STORE} -mindepth 1") == ""
        assert "mounted" in sh("journalctl -b -u flopwatch-agent")
        assert cluster.checks()["slurm_store"]["status"] != "ok"
    finally:
        cluster.mount()
    assert cluster.report(job, "bob")["gpus"][0]["metrics"]["gpu_utilization"]["max"] == 0.6
    assert sh("systemctl show --value -p NRestarts flopwatch-agent") == "0"


def test_without_acls_a_job_stays_private_and_its_user_is_told_why(cluster):
    sh = cluster.machine
    sh("systemctl stop flopwatch-agent flopwatch-sync.timer flopwatch-sync.service; umount /shared")
    sh(f"rm -r /srv{STORE}/jobs/*")
    cluster.mount(version=4.2)
    sh("systemctl start flopwatch-agent")
    job = cluster.submit("alice", "--gres=gpu:1", "sleep 15")
    assert cluster.report(job, "root")["job"]["user"] == "alice"
    recording = sh(f"ls {STORE}/jobs/alice/*/guest-{job}/*.fwr")
    assert sh.run(f"cat {recording}", "bob").status != 0
    said = sh.run(f"flopwatch report {job}", "alice")
    assert "did not record" not in one_line(said.out + said.err)
    assert "serve" in said.out + said.err
