"""A site whose users ask a server: real munged, the real agent, and accounts that every Linux has."""

import http.client
import json
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from fake_node import Node
from harness import BINARY, Flopwatch, needs, wait_for, write_tree
from servers import DEPS, free_port

ALICE, BOB, LEADER, SERVICE = "daemon", "bin", "sys", "nobody"
JOBS = {ALICE: 101, BOB: 102}
ACCOUNTS = {ALICE: "physics", BOB: "biology"}
MUNGE = DEPS / "slurm/usr"
# Root cannot write another's folder without these, as on an export that squashes it.
SQUASHED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]


def as_user(user):
    account = pwd.getpwnam(user)
    return ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]


def browse(port, link, jobs):
    """The text of the page's list, and of each job's page, in real Chromium."""
    needs(shutil.which("node") and shutil.which("chromium"), "Node.js and Chromium")
    script = Path(__file__).with_name("browse.mjs")
    command = ["node", script, str(port), link, *(f"job={job}" for job in jobs)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


class Squashed(Flopwatch):
    def __call__(self, *words, **options):
        return super().__call__(*words, **{"prefix": SQUASHED, **options})

    def spawn(self, command, **options):
        return super().spawn([*SQUASHED, *command], **options)


class MungeSite:
    def __init__(self):
        needs(os.geteuid() == 0 and MUNGE.exists(), "root, and munged")
        self.folder = Path(tempfile.mkdtemp(prefix="flopwatch-site-", dir="/tmp"))
        self.folder.chmod(0o755)
        self.binary = self.folder / "flopwatch"  # The build may lie where users cannot go.
        shutil.copy(BINARY, self.binary)
        self.root = Squashed(self.folder)
        del self.root.env["FLOPWATCH_STORE"]
        self.store, self.socket = self.folder / "shared", self.folder / "munge.socket"
        self.port = free_port()
        self.configure()
        for owner, place in [(SERVICE, self.store), *((user, self.home(user)) for user in [*JOBS, LEADER])]:
            place.mkdir(mode=0o700)
            shutil.chown(place, owner)
        subprocess.run([*as_user(SERVICE), "touch", self.store / "flopwatch-store"], check=True)

    def configure(self, name="site-config.toml", address=None, store=None, more=""):
        settings = f"""site_store = "{address or f"http://127.0.0.1:{self.port}"}"
            [service]
            user = "{SERVICE}"
            store = "{store or self.store}"
            munge_socket = "{self.socket}"
            {more}"""
        write_tree(self.folder, {name: settings})
        return self.folder / name

    def start_munged(self):
        key = self.folder / "munge.key"
        subprocess.run([MUNGE / "sbin/mungekey", "--create", f"--keyfile={key}"], check=True)
        files = [f"--{name}-file={self.folder}/munged.{name}" for name in ("pid", "seed")]
        options = ["--foreground", "--force", f"--key-file={key}", f"--socket={self.socket}", *files]
        self.root.spawn([MUNGE / "sbin/munged", *options], stderr=subprocess.DEVNULL)
        wait_for(self.socket.exists)

    def record_jobs(self):
        node = Node(self.root)
        node.start()
        facts = {u: {"USER": u, "UID": pwd.getpwnam(u).pw_uid, "ACCOUNT": ACCOUNTS[u]} for u in JOBS}
        for index, (user, job) in enumerate(JOBS.items()):
            node.begin(job, GPUS=index, **facts[user])
        node.wait_for_jobs(len(JOBS))
        self.meanwhile()
        for user, job in JOBS.items():
            node.end(job, **facts[user])
        node.wait_for_jobs(0)
        self.agents_messages = node.stop()

    def meanwhile(self):
        """Bob also wraps a command of his job."""
        slurm = {"SLURM_JOB_ID": str(JOBS[BOB]), "SLURM_CLUSTER_NAME": "della", "CUDA_VISIBLE_DEVICES": ""}
        steps = "for i in 1 2 3 4 5; do echo step $i loss 0.$i; sleep 0.1; done"
        self.run(BOB, "run", "--name", "wrapped", "--interval", "50ms", "--", "sh", "-c", steps, env=slurm)

    def serve(self, *words, port=None, settings=""):
        name = f"serve-{port}.toml"
        write_tree(self.folder, {name: f'[serve]\nmunge = true\nleaders.{LEADER} = ["physics"]\n{settings}'})
        return self.serve_as(SERVICE, "--config", name, "--listen", port or self.port, *words)

    def serve_as(self, user, *words):
        command = [self.binary, "serve", *words]
        server = self.root.spawn([*as_user(user), *map(str, command)], stdout=subprocess.PIPE)
        while "Open:" not in (line := server.stdout.readline()):
            assert line, server.stderr.read()
        return server

    def home(self, user):
        return self.folder / f"home-{user}"

    def run(self, user, *words, status=0, env=None):
        home = self.folder if user in ("root", SERVICE) else self.home(user)
        result = subprocess.run(
            [*as_user(user), self.binary, *map(str, words)],
            capture_output=True,
            text=True,
            env={**self.root.env, "HOME": str(home), **(env or {})},
            cwd=home,
            timeout=120,
        )
        assert status in (None, result.returncode), result.stderr
        return result

    def json(self, user, *words, **options):
        return json.loads(self.run(user, *words, "-o", "json", **options).stdout)

    def credential(self, user, route, port=None):
        payload = f"flopwatch {os.uname().nodename.lower()}:{port or self.port} {route}"
        return self.munge(user, payload)

    def munge(self, user, payload):
        shutil.copy(MUNGE / "bin/munge", self.folder)
        command = [*as_user(user), self.folder / "munge", f"--socket={self.socket}", f"--string={payload}"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def get(self, target, credential=None, token=None, port=None):
        """The status, and the JSON."""
        headers = {"Authorization": f"MUNGE {credential}"} if credential else {}
        connection = http.client.HTTPConnection("127.0.0.1", port or self.port, timeout=60)
        connection.request(
            "GET", target, headers={**headers, **({"Flopwatch-Token": token} if token else {})}
        )
        reply = connection.getresponse()
        answer = reply.status, json.loads(reply.read())
        connection.close()
        return answer

    def remove(self):
        self.root.end_what_was_started()
        shutil.rmtree(self.folder)
