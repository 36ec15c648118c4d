"""The jobstats command, and moving over from Jobstats."""

import base64
import gzip
import json
import subprocess

import pytest
from harness import BINARY, CAPTURES, GIB, one_line, with_captures, write_tree

SAMPLES = CAPTURES / "slurm/jobstats"
HEADER = (
    "JobIDRaw|Start|End|Cluster|AllocTRES|AdminComment|User|Account|"
    "State|NNodes|NCPUS|ReqMem|QOS|Partition|TimelimitRaw|JobName"
)


def js1(summary):
    return "JS1:" + base64.b64encode(gzip.compress(json.dumps(summary).encode())).decode()


def slurm_says(fw, comment, seconds=3600, gpus=2, nodes=1, name="train", cores=4):
    row = (
        f"5|1770000000|{1770000000 + seconds}|della|gres/gpu={gpus}|"
        f"{comment}|ada|cs|COMPLETED|{nodes}|{cores}|256G|q|p|600|{name}"
    )
    write_tree(fw.folder, {"rows": f"{HEADER}\n{row}"})
    fw.install_tool(
        "sacct", f'cd {fw.folder}; echo "$*" >> calls; case "$*" in -B*) cat script;; *) cat rows;; esac'
    )


def node(**figures):
    return {"cpus": 4, "total_time": 7200.0, "total_memory": 256 * GIB, "used_memory": 9 * GIB, **figures}


@with_captures
@pytest.mark.parametrize("number", [2, 3, 4, 5])
def test_golden_reports(fw, number):
    (golden,) = (SAMPLES / "golden").glob(f"row{number}-*.txt")
    fw.install_tool("sacct", f"sed -n '1p;{number + 1}p' {SAMPLES}/sacct-rows.txt")
    (fw.folder / "jobstats").symlink_to(BINARY)
    result = subprocess.run(
        [fw.folder / "jobstats", "-n", golden.stem.split("-")[1]], env=fw.env, capture_output=True, text=True
    )
    assert result.stdout == golden.read_text()


@with_captures
@pytest.mark.parametrize("name", ["json-gpu.json", "json-mig.json", "json-detailed-gpu.json"])
def test_json_and_base64_give_the_summary_back(fw, name):
    summary = json.loads((SAMPLES / name).read_text())
    slurm_says(fw, js1(summary), seconds=summary["total_time"], gpus=summary["gpus"])
    assert fw("jobstats", "-j", 5).stdout == json.dumps(summary, indent=4, sort_keys=True) + "\n"
    assert json.loads(gzip.decompress(base64.b64decode(fw("jobstats", "-jb", 5).stdout))) == summary


@with_captures
def test_detailed_gpu_tables(fw):
    slurm_says(fw, js1(json.loads((SAMPLES / "json-detailed-gpu.json").read_text())), seconds=41417, cores=16)
    text = one_line(fw("jobstats", 5).stdout)
    assert (
        "Node GPU SM OCC TC INT FP16 Max FP32 Avg FP64 Max DRAM BW Power Temp della-j15g2 0 60% 20% 10% 10%"
        in text
    )
    assert "40% 460 W 54" in text and "PCIe Recv PCIe Sent NVLink Recv NVLink Sent" in text


def test_several_nodes_and_a_gpu_without_utilization(fw):
    memory = {"gpu_total_memory": {"0": 80 * GIB}, "gpu_used_memory": {"0": 20 * GIB}}
    slurm_says(
        fw,
        js1({"nodes": {"a": node(gpu_utilization={"0": 50.5}, **memory), "b": node(total_time=0, **memory)}}),
        nodes=2,
        cores=8,
    )
    text = fw("jobstats", 5).stdout
    for line in (
        "  Total used/runtime: 02:00:00/08:00:00, efficiency=25.0%",
        "      b: 00:00:00/04:00:00 (efficiency=0.0%) <-- CPU node was not used",
        "  Total used/allocated: 18.0GB/512.0GB (2.2GB/64GB per core of 8)",
        "      b (GPU 0): GPU utilization is unknown",
        f"  GPU utilization  [{'|' * 25:47}50%]",
    ):
        assert line in text.splitlines()


def test_notes_script_and_cluster_names(fw):
    slurm_says(
        fw,
        js1(
            {
                "nodes": {
                    "a": node(
                        gpu_utilization={"0": 0, "1": 90}, gpu_total_memory={"0": 1}, gpu_used_memory={"0": 1}
                    )
                }
            }
        ),
        name="\x1b[2J|" + "x" * 70,
    )
    write_tree(
        fw.folder,
        {
            "script": "Batch Script for 5\n-----\n#!/bin/sh\ntrain",
            "site.toml": '[jobstats]\nnotes = true\nclusters.d = "della"',
        },
    )
    text = fw("jobstats", "-B", "-c", "d", 5, "--config", "site.toml").stdout
    assert "\x1b" not in text and "xxx...\n" in text and "=\n#!/bin/sh\ntrain\n" in text
    assert all(
        note in one_line(text)
        for note in ("1 GPU of 2 did no work", "--mem=11G", "needed 10% of its time limit")
    )
    assert (fw.folder / "calls").read_text().count("-M della") == 2


@pytest.mark.parametrize(
    ("comment", "seconds", "word"),
    [
        ("", 3600, "None"),
        ("JS1:Short", 30, "Short"),
        ("JS1:H4sIAAAA", 3600, "None"),
        ("ticket 7", 3600, "None"),
    ],
)
def test_without_data(fw, comment, seconds, word):
    slurm_says(fw, comment, seconds)
    assert fw("jobstats", "-b", 5).stdout == word + "\n"
    assert json.loads(fw("jobstats", "-j", 5).stdout) == {"gpus": 2, "nodes": {}, "total_time": seconds}
    assert "job 5" in fw("jobstats", 5, status=1).stderr


def test_unknown_and_malformed_ids(fw):
    fw.install_tool("sacct", f"echo '{HEADER}'")
    assert "-c" in fw("jobstats", 5, status=1).stderr
    assert "not a Slurm job id" in fw("jobstats", "5;ls", status=2).stderr


def test_force_and_shadow_use_the_recording(fw, driver):
    driver.set("utilization=42")
    job = fw.record(env={"SLURM_JOB_ID": "5", "SLURM_CLUSTER_NAME": "della", "SLURM_JOB_GPUS": "0"})["job"]
    row = (
        f"5|{job['start']:.0f}|{job['end'] + 99:.0f}|della|gres/gpu=1|"
        f"{js1({'nodes': {'a': {'gpu_utilization': {'0': 70}}}})}|{job['user']}|cs|COMPLETED|1|4|8G|q|p|9|x"
    )
    fw.install_tool("sacct", f"echo '{HEADER}'; echo '{row}'")

    def utilization(*flags):
        return [
            one["gpu_utilization"]
            for one in json.loads(fw("jobstats", "-j", *flags, 5).stdout)["nodes"].values()
        ]

    assert (utilization(), utilization("-f")) == ([{"0": 70}], [{"0": 42}])
    before = {path: path.stat().st_mtime_ns for path in fw.store.rglob("*")}
    assert fw.json("slurm", "shadow")["jobs"][0]["gpu_utilization"] == {
        "jobstats": 0.7,
        "flopwatch": 0.42,
        "differs": True,
    }
    assert "! 70% / 42%" in fw("slurm", "shadow", 5).stdout
    assert {path: path.stat().st_mtime_ns for path in fw.store.rglob("*")} == before


CONFIG = """
import os
os.system("touch executed")
PROM_SERVER = "http://vigilant:8480"  # a comment
SAMPLING_PERIOD = 20
MIN_RUNTIME_SECONDS = 10 * SAMPLING_PERIOD
GPU_UTIL_RED = int(os.environ["RED"])
CLUSTER_TRANS = {"tiger": "tiger2"}
GPU_METRICS = {}
GPU_METRICS["SM"] = {"metric": "sm", "operation": "max_over_time", "show_overall": True,
                     "write_to_db": True}
EXTERNAL_DB_CONFIG = {"enabled": True, "host": "db", "user": "js", "password": "secret",
     "database": "jobstats"}
NOTES = []
NOTES.append(("True", "text", "bold"))
"""


def test_config_is_converted_without_being_run(fw):
    write_tree(fw.folder, {"config.py": CONFIG, "other.py": "print(1)"})
    text = fw("slurm", "convert-config", "config.py").stdout
    settings, left_out = text.split("# Not converted:")
    for line in (
        "min_runtime_seconds = 200",
        'prometheus = "http://vigilant:8480"',
        '"tiger" = "tiger2"',
        'metric = "gpu_sm_active"',
        'statistic = "max"',
        "store = true",
    ):
        assert line in settings.splitlines()
    assert all(word in left_out for word in ("line 7, GPU_UTIL_RED", "NOTES", "password"))
    assert "secret" not in text and not (fw.folder / "executed").exists()
    write_tree(fw.folder, {"site.toml": text})
    fw("list", "--config", "site.toml")
    assert "none of Jobstats' settings" in fw("slurm", "convert-config", "other.py", status=1).stderr
