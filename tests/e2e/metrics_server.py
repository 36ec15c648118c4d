"""A server of our own on loopback, whose /metrics page the tests set."""

import http.server
import threading


class Exporter(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.page, self.status, self.requests = "", 200, []
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.address = f"127.0.0.1:{self.server_port}"

    def serve(self, values, gpus=("GPU-0abc",)):
        self.page = "".join(
            f'DCGM_FI_{name}{{gpu="{index}",UUID="{uuid}",modelName="Simulated A100",node="pod"}} {value}\n'
            for name, value in values.items()
            for index, uuid in enumerate(gpus)
        )

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.server.may_answer.wait()
        page = self.server.page.encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(page))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, *words):
        """Quiet."""
