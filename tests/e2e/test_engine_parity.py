"""One real agent that writes to a folder and to an engine, and is scraped. Each must tell the same."""

import contextlib
import getpass
import signal
import sqlite3
import time

import pytest
from engines import Engine, configure
from fake_node import Node
from harness import wait_for
from servers import free_port
from test_cluster_now import cluster, gpus, later

HOUR = 3600
IN_JOB_7 = {"SLURM_JOB_ID": "7", "SLURM_CLUSTER_NAME": "della", "SLURMD_NODENAME": "n1"}


@pytest.fixture
def connect(fw, driver):
    """Starts the agent, and gives its node and an engine that is "written" to or "scrapes"."""
    engines = []

    def connect(*ways, kind="prometheus"):
        address = f"127.0.0.1:{free_port()}"
        engine = Engine(kind, fw.folder / "engine", scrapes=[address] if "scrapes" in ways else [])
        engines.append(engine)
        node = Node(fw)
        written = ["--remote-write", f"http://{engine.address}/api/v1/write"] if "written" in ways else []
        node.start(*written, listen=address)
        if "scrapes" in ways:
            wait_for(lambda: engine.query("flopwatch_gpu_info"), 60)
        return node, engine

    yield connect
    for engine in engines:
        engine.stop()


def series_of(engine, selector, count=1):
    def found():
        engine.settle()
        answer = [one["metric"] for one in engine.query(f"last_over_time({selector}[1m])")]
        return len(answer) >= count and answer

    return wait_for(found)


@pytest.mark.parametrize("kind", ["prometheus", "victoria"])
def test_idleness_is_followed_back_to_the_last_work_or_the_jobs_start(fw, driver, connect, kind):
    # For each GPU: how long it has been idle, and how much less may be shown.
    idle = [(1800, 60), (3 * HOUR, 600), (40 * HOUR, 2 * HOUR), (70 * HOUR, 1), (1800, 120)]
    driver.set("gpus=5", "utilization=0", "gpm=0")
    node, engine = connect("written", kind=kind)
    usual = dict(fw.env)
    fw.env.update(later(fw, -70 * HOUR))
    node.begin(8, GPUS="0,1,2,3,4")
    fw.env = usual
    node.wait_for_jobs(1)
    ages = [*range(80 * HOUR, 120, -30), *(tenths / 10 for tenths in range(1200, 0, -2))]
    for labels in series_of(engine, "flopwatch_gpu_utilization_ratio", 5):
        worked = idle[int(labels["gpu"])][0] if labels["gpu"] != "3" else ages[0]
        labels.pop("__name__", None)
        # Up to the agent's first sample, with no gap.
        first = engine.query(f"flopwatch_gpu_utilization_ratio{{gpu='{labels['gpu']}'}}[5m]")[0]["values"][0][
            0
        ]
        points = [(first - age, float(age > worked)) for age in ages]
        if labels["gpu"] == "4":  # Its work ended while the agent was down.
            points = [point for point in points if not 1800 < first - point[0] < 2400]
        engine.write([("flopwatch_gpu_utilization_ratio", labels, points)], settle=False)
    series_of(engine, "flopwatch_gpu_job_info", 5)
    engine.settle()
    shown = [first - since for since in gpus(cluster(fw, "--store", engine.store), "since")]
    assert all(true - error - 35 < one < true + 35 for one, (true, error) in zip(shown, idle)), shown


def test_a_wrapped_step_is_only_a_part_of_a_scraped_job(fw, driver, connect):
    driver.set("gpus=4", "gpm=0")
    node, engine = connect("scrapes")
    node.begin(7, GPUS="0,1,2,3", USER=getpass.getuser(), UID=fw.folder.stat().st_uid)
    series_of(engine, "flopwatch_gpu_job_info", 4)
    fw("run", "--store", engine.store, "--gpus", "0", "--tag", "step", "--", "true", env=IN_JOB_7)
    (job,) = fw.json("list", "--store", engine.store)["jobs"]
    assert (job["state"], job["gpus"], job["tags"]) == ("running", 4, ["step"])


def test_what_an_engine_hears_twice_counts_once(fw, driver, connect):
    driver.set("gpus=2", "gpm=0")
    node, engine = connect("written", "scrapes")
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("1.xids=79")
    wrapper = fw.start("--gpus", "0", "--store", engine.store, env=IN_JOB_7)
    series_of(engine, "flopwatch_gpu_job_info", 3)
    series_of(engine, "flopwatch_agent_alert_timestamp_seconds", 2)
    answer, in_folder = cluster(fw, "--store", engine.store), cluster(fw)
    assert (gpus(answer, "holders"), len(answer["alerts"])) == ([1, 0], 1)
    assert gpus(answer, "since")[0] == pytest.approx(gpus(in_folder, "since")[0], abs=0.01)
    fw.finish(wrapper)


def test_slices_are_gone_once_mig_is_off(fw, driver, connect):
    def units():
        return sorted(one["metric"].get("mig", "board") for one in engine.query("flopwatch_gpu_info"))

    driver.set("gpus=1", "gpm=0", "0.slices=1 2")
    node, engine = connect("written")
    wait_for(lambda: units() == ["1", "2"])
    node.agent.send_signal(signal.SIGUSR1)
    wait_for(lambda: engine.query("flopwatch_event{kind='driver_released'}"))
    driver.script.write_text("gpus=1\ngpm=0\n")
    node.agent.send_signal(signal.SIGUSR2)
    wait_for(lambda: units() == ["board"])
    wait_for(lambda: gpus(cluster(fw, "--store", engine.store), "gpu") == ["0"])


@pytest.mark.parametrize(("minutes", "state"), [(58, "sick"), (62, "free")])
def test_a_scraped_event_is_dated_when_it_was_first_shown(fw, driver, connect, minutes, state):
    driver.set("gpus=1", "utilization=0", "gpm=0")
    node, engine = connect("scrapes")
    (gpu,) = series_of(engine, "flopwatch_gpu_info")
    labels = {name: gpu[name] for name in ("node", "gpu", "uuid")} | {
        "kind": "xid",
        "code": 79,
        "class": "hardware",
    }
    first = time.time() - minutes * 60
    engine.write([("flopwatch_event", labels, [(first + seconds, 1) for seconds in range(0, 300, 10)])])
    assert gpus(cluster(fw, "--store", engine.store)) == [state]


def ledger_rows(fw, engine, query, **options):
    fw("usage", "--store", engine.store, "--ledger", "ledger.sqlite", **options)
    with contextlib.closing(sqlite3.connect(fw.folder / "ledger.sqlite")) as ledger:
        return ledger.execute(query).fetchall()


def test_a_scraped_job_has_its_cluster_reservation_and_share(fw, driver, connect):
    driver.set("gpus=4", "gpm=0")
    said = """JobId=$4 JobName=shared
   UserId=ada(1500) GroupId=ada(1500) MCS_label=N/A
   JobState=RUNNING Restarts=0 ExitCode=0:0
   NodeList=n1
     Nodes=n1 CPU_IDs=0-3 Mem=1024 GRES=shard:1(0/4,1/4,0/4,0/4)"""
    fw.install_tool("scontrol", f'[ "$3" = job ] && echo "{said}"')
    node, engine = connect("scrapes")
    node.begin(7, GPUS="1", RESERVATION="course")
    series_of(engine, "flopwatch_gpu_job_info{share='0.25'}")
    (job,) = fw.json("list", "--store", engine.store)["jobs"]
    assert (job["cluster"], job["reservation"]) == ("della", "course")
    # Without its cluster, it would be billed beside Slurm's own row.
    assert ledger_rows(fw, engine, "SELECT slurm_id, device_share FROM job_usage") == [("della-7", 0.25)]


def test_a_scraped_job_that_is_requeued_gives_up_its_first_gpu(fw, driver, connect):
    driver.set("gpus=2", "gpm=0")
    node, engine = connect("scrapes")
    node.begin(7, GPUS="0")
    series_of(engine, "flopwatch_gpu_job_info")
    node.end(7)
    node.wait_for_jobs(0)
    node.begin(7, GPUS="1", RESTART_COUNT=1)
    wait_for(lambda: engine.query("count_over_time(flopwatch_gpu_job_info{gpu='1'}[1m]) > 5"))
    report = fw.json("report", 7, "--store", engine.store)
    assert report["totals"]["gpu_hours"] * HOUR < 1.1 * report["job"]["duration_seconds"]


def test_an_xid_is_not_blamed_on_the_scraped_job_before(fw, driver, connect):
    driver.set("gpus=1", "gpm=0")
    node, engine = connect("scrapes")
    node.begin(7, GPUS="0")
    series_of(engine, "flopwatch_gpu_job_info")
    node.end(7)
    node.wait_for_jobs(0)
    node.begin(8, GPUS="0", USER="bob", UID=1501)
    series_of(engine, "flopwatch_gpu_job_info", 2)
    driver.set("0.xids=13")
    series_of(engine, "flopwatch_event{kind='xid'}")
    assert [one["user"] for one in fw.json("alerts", "--store", engine.store)["alerts"]] == ["bob"]


@pytest.mark.parametrize("way", ["written", "scrapes"])
def test_a_fault_makes_one_suspect_whether_or_not_a_job_met_it(fw, driver, connect, way):
    driver.set("gpus=2", "gpm=0")
    node, engine = connect(way)
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("0.xids=48", "1.xids=79")
    series_of(engine, "flopwatch_event{kind='xid',job_id=''}", 2)
    node.stop()
    options = ("--store", engine.store, "--ledger", "ledger.sqlite")
    (suspect,) = fw.json("suspects", *options, env=later(fw, 50 * HOUR))["suspects"]
    assert sorted(one["code"] for one in suspect["evidence"] if one["kind"] == "xid") == [48, 79]


def test_a_job_may_have_one_node_that_writes_and_one_that_is_scraped(fw, driver, connect):
    driver.set("gpus=2", "gpm=0")
    scraped, engine = connect("scrapes")
    writing = Node(fw, "n2")
    writing.start("--remote-write", f"http://{engine.address}/api/v1/write")
    for node in (scraped, writing):
        node.begin(7, GPUS="0,1")
    series_of(engine, "flopwatch_gpu_job_info", 4)
    (job,) = fw.json("list", "--store", engine.store)["jobs"]
    assert (job["gpus"], job["nodes"]) == (4, ["n1", "n2"])


def test_two_clusters_of_one_engine_share_a_ledger(fw, driver, connect):
    driver.set("gpus=1", "gpm=0")
    configure(fw, '[prometheus]\nlabels = {cluster = "della"}')
    node, engine = connect("written")
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    node.end(7)
    series_of(engine, "flopwatch_record{type='end',job_id='della-7'}")
    for name, jobs in (("tiger", []), ("della", [("della-7",)])):
        configure(fw, f'[prometheus]\nlabels = {{cluster = "{name}"}}')
        assert ledger_rows(fw, engine, "SELECT id FROM job_usage", env=later(fw, 2 * HOUR)) == jobs
