"""summary, compare, guide and doctor."""

import csv
import re
import sys

import pytest
from harness import GIB, MIB, ROOT, SAMPLE_LOG, START, finding_ids, one_line, write_metrics_log, write_tree

SPIKE = "import time; held = b'x' * (300 << 20); time.sleep(5.2); b'x' * (100 << 20)"


def test_a_spike_between_samples_is_covered_in_both_forms(fw):
    slurm = {
        "SLURM_JOB_ID": "1",
        "SLURM_CPUS_ON_NODE": "16",
        "SLURM_MEM_PER_NODE": "65536",
        "SLURM_TASKS_PER_NODE": "2",
    }
    write_tree(fw.folder, {"spike.py": SPIKE})
    fw.install_tool("squeue", "echo '1 0:01 UNLIMITED'")
    fw("run", "--interval", "500ms", "--", sys.executable, "spike.py", env=slurm)
    summary = fw.json("summary")
    (worker,) = summary["workers"]
    assert (worker["cores_reserved"], worker["memory_reserved_bytes"], worker["restarts"]) == (
        16,
        64 * GIB,
        0,
    )
    assert worker["memory_peak_bytes"] == pytest.approx(405 * MIB, rel=0.03)
    assert finding_ids(summary) == ["too_many_cores", "too_much_memory"]
    assert fw("summary").stdout.endswith(
        "\n#SBATCH --ntasks-per-node=1\n#SBATCH --cpus-per-task=1\n#SBATCH --mem=640M\n"
    )
    assert fw("summary", "--for", "kubernetes").stdout.endswith(
        '\nresources:\n  requests:\n    cpu: "1"\n    memory: 640Mi\n  limits:\n    memory: 640Mi\n'
    )
    start = summary["job"]["start"]
    early = fw.json("summary", "--start", start, "--end", start + 3)
    assert early["workers"][0]["memory_peak_bytes"] < 350 * MIB and early["findings"] == []
    assert early["advice"]["sbatch"] == summary["advice"]["sbatch"]
    assert next(csv.DictReader(fw("summary", "-o", "csv").stdout.splitlines()))["advised_cores"] == "1"


def test_memory_is_not_cut_when_the_samples_missed_its_peak(fw):
    script = "import time; time.sleep(5.2); b'x' * (400 << 20)"
    slurm = {"SLURM_JOB_ID": "1", "SLURM_MEM_PER_NODE": "65536"}
    fw("run", "--interval", "500ms*10,10s", "--", sys.executable, "-c", script, env=slurm)
    memory = fw.json("summary")["advice"]["memory_bytes"]
    (worker,) = fw.json("report")["workers"]
    assert memory["advised"] == 64 * GIB or not worker["memory_peak_is_lower_bound"]
    assert worker["memory_peak_bytes"] >= memory["used"] > 390 * MIB


def test_a_short_run_gets_no_advice(fw):
    fw("run", "--", "sleep", "1.2", env={"SLURM_JOB_ID": "1", "SLURM_CPUS_ON_NODE": "16"})
    summary = fw.json("summary")
    assert (summary["advice"], summary["findings"]) == (None, [])
    assert "too short to judge" in fw("summary").stdout and "#SBATCH" not in fw("summary").stdout


def test_a_light_load_is_offered_a_slice(fw):
    gpu = {"name": "NVIDIA A100-SXM4-80GB", "utilization.gpu": 9, "memory.used": 5000, "memory.total": 81920}
    log = write_metrics_log(fw.folder / "gpu.csv", [[gpu]] * 60)
    assert "--gres=gpu:1g.10gb:1" in fw("summary", log).stdout
    assert "nvidia.com/mig-1g.10gb" in fw("summary", log, "--for", "kubernetes").stdout


def test_compare_says_what_changed_and_what_only_one_run_measured(fw):
    before = {"name": "A", "utilization.gpu": 20, "power.draw": 200, "temperature.gpu": 60}
    after = {**before, "name": "B", "utilization.gpu": 95, "power.draw": 204, "clocks.sm": 1900}
    logs = [write_metrics_log(fw.folder / f"{i}.csv", [[gpu]] * 60) for i, gpu in enumerate((before, after))]
    answer = fw.json("compare", *logs)
    figures = {figure["key"]: figure for figure in answer["figures"]}
    assert [key for key, figure in figures.items() if figure["notable"]] == ["gpu_utilization"]
    assert (figures["gpu_sm_clock"]["a"], figures["gpu_sm_clock"]["change"]) == (None, None)
    assert answer["setup"] == [{"key": "gpu_model", "title": "GPU model", "a": "A", "b": "B"}]
    assert [finding["id"] for finding in answer["findings_only_in_a"]] == ["low_utilization"]
    text = one_line(fw("compare", *logs).stdout)
    assert "from starved to busy" in text and "20% 95% +75 points" in text and "not measured in A" in text
    assert "Temperature" not in text and "Temperature" in fw("compare", *logs, "--all").stdout
    assert "SIMULATED" in fw("compare", logs[0], SAMPLE_LOG).stdout


def test_compare_judges_speed_only_of_runs_that_finished(fw):
    fw("run", "--name", "slow", "--", "sleep", "1")
    fw("run", "--", "true")
    assert "less time than A" in fw.json("compare", "slow")["headline"]
    fw("run", "--", "false", status=1)
    assert "do not show which is faster" in fw.json("compare", "slow", "last")["headline"]


def test_the_guide_has_every_metric_state_and_finding_of_use(fw):
    guide = fw.json("guide", "all")
    keys = {metric["key"] for metric in fw.json("catalogue")["metrics"]}
    assert {metric["key"] for metric in guide["metrics"]} == keys
    assert {key for pattern in guide["patterns"] for key in pattern["metrics"]} <= keys
    topics = {name for pattern in guide["patterns"] for name in [pattern["id"], *pattern["explains"]]}
    findings = set(
        re.findall(
            r"^\| `(\w+)` \| (?:critical|warning|info) \|", (ROOT / "docs/verdicts.md").read_text(), re.M
        )
    )
    # These tell of the recording, and not of the job's work.
    findings -= {"earlier_failure", "gpu_not_found", "gpu_shared", "recorder_crashed", "source_stalled"}
    findings -= {"driver_error", "driver_released", "exporter_error", "scrape_error"}
    states = fw.series("gpu_bottleneck", SAMPLE_LOG)[0]["states"]
    assert len(findings) > 20 and findings | set(states) <= topics


def test_a_topic_ends_in_a_profiler_and_its_pitfalls(fw):
    text = one_line(fw("guide", "Underfilled").stdout)
    assert text.index("Causes") < text.index("nsys profile") < text.index("dcgmi profile --pause")
    assert all(
        name in fw("guide").stdout
        for name in ("torch.profiler", "nsys", "ncu", "rocprofv3", "hpcrun", "tau_exec")
    )
    assert "Did you mean 'starved'" in fw("guide", "starvd", status=2).stderr


def checks(fw, status=0):
    return {check["id"]: check for check in fw.json("doctor", status=status)["checks"]}


def test_doctor_on_a_machine_without_accelerators_finds_no_fault_and_leaves_nothing(fw):
    found = checks(fw)
    assert (found["nvidia"]["status"], found["processes"]["status"], found["store"]["status"]) == (
        "absent",
        "ok",
        "ok",
    )
    assert not fw.store.exists()


def test_doctor_names_each_cause_and_its_fix(fw, driver):
    assert checks(fw)["profiling_counters"]["status"] == "ok"
    driver.set("gpm=0")
    assert "--dcgm-exporter" in checks(fw)["profiling_counters"]["fix"]
    driver.set("fail.init=18")
    write_tree(fw.folder, {".config/flopwatch/config.toml": "colour = 1", "store": "a file"})
    found = checks(fw, status=3)
    assert [name for name, check in found.items() if check["status"] == "fault"] == [
        "settings",
        "store",
        "nvidia",
    ]
    assert "differ in version" in found["nvidia"]["detail"] and "line 1" in found["settings"]["detail"]


STATS = """Successfully retrieved statistics for job: simulated.
+------------------------------------------------------------------------------+
| GPU ID: 3                                                                    |
+====================================+=========================================+
|-----  Execution Stats  ------------+-----------------------------------------|
| Start Time                         | Mon Feb  2 02:40:00 2026                |
| End Time                           | Mon Feb  2 03:40:00 2026                |
+-----  Performance Stats  ----------+-----------------------------------------+
| Energy Consumed (Joules)           | 720000                                  |
| Power Usage (Watts)                | Avg: 200.5, Max: 390, Min: 60           |
| Max GPU Memory Used (bytes)        | 2147483648                              |
| SM Utilization (%)                 | Avg: 25, Max: 100, Min: 0               |
| PCIe Rx Bandwidth (megabytes)      | Avg: N/A, Max: N/A, Min: N/A            |
+------------------------------------+-----------------------------------------+
"""


def test_dcgmi_stats_gives_its_figures_and_invents_no_others(fw):
    write_tree(fw.folder, {"stats.txt": STATS})
    fw("import", "stats.txt")
    report = fw.json("report")
    (gpu,) = report["gpus"]
    assert (report["job"]["start"], report["totals"]["gpu_hours"], gpu["energy_joules"]) == (START, 1, 720000)
    assert gpu["metrics"]["gpu_power"] == {
        "mean": 200.5,
        "min": 60,
        "max": 390,
        "last": None,
        "stddev": None,
        "coverage": pytest.approx(1),
    }
    assert (gpu["metrics"]["gpu_memory_used"]["mean"], gpu["metrics"]["gpu_memory_used"]["max"]) == (
        None,
        2 * GIB,
    )
    assert "gpu_pcie_rx" not in gpu["metrics"] and fw.series("gpu_utilization")[0]["max"] == 1
    assert (
        "nan"
        not in "".join(fw(*words).stdout for words in (["report"], ["get"], ["report", "-o", "csv"])).lower()
    )
