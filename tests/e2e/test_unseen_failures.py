"""Why a job died when its output is a pipe, from the ending interpreter and the last stacks."""

import json
import os
import signal
import subprocess
import sys

import pytest
from engines import Engine
from harness import BINARY, wait_for
from pythons import on_every_version, python
from test_failures import CRASHES, line_of, place, words

LINGER = {"LINGER": "1"}


def crash(fw, case, *options, program=sys.executable):
    fw("run", "--interval", "100ms", *options, "--", program, CRASHES, case, status=1, env=LINGER)
    return fw.json("report")["failure"]


@on_every_version
def test_each_pythons_uncaught_exception_is_read(fw, version):
    failure = crash(fw, "chained", program=python(version))
    assert (failure["message"], place(failure)) == ("ValueError", (str(CRASHES), line_of("chained")))
    assert f"crashes.py:{line_of('raise')} in look_up: KeyError" in words(failure)
    assert "--capture" in words(failure) and "last seen" not in words(failure)


@pytest.mark.parametrize(("case", "kind"), [("pool", "exception"), ("memory", "out_of_memory")])
def test_its_text_gives_the_kind_and_a_workers_line(fw, case, kind):
    failure = crash(fw, case)
    assert (failure["kind"], failure["site"]["line"]) == (kind, line_of(case))


def test_its_text_is_not_stored(fw):
    assert crash(fw, "own-class")["message"] == "Diverged"
    stored = b"".join(path.read_bytes() for path in fw.store.rglob("*") if path.is_file())
    assert b"Diverged" in stored and b"loss nan" not in stored


# Each passes for something else in a job's output: a frame, a type, or a launcher's host.
PLANTED = [
    "row xyzzy is bad",
    'bad row\n  File "xyzzy.csv", line 3\nxyzzy.smith: 7',
    'cannot parse File "xyzzy.csv", line 3, in xyzzy',
    "failed\n  host      : xyzzy\n  rank      : 0 (local_rank: 0)\n  exitcode  : -11 (pid: 7)",
]


def test_a_secret_in_its_text_reaches_no_recording_engine_or_terminal(fw):
    script = "import atexit, time\natexit.register(time.sleep, 1)\nraise ValueError(open('text').read())\n"
    (fw.folder / "doomed.py").write_text(script)
    # The job's own traceback goes to another pipe, so all that is shown is flopwatch's.
    command = ["bash", "-c", 'exec "$0" doomed.py 2> >(cat >/dev/null)', sys.executable]
    engine = Engine("prometheus", fw.folder / "engine")
    try:
        for text in PLANTED:
            (fw.folder / "text").write_text(text)
            ran = fw("run", "--interval", "100ms", "--remote-write", engine.address, "--", *command, status=1)
            report = fw.json("report")
            assert "ValueError" in json.dumps(report) or "exitcode" in text
            assert "xyzzy" not in ran.stdout + ran.stderr + fw("report").stdout + json.dumps(report)
        sent = json.dumps(engine.query('{__name__=~"flopwatch.*"}[1h]'))
        assert "ValueError" in sent and "xyzzy" not in sent
    finally:
        engine.stop()
    stored = b"".join(path.read_bytes() for path in fw.store.rglob("*") if path.is_file())
    assert b"ValueError" in stored and b"xyzzy" not in stored


def test_without_stacks_nothing_is_read_and_nothing_claimed(fw):
    failure = crash(fw, "raise", "--no-stacks")
    assert (failure["kind"], failure["site"], failure["retry"]) == ("exception", None, None)
    assert "did not see the error" in words(failure)


def test_the_output_and_the_interpreter_tell_of_one_error(fw):
    failure = crash(fw, "raise", "--capture")
    assert (failure["message"], failure["site"]["line"]) == ("KeyError: 'label'", line_of("raise"))
    assert "--capture" not in words(failure)


def test_a_script_that_goes_on_to_another_program(fw):
    script = '"$0" "$1" raise; "$0" -c "import time; time.sleep(2)"; exit 3'
    fw("run", "--", "sh", "-c", script, sys.executable, CRASHES, status=3, env=LINGER)
    assert fw.json("report")["failure"]["kind"] == "unknown"


def test_a_killed_job_says_where_it_was_last_seen_and_how_to_get_steps(fw):
    job = fw.spawn(
        [BINARY, "run", "--interval", "100ms", "--", sys.executable, CRASHES, "wait"], stdout=subprocess.PIPE
    )
    wait_for(lambda: job.stdout.readline() == "waiting\n")
    wait_for(lambda: fw.jobs() and (fw.json("report")["code"] or {}).get("samples", 0) > 20)
    os.killpg(job.pid, signal.SIGTERM)
    job.communicate(timeout=60)
    report = fw.json("report")
    assert report["failure"]["site"]["line"] == line_of("wait") and "last seen" in words(report["failure"])
    assert sum("--capture" in note for note in report["notes"]) == 1


def test_gpu_memory_that_leaks_in_a_watched_job(fw, driver):
    script = (
        "import atexit, os, time\n"
        "atexit.register(time.sleep, 1)\n"
        "for mib in range(10_000, 80_000, 1000):\n"
        "    with open(os.environ['FAKE_NVML_SCRIPT'], 'a') as gpu:\n"
        "        gpu.write(f'memory_mib={mib}\\n')\n"
        "    time.sleep(0.04)\n"
        "raise RuntimeError('CUDA out of memory. Tried to allocate 1.00 GiB.')\n"
    )
    (fw.folder / "leak.py").write_text(script)
    fw("run", "--interval", "100ms", "--", sys.executable, "leak.py", status=1)
    failure = fw.json("report")["failure"]
    assert (failure["kind"], failure["site"]["line"]) == ("gpu_out_of_memory", 7) and "grew" in words(failure)


@pytest.mark.unsanitized
def test_a_kill_for_lack_of_memory(fw, cgroup):
    enter = cgroup("memory", limit_in_bytes=100 << 20, swappiness=0)
    fw("run", "--", sys.executable, "-c", "b'x' * (400 << 20)", preexec_fn=enter, status=-signal.SIGKILL)
    failure = fw.json("report")["failure"]
    assert (failure["kind"], failure["retry"]) == ("out_of_memory", False)


def test_ctrl_c_that_the_program_turns_into_a_status(fw):
    script = "import time\ntry:\n print(flush=True); time.sleep(600)\nexcept KeyboardInterrupt:\n exit(1)"
    job = fw.spawn(
        [BINARY, "run", "--", sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    job.stdout.readline()
    os.killpg(job.pid, signal.SIGINT)
    job.communicate(timeout=60)
    assert fw.json("report")["failure"]["kind"] == "interrupted"
