"""Draining, under a real Slurm and a real Kubernetes API server."""

import json
import time

import pytest
from harness import BUILD, ROOT, wait_for
from kubernetes import CHART
from servers import Cluster


@pytest.fixture(scope="module")
def cluster(mariadb):
    cluster = Cluster(mariadb)
    try:
        cluster.wait_until_up()
        yield cluster
    finally:
        cluster.remove()


def reason(cluster):
    state, _, why = cluster("sinfo", "-hN", "-o", "%T|%E").splitlines()[0].partition("|")
    return why if "drain" in state else None


def audit(folder):
    trail = folder / "audit.jsonl"
    return [json.loads(line)["action"] for line in trail.read_text().splitlines()] if trail.exists() else []


def health(cluster, *words, status):
    driver = [f"LD_LIBRARY_PATH={BUILD}/tests/fake-nvml", f"FAKE_NVML_SCRIPT={cluster.driver}"]
    return cluster("env", *driver, cluster.binary, "health", *words, status=status)


def test_xid_79_drains_the_node_once_and_xid_13_does_not(cluster):
    cluster.driver.write_text("gpus=4\n")
    cluster.configure("[drain]\nenabled = true")
    cluster.start_agent()
    job = cluster.submit("sleep 600", "--gres=gpu:1", user=None)
    wait_for(lambda: any(one["gpus"] for one in cluster.json("list")["jobs"]))
    cluster.driver.write_text("gpus=4\n0.xids=13\n")
    wait_for(lambda: cluster.json("report", job)["events"])
    assert reason(cluster) is None and audit(cluster.folder / "agent") == []

    cluster.driver.write_text("gpus=4\n0.xids=13 79 79\n1.xids=79\n")
    assert "Xid 79" in wait_for(lambda: reason(cluster)) and reason(cluster).startswith("flopwatch: GPU")
    wait_for(lambda: len(cluster.json("report", job)["events"]) == 3)
    assert cluster("squeue", "-h", "-o", "%T").strip() == "RUNNING"
    (node,) = cluster.json("top", "--cluster")["nodes"]
    assert (node["state"], node["reason"], len(node["gpus"])) == ("drained", reason(cluster), 4)
    assert node["partitions"] == sorted(cluster("sinfo", "-h", "-o", "%R").split())
    cluster.stop_agent()
    assert audit(cluster.folder / "agent") == ["drain"]
    assert cluster.flopwatch("suspects", "--hostlist") == "gpu001\n"

    cluster.driver.write_text("gpus=4\nutilization=0\nmemory_mib=0\n")
    health(cluster, "--diag", "3", status=1)
    cluster("scancel", job)
    assert "was resumed" in health(cluster, "--resume", status=0)
    cluster.start_agent()
    cluster.stop_agent()
    assert reason(cluster) is None


def test_a_dead_driver_drains_within_the_cap_and_a_first_watch_leaves_a_resumed_node(cluster):
    def watch(state, *words):
        command = (cluster.binary, "alerts", "--once", "--state-dir", state, *words)
        return cluster("sh", "-c", '"$@" 2>&1', "-", *command)

    cluster.driver.write_text("gpus=4\n")
    cluster.configure('[alerts]\nstep = "500ms"\n[drain]\nenabled = true\nmax_nodes = 0')
    cluster.start_agent()
    cluster.driver.write_text("gpus=4\n2.fail=hang\n")
    wait_for(lambda: audit(cluster.folder / "agent")[-1:] == ["drain_refused"])
    assert reason(cluster) is None

    cluster.configure('[alerts]\nstep = "2s"\n[drain]\nenabled = true')
    wait_for(lambda: "would be drained" in watch("preview", "--dry-run"))
    assert reason(cluster) is None and not (cluster.work / "preview").exists()
    assert "was drained" in watch("first")
    assert reason(cluster) == "flopwatch: GPU 2: The driver does not answer."
    cluster("scontrol", "update", "NodeName=gpu001", "State=RESUME")
    assert "left as it is" in watch("second") and reason(cluster) is None
    cluster.stop_agent()


def test_a_first_watch_knows_from_accounting_that_a_node_was_mended_by_hand(cluster):
    cluster.driver.write_text("gpus=4\n")
    cluster.configure()
    cluster.start_agent()
    cluster.driver.write_text("gpus=4\n3.xids=48\n")
    wait_for(lambda: any(one["labels"].get("code") == "48" for one in cluster.json("alerts")["alerts"]))
    cluster.stop_agent()
    time.sleep(1)  # Accounting has whole seconds.
    cluster("scontrol", "update", "NodeName=gpu001", "State=DRAIN", "Reason=by hand")
    cluster("scontrol", "update", "NodeName=gpu001", "State=RESUME")
    events = ("sacctmgr", "-nP", "show", "event", "Start=now-1hour", "Format=Reason,End")
    wait_for(lambda: "by hand|2" in cluster(*events))
    cluster.configure("[drain]\nenabled = true")
    assert "xid_hardware" in cluster.flopwatch("alerts", "--once", "--state-dir", "third")
    assert reason(cluster) is None


def test_a_fault_that_comes_back_after_a_resume_drains_again(cluster):
    cluster.driver.write_text("gpus=4\n")
    cluster.configure("[drain]\nenabled = true")
    cluster.start_agent()
    cluster.driver.write_text("gpus=4\n2.xids=64\n")
    assert "Xid 64" in wait_for(lambda: reason(cluster))
    cluster("scontrol", "update", "nodename=gpu001", "state=resume")
    cluster.driver.write_text("gpus=4\n2.xids=64 13 64\n")
    assert "Xid 64" in wait_for(lambda: reason(cluster))
    cluster.stop_agent()
    cluster.driver.write_text("gpus=4\n")
    cluster("scontrol", "update", "nodename=gpu001", "state=resume")


def test_the_dry_run_the_cap_and_another_persons_drain(cluster):
    cluster.driver.write_text("gpus=4\nfield4=2\n")
    cluster.configure()
    health(cluster, status=3)
    assert "dry run" in health(cluster, "--drain", "--dry-run", status=3)
    cluster.configure("[drain]\nmax_nodes = 0")
    assert "max_nodes" in health(cluster, "--drain", status=3)
    assert reason(cluster) is None
    assert audit(cluster.folder / "agent")[-1:] == ["drain_refused"]
    assert "drain_dry_run" not in audit(cluster.folder / "agent")

    cluster.configure()
    cluster("scontrol", "update", "NodeName=gpu001", "State=DRAIN", "Reason=new fan")
    health(cluster, "--drain", status=3)
    cluster.driver.write_text("gpus=4\n")
    assert "someone else" in health(cluster, "--resume", status=0)
    assert reason(cluster) == "new fan"


def test_a_drain_is_seen_behind_a_request_to_reboot(cluster):
    with (cluster.folder / "slurm.conf").open("a") as settings:
        settings.write("RebootProgram=/bin/true\n")
    cluster("scontrol", "reconfigure")
    cluster("scontrol", "update", "NodeName=gpu001", "State=DRAIN", "Reason=new fan")
    cluster("scontrol", "reboot", "gpu001")
    wait_for(lambda: cluster("sinfo", "-hN", "-o", "%T").startswith("reboot"))
    cluster.driver.write_text("gpus=4\nfield4=2\n")
    cluster.configure()
    assert "out of service already (new fan" in health(cluster, "--drain", status=3)


def test_the_weekly_script_queues_a_job_for_the_whole_node(cluster):
    partition = cluster("sinfo", "-h", "-o", "%R").split()[0]
    cluster("sh", ROOT / "deploy/slurm/weekly-diagnostic.sh", partition)
    assert cluster("squeue", "-h", "-n", "flopwatch-diagnostic", "-o", "%n %b").split() == [
        "gpu001",
        "gres:gpu:4",
    ]


def test_a_kubernetes_node_is_cordoned_with_the_charts_rights(fw, driver, api):
    for name in ("k1", "k2", "k3"):
        api("POST", "/api/v1/nodes", {"metadata": {"name": name}, "spec": {"unschedulable": name == "k3"}})
    (fw.folder / "token").write_text(api.agent_token("drain"))
    settings = f'api_server = "{api.address}"\ntoken_file = "token"\nca_file = "{api.ca}"'
    (fw.folder / "k.toml").write_text(
        f'agent.scheduler = "kubernetes"\ndrain.max_nodes = 1\n[kubernetes]\n{settings}'
    )

    def check(node, *words, status=3):
        return fw(
            "--config", "k.toml", "health", "--state-dir", "state", "--node", node, *words, status=status
        )

    def is_cordoned(name):
        return api("GET", f"/api/v1/nodes/{name}")["spec"].get("unschedulable", False)

    driver.set("xids=79")
    assert "403" in check("k1", "--drain").stderr
    api.helm("upgrade", "fw", CHART, "--set", "drain.enabled=true")
    try:
        wait_for(lambda: "was drained" in check("k1", "--drain").stdout)
        assert (
            "Xid 79" in api("GET", "/api/v1/nodes/k1")["metadata"]["annotations"]["flopwatch/cordon-reason"]
        )
        assert "max_nodes" in check("k2", "--drain").stdout
        assert (is_cordoned("k1"), is_cordoned("k2")) == (True, False)
        driver.set("xids=")
        for node in ("k1", "k3"):
            check(node, "--resume", status=0)
        assert (is_cordoned("k1"), is_cordoned("k3")) == (False, True)
    finally:
        api.helm("upgrade", "fw", CHART, "--set", "drain.enabled=false")
