"""A mail server inside a Cluster, whose network is its own. It keeps what it gets in the folder mail/new."""

import subprocess
import sys

from harness import needs, wait_for

SINK = [sys.executable, "-m", "aiosmtpd", "-n", "-l", "127.0.0.1:2525", "-c", "aiosmtpd.handlers.Mailbox"]
MAIL = '[mail]\nserver = "smtp://127.0.0.1:2525"\nfrom = "fw@example.org"\ndomain = "example.org"\n'


def start_mail_sink(cluster):
    needs(subprocess.run([*SINK[:3], "--version"], capture_output=True).returncode == 0, "aiosmtpd")
    cluster("sh", "-c", '"$@" >/dev/null 2>&1 &', "sh", *SINK, cluster.folder / "mail")
    knock = cluster.inside(["bash", "-c", ": </dev/tcp/127.0.0.1/2525"], None)
    wait_for(lambda: subprocess.run(knock, capture_output=True).returncode == 0)
