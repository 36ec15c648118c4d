"""Remote write through outages and refusals, and the query client's manners."""

import csv
import email.utils
import http.server
import io
import json
import ssl
import subprocess
import threading
import time

import pytest
from engines import Engine, configure
from fake_node import Node
from harness import wait_for


@pytest.mark.parametrize("kind", ["prometheus", "victoria-metrics"])
def test_nothing_is_lost_or_doubled_while_the_engine_is_away(fw, driver, kind):
    engine = Engine(kind, fw.folder / "engine")
    try:
        driver.set("gpus=2", "utilization=90")
        node = Node(fw)
        node.start("--remote-write", engine.address)
        node.begin(5, GPUS="1")
        node.wait_for_jobs(1)
        node.wait_for_ticks(10)
        engine.stop()
        wait_for(lambda: node.value("flopwatch_agent_remote_write_up") == 0)
        node.use("job_5", 2)
        node.wait_for_ticks(10)
        assert "Samples wait in" in node.stop()
        node.start("--remote-write", engine.address)
        engine.start()
        wait_for(lambda: node.value("flopwatch_agent_remote_write_up") == 1)
        node.wait_for_ticks(10)
        node.end(5, "3:0")
        node.wait_for_jobs(0)
        assert node.value("flopwatch_agent_remote_write_dropped_batches_total") == 0
        node.stop()
        engine.settle()

        rows = csv.DictReader(io.StringIO(fw("export", "node:n1", "-m", "gpu_power").stdout))
        recorded = [float(row["time"]) for row in rows if row["gpu"] == "1"]
        (stored,) = engine.query('flopwatch_gpu_power_watts{gpu="1"}[10m]')
        assert [moment for moment, value in stored["values"]] == pytest.approx(recorded, abs=0.0001, rel=0)
        assert "job_id" not in stored["metric"] and len(recorded) > 30
        report, truth = fw.json("report", "5", "--store", engine.store), fw.json("report", "5")
        assert report["job"] == truth["job"]
        assert (report["job"]["state"], report["totals"]["cpu_seconds"]) == ("failed", 2)
        assert [(gpu["gpu"], gpu["metrics"]["gpu_utilization"]["mean"]) for gpu in report["gpus"]] == [
            ("1", 0.9)
        ]
    finally:
        engine.stop()


def test_the_next_run_sends_what_one_could_not(fw):
    engine = Engine("prometheus", fw.folder / "engine")
    engine.stop()
    fw.env["FLOPWATCH_STORE"] = engine.store
    assert "sends the rest" in fw("run", "--name", "early", "--", "sh", "-c", "exit 7", status=7).stderr
    assert "refused" in fw("list", status=1).stderr
    engine.start()
    try:
        fw("run", "--name", "late", "--", "sleep", "1")
        assert [(job["name"], job["exit_code"]) for job in fw.jobs()] == [("late", 0), ("early", 7)]
        assert [path for path in (fw.folder / ".local/state").rglob("*") if path.is_file()] == []
    finally:
        engine.stop()


class Scripted(http.server.BaseHTTPRequestHandler):
    """Answers with the server's `replies` in turn, and then with its last one."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_probe = body == b"\0"
        replies = self.server.replies
        status, text = (204, "") if is_probe else replies.pop(0) if len(replies) > 1 else replies[0]
        if not is_probe:
            self.server.requests.append((self.headers, body))
        if status is None:
            self.server.released.wait()
            return
        self.send_response_only(status)
        self.send_header("Date", email.utils.formatdate(time.time() + self.server.skew, usegmt=True))
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.replies, server.requests, server.skew, server.released = [(204, "")], [], 0, threading.Event()
        server.address = f"127.0.0.1:{server.server_port}"
        server.begin = threading.Thread(target=server.serve_forever, args=(0.02,)).start
        yield server
        server.released.set()
        server.shutdown()


def test_a_failed_batch_is_resent_unchanged_and_a_hopeless_one_dropped(fw, server):
    server.replies = [
        (503, ""),
        (429, ""),
        (401, ""),
        (204, ""),
        (400, "bad"),
        (500, "too old sample"),
        (204, ""),
    ]
    server.begin()
    node = Node(fw)
    node.start("--remote-write", server.address)
    wait_for(lambda: len(server.requests) > 8)
    bodies = [body for headers, body in server.requests[:8]]
    assert [bodies.index(body) for body in bodies] == [0, 0, 0, 0, 4, 5, 6, 7]
    wait_for(lambda: node.value("flopwatch_agent_remote_write_dropped_batches_total") == 2)
    headers = server.requests[0][0]
    assert [
        headers[name] for name in ("Content-Encoding", "Content-Type", "X-Prometheus-Remote-Write-Version")
    ] == ["snappy", "application/x-protobuf", "0.1.0"]


def test_the_spool_is_bounded_and_keeps_records_longest(fw, server):
    server.replies = [(503, "")]
    server.begin()
    configure(fw, 'prometheus.max_spool = "4K"')
    node = Node(fw)
    node.start("--remote-write", server.address)
    wait_for(lambda: node.value("flopwatch_agent_remote_write_dropped_batches_total") > 3)
    node.stop()
    files = list((node.state / "outbox").iterdir())
    assert sum(path.stat().st_size for path in files) <= 4096
    assert min(files).suffix == ".records"


def test_samples_from_the_future_wait_and_a_hung_engine_delays_no_job(fw, server):
    server.skew = -3 * 3600
    server.begin()
    assert "clock is 3h" in fw("run", "--remote-write", server.address, "--", "true").stderr
    assert server.requests == []
    server.skew, server.replies = 0, [(None, "")]
    assert "sends the rest" in fw("run", "--remote-write", server.address, "--", "true").stderr
    assert [job["state"] for job in fw.jobs()] == ["succeeded"] * 2


def success(**more):
    return 200, json.dumps({"status": "success", "data": ["flopwatch_record"], **more})


def test_queries_are_retried_and_carry_credentials_over_tls(fw, server):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem"
    make += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=fw.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(fw.folder / "ca.pem", fw.folder / "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.replies = [(503, ""), success()]
    server.begin()
    store = ("--store", f"prometheus+https://{server.address}/select")
    assert "certificate verify failed" in fw("list", *store, status=1).stderr
    (fw.folder / "token").write_text("secret\n")
    configure(fw, '[prometheus]\nca_file = "ca.pem"\ntoken_file = "token"\ntenant = "lab"')
    assert fw.jobs(*store) == []
    assert {(headers["Authorization"], headers["X-Scope-OrgID"]) for headers, body in server.requests} == {
        ("Bearer secret", "lab")
    }
    server.replies = [(401, "no")]
    refused = fw("list", "--store", f"prometheus+https://ada:hunter2@{server.address}", status=1).stderr
    assert "401" in refused and "hunter2" not in refused
    assert server.requests[-1][0]["Authorization"] == "Basic YWRhOmh1bnRlcjI="


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        (success(isPartial=True), 0, "is partial"),
        (success(warnings=["store down"]), 0, "store down"),
        ((200, '{"status": "success", "data": ['), 1, "cut short"),
        ((200, "<html>"), 1, "not of Prometheus' query API"),
        ((None, ""), 1, "timed out"),
    ],
)
def test_a_bad_reply_is_said_to_be_one(fw, server, reply, status, said):
    server.replies = [reply]
    server.begin()
    configure(fw, 'prometheus.timeout = "2s"')
    assert said in fw("list", "--store", f"prometheus+http://{server.address}", status=status).stderr
