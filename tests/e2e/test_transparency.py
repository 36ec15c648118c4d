"""A wrapped command must not be able to tell, whatever befalls the recorder."""

import fcntl
import os
import pty
import resource
import select
import signal
import subprocess
import sys
import termios
import time

import pytest
from harness import BINARY, Driver, children, process_state, recorder_of, wait_for

# Logs each signal that it gets. On SIGUSR2 it lingers, so that a duplicate would show, and exits.
SUBJECT = """
import os, signal, sys
watched = {signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGHUP}
signal.pthread_sigmask(signal.SIG_BLOCK, watched)
print("ready", os.isatty(1), sorted(os.listdir("/proc/self/fd")), flush=True)
while (got := signal.sigwait(watched)) != signal.SIGUSR2:
    print(got.name, flush=True)
while extra := signal.sigtimedwait(watched, 0.1):
    print("extra", extra.si_signo, flush=True)
sys.exit(7)
"""
PYTHON = [sys.executable, "-S", "-c"]
WRAP = [BINARY, "run", "--interval", "50ms", "--"]


class Output:
    """A command's standard output, as a pipe, a file or a terminal."""

    def __init__(self, kind, folder):
        self.text = ""
        if kind == "file":
            self.end = os.open(folder / "out", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            self.reader = os.open(folder / "out", os.O_RDONLY)
        else:
            self.reader, self.end = os.pipe() if kind == "pipe" else pty.openpty()

    def read(self):
        while select.select([self.reader], [], [], 0)[0] and (data := os.read(self.reader, 4096)):
            self.text += data.decode()
        return self.text

    def wait_for_lines(self, count):
        wait_for(lambda: self.read().count("\n") >= count)


def own_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def signal_transcript(fw, wrap, kind, befall=None, **options):
    output = Output(kind, fw.folder)
    process = fw.spawn([*wrap, *PYTHON, SUBJECT], stdout=output.end, **options)
    output.wait_for_lines(1)
    if befall:
        befall(process.pid)
    lines = 1
    for send in (os.killpg, os.kill):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
            send(process.pid, number)
            output.wait_for_lines(lines := lines + 1)
        time.sleep(0.2)  # The same signal again within a moment would merge with it, as it may unwrapped.
    os.kill(process.pid, signal.SIGUSR2)
    return process.wait(60), output.read()


def kill_recorder(supervisor):
    recorder = recorder_of(supervisor)
    os.kill(recorder, signal.SIGKILL)
    wait_for(lambda: recorder_of(supervisor) != recorder)


@pytest.mark.parametrize("kind", ["pipe", "file", "terminal"])
@pytest.mark.parametrize(
    "trouble", ["none", "recorder killed", "driver hung", "driver crashed", "store full", "store unwritable"]
)
def test_output_signals_and_status_are_those_of_the_bare_command(fw, kind, trouble):
    bare = signal_transcript(fw, [], kind)
    assert bare[0] == 7 and bare[1].count("SIG") == 6
    options = {}
    if trouble == "recorder killed":
        options["befall"] = kill_recorder
    if trouble == "driver hung":
        Driver(fw).set("fail.init=hang")
    if trouble == "driver crashed":
        Driver(fw).set("fail.init=crash")
        options["befall"] = lambda _: wait_for(lambda: fw.jobs() and fw.json("report")["events"])
    if trouble == "store full":
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    if trouble == "store unwritable":
        fw.store.write_text("a file is in the way")
    assert signal_transcript(fw, WRAP, kind, **options) == bare


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE]
)
def test_it_dies_of_the_signal_that_killed_the_command(fw, number):
    summary = fw("run", "--", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$", status=-number).stderr
    assert number.name in summary
    job = fw.jobs()[0]
    assert (job["state"], job["signal"], job["exit_code"]) == ("killed", number, None)


def test_exit_codes_are_the_commands_and_ours_is_125(fw):
    assert "exit code 3" in fw("run", "sh", "-c", "exit 3", status=3).stderr
    assert "No such file" in fw("run", "--", "no-such-program", status=127).stderr
    fw("run", "--", "/etc/passwd", status=126)
    for words in (
        ["--intervall", "1s", "--", "true"],
        ["--interval", "soon", "--", "true"],
        ["--id", "../x", "true"],
        ["--gpus", "x", "true"],
        [],
    ):
        fw("run", *words, status=125)


def test_the_command_inherits_exactly_what_we_did(fw):
    def unusual():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        os.close(0)

    for probe in (
        ["grep", "-E", "^(Sig(Blk|Ign)|Umask|NSpgid)", "/proc/self/status"],
        ["env", "-u", "FLOPWATCH_STEPS"],
        ["ls", "/proc/self/fd"],
        ["echo", "--name", "-o", "--", "a b"],
    ):
        bare, wrapped = (
            subprocess.run(
                [*wrap, *probe], env=fw.env, preexec_fn=unusual, capture_output=True, check=True
            ).stdout
            for wrap in ([], WRAP)
        )
        assert wrapped == bare


def test_a_closed_pipe_is_seen_at_once_and_input_is_untouched(fw):
    job = fw.spawn(
        [*WRAP, "sh", "-c", "head -1; exec >&-; read rest"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    job.stdin.write("hello\n")
    job.stdin.flush()
    assert job.stdout.read() == "hello\n"
    assert job.poll() is None


def test_a_stderr_that_nobody_reads_does_not_change_the_status(fw):
    reader, writer = os.pipe()
    os.close(reader)
    assert fw.spawn([*WRAP, "true"], stderr=writer).wait(60) == 0


def test_a_stopped_recorder_and_a_daemon_do_not_hold_the_exit(fw):
    job = fw.spawn(
        [*WRAP, "sh", "-c", "sleep 1000 & echo $!; read line"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    daemon = int(job.stdout.readline())
    os.kill(recorder_of(job.pid), signal.SIGSTOP)
    job.stdin.close()
    assert job.wait(60) == 1
    assert process_state(daemon) == "S"
    os.kill(daemon, signal.SIGKILL)


def test_stopping_the_command_alone_does_not_strand_us(fw):
    job = fw.start()
    fw.wait_for_samples("cpu_time", 2)
    command = children(job.pid)[0]
    os.kill(command, signal.SIGSTOP)
    wait_for(lambda: process_state(command) == "T")
    os.kill(command, signal.SIGCONT)
    fw.finish(job)


def test_a_scheduler_that_signals_every_process_is_heard_once(fw):
    output = Output("pipe", fw.folder)
    job = fw.spawn([*WRAP, *PYTHON, SUBJECT], stdout=output.end)
    output.wait_for_lines(1)
    for pid in [*reversed(children(job.pid)), job.pid]:
        os.kill(pid, signal.SIGTERM)
    output.wait_for_lines(2)
    os.kill(job.pid, signal.SIGUSR2)
    assert job.wait(60) == 7
    assert output.read().splitlines()[1:] == ["SIGTERM"]


@pytest.mark.parametrize("wrap", [[], WRAP], ids=["bare", "wrapped"])
@pytest.mark.parametrize("leaves_group", [False, True])
def test_ctrl_c_and_ctrl_z_under_a_real_shell(fw, wrap, leaves_group):
    check_ctrl_c_and_ctrl_z(fw, wrap, leaves_group)


@pytest.mark.parametrize("trouble", ["recorder killed", "driver hung", "store full", "store unwritable"])
def test_ctrl_c_and_ctrl_z_whatever_befalls_the_recorder(fw, trouble):
    if trouble == "driver hung":
        Driver(fw).set("fail.init=hang")
    if trouble == "store unwritable":
        fw.store.write_text("a file is in the way")
    wrap = ["prlimit", "--fsize=2000", *WRAP] if trouble == "store full" else WRAP
    check_ctrl_c_and_ctrl_z(fw, wrap, befall=kill_recorder if trouble == "recorder killed" else None)


def check_ctrl_c_and_ctrl_z(fw, wrap, leaves_group=False, befall=None):
    # `timeout` and shells make themselves a group's leader.
    (fw.folder / "subject.py").write_text(("import os; os.setpgid(0, 0)\n" if leaves_group else "") + SUBJECT)
    terminal = Output("terminal", fw.folder)
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.end)
    shell = fw.spawn(
        ["bash", "--norc", "--noediting", "-i"], preexec_fn=own_terminal, env={"PS1": "$ "}, **ends
    )

    def type_and_see(keys, text, count=1):
        os.write(terminal.reader, keys.encode())
        wait_for(lambda: terminal.read().count(text) >= count)

    type_and_see(" ".join([*wrap, sys.executable, "subject.py\n"]), "ready True")
    leader = children(shell.pid)[0]
    command = children(leader)[0] if wrap else leader
    if befall:
        befall(leader)
    type_and_see("\x03", "SIGINT")
    type_and_see("\x1a", "Stopped")
    assert process_state(command) == "T"
    os.write(terminal.reader, b"fg\n")
    wait_for(lambda: process_state(command) != "T")
    type_and_see("\x03", "SIGINT", 2)
    os.kill(leader, signal.SIGUSR2)
    type_and_see("echo status=$?\n", "status=7")
    assert terminal.text.count("SIGINT\r\n") == 2 and "extra" not in terminal.text


def test_a_command_that_stops_itself_gives_the_prompt_back(fw):
    terminal = Output("terminal", fw.folder)
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.end)
    fw.spawn(["bash", "--norc", "--noediting", "-i"], preexec_fn=own_terminal, **ends)
    os.write(terminal.reader, f"{' '.join(WRAP)} sh -c 'kill -STOP $$; exit 4'\n".encode())
    wait_for(lambda: "Stopped" in terminal.read())
    os.write(terminal.reader, b"fg; echo status=$?\n")
    wait_for(lambda: "status=4" in terminal.read())


def test_a_signal_for_the_commands_parent_reaches_ours(fw):
    script = f"trap 'echo ready' USR1; {' '.join(WRAP)} sh -c 'kill -USR1 $PPID; sleep 0.3; echo alive'"
    assert fw.spawn(["sh", "-c", script], stdout=subprocess.PIPE).communicate(timeout=60)[0].split() == [
        "alive",
        "ready",
    ]


def test_a_store_that_hangs_does_not_hold_the_exit(fw):
    job = fw.start("--id", "stuck")
    fw.wait_for_samples("cpu_time", 1)
    recorder = recorder_of(job.pid)
    os.mkfifo(next(fw.store.rglob("stuck")) / "blocks-its-reader.fwr")
    assert "not waiting for the recorder" in fw.finish(job)
    os.kill(recorder, signal.SIGKILL)
