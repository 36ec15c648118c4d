"""The site's ledger lies on the machine that syncs, and the shared store has a copy."""

import os
import re
import shutil
import sqlite3
import stat

import pytest
from harness import ROOT, needs, write_tree
from slurm_site import Site


@pytest.fixture
def site(fw):
    return Site(fw)


def listed(fw, **options):
    return sorted(job["id"] for job in fw.json("list", **options)["jobs"])


def test_a_lock_in_the_shared_store_holds_up_nothing(fw, site):
    site.account(1, "ada")
    site.sync()
    site.account(2, "ada")
    holder = sqlite3.connect(site.copy, isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    assert listed(fw, **site.on("login2")) == ["della-1"]
    site.sync()
    holder.close()
    assert listed(fw, **site.on("login2")) == ["della-1", "della-2"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (site.copy, site.ledger)} == {0o600}


def test_an_existing_ledger_is_carried_over_whole(fw, site):
    site.account(1, "ada")
    fw("import", "sacct.txt")
    site.sql("INSERT INTO mail_sent VALUES ('a', 1, 'a digest')", site.copy)
    site.copy.chmod(0o640)
    lock = site.store / "ledger.sqlite.lock"
    lock.mkdir()
    os.utime(lock, (0, 0))
    fw.install_tool("sacct", f"head -1 {fw.folder}/sacct.txt")
    site.sync()
    for path in (site.ledger, site.copy):
        assert site.sql("SELECT id, what FROM slurm_jobs, (SELECT what FROM mail_sent)", path) == [
            ("della-1", "a digest")
        ]
        assert stat.S_IMODE(path.stat().st_mode) == (0o640 if path == site.copy else 0o600)
    assert not lock.exists()


def test_another_machine_reads_the_copy_and_starts_no_ledger_of_its_own(fw, site):
    site.account(1, "ada", seconds=3600)
    site.sync(**site.on("head"))
    before = site.copy.read_bytes()
    usage = fw("usage", **site.on("login2"))
    assert "ada" in usage.stdout and "kept on head" in usage.stderr
    for words in (["slurm", "sync"], ["import", "sacct.txt"]):
        assert "kept on head" in fw(*words, status=1, **site.on("login2")).stderr
    assert site.copy.read_bytes() == before and not (fw.folder / "login2").exists()


def test_root_gets_no_second_ledger_where_the_store_is_read_only(fw, site):
    site.account(1, "ada")
    site.sync(**site.on("head"))
    script = f'mount --bind -o ro {site.store} {site.store} && exec "$@"'
    assert "ada" in fw("usage", prefix=["unshare", "-rm", "sh", "-c", script, "sh"]).stdout
    assert not list(fw.folder.glob(".local/**/*.sqlite"))


def test_the_ledger_moves_as_the_message_says_and_survives_its_disk(fw, site):
    site.account(1, "ada")
    site.sync(**site.on("head"))
    fw.install_tool("sacct", f"head -1 {fw.folder}/sacct.txt")
    (site.store / "ledger.sqlite.home").unlink()
    site.sync()
    assert "kept on" in fw("slurm", "sync", status=1, **site.on("head")).stderr
    shutil.rmtree(site.ledger.parent)
    assert "restores it" in fw("import", "sacct.txt", status=1).stderr
    site.sync()
    assert site.sql("SELECT id FROM slurm_jobs") == [("della-1",)]


def test_a_store_that_is_not_mounted_gets_no_new_ledger(fw, site):
    site.sync()
    site.store.rename(fw.folder / "away")
    assert "mounted" in fw("slurm", "sync", status=1, **site.on("head")).stderr
    site.store.mkdir()
    assert "mounted" in fw("slurm", "sync", status=1).stderr
    write_tree(fw.folder, {"host/etc/fstab": f"files:/flopwatch {site.store} nfs defaults 0 0"})
    assert "fstab" in fw("slurm", "sync", "--host-root", "host", status=1, **site.on("head")).stderr
    assert list(site.store.iterdir()) == []


def test_an_engine_is_no_site_store(fw):
    del fw.env["FLOPWATCH_STORE"]
    write_tree(fw.folder, {"site-config.toml": 'site_store = "prometheus+http://127.0.0.1:9"'})
    for command in ("list", "usage"):
        assert "site_store" in fw(command, status=2).stderr
    assert "An engine goes in store" in fw("agent", status=2).stderr
    assert not list(fw.folder.glob("prometheus*"))


def test_the_first_sync_marks_a_new_store_for_the_agents(fw):
    site = Site(fw)
    (site.store / "flopwatch-store").unlink()
    site.sync()
    assert (site.store / "flopwatch-store").exists()


def test_the_copy_keeps_its_owner_under_the_units_capabilities(fw, site):
    needs(os.geteuid() == 0, "root, to give a file away")
    unit = (ROOT / "deploy/systemd/flopwatch-sync.service").read_text()
    kept = "".join(f",+{name.lower()}" for name in re.findall(r"CAP_(\w+)", unit))
    site.sync()
    os.chown(site.copy, 1, 50)
    site.copy.chmod(0o640)
    site.sync(prefix=["setpriv", f"--bounding-set=-all{kept}", "--inh-caps=-all"])
    status = site.copy.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1, 50, 0o640)
    assert (site.store / "ledger.sqlite.previous").exists()


def test_the_copy_has_what_was_written_since_the_last_sync(fw, site):
    site.sync()
    site.run(1)
    fw("usage")
    site.prune("della-1")
    assert site.measured(site.copy) == ["della-1"]
    fw("import", "sacct.txt")
    assert site.sql("SELECT id FROM slurm_jobs", site.copy) == [("della-1",)]
    fw("suspects", "--clear", "n1")
    assert site.sql("SELECT node FROM node_events", site.copy) == [("n1",)]


def test_prune_keeps_a_job_that_the_copy_cannot_take(site):
    site.sync()
    folder = site.run(1)
    site.copy.unlink()
    site.copy.mkdir()
    assert "is kept" in site.prune("della-1", status=1).stderr and folder.exists()


def test_the_last_sync_before_a_move_does_not_wait(fw, site):
    site.sync()
    os.truncate(site.copy, 65 << 20)
    site.account(1, "ada")
    site.sync()
    assert site.copy.stat().st_size == 65 << 20
    fw("slurm", "sync", "--copy-now")
    assert site.sql("SELECT id FROM slurm_jobs", site.copy) == [("della-1",)]


def test_prune_starts_no_ledger_in_place_of_one_on_another_machine(fw):
    site = Site(fw, f'ledger = "{fw.folder}/heads-disk/ledger.sqlite"')
    folder = site.run(1)
    assert "is not on this machine" in site.prune("della-1", status=1).stderr
    assert folder.exists() and not (fw.folder / "heads-disk").exists()


def test_no_command_starts_a_ledger_on_a_bare_mount_point(fw, site):
    (site.store / "flopwatch-store").unlink()
    site.account(1, "ada")
    for words in ("usage", "suspects", "suspects --clear n1", "digest", "idle", "import sacct.txt"):
        assert "mounted" in fw(*words.split(), status=1).stderr
    assert list(site.store.iterdir()) == []
