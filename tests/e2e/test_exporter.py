"""Scraping a dcgm-exporter: a server of our own on loopback, with simulated pages or real ones."""

import base64
import ssl
import subprocess
import threading

import pytest
from harness import CAPTURES, MIB, finding_ids, means, one_line, some_means, wait_for, with_captures
from metrics_server import Exporter

PROFILING = {"PROF_SM_ACTIVE": 0.8, "PROF_PIPE_TENSOR_ACTIVE": 0.5, "PROF_DRAM_ACTIVE": 0.3}


def test_it_adds_only_what_nvml_lacks_and_only_for_the_jobs_gpus(fw, driver, exporter):
    driver.set("gpus=2", "gpm=0")
    exporter.serve({**PROFILING, "DEV_POWER_USAGE": 1}, gpus=("GPU-1abc", "GPU-0abc"))
    report = fw.record("--dcgm-exporter", exporter.address, key="gpu_sm_active")
    (gpu,) = report["gpus"]
    assert (gpu["gpu"], means(gpu)["gpu_tensor_active"], gpu["metrics"]["gpu_power"]["min"]) == (
        "0",
        0.5,
        650,
    )
    assert report["verdict"]["state"] == "compute" and exporter.requests[0] == ("/metrics", None)


@pytest.mark.parametrize(
    "page",
    [
        {
            "DEV_GPU_UTIL": 90,
            "DEV_FB_USED": 2048,
            "DEV_SM_CLOCK": 1410,
            "DEV_POWER_USAGE": 300,
            "PROF_SM_ACTIVE": 0.8,
        },
        {
            "DEV_GPU_UTIL_RATIO": 90,
            "DEV_FB_USED": 2048,
            "DEV_SM_CLOCK": 1410,
            "DEV_BOARD_POWER_WATTS": 300,
            "PROF_SM_UTIL_RATIO": 0.8,
        },
        {
            "DEV_GPU_UTIL_RATIO": 0.9,
            "DEV_FB_USED_BYTES": 2048 * MIB,
            "DEV_SM_CLOCK_HERTZ": 1410e6,
            "DEV_BOARD_POWER_WATTS": 300,
            "PROF_SM_UTIL_RATIO": 0.8,
        },
    ],
)
def test_every_generation_of_names_gives_the_same_without_nvml(fw, exporter, page):
    exporter.serve(page, gpus=("GPU-a", "GPU-b"))
    (gpu,) = fw.record("--dcgm-exporter", exporter.address, samples=3, env={"CUDA_VISIBLE_DEVICES": "1"})[
        "gpus"
    ]
    assert (gpu["uuid"], gpu["node"] != "pod") == ("GPU-b", True)
    assert means(gpu) == pytest.approx(
        {
            "gpu_utilization": 0.9,
            "gpu_memory_used": 2048 * MIB,
            "gpu_sm_clock": 1410e6,
            "gpu_power": 300,
            "gpu_sm_active": 0.8,
        }
    )


def test_known_fault_paused_profiling_is_a_gap(fw, exporter):
    exporter.serve({**PROFILING, "DEV_POWER_USAGE": 300})
    job = fw.start("--dcgm-exporter", exporter.address, "--gpus", "all")
    fw.wait_for_samples("gpu_sm_active", 3)
    exporter.serve({"PROF_SM_ACTIVE": 140737488355328, "DEV_POWER_USAGE": 300})
    fw.wait_for_samples("gpu_power", 4 * len(fw.series("gpu_power")[0]["points"]))
    fw.finish(job)
    report = fw.json("report")
    activity = report["gpus"][0]["metrics"]["gpu_sm_active"]
    assert (activity["min"], activity["max"]) == (0.8, 0.8) and activity["coverage"] < 0.5
    assert report["losses"]["blank_marker"] > 0 and report["findings"] == []


@pytest.mark.parametrize(
    "trouble, cause",
    [
        ("status", "HTTP status 500"),
        ("page", "no DCGM_FI_ metric"),
        ("elsewhere", "none of this machine's GPUs"),
        ("hang", "timed out"),
    ],
)
def test_a_bad_exporter_costs_only_its_own_series_and_is_used_again_when_it_recovers(
    fw, driver, exporter, trouble, cause
):
    driver.set("gpm=0")
    exporter.serve({} if trouble == "page" else PROFILING, gpus=("GPU-other",))
    exporter.status = 500 if trouble == "status" else 200
    if trouble == "hang":
        exporter.may_answer.clear()
    job = fw.start("--dcgm-exporter", f"http://user:se%40cret@{exporter.address}/page")
    wait_for(lambda: fw.jobs() and "exporter_error" in finding_ids(fw.json("report")))
    assert fw.series("gpu_power") and not fw.series("gpu_sm_active")
    exporter.serve(PROFILING)
    exporter.status = 200
    exporter.may_answer.set()
    fw.wait_for_samples("gpu_sm_active", 2)
    assert cause in one_line(fw.finish(job))
    assert exporter.requests[0] == ("/page", "Basic " + base64.b64encode(b"user:se@cret").decode())
    assert b"cret" not in b"".join(path.read_bytes() for path in fw.store.rglob("*.fwr"))


def test_https_needs_a_certificate_that_is_trusted_and_for_that_host(fw):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} -out cert.pem {names}".split(), cwd=fw.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(fw.folder / "cert.pem", fw.folder / "key.pem")
    with Exporter() as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.serve(PROFILING)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            trusting = {"SSL_CERT_FILE": "cert.pem"}
            assert (
                "It answers"
                in fw("doctor", "--dcgm-exporter", f"https://{server.address}", env=trusting).stdout
            )
            for host, env in (("127.0.0.1", {}), ("localhost", trusting)):
                refusal = fw(
                    "doctor", "--dcgm-exporter", f"https://{host}:{server.server_port}", env=env, status=3
                )
                assert "certificate verify failed" in one_line(refusal.stdout)
        finally:
            server.shutdown()


def test_a_malformed_address_is_refused_before_the_job_starts(fw):
    assert "is not like http://" in fw("run", "--dcgm-exporter", "ftp://x", "--", "true", status=125).stderr


@with_captures
def test_a_real_page(fw, exporter):
    exporter.page = (CAPTURES / "vendors/dcgm-exporter/ericsson.prom").read_text()
    (gpu,) = fw.record("--dcgm-exporter", exporter.address, "--gpus", "all", samples=2)["gpus"]
    expected = {
        "gpu_utilization": 0.91,
        "gpu_memory_used": 5120 * MIB,
        "gpu_power": 68.2,
        "gpu_temperature": 74,
    }
    assert (gpu["name"], some_means(gpu, expected)) == ("Tesla T4", pytest.approx(expected))


def test_slurms_renumbering_does_not_pick_another_jobs_gpu(fw, exporter):
    exporter.serve({"DEV_POWER_USAGE": 100}, gpus=("GPU-0abc", "GPU-1abc"))
    slurm = {"CUDA_VISIBLE_DEVICES": "0", "SLURM_JOB_GPUS": "1"}
    assert [gpu["gpu"] for gpu in fw.record("--dcgm-exporter", exporter.address, env=slurm)["gpus"]] == ["1"]
