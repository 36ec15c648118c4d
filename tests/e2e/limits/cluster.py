"""Limits on what schedulers, engines, clients and settings give."""

import contextlib
import http.server
import json
import resource
import select
import socket
import threading
import time

from engines import Engine
from fake_node import Node
from harness import BINARY, MIB, SAMPLE_LOG, one_line, write_tree
from saved_sacct import js1, json_job, json_step, json_text, row, save
from served import Server

from limits import case


def told_of_settings(fw, text):
    write_tree(fw.folder, {"site.toml": text})
    return fw("list", "--config", "site.toml", status=2).stderr


def told_of_summary(fw, summary):
    fw("import", save(fw, [row(1, comment=js1(summary))]))
    return fw("report", 1).stdout


def told_by_agent(fw, api_server):
    """What it says of the API server."""
    node = Node(fw)
    settings = {"api_server": api_server, "token_file": "", "pod_resources": fw.folder / "none.sock"}
    write_tree(
        fw.folder, {"pod.toml": "".join(f'kubernetes.{key} = "{text}"\n' for key, text in settings.items())}
    )
    words = ["agent", "--kubernetes", "--config", "pod.toml", "--listen", "127.0.0.1:0", *node.options]
    return next(line for line in fw.spawn([BINARY, *words]).stderr if "the API server" in line)


@contextlib.contextmanager
def announcing(size):
    """The address of a server whose every reply claims so many bytes."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n".encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def clients_of(server, count):
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, usual)
        yield [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            for _ in range(count)
        ]


@case
def host_names(fw):
    named = "limit host_names"
    assert named in fw("suspects", "--clear", "n[0-100000]", status=2).stderr
    for first, second in ("n1", "n[0-100000]"), ("a[1-60000]", "b[1-60000]"):
        saved = save(fw, [row(1, first, gpus=4, joules=9), row(2, second, gpus=4, joules=9, start=7200)])
        usage = fw.json("usage", saved, "--by", "node", "--limit", 2)
        assert "(not divided)" in [one["name"] for one in usage["rows"]]
        assert (usage["totals"]["gpu_hours"], usage["totals"]["node_energy_joules"]) == (8, None)
        assert [named in note for note in usage["notes"]] == [True, True]
    saved = save(fw, [row(1, "n[0-100000]")])
    assert named in one_line(fw("usage", saved, "--node", "n5").stdout)
    assert named in fw("usage", saved, "--by", "node", "-o", "csv").stderr
    return fw("usage", saved, "--by", "node").stdout


@case
def sacct_record(fw):
    (fw.folder / "sacct.json").write_text(json_text([json_job(1, [json_step(nodes=["n" * 100] * 42_000)])]))
    return fw("import", "sacct.json", status=1).stderr


@case
def sacct_window(fw):
    saved = save(fw, [*map(row, range(1, 5001)), row("1.0"), row("4500.0")])
    result = fw("import", saved, "-o", "json")
    assert json.loads(result.stdout)["steps"] == 1 and "left out 1 step" in result.stderr
    return fw("usage", saved).stderr


@case
def jobstats_summary(fw):
    return told_of_summary(fw, " " * 16 * MIB + "{}")


@case
def jobstats_entries(fw):
    return told_of_summary(fw, json.dumps({"nodes": {"n1": dict.fromkeys(range(20_001), 1)}}))


@case
def hook_news(fw):
    node = Node(fw)
    node.hook("prolog", 1)
    [first] = (node.state / "hooks").iterdir()
    for number in range(9999):
        first.with_name(f"{number}-2.begin").hardlink_to(first)
    return node.hook("prolog", 3).stderr


@case
def ledger_text(fw):
    fw("import", save(fw, [row(1, name="x" * 17_408)]))
    [job] = fw.jobs()
    assert "Left out: 1 KiB" in job["name"]
    return job["name"]


@case
def unrecorded_jobs(fw):
    fw("import", save(fw, (row(i, start=i) for i in range(1, 10_004))))
    first = fw("list", "-n", 20_000, "-o", "json")
    page = json.loads(first.stdout)
    assert (len(page["jobs"]), len(fw.jobs("-n", 20_000, "--after", page["next"]))) == (10_000, 3)
    server = Server(fw)
    assert "limit unrecorded_jobs" in fw("list", "-n", 20_000, "--store", server.link).stderr
    served = server.json("jobs")
    assert served["totals"]["jobs"] == 10_000 and "limit unrecorded_jobs" in served["notes"][0]
    return first.stderr


@case
def engine_jobs(fw):
    engine = Engine("prometheus", fw.folder / "engine")
    try:
        now = int(time.time())
        engine.write(
            (
                "flopwatch_job_info",
                {"job_id": f"c-{i}", "slurm_job_id": i, "node": "n1"},
                [(now - 1000 + i, 1)],
            )
            for i in range(501)
        )
        return fw("list", "-n", 600, "--store", engine.store).stderr
    finally:
        engine.stop()


@case
def id_candidates(fw):
    fw("import", save(fw, (row(i, start=i) for i in [1, *range(1000, 1300)])))
    assert fw.json("report", "c-1")["job"]["id"] == "c-1"
    return fw("report", "c-", status=1).stderr


@case
def reply(fw):
    fw.install_tool("sacct", "yes")
    assert "limit reply" in fw("jobstats", 1, status=1).stderr
    with announcing(64 * MIB + 1) as address:
        assert "limit reply" in told_by_agent(fw, address)
        return fw("list", "--store", f"prometheus+{address}", status=1).stderr


@case
def served_job(fw):
    with announcing(2048 * MIB + 1) as address:
        return fw("report", "--store", address, status=1).stderr


@case
def request(fw):
    return Server(fw).request("/" + "a" * 17_000).body.decode()


@case
def connections(fw):
    server = Server(fw)
    with clients_of(server, 1000):
        answer = server.api("jobs")
    assert answer.status == 503
    return answer.body.decode()


@case
def waiting_requests(fw, exporter):
    server = Server(fw, "--store", f"prometheus+http://{exporter.address}")
    exporter.may_answer.clear()
    asked = f"GET /api/v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n"
    with clients_of(server, 257) as clients:
        for client in clients:
            client.sendall(asked.encode())
        [answered] = select.select(clients, [], [], 30)[0]
        return answered.recv(4096).decode()


@case
def settings_file(fw):
    told = told_of_settings(fw, "# Nothing.\n" * 400_000)
    assert "limit settings_file" in fw("slurm", "convert-config", "site.toml", status=1).stderr
    assert "limit settings_file" in fw("report", SAMPLE_LOG, "--model", "site.toml", status=2).stderr
    return told


@case
def settings_dots(fw):
    return told_of_settings(fw, "a." * 65 + "b = 1")


@case
def condition_steps(fw):
    terms = "job.gpus +\n" * 40_000
    return told_of_settings(fw, f"[[report.notes]]\ntext = 'x'\ncondition = '''{terms}1 > 0'''")


@case
def condition_memory(fw):
    lines = ("x" * 1000 + "\\z\n") * 3000  # Lua joins them.
    return told_of_settings(fw, f"[[report.notes]]\ntext = 'x'\ncondition = '''job.name == \"{lines}\"'''")


@case
def plot_panels(fw):
    return fw("plot", SAMPLE_LOG, "-m", ",".join(f"step_n{i}" for i in range(33)), status=2).stderr
