"""What plain GPU readings can tell, and what the verdict says where they cannot. The logs are simulated."""

import pytest
from harness import START

H100 = "NVIDIA H100 80GB HBM3"


def report_on(fw, rows, name=H100, gpus=1):
    """`rows` has the readings of each second, by nvidia-smi's names."""
    lines = [",".join(["timestamp", "index", "name", *rows[0]])]
    lines += [
        ",".join(map(str, [START + second, gpu, name, *row.values()]))
        for second, row in enumerate(rows)
        for gpu in range(gpus)
    ]
    log = fw.folder / "gpu.csv"
    log.write_text("\n".join([*lines, ""]))
    return fw.json("report", log)["verdict"]


def plain(utilization, memory, watts):
    return {"utilization.gpu [%]": utilization, "utilization.memory [%]": memory, "power.draw [W]": watts}


def words(verdict):
    return " ".join([verdict["headline"], *verdict["evidence"], *verdict["advice"]])


FULL, RESTING = plain(100, 38, 695), plain(0, 0, 75)


def test_a_known_cards_default_limit_stands_in_and_says_so(fw):
    known = report_on(fw, [FULL] * 90)
    assert (known["state"], known["candidates"], known["when_working"]) == ("compute", ["compute"], "compute")
    assert "695 W of 700 W (this model's default limit" in words(known)
    unknown = report_on(fw, [FULL] * 90, name="NVIDIA Z9")
    assert unknown["state"] == "busy" and "log power.limit too" in words(unknown)
    measured = report_on(fw, [{**plain(100, 38, 248), "power.limit [W]": 250}] * 90)
    assert measured["state"] == "compute" and "default" not in words(measured)


@pytest.mark.parametrize(("pause", "burst"), [(88, 12), (15, 4)])
def test_bursts_of_full_work_are_not_starvation(fw, pause, burst):
    verdict = report_on(fw, ([RESTING] * pause + [FULL] * burst) * 12)
    assert (verdict["state"], verdict["when_working"]) == ("idle", "compute")
    assert verdict["states"]["idle"] == pytest.approx(pause / (pause + burst), abs=0.01)
    assert "starved" not in verdict["states"] and "finds and uses" not in words(verdict)
    assert "When there was work, it was compute-bound" in words(verdict)


def test_the_edges_of_a_burst_do_not_make_it_starved(fw):
    burst = [plain(20, 8, 200), FULL, FULL, plain(15, 5, 300)]
    assert report_on(fw, (burst + [RESTING] * 20) * 12)["when_working"] == "compute"


@pytest.mark.parametrize(
    "cycle",
    [
        [FULL] + [RESTING] * 3,
        [plain(100, 38, 200)] + [RESTING] * 12,
        [plain(40, 10, 200)] * 5 + [RESTING] * 12,
    ],
    ids=["short stops", "a glimpse of work", "light work"],
)
def test_other_stops_are(fw, cycle):
    assert report_on(fw, cycle * 20)["state"] == "starved"


@pytest.mark.parametrize(
    ("proof", "state"),
    [
        ({"dram_active": 0.78}, "memory"),
        ({"tensor_active": 0.6}, "compute"),
        ({"power.draw [W]": 690}, "busy"),
    ],
)
def test_a_utilization_stuck_at_zero_is_not_believed(fw, proof, state):
    assert report_on(fw, [{"utilization.gpu [%]": 0, **proof}] * 90)["state"] == state


def test_busy_says_what_remains_and_which_columns_would_tell(fw):
    verdict = report_on(fw, [{"utilization.gpu [%]": 100}] * 90, gpus=2)
    assert set(verdict["candidates"]) == {"compute", "memory", "underfilled", "communication"}
    assert "Not starved: kernels hardly paused." in verdict["evidence"]
    assert "log utilization.memory, power.draw too" in words(verdict)


@pytest.mark.parametrize(
    ("name", "memory", "watts", "command"),
    [
        (H100, 65, 600, "dcgmi dmon"),
        ("NVIDIA GeForce RTX 4090", 65, 400, "guide nsys"),
        ("AMD Instinct MI300X", 40, 700, "guide rocprofv3"),
    ],
)
def test_the_next_command_is_one_that_the_card_has(fw, name, memory, watts, command):
    verdict = report_on(fw, [plain(100, memory, watts)] * 90, name=name)
    assert (verdict["state"], set(verdict["candidates"])) == ("busy", {"compute", "memory"})
    assert command in words(verdict)


def test_power_alone_gives_no_state_but_rules_some_out(fw):
    verdict = report_on(fw, [{"power.draw [W]": 690}] * 90)
    assert (verdict["state"], set(verdict["candidates"])) == ("unknown", {"compute", "memory"})
    assert verdict["when_working"] is None
    assert "idle" in report_on(fw, [{"power.draw [W]": 120}] * 90)["candidates"]


@pytest.mark.parametrize(("seconds_at_rest", "may_be_idle"), [(30, False), (600, True)])
def test_without_a_limit_only_lasting_high_power_rules_out_idleness(fw, seconds_at_rest, may_be_idle):
    rows = [{"power.draw [W]": 130}] * seconds_at_rest + [{"power.draw [W]": 690}] * 90
    assert ("idle" in report_on(fw, rows, name="NVIDIA Z9")["candidates"]) == may_be_idle


@pytest.mark.parametrize(("name", "has_smaller"), [(H100, True), ("NVIDIA GB10", False)])
def test_no_smaller_gpu_is_advised_on_unified_memory(fw, name, has_smaller):
    verdict = report_on(fw, [{"utilization.gpu [%]": 95, "sm_active": 0.1}] * 90, name=name)
    assert verdict["state"] == "underfilled"
    assert ("smaller GPU" in words(verdict), "MIG" in words(verdict)) == (has_smaller, has_smaller)


def test_advice_is_bounded_by_the_unit_whose_work_stays(fw):
    bound = {"utilization.gpu [%]": 100, "sm_active": 0.9, "tensor_active": 0.25, "dram_active": 0.75}
    # Half of the run could shrink to the quarter of it that the Tensor Cores need.
    rows = [bound] * 120 + [{**bound, "tensor_active": 0.6, "dram_active": 0.3}] * 60
    rows += [{**bound, "tensor_active": 0.2, "dram_active": 0.3}] * 60
    verdict = report_on(fw, rows)
    assert verdict["state"] == "memory"
    assert [gain["max_speedup"] for gain in verdict["gains"]] == [pytest.approx(1.6, abs=0.02)]
    assert report_on(fw, [plain(100, 95, 500)] * 90)["gains"] == []


def test_advice_on_throttling_is_bounded_by_the_clock_that_the_gpu_reached(fw):
    cool = {**FULL, "clocks.sm [MHz]": 1980, "clocks_event_reasons.hw_thermal_slowdown": "Not Active"}
    hot = {**cool, "clocks.sm [MHz]": 990, "clocks_event_reasons.hw_thermal_slowdown": "Active"}
    verdict = report_on(fw, [cool] * 60 + [hot] * 180)
    assert verdict["cause"] == "hardware"
    # Three quarters of the run could take half as long.
    assert [gain["max_speedup"] for gain in verdict["gains"]] == [pytest.approx(1.6, abs=0.03)]
    assert report_on(fw, [hot] * 180)["gains"] == []
