"""The reader of Python stacks, on real interpreters, through tests/sources/python/python_probe.cpp."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, can_unshare, children, needs, wait_for
from pythons import PLANTED, SCRIPTS, VERSIONS, on_every_build, on_every_version, python

PROBE = str(BUILD / "tests/python_probe")
PY_SPY = BUILD / "deps/py-spy/bin/py-spy"
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 and YAMA.exists() and int(YAMA.read_text()) > 0,
    reason="Yama keeps the probe from its siblings",
)


def probe(*words):
    return [json.loads(line) for line in subprocess.check_output([PROBE, *map(str, words)]).splitlines()]


def start(fw, *command, **options):
    process = fw.spawn(command, stdout=subprocess.PIPE, **options)
    return process, json.loads(process.stdout.readline())


def places(thread):
    return [frame[:3] for frame in thread["frames"]]


def asleep(*pids, which="main"):
    """The first reading that finds the main thread in its sleep."""

    def reading():
        (read,) = probe(which, 1, 0, *pids)
        main = read["threads"][0]
        return main["frames"][-1][3] == "time.sleep" and not main["gil"] and read

    return wait_for(reading, 10)


def printed(version, code):
    return subprocess.check_output([python(version), "-c", code], text=True).strip()


def tells_ids(reading):
    return reading["version"] not in ("3.9", "3.10")


@on_every_build
def test_offsets_are_those_of_the_headers(fw, version):
    headers = printed(version, "import sysconfig; print(sysconfig.get_path('include'))")
    needs(os.path.exists(f"{headers}/Python.h"), f"the headers of Python {version}")
    subprocess.run(
        ["cc", "-w", f"-I{headers}", SCRIPTS / "offsets.c", "-o", fw.folder / "offsets"], check=True
    )
    true = dict(map(str.split, subprocess.check_output(fw.folder / "offsets", text=True).splitlines()))
    process, _ = start(fw, python(version), PLANTED, "rest")
    (ours,) = probe("layout", process.pid)
    assert ours == dict.fromkeys(ours, 0) | {name: int(offset) for name, offset in true.items()}


@pytest.mark.parametrize("builds", [{}, {"3.13": "3.13t", "3.14": "3.14t"}], ids=["plain", "free-threaded"])
def test_opcodes_are_those_of_the_opcode_modules(builds):
    pythons = [python(builds.get(version, version)) for version in VERSIONS if not version.endswith("t")]
    table = subprocess.check_output([pythons[-1], ROOT / "scripts/python_opcodes.py", *pythons], text=True)
    assert table == (ROOT / "src/sources/python/interpreter/opcode_table.h").read_text()


@pytest.mark.parametrize("version", [version for version in VERSIONS if not version.endswith("t")])
def test_lines_and_callees_are_those_of_the_source(version):
    sources = ["asyncio/locks", "shutil", SCRIPTS / "odd_calls.py"]
    found = json.loads(subprocess.check_output([python(version), SCRIPTS / "callees.py", PROBE, *sources]))
    assert (found["wrong"], found["missed"]) == ([], [])
    assert found["right"] > 400 and found.get("specialised", 100) > 20


@on_every_build
def test_frames_are_pythons_own(fw, version):
    """With a generator, coroutines, calls through C, and names of one, two and four bytes a character."""
    process, told = start(fw, python(version), PLANTED, "kinds")
    reading = asleep(process.pid)
    (thread,) = reading["threads"]
    assert places(thread) == told["frames"]
    assert [frame[3] for frame in thread["frames"] if frame[3]] == ["time.sleep"]
    assert version == "system" or reading["version"] == version.removeprefix("pyenv-")


@on_every_version
def test_a_block_that_evaluates_is_told_from_a_teacher_or_a_rollout(fw, version):
    process, _ = start(fw, python(version), SCRIPTS / "evaluates.py")
    frames = [frame for thread in asleep(process.pid, which="all")["threads"] for frame in thread["frames"]]
    cases = {frame[1]: frame[4] for frame in frames if frame[1].startswith(("yes_", "no_"))}
    # 3.9 does not show where a `with` ends.
    expected = ("yes_between",) if version == "3.9" else ("yes_",)
    assert len(cases) == 9 and cases == {name: name.startswith(expected) for name in cases}


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"])
def test_frames_agree_with_py_spy(fw, version):
    needs(PY_SPY.exists(), "py-spy")
    process, _ = start(fw, python(version), PLANTED, "kinds")
    (ours,) = asleep(process.pid)["threads"]
    (theirs,) = json.loads(subprocess.check_output([PY_SPY, "dump", "--json", "--pid", str(process.pid)]))
    frames = [[frame["filename"], frame["name"], frame["line"]] for frame in reversed(theirs["frames"])]
    # It shows the interpreter's own frame under a specialised call of a class.
    assert places(ours) == [frame for frame in frames if frame[0] != "__init__"]


@on_every_version
def test_threads_are_told_apart(fw, version):
    process, first = start(fw, python(version), PLANTED, "threads")
    told = [first, json.loads(process.stdout.readline()), json.loads(process.stdout.readline())]
    names = {thread["id"]: [frame[1] for frame in thread["frames"]] for thread in told}

    def settled():
        reading = asleep(process.pid, which="all")
        ends = sorted((thread["frames"][-1][1], thread["gil"]) for thread in reading["threads"])
        return ends == [("rest", False), ("rest", False), ("spin", True)] and reading

    reading = wait_for(settled, 10)
    read = [[frame[1] for frame in thread["frames"]] for thread in reading["threads"]]
    assert [thread["main"] for thread in reading["threads"]] == [True, False, False]
    assert read[0] == names[process.pid] and sorted(read) == sorted(names.values())
    if tells_ids(reading):
        assert [names[thread["id"]] for thread in reading["threads"]] == read


@on_every_version
def test_a_deep_recursion_keeps_both_ends(fw, version):
    process, told = start(fw, python(version), PLANTED, "deep")
    (thread,) = asleep(process.pid)["threads"]
    assert places(thread) == told["frames"][:64] + told["frames"][-192:]
    assert thread["left_out"] == len(told["frames"]) - 256


@on_every_version
def test_a_fork_starts_from_its_parent_and_a_new_program_does_not(fw, version):
    parent, told = start(fw, python(version), PLANTED, "fork")
    assert places(asleep(parent.pid, told["id"])["threads"][0]) == told["frames"]
    parent, told = start(fw, python(version), PLANTED, "spawn")
    assert probe("main", 1, 0, parent.pid, told["id"]) == [{"status": "no fork"}]


@on_every_version
def test_the_thread_that_forked_is_the_childs_main_one(fw, version):
    _, told = start(fw, python(version), "-W", "ignore", PLANTED, "fork_in_a_thread")
    reading = asleep(told["id"], which="all")
    (thread,) = reading["threads"]
    assert thread["main"] and places(thread) == told["frames"]
    assert not tells_ids(reading) or thread["id"] == told["id"]


@on_every_version
def test_code_at_a_reused_address_has_its_own_name_line_and_callee(fw, version):
    process, _ = start(fw, python(version), PLANTED, "snippets")
    tops = [
        read["threads"][0]["frames"][-1] for read in probe("main", 150, 1000, process.pid) if read["threads"]
    ]
    assert {tuple(top[:4]) for top in tops if top[3].startswith("wait")} == {
        (f"{number}.py", f"f{number}", number + 1, f"wait{number}") for number in range(5)
    }


@on_every_version
def test_short_calls_are_neither_lost_nor_mixed_up(fw, version):
    process, _ = start(fw, python(version), PLANTED, "shares")
    readings = probe("main", 600, 100, process.pid)
    stacks = [[frame[1] for frame in read["threads"][0]["frames"]] for read in readings if read["threads"]]
    # Without retries a fifth are lost.
    assert len(stacks) > 0.95 * len(readings)
    real = [["<module>", "shares", *inner] for inner in (["calls", "items", "leaf"], ["loops"], ["uniform"])]
    assert sum(any(stack == whole[: len(stack)] for whole in real) for stack in stacks) > 0.95 * len(stacks)


def test_an_exec_or_an_exit_is_gone(fw):
    for end in (lambda process: print(file=process.stdin, flush=True), subprocess.Popen.kill):
        process, _ = start(fw, python("3.13"), PLANTED, "replace", stdin=subprocess.PIPE)
        reader = fw.spawn([PROBE, "main", "10000", "2000", str(process.pid)], stdout=subprocess.PIPE)
        statuses = (json.loads(line)["status"] for line in reader.stdout)
        assert next(statuses) == "read"
        end(process)
        assert "gone" in statuses
        wait_for(lambda pid=process.pid: probe("main", 1, 0, pid) == [{"status": "not Python"}])


def embedded(fw, code):
    """A program that is not called Python, with a shared libpython of its own. Returns the two."""
    found = printed("system", "import sysconfig as s; print(*s.get_config_vars('LIBDIR', 'INSTSONAME'))")
    folder, library = found.split()
    needs(os.path.exists(f"{folder}/{library}"), "the system's libpython")
    shutil.copy(f"{folder}/{library}", fw.folder)
    (fw.folder / "host.c").write_text(f"int main(int count, char** words) {{ {code} }}")
    build = ["cc", "-w", "-std=gnu99", "host.c", library, f"-Wl,-rpath,{fw.folder}", "-o", "host"]
    subprocess.run(build, cwd=fw.folder, check=True)
    return fw.folder / "host", fw.folder / library


def test_a_python_that_has_not_started_is_told_so(fw):
    host, _ = embedded(fw, 'write(1, "{}\\n", 3); read(0, words, 1); Py_Initialize();')
    process, _ = start(fw, host, stdin=subprocess.PIPE)
    assert probe("main", 1, 0, process.pid)[0]["status"] == "not started"


def test_a_library_that_was_replaced_on_disk_is_read(fw):
    host, library = embedded(fw, "return Py_BytesMain(count, words);")
    process, told = start(fw, host, PLANTED, "rest", env={"PYTHONHOME": "/usr"})
    library.unlink()
    library.write_text("something else")
    assert places(asleep(process.pid)["threads"][0]) == told["frames"]


def test_a_deleted_program_in_other_namespaces_is_read(fw):
    flags = ["-Urmpf", "--mount-proc"]
    if not can_unshare(*flags):
        pytest.skip("needs user namespaces")
    (fw.folder / "inside").mkdir()
    script = f'mount -t tmpfs test inside && cp {python("system")} inside/trainer && exec inside/trainer "$@"'
    process, told = start(
        fw, "unshare", *flags, "sh", "-c", script, "sh", PLANTED, "rest", env={"PYTHONHOME": "/usr"}
    )
    (pid,) = children(process.pid)
    os.unlink(f"/proc/{pid}/root{fw.folder}/inside/trainer")
    assert told["id"] == 1 and places(asleep(pid)["threads"][0]) == told["frames"]


def test_a_second_copy_of_python_that_never_started_is_passed_over(fw):
    _, library = embedded(fw, "return 0;")
    code = (
        f"import ctypes, mmap, runpy; ctypes.CDLL('{library}'); file = open('{library}');"
        f"plain = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ); runpy.run_path('{PLANTED}')"
    )
    process, told = start(fw, python("3.14"), "-c", code, "rest")
    assert places(asleep(process.pid)["threads"][0]) == told["frames"]
