"""What users are told of a job whose recording they cannot see."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from fake_node import Node
from harness import BINARY, Driver, Flopwatch, needs, one_line, wait_for
from slurm_site import Site

NOBODY = 65534


@pytest.fixture(scope="module")
def site():
    """The agent recorded jobs 1 and 2 of nobody, of which Xid 79 killed the second. 3 it did not."""
    needs(os.geteuid() == 0, "root, to be other users")
    with tempfile.TemporaryDirectory() as name:
        fw = Flopwatch(Path(name))
        fw.folder.chmod(0o755)
        site, driver, node = Site(fw), Driver(fw), Node(fw)
        shutil.copy(BINARY, fw.folder)
        try:
            driver.set("gpus=3")
            node.start()
            for job in (1, 2):
                node.begin(job, USER="nobody", UID=NOBODY, GPUS=job)
            node.wait_for_jobs(2)
            driver.set("2.xids=79")
            wait_for(lambda: fw.json("report", "della-2")["events"])
            for job in (1, 2):
                node.end(job, "1:0", USER="nobody", UID=NOBODY)
            node.wait_for_jobs(0)
            node.stop()
            for job in (1, 2, 3):
                site.account(job, "nobody", "FAILED")
            fw.install_tool(
                "sacct",
                f"""cd {name}; for last; do :; done; head -1 sacct.txt; grep "^${{last#*=}}|" sacct.txt""",
            )
            yield site
        finally:
            fw.end_what_was_started()


def as_user(site, *words, uid=NOBODY, **env):
    fw = site.fw
    done = subprocess.run(
        [fw.folder / "flopwatch", *words],
        env={**fw.env, **env},
        cwd=fw.folder,
        user=uid,
        group=uid,
        extra_groups=[],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return one_line(done.stdout)


def report(site, job, **options):
    return as_user(site, "report", str(job), **options)


@pytest.fixture
def readable_ledger(site):
    """Settings that name a ledger with the recorded jobs, which users may read but not write."""
    fw, ledger = site.fw, site.fw.folder / "named.sqlite"
    (fw.folder / "named.toml").write_text(f'site_store = "{site.store}"\nledger = "{ledger}"')
    env = {"FLOPWATCH_SITE_CONFIG": str(fw.folder / "named.toml")}
    fw("import", "sacct.txt", env=env)
    fw("usage", env=env)
    ledger.chmod(0o644)
    return env


def test_a_measured_job_that_is_out_of_sight_is_not_called_deleted(site, readable_ledger):
    folder, away = site.store / "jobs/nobody", site.fw.folder / "away"
    texts = {"it is nobody's job": report(site, 1, uid=1, **readable_ledger)}
    mode = folder.stat().st_mode
    folder.chmod(0o700)
    texts["you may not read"] = report(site, 1, **readable_ledger)
    folder.chmod(mode)
    site.store.rename(away)
    site.store.mkdir()
    texts["is not on this machine"] = report(site, 1, **readable_ledger)
    away.rename(site.store)
    for why, text in texts.items():
        assert why in text and "the ledger kept" in text and "deleted" not in text


def test_users_prune_their_own_store_beside_a_ledger_that_they_only_read(site, readable_ledger):
    home = site.fw.folder / "nobodys-home"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    env = {**readable_ledger, "HOME": str(home)}
    as_user(site, "run", "--id", "mine", "--", "true", **env)
    assert "Deleted 1 job" in as_user(site, "prune", "mine", **env)


def test_another_users_job(site):
    text = report(site, 2, uid=1)
    assert "it is nobody's job" in text
    assert "not record" not in text and "Xid" not in text and "probably in the job" not in text


def test_a_store_without_acls(site):
    folder = site.store / "jobs/nobody"
    mode = folder.stat().st_mode
    folder.chmod(0o700)
    text = report(site, 1)
    folder.chmod(mode)
    assert f"you may not read {folder}" in text and "serve" in text and "not record" not in text


def test_a_store_that_is_not_there(site):
    settings = site.fw.folder / "other.toml"
    settings.write_text(f'site_store = "{site.fw.folder}/unmounted"')
    assert "is not on this machine" in report(site, 1, FLOPWATCH_SITE_CONFIG=str(settings))


def test_a_pruned_job_and_one_that_was_never_recorded(site):
    site.prune("della-2")
    text = report(site, 2)
    assert "deleted by flopwatch prune" in text and "Xid 79" in text and "not record" not in text
    assert "Xid" not in report(site, 2, uid=1)
    assert "flopwatch did not record this job" in report(site, 3)
