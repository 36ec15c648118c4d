"""The five steps of docs/slurm.md, and the shipped units."""

from cluster import STEPS
from operator_steps import STORE, paragraph

SYNC_RESULT = "systemctl show --value -p Result flopwatch-sync.service"


def test_the_guest_is_a_real_node(cluster):
    sh = cluster.machine
    assert sh("cat /proc/1/comm") == "systemd"
    assert sh("stat -f -c %T /sys/fs/cgroup") == "cgroup2fs"
    assert sh("cat /proc/sys/kernel/yama/ptrace_scope") == "1"
    assert sh("ls /sys/class/net") == "lo"
    assert sh(f"stat -f -c %T {STORE}") == "nfs"


def test_doctor_passes_each_step_once_it_is_done(cluster):
    assert cluster.done_by_step == [STEPS[:done] for done in range(len(STEPS) + 1)]


def test_doctor_finds_no_fault_for_a_user(cluster):
    assert [check for check in cluster.checks("bob").values() if check["status"] == "fault"] == []


def test_the_sites_own_prolog_flags_stay(cluster):
    assert cluster.machine("scontrol show config | grep ^PrologFlags").split()[-1] == "Alloc,Contain"


def test_the_first_job_is_reported(cluster):
    report = cluster.report(cluster.first_job, "root")
    assert (report["job"]["state"], report["verdict"]["state"]) == ("succeeded", "idle")
    assert len(report["gpus"]) == 1


def test_the_timer_fills_the_ledger(cluster):
    sh = cluster.machine
    sh.wait_for("journalctl -u flopwatch-sync.service | grep -E 'Finished|Failed'")
    assert sh(SYNC_RESULT) == "success"
    assert "Took" in sh("journalctl -u flopwatch-sync.service")
    assert sh(f"find {STORE} -name '*.lock'") == ""


def test_a_jobs_end_starts_a_sync(cluster):
    sh = cluster.machine
    cluster.operator.follow(paragraph("For a sync within seconds"))
    sh("systemctl stop flopwatch-sync.timer")
    sh.wait_for("! systemctl show --value -p ActiveState flopwatch-sync.service | grep activating")
    count_syncs = "journalctl -u flopwatch-sync.service | grep -c Finished"
    syncs = int(sh.run(count_syncs).out)

    job = cluster.submit("bob", "--gres=gpu:1", "sleep 15")
    sh.wait_for(f"test $({count_syncs}) -gt {syncs} || {SYNC_RESULT} | grep -v success")
    assert sh(SYNC_RESULT) == "success"
    # Only the ledger is asked for this.
    assert cluster.json("usage --by user")["totals"]["jobs"] >= int(job)
    sh("systemctl disable --now flopwatch-sync.path")


def test_the_agents_unit_may_make_the_drivers_device_files(cluster):
    """NVIDIA's library does this for its first user after a boot, with the site's mode and group."""
    sh = cluster.machine
    folder = "/run/systemd/system/flopwatch-agent.service.d"
    make = "cd /dev; mknod nvidiactl c 195 255 && chmod 660 nvidiactl && chgrp video nvidiactl"
    sh(f"mkdir {folder}; printf \"[Service]\\nExecStartPre=-sh -c '{make}'\\n\" >{folder}/driver.conf")
    sh(f"systemctl daemon-reload; systemctl restart flopwatch-agent; rm -r {folder}; systemctl daemon-reload")
    assert sh("stat -c '%F %G' /dev/nvidiactl") == "character special file video"
