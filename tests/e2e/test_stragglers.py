"""Stragglers, hangs and collectives in simulated jobs of 8 nodes with 8 GPUs each."""

import json
import pickle
import random

import pytest
from harness import START, finding_ids, wait_for, write_metrics_log, write_tree

SAMPLES = 120


def simulate(fw, change=lambda rank, minute: {}):
    """`change` gives what differs from a healthy rank."""
    noise = random.Random(4)
    samples, steps = [], []
    for i in range(SAMPLES):
        samples.append([])
        for rank in range(64):
            gpu = {
                "host": f"node{rank // 8}",
                "name": "NVIDIA H100 80GB HBM3",
                "utilization.gpu": noise.randint(96, 100),
                "utilization.memory": 40,
                "power.draw": noise.randint(640, 690),
                "power.limit": 700,
                "clocks.sm": noise.randint(1700, 1800),
                "clocks_throttle_reasons.active": "0x4",
                "wait": noise.uniform(0, 0.2),
                **change(rank, i / 6),
            }
            if (wait := gpu.pop("wait")) is not None:
                steps.append(
                    {
                        "step": i,
                        "time": START + i * 10,
                        "rank": rank,
                        "node": gpu["host"],
                        "data_wait_seconds": wait,
                    }
                )
            samples[-1].append(gpu)
    write_tree(fw.folder, {"job/steps.jsonl": "\n".join(map(json.dumps, steps))})
    write_metrics_log(fw.folder / "job/gpus.csv", samples, per_node=8)
    return "job"


def named(fw, job, finding_id, *words):
    findings = [one for one in fw.json("report", job, *words)["findings"] if one["id"] == finding_id]
    return [(one["ranks"], [(gpu["node"], gpu["gpu"]) for gpu in one["gpus"]]) for one in findings]


HOT = {"clocks.sm": 1200, "clocks_throttle_reasons.active": "0x20"}
STARVED = {"utilization.gpu": 55, "power.draw": 400, "wait": 4.5}
SPINNING = {
    "utilization.gpu": 100,
    "utilization.memory": 0,
    "power.draw": 130,
    "clocks.sm": 1980,
    "wait": None,
}


def stage(rank, minute):
    """Sixteen stages. The first and last load data, and the last works hardest."""
    return {0: {"utilization.gpu": 60, "wait": 2}, 15: {"clocks.sm": 1450, "wait": 2}}.get(rank // 4, {})


def test_a_healthy_run_draws_no_finding(fw):
    assert fw.json("report", simulate(fw))["findings"] == []


def test_a_pipelines_stages_are_no_stragglers_but_a_hot_gpu_among_them_is(fw):
    assert fw.json("report", simulate(fw, stage))["findings"] == []
    job = simulate(fw, lambda rank, minute: HOT if rank == 21 else stage(rank, minute))
    assert named(fw, job, "straggler") == [([21], [("node2", "5")])]


def test_a_hot_gpu_and_a_starved_rank_are_each_named_with_their_evidence(fw):
    job = simulate(fw, lambda rank, minute: {21: HOT, 42: STARVED}.get(rank, {}) if minute > 10 else {})
    assert named(fw, job, "straggler") == [([21], [("node2", "5")]), ([42], [("node5", "2")])]
    hot, starved = (one["message"] for one in fw.json("report", job)["findings"] if one["id"] == "straggler")
    assert "heat" in hot and "MHz" in hot and "waited for data" in starved and "others spun" in starved


def test_a_brief_lapse_is_no_straggler(fw):
    assert (
        named(
            fw,
            simulate(fw, lambda rank, minute: STARVED if rank == 9 and 5 < minute < 7 else {}),
            "straggler",
        )
        == []
    )


def test_a_hang_is_suspected_within_six_minutes_and_laid_on_the_idle_gpu(fw):
    job = simulate(
        fw,
        lambda rank, minute: (
            {**SPINNING, "utilization.gpu": 0 if rank == 13 else 100} if minute > 10.2 else {}
        ),
    )
    assert named(fw, job, "suspected_hang", "--end", START + 16.2 * 60) == [([13], [("node1", "5")])]
    assert named(fw, job, "suspected_hang", "--end", START + 13 * 60) == []
    assert named(fw, job, "straggler") == []


def test_a_silent_log_is_no_hang(fw):
    assert (
        fw.json("report", simulate(fw, lambda rank, minute: {"wait": None} if minute > 2 else {}))["findings"]
        == []
    )


def dump(*entries):
    """Each entry is a group's members, a collective's number and its state."""
    return pickle.dumps(
        {
            "pg_config": {str(group): {"ranks": str(group)} for group, _, _ in entries},
            "entries": [
                {
                    "process_group": (str(group), ""),
                    "collective_seq_id": number,
                    "state": state,
                    "profiling_name": "nccl:all_reduce",
                }
                for group, number, state in entries
            ],
        }
    )


def test_a_rank_that_is_only_held_up_is_not_blamed_and_one_without_a_dump_is(fw):
    write_tree(
        fw.folder,
        {
            "dumps/trace_0": dump(([0, 1], 5, "started")),
            "dumps/trace_1": dump(([0, 1], 4, "completed"), ([1, 2], 9, "started")),
            "dumps/trace_2": dump(([1, 2], 8, "completed")),
        },
    )
    assert named(fw, "dumps", "hung_ranks") == [([2], [])]
    (fw.folder / "dumps/trace_2").unlink()
    assert named(fw, "dumps", "hung_ranks") == [([2], [])]


@pytest.mark.parametrize(
    "line, finding",
    [
        ("NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/Socket/0", "nccl_socket_fallback"),
        ("NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0", "nccl_no_gpudirect"),
        ("net_ib.cc:1 NCCL WARN NET/IB: Got completion from peer with status=12", "nccl_warnings"),
    ],
)
def test_nccls_debug_lines(fw, line, finding):
    write_tree(fw.folder, {"out": f"node0:11:12 [0] {line}"})
    assert finding_ids(fw.json("report", "out")) == [finding]


def test_the_inspector_is_followed_live_and_held_against_the_links_rate(fw):
    record = {
        "header": {"rank": 0, "n_ranks": 2, "nnodes": 2},
        "metadata": {"hostname": "node0"},
        "coll_perf": {"coll": "AllReduce", "coll_msg_size_bytes": 10**9, "coll_exec_time_us": 40000},
    }
    job = fw.start("--link-rate", "400G", env={"NCCL_INSPECTOR_DUMP_DIR": "inspector"})
    wait_for(fw.jobs)
    write_tree(fw.folder, {"inspector/records.log": json.dumps(record)})
    (collective,) = wait_for(lambda: fw.jobs() and fw.json("report")["collectives"])
    fw.finish(job)
    assert (collective["bus_bandwidth"], collective["share_of_link"]) == (25e9, 0.5)
    assert [score["id"] for score in fw.json("report")["scorecard"] if score["status"] == "act"] == [
        "all_reduce"
    ]


@pytest.mark.parametrize("allowed, findings", [("0-3", ["bad_affinity"]), ("2-5", [])])
def test_cores_far_from_the_gpu_are_a_finding(fw, driver, allowed, findings):
    device = "host/sys/bus/pci/devices/" + fw.record(samples=2)["gpus"][0]["pci_address"]
    write_tree(
        fw.folder,
        {
            f"{device}/numa_node": 1,
            f"{device}/local_cpulist": "4-7,12-15",
            "host/proc/self/status": f"Cpus_allowed_list:\t{allowed}",
        },
    )
    job = fw.start("--host-root", "host")
    wait_for(lambda: len(fw.jobs()) == 2)
    fw.wait_for_samples("gpu_power", 4)
    fw.finish(job)
    report = fw.json("report")
    assert (report["gpus"][0]["numa_node"], finding_ids(report)) == (1, findings)
