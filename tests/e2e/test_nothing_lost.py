"""Between the store, the ledger and those who read Jobstats' summaries."""

import base64
import json
import os
import random
import shutil
import time

import pytest
from fake_node import Node
from harness import START, wait_for, write_tree
from saved_sacct import js1
from slurm_site import Site

LONG_AGO = (START, START)


@pytest.fixture
def site(fw):
    return Site(fw)


def make_old(folder):
    for path in (folder, *folder.rglob("*")):
        os.utime(path, LONG_AGO)


def break_a_gpu(driver):
    return f"echo xids=79 >> {driver.script}; sleep 0.5; exit 1"


def test_a_job_that_could_not_be_read_is_taken_later(fw, site):
    folder = site.run(1)
    (recording,) = folder.glob("*.fwr")
    content = recording.read_bytes()
    recording.write_bytes(b"x" * len(content))
    make_old(folder)
    assert recording.name in fw("slurm", "sync").stderr
    recording.write_bytes(content)
    make_old(folder)
    assert [site.sync()["measured"] for _ in range(2)] == [1, 0]


def test_a_job_copied_in_with_old_times_is_taken(fw, site):
    site.run(1, store=fw.folder / "elsewhere")
    make_old(fw.folder / "elsewhere")
    site.sync()
    shutil.copytree(fw.folder / "elsewhere", site.store, dirs_exist_ok=True)
    assert site.sync()["measured"] == 1


def test_rules_that_change_back_are_applied_again(fw, site):
    make_old(site.run(1))
    site.sync()
    write_tree(
        fw.folder, {"other.toml": '[[report.columns]]\nname = "C"\nmetric = "gpu_power"\nstore = true'}
    )
    assert fw.json("slurm", "sync", "--config", "other.toml")["measured"] == 1
    make_old(site.store / "jobs")
    assert site.sync()["measured"] == 1


def test_a_row_that_the_ledger_refuses_holds_up_no_other(fw, site):
    fw.env["FLOPWATCH_LEDGER"] = str(site.ledger)
    site.sync()
    site.sql(
        "CREATE TRIGGER refusal BEFORE INSERT ON measured_jobs WHEN NEW.id = 'della-2' "
        "BEGIN SELECT RAISE(ABORT, 'too wide'); END"
    )
    for job in (1, 2, 3):
        site.run(job)
    assert "della-2 is tried again" in fw("slurm", "sync").stderr
    assert site.measured() == ["della-1", "della-3"]
    site.sql("DROP TRIGGER refusal")
    assert site.sync()["measured"] == 1


@pytest.fixture
def publishing(fw):
    """Its sacctmgr keeps each comment in a file, and refuses a job that has the file refuse-ID."""
    site = Site(fw, '[jobstats]\nwrite = ["admin_comment"]')
    fw.install_tool(
        "sacct",
        f"cd {fw.folder}; "
        """job=$(echo "$*" | sed -n 's/.*--jobs=\\([0-9]*\\).*/\\1/p'); [ -z "$job" ] && exec cat sacct.txt
head -1 sacct.txt; grep "^$job|" sacct.txt | sed "s,||train,|$(cat comment-$job 2>/dev/null)|train," """,
    )
    fw.install_tool(
        "sacctmgr",
        f"cd {fw.folder}; "
        """[ "$1" = -V ] && exit; job=${5#*=}
[ -e refuse-$job -o ${#8} -gt 65600 ] && echo 'Data refused' >&2 && exit 1; echo "${8#*=}" > comment-$job""",
    )
    for job in (1, 2):
        # Without a sample, a summary has no node and is held back.
        site.run(job, "sleep 0.5")
    return site


def test_one_jobs_lasting_error_holds_up_no_other_summary(fw, publishing):
    (fw.folder / "refuse-1").touch()
    assert "summary of job 1 is tried again" in fw("slurm", "sync").stderr
    assert (fw.folder / "comment-2").read_text().startswith("JS1:H4s")
    (fw.folder / "refuse-1").unlink()
    assert publishing.sync()["published"] == 1


def test_a_summary_too_long_for_slurm_is_skipped_once(fw, publishing):
    fw.env["FLOPWATCH_LEDGER"] = str(publishing.ledger)
    make_old(publishing.store / "jobs")
    fw("usage")
    names = (base64.b32encode(random.Random(node).randbytes(80)).decode() for node in range(700))
    wide = js1(json.dumps({"nodes": {name: {"cpus": 1} for name in names}, "total_time": 1, "gpus": 0}))
    publishing.sql(f"UPDATE measured_jobs SET jobstats = '{wide}' WHERE id = 'della-1'")
    assert "AdminComment holds 65535" in fw("slurm", "sync").stderr
    assert [path.name for path in fw.folder.glob("comment-*")] == ["comment-2"]
    assert fw("slurm", "sync").stderr == ""


def test_prune_first_puts_a_job_into_the_ledger(fw, site, driver):
    site.run(1, break_a_gpu(driver), "FAILED")
    site.prune("della-1")
    assert not list(site.store.rglob("*.fwr"))
    site.sync()
    blame = fw.json("report", 1)["fault"]
    assert blame["class"] == "hardware" and "79" in blame["reason"]
    assert site.sql("SELECT cause FROM job_usage") == [("hardware",)]


def test_a_job_deleted_by_other_means_stays_the_hardwares(fw, site, driver):
    folder = site.run(1, break_a_gpu(driver), "FAILED")
    site.sync()
    shutil.rmtree(folder)
    assert fw.json("report", 1)["fault"]["class"] == "hardware"


def test_a_failure_that_only_slurm_saw_is_the_hardwares_too(fw, site, driver):
    node = Node(fw)
    node.start()
    node.begin(1, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("xids=79")
    wait_for(lambda: any(event["code"] == 79 for event in fw.json("report", "della-1")["events"]))
    node.end(1, status="")
    node.wait_for_jobs(0)
    node.stop()
    assert "how it ended" in site.prune("della-1", status=1).stderr
    site.account(1, "ada", "FAILED")
    site.sync()
    site.prune("della-1")
    assert fw.json("report", 1)["fault"]["class"] == "hardware"
    assert site.sql("SELECT cause FROM job_usage") == [("hardware",)]


def test_prune_keeps_what_the_ledger_cannot_take(fw, site):
    site.run(1)
    site.sync(**site.on("head"))
    site.run(2)
    refused = site.prune("--max-size", "0", status=1, **site.on("login2"))
    assert "della-2 is kept" in refused.stderr and "Deleted 1 job" in refused.stdout
    assert [path.name for path in site.store.glob("jobs/*/*/*")] == ["della-2"]
    site.prune("--max-size", "0", "--force", **site.on("login2"))
    assert not list(site.store.rglob("*.fwr"))


def test_an_operators_own_store_stays_out_of_the_sites_ledger(fw, site):
    site.sync()
    site.run(1, store=fw.folder / ".local/share/flopwatch")
    assert "Deleted 1 job" in fw("prune", "della-1").stdout
    assert site.measured() == []


def test_a_nodes_old_day_is_in_the_ledger_before_it_is_pruned(fw, site, driver):
    node = Node(fw)
    node.start()
    driver.set("xids=79")
    node.wait_for_ticks(5)
    node.stop()
    (day,) = site.store.glob("nodes/n1/*")
    day.rename(day.with_name(time.strftime("%F", time.gmtime(START - 90 * 86400))))
    assert "Deleted 1" in site.prune("--older-than", "60d").stdout
    assert site.sql("SELECT node, code FROM node_events LIMIT 1", site.copy) == [("n1", 79)]
