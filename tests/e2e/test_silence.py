"""What does not answer raises an alert: from the agent, from `alerts --watch` and from the shipped rules."""

import contextlib
import json
import os
import re
import signal
import urllib.request

import pytest
import yaml
from engines import Engine, configure
from fake_node import Node
from harness import BINARY, BUILD, ROOT, wait_for, write_tree
from served import Server
from servers import QUIET, free_port, prometheus_tool

STEP = '[alerts]\nstep = "500ms"\n'
METER = "sys/class/hwmon/hwmon0"


class Pages:
    """What a webhook was told."""

    def __init__(self, hook):
        self.hook, self.settings = hook, f'{STEP}webhook = "{hook.address}/own"\n'

    def of(self, rule, status="firing"):
        told = [body for body in self.hook.bodies("/own") if body["status"] == status]
        return [one for body in told for one in body["alerts"] if one["rule"] == rule]

    def wait(self, rule, status="firing"):
        return wait_for(lambda: self.of(rule, status))[0]


@pytest.fixture
def pages(hook):
    return Pages(hook)


def start_watch(fw, settings):
    (fw.folder / "watch.toml").write_text(settings)
    return fw.spawn([BINARY, "--config", "watch.toml", "alerts", "--watch", "--state-dir", "watch"], **QUIET)


def stall_the_power_meter(node):
    """Opening a pipe waits for a writer."""
    write_tree(node.root, {f"{METER}/name": "power_meter"})
    os.mkfifo(node.root / METER / "power1_average")


def free_the_power_meter(node):
    meter = node.root / METER / "power1_average"
    pipe = meter.rename(meter.with_name("pipe"))
    meter.write_text("500000000\n")
    os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))


def fake_slurm(fw):
    fw.install_tool("sinfo", "echo 'n1|idle|none'")
    fw.install_tool("sacctmgr", "exit 1")
    fw.install_tool("scontrol", f'[ "$1" != update ] || echo "$@" >> {fw.folder}/updates')
    return fw.folder / "updates"


@pytest.mark.parametrize("teller", ["agent", "folder", "victoria"])
def test_outages_fire_and_resolve(fw, driver, pages, teller):
    with contextlib.ExitStack() as stack:
        if teller == "victoria":
            engine = Engine(teller, fw.folder / "engine")
            stack.callback(engine.stop)
            fw.env["FLOPWATCH_STORE"] = engine.store
        configure(fw, pages.settings if teller == "agent" else "")
        driver.set("gpus=3")
        node = Node(fw)
        stall_the_power_meter(node)
        node.start()
        if teller != "agent":
            start_watch(fw, pages.settings)
        driver.set("1.fail=hang", "2.fail=999")
        hung, failing = pages.wait("driver_hung"), pages.wait("driver_failing")
        assert (hung["severity"], hung["node"], hung["gpu"], failing["gpu"]) == ("critical", "n1", "1", "2")
        assert "power meter" in pages.wait("source_stalled")["message"]

        free_the_power_meter(node)
        driver.set("2.fail=")
        pages.wait("source_stalled", "resolved")
        pages.wait("driver_failing", "resolved")
        assert not pages.of("driver_hung", "resolved")
        node.stop(signal.SIGKILL)
        if teller != "agent":
            assert pages.wait("agent_silent")["node"] == "n1"
            assert not pages.of("driver_hung", "resolved")
        driver.set("1.fail=")
        node.start()
        pages.wait("driver_hung", "resolved")
        if teller != "agent":
            pages.wait("agent_silent", "resolved")
        assert len(pages.of("driver_hung")) == 1


@pytest.mark.parametrize("store", ["folder", "prometheus"])
def test_only_a_dead_agent_pages_and_not_for_ever_and_nothing_is_drained(fw, driver, store):
    with contextlib.ExitStack() as stack:
        if store == "prometheus":
            engine = Engine(store, fw.folder / "engine")
            stack.callback(engine.stop)
            fw.env["FLOPWATCH_STORE"] = engine.store
        updates = fake_slurm(fw)
        for name, how in (("stopped", signal.SIGTERM), ("n1", signal.SIGKILL)):
            node = Node(fw, name)
            node.start()
            node.wait_for_ticks()
            node.stop(how)
        configure(fw, STEP + "[drain]\nenabled = true")
        told = wait_for(lambda: fw("alerts", "--once").stdout)
        assert "[critical] agent_silent in node n1" in told and "stopped" not in told
        assert not updates.exists()
        (fw.folder / "clock").write_text(str(25 * 3600))
        later = {"LD_PRELOAD": str(BUILD / "tests/libfaults.so"), "FAULT_CLOCK": str(fw.folder / "clock")}
        assert re.search(r"\[resolved\] agent_silent .* retired", fw("alerts", "--once", env=later).stdout)
        assert fw.json("alerts", env=later)["alerts"] == []


@pytest.mark.parametrize("teller", ["agent", "watch"])
def test_an_absent_store_fires_alone_and_drains_nothing(fw, driver, pages, teller):
    updates = fake_slurm(fw)
    settings = pages.settings + "[drain]\nenabled = true"
    configure(fw, settings if teller == "agent" else "")
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    wait_for(fw.jobs)
    if teller == "watch":
        start_watch(fw, settings)
        wait_for(lambda: list(fw.folder.glob("watch/store-*")))
    away = fw.store.rename(fw.folder / "away")
    fw.store.mkdir()
    assert pages.wait("store_absent")["severity"] == "critical"
    away.rename(fw.store)
    pages.wait("store_absent", "resolved")
    assert not pages.of("agent_silent") and not updates.exists()


def test_a_store_that_hangs_and_an_engine_that_is_down(fw, pages):
    fw("run", "--id", "stuck", "--", "true")
    pipe = next(fw.store.rglob("stuck")) / "blocks-its-reader.fwr"
    os.mkfifo(pipe)
    start_watch(fw, pages.settings)
    down = f"prometheus+http://127.0.0.1:{free_port()}"
    assert "[critical] store_absent" in fw("--store", down, "alerts", "--once", status=1).stdout
    assert "does not answer" in pages.wait("store_absent")["message"]
    os.close(os.open(pipe.rename(fw.folder / "pipe"), os.O_WRONLY | os.O_NONBLOCK))
    pages.wait("store_absent", "resolved")


def test_a_wrapped_jobs_hung_driver(fw, driver):
    configure(fw, STEP)
    job = fw.start()
    fw.wait_for_samples("gpu_power", 2)
    driver.set("fail=hang")
    [alert] = wait_for(lambda: fw.json("alerts")["alerts"])
    assert (alert["rule"], alert["job"]) == ("driver_hung", fw.jobs()[0]["id"])
    assert "[critical] driver_hung in job" in fw.finish(job)
    assert fw.json("alerts")["alerts"] == []
    assert [one["rule"] for one in fw.json("alerts", "last")["alerts"]] == ["driver_hung"]


def test_the_page_shows_everyone_the_alerts_of_gpus_that_no_job_holds(fw, driver):
    driver.set("gpus=2")
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("xids=79", "temperature=95")
    rule = '[[alerts.rules]]\nname = "hot"\ncondition = "gpu_temperature.mean > 85"\nwindow = "500ms"\n'
    server = Server(
        fw, settings=f'{STEP}{rule}[serve]\nuser_header = "X-User"\ntrusted_proxies = ["127.0.0.1"]'
    )

    def shown(viewer):
        return sorted(
            (one["rule"], one["gpu"], one["user"]) for one in server.json("health", viewer)["alerts"]
        )

    free = [("hot", "1", None), ("xid_hardware", "1", None)]
    held = [("hot", "0", "ada"), ("xid_hardware", "0", "ada")]
    wait_for(lambda: len(shown("ada")) >= 4)
    assert set(shown("ada")) == {*free, *held} and shown("bob") == free


def test_a_first_watch_drains_for_a_fresh_fault_but_not_for_an_old_one(fw, driver):
    updates = fake_slurm(fw)
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("xids=79")
    wait_for(lambda: fw.json("alerts")["alerts"])
    node.stop()
    configure(fw, "drain.enabled = true")
    (fw.folder / "clock").write_text(str(30 * 60))
    later = {"LD_PRELOAD": str(BUILD / "tests/libfaults.so"), "FAULT_CLOCK": str(fw.folder / "clock")}
    assert "xid_hardware" in fw("alerts", "--once", "--state-dir", "late", env=later).stdout
    assert not updates.exists()
    for state in ("first", "second"):
        fw("alerts", "--once", "--state-dir", state)
        assert updates.read_text().count("State=DRAIN") == 1


@pytest.mark.parametrize("words", [("alerts", "--once"), ("health", "--drain", "--node", "n1")])
def test_a_dry_run_writes_nothing(fw, driver, pages, words):
    fake_slurm(fw)
    node = Node(fw)
    node.start()
    driver.set("xids=79")
    wait_for(lambda: node.value("flopwatch_gpu_xid_errors_total"))
    node.stop()
    configure(fw, pages.settings + "[drain]\nenabled = true")

    def files():
        return {path: path.stat().st_mtime_ns for path in fw.folder.rglob("*")}

    before = files()
    result = fw(*words, "--dry-run", status=None)
    assert "n1 would be drained" in result.stdout + result.stderr
    assert files() == before and not pages.hook.posts


def test_the_shipped_files_in_a_prometheus_that_scrapes_an_agent(fw, driver):
    driver.set("gpus=3")
    node = Node(fw)
    stall_the_power_meter(node)
    node.start()
    node.begin(7, GPUS="0")
    wait_for((fw.store / "nodes").exists)
    # As shipped, but for the address and the pace.
    settings = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    settings["scrape_configs"][0].update(
        scrape_interval="200ms", static_configs=[{"targets": [node.address]}]
    )
    rules = (ROOT / "deploy/prometheus/alerts.yml").read_text()
    rules = rules.replace("interval: 1m", "interval: 500ms").replace("for: 2m", "for: 1s")
    write_tree(fw.folder, {"prometheus.yml": json.dumps(settings), "alerts.yml": rules})
    address = f"127.0.0.1:{free_port()}"
    fw.spawn(
        [
            prometheus_tool("prometheus"),
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            f"--web.listen-address={address}",
        ],
        **QUIET,
    )

    def by_rules():
        with contextlib.suppress(OSError), urllib.request.urlopen(f"http://{address}/api/v1/alerts") as reply:
            alerts = [one["labels"] for one in json.load(reply)["data"]["alerts"] if one["state"] == "firing"]
            return {(one["alertname"], one["severity"], one.get("node")) for one in alerts}
        return set()

    def by_flopwatch():
        alerts = fw.json("--store", f"prometheus+http://{address}", "alerts")["alerts"]
        return {(one["rule"], one["severity"], one["node"]) for one in alerts}

    def expect(*more):
        wanted = {("driver_hung", "critical", "n1"), *more}
        wait_for(lambda: by_rules() == wanted)
        wait_for(lambda: by_flopwatch() == wanted)

    configure(fw, STEP)
    driver.set("1.fail=hang")
    away = fw.store.rename(fw.folder / "away")
    expect(("source_stalled", "warning", "n1"), ("store_absent", "critical", "n1"))
    away.rename(fw.store)
    free_the_power_meter(node)
    wait_for(lambda: node.samples("flopwatch_gpu_job_info"))
    driver.set("0.xids=79")
    expect(("xid_hardware", "critical", "n1"))
    alerts = fw.json("--store", f"prometheus+http://{address}", "alerts")["alerts"]
    assert [(one["user"], one["message"][:7]) for one in alerts if one["job"]] == [("ada", "Xid 79:")]
    node.stop(signal.SIGKILL)
    wait_for(lambda: ("agent_silent", "critical", "n1") in by_rules() & by_flopwatch())


def test_a_pause_on_purpose_is_no_outage_and_a_needed_reset_is_critical(fw, driver, pages):
    updates = fake_slurm(fw)
    configure(fw, pages.settings + "[drain]\nenabled = true")
    node = Node(fw)
    node.start()
    node.agent.send_signal(signal.SIGUSR1)
    wait_for(lambda: node.value("flopwatch_agent_driver_released"))
    driver.set("fail=999")
    node.wait_for_ticks(20)
    assert not pages.hook.posts and fw.json("alerts")["alerts"] == [] and not updates.exists()
    driver.set("fail=", "field230=2")
    node.agent.send_signal(signal.SIGUSR2)
    alert = pages.wait("gpu_recovery")
    assert alert["severity"] == "critical" and "reboot" in alert["message"]
    wait_for(updates.exists)
