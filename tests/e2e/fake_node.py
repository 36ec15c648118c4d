"""A node whose cgroups are files, with the real agent and hooks on it."""

import re
import shutil
import signal
import urllib.request

from harness import BINARY, GIB, wait_for, write_tree

SCOPE = "sys/fs/cgroup/system.slice/slurmstepd.scope"


class Node:
    def __init__(self, fw, name="n1", has_slurm_settings=True):
        self.fw, self.name = fw, name
        self.root = fw.folder / f"host-{name}"
        self.state = fw.folder / f"state-{name}"
        self.options = ["--host-root", self.root, "--state-dir", self.state]
        self.agent = None
        fw.env.pop("CUDA_VISIBLE_DEVICES", None)
        (self.root / SCOPE).mkdir(parents=True)
        write_tree(
            self.root,
            {
                "proc/meminfo": "MemTotal: 8000000 kB\nMemAvailable: 6000000 kB",
                "proc/stat": "cpu 1 0 1 8 0 0 0 0",
            },
        )
        if has_slurm_settings:
            write_tree(
                self.root / "etc/slurm", {"slurm.conf": "", "gres.conf": "Name=gpu File=/dev/nvidia[0-15]"}
            )

    def start(self, *options, listen="127.0.0.1:0"):
        words = [
            "agent",
            "--interval",
            "100ms",
            "--node",
            self.name,
            "--cluster",
            "della",
            "--listen",
            listen,
            *self.options,
            *options,
        ]
        self.agent = self.fw.spawn([BINARY, *map(str, words)])
        self.address = self.agent.stderr.readline().split("/")[2]
        wait_for(lambda: self.value("flopwatch_agent_samples_total") >= 2)

    def stop(self, how=signal.SIGTERM):
        self.agent.send_signal(how)
        return self.agent.communicate(timeout=30)[1]

    def page(self):
        with urllib.request.urlopen(f"http://{self.address}/metrics", timeout=10) as reply:
            return reply.read().decode()

    def samples(self, name):
        lines = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.page(), re.MULTILINE)
        return [(dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value)) for labels, value in lines]

    def value(self, name):
        return self.samples(name)[0][1]

    def wait_for_ticks(self, count=3):
        until = self.value("flopwatch_agent_samples_total") + count
        wait_for(lambda: self.value("flopwatch_agent_samples_total") >= until)

    def hook(self, which, job, *options, **facts):
        facts = {
            "ID": job,
            "USER": "ada",
            "UID": 1500,
            "ACCOUNT": "cs",
            "PARTITION": "gpu",
            "RESTART_COUNT": 0,
            **facts,
        }
        env = {f"SLURM_JOB_{name}": str(value) for name, value in facts.items()}
        return self.fw("slurm", which, *self.options, *options, env={**env, "SLURM_CLUSTER_NAME": "della"})

    def use(self, name, cpu_seconds=0, memory=GIB):
        used = round(cpu_seconds * 1e6)
        files = {
            "cpu.stat": f"usage_usec {used}\nuser_usec {used}\nsystem_usec 0",
            "memory.stat": f"anon {memory}\nfile {5 * GIB}\nshmem 0",
            "memory.current": memory + 5 * GIB,
            "memory.max": 16 * GIB,
            "memory.events": "oom 0\noom_kill 0",
            "cpuset.cpus.effective": "0-3",
            "cgroup.events": "populated 1",
        }
        write_tree(self.root / SCOPE / name, files)

    def begin(self, job, **facts):
        self.hook("prolog", job, **facts)
        self.use(f"job_{job}")

    def end(self, job, status="0:0", **facts):
        shutil.rmtree(self.root / SCOPE / f"job_{job}")
        self.hook("epilog", job, EXIT_CODE2=status, **facts)

    def wait_for_jobs(self, count):
        wait_for(lambda: self.value("flopwatch_agent_jobs") == count)
        self.wait_for_ticks()
