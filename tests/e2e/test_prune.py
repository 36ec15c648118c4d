import shutil
import time

from harness import ROOT, SAMPLE_LOG, write_tree


def names(jobs):
    return [job["name"] for job in jobs]


def test_by_name_with_a_dry_run_first(fw):
    for name in ("a", "b", "c"):
        fw("run", "--name", name, "--", "true")
    assert "Would delete 2 jobs" in fw("prune", "a", "c", "a", "--dry-run").stdout
    assert "no job or file is called 'nope'" in fw("prune", "a", "nope", status=1).stderr
    assert len(fw.jobs()) == 3
    assert names(fw.json("prune", "a", "c")["jobs"]) == ["a", "c"]
    assert names(fw.jobs()) == ["b"] and [path.name for path in fw.store.iterdir()] == ["jobs"]


def test_by_age_an_old_log_is_as_young_as_its_import(fw):
    fw("run", "--name", "old", "--", "true")
    time.sleep(2.5)
    fw("import", SAMPLE_LOG, "--name", "log")
    assert names(fw.json("prune", "--older-than", "2s")["jobs"]) == ["old"]
    assert names(fw.jobs()) == ["log"]


def test_by_size_the_oldest_go_and_a_running_job_never(fw):
    running = fw.start("--name", "live", "--interval", "1h")
    fw.wait_for_samples("cpu_time", 1)
    for name in ("a", "b", "c"):
        fw("run", "--name", name, "--", "true")
    total = fw.json("prune", "--max-size", "1T")["kept_bytes"]
    assert names(fw.json("prune", "--max-size", f"{total - 1}B")["jobs"]) == ["a"]
    assert "is running" in fw("prune", "b", "live", status=1).stderr
    assert names(fw.json("prune", "--max-size", "0")["jobs"]) == ["b", "c"]
    fw.finish(running)
    assert [(job["name"], job["state"]) for job in fw.jobs()] == [("live", "succeeded")]


def test_nothing_goes_unless_it_is_asked_for_plainly(fw):
    fw("run", "--", "true")
    for words in ([], ["--older-than", "30"], ["--max-size", "10"], ["last", "--max-size", "1G"]):
        fw("prune", *words, status=2)
    write_tree(fw.folder, {"c.toml": '[prune]\nmax_size = "1B"'})
    assert len(fw.jobs("--config", "c.toml")) == 1
    assert "Deleted 1 job" in fw("prune", "--config", "c.toml").stdout


def test_what_cannot_be_read_and_what_links_point_to_are_left(fw):
    shutil.copytree(ROOT / "tests/stores/v1/store", fw.store)
    write_tree(fw.folder, {"store/jobs/me/2020-01-01/odd/x.fwr": "not a recording " * 9, "outside/file": ""})
    (next(fw.store.glob("jobs/*/202[1-9]*/*")) / "link").symlink_to(fw.folder / "outside")
    assert "left alone" in fw("prune", "--max-size", "0").stderr
    assert [path.name for path in fw.store.rglob("*.fwr")] == ["x.fwr"] and (
        fw.folder / "outside/file"
    ).exists()


def test_an_age_that_could_be_minutes_or_months_is_refused(fw):
    assert "minutes or months" in fw("prune", "--older-than", "3M", status=2).stderr
