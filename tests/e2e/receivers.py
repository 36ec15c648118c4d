"""Real servers that alerts and mail go to."""

import contextlib
import email
import email.policy
import http.server
import json
import subprocess
import threading
import urllib.request

from harness import can_unshare, needs, wait_for
from servers import DEPS, QUIET, free_port


class MailSink:
    def __init__(self, **options):
        try:
            from aiosmtpd.controller import Controller
        except ImportError:
            needs(False, "aiosmtpd")
        self.port, self.mails, self.refused = free_port(), [], set()
        self.make = lambda: Controller(self, hostname="127.0.0.1", port=self.port, **options)
        self.settings = f'[mail]\nserver = "smtp://127.0.0.1:{self.port}"\n'
        self.settings += 'from = "fw@example.org"\ndomain = "example.org"\n'
        self.start()

    def start(self):
        self.controller = self.make()
        self.controller.start()

    def stop(self):
        if self.controller:
            self.controller.stop()
        self.controller = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.recipients = envelope.rcpt_tos
        self.mails.append(mail)
        return "250 OK"

    def subjects(self):
        return [mail["Subject"] for mail in self.mails]


class Webhook(http.server.ThreadingHTTPServer):
    def __init__(self):
        self.posts, self.status = [], 200

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(handler):
                body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
                if self.status == 200:
                    self.posts.append((handler.path, body))
                handler.send_response(self.status)
                handler.send_header("Content-Length", "0")
                handler.end_headers()

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def bodies(self, path):
        return [body for where, body in self.posts if where == path]


class Alertmanager:
    """It passes on what it is told to `hook`, at /alertmanager."""

    def __init__(self, fw, hook):
        program = DEPS / "alertmanager/usr/bin/prometheus-alertmanager"
        needs(program.exists(), "Alertmanager's package")
        self.fw, self.address = fw, f"127.0.0.1:{free_port()}"
        route = {"receiver": "hook", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"}
        receiver = {"name": "hook", "webhook_configs": [{"url": f"{hook.address}/alertmanager"}]}
        (fw.folder / "alertmanager.yml").write_text(json.dumps({"route": route, "receivers": [receiver]}))
        # Debian's build looks for its templates where its package would have put them.
        needs(can_unshare("-rm"), "a mount namespace for Alertmanager")
        self.command = [
            *("unshare", "-rm", "sh", "-c", 'mount --bind "$0" /usr/share && exec "$@"'),
            DEPS / "alertmanager/usr/share",
            program,
            "--config.file=alertmanager.yml",
            "--storage.path=alertmanager",
            "--cluster.listen-address=",
            f"--web.listen-address={self.address}",
        ]

    def start(self):
        self.process = self.fw.spawn(self.command, stdout=QUIET["stdout"], stderr=subprocess.DEVNULL)

        def is_ready():
            with contextlib.suppress(OSError):
                return urllib.request.urlopen(f"http://{self.address}/-/ready", timeout=5).status == 200

        wait_for(is_ready)

    def stop(self):
        self.process.terminate()
        self.process.wait()
