"""Logs, step files and MFU, on simulated jobs."""

import json
import os
import pickle
import pty
import subprocess
import sys
import termios

import pytest
from harness import BINARY, BUILD, ROOT, START, finding_ids, one_line, wait_for, write_metrics_log, write_tree

LLAMA_8B = {
    "model_type": "llama",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
}
H100 = {"name": "NVIDIA H100 80GB HBM3", "utilization.gpu": 97, "power.draw": 500, "clocks.sm": 1755}


def megatron(steps, milliseconds=2000, loss="2.5E+00"):
    return "".join(
        f" iteration {step}/ 1000 | elapsed time per iteration (ms): {milliseconds} | "
        f"global batch size: 8 | lm loss: {loss} |\n"
        for step in steps
    )


def write_steps(path, count, seconds=10, **fields):
    path.write_text(
        "".join(json.dumps({"step": i, "time": START + i * seconds, **fields}) + "\n" for i in range(count))
    )
    return path


def training(fw, *words):
    return fw.json("report", *words)["training"]


def test_only_what_the_job_adds_to_its_output_file_is_read(fw):
    write_tree(
        fw.folder,
        {"out": megatron(range(1, 50), 9000), "lines": megatron([1], 300000) + megatron(range(2, 31))},
    )
    with (fw.folder / "out").open("a") as out:
        fw.spawn([BINARY, "run", "--", "cat", "lines"], stdout=out, stderr=out).wait()
    figures = training(fw)
    assert (
        figures["producer"],
        figures["steps"],
        figures["step_seconds"],
        figures["samples_per_second"],
    ) == ("Megatron-LM", 30, 2, 4)
    assert "2 s a step" in (fw.folder / "out").read_text()


def test_a_log_may_appear_late_be_torn_and_be_written_anew(fw):
    job = fw.start("--log", "train.log")
    log = fw.folder / "train.log"
    fw.wait_for_samples("cpu_time", 2)
    log.write_text(megatron([1, 2]) + megatron([3])[:60])
    wait_for(lambda: (training(fw) or {}).get("steps") == 2)
    with log.open("a") as file:
        file.write(megatron([3])[60:])
    wait_for(lambda: training(fw)["steps"] == 3)
    log.write_text(megatron(range(4, 12), loss="nan"))
    wait_for(lambda: training(fw)["last_step"] == 11)
    assert "turned NaN or infinite at step 4" in one_line(fw.finish(job))
    assert (training(fw)["step_seconds"], training(fw)["loss"]) == (2, None)


def test_a_pipe_named_as_a_log_is_left_alone(fw):
    os.mkfifo(fw.folder / "pipe")
    assert (
        fw("run", "--log", "pipe", "--", "sh", "-c", "echo all >pipe & sleep 0.2; cat pipe").stdout == "all\n"
    )


def test_one_rank_follows_slurms_output_file(fw):
    fw.install_tool(
        "scontrol",
        f"echo asked >> ~/asked; printf 'JobId=7 JobName=x\\n   StdOut={fw.folder}/slurm-%%j.out\\n'",
    )
    slurm = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "2"}
    ranks = [fw.start(env={**slurm, "SLURM_PROCID": rank}) for rank in "01"]
    wait_for((fw.folder / "asked").exists)
    fw.wait_for_samples("cpu_time", 10)
    (fw.folder / "slurm-7.out").write_text(megatron(range(1, 9)))
    wait_for(lambda: training(fw))
    for rank in ranks:
        fw.finish(rank)
    assert (training(fw)["steps"], (fw.folder / "asked").read_text()) == (8, "asked\n")


def test_capture_passes_every_byte_and_keeps_the_streams_apart(fw):
    write_tree(fw.folder, {"lines": megatron(range(1, 5001))})
    result = fw("run", "-q", "--capture", "--", "sh", "-c", "cat lines; printf oops >&2; exit 3", status=3)
    assert (result.stdout, result.stderr) == ((fw.folder / "lines").read_text(), "oops")
    assert training(fw)["steps"] == 5000
    assert fw.json("report")["job"]["exit_code"] == 3


def test_capture_keeps_a_terminal_a_terminal(fw):
    ours, theirs = pty.openpty()
    script = f"test -t 1 && test -t 2 && printf '{megatron([1])}'"
    assert (
        fw.spawn(
            [BINARY, "run", "-q", "--capture", "--", "sh", "-c", script], stdout=theirs, stderr=theirs
        ).wait()
        == 0
    )
    assert os.read(ours, 999).decode() == megatron([1]).replace("\n", "\r\n")
    assert training(fw)["steps"] == 1


def test_under_capture_a_reader_that_leaves_and_a_writer_that_stays_fare_as_without(fw):
    assert (
        fw.spawn(
            ["bash", "-c", f"{BINARY} run -q --capture -- yes | head -1; exit ${{PIPESTATUS[0]}}"],
            stdout=subprocess.DEVNULL,
        ).wait()
        == 141
    )
    assert fw("run", "-q", "--capture", "--", "sh", "-c", "(sleep 0.5; echo late) &").stdout == "late\n"


def test_a_step_file_from_a_shell_is_timed_by_arrival_and_removed(fw):
    line = '{\\"step\\": $i, \\"tokens\\": 100, \\"Grad Norm\\": 0.5}'
    script = f'for i in $(seq 12); do echo "{line}"; echo rubbish; sleep 0.1; done >> $FLOPWATCH_STEPS'
    fw("run", "--interval", "50ms", "--", "sh", "-c", script)
    figures = training(fw)
    assert figures["steps"] == 12 and figures["step_seconds"] > 0.09
    assert figures["tokens_per_second"] * figures["step_seconds"] == pytest.approx(100, rel=0.05)
    assert fw.series("step_grad_norm")[0]["mean"] == 0.5
    assert list(fw.folder.glob("flopwatch-steps-*")) == []


def test_ranks_add_up_and_the_model_is_kept_with_the_job(fw, driver):
    driver.set("gpus=2")
    lines = [
        json.dumps({"step": i, "rank": rank, "tokens": 8000, "time": START + i})
        for i in range(20)
        for rank in (0, 1)
    ]
    write_tree(fw.folder, {"lines": "\n".join(lines), "model/config.json": json.dumps(LLAMA_8B)})
    model = ["--model", "model", "--seq-len", "8k", "--gpu-name", "H100 SXM"]
    fw("run", "--gpus", "all", *model, "--", "sh", "-c", "cat lines >> $FLOPWATCH_STEPS")
    figures = training(fw)
    mfu = 8000 * (6 * 8_030_261_248 + 12 * 32 * 4096 * 8192) / 989e12
    assert (figures["tokens_per_second"], figures["gpus"], figures["mfu"]) == (16000, 2, pytest.approx(mfu))
    assert fw.series("train_mfu")[0]["max"] == pytest.approx(mfu)
    assert training(fw, "--precision", "fp8")["mfu"] == pytest.approx(mfu * 989 / 1979)
    assert "dense BF16 peak of H100 SXM, 989 TFLOP/s, by 6N + 12LHQT" in one_line(fw("report").stdout)
    assert "would be" in training(fw, "--params", "70B")["mfu_missing"]


def test_a_mixture_of_experts_counts_its_active_parameters(fw):
    mixtral = {**LLAMA_8B, "vocab_size": 32000, "num_local_experts": 8, "num_experts_per_tok": 2}
    write_tree(fw.folder, {"config.json": json.dumps(mixtral)})
    words = ["--model", "config.json", "--tokens-per-second", 1000, "--gpus", 1, "--gpu-name", "NVIDIA H200"]
    assert "N = 12.9B (active" in fw.json("mfu", *words, "--seq-len", 4096)["convention"]
    assert "--seq-len" in fw("mfu", *words, status=2).stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--gpu-name", "H100"], "H100 80GB HBM3, H100 PCIe"),
        (["--gpu-name", "A10", "--precision", "fp8"], "no peak at fp8"),
        (["--peak-tflops", "nan"], "not a number"),
        (["--peak-tflops", "1"], "MFU would be"),
        (["--peak-tflops", "9", "--model", "absent.json"], "absent.json"),
        ([], "--peak-tflops"),
    ],
)
def test_the_calculator_names_what_is_wrong(fw, words, cause):
    assert (
        cause
        in fw("mfu", "--params", "8B", "--tokens-per-second", 1000, "--gpus", 1, *words, status=2).stderr
    )


def test_mfu_is_held_against_utilization_and_the_counters(fw):
    gpus = write_metrics_log(fw.folder / "gpu.csv", [[{**H100, "gpu_tensor_active": 0.25}]] * 61)
    estimate = training(fw, gpus)
    assert (estimate["mfu"], estimate["mfu_source"]) == (pytest.approx(0.25 * 1755 / 1830), "estimate")
    assert "24% (estimate)" in fw("report", gpus).stdout and fw.series("train_mfu_estimate", gpus)
    steps = write_steps(fw.folder / "steps.jsonl", 61, tokens=40000)
    low = fw.json("report", gpus, steps, "--params", "8B")
    assert finding_ids(low) == ["busy_unproductive"]
    assert (low["training"]["productive_share"], low["training"]["tokens_per_joule"]) == (1, pytest.approx(8))
    assert finding_ids(fw.json("report", gpus, steps, "--params", "22B")) == ["mfu_contradicted"]


def test_steps_done_again_and_pauses_are_not_productive(fw):
    steps = [*range(100, 131), *range(121, 141)]
    write_tree(
        fw.folder,
        {"steps": "\n".join(json.dumps({"step": step, "time": START + i}) for i, step in enumerate(steps))},
    )
    assert training(fw, "steps")["productive_share"] == pytest.approx(40 / 50)


def test_a_log_joins_a_recorded_job(fw):
    fw("run", "--", "true")
    write_tree(fw.folder, {"train.log": megatron(range(1, 20))})
    fw(
        "import",
        "train.log",
        "--job",
        "last",
        "--params",
        "1B",
        "--seq-len",
        1000,
        "--gpus",
        1,
        "--peak-tflops",
        48,
    )
    assert (training(fw)["step_seconds"], training(fw)["mfu"]) == (2, 0.5)


def test_a_users_pattern(fw):
    pattern = r"regex = 'it=(?<step>\d+) took (?<step_ms>\S+) at (?<lr>\S+)'"
    write_tree(
        fw.folder,
        {"a.toml": f"[[training.patterns]]\n{pattern}", "b.toml": "[[training.patterns]]\nregex = '(x'"},
    )
    write_tree(fw.folder, {"log": "\n".join(f"it={i} took 250 at 3e-4" for i in range(9))})
    assert training(fw, "log", "--config", "a.toml")["step_seconds"] == 0.25
    assert "b.toml: line 2" in fw("report", "log", "--config", "b.toml", status=2).stderr


@pytest.mark.parametrize(
    "line, figures",
    [
        ("iter {}: loss 3.1, time 250.00ms, mfu 40.00%", ("nanoGPT", 0.25, 0.4)),
        ("step {}/99 | loss 3.1 (+0.1z)| 250.00 ms | 40.0% bf16 MFU | 1000 tok/s", ("llm.c", 0.25, 0.4)),
        ("Epoch 0:  9%|#  | {}/99 [00:01<00:20,  4.00it/s, v_num=0, loss=3.1]", ("Lightning", 0.25, None)),
    ],
)
def test_producers_that_have_no_capture(fw, line, figures):
    write_tree(fw.folder, {"log": "\r".join(line.format(step) for step in range(1, 9))})
    read = training(fw, "log")
    assert (read["producer"], read["step_seconds"], read["mfu"], read["loss"]) == (*figures, 3.1)


def test_the_scorecard_covers_twelve_hours_and_alarms_only_where_a_figure_applies(fw):
    def scores(*words):
        return {
            score["id"]: (score["value"], score["status"]) for score in fw.json("report", *words)["scorecard"]
        }

    compute = {**H100, "gpu_tensor_active": 0.6, "gpu_dram_active": 0.3}
    memory = {**H100, "gpu_tensor_active": 0.05, "gpu_dram_active": 0.55}
    log = write_metrics_log(fw.folder / "gpu.csv", [[memory]] * 900 + [[compute]] * 730, step=60)
    assert scores(log)["memory_bandwidth"] == (pytest.approx(0.3), "not_applicable")
    assert scores(log)["all_reduce"] == (None, "not_measured")
    assert scores(log, "--end", START + 3600)["memory_bandwidth"][1] == "act"
    assert scores(log, "--end", START + 300)["memory_bandwidth"][1] == "watch"
    write_tree(fw.folder, {"site.toml": "[scorecard.memory_bandwidth]\nhealthy_min = 0.5\nact = 0.4"})
    assert scores(log, "--end", START + 3600, "--config", "site.toml")["memory_bandwidth"][1] == "healthy"
    assert "no published definition" in one_line(fw("guide", "ndc").stdout)


def test_a_pickle_that_builds_an_object_or_is_cut_is_refused(fw):
    write_tree(
        fw.folder,
        {
            "trace_0": pickle.dumps({"entries": [range(3)]}, 2),
            "trace_1": pickle.dumps({"entries": []}, 2)[:-3],
        },
    )
    assert "not plain data" in fw("report", "trace_0", status=1).stderr
    assert "cut short" in fw("report", "trace_1", status=1).stderr


LOOP = """
import flopwatch, time
def batches():
    for _ in range(10):
        time.sleep(0.05)
        yield {"input": b"x" * 1000}
def train():
    for batch in flopwatch.timed(batches()):
        flopwatch.step(samples=4, loss=2, no_number=object())
"""
PACKAGE = {"PYTHONPATH": str(ROOT / "python"), "PYTHONDONTWRITEBYTECODE": "1"}


def test_the_package_times_a_loader(fw):
    fw("run", "--", sys.executable, "-c", LOOP + "train()", env=PACKAGE)
    report = fw.json("report")
    figures = report["training"]
    assert (figures["steps"], figures["loss"], finding_ids(report)) == (10, 2, ["data_wait"])
    assert figures["data_bytes_per_second_per_node"] == pytest.approx(
        250 * figures["samples_per_second"], rel=0.5
    )


def test_a_job_that_waits_for_its_loader_is_not_told_to_give_up_cores(fw):
    told = fw("run", "--", sys.executable, "-c", LOOP.replace("0.05", "0.25") + "train()", env=PACKAGE).stderr
    assert "Starved: steps waited for data" in told and "Fewer cores" not in told


def test_the_package_does_nothing_unwatched_and_records_a_block(fw):
    script = (
        LOOP + "train()\n" + "with flopwatch.watch('cell'):\n    train()\nassert not flopwatch.is_watched()"
    )
    cell = fw.spawn(
        [sys.executable, "-c", script], env={**PACKAGE, "PATH": str(BUILD)}, stdout=subprocess.PIPE
    )
    assert "10 steps logged" in cell.communicate()[0] and cell.returncode == 0
    assert [(job["name"], job["state"]) for job in fw.jobs()] == [("cell", "detached")]


def write_lines(fw, records):
    write_tree(fw.folder, {"steps.jsonl": "".join(json.dumps(record) + "\n" for record in records)})
    return "steps.jsonl"


@pytest.mark.parametrize(("every", "tokens_per_second"), [(4, 500), (100, 1000)])
def test_frequent_stalls_are_the_pace_and_rare_ones_are_not(fw, every, tokens_per_second):
    records = [
        {
            "step": i,
            "time": START + i + 4 * (i // every),
            "tokens": 1000,
            "data_wait_seconds": 4 * (i % every == 0),
        }
        for i in range(1, 404)
    ]
    figures = training(fw, write_lines(fw, records))
    assert figures["tokens_per_second"] == pytest.approx(tokens_per_second, rel=0.01)
    assert figures["productive_share"] == pytest.approx(every / (every + 4), abs=0.01)


def test_a_live_median_counts_steps_and_not_ticks(fw):
    write_tree(
        fw.folder, {"many": megatron(range(9, 200), 4000), **{str(i): megatron([i]) for i in range(1, 9)}}
    )
    script = "for i in 1 2 3 4 5 6 7 8; do cat $i; sleep 0.25; done; cat many"
    fw("run", "--interval", "0.1s", "--capture", "--", "sh", "-c", script)
    assert training(fw)["step_seconds"] == pytest.approx(4, rel=0.01)


def test_a_rank_that_moves_to_another_node_is_one_rank(fw):
    job = """sleep 0.5; seq -f '{"step":%g,"step_seconds":1,"tokens":100}' $0 $1 >>$FLOPWATCH_STEPS"""
    for attempt in (0, 1):
        slurm = {"SLURM_JOB_ID": "77", "SLURM_RESTART_COUNT": str(attempt), "SLURMD_NODENAME": f"n{attempt}"}
        fw("run", "--", "sh", "-c", job, str(1 + 40 * attempt), str(40 + 40 * attempt), env=slurm)
    figures = training(fw)
    assert (figures["steps"], figures["tokens_per_second"]) == (80, 100)


def test_a_resumed_log_in_a_folder_is_followed_from_its_end(fw):
    write_tree(
        fw.folder, {"old/train.log": megatron(range(1, 500), 9000, "nan"), "new": megatron(range(500, 530))}
    )
    os.utime(fw.folder / "old/train.log", (START, START))
    fw("run", "--log", "old", "--", "sh", "-c", "sleep 1.5; cat new >> old/train.log")
    assert (training(fw)["steps"], training(fw)["step_seconds"]) == (30, 2)


@pytest.mark.parametrize("step", [0, 20])
def test_a_stray_json_line_does_not_replace_the_steps(fw, step):
    bar = [f"\rTraining: {i}%|#  | {i}/100 [00:{i:02}<01:00,  1.00it/s, loss=2.0]" for i in range(41)]
    for lines in (bar, [megatron([i]) for i in range(1, 41)]):
        lines.insert(step, '\n{"step": 20, "test_acc": 0.9}\n')
        write_tree(fw.folder, {"out": "".join(lines) + "\n"})
        assert training(fw, "out")["steps"] == 40


def test_one_ranks_lasting_nan_is_not_a_recovery(fw):
    records = [
        {"step": i, "time": START + i, "rank": rank, "loss": float("nan") if rank == 1 and i > 50 else 2}
        for i in range(100)
        for rank in range(4)
    ]
    assert [each["severity"] for each in fw.json("report", write_lines(fw, records))["findings"]] == [
        "critical"
    ]


def test_steps_done_again_from_an_early_checkpoint_are_not_productive(fw):
    steps = [*range(1, 1001), *range(51, 1001)]
    path = write_lines(fw, [{"step": step, "time": START + i} for i, step in enumerate(steps)])
    assert training(fw, path)["productive_share"] == pytest.approx(0.51, abs=0.01)


def test_captured_curses_programs_get_their_keys(fw):
    ours, theirs = pty.openpty()
    program = "import curses; curses.wrapper(lambda screen: (open('up', 'w'), screen.getch()))"
    command = [BINARY, "run", "-q", "--capture", "--", "env", "TERM=xterm", sys.executable, "-c", program]
    job = fw.spawn(command, stdin=theirs, stdout=theirs, stderr=theirs)
    wait_for((fw.folder / "up").exists)
    os.write(ours, b"q")
    assert job.wait(timeout=30) == 0
    assert termios.tcgetattr(theirs)[3] & termios.ICANON


def test_a_timed_loader_behaves_as_the_loader_does(fw):
    program = """
import pickle, flopwatch
batches, seen = flopwatch.timed(map(lambda n: 6 // n, [1, 0, 2, 3])), []
for _ in range(4):
    try:
        seen.append(next(batches))
    except ZeroDivisionError:
        pass
loader = flopwatch.timed([4, 5])
print(seen, isinstance(loader, list), len(loader), loader[1], list(pickle.loads(pickle.dumps(loader))))
"""
    watched = fw("run", "-q", "--", sys.executable, "-c", program, env={"PYTHONPATH": str(ROOT / "python")})
    assert watched.stdout == "[6, 3, 2] True 2 5 [4, 5]\n"


# Counted by PyTorch, on the models that Transformers builds from these fields.
@pytest.mark.parametrize(
    ("fields", "billions"),
    [
        (
            "model_type=falcon hidden_size=4544 num_hidden_layers=32 num_attention_heads=71 num_kv_heads=71 "
            "multi_query=true vocab_size=65024",
            6.92,
        ),
        (
            "model_type=llama4_text hidden_size=5120 num_hidden_layers=48 num_attention_heads=40 "
            "vocab_size=202048 "
            "num_key_value_heads=8 intermediate_size=8192 intermediate_size_mlp=16384 num_local_experts=16",
            17.2,
        ),
    ],
)
def test_shared_keys_and_shared_experts_are_counted(fw, fields, billions):
    write_tree(fw.folder, {"config.json": json.dumps(dict(field.split("=") for field in fields.split()))})
    answer = fw.json(
        "mfu",
        "--model",
        "config.json",
        *["--seq-len", "1", "--tokens-per-second", "1e3", "--gpus", "1", "--peak-tflops", "600"],
    )
    assert answer["mfu"] * 100 == pytest.approx(billions, rel=0.005)
