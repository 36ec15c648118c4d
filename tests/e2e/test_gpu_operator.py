"""Beside NVIDIA's GPU Operator and the Prometheus Operator, against a real API server."""

import pytest
import yaml
from kubernetes import CHART
from test_driver_pause import give_device_file, wait_for_readings, wait_for_release
from test_kubernetes import define, pod_node  # noqa: F401

# ruff: noqa: F811

CLAIM = [{"name": "gpu", "resourceClaimName": "gpu"}]


def test_a_label_or_a_cordon_frees_the_driver(fw, api, driver, pod_node):
    give_device_file(fw, driver)
    api("POST", "/api/v1/nodes", {"metadata": {"name": "upgraded"}})
    node = pod_node("upgraded")
    label = "nvidia.com/gpu.deploy.device-plugin"
    for pause, end in (
        (
            {"metadata": {"labels": {label: "paused-for-driver-upgrade"}}},
            {"metadata": {"labels": {label: "true"}}},
        ),
        ({"spec": {"unschedulable": True}}, {"spec": {"unschedulable": False}}),
    ):
        wait_for_readings(node)
        api("PATCH", "/api/v1/nodes/upgraded", pause)
        wait_for_release(node)
        api("PATCH", "/api/v1/nodes/upgraded", end)
    wait_for_readings(node)


@pytest.mark.parametrize(("source", "share"), [("kubelet", 0.5), ("label", 0.25), ("nothing", None)])
def test_replicas_are_parts_of_a_gpu(fw, api, pod_node, source, share):
    labels = {"nvidia.com/gpu.replicas": "8"} if source != "nothing" else {}
    api("POST", "/api/v1/nodes", {"metadata": {"name": source, "labels": labels}})
    node = pod_node(source)
    replicas = [f"{node.gpu(1)}::{number}" for number in range(4)]
    node.kubelet.allocatable = replicas if source == "kubelet" else []
    node.admit(f"sliced-{source}", *replicas[:2], owner=("Job", source))
    node.wait_for_gpus(1)
    node.stop()
    report = fw.json("report", source)
    assert [gpu["share"] for gpu in report["gpus"]] == [share]
    if share is None:
        (recording,) = (fw.store / "jobs").rglob("*.fwr")
        assert b'"share":"unknown"' in recording.read_bytes()


def test_a_slice_that_is_made_on_demand_is_found_by_its_processes(fw, api, driver, pod_node):
    driver.set("0.slices=1")
    node = pod_node("dynamic")
    attributes = {"type": {"string": "mig"}, "resource.kubernetes.io/pciBusID": {"string": "0000:9b:00.0"}}
    spec = {
        "driver": "gpu.nvidia.com",
        "nodeName": "dynamic",
        "pool": {"name": "dynamic", "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": "gpu-0-mig-1g", "attributes": attributes}],
    }
    api("POST", "/apis/resource.k8s.io/v1/resourceslices", {"metadata": {"name": "dynamic"}, "spec": spec})
    driver.set("0.slices=1 2", "0/2.pids=1000")
    node.kubelet.give_claimed("on-demand", "dynamic", "gpu-0-mig-1g")
    node.admit("on-demand", resourceClaims=CLAIM)
    node.wait_for_gpus(1)
    assert [labels["mig"] for labels, _ in node.samples("flopwatch_gpu_job_info")] == ["2"]


def agent_pod(api, *words):
    objects = yaml.safe_load_all(api.helm("template", "trial", CHART, *words))
    return next(one for one in objects if one and one["kind"] == "DaemonSet")["spec"]["template"]


def test_the_chart_fits_the_cluster(api):
    pod = agent_pod(api)
    (agent,) = pod["spec"]["containers"]
    assert pod["spec"]["runtimeClassName"] == "nvidia"
    assert "/host/dev/kmsg" in [mount["mountPath"] for mount in agent["volumeMounts"]]
    assert not agent["securityContext"]["privileged"]

    pod = agent_pod(api, "--dry-run=server")
    assert "runtimeClassName" not in pod["spec"]
    assert (
        pod["metadata"]["annotations"]["nvidia.cdi.k8s.io/container.agent"] == "management.nvidia.com/gpu=all"
    )
    api("POST", "/apis/node.k8s.io/v1/runtimeclasses", {"metadata": {"name": "nvidia"}, "handler": "nvidia"})
    assert agent_pod(api, "--dry-run=server")["spec"]["runtimeClassName"] == "nvidia"


def test_the_chart_refuses_a_prometheus_that_takes_no_remote_write(api):
    define(api, "monitoring.coreos.com", "Prometheus", "prometheuses")
    api("POST", "/api/v1/namespaces", {"metadata": {"name": "monitoring"}})
    path = "/apis/monitoring.coreos.com/v1/namespaces/monitoring/prometheuses"
    kind = {"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus"}
    api("POST", path, {**kind, "metadata": {"name": "main"}, "spec": {"replicas": 1}})
    with pytest.raises(AssertionError, match="enableRemoteWriteReceiver"):
        api.helm("install", "trial", CHART, "--dry-run=server")
    api("PATCH", f"{path}/main", {"spec": {"enableRemoteWriteReceiver": True}})
    api.helm("install", "trial", CHART, "--dry-run=server")
