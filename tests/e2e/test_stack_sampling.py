"""Stacks in `run`, `attach` and the agent: how time is counted, and what is said when there are none."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from fake_node import SCOPE, Node
from harness import BINARY, MIB, children, finding_ids, process_state, recorder_of, wait_for, write_tree
from sampled import sample_until, seconds_in, threads, wait_for_parts, write_script

STAYS = {"stay": [("main", 0)]}
NAP = [sys.executable, "-c", "import time; time.sleep(0.7)"]


def why_none(fw):
    code = fw.json("report")["code"]
    assert code["samples"] == 0
    return code["unavailable"]


def test_shares_are_those_that_the_job_measures(fw):
    script = """
        def load(): time.sleep(0.07)
        def step(): time.sleep(0.03)
        spent = {load: 0, step: 0}
        for part in [load, step] * 40:
            began = time.monotonic()
            part()
            spent[part] += time.monotonic() - began
        print(spent[load], spent[step])
    """
    said = fw("run", "-q", "--interval", "50ms", "--", sys.executable, write_script(fw, script)).stdout
    load, step = map(float, said.split())
    stacks = threads(fw)["main", 0]
    assert seconds_in(stacks, "load") + seconds_in(stacks, "step") == pytest.approx(load + step, rel=0.15)
    assert seconds_in(stacks, "load") / seconds_in(stacks) == pytest.approx(load / (load + step), abs=0.1)


def test_the_last_stack_before_a_crash_is_stored(fw):
    script = "def doomed(): time.sleep(0.7); os.kill(os.getpid(), 9)\ndoomed()"
    fw("run", "-q", "--interval", "1h", "--", sys.executable, write_script(fw, script), status=-9)
    assert seconds_in(threads(fw)["main", 0], "doomed") > 0


def test_workers_that_live_a_moment_are_counted(fw):
    script = """
        def load(): time.sleep(0.8)
        def epoch():
            workers = [multiprocessing.get_context("fork").Process(target=load) for _ in range(2)]
            for worker in workers: worker.start()
            for worker in workers: worker.join()
        for _ in range(3): epoch()
    """
    fw("run", "-q", "--interval", "100ms", "--", sys.executable, write_script(fw, script), env={"RANK": "0"})
    assert seconds_in(threads(fw)["loader", 0], "load") == pytest.approx(3 * 2 * 0.8, rel=0.35)


@pytest.mark.parametrize("whom", ["job", "recorder"])
def test_a_suspension_adds_no_time(fw, whom):
    run = fw.spawn(
        [BINARY, "run", "-q", "--interval", "100ms", "--", sys.executable, write_script(fw, "stay()")]
    )
    wait_for_parts(fw, STAYS)
    pid = recorder_of(run.pid) if whom == "recorder" else children(run.pid)[0]
    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: process_state(pid) == "T")
    time.sleep(2)
    os.kill(pid, signal.SIGCONT)
    (fw.folder / "enough").touch()
    fw.finish(run)
    assert seconds_in(threads(fw)["main", 0]) < fw.json("report")["job"]["duration_seconds"] - 1.3


def test_a_main_thread_that_waits_for_autograds_thread_is_at_work(fw):
    engine = """
        import ctypes, hashlib, os, threading
        def work():
            ctypes.CDLL(None).prctl(15, NAME)
            while not os.path.exists("enough"):
                hashlib.sha256(bytes(1 << 24))
        def _engine_run_backward():
            done = threading.Lock()
            done.acquire()
            threading.Thread(target=lambda: (work(), done.release())).start()
            done.acquire()
    """
    for name, state in [("pt_autograd_0", "native"), ("another", "sleeping")]:
        (fw.folder / "torch/autograd").mkdir(parents=True, exist_ok=True)
        (fw.folder / "enough").unlink(missing_ok=True)
        write_script(fw, engine.replace("NAME", f"b'{name}'"), "torch/autograd/graph.py")
        call = "from torch.autograd.graph import _engine_run_backward as b; b()"
        run = fw.spawn(
            [BINARY, "run", "-q", "--name", name, "--interval", "100ms", "--", sys.executable, "-Bc", call]
        )
        wait_for(lambda name=name: name in [job["name"] for job in fw.jobs()])
        wait_for_parts(fw, {"_engine_run_backward": [("main", 0)]})
        wait_for(
            lambda state=state: fw.json("stacks", "--now", "--role", "main")["stacks"][0]["state"] == state
        )
        (fw.folder / "enough").touch()
        fw.finish(run)


def test_a_program_that_is_not_python_gets_a_sentence(fw):
    fw("run", "-q", "--", "sleep", "0.2")
    assert "No Python program" in why_none(fw)


def test_stacks_can_be_turned_off(fw):
    fw("run", "-q", "--no-stacks", "--", *NAP)
    assert "turned off" in why_none(fw)
    write_tree(fw.folder, {"site-config.toml": "run.stacks = false"})
    fw("run", "-q", "--", *NAP)
    assert "turned off" in why_none(fw)


def test_where_yama_lets_nobody_read_nothing_is_tried(fw):
    write_tree(fw.folder, {"host/proc/sys/kernel/yama/ptrace_scope": 3})
    fw("run", "-q", "--host-root", "host", "--", *NAP)
    assert "ptrace_scope is 3" in why_none(fw)


def test_at_yama_scope_1_run_reads_and_attach_says_why_not(fw):
    """The file only steers flopwatch. tests/guest has the kernel's own refusal."""
    write_tree(fw.folder, {"host/proc/sys/kernel/yama/ptrace_scope": 1})
    as_a_user = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    job = fw.spawn([*as_a_user, sys.executable, write_script(fw, "stay()")])
    fw("attach", job.pid, "-q", "--duration", "1s", "--host-root", "host", prefix=as_a_user)
    assert "ptrace_scope is 1" in why_none(fw)
    fw("run", "-q", "--host-root", "host", "--", *NAP, prefix=as_a_user)
    assert ("main", 0) in threads(fw)


RANK_WITH_WORKER = """
    def load(): stay()
    multiprocessing.get_context("fork").Process(target=load).start()
    open("started", "w").close()
    stay()
"""
RANK_3 = {"stay": [("main", 3)], "load": [("loader", 3)]}


def test_attach_finds_a_rank_and_its_worker(fw):
    job = fw.spawn([sys.executable, write_script(fw, RANK_WITH_WORKER)], env={"RANK": "3"})
    wait_for((fw.folder / "started").exists)
    fw.spawn([BINARY, "attach", str(job.pid), "--interval", "100ms"])
    wait_for_parts(fw, RANK_3)


@pytest.mark.parametrize("is_on", [True, False])
def test_the_agent_reads_a_jobs_stacks_only_when_told(fw, is_on):
    write_tree(fw.folder, {"site-config.toml": "agent.stacks = true" if is_on else ""})
    job = fw.spawn([sys.executable, write_script(fw, RANK_WITH_WORKER)], env={"RANK": "3"})
    fw.spawn([sys.executable, "job.py"], env={"RANK": "4"})  # Not of the job.
    wait_for((fw.folder / "started").exists)
    node = Node(fw)
    node.begin(7, UID=os.getuid())
    write_tree(
        node.root / SCOPE, {"job_7/cgroup.procs": f"{job.pid}\n{wait_for(lambda: children(job.pid))[0]}"}
    )
    node.start()
    node.wait_for_jobs(1)
    wait_for_parts(fw, RANK_3) if is_on else node.wait_for_ticks(10)
    node.stop()
    assert set(threads(fw)) == ({("main", 3), ("loader", 3)} if is_on else set())


def test_the_agent_reads_no_process_of_another_user(fw):
    write_tree(fw.folder, {"site-config.toml": "agent.stacks = true"})
    job = fw.spawn([sys.executable, write_script(fw, "open('started', 'w').close(); stay()")])
    wait_for((fw.folder / "started").exists)
    node = Node(fw)
    node.begin(7, UID=os.getuid() + 1)
    write_tree(node.root / SCOPE, {"job_7/cgroup.procs": job.pid})
    node.start()
    node.wait_for_jobs(1)
    wait_for(lambda: fw.jobs() and fw.json("report")["code"])
    node.stop()
    assert "not the job's user's" in why_none(fw)


def test_workers_are_read_where_descriptors_are_scarce(fw):
    script = """
        def load(): stay()
        for _ in range(26): multiprocessing.get_context("fork").Process(target=load).start()
        stay()
    """
    sample_until(
        fw,
        [sys.executable, write_script(fw, script)],
        {"stay": [("main", 0)], "load": [("loader", 0)]},
        env={"RANK": "0"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )


def test_the_recorder_after_a_crash_reads_no_stacks(fw, driver):
    script = 'read a; exec "$0" -c "import time; time.sleep(1)"'
    command = [BINARY, "run", "--interval", "50ms", "--", "sh", "-c", script, sys.executable]
    job = fw.spawn(command, stdin=subprocess.PIPE)
    fw.wait_for_samples("gpu_power", 3)
    driver.set("fail.power=crash")
    wait_for(lambda: "recorder_crashed" in finding_ids(fw.json("report")))
    fw.finish(job)
    assert "recorder crashed" in why_none(fw)


@pytest.mark.parametrize(
    ("touch", "copied"), [("data[::4096] = bytes(len(data) >> 12)", 128), ("new = b'y' * len(data)", 0)]
)
def test_what_workers_copy_by_writing_is_recorded(fw, touch, copied):
    script = f"""
        data = bytearray(b"x") * (64 << 20)
        def load():
            {touch}
            stay()
        for _ in range(2): multiprocessing.get_context("fork").Process(target=load).start()
        stay()
    """
    run = fw.spawn(
        [BINARY, "run", "-q", "--interval", "50ms", "--", sys.executable, write_script(fw, script)]
    )

    def latest(key):
        lines = fw.jobs() and fw.series(key)
        return (
            next((value for _, value in reversed(lines[0]["points"]) if value is not None), 0) if lines else 0
        )

    wait_for(
        lambda: latest("memory_usage") > 190 * MIB and latest("loader_copied_memory") >= 0.9 * copied * MIB
    )
    assert latest("loader_copied_memory") < (copied + 16) * MIB
    (fw.folder / "enough").touch()
    fw.finish(run)
