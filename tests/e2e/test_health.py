"""`health`, Xids and `suspects`, on a fake driver and on captures."""

import json
import tarfile

import pytest
from fake_node import Node
from harness import CAPTURES, finding_ids, one_line, wait_for, with_captures, write_tree
from served import Server

VENDORS = CAPTURES / "vendors"
FELL_OFF = "NVRM: Xid (PCI:0000:9b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
SOUND = ["gpus=2", "nvlinks=18", "field3=0", "field4=0", "field144=0", "field145=0"]


def events(fw, path):
    return [(event["code"], event["class"], event["gpu"]) for event in fw.json("report", path)["events"]]


def log_to_kernel(root, *messages, seconds=100):
    (root / "dev").mkdir(parents=True, exist_ok=True)
    with (root / "dev/kmsg").open("a") as log:
        log.write("".join(f"4,1,{seconds * 10**6},-;{message}\n" for message in messages))


def health(fw, *words, status=0):
    return fw.json(
        "health", "--host-root", "host", "--state-dir", "state", "--node", "n1", *words, status=status
    )


def faults(answer):
    return {
        (check["id"], check["subject"], check["hardware"])
        for check in answer["checks"]
        if check["status"] == "fault"
    }


def suspects(fw):
    return {node["node"]: node["kinds"] for node in fw.json("suspects")["suspects"]}


@with_captures
def test_the_real_kernel_logs(fw):
    logs = VENDORS / "kernel-log"
    found = fw.json("report", logs / "dmesg-iso-xid-13-43.log")["events"]
    assert [(event["code"], event["class"]) for event in found if event["kind"] == "xid"] == [
        (13, "user"),
        (43, "user"),
    ]
    assert [event["time"] for event in found if event["code"] == 13] == [1737434504.283]
    timeouts = fw.json("report", logs / "dmesg-xid-119.log")["events"]
    assert [(event["code"], event["class"], event["uuid"][:12]) for event in timeouts] == [
        (119, "hardware", "GPU-509665ad")
    ] * 3
    assert fw("report", logs / "dmesg-xid-119.log").stdout.count("fault   xid") == 1
    links = events(fw, logs / "dmesg-xid-149-154.log")
    assert [gpu for code, kind, gpu in links if (code, kind) == (149, "hardware")] == [
        "0009:01:00.0",
        "0008:01:00.0",
    ]
    assert [kind for code, kind, _ in links if code == 154] == ["hardware"] * 4
    assert events(fw, logs / "fabricmanager.log") == [(12028, "info", None)]
    assert events(fw, logs / "kmsg-peermem.log") == events(fw, logs / "dmesg-iso-nccl-segfault.log") == []


@pytest.mark.parametrize(
    "stamp",
    [
        "",
        "[  512.123456] ",
        "[Sun Feb 23 16:24:18 2025] ",
        "Feb 23 16:24:18 n1 kernel: ",
        "2025-02-23T16:24:18+0000 n1 kernel: ",
        "3,77,512123456,-;",
        "2025-02-23T16:24:18,123456+00:00 ",
    ],
)
def test_xids_in_each_form_of_the_log(fw, stamp):
    messages = ["usb 1-1: new device, 3, 4"] * 3000 * bool(stamp) + [
        FELL_OFF,
        "NVRM: GPU 0000:9b:00.0: GPU has fallen off the bus.",
        "NVRM: The NVIDIA GPU 0000:18:00.0",
        "NVRM: (PCI ID: 10de:2330) installed in this system has",
        "NVRM: fallen off the bus and is not responding to commands.",
        "NVRM: Xid (PCI:0000:05:00): 145, pid=1, name=Fatal, RLW_RX Nonfatal XC0 i0 Link 01",
        "NVRM: Xid (PCI:0000:06:00 GPU-I:05 GPU-CI:00): 31, pid=7, name=python, MMU Fault",
        "NVRM: Xid (0000:03:00): 999, Channel 00000001",
        "nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress PRIV error",
        "nvidia-nvswitch0: SXid (PCI:0000:a9:00.0): 20034, Fatal, Link 30 LTSSM Fault Up",
        "nvidia-nvswitch0: SXid (PCI:0000:a9:00.0): 20034, Data {0x50610002, 0x10100030}",
    ]
    (fw.folder / "kernel.log").write_text("".join(f"{stamp}{message}\n" for message in messages))
    assert events(fw, "kernel.log") == [
        (79, "hardware", "0000:9b:00.0"),
        (79, "hardware", "0000:18:00.0"),
        (145, "info", "0000:05:00.0"),
        (31, "user", "0000:06:00.0"),
        (999, None, "0000:03:00.0"),
        (12028, "info", None),
        (20034, "hardware", None),
    ]
    assert "Drain the node and reboot it" in one_line(fw("health", "kernel.log", status=3).stdout)


@pytest.mark.parametrize(("code", "party"), [(79, "hardware"), (13, "user")])
def test_a_failed_job_says_whose_fault_it_was(fw, driver, code, party):
    driver.set("gpus=2")
    log_to_kernel(fw.folder / "host", FELL_OFF.replace("79", "48"))
    lines = [
        FELL_OFF.replace("79", str(code)),
        FELL_OFF.replace("9b", "9c"),
        "a[1]: segfault in " + FELL_OFF.replace("79", "95"),
    ]
    (fw.folder / "lines").write_text("".join(f"4,1,1,-;{line}\n" for line in lines))
    script = f"sleep 0.3; cat lines >> host/dev/kmsg; echo 0.xids={code} >> nvml-script; sleep 0.3; exit 1"
    told = fw("--host-root", "host", "run", "--interval", "50ms", "--", "sh", "-c", script, status=1).stderr
    report = fw.json("report")
    assert [(event["code"], event["gpu"]) for event in report["events"]] == [(code, "0")]
    assert report["fault"]["class"] == party and f"xid_{party}" in finding_ids(report)
    assert ("not your code" in one_line(told)) == (party == "hardware")
    answer = fw.json("suspects")
    assert (len(answer["suspects"]), len(answer["users"])) == ((1, 0) if party == "hardware" else (0, 1))


def test_a_sound_node_passes_and_what_is_not_reported_is_unknown(fw, driver):
    assert {check["id"] for check in health(fw)["checks"] if check["status"] == "unknown"} == {
        "xid",
        "ecc",
        "row_remap",
        "nvlink",
    }
    driver.set(*SOUND)
    log_to_kernel(fw.folder / "host", FELL_OFF.replace("79", "13"))
    answer = health(fw)
    assert {check["status"] for check in answer["checks"]} == {answer["status"]} == {"ok"}
    assert suspects(fw) == {}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("gpus=1", ("gpu_count", None, True)),
        ("1.field4=1", ("ecc", "GPU 1", True)),
        ("1.field3=5000", ("ecc", "GPU 1", True)),
        ("1.field145=1", ("row_remap", "GPU 1", True)),
        ("1.field31=1", ("row_remap", "GPU 1", True)),
        ("1.reasons=128", ("slowdown", "GPU 1", True)),
        ("1.reasons=8", ("slowdown", "GPU 1", False)),
        ("1.pcie_width=8", ("pcie", "GPU 1", True)),
        ("1.nvlinks_down=1", ("nvlink", "GPU 1", True)),
        ("1.fail.utilization=15", ("gpu_lost", "GPU 1", True)),
        ("1.fail.utilization=hang", ("driver", "GPU 1", False)),
    ],
)
def test_each_fault_is_found(fw, driver, change, fault):
    driver.set(*SOUND, "reasons=4")
    health(fw)
    driver.set(change)
    assert faults(health(fw, status=3)) == {fault}
    assert ("n1" in suspects(fw)) == fault[2]


def test_mounts_and_services(fw):
    write_tree(
        fw.folder / "host",
        {"etc/fstab": "nfs:/a /data nfs rw 0 0", "data/x": "", "scratch/x": "", "proc/9/comm": "slurmd"},
    )
    (fw.folder / "h.toml").write_text(
        '[health]\nmounts = ["/data", "/scratch", "/gone"]\nservices = ["slurmd", "munged"]'
    )
    assert faults(health(fw, "--config", "h.toml", status=3)) == {
        ("mount", "/data", False),
        ("mount", "/gone", False),
        ("service", None, False),
    }
    assert [path.name for path in (fw.folder / "host/scratch").iterdir()] == ["x"]


@with_captures
def test_the_real_infiniband_tree(fw):
    tree = fw.folder / "host/sys/class/infiniband"
    with tarfile.open(VENDORS / "infiniband/sys-class-infiniband-h100.tar.gz") as archive:
        archive.extractall(tree)
    links = [check for check in health(fw)["checks"] if check["id"] == "link"]
    assert [
        check["figures"]["rate_gbps"] for check in links if check["figures"]["link_layer"] == "infiniband"
    ] == [400] * 8
    first, second, third = (check["port"] for check in links[:3])
    port = {name: name.replace(":", "/ports/") for name in (first, second, third)}
    downs = int((tree / port[third] / "counters/link_downed").read_text())
    write_tree(
        tree,
        {
            f"{port[first]}/state": "1: DOWN",
            f"{port[first]}/phys_state": "2: Polling",
            f"{port[second]}/rate": "100 Gb/sec (1X NDR)",
            f"{port[third]}/counters/link_downed": downs + 2,
        },
    )
    assert faults(health(fw, status=3)) == {("link", name, True) for name in port}


@with_captures
@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("dcgmi-diag/v2-diag-pass.json", "ok"),
        ("dcgmi-diag/v2-diag-warn.json", "warning"),
        ("dcgmi-diag/v2-diag-fail.json", "fault"),
        ("dcgmi-diag/v3-nvvs-raw.txt", "ok"),
        ("infiniband/ibstat.47.0.h100.all.active.0.txt", "ok"),
        ("infiniband/ibstatus.39.0.a100.all.active.0.txt", "ok"),
        ("infiniband/ibstat.47.0.h100.some.down.0.txt", "fault"),
        ("infiniband/ibstat.47.0.h100.some.down.with.polling.1.txt", "fault"),
        ("infiniband/ibstat.39.0.a100.failed.ibpanic.exit-255.0.txt", "fault"),
    ],
)
def test_saved_output(fw, name, status):
    answer = fw.json("health", VENDORS / name, status=3 if status == "fault" else 0)
    assert (answer["status"], answer["hardware"]) == (status, False)


def install_dcgmi(fw, result, status=0, name="memory"):
    tests = [
        {
            "name": name,
            "results": [{"entity_group": "GPU", "entity_id": 1, **result}],
            "test_summary": {"status": result.get("status")},
        }
    ]
    root = (
        result
        if "runtime_error" in result
        else {"test_categories": [{"category": "Hardware", "tests": tests}]}
    )
    (fw.folder / "diag.json").write_text(json.dumps({"DCGM Diagnostic": root}, indent=1))
    fw.install_tool("dcgmi", f'echo "$@" > {fw.folder}/asked; cat {fw.folder}/diag.json; exit {status}')


def test_a_diagnostic_tells_the_hardware_from_the_tool(fw, driver):
    driver.set(*SOUND)
    assert "not installed" in json.dumps(health(fw, "--diag", "1", status=1))
    install_dcgmi(fw, {"runtime_error": "Unable to connect to the host engine"}, 235)
    assert health(fw, "--diag", "1", status=1)["status"] == "unknown"
    install_dcgmi(
        fw,
        {
            "status": "Fail",
            "warnings": [{"warning": "Persistence mode is off", "error_category": 3, "error_severity": 5}],
        },
        226,
        "software",
    )
    assert faults(health(fw, "--diag", "1", status=3)) == {("diagnostic", "GPU 1", False)}
    install_dcgmi(
        fw,
        {
            "status": "Fail",
            "warnings": [{"warning": "A memory mismatch", "error_category": 10, "error_severity": 2}],
        },
        205,
    )
    assert faults(health(fw, "--diag", "2", status=3)) == {("diagnostic", "GPU 1", True)}
    assert (fw.folder / "asked").read_text() == "diag -r 2 -j\n"


def test_a_node_leaves_the_suspects_by_a_level_3_diagnostic_or_by_hand(fw, driver):
    driver.set(*SOUND)
    install_dcgmi(fw, {"status": "Pass"})
    log_to_kernel(fw.folder / "host", FELL_OFF)
    assert faults(health(fw, "--diag", "1", status=3)) == {("xid", "GPU 0", True)}
    health(fw, status=3)
    assert len(fw.json("suspects")["suspects"][0]["evidence"]) == 1
    (fw.folder / "asked").unlink()
    words = ["health", "--host-root", "host", "--state-dir", "state", "--node", "n1", "--diag", "3"]
    assert "GPU 0 is in use" in fw(*words, status=1).stderr and not (fw.folder / "asked").exists()
    driver.set("utilization=0", "memory_mib=0")
    fw(*words)
    health(fw)
    assert suspects(fw) == {}
    log_to_kernel(fw.folder / "host", FELL_OFF.replace(": 79,", ": 48,"), seconds=200)
    health(fw, status=3)
    assert fw("suspects", "--hostlist").stdout == "n1\n"
    assert fw("suspects", "--clear", "n[1-2]", "--hostlist").stdout == "\n"


def test_the_agent_ties_an_xid_to_its_job_and_others_do_not_learn_whose(fw, driver):
    driver.set("gpus=3")
    node = Node(fw)
    log_to_kernel(node.root)
    node.start()
    node.begin(7, GPUS="0")
    node.begin(8, GPUS="1", USER="bob", ACCOUNT="bio")
    node.wait_for_jobs(2)
    log_to_kernel(
        node.root,
        FELL_OFF,
        FELL_OFF.replace("9b", "9c").replace("79", "31"),
        FELL_OFF.replace("9b", "9d").replace("79", "48"),
    )

    def evidence():
        found = [
            (one["code"], one["user"])
            for suspect in fw.json("suspects")["suspects"]
            for one in suspect["evidence"]
        ]
        return len(found) > 1 and sorted(found)

    wait_for(lambda: evidence() == [(48, None), (79, "ada")])
    assert (
        wait_for(lambda: fw.json("suspects")["users"])[0].items()
        >= {"user": "bob", "xids": 1, "codes": ["31"]}.items()
    )
    server = Server(fw, settings='[serve]\nuser_header = "X-User"\ntrusted_proxies = ["127.0.0.1"]')
    seen = server.json("health", "bob")
    assert sorted(alert["rule"] for alert in seen["alerts"]) == ["xid_hardware", "xid_user"]
    assert seen["nodes"][0]["status"] == "suspect" and "ada" not in json.dumps(seen)
