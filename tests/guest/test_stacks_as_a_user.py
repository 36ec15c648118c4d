"""Python's stacks at Yama scope 1, where only an ancestor may open a process's memory."""

import json

RANKS = "/opt/guest/ranks.py"
PARTS = {
    ("Main threads of rank 0", "train_model"),
    ("Main threads of rank 1", "train_model"),
    ("Loader workers of rank 0", "load_items"),
    ("Loader workers of rank 1", "load_items"),
}
# Emulation makes each sample costly, and a shorter interval raises the budget.
OFTEN = "--interval 200ms"


def parts(sh, job, user):
    exported = sh.run(f"flopwatch stacks {job} --format speedscope", user)
    if exported.status != 0:
        return set()
    document = json.loads(exported.out)
    names = [frame["name"] for frame in document["shared"]["frames"]]
    return {
        (profile["name"], names[frame])
        for profile in document["profiles"]
        for stack in profile["samples"]
        for frame in stack
    }


def refusals(sh):
    return sh("dmesg").count("ptrace attach of")


def start(sh, user, unit, command):
    """Outside the command that asks for it. A recorder may outlast its job under emulation."""
    sh(f"systemd-run --quiet --unit={unit} --uid={user} -p KillMode=none {command}")


def test_run_reads_ranks_and_workers_and_is_never_refused(cluster):
    sh = cluster.machine
    assert sh("cat /proc/sys/kernel/yama/ptrace_scope") == "1"
    before = refusals(sh)
    start(
        sh,
        "alice",
        "yama-run",
        f"/usr/local/bin/flopwatch run --name yama-run {OFTEN} -- {RANKS} /tmp/yama-run",
    )
    try:
        sh.wait_until(lambda: parts(sh, "yama-run", "alice") >= PARTS)
    finally:
        sh("touch /tmp/yama-run")
    sh.wait_for("! pgrep -u alice flopwatch")
    assert cluster.json("report yama-run", "alice")["code"]["unavailable"] is None
    assert refusals(sh) == before


def test_attach_says_why_it_cannot_and_does_not_try(cluster):
    sh = cluster.machine
    start(sh, "bob", "yama-attach", f"{RANKS} /tmp/yama-attach")
    try:
        sh.wait_for("test $(pgrep -c -u bob -f [r]anks.py) = 5")
        pid = sh("systemctl show --value -p MainPID yama-attach")
        before = refusals(sh)
        sh(f"flopwatch attach {pid} -q --name yama-attach --duration 15s", "bob")
        code = cluster.json("report yama-attach", "bob")["code"]
        assert code["samples"] == 0 and "ptrace_scope is 1" in code["unavailable"]
        assert refusals(sh) == before
        # The kernel would indeed have refused.
        assert sh.run(f"true </proc/{pid}/mem", "bob").status != 0
    finally:
        sh("touch /tmp/yama-attach")


def test_the_agents_unit_lets_it_read_a_users_job(cluster):
    sh = cluster.machine
    settings = "/etc/flopwatch/config.toml"
    sh(f"cp {settings} /tmp/settings && sed -i 's/^# stacks = true/stacks = true/' {settings}")
    sh(f"grep -x 'stacks = true' {settings} && systemctl restart flopwatch-agent")
    try:
        job = cluster.submit("alice", "--mem=300M", f"{RANKS} /tmp/yama-agent")
        sh.wait_until(lambda: parts(sh, job, "alice") >= PARTS)
        assert parts(sh, job, "bob") == set()
    finally:
        sh(f"touch /tmp/yama-agent; cat /tmp/settings >{settings}; systemctl restart flopwatch-agent")
    cluster.wait_for_end(job)
