"""Real tools' output, against values that are read here by other means."""

import collections
import csv
import gzip
import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BINARY, CAPTURES, MIB, ROOT, finding_ids, means, some_means, with_captures

sys.path.append(str(ROOT / "tools/casebook"))
from captures import answers_on  # noqa: E402

pytestmark = with_captures


def captures(pattern):
    return pytest.mark.parametrize("path", sorted(CAPTURES.glob(pattern)), ids=lambda path: path.name)


def figure(text, scale=1):
    match = re.match(r"[\d.]+", text or "")
    return float(match[0]) * scale if match else None


def assert_readings(gpus, expected):
    assert len(gpus) == len(expected) > 0
    for gpu, readings in zip(gpus, expected, strict=True):
        assert some_means(gpu, readings) == pytest.approx(readings)


@captures("vendors/nvidia-smi-xml/*.xml")
def test_nvidia_smi_xml(fw, path):
    expected = [
        {
            "gpu_utilization": figure(gpu.findtext("utilization/gpu_util"), 0.01),
            "gpu_temperature": figure(gpu.findtext("temperature/gpu_temp")),
            "gpu_memory_used": figure((part or gpu).findtext("fb_memory_usage/used"), MIB),
            "gpu_sm_clock": figure(gpu.findtext("clocks/sm_clock"), 1e6),
        }
        for gpu in ElementTree.parse(path).findall("gpu")
        for part in gpu.findall("mig_devices/mig_device") or [None]
    ]
    assert_readings(fw.json("report", path)["gpus"], expected)


@captures("vendors/nvidia-smi-text/**/*query*[yd0].txt")
def test_nvidia_smi_text(fw, path):
    boards = re.split(r"(?m)^GPU [0-9A-F]+:.*", path.read_text())[1:]
    gpus = {gpu["gpu"]: gpu for gpu in fw.json("report", path)["gpus"]}

    def first(pattern, board, scale=1):
        match = re.search(pattern + r"\s+: (.*)", board)
        return figure(match and match[1], scale)

    expected = [
        {
            "gpu_utilization": first(r"(?i)\n    Utilization\s+Gpu", board, 0.01),
            "gpu_temperature": first("GPU Current Temp", board),
            "gpu_power": first("Power Draw", board),
        }
        for board in boards
    ]
    assert_readings(list(gpus.values()), expected)


@captures("vendors/rocm-smi/*.json")
def test_rocm_smi(fw, path):
    cards = [
        {k.lower(): v for k, v in card.items()}
        for name, card in json.loads(path.read_text()).items()
        if name != "system"
    ]
    expected = [
        {
            "gpu_utilization": figure(card.get("gpu use (%)", card.get("dcu use (%)")), 0.01),
            "gpu_power": figure(card["average graphics package power (w)"]),
            "gpu_temperature": figure(card["temperature (sensor edge) (c)"]),
        }
        for card in cards
    ]
    assert_readings(fw.json("report", path)["gpus"], expected)


def test_amd_smi_json(fw):
    path = CAPTURES / "vendors/amd-smi/rx6600-metric.json"
    expected = {"gpu_utilization": 0.01, "gpu_memory_used": 202 * MIB, "gpu_power": 6, "gpu_energy": None}
    assert_readings(fw.json("report", path)["gpus"], [expected])


@captures("vendors/npu-smi/*[!g].txt")
def test_npu_smi(fw, path):
    chips = re.findall(r"\| (?:[0-9A-F:.]{12}|NA) +\| (\d+) .*?(\d+) */ (\d+) *\|", path.read_text())
    expected = [
        {
            "gpu_utilization": int(busy) / 100,
            "gpu_memory_used": int(used) * MIB,
            "gpu_memory_total": int(total) * MIB,
        }
        for busy, used, total in chips
    ]
    report = fw.json("report", path)
    assert_readings(report["gpus"], expected)
    assert ("device_health" in finding_ids(report)) == bool(re.search("Warning|Alarm", path.read_text()))


@captures("vendors/dcgm-exporter/*.prom")
def test_exporter_pages(fw, path):
    keys = {
        "DEV_GPU_UTIL": ("gpu_utilization", 0.01),
        "DEV_POWER_USAGE": ("gpu_power", 1),
        "DEV_FB_USED": ("gpu_memory_used", MIB),
        "PROF_DRAM_ACTIVE": ("gpu_dram_active", 1),
    }
    expected = collections.defaultdict(dict)
    for name, index, value in re.findall(r'(?m)^DCGM_FI_(\w+)\{.*?gpu="(\d+)".*\} (\S+)', path.read_text()):
        if name in keys:
            expected[index][keys[name][0]] = float(value) * keys[name][1]
    assert_readings(fw.json("report", path)["gpus"], [expected[index] for index in sorted(expected)])


def test_a_gpu_that_gains_a_pod_is_still_one_gpu(fw):
    path = CAPTURES / "telemetry/prometheus/query-range-fb-used.json"
    reply = json.loads(path.read_text())["data"]["result"]
    expected = {float(time): int(value) * MIB for series in reply for time, value in series["values"]}
    rows = list(csv.DictReader(fw("export", path).stdout.splitlines()))
    assert {float(row["time"]): float(row["value"]) for row in rows} == expected
    assert len(rows) == len(expected) and len({row["uuid"] for row in rows}) == 1


def test_replies_within_a_clients_log(fw):
    path = CAPTURES / "telemetry/prometheus/query-range-client.log.gz"
    (gpu,) = fw.json("report", path)["gpus"]
    assert gpu["uuid"] in gzip.decompress(path.read_bytes()).decode()
    assert means(gpu).keys() >= {"gpu_memory_used", "gpu_temperature", "gpu_sm_clock", "gpu_memory_busy"}


def test_a_clusters_snapshot(fw):
    gpus = fw.json("report", CAPTURES / "telemetry/prometheus/h100-cluster-snapshot.csv.gz")["gpus"]
    utilization = [means(gpu)["gpu_utilization"] for gpu in gpus]
    assert (len(gpus), len({gpu["node"] for gpu in gpus}), utilization.count(0)) == (247, 31, 128)
    assert sum(utilization) / len(gpus) == pytest.approx(0.437814)


@pytest.mark.parametrize("name, state", [("stencil", "memory"), ("resnet", "busy")])
def test_dram_activity_alone_shows_that_kernels_ran(fw, name, state):
    report = fw.json("report", CAPTURES / f"telemetry/field/v100-{name}-dram-only.csv")
    assert (report["verdict"]["state"], report["totals"]["gpu_utilization"]) == (state, None)


def test_each_firm_label_is_the_state_or_among_four_candidates():
    firm = [answer for answer in answers_on(Path(BINARY), CAPTURES) if answer.label.is_firm]
    assert len(firm) >= 25
    assert [answer for answer in firm if answer.outcome == "wrong"] == []
    # These hold PCIe rates and no reading of the chip, which leaves five states.
    open_ones = [answer for answer in firm if not answer.is_narrowed]
    assert {answer.label.path for answer in open_ones} <= set(CAPTURES.glob("telemetry/dcgmi-dmon/*gdsio*"))
    assert all(answer.label.state in answer.candidates for answer in open_ones)
