"""A guest of its own, set up by docs/site.md: real munged, and a store on an export that squashes root."""

import re
import shlex
import subprocess

import pytest
from cluster import WORK, Cluster
from machine import Machine
from munge_site import browse
from operator_steps import STORE, page_section, step
from servers import free_port

ACCOUNTS = {"alice": "physics", "bob": "biology"}
OWNERS_SEEN = {"alice": ["alice"], "bob": ["bob"], "grace": ["alice"]}  # grace leads physics.


def write(sh, path, text):
    sh(f"mkdir -p /etc/flopwatch; echo {shlex.quote(text)} >>{path}")


def make_certificate(folder):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout server.key"
    names = "-subj /CN=gpu001 -addext subjectAltName=DNS:gpu001"
    subprocess.run(f"{request} -out server.crt {names}".split(), cwd=folder, check=True, capture_output=True)


def set_up(cluster, folder):
    sh, operator = cluster.machine, cluster.operator
    sh("sed -i s/no_root_squash/root_squash/ /etc/exports; exportfs -ra; useradd --create-home grace")
    sh("cd /sys/class/net; ip link set e* up; ip address add 10.0.2.15/24 dev e*")
    for user, account in ACCOUNTS.items():
        sh(f"sacctmgr -i add account {account}; sacctmgr -i add user {user} account={account}")
    cluster.mount(version=4.2)

    section = page_section("site.md", "Setting up the server")
    operator.follow(step(1, section))
    settings = re.search(r"```toml\n(.*?)\n#", section + "\n#", re.DOTALL)[1]
    write(sh, "/etc/flopwatch/config.toml", settings.replace("gpu.example.org", "gpu001"))
    for number in (2, 3, 4):
        operator.follow(step(number))
    make_certificate(folder)
    for name in ("server.crt", "server.key"):
        write(sh, f"/etc/flopwatch/{name}", (folder / name).read_text())
    sh("chmod 600 /etc/flopwatch/server.key")
    start, _, check = step(3, section).partition("On any machine")
    operator.follow(start)
    write(sh, "/etc/flopwatch/serve.toml", 'leaders.grace = ["physics"]')
    sh("systemctl restart flopwatch-serve")
    sh.wait_for("flopwatch list")
    operator.follow(check)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("server-guest"), free_port()
    machine = Machine(folder, server_port=port)
    try:
        machine.wait_for_boot()
        site = Cluster(machine)
        site.port = port
        set_up(site, folder)
        work = f"{WORK} --cpu-seconds 20 --gpu-percent 70"
        site.jobs = {
            user: site.submit(user, f"--gres=gpu:1 -A {account} -J of-{user}", work)
            for user, account in ACCOUNTS.items()
        }
        for user, job in site.jobs.items():
            site.report(job, user)
        machine("systemctl start flopwatch-sync.service")
        yield site
    finally:
        machine.end()


def test_only_the_service_account_reaches_the_store(site):
    sh = site.machine
    for user in ("root", "alice"):
        assert "denied" in sh.run(f"ls {STORE}", user).err
    assert sh(f"find /srv{STORE} -printf '%u\\n' | sort -u") == "flopwatch"
    assert sh(f"ls /srv{STORE}/ledger.sqlite /srv{STORE}/nodes/gpu001")


@pytest.mark.parametrize("user", ["root", "bob"])
def test_doctor_passes_the_steps(site, user):
    checks = {name: check["status"] for name, check in site.checks(user).items()}
    assert checks["site_server"] == checks["slurm_agent"] == "ok"
    assert checks.get("slurm_store") == checks.get("slurm_sync") == ("ok" if user == "root" else None)


@pytest.mark.parametrize("user", OWNERS_SEEN)
def test_each_sees_exactly_their_own_by_command(site, user):
    seen = OWNERS_SEEN[user]
    assert [job["user"] for job in site.json("list", user)["jobs"]] == seen
    assert [row["name"] for row in site.json("usage", user)["rows"]] == seen
    for owner, job in site.jobs.items():
        for command in ("report", "summary", "jobstats -j"):
            result = site.machine.run(f"flopwatch {command} {job}", user)
            assert (result.status, bool(result.out)) == ((0, True) if owner in seen else (1, False))
    (gpu,) = site.json(f"report {site.jobs[seen[0]]}", user)["gpus"]
    assert gpu["metrics"]["gpu_utilization"]["max"] == 0.7


@pytest.mark.parametrize("user", OWNERS_SEEN)
def test_each_sees_exactly_their_own_in_the_browser(site, user):
    # Under emulation on a busy host, a handshake can outlast the server's patience.
    link = site.machine.wait_until(lambda: site.machine.run("flopwatch link", user).out.strip())
    listed, *pages = browse(site.port, link, site.jobs.values())
    assert re.findall(r"of-(\w+)", listed) == OWNERS_SEEN[user]
    for owner, page in zip(site.jobs, pages, strict=True):
        is_seen = owner in OWNERS_SEEN[user]
        assert (f"of-{owner}" in page, "no job that you may see" in page.lower()) == (is_seen, not is_seen)


def test_root_keeps_the_store_as_the_service_account(site):
    sh = site.machine
    for command in ("idle", "suspects", "digest", "alerts"):
        assert "denied" not in sh(f"flopwatch {command} 2>&1")
    sh(f"flopwatch prune --store {STORE} {site.jobs['bob']}")
    assert sh(f"find /srv{STORE}/jobs/bob -name '*.fwr'") == ""
    assert [row["name"] for row in site.json("usage", "bob")["rows"]] == ["bob"]
