"""Why a job died. Python's crashes are real. CUDA's and launchers' lines are written after their sources."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import outputs
import pytest
from harness import BINARY, GIB, START, can_unshare, finding_ids, needs, one_line, wait_for
from outputs import under
from pythons import on_every_version, python

CRASHES = Path(__file__).with_name("crashes.py")


def line_of(case):
    lines = CRASHES.read_text().splitlines()
    (number,) = [i + 1 for i, line in enumerate(lines) if case in line.partition("  # ")[2].split()]
    return number


def place(failure):
    return failure["site"] and (failure["site"]["file"], failure["site"]["line"])


def printed(case, program=sys.executable, **env):
    command = [program, "-X", "faulthandler", CRASHES, case]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env
    ).stdout


def saved(fw, *parts):
    (fw.folder / "job.out").write_text("".join(parts))
    return fw.json("report", "job.out")["failure"]


def words(failure):
    return " ".join([failure["headline"], *failure["evidence"], *failure["advice"]])


@on_every_version
def test_each_pythons_traceback_and_dump_give_the_line(fw, version):
    for case, kind in [("raise", "exception"), ("segfault", "signal")]:
        failure = saved(fw, printed(case, python(version), FORCE_COLOR="1"))
        assert (failure["kind"], place(failure)) == (kind, (str(CRASHES), line_of(case)))


@pytest.mark.parametrize(
    ("case", "kind", "function", "message"),
    [
        ("own-class", "exception", "go_wrong", "Diverged: loss nan at step 20 with --password ***"),
        ("chained", "exception", "go_wrong", "ValueError: the batch is bad"),
        ("pool", "exception", "look_up", "KeyError: 'label'"),
        ("group", "exception", "look_up", "KeyError: 'label'"),
        ("rich", "exception", "look_up", "KeyError: 'label'"),
        ("rich-narrow", "exception", "look_up", "KeyError: 'label'"),
        ("abort", "signal", "go_wrong", "Fatal Python error: Aborted"),
        ("memory", "out_of_memory", "use_memory", "MemoryError"),
    ],
)
def test_a_real_crash_is_read_bare_and_behind_a_prefix(fw, case, kind, function, message):
    text = printed(case, python("3.13"))
    for launcher, rank in [("none", None), ("srun", 3)]:
        failure = saved(fw, under(launcher, text, 3))
        assert (failure["kind"], failure["message"], failure["rank"]) == (kind, message, rank)
        assert failure["site"] == {"file": str(CRASHES), "line": line_of(case), "function": function}
    assert ("KeyError: 'label'" in " ".join(failure["evidence"][1:])) == (case == "chained")


def test_a_script_that_does_not_compile(fw):
    (fw.folder / "bad.py").write_text("x = 1\ny = (\n")
    fw("run", "--capture", "--", sys.executable, "bad.py", status=1)
    failure = fw.json("report")["failure"]
    assert failure["message"].startswith("SyntaxError") and failure["site"]["line"] == 2


def test_the_failure_stands_above_the_verdict_and_is_said_once(fw):
    told = fw("run", "--capture", "--", sys.executable, CRASHES, "raise", status=1).stderr
    report = fw.json("report")
    failure = report["failure"]
    assert (failure["retry"], finding_ids(report)) == (False, ["exception"])
    assert (
        report["start"] <= failure["time"] <= report["end"] and failure["node"] == report["nodes"][0]["node"]
    )
    assert fw.json("summary")["failure"] == failure
    for text in (told.partition("\nflopwatch ")[2], fw("report").stdout, fw("summary").stdout):
        assert one_line(text.split("\n", 1)[1]).startswith(failure["headline"])
        assert text.count("KeyError: 'label'") == 1


@pytest.mark.parametrize("case", ["caught", "thread"])
def test_a_job_that_outlives_its_error_has_not_failed(fw, case):
    fw("run", "--capture", "--", sys.executable, CRASHES, case)
    assert fw.json("report")["failure"] is None
    assert saved(fw, printed(case)) is None


def test_a_full_disk(fw):
    needs(can_unshare("-rm"), "a mount namespace")
    script = 'mkdir small && mount -t tmpfs -o size=1m none small && exec "$@" disk small/model.pt'
    fw(
        "run",
        "--capture",
        "--",
        "unshare",
        "-rm",
        "sh",
        "-c",
        script,
        "sh",
        sys.executable,
        CRASHES,
        status=1,
    )
    failure = fw.json("report")["failure"]
    assert (failure["kind"], failure["site"]["line"], failure["retry"]) == (
        "disk_full",
        line_of("disk"),
        False,
    )


@pytest.mark.parametrize(("number", "kind"), [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "signal")])
def test_a_signal_to_a_job_whose_output_is_a_pipe(fw, number, kind):
    job = fw.spawn(
        [BINARY, "run", "--", sys.executable, CRASHES, "wait"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: job.stdout.readline() == "waiting\n")
    os.killpg(job.pid, number)
    assert "not known" not in job.communicate(timeout=60)[1]
    report = fw.json("report")
    assert report["failure"]["kind"] == kind
    assert (report["fault"]["class"] == "user") == (kind == "interrupted")


@pytest.mark.parametrize(
    ("script", "status", "kind", "said"),
    [
        ("exit 3", 3, "unknown", "--capture"),
        ("no-such-command", 127, "unknown", "cannot find"),
        ("sh -c 'kill -KILL $$'; exit $?", 137, "signal", "SIGKILL"),
    ],
)
def test_a_status_alone(fw, script, status, kind, said):
    fw("run", "--", "sh", "-c", script, status=status)
    failure = fw.json("report")["failure"]
    assert (failure["kind"], failure["site"]) == (kind, None) and said in words(failure)


def test_an_earlier_commands_error_is_not_the_last_ones(fw):
    fw("run", "--id", "two", "--capture", "--", sys.executable, CRASHES, "raise", status=1)
    fw("run", "--id", "two", "--capture", "--", "sh", "-c", "exit 3", status=3)
    failure = fw.json("report")["failure"]
    assert failure["kind"] == "unknown" and "--capture" not in words(failure)


STEPS = "".join(outputs.plain_prints())
LOST = outputs.traceback("RuntimeError: [gloo/transport/tcp/pair.cc:547] Connection closed by peer")[0]
OWN = outputs.traceback()[0].replace("line 88", "line 41")
SLURM = "slurmstepd: error: *** JOB 42 ON n0 CANCELLED AT 2026-02-02T02:42:00{} ***\n"
WATCHDOG = (
    "[rank0]:[E ProcessGroupNCCL.cpp:563] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL("
    "SeqNum=7, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.\n"
)


def torchrun(root, *others):
    entry = "[0]:\n  host      : n{0}\n  rank      : {0} (local_rank: {0})\n  exitcode  : {1} (pid: 7)\n"
    return "".join(
        [
            'Traceback (most recent call last):\n  File "/opt/bin/torchrun", line 8, in <module>\n',
            "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \nFailures:\n",
            *(entry.format(*other) for other in others),
            "Root Cause (first observed failure):\n",
            entry.format(*root),
        ]
    )


def in_turns(*texts):
    return "".join(
        line for lines in zip(*(text.splitlines(True) for text in texts), strict=True) for line in lines
    )


def of_rank(rank, text):
    return under("pytorch", text, rank)


CASCADES = {
    "peer first": (of_rank(0, LOST) + of_rank(2, OWN) + torchrun((0, 1), (2, 1)), "exception", 2, 41),
    "interleaved": (in_turns(of_rank(0, LOST), of_rank(2, OWN)), "exception", 2, 41),
    "no prefix": (
        OWN + outputs.traceback("OSError: peer")[0] + torchrun((2, 1), (0, -15)),
        "exception",
        2,
        41,
    ),
    "two may be it": (OWN + LOST + torchrun((0, 1), (2, 1)), "exception", None, 41),
    "killed": (of_rank(0, LOST) + torchrun((0, 1), (3, -9)), "signal", 3, None),
    "silent exit": (of_rank(0, LOST) + torchrun((3, 2), (0, 1)), "unknown", 3, None),
    "another node's": (of_rank(0, LOST) + torchrun((0, 1)), "unknown", None, None),
    "watchdog": (WATCHDOG + torchrun((0, -6), (1, -15)), "collective_timeout", 0, None),
    "error, then watchdog": (of_rank(2, OWN) + WATCHDOG, "exception", 2, 41),
    "error, then time limit": (of_rank(2, OWN) + SLURM.format(" DUE TO TIME LIMIT"), "exception", 2, 41),
    "time limit, then error": (
        SLURM.format(" DUE TO TIME LIMIT") + of_rank(2, OWN),
        "time_limit",
        None,
        None,
    ),
    "preempted": (SLURM.format(" DUE TO PREEMPTION") + of_rank(0, LOST), "preempted", None, None),
    "cancelled": (SLURM.format(""), "cancelled", None, None),
    "node": (SLURM.format(" DUE TO NODE FAILURE"), "hardware", None, None),
    "oom kill": (
        torchrun((3, -9)) + "slurmstepd: error: Detected 1 oom_kill event\n",
        "out_of_memory",
        3,
        None,
    ),
    "assert": (
        outputs.traceback("RuntimeError: CUDA error: device-side assert triggered")[0],
        "cuda_error",
        None,
        88,
    ),
    "ecc": (
        outputs.traceback("RuntimeError: CUDA error: uncorrectable ECC error encountered")[0],
        "hardware",
        None,
        88,
    ),
    "xid": ("".join(outputs.kernel()) + WATCHDOG, "hardware", None, None),
    "digit in the name": (
        outputs.traceback("urllib3.exceptions.ReadTimeoutError: slow")[0],
        "exception",
        None,
        88,
    ),
}


@pytest.mark.parametrize("case", CASCADES)
def test_the_first_to_fail_is_named(fw, case):
    text, *expected = CASCADES[case]
    failure = saved(fw, STEPS, text)
    assert [failure["kind"], failure["rank"], failure["site"] and failure["site"]["line"]] == expected


def test_steps_that_were_held_in_a_buffer_do_not_outlive_an_error(fw):
    steps = outputs.plain_prints()
    assert saved(fw, *steps[:30], of_rank(2, OWN), *steps[30:], of_rank(0, LOST))["rank"] == 2
    assert saved(fw, *steps[:30], of_rank(2, OWN), *steps[10:], of_rank(0, LOST))["rank"] is None
    (fw.folder / "job.out").write_text(OWN + STEPS)
    fw("run", "--capture", "--", "sh", "-c", "cat job.out; exit 1", status=1)
    assert fw.json("report")["failure"]["site"]["line"] == 41


def test_a_job_that_resumed_after_preemption_has_not_failed(fw):
    steps = outputs.plain_prints()
    assert saved(fw, *steps[:30], SLURM.format(" DUE TO PREEMPTION"), *steps[30:]) is None


def test_a_kernel_log_alone_is_no_failed_job(fw):
    killed = "[Mon Feb  2 02:41:00 2026] Out of memory: Killed process 4711 (python) total-vm:1kB\n"
    assert saved(fw, *outputs.kernel(), killed) is None


def no_room(asked, free, allocated, unallocated):
    return (
        f"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {asked:.2f} GiB. GPU 0 has a total "
        f"capacity of 80.00 GiB of which {free:.2f} GiB is free. Of the allocated memory {allocated:.2f} GiB "
        f"is allocated by PyTorch, and {unallocated:.2f} GiB is reserved by PyTorch but unallocated."
    )


OLD_WORDING = (
    "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 80.00 GiB total capacity; "
    "55.00 GiB already allocated; 1.00 GiB free; 78.00 GiB reserved in total by PyTorch)"
)
JAX = "jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4294967 bytes."
COURSES = ["grew", "spiked", "fragmented", "other processes", "nearly full"]


@pytest.mark.parametrize(
    ("used", "message", "course"),
    [
        (lambda i: 20 + i, no_room(0.5, 0.2, 78, 0.3), "grew"),
        (lambda i: 40, no_room(6, 2, 76, 0.5), "spiked"),
        (lambda i: min(10 + 8 * i, 50), no_room(6, 2, 76, 0.5), "spiked"),
        (lambda i: 79, no_room(2, 1, 58, 20), "fragmented"),
        (lambda i: 79, OLD_WORDING, "fragmented"),
        (lambda i: 79, no_room(2, 1, 30, 0.5), "other processes"),
        (lambda i: 79, no_room(0.5, 0.2, 78, 0.3), "nearly full"),
        (lambda i: 60, JAX, None),
    ],
)
def test_how_gpu_memory_ran_out(fw, used, message, course):
    rows = [f"{START + 10 * i},0,0.9,{used(i) * GIB},{80 * GIB}\n" for i in range(60)]
    (fw.folder / "gpu.csv").write_text(
        "".join(["timestamp,index,gpu_utilization,gpu_memory_used,gpu_memory_total\n", *rows])
    )
    (fw.folder / "job.out").write_text(STEPS + outputs.traceback(message)[0])
    failure = fw.json("report", "gpu.csv", "job.out")["failure"]
    assert (failure["kind"], failure["retry"] is True) == ("gpu_out_of_memory", False)
    assert [word for word in COURSES if word in words(failure)] == ([course] if course else []), json.dumps(
        failure
    )


def test_a_recording_that_has_its_error_only_as_an_event(fw):
    failure = fw.json("report", Path(__file__).parent / "inputs/error-as-event-only.fwb")["failure"]
    assert (failure["message"], failure["rank"]) == ("ValueError: the batch is empty", 3)
    assert place(failure) == ("train.py", 88)


def test_a_job_that_dies_at_once_is_not_also_called_idle(fw):
    fw("run", "--", sys.executable, "-c", "import time; time.sleep(1.6); {}[0]", status=1)
    assert "hardly ran" not in fw("report").stdout
