"""Many runs of one script: ranked, filtered, compared and plotted, and as a Slurm array."""

import contextlib
import csv
import fcntl
import json
import os
import pty
import struct
import termios
from xml.etree import ElementTree

import pytest
from harness import BINARY, ROOT, SAMPLE_LOG, START, Flopwatch, one_line
from saved_sacct import row, save
from served import Server

SECRET = "hunter2hunter2"
# The rate, the step time and the last loss. The oldest is the best, and one logs nothing.
RUNS = [("0.01", 0.1, 0.5), ("0.1", 0.4, 2.5), ("1", 0.2, "NaN"), ("0.001", 0.3, 1.5), ("0", None, None)]


def train(fw, *arguments, options=(), seconds=None, loss=None, env=None, status=0):
    steps = [
        f'{{"step": {step}, "step_seconds": {seconds}, "tokens": 100, "loss": {9 if step < 3 else loss}}}\n'
        for step in range(12 if seconds else 0)
    ]
    (fw.folder / "steps").write_text("".join(steps))
    (fw.folder / "train.sh").write_text(f'cat steps >> "$FLOPWATCH_STEPS"; exit {status}')
    fw("run", "-q", *options, "--", "sh", "train.sh", *arguments, env=env, status=status)


def run_task(fw, array, task, raw, **options):
    slurm = {"JOB_ID": raw, "ARRAY_JOB_ID": array, "ARRAY_TASK_ID": task, "CLUSTER_NAME": "c"}
    train(fw, "--seed", task, env={f"SLURM_{name}": str(value) for name, value in slurm.items()}, **options)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    fw = Flopwatch(tmp_path_factory.mktemp("sweep"))
    for i, (rate, seconds, loss) in enumerate(RUNS):
        train(
            fw,
            *("--epochs", 3, "--lr", rate, "--api-key", f"{SECRET}{i}"),
            options=("--tag", "rates", "--tag", "odd" if i % 2 else "even,ÉTÉ"),
            seconds=seconds,
            loss=loss,
            env={"SLURM_JOB_ACCOUNT": "physics" if i < 2 else "maths"},
        )
    fw("import", SAMPLE_LOG, "--name", "Größe")
    return fw


@pytest.fixture
def sweep(recorded):
    yield recorded
    recorded.end_what_was_started()


def rates(jobs):
    return [job["arguments"].get("lr") for job in jobs]


def first_column(text):
    return [line.split()[0] for line in text.splitlines() if line[:1].strip()]


def test_every_format_has_what_differs_and_the_figures_but_no_secret(sweep):
    best = sweep.jobs("--tag", "rates")[-1]
    report = sweep.json("report", best["id"])
    assert (best["arguments"], best["tags"]) == ({"lr": "0.01"}, ["even", "rates", "ÉTÉ"])
    assert [best[key] for key in ("step_seconds", "tokens_per_second", "loss")] == pytest.approx(
        [0.1, 1000, 0.5]
    )
    assert best["cause"] == report["verdict"]["cause"]
    table, sheet = sweep("list", "--tag", "rates").stdout, sweep("list", "-o", "csv").stdout
    assert {"lr=0.01", "100ms", "1000", "0.5"} <= set(table.splitlines()[len(RUNS)].split())
    assert "epochs" not in table and "NaN" in table
    last = list(csv.DictReader(sheet.splitlines()))[-1]
    assert (last["arguments.lr"], last["loss"], last["id"]) == ("0.01", "0.5", best["id"])
    assert SECRET not in table + sheet + json.dumps(sweep.jobs())


@pytest.mark.parametrize(
    ("first", "second", "differing"),
    [
        ("--lr=1 -b 8", "-b 8 --lr 2", [{"lr": "1"}, {"lr": "2"}]),
        (
            "+model.depth=2 --amp",
            "+model.depth=4",
            [{"model.depth": "2", "amp": "true"}, {"model.depth": "4"}],
        ),
        (
            "--shift -1 --sizes 1 2 a.yaml",
            "--shift -1 --sizes 1 3 a.yaml",
            [{"sizes": "1,2"}, {"sizes": "1,3"}],
        ),
        ("a.yaml --out runs/lr=1", "b.yaml --out runs/lr=1", [{"arg1": "a.yaml"}, {"arg1": "b.yaml"}]),
        ("--set a=1 --set b=2 -- -", "--set a=1 --set b=3 -- -", [{"b": "2"}, {"b": "3"}]),
    ],
)
def test_arguments_are_matched_however_they_are_typed(fw, first, second, differing):
    fw("run", "-q", "--", "true", "--lr", "7")
    for arguments in (first, second):
        train(fw, *arguments.split())
    assert [job["arguments"] for job in reversed(fw.jobs())] == [{}, *differing]


def test_a_loss_that_diverged_is_not_one_that_was_not_measured(sweep):
    sound, diverged = (
        job["id"] for job in sweep.jobs("--sort", "lr") if job["arguments"].get("lr") in ("0.1", "1")
    )
    text = one_line(sweep("compare", sound, diverged).stdout)
    assert "B diverged." in text and "Loss 2.5 NaN diverged in B" in text
    assert "Loss 0.5 2.5 NaN 1.5 -" in one_line(sweep("compare", "--tag", "rates").stdout)


def test_short_steps_can_be_told_apart(fw):
    for seconds in (0.0056, 0.0059):
        train(fw, seconds=seconds, loss=1)
    assert {"5.6ms", "5.9ms"} <= set(fw("list").stdout.split())


def test_arguments_are_found_behind_a_launcher_and_in_a_shell_command(fw):
    fw.install_tool("python", "true")
    fw("run", "-q", "--", "env", "SEED=1", "python", "-u", "a.py", "--lr", "1")
    fw("run", "-q", "--", "sh", "-c", "SEED=2 python -u a.py --lr 2")
    assert [job["arguments_text"] for job in fw.jobs()] == ["SEED=2 lr=2", "SEED=1 lr=1"]


@pytest.mark.parametrize("is_served", [False, True], ids=["folder", "server"])
def test_sorting_and_filters_come_before_the_limit_and_missing_figures_last(sweep, is_served):
    store = ("--store", Server(sweep).link) if is_served else ()

    def listed(*words):
        return rates(sweep.jobs(*store, *words))

    assert listed("--sort", "loss", "-n", 1) == ["0.01"]
    assert listed("--sort", "loss") == ["0.01", "0.001", "0.1", None, "0", "1"]
    assert listed("--sort=-loss") == ["0.1", "0.001", "0.01", None, "0", "1"]
    assert listed("--sort", "-tokens_per_second", "-n", 2, "--after", 1) == ["1", "0.001"]
    assert listed("--sort", "lr") == ["0", "0.001", "0.01", "0.1", "1", None]
    assert listed("--tag", "rates,odd") == ["0.001", "0.1"]
    assert listed("--account", "physics", "-n", 2) == ["0.1", "0.01"]
    (node,) = sweep.jobs("--tag", "odd")[0]["nodes"]
    assert listed("--node", node, "-n", 2) == ["0", "0.001"] and listed("--node", "elsewhere") == []
    assert [job["name"] for job in sweep.jobs(*store, "--name", "GRÖSSE")] == ["Größe"]


def test_any_figure_of_a_row_sorts_and_a_slip_gets_a_hint(sweep):
    jobs = sweep.jobs()
    for key in {key for job in jobs for key, value in job.items() if type(value) in (int, float)}:
        values = [job[key] for job in sweep.jobs("--sort", key)]
        assert values == sorted(values, key=lambda value: (value is None, value or 0)), key
    assert "'loss'" in sweep("list", "--sort", "los", status=2).stderr


def test_the_route_ranks_and_compares_as_the_commands_do(sweep):
    server = Server(sweep)
    jobs = sweep.jobs("--tag", "even", "--account", "maths", "--sort", "step_seconds")
    assert server.json("jobs", tag="even", account="maths", sort="step_seconds", order="asc")["jobs"] == jobs
    assert [server.json("jobs", search=words)["totals"]["jobs"] for words in ("été", "lr=0.1")] == [3, 1]
    ids = [job["id"] for job in sweep.jobs()]
    assert server.json("sweep", jobs=",".join(ids)) == sweep.json("compare", *ids)


def on_a_terminal(fw, columns, *words):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command = fw.spawn([BINARY, "--no-color", *words], stdout=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # How a terminal tells of the end.
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert command.wait() == 0
    return shown.decode()


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_tables_fit_the_terminal_and_lose_no_column(sweep, columns):
    table = on_a_terminal(sweep, columns, "list", "--sort", "gpu_utilization")
    assert all(word in table for word in ("lr=0.001", "Step", "Loss", "GPU-hours", "Util", "2026-03-14"))
    assert ("\n    lr=" in table) == (columns < 200)
    compared = on_a_terminal(sweep, columns, "compare", "--tag", "rates")
    assert max(map(len, (table + compared).splitlines())) <= columns


def test_a_summary_kept_by_the_release_gains_the_figures(fw):
    train(fw, seconds=0.1, loss=0.5)
    fw.jobs()
    released = json.loads(next((ROOT / "tests/stores/ledger-12/store").rglob("summary.json")).read_text())
    (kept,) = fw.store.rglob("summary.json")
    ours = json.loads(kept.read_text())
    kept.write_text(
        json.dumps({key: ours[key] for key in released if key in ours} | {"rules": released["rules"]})
    )
    assert fw.jobs()[0]["loss"] == 0.5


def test_many_jobs_are_compared_and_two_as_ever(sweep):
    answer = sweep.json("compare", "--tag", "rates")
    ids = [job["id"] for job in answer["jobs"]]
    assert rates(answer["jobs"]) == [rate for rate, _, _ in RUNS]
    (step,) = [figure for figure in answer["figures"] if figure["key"] == "step_seconds"]
    assert [one["value"] for one in step["values"]] == pytest.approx([seconds for _, seconds, _ in RUNS])
    text = one_line(sweep("compare", *ids).stdout)
    assert f"100ms, in {ids[0]} (lr=0.01)" in text and f"lowest loss was 0.5, in {ids[0]}" in text
    assert len(list(csv.DictReader(sweep("compare", *ids, "-o", "csv").stdout.splitlines()))) == len(RUNS)
    assert sweep.json("compare", "--tag", "odd")["a"]["id"] == ids[1]
    assert "no job has the tag" in sweep("compare", "--tag", "absent", status=1).stderr


def test_a_plot_has_a_line_for_each_job_and_a_saved_one_keeps_arguments_back(sweep):
    drawn = sweep("plot", "--tag", "rates", "-m", "train_loss", "--out", "a.svg", "--export", "a.html")
    best, *_, silent = [job["id"] for job in reversed(sweep.jobs("--tag", "rates"))]
    texts = [one.text for one in ElementTree.parse(sweep.folder / "a.svg").findall(".//{*}text")]
    assert f"{best} (lr=0.01)" in texts and sum("(lr=" in text for text in texts) == len(RUNS) - 1
    assert f"no value to draw in {silent}" in drawn.stderr
    page = (sweep.folder / "a.html").read_text()
    assert best in page and "lr=0.01" not in page


def test_an_array_is_one_row_of_the_table_and_a_row_for_each_task_in_json(fw):
    fw("run", "-q", "--name", "older", "--", "true")
    run_task(fw, 5, 2, raw=6)
    run_task(fw, 5, 10, raw=7, status=3)
    fw("run", "-q", "--name", "between", "--", "true")
    assert first_column(fw("report", 5).stdout)[2:4] == ["5_2", "5_10"]  # Before the task with the id 5.
    run_task(fw, 5, 11, raw=5)
    between, older = [job["id"] for job in fw.jobs() if not job["array"]]

    table = fw("list", "-n", 1).stdout
    assert first_column(table)[1] == "5" and "2 succeeded, 1 failed" in one_line(table) and "seed=…" in table
    rest = fw("list", "--after", table.partition("--after ")[2].split(",")[0]).stdout
    assert first_column(rest)[1:3] == [between, older] and "5" not in first_column(rest)
    assert first_column(fw("list", 5).stdout)[1:4] == ["5_2", "5_10", "5_11"]

    answer = fw.json("list", "-n", 3)
    assert [job["slurm_id"] for job in answer["jobs"]] == ["5_11", None, "5_10"]
    assert answer["arrays"][0]["states"] == {"succeeded": 2, "failed": 1}
    server = Server(fw)
    assert server.json("jobs", arrays="folded")["totals"]["rows"] == 3
    reports = fw("report", 5, "-o", "json", "--store", server.link).stdout.splitlines()
    assert [json.loads(line)["job"]["slurm_id"] for line in reports] == ["5_2", "5_10", "5_11"]
    assert len(fw.json("compare", 5)["jobs"]) == 3
    for command in ("summary", "prune"):
        assert "Name one, such as 5_2" in fw(command, 5, status=2).stderr


def test_jobs_that_only_slurm_knows_are_found_by_array_and_node(fw):
    fw("import", save(fw, [row(1, nodes="n[1-3]"), row(2, nodes="n4", start=1), row(3, nodes="n5", start=2)]))
    assert [job["slurm_id"] for job in fw.jobs("--node", "n2", "-n", 1)] == ["1"]
    tasks = [f"8_{task}|{9 - task}|ada|COMPLETED|{START + 9}|{START + 99}" for task in (0, 1)]
    (fw.folder / "array.txt").write_text("\n".join(["JobID|JobIDRaw|User|State|Start|End", *tasks, ""]))
    fw("import", "array.txt")
    assert first_column(fw("report", 8).stdout)[2:4] == ["8_0", "8_1"]
