"""A site with a shared store, whose sacct is a file."""

import contextlib
import sqlite3
import time

from harness import can_unshare, needs, write_tree

HEADER = "JobID|Cluster|User|Account|State|ExitCode|Start|End|NNodes|AllocTRES|AdminComment|JobName\n"


class Site:
    def __init__(self, fw, settings=""):
        self.fw, self.store = fw, fw.folder / "shared"
        self.copy, self.ledger = self.store / "ledger.sqlite", fw.folder / "agent-state/ledger.sqlite"
        del fw.env["FLOPWATCH_STORE"]
        write_tree(
            fw.folder,
            {
                "site-config.toml": f'site_store = "{self.store}"\n{settings}',
                "shared/flopwatch-store": "",
                "sacct.txt": HEADER.strip(),
            },
        )
        fw.install_tool("sacct", f"cat {fw.folder}/sacct.txt")

    def account(self, job, user, state="COMPLETED", tres="gres/gpu=1", seconds=100):
        """It has just ended."""
        end = int(time.time()) + 1
        status = "1:0" if state == "FAILED" else "0:0"
        with (self.fw.folder / "sacct.txt").open("a") as file:
            file.write(f"{job}|della|{user}|cs|{state}|{status}|{end - seconds}|{end}|1|{tres}||train\n")

    def run(self, job, script="true", state="COMPLETED", store=None, **accounted):
        """Gives the folder of its recording."""
        store = store or self.store
        slurm = {"SLURM_JOB_ID": str(job), "SLURM_CLUSTER_NAME": "della", "SLURM_JOB_GPUS": "0"}
        self.fw(
            "run", "--store", store, "--interval", "50ms", "--", "sh", "-c", script, env=slurm, status=None
        )
        (folder,) = store.glob(f"jobs/*/*/della-{job}")
        self.account(job, folder.parts[-3], state, **accounted)
        return folder

    def sync(self, **options):
        return self.fw.json("slurm", "sync", **options)

    def prune(self, *words, **options):
        return self.fw("prune", "--store", self.store, *words, **options)

    def sql(self, text, path=None):
        with contextlib.closing(sqlite3.connect(path or self.ledger, isolation_level=None)) as database:
            return database.execute(text).fetchall()

    def measured(self, path=None):
        return [job for (job,) in self.sql("SELECT id FROM measured_jobs ORDER BY id", path)]

    def on(self, machine):
        """Options that run a command on a machine with another name, and a disk of its own."""
        needs(can_unshare("-ru"), "a namespace for a host name")
        return {
            "prefix": ["unshare", "-ru", "sh", "-c", f'hostname {machine} && exec "$@"', "sh"],
            "env": {"FLOPWATCH_STATE_DIR": str(self.fw.folder / machine)},
        }
