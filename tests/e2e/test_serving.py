"""Scraping a simulated inference server on loopback, and its saved pages."""

import pytest
from harness import finding_ids, one_line, wait_for, write_tree


def page(requests, slow=0, waiting=0):
    """Each request has 100 tokens, 20 ms apart. The slow ones wait 50 s for the first."""
    lines = {
        "generation_tokens_total": requests * 100,
        'request_success_total{finished_reason="stop"}': requests,
        "num_requests_waiting": waiting,
        "kv_cache_usage_perc": 0.1,
        "gpu_cache_usage_perc": 0.1,
        'time_to_first_token_seconds_bucket{le="1.0"}': requests - slow,
        'time_to_first_token_seconds_bucket{le="30.0"}': requests - slow,
        "time_to_first_token_seconds_count": requests,
        "time_to_first_token_seconds_sum": (requests - slow) * 0.5 + slow * 50,
        "inter_token_latency_seconds_count": requests * 100,
        "inter_token_latency_seconds_sum": requests * 2,
    }
    return "".join(f"vllm:{name} {value}\n" for name, value in lines.items())


def test_a_server_is_judged_by_what_it_did_while_watched_and_its_memory_is_no_alarm(fw, driver, exporter):
    driver.set("memory_mib=81000")
    exporter.page = page(1000, slow=1000)
    job = fw.start("--scrape", exporter.address, "--params", "7B", "--gpu-name", "A100-SXM4-80GB")
    fw.wait_for_samples("inference_waiting", 3)
    exporter.page = page(1010, slow=1000)
    wait_for(lambda: fw.json("report")["inference"]["requests"])
    assert "Light load" in fw.finish(job)
    report = fw.json("report")
    server = report["inference"]
    assert (server["requests"], server["ttft_seconds"]["mean"], server["kv_cache"]) == (
        10,
        0.5,
        pytest.approx(0.1),
    )
    assert (server["tokens_per_second_per_user"], server["mbu"]) == pytest.approx((50, 14e9 / 0.02 / 2039e9))
    assert report["gpus"][0]["metrics"]["gpu_memory_ratio"]["max"] > 0.97
    assert report["findings"] == [] and fw.series("inference_ttft")[0]["mean"] == 0.5


def test_counters_that_appear_with_the_first_request_count_from_nothing(fw, exporter):
    exporter.page = "vllm:num_requests_waiting 0\n"
    job = fw.start("--scrape", exporter.address)
    fw.wait_for_samples("inference_waiting", 2)
    exporter.page = page(4)
    fw.wait_for_samples("inference_kv_cache", 1)
    fw.finish(job)
    assert fw.json("report")["inference"]["ttft_seconds"]["count"] == 4


def test_a_server_that_never_answers_is_a_finding_only_at_the_end(fw, exporter):
    exporter.status = 503
    job = fw.start("--scrape", exporter.address)
    wait_for(lambda: len(exporter.requests) > 8)
    assert fw.json("report")["findings"] == []
    assert "never gave figures: HTTP status 503" in one_line(fw.finish(job))


def test_the_best_throughput_is_that_of_the_load_before_the_queue_formed(fw):
    pages = [page(10 * i) for i in range(7)] + [
        page(60 + 30 * i, slow=20 * i, waiting=40) for i in range(1, 7)
    ]
    write_tree(fw.folder, {"pages": "".join(pages)})
    assert "--interval" in fw("report", "pages", status=1).stderr
    report = fw.json("report", "pages", "--interval", "10s")
    assert (report["verdict"]["state"], finding_ids(report)) == ("overloaded", ["slow_responses"])
    server = report["inference"]
    assert (server["best_tokens_per_second"], server["tokens_per_second"]) == pytest.approx((100, 200))
    assert "> 30 s at the 99th percentile" in one_line(fw("report", "pages", "--interval", "10s").stdout)
