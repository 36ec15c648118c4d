"""The store under failing file calls, a jumping clock and many writers."""

import errno
import itertools
import shutil
import subprocess

import pytest
from harness import BINARY, BUILD, SAMPLE_LOG, wait_for

PRELOAD = {"LD_PRELOAD": str(BUILD / "tests/libfaults.so")}
FAULTS = {
    "one error": {"FAULT_ERRNO": str(errno.EIO)},
    "a full disk": {"FAULT_ERRNO": str(errno.ENOSPC), "FAULT_LASTS": "1"},
    "stale handles": {"FAULT_ERRNO": str(errno.ESTALE), "FAULT_LASTS": "1"},
}
each_fault = pytest.mark.parametrize("fault", FAULTS)


def each_call(fw, fault):
    """Gives the environment in which the Nth call fails, until there is no Nth."""
    mark = fw.folder / "mark"
    for call in itertools.count(1):
        yield {
            **PRELOAD,
            **FAULTS[fault],
            "FAULT_UNDER": str(fw.store),
            "FAULT_CALL": str(call),
            "FAULT_MARK": str(mark),
        }
        if not mark.exists():
            assert call > 2
            return
        mark.unlink()


@pytest.mark.unsanitized
@each_fault
def test_whichever_call_fails_the_job_is_unharmed_and_recorded(fw, fault):
    spare = fw.folder / f"flopwatch-{fw.folder.stat().st_uid}"
    for env in each_call(fw, fault):
        for folder in (fw.store, spare):
            shutil.rmtree(folder, ignore_errors=True)
        result = fw(
            "run", "--interval", "40ms", "--", "sh", "-c", "echo out; sleep 0.1; exit 7", env=env, status=7
        )
        assert result.stdout == "out\n"
        is_spare = f"--store {spare}" in result.stderr
        report = fw.json("--store", spare if is_spare else fw.store, "report")
        assert report["job"]["exit_code"] == 7, env
        # What was written behind a stale handle stays where it is, and the rest says that it lacks a part.
        assert report["losses"].keys() <= {"source_late", "unreadable_file" if "stale" in fault else ""}, env
        assert "unreadable_file" in report["losses"] or report["workers"][0]["cpu_seconds"] is not None


@pytest.mark.unsanitized
@each_fault
def test_whichever_call_fails_an_import_is_whole_or_refused(fw, fault):
    expected = fw.json("report", SAMPLE_LOG)["gpus"]
    for env in each_call(fw, fault):
        shutil.rmtree(fw.store, ignore_errors=True)
        result = fw("import", SAMPLE_LOG, env=env, status=None)
        assert result.returncode == 0 or str(fw.store) in result.stderr
        assert len(fw.jobs()) >= (result.returncode == 0)
        assert not fw.jobs() or fw.json("report")["gpus"] == expected


@pytest.mark.unsanitized
@each_fault
def test_whichever_call_fails_a_reader_gives_the_truth_or_says_so(fw, fault):
    fw("import", SAMPLE_LOG)
    expected = fw("report", "-o", "json").stdout
    for env in each_call(fw, fault):
        result = fw("report", "-o", "json", env=env, status=None)
        assert result.stdout == expected or (result.returncode == 1 and str(fw.store) in result.stderr), env


@pytest.mark.unsanitized
@pytest.mark.parametrize("seconds", [-86400, 86400])
def test_a_clock_that_jumps_moves_no_sample(fw, seconds):
    (fw.folder / "clock").write_text("0")
    job = fw.start(env={**PRELOAD, "FAULT_CLOCK": str(fw.folder / "clock")})
    fw.wait_for_samples("cpu_time", 3)
    (fw.folder / "clock").write_text(str(seconds))
    fw.wait_for_samples("cpu_time", len(fw.series("cpu_time")[0]["points"]) + 4)
    fw.finish(job)
    times = [time for time, _ in fw.series("cpu_time")[0]["points"]]
    assert times == sorted(set(times)) and times[-1] - times[0] <= fw.jobs()[0]["duration_seconds"] + 1 < 120


def test_64_writers_make_one_whole_job(fw):
    def rank(number):
        words = [
            BINARY,
            "run",
            "-q",
            "--id",
            "wide",
            "--interval",
            "500ms",
            "--",
            "sh",
            "-c",
            f"touch up-{number}; exec cat",
        ]
        return fw.spawn(words, stdin=subprocess.PIPE)

    ranks = [rank(number) for number in range(64)]
    wait_for(lambda: len(list(fw.folder.glob("up-*"))) == len(list(fw.store.rglob("*.fwr"))) == 64, 120)
    for one in ranks[1:]:
        fw.finish(one)
    assert fw.jobs()[0]["state"] == "running"
    fw.finish(ranks[0])
    [job] = fw.jobs()
    assert job["state"] == "succeeded" and fw.json("report")["losses"].keys() <= {"source_late"}
