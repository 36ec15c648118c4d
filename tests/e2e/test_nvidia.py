"""The real loading path, against a scripted libnvidia-ml.so.1."""

import os

import pytest
from harness import BUILD, MIB, can_unshare, children, finding_ids, means, needs, on_the_host, wait_for

HEALTH_FIELDS = [
    f"field{number}=0" for number in (3, 4, 29, 30, 38, 45, 52, 59, 74, 75, 94, 142, 143, 144, 145)
]


def test_a_healthy_gpu_gives_every_metric_in_base_units(fw, driver):
    driver.set(*HEALTH_FIELDS, "field82=70", "gpm20=100", "gpm21=200", "gpm60=300", "gpm61=400", "reasons=4")
    report = fw.record()
    gpu = report["gpus"][0]
    listed = {m["key"] for m in fw.json("catalogue")["metrics"] if m["group"].startswith("gpu-")}
    assert listed - gpu["metrics"].keys() == {
        "gpu_bottleneck",
        "gpu_nvlink_traffic",
        "node_energy",
        "node_power",
    }
    expected = {
        "gpu_utilization": 0.98,
        "gpu_sm_active": 0.87,
        "gpu_tensor_active": 0.55,
        "gpu_dram_active": 0.35,
        "gpu_power": 650,
        "gpu_sm_clock": 1980e6,
        "gpu_memory_used": 40960 * MIB,
        "gpu_memory_ratio": 0.5,
        "gpu_temperature": 60,
        "gpu_memory_temperature": 70,
        "gpu_pcie_tx": 100 * MIB,
        "gpu_pcie_rx": 200 * MIB,
        "gpu_nvlink_rx": 300 * MIB,
        "gpu_nvlink_tx": 400 * MIB,
    }
    assert {key: means(gpu)[key] for key in expected} == pytest.approx(expected, rel=0.002)
    assert (gpu["gpu"], gpu["uuid"], gpu["name"], gpu["pci_address"]) == (
        "0",
        "GPU-0abc",
        "Simulated H100",
        "0000:9b:00.0",
    )
    assert gpu["energy_joules"] == pytest.approx(650 * report["job"]["duration_seconds"], rel=0.25)
    assert (report["verdict"]["state"], report["findings"]) == ("compute", [])
    assert report["nodes"][0]["inventory"]["driver_cuda_version"] == "13.1"
    state = fw.series("gpu_bottleneck")[0]
    assert state["states"][state["last"]] == "compute"


def test_a_starved_gpu_is_explained_from_the_host(fw, driver):
    driver.set("utilization=34", "gpm1=34", "gpm2=30", "gpm5=14", "gpm10=10", "power=270")
    slurm = {"SLURM_JOB_ID": "1", "SLURM_CPUS_ON_NODE": "1"}
    (fw.folder / "lenient.toml").write_text(
        "thresholds.cores_saturated = 0.2"
    )  # The test may share its core.
    summary = fw(
        "run",
        "--config",
        "lenient.toml",
        "--interval",
        "200ms",
        "--",
        BUILD / "bench/workload",
        "burn",
        1,
        env=slurm,
    ).stderr
    assert "Starved: the GPU waited for the host" in summary and "Try more cores" in summary


def test_a_failed_memory_call_is_a_gap_and_not_the_older_calls_figure(fw, driver):
    driver.set("memory_mib=0")
    job = fw.start()
    fw.wait_for_samples("gpu_memory_used", 2)
    driver.set("fail.memory_v2=999")
    fw.wait_for_samples("gpu_power", len(fw.series("gpu_power")[0]["points"]) + 3)
    fw.finish(job)
    assert fw.json("report")["gpus"][0]["metrics"]["gpu_memory_used"]["max"] == 0


def test_copies_that_count_as_utilization_are_no_work(fw, driver):
    driver.set("utilization=100", "memory_busy=2", "gpm1=99", "gpm2=0", "gpm5=0", "gpm10=1.5", "gpm21=50000")
    verdict = fw.record()["verdict"]
    assert verdict["state"] == "starved" and "being copied" in " ".join(verdict["evidence"])


def test_an_older_card_gets_by_without_profiling_counters(fw, driver):
    driver.set(
        "gpm=0",
        "memory_busy=95",
        "fail.memory_v2=13",
        "field138.rate=1000000",
        "field91=2",
        "field163=3",
        "field82=0",
    )
    report = fw.record()
    gpu = means(report["gpus"][0])
    assert report["verdict"]["state"] == "memory"
    assert (gpu["gpu_pcie_rx"], gpu["gpu_memory_used"], gpu["gpu_nvlink_crc_errors"]) == (1e6, 41440 * MIB, 6)
    assert gpu["gpu_nvlink_tx"] == pytest.approx(1.024e9, rel=0.25)
    assert not {"gpu_sm_active", "gpu_memory_temperature", "gpu_nvlink_rx"} & gpu.keys()


def test_known_fault_an_unsupported_metric_is_the_only_one_missing(fw, driver):
    driver.set("fail.power=3", "fail.energy=3", "gpm3=nan")
    report = fw.record(key="gpu_temperature")
    gpu = report["gpus"][0]
    assert not {"gpu_power", "gpu_energy", "gpu_sm_occupancy"} & gpu["metrics"].keys()
    assert gpu["energy_joules"] is None and means(gpu)["gpu_utilization"] == 0.98
    assert report["losses"].keys() <= {"source_late"}


def test_known_fault_impossible_readings_are_dropped_and_counted(fw, driver):
    driver.set("utilization=808334905")
    report = fw.record()
    assert "gpu_utilization" not in report["gpus"][0]["metrics"]
    assert report["losses"]["impossible_value"] >= 8


def test_profiling_counters_can_stop_and_start_again(fw, driver):
    job = fw.start()
    fw.wait_for_samples("gpu_sm_active", 2)
    driver.set("fail.gpm_sample=4")
    fw.wait_for_samples("gpu_power", len(fw.series("gpu_power")[0]["points"]) + 25)
    driver.set("fail.gpm_sample=0", "gpm2=50")
    wait_for(lambda: fw.series("gpu_sm_active")[0]["last"] == 0.5)
    fw.finish(job)
    metrics = fw.json("report")["gpus"][0]["metrics"]
    assert metrics["gpu_sm_active"]["coverage"] < metrics["gpu_power"]["coverage"] - 0.1


@pytest.mark.parametrize(
    "fault, finding", [("fail=15", "gpu_lost"), ("fail.power=hang", "source_stalled")], ids=["lost", "hung"]
)
def test_known_fault_one_sick_gpu_of_eight_costs_only_its_own_series(fw, driver, fault, finding):
    driver.set("gpus=8")
    job = fw.start("--gpus", "all")
    wait_for(lambda: len(fw.wait_for_samples("gpu_power", 3)) == 8)
    driver.set(f"3.{fault}")
    wait_for(lambda: fw.json("report")["findings"])
    fw.wait_for_samples("gpu_power", len(fw.series("gpu_power")[0]["points"]) + 5, "--gpu", "0,7")
    fw.finish(job)

    report = fw.json("report")
    assert [gpu["gpu"] for gpu in report["gpus"]] == list("01234567")
    assert finding_ids(report) == [finding]
    assert [gpu["uuid"] for gpu in report["findings"][0]["gpus"]] == ["GPU-3abc"]
    counts = [len(line["points"]) for line in fw.series("gpu_power")]
    assert counts.pop(3) <= min(counts) - 3
    assert (report["job"]["state"], report["verdict"]["state"]) == ("succeeded", "compute")


def test_a_gpu_that_was_lost_before_the_job_keeps_its_place(fw, driver):
    driver.set("gpus=3", "1.fail=15")
    report = fw.record(env={"CUDA_VISIBLE_DEVICES": "1,2"})
    assert [(gpu["gpu"], gpu["state"]) for gpu in report["gpus"]] == [("1", "unknown"), ("2", "compute")]
    assert finding_ids(report) == ["gpu_lost"]


def test_a_crash_in_the_driver_costs_only_the_gpu_readings(fw, driver):
    job = fw.start()
    fw.wait_for_samples("gpu_power", 3)
    driver.set("fail.power=crash")
    wait_for(lambda: fw.json("report")["findings"])
    assert "recorder crashed" in fw.finish(job)
    report = fw.json("report")
    assert (report["job"]["state"], len(report["workers"]), means(report["gpus"][0])["gpu_power"]) == (
        "succeeded",
        1,
        650,
    )


def test_known_fault_xids_are_timed_events(fw, driver):
    job = fw.start()
    fw.wait_for_samples("gpu_xid_errors", 2)
    driver.set("xids=31 79 9999")
    wait_for(lambda: len(fw.json("report")["events"]) == 3)
    fw.finish(job)
    report = fw.json("report")
    assert [(event["code"], event["class"], event["gpu"]) for event in report["events"]] == [
        (31, "user", "0"),
        (79, "hardware", "0"),
        (9999, None, "0"),
    ]
    assert finding_ids(report) == ["xid_hardware", "xid_user", "xid"]
    assert fw.series("gpu_xid_errors")[0]["last"] == 3


def test_known_fault_mig_slices_are_apart_and_the_board_counts_once(fw, driver):
    driver.set(
        "0.slices=1 2 3",
        *(f"0/{i}.name=Simulated H100 MIG 2g.20gb" for i in (1, 2, 3)),
        "0/2.gpm1=20",
        "0/2.gpm2=15",
        "0/2.gpm5=1",
        "0/2.memory_mib=1024",
        "xids=31",
        "xid_instance=3",
    )
    report = fw.record(env={"CUDA_VISIBLE_DEVICES": "MIG-0-1,MIG-0-2"}, key="gpu_sm_active", samples=3)
    assert [(gpu["gpu"], gpu["mig"], gpu["state"]) for gpu in report["gpus"]] == [
        ("0", "1", "compute"),
        ("0", "2", "starved"),
    ]
    assert means(report["gpus"][1])["gpu_memory_used"] == 1024 * MIB
    assert report["totals"]["energy_joules"] == pytest.approx(
        4 / 7 * 650 * report["job"]["duration_seconds"], rel=0.3
    )
    assert [line["mean"] for line in fw.series("gpu_power", "--total")] == [650]
    assert [line["mean"] for line in fw.series("gpu_power,gpu_sm_active", "--gpu", "MIG-0-2")] == [650, 0.15]
    assert report["events"] == [], "the Xid was another tenant's"


def test_known_fault_a_job_sees_its_gpu_as_zero_behind_a_device_cgroup(fw, driver):
    driver.set("gpus=4", "fail.handle=17", "2.fail.handle=0")
    assert [gpu["uuid"] for gpu in fw.record()["gpus"]] == ["GPU-2abc"]


@on_the_host
def test_with_no_allocation_the_gpus_are_those_where_its_processes_appear(fw, driver):
    del fw.env["CUDA_VISIBLE_DEVICES"]
    driver.set("gpus=3", f"0.pids={os.getpid()}")
    job = fw.start()
    fw.wait_for_samples("cpu_time", 4)
    assert fw.json("report")["gpus"] == []
    driver.set("2.pids=" + "4000000 " * 40 + str(children(job.pid)[0]))
    fw.wait_for_samples("gpu_power", 3)
    fw.finish(job)
    report = fw.json("report")
    assert [(gpu["gpu"], gpu["attribution"]) for gpu in report["gpus"]] == [("2", "process")]
    assert report["findings"] == []


@on_the_host
def test_known_fault_a_shared_gpu_is_marked(fw, driver):
    driver.set(f"pids={os.getpid()}")
    assert finding_ids(fw.record()) == ["gpu_shared"]


@pytest.mark.skipif(not can_unshare("-Urpf", "--mount-proc"), reason="needs user namespaces")
def test_known_fault_in_a_container_the_drivers_pids_are_not_ours(fw, driver):
    driver.set("gpus=2", "0.pids=2 3", "1.pids=77777")
    fw(
        "run",
        "--",
        "sleep",
        0.3,
        prefix=["unshare", "-Urpf", "--mount-proc"],
        env={"CUDA_VISIBLE_DEVICES": "1"},
    )
    assert [gpu["gpu"] for gpu in fw.json("report")["gpus"]] == ["1"]


def test_a_driver_that_will_not_start_is_named(fw, driver):
    driver.set("fail.init=18")
    fw("run", "--", "sleep", 0.2)
    assert "without a reboot" in fw.json("report")["findings"][0]["message"]


def test_nvidias_own_stub_is_a_machine_without_a_driver(fw):
    stub = BUILD / "deps/nvml/lib/stubs/libnvidia-ml.so"
    needs(stub.exists(), "NVIDIA's stub library, from conda-forge")
    (fw.folder / "libnvidia-ml.so.1").symlink_to(stub)
    result = fw("run", "-q", "--", "sleep", 0.2, env={"LD_LIBRARY_PATH": str(fw.folder)})
    assert (result.stdout, result.stderr) == ("", "")
    report = fw.json("report")
    assert (report["gpus"], report["findings"], report["job"]["state"]) == ([], [], "succeeded")


def test_a_gpu_that_hangs_while_the_driver_lists_them_hides_no_other(fw, driver):
    driver.set("gpus=3", "1.fail.uuid=hang")
    job = fw.start("--gpus", "all")
    wait_for(lambda: fw.jobs() and any(finding["gpus"] for finding in fw.json("report")["findings"]))
    fw.finish(job)
    report = fw.json("report")
    assert ([gpu["gpu"] for gpu in report["gpus"]], report["verdict"]["state"]) == (["0", "2"], "compute")
    assert [(f["id"], f["gpus"][0]["gpu"]) for f in report["findings"]] == [("source_stalled", "1")]


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_without_the_driver_a_gpu_job_is_not_judged_by_its_host(fw, driver, fault):
    driver.set(f"fail.init={fault}")
    assert "No verdict: the GPU driver could not be read" in fw("run", "--", "sleep", 1.7).stderr


def test_a_gpu_that_falls_silent_makes_totals_a_gap_and_energy_a_lower_bound(fw, driver):
    driver.set("gpus=2")
    fw(
        "run",
        "--gpus",
        "all",
        "--interval",
        "50ms",
        "--",
        "sh",
        "-c",
        "sleep 0.7; echo 1.fail=15 >> nvml-script; sleep 2.5",
    )
    assert fw.json("report")["totals"]["energy_is_lower_bound"]
    assert "GPU energy at least" in fw("report").stdout
    assert fw.series("gpu_power", "--total")[0]["mean"] > 1200


def test_gpus_that_were_asked_for_and_not_found_are_in_the_summary(fw, driver):
    assert "--gpus names '9'" in fw("run", "--gpus", "9", "--", "sleep", 0.2).stderr
    assert (
        "no GPU driver" in fw("run", "--gpus", "all", "--", "sleep", 0.2, env={"LD_LIBRARY_PATH": ""}).stderr
    )
