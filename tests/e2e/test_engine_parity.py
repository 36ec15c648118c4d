"""One real agent that writes to a folder and to an engine, and is scraped. Each must tell the same."""

import getpass
import signal
import time

import pytest
from engines import Engine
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
    idle = [(1800, 60), (3 * HOUR, 600), (40 * HOUR, 2 * HOUR), (70 * HOUR, 1)]
    driver.set("gpus=4", "utilization=0", "gpm=0")
    node, engine = connect("written", kind=kind)
    usual = dict(fw.env)
    fw.env.update(later(fw, -70 * HOUR))
    node.begin(8, GPUS="0,1,2,3")
    fw.env = usual
    node.wait_for_jobs(1)
    ages = [*range(80 * HOUR, 120, -30), *(tenths / 10 for tenths in range(1200, 0, -2))]
    for labels in series_of(engine, "flopwatch_gpu_utilization_ratio", 4):
        worked = idle[int(labels["gpu"])][0] if labels["gpu"] != "3" else ages[0]
        labels.pop("__name__", None)
        # Up to the agent's first sample, with no gap.
        first = engine.query(f"flopwatch_gpu_utilization_ratio{{gpu='{labels['gpu']}'}}[5m]")[0]["values"][0][
            0
        ]
        points = [(first - age, float(age > worked)) for age in ages]
        engine.write([("flopwatch_gpu_utilization_ratio", labels, points)], settle=False)
    series_of(engine, "flopwatch_gpu_job_info", 4)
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
