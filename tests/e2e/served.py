"""A running `flopwatch serve`."""

import http.client
import json
import re
import subprocess
from urllib.parse import urlencode

from harness import BINARY


class Server:
    def __init__(self, fw, *words, settings="", env=None):
        (fw.folder / "serve.toml").write_text(settings)
        command = [BINARY, "serve", "--config", "serve.toml", "--listen", "0", *words]
        self.process = fw.spawn(command, env=env, stdout=subprocess.PIPE)
        self.greeting = ""
        while "Open:" not in self.greeting:
            line = self.process.stdout.readline()
            assert line, self.process.stderr.read()
            self.greeting += line
        self.link = self.greeting.split()[-1]
        self.port = int(re.search(r":(\d+)/", self.link)[1])
        self.token = self.link.partition("token=")[2]

    def request(self, target, headers=None, method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, target, headers=headers or {})
        reply = connection.getresponse()
        reply.body = reply.read()
        connection.close()
        return reply

    def api(self, route, viewer=None, **parameters):
        headers = {"X-User": viewer} if viewer else {"Authorization": f"Bearer {self.token}"}
        return self.request(f"/api/v1/{route}?{urlencode(parameters)}", headers)

    def json(self, route, viewer=None, status=200, **parameters):
        reply = self.api(route, viewer, **parameters)
        assert reply.status == status, reply.body
        return json.loads(reply.body)
