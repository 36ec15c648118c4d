"""Who may see what on a server, and what it refuses."""

import contextlib
import socket
import subprocess
from urllib.parse import quote

import pytest
from harness import SAMPLE_LOG
from served import Server

SITE = """
[serve]
user_header = "X-User"
trusted_proxies = ["127.0.0.1"]
admins = ["admin"]
leaders.leader = ["physics"]
"""
JOB_ROUTES = ["", "/report", "/summary", "/series", "/stacks", "/bundle"]


def test_even_loopback_needs_the_token(fw):
    server = Server(fw)
    assert server.link.startswith("http://127.0.0.1:")
    for target in ("/api/v1/jobs", f"/api/v1/jobs?token={server.token}", "/sign-in"):
        for headers in (
            {},
            {"Authorization": f"Bearer {server.token[:-1]}"},
            {"Flopwatch-Token": server.token[:-1]},
            {"Cookie": f"flopwatch_token_{server.port}={server.token}"},
            {"X-User": "root"},
        ):
            assert server.request(target, headers).status == 401
    assert server.request("/api/v1/jobs", {"Flopwatch-Token": server.token}).status == 200
    opened = server.request(f"/?token={server.token}")
    assert (opened.status, opened.getheader("Set-Cookie")) == (200, None)


def test_a_given_token_is_used_and_not_printed(fw):
    server = Server(fw, env={"FLOPWATCH_TOKEN": "hush"})
    assert "hush" not in server.greeting
    assert server.request("/api/v1/jobs", {"Authorization": "Bearer hush"}).status == 200


def test_over_ssh_it_says_how_to_forward_the_port(fw):
    server = Server(fw, env={"SSH_CONNECTION": "a 1 b 22"})
    assert f"ssh -N -L {server.port}:127.0.0.1:{server.port} " in server.greeting
    assert "in use" in fw("serve", "--listen", server.port, status=1).stderr


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),
        ({"Host": "Hub.example.org", "Origin": "https://hub.example.org"}, 200),
        ({"Host": "other.example.org"}, 403),
        ({"Host": "other.example.org@localhost"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(fw, headers, status):
    server = Server(fw, "--allow-host", "hub.example.org")
    assert (
        server.request("/api/v1/jobs", {"Authorization": f"Bearer {server.token}", **headers}).status
        == status
    )


def test_a_request_never_names_a_path(fw):
    server = Server(fw)
    for path in (quote(SAMPLE_LOG, safe=""), "serve.toml", "-", "..%2Fstore"):
        server.json(f"jobs/{path}/report", status=404)
    server.json("compare", status=404, a=SAMPLE_LOG, b=SAMPLE_LOG)
    assert server.request("/../serve.toml", {"Authorization": f"Bearer {server.token}"}).status == 404


@pytest.mark.parametrize(
    ("viewer", "names"), [(None, ["a", "b"]), ("admin", ["a", "b"]), ("leader", ["a"]), ("stranger", [])]
)
def test_each_sees_only_their_own_by_every_route(fw, viewer, names):
    for number, name, account in ((71, "a", "physics"), (72, "b", "biology")):
        fw(
            "run",
            "--name",
            name,
            "--",
            "true",
            env={"SLURM_JOB_ID": str(number), "SLURM_JOB_ACCOUNT": account},
        )
    jobs, server = fw.jobs(), Server(fw, settings=SITE)
    owner = jobs[0]["user"]
    viewer = viewer or owner
    server.json("jobs/a/report", "admin")  # What one user was given must not be handed on.
    for asked in ({}, {"user": owner}):
        listed = server.json("jobs", viewer, **asked)
        assert (sorted(job["name"] for job in listed["jobs"]), listed["totals"]["jobs"]) == (
            names,
            len(names),
        )
        assert len(server.json("records", viewer, **asked)["records"]) == len(names)
        for job in jobs:
            for reference in (job["name"], job["id"], job["scheduler_id"]):
                statuses = {
                    server.api(f"jobs/{reference}{route}", viewer, **asked).status for route in JOB_ROUTES
                }
                assert statuses == {200 if job["name"] in names else 404}
    assert server.api("compare", viewer, a="a", b="b").status == (200 if len(names) == 2 else 404)
    last = server.api("jobs/last", viewer)
    assert f'"name":"{names[-1]}"'.encode() in last.body if names else last.status == 404


def test_only_the_trusted_proxy_may_name_a_user(fw):
    assert Server(fw, settings=SITE).api("jobs", "stranger, admin").status == 401
    assert Server(fw, settings=SITE).request("/api/v1/jobs").status == 401
    assert Server(fw, settings=SITE.replace("127.0.0.1", "192.0.2.1")).api("jobs", "admin").status == 401


def test_each_user_has_an_allowance_of_their_own(fw):
    server = Server(fw, settings=SITE + "allowance = 2\nrefill_per_second = 0.001")
    assert [server.api("jobs", user).status for user in "aaab"] == [200, 200, 429, 200]


def test_tls(fw):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} -out cert.pem {names}".split(), cwd=fw.folder, check=True, capture_output=True)
    fw("import", SAMPLE_LOG)
    server = Server(fw, "--tls-certificate", "cert.pem", "--tls-key", "key.pem", "--base-path", "/hub/ada")
    assert server.link.startswith(f"https://127.0.0.1:{server.port}/hub/ada/")
    assert "Starved" in fw("report", "--store", server.link, env={"SSL_CERT_FILE": "cert.pem"}).stdout
    assert "certificate" in fw("report", "--store", server.link, status=1).stderr
    assert "lost.pem" in fw("serve", "--tls-certificate", "lost.pem", "--tls-key", "key.pem", status=1).stderr


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"\x00\xff nonsense\r\n\r\n", 400),
        (b"GET /" + b"a" * 20_000, 431),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n", 413),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n", 413),
        (b"DELETE / HTTP/1.1\r\nHost: localhost\r\n\r\n", 405),
    ],
    ids=range(5),
)
def test_malformed_and_oversized_requests_are_refused(fw, sent, status):
    server = Server(fw)
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:
        client.sendall(sent)
        assert int(client.recv(100).split()[1]) == status
    assert server.json("jobs")["jobs"] == []


def test_slow_and_idle_clients_hold_nobody_up(fw):
    server = Server(fw)
    with contextlib.ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30)) for _ in range(200)
        ]
        clients[0].sendall(b"GET / HTTP/1.1\r\nHo")
        assert server.json("jobs")["jobs"] == []
        assert clients[0].recv(100) == b""
        server.process.terminate()
        assert server.process.wait(timeout=30) == 0
