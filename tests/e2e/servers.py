"""Real servers, each in a scratch folder."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

from harness import BINARY, BUILD, ROOT, SANITIZER_OPTIONS, WORKLOAD, can_unshare, children, needs, wait_for

DEPS = BUILD / "deps"
NAMESPACES = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def slurm_command(*words):
    needs((DEPS / "slurmdbd").exists(), "Slurm's packages")
    needs(os.geteuid() == 0 and can_unshare(*NAMESPACES), "root, to keep Slurm in namespaces of its own")
    return ["unshare", *NAMESPACES, ROOT / "tests/e2e/one_node_slurm.sh", DEPS, *words]


class MariaDb:
    """On a socket file only. A folder that has its data is used as it is."""

    def __init__(self, folder=None, *options):
        self.programs = DEPS / "mariadb/usr"
        needs(self.programs.exists(), "MariaDB's packages")
        self.folder = folder or Path(tempfile.mkdtemp())
        self.socket = self.folder / "socket"
        self.databases = 0
        self.options = [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            "--innodb-log-file-size=8M",
            "--innodb-flush-log-at-trx-commit=0",
            *options,
        ]
        self.options += ["--user=root"] if os.geteuid() == 0 else []
        install = [self.programs / "bin/mariadb-install-db", *self.options, f"--basedir={self.programs}"]
        install += ["--auth-root-authentication-method=normal", "--skip-test-db"]
        if not (self.folder / "data").exists():
            subprocess.run(install, check=True, **QUIET)
        self.start()

    def start(self):
        server = [
            self.programs / "sbin/mariadbd",
            *self.options,
            f"--basedir={self.programs}",
            "--skip-networking",
        ]
        self.process = subprocess.Popen([*server, f"--socket={self.socket}"], **QUIET)
        wait_for(lambda: self.sql("SELECT 1", check=False), 60)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def sql(self, text, check=True):
        client = [
            self.programs / "bin/mariadb",
            "--no-defaults",
            "-uroot",
            f"--socket={self.socket}",
            "-BN",
            "--default-character-set=utf8mb4",
        ]
        output = subprocess.run(client, input=text, text=True, capture_output=True, check=check).stdout
        return [line.split("\t") for line in output.splitlines()]

    def new_database(self):
        self.databases += 1
        self.sql(f"CREATE DATABASE test{self.databases}")
        return f"test{self.databases}"

    def address(self, database):
        return f"mysql://root@localhost/{database}?socket={self.socket}"


class Cluster:
    """A one-node Slurm with accounting, flopwatch's hooks and four fake GPUs."""

    def __init__(self, database):
        command = slurm_command("sh", "-c", "touch up; sleep infinity")
        # Other users must be able to get in, and to run the programs.
        self.folder = Path(tempfile.mkdtemp())
        self.folder.chmod(0o755)
        self.binary = shutil.copy(BINARY, self.folder)
        self.workload = shutil.copy(WORKLOAD, self.folder)
        self.store, self.work = self.folder / "store", self.folder / "work"
        self.work.mkdir()
        self.work.chmod(0o1777)
        self.settings = self.folder / ".config/flopwatch/config.toml"
        self.settings.parent.mkdir(parents=True)
        self.configure()
        for hook in ("prolog", "epilog"):
            script = (ROOT / f"deploy/slurm/{hook}.sh").read_text()
            (self.folder / hook).write_text(
                script.replace("/usr/local/bin/flopwatch", f"{self.binary} --config {self.settings}")
            )
            (self.folder / hook).chmod(0o755)
        (self.folder / "more.conf").write_text(
            f"Prolog={self.folder}/prolog\nEpilog={self.folder}/epilog\nPrologFlags=Alloc\n"
        )
        self.driver = self.folder / "nvml-script"
        self.env = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(self.folder),
            "TZ": "UTC",
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            **SANITIZER_OPTIONS,
        }
        self.process = subprocess.Popen(
            command, env={**self.env, "DATABASE_SOCKET": str(database.socket)}, cwd=self.folder, **QUIET
        )
        self.agent = None

    def wait_until_up(self):
        wait_for((self.folder / "up").exists, 90)

    def configure(self, more=""):
        self.settings.write_text(
            f'site_store = "{self.store}"\n[agent]\ninterval = '
            f'"250ms"\nstate_dir = "{self.folder}/agent"\n{more}'
        )

    def inside(self, words, user):
        become = (
            ["setpriv", f"--reuid={user}", "--regid=65534", "--clear-groups", "env", f"USER={user}"]
            if user
            else []
        )
        enter = [
            "nsenter",
            f"--target={children(self.process.pid)[0]}",
            "-n",
            "-u",
            "-p",
            "-m",
            "--root",  # Entering a mount namespace would leave a chroot.
            f"--wdns={self.work}",
        ]
        return [*enter, *become, *map(str, words)]

    def __call__(self, *words, user=None, status=0):
        result = subprocess.run(
            self.inside(words, user), env=self.env, capture_output=True, text=True, timeout=90
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout if status == 0 else result.stdout + result.stderr

    def flopwatch(self, *words, **options):
        return self(self.binary, *words, **options)

    def json(self, *words, **options):
        return json.loads(self.flopwatch(*words, "-o", "json", **options))

    def submit(self, script, *options, user="nobody"):
        return self("sbatch", "--parsable", *options, "--wrap", script, user=user).strip()

    def start_agent(self):
        driver = {"LD_LIBRARY_PATH": str(BUILD / "tests/fake-nvml"), "FAKE_NVML_SCRIPT": str(self.driver)}
        self.agent = subprocess.Popen(
            self.inside([self.binary, "agent"], None),
            env={**self.env, **driver},
            stderr=subprocess.PIPE,
            text=True,
        )
        assert "recording the jobs on gpu001" in self.agent.stderr.readline()

    def stop_agent(self, how=signal.SIGTERM):
        os.kill(children(self.agent.pid)[0], how)
        self.agent.communicate(timeout=30)
        self.agent = None

    def remove(self):
        if self.agent:
            self.stop_agent()
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def prometheus_tool(name):
    needs((DEPS / "prometheus").exists(), "Prometheus' packages")
    return DEPS / "prometheus/usr/bin" / name


class Prometheus:
    """Scrapes one target often, as a Jobstats site's would."""

    def __init__(self, fw, target, cluster):
        scrape = {
            "job_name": "nodes",
            "static_configs": [{"targets": [target], "labels": {"cluster": cluster}}],
        }
        often = {"scrape_interval": "200ms", "evaluation_interval": "200ms"}
        (fw.folder / "prometheus.yml").write_text(json.dumps({"global": often, "scrape_configs": [scrape]}))
        self.address = f"127.0.0.1:{free_port()}"
        options = [
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            f"--web.listen-address={self.address}",
        ]
        fw.spawn([prometheus_tool("prometheus"), *options], **QUIET)

    def query(self, text):
        try:
            with urllib.request.urlopen(
                f"http://{self.address}/api/v1/query?query={urllib.parse.quote(text)}"
            ) as reply:
                return json.load(reply)["data"]["result"]
        except OSError:
            return []
