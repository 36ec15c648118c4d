"""The agent lets go of the driver, and takes it up again."""

import contextlib
import signal
from pathlib import Path

import pytest
from fake_node import Node
from harness import finding_ids, wait_for


def give_device_file(fw, driver):
    (fw.folder / "nvidia0").touch()
    driver.set(f"device_file={fw.folder / 'nvidia0'}")


def holds_driver(node):
    for descriptor in Path(f"/proc/{node.agent.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if descriptor.readlink().name == "nvidia0":
                return True
    return False


def wait_for_release(node):
    wait_for(lambda: not holds_driver(node) and not node.samples("flopwatch_gpu_power_watts"))


def wait_for_readings(node):
    wait_for(lambda: holds_driver(node) and node.samples("flopwatch_gpu_power_watts"))


@pytest.fixture
def node(fw, driver):
    driver.set("gpus=2", "utilization=80", "field230=0")
    give_device_file(fw, driver)
    (fw.folder / "sinfo-says").write_text("n1|idle|none\n")
    fw.install_tool("sinfo", f"cat {fw.folder}/sinfo-says")
    node = Node(fw)
    node.start()
    wait_for_readings(node)
    return node


def test_a_signal_leaves_an_event_and_a_gap_in_a_running_job(fw, node):
    node.begin(1, GPUS="0")
    node.wait_for_jobs(1)
    node.agent.send_signal(signal.SIGUSR1)
    wait_for_release(node)
    node.wait_for_ticks(10)
    node.agent.send_signal(signal.SIGUSR2)
    wait_for_readings(node)
    node.wait_for_ticks()
    node.end(1)
    node.wait_for_jobs(0)
    node.stop()
    report = fw.json("report", 1)
    released, resumed = (event for event in report["events"] if event["kind"].startswith("driver_"))
    assert (released["kind"], resumed["kind"]) == ("driver_released", "driver_resumed")
    assert "driver_released" in finding_ids(report)
    (line,) = fw.series("gpu_utilization", 1)
    times = [time for time, value in line["points"] if value is not None]
    assert {value for _, value in line["points"]} - {None} == {0.8}
    assert times[0] < released["time"] < resumed["time"] < times[-1]
    assert not [time for time in times if released["time"] + 0.5 < time < resumed["time"]]


def test_a_new_job_ends_a_pause_that_was_forgotten(node):
    node.agent.send_signal(signal.SIGUSR1)
    wait_for_release(node)
    node.begin(1, GPUS="0")
    wait_for_readings(node)


def test_a_reset_waits_for_the_job_on_the_other_gpu(fw, node, driver):
    node.begin(1, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("1.field230=1", "1.xids=154")
    node.wait_for_ticks(6)
    assert holds_driver(node)
    node.end(1)
    wait_for_release(node)
    driver.set("1.field230=0", "1.xids=")
    wait_for_readings(node)
    said = node.stop()
    assert "GPU 1: The driver says that the GPU needs a reset" in said
    assert said.count("let go of the NVIDIA driver, since a GPU needs a reset") == 1
    assert not {"driver_released", "gpu_recovery"} & set(finding_ids(fw.json("report", 1)))


def test_a_drain_and_a_driver_that_is_slow_to_come_back(fw, node, driver):
    (fw.folder / "sinfo-says").write_text("n1|reboot|new driver\n")
    wait_for_release(node)
    driver.set("fail.init=9")
    (fw.folder / "sinfo-says").write_text("n1|idle|none\n")
    node.wait_for_ticks(25)
    driver.set("fail.init=0", "0.slices=1 2")
    wait_for_readings(node)
    wait_for(
        lambda: [labels.get("mig") for labels, _ in node.samples("flopwatch_gpu_info")] == ["1", "2", None]
    )


def test_it_ends_for_a_restart_when_its_library_no_longer_fits(node, driver):
    node.agent.send_signal(signal.SIGUSR1)
    wait_for_release(node)
    driver.set("fail.init=18")
    node.agent.send_signal(signal.SIGUSR2)
    assert "must be started again" in node.agent.communicate(timeout=30)[1]
    assert node.agent.returncode == 1
