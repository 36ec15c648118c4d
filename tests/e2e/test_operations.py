"""docs/operations.md, by its own commands."""

import contextlib
import fcntl
import itertools
import os
import re
import shlex
import shutil
import sqlite3
import struct
import subprocess
import threading

import pytest
from engines import Engine
from harness import BINARY, ROOT, START, needs, wait_for, write_tree
from servers import DEPS
from slurm_site import HEADER, Site
from test_released_ledger import PERIOD, RELEASED, site  # noqa: F401

PAGE = (ROOT / "docs/operations.md").read_text()
ELSEWHERE = START - 10 * 86400


def follow(fw, heading, succeeds=True, **variables):
    script = re.search(rf"^### {heading}\n.*?```bash\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE)[1]
    path = f"{fw.env['PATH']}:{os.path.dirname(BINARY)}"
    for program in re.findall(r"^[\w-]+", script, re.MULTILINE):
        needs(shutil.which(program, path=path), program)
    (fw.folder / "backup").mkdir(exist_ok=True)
    env = {**fw.env, "PATH": path, "BACKUP": fw.folder / "backup", **variables}
    done = subprocess.run(["bash", "-c", script], env=env, cwd=fw.folder, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stderr


def answers(fw):
    """Of the released store's jobs, two of which are pruned."""
    asked = [("usage", *PERIOD, "--by", "job"), *(("report", job) for job in range(101, 106))]
    return [fw.json(*words) for words in [*asked, ("get", 101, "-m", "gpu_power")]]


@contextlib.contextmanager
def in_use(fw, store):
    """A job is being recorded, and the ledger takes in runs of another day, two at a time."""
    job, is_over, imports = fw.start("--store", store, "--name", "live"), threading.Event(), []

    def write():
        for number in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count(1000, 2)):
            run = f"|della|zed|cs|COMPLETED|0:0|{ELSEWHERE}|{ELSEWHERE + 60}|1|gres/gpu=1||other\n"
            write_tree(fw.folder, {"more.txt": f"{HEADER}{number}{run}{number + 1}{run}"})
            imports.append(fw("import", "more.txt", status=None))

    fw.wait_for_samples("memory_usage", 2, "live")
    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_for(lambda: imports)
        yield
    finally:
        is_over.set()
        writer.join()
        fw.finish(job)
    assert not [done.stderr for done in imports if done.returncode], "the backup made a writer fail"


def check_restored(fw, before):
    assert answers(fw) == before
    assert len(fw.series("memory_usage", "live")[0]["points"]) >= 2
    runs = fw.json("usage", "--lifetime", "--user", "zed")["totals"]["jobs"]
    assert runs > 0 and runs % 2 == 0


@pytest.mark.parametrize("has_new_name", [False, True])
def test_a_store_and_its_ledger_give_the_same_answers_when_restored(fw, site, has_new_name):  # noqa: F811
    site.sync()
    before = answers(fw)
    with in_use(fw, site.store):
        follow(fw, "Back up a folder store", STORE=site.store)
    for folder in (site.store, site.ledger.parent):
        shutil.rmtree(folder)
    if has_new_name:
        (fw.folder / "backup/store/ledger.sqlite.home").unlink()
    follow(fw, "Restore a folder store", STORE=site.store)
    assert site.ledger.exists()
    check_restored(fw, before)


def test_writers_are_kept_out_until_the_ledgers_copy_is_whole(fw, site):  # noqa: F811
    def is_copying():
        """The new copy has no name until it is whole."""
        with contextlib.suppress(OSError):
            files = [os.readlink(entry) for entry in os.scandir(f"/proc/{sync.pid}/fd")]
            return any(file.startswith(f"{site.store}/#") for file in files)

    site.sync()
    reserved = struct.pack(
        "hhqqi", fcntl.F_WRLCK, os.SEEK_SET, 0x40000001, 1, 0
    )  # SQLite's byte for writers.
    with contextlib.closing(sqlite3.connect(site.ledger)) as database:
        database.execute("CREATE TABLE slow_to_copy AS SELECT zeroblob(100 << 20)")
    seen = []
    with site.ledger.open("rb") as ledger:
        sync = fw.spawn([BINARY, "slurm", "sync", "--copy-now"])
        while sync.poll() is None:
            if is_copying():
                lock = struct.unpack("hhqqi", fcntl.fcntl(ledger, fcntl.F_GETLK, reserved))[0]
                seen += [lock] if is_copying() else []
    assert sync.returncode == 0, sync.stderr.read()
    assert set(seen) == {fcntl.F_WRLCK}


@pytest.mark.parametrize("kind", ["another SQLite ledger", "MariaDB"])
def test_a_named_ledger_gives_the_same_answers_when_restored(fw, request, kind):
    if kind == "MariaDB":
        server = request.getfixturevalue("mariadb")
        write_tree(fw.folder, {"my.cnf": f"[client]\nuser=root\nsocket={server.socket}"})
        ledger = {"OPTIONS": fw.folder / "my.cnf", "DATABASE": server.new_database()}
        address = server.address(ledger["DATABASE"])
    else:
        ledger = {"LEDGER": (address := fw.folder / "named.sqlite")}
    ours = Site(fw, f'ledger = "{address}"')
    shutil.copytree(RELEASED / "store", ours.store, dirs_exist_ok=True)
    for job, user in {101: "ada", 102: "bob", 103: "cy", 104: "dee", 105: "eve"}.items():
        with (fw.folder / "sacct.txt").open("a") as file:
            file.write(
                f"{job}|della|{user}|cs|COMPLETED|0:0|{START + 120}|{START + 1930}|1|gres/gpu=1||é🙂\n"
            )
    fw("import", "sacct.txt")
    ours.sync()
    ours.prune("della-102")
    before = answers(fw)
    with in_use(fw, ours.store):
        follow(fw, "Back up a folder store", STORE=ours.store)
        follow(fw, f"Back up {kind}", **ledger)
    shutil.rmtree(ours.store)
    if kind == "MariaDB":
        server.sql(f"DROP DATABASE {ledger['DATABASE']}; CREATE DATABASE {ledger['DATABASE']}")
    else:
        address.write_text("damaged")
    # One that fails leaves the last good backup.
    follow(fw, f"Back up {kind}", succeeds=False, **{**ledger, "DATABASE": "absent"})
    follow(fw, f"Restore {kind}", **ledger)
    follow(fw, "Restore a folder store", STORE=ours.store)
    check_restored(fw, before)


def test_an_engine_gives_the_same_answers_when_restored(fw):
    engine = Engine("victoria", fw.folder / "engine")
    for tool in ("vmbackup", "vmrestore"):  # Each would serve its own metrics on a fixed port.
        program = DEPS / "victoria-metrics/usr/bin" / tool
        fw.install_tool(tool, f'exec {program} -httpListenAddr=127.0.0.1:0 "$@"')
    try:
        job = fw.start("--remote-write", f"http://{engine.address}/api/v1/write", "--name", "sample")
        fw.wait_for_samples("memory_usage", 3)
        fw.finish(job)
        engine.settle()
        asked = ("get", "sample", "-m", "memory_usage", "--store", engine.store)
        before, data = fw.json(*asked), engine.folder / "data"
        follow(fw, "Back up VictoriaMetrics", DATA=data, ENGINE=f"http://{engine.address}")
        engine.stop()
        shutil.rmtree(data)
        follow(fw, "Restore VictoriaMetrics", DATA=data)
        engine.start()
        assert before["series"] and fw.json(*asked) == before
    finally:
        engine.stop()


def test_the_pruning_line_deletes_only_past_a_limit_that_the_site_set(fw, site):  # noqa: F811
    [line] = re.findall(r"^[^#].* root \S+ (.*) >", (ROOT / "deploy/cron/flopwatch-prune").read_text(), re.M)
    words = shlex.split(line.replace("/var/lib/flopwatch/store", str(site.store)))
    site.sync()
    usage, recordings = fw.json("usage", *PERIOD), sorted(site.store.rglob("*.fwr"))
    assert "say what to delete" in fw(*words, status=2).stderr
    assert sorted(site.store.rglob("*.fwr")) == recordings
    with (fw.folder / "site-config.toml").open("a") as settings:
        settings.write(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    recent = site.run(1)
    fw(*words)
    assert {path.parent for path in site.store.rglob("*.fwr")} == {recent}
    assert fw.json("usage", *PERIOD) == usage


def test_the_page_has_every_alert_of_silence_and_only_real_metrics():
    silence = (ROOT / "docs/alerts.md").read_text().partition("## Silence")[2].partition("\n## ")[0]
    rows = re.compile(r"^\| `(\w+)` \|", re.MULTILINE)
    assert set(rows.findall(PAGE.partition("## Alerts about")[2])) == set(rows.findall(silence))
    exposition = (ROOT / "src/record/agent/metrics/exposition.cpp").read_text()
    for metric in re.findall(r"`(flopwatch_agent_\w+)`", PAGE):
        assert f'"{metric}"' in exposition
