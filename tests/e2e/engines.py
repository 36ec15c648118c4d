"""Real time-series engines, and a way to give them other exporters' series."""

import json
import struct
import subprocess
import time
import urllib.parse
import urllib.request

from harness import needs, wait_for
from servers import DEPS, QUIET, free_port, prometheus_tool


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    """Of a protocol buffer."""
    content = content.encode() if isinstance(content, str) else content
    return varint(number << 3 | 2) + varint(len(content)) + content


class Engine:
    """With the settings that docs/prometheus.md names."""

    def __init__(self, kind, folder, *options, scrapes=()):
        self.kind, self.folder = kind, folder
        self.address = f"127.0.0.1:{free_port()}"
        self.store = f"prometheus+http://{self.address}"
        folder.mkdir(exist_ok=True)
        if kind == "prometheus":
            settings = {
                "global": {"scrape_interval": "200ms"},
                "storage": {"tsdb": {"out_of_order_time_window": "20y"}},
                "scrape_configs": [{"job_name": "nodes", "static_configs": [{"targets": list(scrapes)}]}],
            }
            (folder / "prometheus.yml").write_text(json.dumps(settings))
            self.command = [
                prometheus_tool("prometheus"),
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                "--storage.tsdb.retention.time=20y",
                "--web.enable-remote-write-receiver",
                f"--web.listen-address={self.address}",
                *options,
            ]
        else:
            program = DEPS / "victoria-metrics/usr/bin/victoria-metrics"
            needs(program.exists(), "VictoriaMetrics' package")
            self.command = [
                program,
                "-storageDataPath=data",
                "-retentionPeriod=20y",
                "-dedup.minScrapeInterval=1ms",
                f"-httpListenAddr={self.address}",
                *options,
            ]
        self.start()

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://{self.address}{path}", timeout=30) as reply:
                return reply.read().decode() or "ok"
        except OSError:
            return None

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=self.folder, **QUIET)
        wait_for(lambda: self.get("/-/ready" if self.kind == "prometheus" else "/health"))

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def settle(self):
        """Until all that was written can be read."""
        if self.kind != "prometheus":
            time.sleep(1)
            self.get("/internal/force_flush")

    def query(self, text, moment=None):
        form = urllib.parse.urlencode({"query": text, "time": moment or time.time(), "nocache": 1})
        return json.loads(self.get(f"/api/v1/query?{form}"))["data"]["result"]

    def write(self, series, settle=True):
        """`series` has a name, labels and (seconds, value) pairs for each."""
        plain = b""
        for name, labels, points in series:
            spelled = b"".join(
                field(1, field(1, key) + field(2, str(value)))
                for key, value in sorted({"__name__": name, **labels}.items())
            )
            samples = b"".join(
                field(2, b"\x09" + struct.pack("<d", value) + b"\x10" + varint(round(moment * 1000)))
                for moment, value in points
            )
            plain += field(1, spelled + samples)
        one_literal = varint(len(plain)) + b"\xfc" + struct.pack("<I", len(plain) - 1) + plain
        urllib.request.urlopen(
            urllib.request.Request(
                f"http://{self.address}/api/v1/write", one_literal, {"Content-Encoding": "snappy"}
            )
        ).close()
        if settle:
            self.settle()


def configure(fw, text):
    path = fw.folder / ".config/flopwatch/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
