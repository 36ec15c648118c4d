"""Engines that hold two releases' names, align ranges, or serve a MIG job's dashboard."""

import json
import threading
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from engines import Engine, configure
from harness import ROOT, means
from test_engines import BUSY, IDLE, NOW, course, dcgm

RENAMED = {"DEV_GPU_UTIL_RATIO": 0.98, "DEV_FB_USED_BYTES": 6e10, "DEV_BOARD_POWER_WATTS": 600}


@pytest.fixture
def engine(fw):
    engine = Engine("prometheus", fw.folder / "engine")
    fw.env["FLOPWATCH_STORE"] = engine.store
    yield engine
    engine.stop()


def test_both_spellings_of_dcgm_exporter(fw, engine):
    xid = {"DEV_XID_ERROR": lambda seconds: 79 if seconds >= 600 else 0}
    engine.write(
        dcgm("g1", 0, (200, 160), BUSY, hpc_job=1)
        + dcgm("g2", 0, (100, 60), {**RENAMED, **xid}, hpc_job=2)
        + dcgm("g1", 0, (50, 30), BUSY, hpc_job=3)
        + dcgm("g2", 0, (50, 30), RENAMED, hpc_job=3)
        + dcgm("k1", 0, (25, 15), {**BUSY, **RENAMED}, namespace="lab", pod="both")
        + dcgm("k2", 0, (14, 10), RENAMED, namespace="lab", pod="new")
    )
    assert sorted((job["id"], job["gpus"]) for job in fw.jobs()) == [
        ("lab.both", 1),
        ("lab.new", 1),
        ("slurm-1", 1),
        ("slurm-2", 1),
        ("slurm-3", 2),
    ]
    assert [event["code"] for event in fw.json("report", "2")["events"]] == [79]


def aligning_frontend(engine):
    """As Thanos' step_align.go does."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self, body=None):
            with urllib.request.urlopen(f"http://{engine.address}{self.path}", body) as reply:
                text = reply.read()
            self.send_response(200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        def do_POST(self):
            form = dict(urllib.parse.parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            if "step" in form:
                step = int(form["step"].removesuffix("ms"))
                form |= {
                    edge: int(float(form[edge]) * 1000) // step * step / 1000 for edge in ("start", "end")
                }
            self.do_GET(urllib.parse.urlencode(form).encode())

        def log_message(self, *words):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def test_a_frontend_that_aligns_ranges_changes_no_figure(fw, engine):
    rising = {**IDLE, "DEV_GPU_UTIL": lambda seconds: seconds / 600}
    engine.write(dcgm("g1", 0, (1100, 100), rising, hpc_job=1))
    configure(fw, "[prometheus]\nmax_samples = 1000\n")
    frontend = aligning_frontend(engine)
    direct = fw.json("report", "1")
    aligned = fw.json("report", "1", "--store", f"prometheus+http://127.0.0.1:{frontend.server_port}")
    frontend.shutdown()
    assert direct["resolution_seconds"] > 30
    assert means(aligned["gpus"][0]) == means(direct["gpus"][0])
    assert aligned["gpus"] == direct["gpus"]


def test_a_mig_job_sees_its_own_slice_and_its_boards_power(engine):
    board, points = {"node": "n1", "gpu": 0}, course((2, 0), 1)
    engine.write(
        [("flopwatch_gpu_job_info", {**board, "mig": 1, "job_id": "a"}, points)]
        + [("flopwatch_gpu_power_watts", board, points)]
        + [
            (f"flopwatch_gpu_{name}", {**board, "mig": mig}, points)
            for name in ("sm_active_ratio", "memory_used_bytes")
            for mig in (1, 2)
        ]
    )
    panels = json.loads((ROOT / "deploy/grafana/job.json").read_text())["panels"]
    queries = {panel["title"]: panel["targets"][0]["expr"].replace("$job", "a") for panel in panels}
    for title, slices in (("SM activity", ["1"]), ("GPU memory", ["1"]), ("Power", [None])):
        assert [one["metric"].get("mig") for one in engine.query(queries[title], NOW)] == slices
