"""HTTP through a proxy, and Jobstats' Prometheus behind a gateway. All of it is on loopback."""

import base64
import http.server
import json
import socketserver
import ssl
import subprocess
import threading

import pytest
from harness import write_tree
from slurm_site import Site

SERIES = {"metric": {"instance": "n1:9306"}, "value": [1, "4"]}
REPLY = json.dumps({"status": "success", "data": {"resultType": "vector", "result": [SERIES]}}).encode()


class Gateway(socketserver.ThreadingTCPServer):
    """A proxy that answers for every host itself, and passes nothing on."""

    daemon_threads = True

    def __init__(self, fw):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
        names = "-subj /CN=test -addext subjectAltName=DNS:metrics.test"
        subprocess.run(
            f"{request} -out cert.pem {names}".split(), cwd=fw.folder, check=True, capture_output=True
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(fw.folder / "cert.pem", fw.folder / "key.pem")
        self.requests, self.statuses = [], []

        class Handler(http.server.BaseHTTPRequestHandler):
            def answer(handler, body):
                self.requests.append((handler.command, handler.path, handler.headers))
                status = self.statuses.pop(0) if self.statuses else 200
                handler.send_response(status)
                handler.send_header("Content-Length", str(len(body)))
                handler.end_headers()
                handler.wfile.write(body)
                return status == 200

            def do_GET(handler):
                handler.answer(REPLY)

            def do_POST(handler):
                handler.rfile.read(int(handler.headers["Content-Length"]))
                handler.answer(b"")

            def do_CONNECT(handler):
                if handler.answer(b""):
                    with tls.wrap_socket(handler.connection, server_side=True) as inside:
                        Handler(inside, handler.client_address, self)

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


@pytest.fixture
def gateway(fw):
    with Gateway(fw) as server:
        yield server
        server.shutdown()


def ask_jobstats(fw, settings, **options):
    write_tree(fw.folder, {"token": "hush"})
    Site(fw, settings).account(1, "ada", tres="cpu=4")
    return fw("jobstats", "-j", 1, **options)


def test_jobstats_prometheus_gets_the_token_and_tenant_and_is_asked_again(fw, gateway):
    gateway.statuses = [503]
    settings = (
        f'jobstats.prometheus = "{gateway.address}"\n[prometheus]\ntoken_file = "token"\ntenant = "hpc"'
    )
    assert json.loads(ask_jobstats(fw, settings).stdout)["nodes"]["n1"]["cpus"] == 4
    assert {(sent["Authorization"], sent["X-Scope-OrgID"]) for _, _, sent in gateway.requests} == {
        ("Bearer hush", "hpc")
    }


def test_another_engines_token_is_not_sent_there(fw, gateway):
    settings = f'[jobstats]\nprometheus = "{gateway.address}"\ntenant = "hpc"\n'
    ask_jobstats(fw, settings + '[prometheus]\ntoken_file = "token"\nwrite_url = "http://127.0.0.1:9"')
    assert {(sent["Authorization"], sent["X-Scope-OrgID"]) for _, _, sent in gateway.requests} == {
        (None, "hpc")
    }


SECURE = '[jobstats]\nprometheus = "https://metrics.test"\nca_file = "cert.pem"\ntoken_file = "token"'


def test_https_goes_through_a_tunnel_and_each_secret_to_its_own_end(fw, gateway):
    ask_jobstats(fw, SECURE, env={"HTTPS_PROXY": f"http://ada:pw@{gateway.address}"})
    (method, target, outside), (_, path, inside) = gateway.requests[:2]
    assert (method, target, path.split("?")[0]) == ("CONNECT", "metrics.test:443", "/api/v1/query")
    assert [(sent["Proxy-Authorization"], sent["Authorization"]) for sent in (outside, inside)] == [
        ("Basic " + base64.b64encode(b"ada:pw").decode(), None),
        (None, "Bearer hush"),
    ]


def test_a_proxy_that_refuses_is_named_without_its_password(fw, gateway):
    gateway.statuses = [407] * 3
    said = ask_jobstats(fw, SECURE, env={"https_proxy": f"ada:pw@{gateway.address}"}, status=1).stderr
    assert f"the proxy {gateway.address} refused with HTTP status 407" in said and ":pw" not in said


def test_an_alert_takes_the_proxy_but_not_to_loopback(fw, gateway, driver, hook):
    targets = f'[alerts]\nslack = "http://hooks.test/slack"\nwebhook = "{hook.address}/own"'
    write_tree(fw.folder, {"site-config.toml": targets})
    driver.set("xids=79")
    fw("run", "--", "sleep", "0.3", env={"http_proxy": gateway.address})
    assert {path for _, path, _ in gateway.requests} == {"http://hooks.test:80/slack"}
    assert hook.bodies("/own")
