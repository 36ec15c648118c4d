"""Real logs, dumps and profiles against their EXPECTED.tsv."""

import csv
import re

import pytest
from harness import CAPTURES, finding_ids, one_line, with_captures

pytestmark = with_captures
WORKLOADS = CAPTURES / "workloads"


def table(path):
    return list(csv.DictReader(path.open(), delimiter="\t")) if path.exists() else []


def expected(folder):
    """By file, then by quantity."""
    files = {}
    for row in table(WORKLOADS / folder / "EXPECTED.tsv"):
        files.setdefault(row["file"], {})[row["quantity"]] = row["value"]
    return files


def near(text, scale=1):
    return pytest.approx(float(text) * scale, rel=1e-3)


def points(fw, key, path, *options):
    rows = csv.DictReader(fw("export", path, "-m", key, *options).stdout.splitlines())
    return [float(row["value"]) for row in rows]


TRAINING_FIGURES = {
    "steps": ("steps", 1),
    "distinct_steps": ("steps", 1),
    "timer_lines": ("steps", 1),
    "step_records": ("steps", 1),
    "train_loss_records": ("steps", 1),
    "entries_with_loss": ("steps", 1),
    "global_step": ("last_step", 1),
    "median_step_s_without_first": ("step_seconds", 1),
    "median_step_s": ("step_seconds", 1),
    "mean_s_per_step": ("mean_step_seconds", 1),
    "median_tps_per_device_without_step_1": ("tokens_per_second_per_gpu", 1),
    "median_tokens_per_s_total": ("tokens_per_second", 1),
    "median_samples_per_s": ("samples_per_second", 1),
    "median_tflops_per_device_from_step_2": ("flops_per_gpu", 1e12),
    "implied_peak_tflops": ("peak_flops", 1e12),
}
# The metric, and which of its samples.
TRAINING_SAMPLES = {
    "first_step_s": ("train_step_time", 0, 1),
    "step1_true_s": ("train_step_time", 0, 1),
    "step2_samples_per_s": ("train_samples", 1, 1),
    "step2_tflops_per_gpu": ("train_flops_reported", 1, 1e12),
    "step2_printed_tflops": ("train_flops_reported", 1, 1e12),
    "step2_mfu_pct": ("train_mfu_reported", 2, 0.01),
    "strict/foo: points, last step, last value": ("step_strict_foo", -1, 1),
    "throughput(tps): points, last step, last value": ("train_tokens_per_gpu", -1, 1),
    "tflops: points, last step, last value": ("train_flops_reported", -1, 1e12),
    "time_metrics/end_to_end(s): points, last step, last value": ("train_step_time", -1, 1),
    "time_metrics/data_loading(s): points, last step, last value": (
        "step_time_metrics_data_loading_s_",
        -1,
        1,
    ),
    "time_metrics/data_loading(%): points, last step, last value": ("train_data_wait", -1, 0.01),
    "mfu(%): points, last step, last value": ("train_mfu_reported", -1, 0.01),
}


@pytest.mark.parametrize("name, figures", expected("training").items(), ids=expected("training"))
def test_training_logs(fw, name, figures):
    path = WORKLOADS / "training" / name
    report = fw.json("report", path)
    training = report["training"]
    assert training["steps"] > 0 and report["losses"] == {}
    # That job's launcher says that it ended with status 1.
    ending = ["exception"] if name == "megatron-deepspeed-6.7b-16gpu.log" else []
    assert [finding["id"] for finding in report["findings"]] == ending
    for quantity, value in figures.items():
        if (name, quantity) == ("nemo-dllogger.json", "median_step_s"):
            # That is the median of a rolling mean. Ours is of the clock.
            assert training["step_seconds"] == pytest.approx(float(value), rel=2e-3)
        elif quantity in TRAINING_FIGURES:
            key, scale = TRAINING_FIGURES[quantity]
            assert training[key] == near(value, scale), quantity
        elif quantity in TRAINING_SAMPLES:
            key, index, scale = TRAINING_SAMPLES[quantity]
            assert points(fw, key, path)[index] == near(value.split()[-1], scale), quantity
        elif quantity == "last_line step, tps, tflops, mfu":
            step, tokens, _, mfu = value.split()
            assert (training["last_step"], points(fw, "train_tokens_per_gpu", path)[-1]) == (
                int(step),
                int(tokens),
            )
            assert training["mfu_reported"] == (None if mfu == "N/A" else near(mfu, 0.01))
        elif quantity == "step, total, step_s":
            assert [training["last_step"], training["step_seconds"]] == [
                float(word) for word in value.split()[::2]
            ]
        elif quantity in ("throughput", "entries_with_train_runtime"):
            assert (training["step_seconds"], training["tokens_per_second"]) == (None, None)
        elif quantity == "step1_tflops_artifact":
            assert max(points(fw, "train_flops_reported", path)) < 459e12
        elif quantity == "lines_with_placeholder_negative_loss":
            assert min(points(fw, "train_loss", path)) > 0
        elif quantity == "last_step_mfu_pct":
            assert fw.json("report", path, "--peak-tflops", 459)["training"]["mfu"] == near(value, 0.01)


@pytest.mark.parametrize(
    "name, quantity",
    [
        ("megatron-lm-llama70b-fp8-64gpu.log", "step2_tflops_recomputed, full attention 12LHQT"),
        ("megatron-deepspeed-6.7b-16gpu.log", "step2_model_tflops"),
    ],
)
def test_megatrons_arguments_give_the_model(fw, name, quantity):
    figures = expected("training")[name]
    training = fw.json("report", WORKLOADS / "training" / name, "--peak-tflops", 2000)["training"]
    flops_per_token = training["flops_per_gpu"] / training["tokens_per_second"]
    assert flops_per_token * float(figures["step2_tokens_per_s_total"]) == near(figures[quantity], 1e12)
    assert training["mfu_source"] == "model"
    assert points(fw, "train_samples", WORKLOADS / "training" / name)[1] * training[
        "tokens_per_second"
    ] / training["samples_per_second"] == near(figures["step2_tokens_per_s_total"])


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(row, id=row["case"])
        for row in table(WORKLOADS / "training/mfu-reference.tsv")
        if row["N"]
    ],
)
def test_published_mfu(fw, row):
    attention = ["--layers", row["L"], "--heads", 1, "--head-size", row["HQ"], "--seq-len", row["T"]]
    machine = ["--gpus", row["devices"], "--peak-tflops", row["peak_tflops"]]
    words = ["--params", row["N"], "--tokens-per-second", row["tokens_per_s_total"], *machine]
    answer = fw.json("mfu", *words, *(attention if row["k in 6N+k*L*HQ*T"] == "12" else []))
    assert answer["mfu"] * 100 == pytest.approx(float(row["published_mfu_pct"]), abs=0.1)


@pytest.mark.parametrize(
    "name", [name for name in expected("nccl") if re.search("tests|all|reduce|broad|debug", name)]
)
def test_nccl_tests_and_debug_lines(fw, name):
    report = fw.json("report", WORKLOADS / "nccl" / name)
    tests = {test["operation"].replace("_", ""): test for test in report["collectives"]}
    nccl = report["nccl"]
    assert report["findings"] == []
    for quantity, value in expected("nccl")[name].items():
        operation, _, figure = quantity.partition(" ")
        if figure == "ranks, rows":
            assert f"{tests[operation]['ranks']} {tests[operation]['sizes']}" == value
        elif figure == "printed_avg_busbw":
            assert tests[operation]["average_bus_bandwidth"] == near(value, 1e9)
        elif size := re.fullmatch(r"busbw_out_of_place_at_(\d+)_bytes", figure):
            assert (tests[operation]["size_bytes"], tests[operation]["bus_bandwidth"]) == (
                int(size[1]),
                near(value, 1e9),
            )
        else:
            assert {
                "network names": nccl["networks"],
                "via NET lines, with GDRDMA": f"{nccl['links']} {nccl['gpudirect_links']}",
                "NCCL WARN lines": str(nccl["warnings"]),
                "hosts": str(nccl["hosts"]),
                "socket fallback between nodes": "yes" if nccl["socket_links"] else "no",
            }[quantity] == value


def test_slow_pairs_are_named_and_no_node_is_blamed(fw):
    figures = expected("nccl")["pairwise/"]
    failed, slow = fw.json("report", WORKLOADS / "nccl/pairwise")["findings"]
    names = figures["files lacking a footer for one of the two tests"].split()
    assert all(name.replace("_", "+") in failed["message"] for name in names)
    assert slow["message"].startswith(figures["pairs under 70% of the median"]) and slow["nodes"] == []


def test_the_watchdog_and_the_inspector(fw):
    (timeout,) = fw.json("report", WORKLOADS / "nccl/watchdog-timeout.log")["findings"]
    assert (
        timeout["ranks"] == [1, 4, 5, 6, 7]
        and "3 ranks that had waited 120 s in BROADCAST number 3" in timeout["message"]
    )
    (record,) = fw.json("report", WORKLOADS / "nccl/inspector-readme-record.json")["collectives"]
    assert record["bus_bandwidth"] == near(expected("nccl")["inspector-readme-record.json"]["busbw_gbs"], 1e9)


@pytest.mark.parametrize("name", [name for name in expected("nccl") if name.startswith("flight")])
def test_the_flight_recorder_names_exactly_the_injected_ranks(fw, name):
    fw("import", WORKLOADS / "nccl" / name)
    report = fw.json("report")
    assert (report["verdict"]["state"], finding_ids(report)) == ("hung", ["hung_ranks"])
    assert ",".join(map(str, report["findings"][0]["ranks"])) == expected("nccl")[name]["culprit ranks"]


SERVER_FIGURES = {
    "prompt_tokens_total": "prompt_tokens",
    "generation_tokens_total": "tokens",
    "(token_usage|(gpu|kv)_cache_usage_perc)": "kv_cache",
    "num_(running_reqs|requests_running)": "running",
    "num_(queue_reqs|requests_waiting)": "waiting",
    "request_success(_total)?": "requests",
    "request_failure": "failures",
    "time_to_first_token_seconds": "ttft_seconds",
    ":(time_per_output_token|inter_token_latency)_seconds": "itl_seconds",
    "(e2e_request_latency_seconds|tgi_request_duration)": "latency_seconds",
    "request_queue_(time_seconds|duration)": "queue_seconds",
}


@pytest.mark.parametrize("name, figures", expected("inference").items(), ids=expected("inference"))
def test_servers(fw, name, figures):
    server = fw.json("report", WORKLOADS / "inference" / name)["inference"]
    checked = 0
    for quantity, value in figures.items():
        metric, _, statistic = quantity.partition(" ")
        for key in (key for pattern, key in SERVER_FIGURES.items() if re.search(pattern + "$", metric)):
            checked += 1
            if value == "undefined":
                assert [server[key][one] for one in ("mean", "p50", "p99")] == [None] * 3
            elif value.startswith(">"):
                assert (server[key][statistic], server[key][statistic + "_above"]) == (None, float(value[1:]))
            else:
                assert (server[key][statistic] if statistic else server[key]) == near(value), quantity
        if statistic in ("mean_request_s", "mean_queue_s"):
            assert server["queue_seconds" if "queue" in statistic else "latency_seconds"]["mean"] == near(
                value
            )
    assert checked > 0


def test_an_overloaded_server_and_an_idle_one(fw):
    text = one_line(fw("report", WORKLOADS / "inference/sglang-overloaded.prom").stdout)
    assert "Overloaded: 2826 requests" in text and "214 s > 30 s > 30 s" in text
    assert fw.json("report", WORKLOADS / "inference/vllm-v1-idle.prom")["verdict"]["state"] == "light"
    assert "The queue was 78%" in one_line(fw("report", WORKLOADS / "inference/vllm-v1-busy.prom").stdout)


@pytest.mark.parametrize("name, figures", expected("profiles").items(), ids=expected("profiles"))
def test_profiles(fw, name, figures):
    profile = fw.json("report", WORKLOADS / "profiles" / name)["profile"]
    span, top = profile["span_seconds"], (profile["kernels"] or [{}])[0]
    ours = {
        "span_us, idle_us, compute_us, non_compute_us": lambda: [
            span * share * 1e6 for share in (1, profile["idle"], profile["compute"], profile["non_compute"])
        ],
        "comm_us, overlap_pct": lambda: [span * profile["communication"] * 1e6, profile["overlap"] * 100],
        "top kernel total_us": lambda: [top["seconds"] * 1e6],
        "Memory Throughput [%]": lambda: [top["memory_throughput"] * 100],
        "DRAM Throughput [%]": lambda: [top["dram_throughput"] * 100],
        "Compute (SM) Throughput [%]": lambda: [top["compute_throughput"] * 100],
        "Achieved Occupancy [%]": lambda: [top["occupancy"] * 100],
        "Duration [ns]": lambda: [top["seconds"] * 1e9],
        "vectorAdd total_ns, instances": lambda: [top["seconds"] * 1e9, top["count"]],
        "dispatches, sum_ns, union_ns, span_ns": lambda: [
            profile["launches"],
            top["seconds"] / top["share"] * 1e9,
            span * profile["compute"] * 1e9,
            span * 1e9,
        ],
    }
    if "cpu-only" in name:
        assert (profile["idle"], profile["kernels"]) == (None, [])
    else:
        assert ours.keys() & figures.keys()
    for quantity in ours.keys() & figures.keys():
        assert ours[quantity]() == [near(word) for word in figures[quantity].split()], quantity
