"""`flopwatch stacks`, the phases as series, and the page's route, on recordings made from docs/storage.md."""

import csv
import io
import json
import struct
import sys
import time
import zlib

import pytest
from engines import Engine
from harness import SAMPLE_LOG, write_tree
from served import Server
from test_api import check

TORCH = "/env/lib/python3.12/site-packages/torch"
MAIN = ("/work/train.py", "main", 40, "")
SET_UP = (("/work/train.py", "main", 12, ""), ("/work/prepare.py", "count_words", 7, ""))
STEP = (
    MAIN,
    (f"{TORCH}/nn/modules/module.py", "_call_impl", 1, ""),
    ("/work/net.py", "forward", 9, "F.linear"),
)
SAVE = (("/work/train.py", "main", 44, ""), (f"{TORCH}/serialization.py", "save", 900, ""))
DECODE = (("/work/data.py", "=odd;name\x1b[2J\n", 5, "time.sleep"),)
START = (int(time.time()) - 300) * 1000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def signed(number):
    return varint(number * 2 if number >= 0 else -number * 2 - 1)


def frame(kind, payload):
    head = b"\xfa\x57" + bytes([kind]) + len(payload).to_bytes(3, "little")
    return head + struct.pack("<HI", zlib.crc32(head) & 0xFFFF, zlib.crc32(payload)) + payload


def table_of(stacks):
    """Its frame, and the id of each stack."""
    names, lines, calls = {}, {}, {(): 0}
    for stack in stacks:
        for depth, line in enumerate(stack):
            for name in (line[0], line[1], line[3]):
                names.setdefault(name, len(names))
            lines.setdefault(line, len(lines))
            calls.setdefault(stack[: depth + 1], len(calls))
    out = b"".join(map(varint, [0, 0, 0, 1, len(names), len(lines), len(calls) - 1]))
    out += b"".join(varint(len(name)) + name.encode() for name in names)
    for file, function, number, callee in lines:
        out += varint(names[file]) + varint(names[function]) + varint(names[callee]) + signed(number)
    out += b"".join(
        varint(id - calls[call[:-1]]) + varint(lines[call[-1]]) for call, id in calls.items() if call
    )
    return frame(10, out), calls


def counts_frame(second, counts):
    """Each count is a rank, a role, a stack's id and tenths of a second."""
    out = varint(0) + signed(START + second * 1000) + varint(1000) + varint(len(counts))
    ranks, roles, stacks, tenths = zip(*counts, strict=True)

    def steps(numbers):
        return b"".join(signed(b - a) for a, b in zip((0, *numbers), numbers, strict=False))

    out += steps(ranks) + bytes(role << 4 | 2 for role in roles) + steps(stacks)
    return frame(11, out + b"".join(map(varint, tenths)) + b"".join(varint(n * 1000) for n in tenths))


def plant(fw, name, ranks):
    """10 s of start-up and 90 s of steps. Rank 2 saves for 60% of the last 50 s, and 0 has a loader."""
    table, ids = table_of([SET_UP, STEP, SAVE, DECODE])
    facts = {"id": "planted", "name": "train.py", "user": "ada", "created": START, "start": START}
    facts |= {"recording": name, "node": "n1", "schedule": "1s", "dated": True, "simulated": True}
    head = b"flopwatch\n\x01\x00"
    out = head + struct.pack("<I", zlib.crc32(head)) + frame(1, json.dumps(facts).encode()) + table
    for second in range(100):
        counts = []
        for rank in ranks:
            saving = 6 if rank == 2 and second >= 50 else 0
            counts += [(rank, 0, ids[SET_UP if second < 10 else STEP], 10 - saving)]
            counts += [(rank, 0, ids[SAVE], saving)] if saving else []
            counts += [(rank, 1, ids[DECODE], 10)] if rank == 0 else []
        out += counts_frame(second, counts)
    out += frame(9, json.dumps({"time": START + 100_000, "exit_code": 0}).encode())
    day = time.strftime("%Y-%m-%d", time.gmtime(START / 1000))
    write_tree(fw.store, {f"jobs/ada/{day}/planted/n1-{name}.fwr": out})


@pytest.fixture
def planted(fw):
    plant(fw, "a", [0])
    plant(fw, "b", [1])
    plant(fw, "c", [2])
    return fw


def seconds(first, last):
    return "--start", str(START // 1000 + first), "--end", str(START // 1000 + last)


def shares(answer):
    return {(line["role"], line["line"]): pytest.approx(line["share"]) for line in answer["lines"]}


def folded(fw, *words):
    lines = fw("stacks", "--format", "folded", *words).stdout.splitlines()
    return {stack: int(count) for stack, _, count in (line.rpartition(" ") for line in lines)}


def test_the_hot_lines_follow_the_rank_the_role_and_the_range(planted):
    fw = planted
    everything = {("main", 9): 0.8, ("main", 7): 0.1, ("main", 44): 0.1, ("loader", 5): 1}
    assert shares(fw.json("stacks")) == everything
    assert shares(fw.json("stacks", "--role", "loader")) == {("loader", 5): 1}
    assert shares(fw.json("stacks", "--rank", "2", *seconds(60, 70))) == {("main", 44): 0.6, ("main", 9): 0.4}
    text = fw("stacks").stdout
    assert "work/net.py:9 in forward" in text and "steps 80%" in text and "\x1b" not in text
    rows = list(csv.DictReader(io.StringIO(fw("stacks", "-o", "csv").stdout)))
    assert len(rows) == 4 and not any(row["function"].startswith("=") for row in rows)


def test_the_latest_stacks_are_grouped(planted):
    stacks = planted.json("stacks", "--now")["stacks"]
    assert [(one["ranks"], one["frames"][-1]["function"]) for one in stacks] == [
        ([0, 1], "forward"),
        ([2], "save"),
    ]
    assert [frame["own"] for frame in stacks[0]["frames"]] == [True, False, True]
    (earlier,) = planted.json("stacks", "--now", *seconds(20, 30))["stacks"]
    assert earlier["ranks"] == [0, 1, 2]
    text = planted("stacks", "--now", "--role", "loader").stdout
    assert "calling time.sleep" in text and "\x1b" not in text


def test_exports_hold_the_threads_time(planted):
    fw = planted
    lines = folded(fw)
    assert lines[f"main;main (/work/train.py:44);save ({TORCH}/serialization.py:900)"] == 30_000
    assert sum(lines.values()) == 400_000
    assert [stack.count(";") for stack in folded(fw, "--role", "loader")] == [2]
    assert sum(folded(fw, "--rank", "1,2", *seconds(3.5, 13)).values()) == 19_000

    fw("stacks", "--format", "speedscope", "--file", "out.json")
    file = json.loads((fw.folder / "out.json").read_text())
    assert file["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    assert [(one["type"], one["unit"], one["endValue"]) for one in file["profiles"]] == [
        ("sampled", "seconds", 100)
    ] * 4
    last = file["profiles"][2]
    names = [file["shared"]["frames"][stack[-1]]["name"] for stack in last["samples"]]
    assert dict(zip(names, last["weights"], strict=True)) == {"count_words": 10, "F.linear": 60, "save": 30}


def test_they_travel_in_a_bundle_and_from_a_server(planted):
    fw = planted
    fw("export", "--file", "job.fwb")
    server = Server(fw)
    for words in (["job.fwb"], ["--store", server.link]):
        assert folded(fw, *words) == folded(fw)
        assert fw.json("stacks", *words) == fw.json("stacks")
    reply = server.api("jobs/planted/stacks", rank=2, start=START / 1000 + 50)
    check(reply, "/jobs/{id}/stacks")
    answer = json.loads(reply.body)
    assert answer["ranks"] == [0, 1, 2]
    assert sorted(count[3] for count in answer["slices"][0]["counts"]) == [20, 30]
    assert answer["timeline"][-1]["phases"] == {"step": 0.4, "checkpoint": 0.6}


def phase_means(fw, *words):
    answer = fw.json("get", "-m", "phase_start_up,phase_step,phase_checkpoint", *words)
    return [series["mean"] for series in answer["series"]]


def test_the_phases_are_series_when_asked_for(planted):
    assert phase_means(planted) == pytest.approx([0.1, 0.8, 0.1], abs=0.011)
    assert phase_means(planted, *seconds(60, 90)) == pytest.approx([0, 0.8, 0.2])
    assert "phase_step" in planted("export", "-g", "code").stdout
    assert "phase_step" not in planted("export").stdout


def test_an_engine_gets_the_phases_and_no_names(planted):
    fw = planted
    fw("export", "--file", "job.fwb")
    script = "import time\ndef secret_name(): time.sleep(2)\nsecret_name()"
    write_tree(fw.folder, {"nap.py": script})
    engine = Engine("prometheus", fw.folder / "engine")
    try:
        fw("import", "job.fwb", "--store", engine.store)
        assert phase_means(fw, "--store", engine.store) == pytest.approx([0.1, 0.8, 0.1], abs=0.011)
        assert "no stacks" in fw("stacks", "--store", engine.store).stdout
        fw("run", "--remote-write", engine.address, "--", sys.executable, "nap.py")
        assert "secret_name" in fw("stacks").stdout
        engine.settle()
        sent, kept = (fw.series("phase_other", *store) for store in (["--store", engine.store], []))
        assert sent[0]["mean"] == pytest.approx(kept[0]["mean"], abs=0.05) and kept[0]["mean"] > 0.5
        everything = json.dumps(engine.query('{__name__=~"flopwatch.*"}[1h]'))
        assert "secret_name" not in everything and "count_words" not in everything
    finally:
        engine.stop()


def test_without_stacks_it_says_why(planted):
    fw = planted
    assert "none of that rank" in fw("stacks", "--rank", "7").stdout
    assert "A log has no" in fw("stacks", SAMPLE_LOG).stdout
    fw("run", "--", "sleep", "0.3")
    why = fw.json("stacks")["unavailable"]
    assert "Python" in why and fw.json("stacks", "--now")["unavailable"] == why
    assert why in fw("stacks", "--format", "folded", status=1).stderr


@pytest.mark.parametrize(
    "words",
    [["--rank", "x"], ["--role", "boss"], ["--format", "svg"], ["--now", "--format", "folded"], ["-f", "a"]],
)
def test_mistakes_are_refused(fw, words):
    assert words[0].strip("-") in fw("stacks", *words, status=2).stderr
