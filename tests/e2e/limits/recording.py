import json
import os
import struct
import sys

from harness import BINARY, GIB, MIB, wait_for, write_tree

from limits import case

CHATTER = "a line that tells of nothing, and that no parser knows\n"


def steps(numbers):
    return "".join(json.dumps({"step": n, "time": 1000 + n, "tokens": 100}) + "\n" for n in numbers)


@case
def followed_files(fw):
    script = "mkdir logs; for i in $(seq 70); do echo > logs/$i.log; done"
    said = fw("run", "--log", "logs", "--", "sh", "-c", script).stderr
    assert fw.json("report")["losses"]["limit:followed_files"] == 6
    return said


@case
def folder_entries(fw):
    write_tree(fw.folder, {f"logs/{number}.png": b"" for number in range(10_005)})
    fw("run", "--log", "logs", "--", "sleep", "1.2")
    assert fw.json("report")["losses"]["limit:folder_entries"] == 5
    return fw("report").stdout


@case
def follow_lag(fw):
    # A hole of 60 GiB stands for more output than can be read. The steps in it are not known.
    write_tree(fw.folder, {"first": steps(range(1, 21)), "last": "\n" + steps(range(1001, 1021))})
    script = "cat first >> log; truncate -s +60G log; cat last >> log"
    said = fw("run", "--log", "log", "--", "sh", "-c", script).stderr
    report = fw.json("report")
    assert report["losses"]["limit:follow_lag"] > 50 * GIB
    assert (report["training"]["last_step"], report["training"]["tokens_per_second"]) == (1020, 100)
    return said


@case
def captured_output(fw):
    write_tree(fw.folder, {"chatter": CHATTER * (20 * MIB // len(CHATTER)), "last": steps(range(1, 9))})
    with open(os.devnull, "w") as nowhere:
        command = [BINARY, "run", "--capture", "--interval", "1h", "--", "cat", "chatter", "last"]
        assert fw.spawn(command, stdout=nowhere).wait() == 0
    report = fw.json("report")
    assert 3 * MIB <= report["losses"]["limit:captured_output"] <= 5 * MIB
    assert report["training"]["last_step"] == 8
    return fw("report").stdout


@case
def stack_depth(fw):
    script = "import time\ndef f(n): f(n - 1) if n else time.sleep(1.5)\nf(500)"
    fw("run", "-q", "--", sys.executable, "-c", script)
    assert fw.json("report")["losses"]["limit:stack_depth"] > 0
    return fw("report").stdout


@case
def tick_stacks(fw):
    """Each call goes through 100 functions of a file that is new."""
    script = """if True:
        import time
        text = "".join(f"def f{i}(): f{i + 1}()\\n" for i in range(100))
        text += "def f100(): time.sleep(0.02)\\nf0()"
        for number in range(200):
            exec(compile(text, f"{number:0200}.py", "exec"), {"time": time})
    """
    fw("run", "-q", "--interval", "10ms*3,1h", "--", sys.executable, "-c", script)
    assert fw.json("report")["losses"]["limit:tick_stacks"] > 0
    return fw("report").stdout


@case
def stored_stacks(fw):
    """Each descent takes its own way through two lines, and all are in one tick."""
    script = """if True:
        import random, time
        def descend(depth):
            if depth == 0: time.sleep(0.01)
            elif random.random() < 0.5: descend(depth - 1)
            else: descend(depth - 1)
        for _ in range(400): descend(240)
    """
    fw("run", "-q", "--interval", "10ms*3,1h", "--", sys.executable, "-c", script)
    assert fw.json("report")["losses"]["limit:stored_stacks"] > 0
    assert "(rare calls)" in fw("stacks", "--format", "folded").stdout
    return fw("report").stdout


@case
def command_line(fw):
    fw("run", "--", "true", "word " * 2000, "--token", "sesame")
    report = fw.json("report")
    assert (len(report["job"]["command"]), report["losses"]["limit:command_line"]) == (8192, 1827)
    return fw("report").stdout


@case
def unwritten(fw):
    """Each tick has the steps of 2,000 ranks, and the store is full."""
    numbers = {f"number_{i}": i + 0.5 for i in range(40)}
    for step in range(1, 13):
        lines = (json.dumps({"step": step, "rank": rank, **numbers}) for rank in range(2000))
        write_tree(fw.folder, {f"steps/{step}": "\n".join(lines)})
    script = 'for i in $(seq 12); do cat steps/$i >> "$FLOPWATCH_STEPS"; sleep 0.25; done; sleep 1'
    inside = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=16k test store && exec "$@"', "sh"]
    fw.store.mkdir()
    fw("run", "-q", "--interval", "10ms", "--", "sh", "-c", script, prefix=inside)
    wait_for(lambda: fw.jobs() and fw.jobs()[0]["state"] == "succeeded")
    return fw("report").stdout


@case
def recording(fw):
    with (fw.folder / "job.fwb").open("wb") as bundle:
        bundle.write(b"flopwatch bundle\n\x01\x00" + struct.pack("<HQI", 5, 2 * GIB + 1, 0) + b"a.fwr")
        bundle.truncate(3 * GIB)
    return fw("report", "job.fwb", status=1).stderr


@case
def tool_output(fw):
    fw.install_tool("npu-smi", "yes")
    return fw("doctor", status=3, env={"ASCEND_RT_VISIBLE_DEVICES": "0"}).stdout
