"""`health` agrees with the driver on resets, reboots, link errors and PCIe."""

import pytest
from harness import finding_ids, write_tree
from test_health import SOUND, events, faults, health, log_to_kernel, suspects

CHANGED = "NVRM: Xid (PCI:0000:9c:00): 154, GPU recovery action changed from {} to {}"
RESET, NONE = "0x1 (GPU Reset Required)", "0x0 (None)"
ASSERTION = (
    "NVRM: nvCheckOkFailedNoLog: Check failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062) "
    "returned from status @ kernel_channel.c:2874"
)


def saved_log(fw, *messages):
    lines = [f"[{100 * (1 + number)}.000000] {message}" for number, message in enumerate(messages)]
    write_tree(fw.folder, {"dmesg.log": "\n".join(lines)})
    return "dmesg.log"


def statuses(answer, name):
    return [check["status"] for check in answer["checks"] if check["id"] == name]


@pytest.mark.parametrize(
    ("action", "word"), [(1, "reset"), (2, "reboot"), (3, "peer"), (4, "reset"), (9, "recovery")]
)
def test_any_recovery_action_is_a_fault_that_drains(fw, driver, action, word):
    driver.set(*SOUND, "field230=0", f"1.field230={action}")
    answer = health(fw, status=3)
    assert faults(answer) == {("gpu_recovery", "GPU 1", True)}
    assert word in next(check["detail"] for check in answer["checks"] if check["status"] == "fault")
    assert suspects(fw) == {"n1": ["gpu_recovery"]}


@pytest.mark.parametrize(
    ("message", "fault"),
    [(CHANGED.format(NONE, RESET), ("xid", "GPU 1", True)), (ASSERTION, ("gpu_recovery", None, True))],
)
def test_the_kernel_log_counts_until_the_driver_says_otherwise(fw, driver, message, fault):
    driver.set(*SOUND)
    log_to_kernel(fw.folder / "host", message)
    assert [(name, subject or None, drains) for name, subject, drains in faults(health(fw, status=3))] == [
        fault
    ]
    fw("health", saved_log(fw, message), status=3)
    driver.set("field230=0")
    assert statuses(health(fw), "gpu_recovery") == ["ok"]


def test_a_saved_log_goes_by_the_last_action(fw):
    log = saved_log(fw, CHANGED.format(NONE, RESET), CHANGED.format(RESET, NONE))
    assert [kind for _, kind, _ in events(fw, log)] == ["hardware", "info"]
    fw("health", log)
    log = saved_log(fw, CHANGED.format(NONE, "0x2 (Node Reboot Required)"))
    assert "reboot it" in fw.json("health", log, status=3)["checks"][0]["action"]


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("GPU Recovery Action : Reboot", 3),
        ("GPU Recovery Action : Drain and Reset", 3),
        ("GPU Reset Status\n        Reset Required : Yes", 3),
        ("Fan Speed : GPU requires reset", 3),
        ("GPU Recovery Action : None", 0),
    ],
)
def test_nvidia_smi_q(fw, lines, status):
    text = (
        "==============NVSMI LOG==============\n\nAttached GPUs : 1\nGPU 00000000:9B:00.0\n"
        f"    Product Name : NVIDIA H100\n    {lines}\n    Utilization\n        Gpu : 0 %\n"
    )
    write_tree(fw.folder, {"q.txt": text})
    assert ("gpu_recovery" in finding_ids(fw.json("report", "q.txt"))) == bool(status)
    if status:
        fw("health", "q.txt", status=3)


@pytest.mark.parametrize(
    ("script", "kind"), [([], None), (["field230=0"], "info"), (["field230=4"], "hardware")]
)
def test_the_recovery_action_settles_a_link_error(fw, driver, script, kind):
    driver.set("xids=145 154", *script)
    report = fw.record(samples=3)
    assert [event["class"] for event in report["events"] if event["kind"] == "xid"] == [kind] * 2
    assert (
        ("xid_hardware" in finding_ids(report))
        == ("gpu_recovery" in finding_ids(report))
        == (kind == "hardware")
    )


def test_the_newer_xids(fw):
    codes = [66, 67, 141, 142, 159, *range(166, 171), *range(173, 177)]
    log = saved_log(fw, *(f"NVRM: Xid (PCI:0000:9b:00): {code}, pid=1, name=a, Ch 1" for code in codes))
    found = fw.json("report", log)["events"]
    assert [event["code"] for event in found if ": " in event["text"]] == codes
    assert [event["code"] for event in found if event["class"] == "hardware"] == [167, 169, 173, 175]


def test_pcie_is_judged_under_load(fw, driver):
    driver.set(*SOUND)
    health(fw)
    driver.set("1.pcie_width=8", "1.utilization=0")
    assert statuses(health(fw), "pcie") == ["unknown", "ok"]
    driver.set("1.utilization=95")
    assert faults(health(fw, status=3)) == {("pcie", "GPU 1", True)}
    driver.set("name=NVIDIA GB10", "pcie_width=1")
    assert statuses(health(fw), "pcie") == ["unknown"]
