"""`power`, against the fake driver and a tree like amdgpu's."""

import json
import os
import signal
import subprocess

import pytest
from harness import BINARY, needs, wait_for, write_tree

STATE = ["--state-dir", "state"]
AS_USER = ["--user", "nobody"] if os.geteuid() == 0 else []


def caps(fw, *words):
    return [gpu["cap_watts"] for gpu in fw.json("power", *STATE, *words)["gpus"]]


def in_driver(driver):
    return [line for line in driver.script.read_text().splitlines() if line.startswith("0.power_limit")][
        -1
    ].split("=")[1]


def test_a_cap_is_set_within_the_range_on_all_or_none(fw, driver):
    driver.set("gpus=2", "1.least_limit=300")
    assert caps(fw) == [700, 700]
    assert "from 300 to 700 W" in fw("power", "set", "250", *STATE, status=2).stderr
    assert caps(fw, "set", "250W", "--gpus", "0") == [250]
    driver.set("1.fail.set_limit=4")
    assert "only root" in fw("power", "set", "400", *STATE, status=1).stderr
    assert caps(fw) == [250, 700]
    driver.set("1.fail.set_limit=0")
    write_tree(fw.folder, {"boot.toml": "power.cap = 450"})
    assert caps(fw, "set", "--config", "boot.toml") == [450, 450]
    assert caps(fw, "reset") == [700, 700]


def test_amd(fw):
    card = "host/sys/class/drm/card0/device"
    limits = {"cap": 750, "cap_default": 750, "cap_min": 0, "cap_max": 750}
    files = {f"{card}/hwmon/hwmon2/power1_{name}": watts * 10**6 for name, watts in limits.items()}
    write_tree(
        fw.folder,
        {
            **files,
            f"{card}/vendor": "0x1002",
            f"{card}/uevent": "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:03:00.0",
            f"{card}/gpu_busy_percent": 0,
            f"{card}/mem_info_vram_total": 1 << 30,
        },
    )
    assert caps(fw, "--host-root", "host", "set", "500") == [500]
    assert (fw.folder / card / "hwmon/hwmon2/power1_cap").read_text() == "500000000\n"
    fw("power", *STATE, "--host-root", "host", "set", "0", status=2)


def test_a_sweep_finds_the_best_trade_and_restores_the_cap(fw, driver):
    driver.set("power_limit=650")
    # Each run takes its time from standard input.
    script = "read seconds; id -u; sleep $seconds"
    words = [
        "power",
        "sweep",
        *STATE,
        *AS_USER,
        "-o",
        "json",
        "--caps",
        "200,400,700",
        "--",
        "sh",
        "-c",
        script,
    ]
    result = fw(*words, input="1\n1\n2.5\n")
    answer = json.loads(result.stdout)
    assert [run["cap_watts"] for run in answer["runs"]] == [700, 400, 200] and answer["best_cap_watts"] == 400
    for run in answer["runs"]:
        assert run["energy_joules"] == pytest.approx(run["cap_watts"] * run["seconds"], rel=0.05)
    assert in_driver(driver) == "650" and "0" not in result.stderr.splitlines()


def test_the_command_never_runs_as_root(fw, driver):
    needs(os.geteuid() == 0, "root")
    words = ["power", "sweep", *STATE, "--caps", "500"]
    for more in ([], ["--user", "root"]):
        assert "never runs as root" in fw(*words, *more, "--", "id", status=2).stderr
    sudo = {"SUDO_UID": "65534"}
    fw(*words, "--user", "daemon", "--", "id", env=sudo, status=2)
    result = fw(*words, "--out", "plot.svg", "--", "id", env=sudo, status=1)
    assert "uid=65534" in result.stdout and "root" not in result.stdout
    assert "Permission denied" in result.stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_the_cap_comes_back_after_a_signal(fw, driver, how):
    sweep = fw.spawn(
        [BINARY, "power", "sweep", *STATE, *AS_USER, "--caps", "300", "--", "sh", "-c", "echo; exec cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    sweep.stdout.readline()
    assert caps(fw) == [300]
    assert "another" in fw("power", "set", "400", *STATE, status=1).stderr
    sweep.send_signal(how)
    wait_for(lambda: sweep.poll() is not None)
    assert in_driver(driver) == ("300" if how == signal.SIGKILL else "700")
    assert caps(fw) == [700]
    sweep.stdin.close()


def test_a_failed_command_or_a_busy_gpu_stops_the_sweep(fw, driver):
    words = ["power", "sweep", *STATE, *AS_USER, "--caps", "300,400", "--", "false"]
    assert "at 400 W, the command ended with status 1" in fw(*words, status=1).stderr
    assert in_driver(driver) == "700"
    driver.set("pids=1")
    assert "in use" in fw(*words, status=1).stderr
