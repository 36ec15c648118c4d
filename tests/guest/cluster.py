"""The guest's one-node cluster, as its operator and its two users, alice and bob, see it."""

import json
import shlex

from operator_steps import Operator, step

WORK = "/opt/guest/work.py"
STEPS = ["slurm_store", "slurm_agent", "slurm_hooks", "slurm_sync", "slurm_report"]


class Cluster:
    def __init__(self, machine):
        self.machine = machine
        self.operator = Operator(machine)
        self.done_by_step = []  # What doctor called ok: before the first step, and after each.
        self.first_job = None

    def set_up(self):
        self.mount()
        self.done_by_step.append(self.steps_done())
        for number in range(1, len(STEPS) + 1):
            self.operator.follow(step(number))
            if number == 2:
                self.machine.wait_for("test -s /var/lib/flopwatch/agent/gpus")
            self.done_by_step.append(self.steps_done())
        self.first_job = self.operator.job

    def mount(self, version=3):
        """Attributes are cached briefly, so that a server which stops is felt at once."""
        self.machine(f"mkdir -p /shared; mount -o vers={version},actimeo=1 127.0.0.1:/srv/shared /shared")

    def json(self, words, user="root"):
        return json.loads(self.machine.run(f"flopwatch {words} -o json", user).out or "null")

    def checks(self, user="root"):
        return {check["id"]: check for check in self.json("doctor", user)["checks"]}

    def steps_done(self):
        checks = self.checks()
        return [name for name in STEPS if checks[name]["status"] == "ok"]

    def submit(self, user, options, script):
        return self.machine(f"sbatch --parsable {options} --wrap {shlex.quote(script)}", user)

    def wait_for_end(self, job):
        self.machine.wait_for(f"queue=$(squeue --noheader --format=%i) && ! grep -x {job} <<<$queue")

    def report(self, job, user):
        """Once the agent's recording of the job is whole in the store."""
        self.wait_for_end(job)

        def whole():
            report = self.json(f"report {job}", user)
            return report and report["workers"] and report["job"]["scheduler_state"] and report

        return self.machine.wait_until(whole)

    def truth(self, job, user):
        """What work.py says that it used."""
        return json.loads(self.machine(f"grep cpu_seconds slurm-{job}.out", user))
