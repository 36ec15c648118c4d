"""What only an engine has: other exporters' series, statistics for large jobs, and scraped agents."""

import json
import re
import subprocess
import time

import pytest
import yaml
from engines import Engine, configure
from fake_node import Node
from harness import BUILD, GIB, ROOT, finding_ids, means, wait_for
from servers import prometheus_tool

NOW = int(time.time())
BUSY = {
    "DEV_GPU_UTIL": 98,
    "DEV_FB_USED": 60000,
    "DEV_FB_FREE": 21000,
    "DEV_POWER_USAGE": 600,
    "PROF_PIPE_TENSOR_ACTIVE": 0.6,
    "PROF_DRAM_ACTIVE": 0.3,
    "PROF_GR_ENGINE_ACTIVE": 0.97,
}
WAITING = {
    **BUSY,
    "DEV_GPU_UTIL": 25,
    "DEV_POWER_USAGE": 150,
    "PROF_PIPE_TENSOR_ACTIVE": 0.1,
    "PROF_DRAM_ACTIVE": 0.08,
    "PROF_GR_ENGINE_ACTIVE": 0.24,
}
IDLE = {**dict.fromkeys(BUSY, 0), "DEV_FB_FREE": 81000, "DEV_POWER_USAGE": 70}


@pytest.fixture(params=["prometheus", "victoria-metrics"])
def engine(request, fw):
    engine = Engine(request.param, fw.folder / "engine")
    fw.env["FLOPWATCH_STORE"] = engine.store
    yield engine
    engine.stop()


def course(minutes, value):
    """Every 30 s between two times, in minutes ago. A function is given the seconds that have passed."""
    start, end = (NOW - 60 * one for one in minutes)
    return [
        (moment, value(moment - start) if callable(value) else value) for moment in range(start, end + 1, 30)
    ]


def dcgm(node, gpu, minutes, values, **labels):
    labels = {
        "Hostname": node,
        "gpu": gpu,
        "UUID": f"GPU-{node}-{gpu}",
        "modelName": "NVIDIA H100 80GB HBM3",
        "instance": f"{node}:9400",
        **labels,
    }
    return [(f"DCGM_FI_{name}", labels, course(minutes, value)) for name, value in values.items()]


def test_stock_dcgm_exporter_is_enough(fw, engine):
    assert "has no job" in fw("list").stdout
    xid = {"DEV_XID_ERRORS": lambda seconds: 79 if seconds >= 3000 else 0}
    engine.write(
        dcgm("g1", 0, (3000, 2900), BUSY, hpc_job=101)
        + dcgm("g2", 0, (3000, 2900), {**BUSY, **xid}, hpc_job=101)
        + dcgm("g1", 0, (2899, 200), IDLE)
        + dcgm("g1", 0, (100, 60), BUSY, hpc_job=102)
        + dcgm("g1", 1, (100, 60), IDLE, hpc_job=102)
        + dcgm("g2", 1, (20, 0), IDLE, hpc_job=103)
        + dcgm(
            "k1",
            0,
            (50, 10),
            BUSY,
            namespace="gpu-operator",
            pod="nvidia-dcgm-exporter-x",
            exported_namespace="lab",
            exported_pod="solo",
        )
        + dcgm("k1", 1, (50, 10), IDLE, namespace="gpu-operator", pod="nvidia-dcgm-exporter-x")
    )
    jobs = fw.jobs()
    assert [(job["id"], job["state"], job["duration_seconds"], job["gpus"]) for job in jobs[1:]] == [
        ("lab.solo", "ended", 2400, 1),
        ("slurm-102", "ended", 2400, 2),
        ("slurm-101", "ended", 6000, 2),
    ]
    assert (jobs[0]["slurm_id"], jobs[0]["verdict"]["state"]) == ("103", "idle")
    report = fw.json("report", "101")
    assert (report["verdict"]["state"], report["totals"]["gpu_hours"]) == ("compute", pytest.approx(200 / 60))
    assert [(gpu["node"], means(gpu)["gpu_utilization"], gpu["energy_joules"]) for gpu in report["gpus"]] == [
        ("g1", 0.98, 3.6e6),
        ("g2", 0.98, 3.6e6),
    ]
    assert [(event["code"], event["node"], event["time"]) for event in report["events"]] == [
        (79, "g2", NOW - 2950 * 60)
    ]
    assert "unused_gpus" in finding_ids(fw.json("report", "102"))
    checks = {check["id"]: check for check in fw.json("doctor")["checks"]}
    assert [
        checks[one]["status"] for one in ("engine", "engine_write", "engine_dcgm", "engine_cadvisor")
    ] == ["ok", "ok", "ok", "absent"]

    configure(fw, "prometheus.max_samples = 1000")
    coarse = fw.json("report", "101")
    assert (coarse["verdict"]["state"], coarse["resolution_seconds"]) == ("compute", 100)
    assert coarse["totals"]["energy_joules"] == pytest.approx(7.2e6, rel=0.01)


def test_jobstats_exporters_and_node_exporter(fw, engine):
    cgroup = {"instance": "g1:9306", "cluster": "della", "jobid": 7}
    host, life, around = {"instance": "10.0.0.1:9100"}, (60, 20), (90, 0)
    series = [
        ("cgroup_cpu_total_seconds", cgroup, course(life, lambda seconds: 3.98 * seconds)),
        (
            "cgroup_cpu_total_seconds",
            {**cgroup, "step": "batch"},
            course(life, lambda seconds: 3.98 * seconds),
        ),
        ("cgroup_cpus", cgroup, course(life, 4)),
        ("cgroup_memory_rss_bytes", cgroup, course(life, GIB)),
        ("cgroup_info", {**cgroup, "username": "ada"}, course(life, 1)),
        ("node_uname_info", {**host, "nodename": "g1.example.org", "release": "6.1"}, course(around, 1)),
        (
            "node_cpu_seconds_total",
            {**host, "cpu": 0, "mode": "idle"},
            course(around, lambda seconds: 0.75 * seconds),
        ),
        *(
            (
                "node_network_receive_bytes_total",
                {**host, "device": name},
                course(around, lambda seconds: 1e6 * seconds),
            )
            for name in ("lo", "eth0", "eth1")
        ),
    ]
    for minor, job in ((0, 6), (1, 7)):
        gpu = {
            "instance": "g1:9445",
            "cluster": "della",
            "minor_number": minor,
            "uuid": f"GPU-{minor}",
            "name": "A100",
        }
        series.append(
            (
                "nvidia_gpu_jobId",
                gpu,
                course(around, lambda seconds, job=job: job if 1800 <= seconds <= 4200 else 0),
            )
        )
        series.append(
            (
                "nvidia_gpu_duty_cycle",
                gpu,
                course(around, lambda seconds: 25 if 1800 <= seconds <= 4200 else 100),
            )
        )
    engine.write(series)
    report = fw.json("report", "7")
    assert [report["job"]["id"], report["job"]["user"], report["verdict"]["state"]] == [
        "della-7",
        "ada",
        "starved",
    ]
    assert [(gpu["uuid"], gpu["metrics"]["gpu_utilization"]["max"]) for gpu in report["gpus"]] == [
        ("GPU-1", 0.25)
    ]
    assert report["totals"]["cpu_seconds"] == pytest.approx(3.98 * 2400)
    node = means(report["nodes"][0])
    assert (node["node_cpu_utilization"], node["network_rx"]) == pytest.approx((0.25, 2e6), rel=0.01)


def test_pods_by_kube_state_metrics_cadvisor_and_their_server(fw, engine):
    life = (60, 20)
    series = [
        (
            "kube_replicaset_owner",
            {"namespace": "lab", "replicaset": "chat-5d", "owner_kind": "Deployment", "owner_name": "chat"},
            course(life, 1),
        )
    ]
    for index, (name, kind, owner) in enumerate(
        [
            ("train-0", "Job", "train"),
            ("train-1", "Job", "train"),
            ("train-too-0", "Job", "train-too"),
            ("chat-5d-x", "ReplicaSet", "chat-5d"),
        ]
    ):
        pod = {"namespace": "lab", "pod": name}
        main = {**pod, "container": "main"}
        series += dcgm("dcgm-exporter-x", index, life, WAITING, **main)
        series += [
            ("kube_pod_owner", {**pod, "owner_kind": kind, "owner_name": owner}, course(life, 1)),
            ("kube_pod_info", {**pod, "node": "k1"}, course(life, 1)),
            ("kube_pod_container_resource_limits", {**main, "resource": "cpu"}, course(life, 2)),
            ("kube_pod_container_resource_limits", {**main, "resource": "nvidia_com_gpu"}, course(life, 1)),
            (
                "kube_pod_status_phase",
                {**pod, "phase": "Succeeded"},
                course((60, 15), lambda seconds: seconds > 2400),
            ),
            *(
                ("container_cpu_usage_seconds_total", labels, course(life, lambda seconds: 1.99 * seconds))
                for labels in (pod, main, {**main, "job": "again"})
            ),
            ("container_cpu_cfs_periods_total", main, course(life, lambda seconds: 10 * seconds)),
            ("container_cpu_cfs_throttled_periods_total", main, course(life, lambda seconds: 6 * seconds)),
            (
                "container_network_receive_bytes_total",
                {**pod, "interface": "eth0"},
                course(life, lambda seconds: 5e6 * seconds),
            ),
        ]
    series.append(
        (
            "kube_pod_container_status_last_terminated_reason",
            {"namespace": "lab", "pod": "train-1", "container": "main", "reason": "OOMKilled"},
            course((30, 20), 1),
        )
    )
    for name, rate, more in (("count", 2, {}), ("sum", 0.5, {}), ("bucket", 2, {"le": "0.5"})):
        series.append(
            (
                f"vllm:time_to_first_token_seconds_{name}",
                {**pod, **more},
                course(life, lambda seconds, rate=rate: rate * seconds),
            )
        )
    engine.write(series)

    assert sorted((job["id"], job["gpus"], job["endless"]) for job in fw.jobs()) == [
        ("lab.chat", 1, True),
        ("lab.train", 2, False),
        ("lab.train-too", 1, False),
    ]
    report = fw.json("report", "train")
    assert (report["job"]["state"], report["verdict"]["state"]) == ("succeeded", "starved")
    assert [(event["kind"], event["time"]) for event in report["events"]] == [("oom_kill", NOW - 1800)]
    for index, worker in enumerate(report["workers"]):
        assert (worker["node"], worker["worker"]) == ("k1", f"train-{index}")
        assert [
            means(worker)[key] for key in ("cpu_usage", "cpu_limit", "cpu_throttled", "network_rx")
        ] == pytest.approx([1.99, 2, 0.6, 5e6])
    assert [line["labels"]["gpu"] for line in fw.series("gpu_power", "train", "--pod", "train-1")] == ["1"]
    assert fw.json("report", "chat")["inference"]["ttft_seconds"]["mean"] == pytest.approx(0.25)


def test_an_endless_workload_shows_its_last_day(fw, engine):
    life, pod = (2000, 0), {"namespace": "lab", "pod": "chat-0"}
    engine.write(
        [
            *dcgm("k1", 0, life, BUSY, **pod),
            ("kube_pod_owner", {**pod, "owner_kind": "StatefulSet", "owner_name": "chat"}, course(life, 1)),
        ]
    )
    hours = [fw.json("report", "chat", *more)["totals"]["gpu_hours"] for more in ((), ("--lifetime",))]
    assert hours == pytest.approx([24, 2000 / 60], rel=0.01)


def simulate(engine, nodes, large):
    command = [BUILD / "bench/simulated_cluster", f"{engine.address}/api/v1/write", str(nodes), str(large)]
    planted = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    engine.settle()
    return {fault: (job, node, gpu) for job, fault, node, gpu in map(str.split, planted.splitlines())}


def test_a_large_job_is_read_as_statistics_and_its_outliers_in_full(fw, engine):
    planted = simulate(engine, 19, 6)
    job, node, gpu = planted["straggler"]
    exact = fw.json("report", job)
    exact_chart = fw.json("get", job, "-m", "gpu_power", "--agg", "max")
    configure(fw, "prometheus.max_samples = 250000")
    coarse = fw.json("report", job)
    assert (exact["resolution_seconds"], exact["job"]["simulated"]) == (None, True)
    assert 20 <= coarse["resolution_seconds"] <= 60
    assert any(f"stood out: {node}." in note for note in coarse["notes"])
    assert (coarse["verdict"]["state"], finding_ids(coarse)) == (
        exact["verdict"]["state"],
        finding_ids(exact),
    )
    (straggler,) = (finding for finding in coarse["findings"] if finding["id"] == "straggler")
    assert [(one["node"], one["gpu"]) for one in straggler["gpus"]] == [(node, gpu)]
    for ours, truth in zip(coarse["gpus"] + coarse["workers"], exact["gpus"] + exact["workers"]):
        assert means(ours) == pytest.approx(means(truth), rel=0.01)
        assert ours.get("energy_joules") == pytest.approx(truth.get("energy_joules"), rel=0.01)
    assert [one["metrics"]["gpu_power"]["max"] for one in coarse["gpus"]] == [
        one["metrics"]["gpu_power"]["max"] for one in exact["gpus"]
    ]

    configure(fw, "prometheus.max_samples = 6000")
    chart = fw.json("get", job, "-m", "gpu_power", "--agg", "max")
    assert (exact_chart["resolution_seconds"], chart["resolution_seconds"]) == (None, 30)
    for line, truth in zip(chart["series"], exact_chart["series"]):
        assert len(line["points"]) == 120
        assert max(value for _, value in line["points"][1:]) == pytest.approx(truth["max"], abs=0.5)
    assert fw.json("report", planted["starved"][0])["verdict"]["state"] == "starved"
    assert len(fw.json("report", f"node:{node}")["gpus"]) == 8


def test_requests_are_split_to_fit_the_engine(fw):
    engine = Engine("prometheus", fw.folder / "engine", "--query.max-samples=30000")
    try:
        job = simulate(engine, 2, 2)["straggler"][0]
        report = fw.json("report", job, "--store", engine.store)
    finally:
        engine.stop()
    assert [gpu["metrics"]["gpu_power"]["coverage"] for gpu in report["gpus"]] == pytest.approx(
        [1] * 16, abs=0.01
    )


def test_a_scraped_agent_and_every_dashboard(fw, driver):
    driver.set("gpus=2", "utilization=90", "field3=0")
    node = Node(fw)
    node.start()
    engine = Engine("prometheus", fw.folder / "engine", scrapes=[node.address])
    try:
        node.begin(5, GPUS="1")
        node.use("job_5", 2)
        wait_for(lambda: any(len(one["values"]) > 8 for one in engine.query("flopwatch_gpu_job_info[1m]")))
        report = fw.json("report", "5", "--store", engine.store)
        assert [report["job"][key] for key in ("id", "user", "account", "state")] == [
            "della-5",
            "ada",
            "cs",
            "running",
        ]
        assert [(gpu["gpu"], means(gpu)["gpu_utilization"]) for gpu in report["gpus"]] == [("1", 0.9)]
        assert means(report["workers"][0])["memory_usage"] == GIB

        for path in (ROOT / "deploy/grafana").glob("*.json"):
            dashboard = json.loads(path.read_text())
            assert path.stem != "job" or len(dashboard["panels"]) <= 12
            queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
            queries += [
                re.match(r"label_values\((.*), ", one["query"])[1]
                for one in dashboard["templating"]["list"]
                if one["type"] == "query"
            ]
            for query in queries:
                for name, value in {"$job": "della-5", "$node": "n1", "$__rate_interval": "1m"}.items():
                    query = query.replace(name, value)
                wait_for(lambda query=query: engine.query(query))
    finally:
        engine.stop()


def test_the_scrape_example_is_valid():
    path = ROOT / "deploy/prometheus/prometheus.yml"
    subprocess.run([prometheus_tool("promtool"), "check", "config", path], check=True, capture_output=True)
    assert yaml.safe_load(path.read_text())["storage"]["tsdb"]["out_of_order_time_window"]
