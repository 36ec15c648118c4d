"""A job's own output: many programs in one file, under launchers' prefixes, and how it ends."""

import os
import random
import shutil
import subprocess

import outputs
import pytest
from harness import CAPTURES, ROOT, START, finding_ids, means, needs, one_line, with_captures
from outputs import CHATTER, PREFIXES, interleaved, smi_box, under, when

INPUTS = ROOT / "tests/e2e/inputs"


def report(fw, text, *words):
    (fw.folder / "job.out").write_text("".join(text), newline="")
    return fw.json("report", "job.out", *words)


def pace(answer):
    return answer["training"]["steps"], answer["training"]["step_seconds"]


def busy(answer):
    return {(gpu["node"], gpu["gpu"]): round(means(gpu)["gpu_utilization"], 2) for gpu in answer["gpus"]}


@pytest.mark.parametrize("name", ["job-output-with-tables.out", "job-output-with-csv.out"])
def test_steps_and_the_gpu_come_from_one_file_on_one_clock(fw, name):
    answer = fw.json("report", INPUTS / f"{name}.gz")
    assert (pace(answer), busy(answer), answer["losses"]) == ((600, 2), {(None, "0"): 0.35}, {})
    assert answer["job"]["duration_seconds"] == 1198 and answer["job"]["end"] == 1798539600


def test_a_table_at_the_top_does_not_judge_a_run_that_ran_out_of_memory(fw):
    answer = fw.json("report", INPUTS / "job-output-out-of-memory.out.gz")
    assert (pace(answer), answer["gpus"], answer["verdict"]["state"]) == ((600, 2), [], "unknown")
    assert finding_ids(answer) == ["gpu_out_of_memory"]
    assert (
        "after step 600" in answer["findings"][0]["message"] and "nvidia-smi at line 5" in answer["notes"][0]
    )


def test_slurms_time_limit_is_told(fw):
    answer = fw.json("report", INPUTS / "job-output-time-limit.out.gz")
    assert (pace(answer), finding_ids(answer)) == ((600, 2), ["time_limit"])


def test_nccl_tests_under_mpiruns_tags(fw):
    (test,) = fw.json("report", INPUTS / "nccl-tests-with-tags.log.gz")["collectives"]
    assert (test["bus_bandwidth"], test["ranks"]) == (30e9, 4)


def test_a_watchdog_glued_to_a_bar_is_heard(fw):
    (finding,) = fw.json("report", INPUTS / "watchdog-glued-to-bar.log.gz")["findings"]
    assert "stopped 4 ranks" in finding["message"] and finding["ranks"] == []


def gpu_figures(index):
    def figures(answer):
        (gpu,) = [gpu for gpu in answer["gpus"] if gpu["gpu"] == index]
        return {key: (each["min"], each["max"], each["last"]) for key, each in gpu["metrics"].items()}

    return figures


def step_figures(answer):
    return [answer["training"][key] for key in ("producer", "steps", "last_step", "step_seconds", "loss")]


def events_of(*kinds):
    return lambda answer: [
        (event["kind"], event["code"]) for event in answer["events"] if event["kind"] in kinds
    ]


# Each with what it alone speaks of. Two that would speak of the same are never mixed.
KINDS = [
    {
        outputs.smi_boxes: gpu_figures("0"),
        outputs.smi_query: gpu_figures("0"),
        outputs.tegrastats: gpu_figures("0"),
    },
    {outputs.smi_csv: gpu_figures("1")},
    {outputs.dmon: gpu_figures("2")},
    {outputs.gpustat: gpu_figures("3")},
    {outputs.dcgm_pages: gpu_figures("4")},
    {outputs.amd_json: gpu_figures("5")},
    {outputs.server_pages: lambda answer: (answer["inference"]["tokens"], answer["inference"]["running"])},
    {outputs.kernel: events_of("xid")},
    dict.fromkeys([outputs.megatron, outputs.plain_prints], step_figures)
    | dict.fromkeys([outputs.hugging_face, outputs.lightning], step_figures),
    {outputs.nccl_tests: lambda answer: answer["collectives"]},
    {outputs.nccl_debug: lambda answer: answer["nccl"]},
    {outputs.hpl: lambda answer: [each for each in answer["benchmarks"] if each["kind"] == "hpl"]},
    {outputs.time_limit: events_of("time_limit")},
]


@pytest.mark.parametrize("launcher", PREFIXES)
def test_any_outputs_interleaved_under_any_prefix_give_what_each_gives_alone(fw, launcher):
    chance, alone = random.Random(launcher), {}
    for _ in range(int(os.environ.get("ROUNDS", "20"))):
        chosen = dict(
            chance.choice(list(kind.items())) for kind in chance.sample(KINDS, chance.choice([2, 3]))
        )
        for write, figures in chosen.items():
            if write not in alone:
                alone[write] = figures(report(fw, write()))
                assert alone[write]
        text = interleaved(chance, *[write() for write in chosen], chance.sample(CHATTER, len(CHATTER)))
        mixed = report(fw, under(launcher, text, chance.randrange(4)))
        names = [write.__name__ for write in chosen]
        assert [figures(mixed) for figures in chosen.values()] == [alone[write] for write in chosen], names
        assert mixed["losses"] == {}, names


@pytest.mark.parametrize(
    "launcher", [name for name in PREFIXES if name not in ("none", "kubectl, times alone")]
)
def test_a_prefix_tells_ranks_and_machines_apart(fw, launcher):
    texts = [
        under(launcher, "".join(smi_box(i, 20 + 60 * rank) for i in range(5)), rank).splitlines(True)
        for rank in (0, 1)
    ]
    answer = report(fw, [line for pair in zip(*texts, strict=True) for line in pair])
    assert sorted(busy(answer).values()) == [0.2, 0.8] and len({node for node, _ in busy(answer)}) == 2


@pytest.mark.parametrize(
    "launcher", ["mpirun", "mpirun 5", "srun", "torchrun", "pytorch", "srun and torchrun"]
)
def test_a_prefix_gives_the_rank(fw, launcher):
    lines = [
        under(launcher, f'{{"step": {i}, "step_seconds": 2, "tokens": 100}}', rank)
        for i in range(9)
        for rank in (0, 3)
    ]
    training = report(fw, lines)["training"]
    assert ([int(rank["rank"]) for rank in training["ranks"]], training["tokens_per_second"]) == ([0, 3], 100)


def test_ranks_whose_buffers_overtake_one_another_count_each_step_once(fw):
    lines = [f"{when(2 * i)} step {i % 40} loss {{}}" for i in range(80)]
    blocks = [
        under(
            "srun",
            "\n".join(lines[start : start + 25]).format(*["nan" if rank == 1 and start > 49 else 2] * 25),
            rank,
        )
        for start in range(0, 80, 25)
        for rank in (0, 1, 2)
    ]
    answer = report(fw, blocks)
    assert (pace(answer), answer["findings"][0]["severity"]) == ((80, 2), "critical")


@pytest.mark.parametrize("prefix", ["", "[rank{0}]:", "[1,{0}]<stderr>:"])
def test_messages_glued_to_one_another_are_all_found(fw, prefix):
    line = prefix + (
        "[E ProcessGroupNCCL.cpp:458] [Rank {0}] Watchdog caught collective operation timeout: "
        "WorkNCCL(SeqNum=9, "
        "OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600412 milliseconds before timing out."
    )
    (finding,) = report(fw, [line.format(rank) for rank in (3, 0, 1)])["findings"]
    assert "stopped 3 ranks" in finding["message"] and finding["ranks"] == [2]


def test_real_mpirun_tags_each_piece_of_a_line(fw):
    needs(shutil.which("mpirun.openmpi"), "Open MPI")
    (fw.folder / "tests").write_text("".join(outputs.nccl_tests()))
    script = (
        "[ $OMPI_COMM_WORLD_RANK = 0 ] || exit 0; head -6 tests; "
        "sed -n 7p tests | cut -c-40 | tr -d '\\n'; sleep 0.2; sed -n 7p tests | cut -c41-; tail -1 tests"
    )
    mpirun = ["mpirun.openmpi", "--oversubscribe", "-np", "2", "--tag-output"] + ["--allow-run-as-root"] * (
        os.geteuid() == 0
    )
    if ") 4." in subprocess.run([mpirun[0], "--version"], capture_output=True, text=True).stdout:
        mpirun += ["--mca", "oob_tcp_if_include", "lo"]
    tagged = fw.spawn([*mpirun, "sh", "-c", script], stdout=subprocess.PIPE).communicate()[0]
    assert "<stdout>:" in tagged
    assert report(fw, tagged)["collectives"] == fw.json("report", "tests")["collectives"]


def test_tables_around_or_between_runs_say_nothing_of_them(fw):
    idle = [smi_box(1000 * i, 0, 0) for i in range(5)]
    for text in (
        [idle[0], *outputs.lightning(), "\n", idle[1]],
        [box + "".join(outputs.lightning()) + "\n" for box in idle],
    ):
        answer = report(fw, text)
        assert (answer["gpus"], answer["training"]["step_seconds"]) == ([], 2)
    unknown = report(fw, [idle[0], *[f"residual of sweep {i} is small\n" for i in range(50)]])
    assert (unknown["gpus"], unknown["verdict"]["state"]) == ([], "unknown")
    assert report(fw, ["My machine\n", idle[0], "Thanks\n"])["verdict"]["state"] == "idle"


def test_two_tools_that_read_one_gpu_give_one_gpu(fw):
    rows = [row.replace(", 1, ", ", 0, ") for row in outputs.smi_csv(step=2)]
    answer = report(fw, interleaved(random.Random(1), rows, outputs.smi_boxes()))
    (gpu,) = answer["gpus"]
    assert (gpu["name"], gpu["metrics"]["gpu_utilization"]["min"], means(gpu)["gpu_power"]) == (
        "NVIDIA A100-SXM4-80GB",
        0.5,
        130,
    )


def test_steps_without_dates_are_placed_where_they_stand_among_the_readings(fw):
    header, *rows = outputs.smi_csv(step=2)
    bars = [outputs.bar(i, 20, 2 * i, "Epoch 0: ") + rows[10 + i] for i in range(21)]
    report(fw, [header, *rows[:10], *bars, *rows[31:]])
    exported = fw("export", "job.out", "-m", "train_step").stdout.splitlines()
    assert float(exported[-1].split(",")[0]) == START + 60


def test_rows_that_need_a_flag_are_named_and_the_steps_are_kept(fw):
    text = interleaved(random.Random(2), outputs.smi_csv()[1:], outputs.plain_prints(), CHATTER)
    answer = report(fw, text)
    assert (pace(answer), answer["losses"]) == ((60, 2), {"unread_line": 13}) and "--columns" in " ".join(
        answer["notes"]
    )
    assert len(report(fw, text, "--columns", "timestamp,index,utilization.gpu,memory.used")["gpus"]) == 1


def test_a_torn_row_among_other_output_is_damage_and_the_chatter_is_not(fw):
    rows = outputs.smi_csv()
    rows[5] = rows[5][:31] + "\n"
    assert report(fw, interleaved(random.Random(3), rows, outputs.plain_prints(), CHATTER))["losses"] == {
        "damaged_line": 1
    }


SLURM = "slurmstepd: error: *** {} ON n0 CANCELLED AT 2026-02-02T02:42:00{} ***\n"
ENDINGS = [
    (outputs.traceback(), "exception", "after step 59, at train.py:88: ValueError: the batch is empty."),
    (outputs.traceback("KeyboardInterrupt"), "interrupted", "KeyboardInterrupt"),
    (outputs.traceback("RuntimeError: CUDA error: device-side assert triggered"), "cuda_error", "assert"),
    (outputs.traceback("OSError: [Errno 28] No space left on device"), "disk_full", "No space"),
    (
        outputs.traceback("RuntimeError: Bus error. The workers are out of shared memory."),
        "shared_memory",
        "Bus",
    ),
    (outputs.traceback("ValueError: bad --password hunter2hunter2"), "exception", "--password ***"),
    (
        [
            under("pytorch", outputs.traceback("RuntimeError: Connection closed by peer")[0], 0),
            under(
                "pytorch", outputs.traceback("torch.OutOfMemoryError: CUDA out of memory. Tried 2 GiB.")[0], 3
            ),
            *outputs.traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: "),
            SLURM.format("STEP 42.0", ""),
        ],
        "gpu_out_of_memory",
        "in rank 3",
    ),
    (["/var/spool/job42/slurm_script: line 12:  4711 Killed    python train.py\n"], "signal", "Killed"),
    (["srun: error: n0: task 3: Segmentation fault (core dumped)\n"], "signal", "Segmentation fault"),
    ([SLURM.format("JOB 42", "")], "cancelled", "at 02:42:00"),
    (
        [SLURM.format(what, " DUE TO PREEMPTION") for what in ("STEP 42.0", "JOB 42")],
        "preempted",
        "02:42:00.",
    ),
    (
        [SLURM.format("JOB 42", " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS")],
        "node_failure",
        "a node failed",
    ),
    (
        ["slurmstepd: error: Detected 1 oom_kill event in StepId=42.0. Some tasks have been OOM Killed.\n"],
        "oom_kill",
        "Slurm",
    ),
    (["=>> PBS: job killed: walltime 86419 exceeded limit 86400\n"], "time_limit", "PBS"),
]


@pytest.mark.parametrize(("last", "kind", "words"), ENDINGS, ids=[kind for _, kind, _ in ENDINGS])
def test_how_a_job_ended(fw, last, kind, words):
    (finding,) = report(fw, [*outputs.plain_prints(), *last])["findings"]
    assert finding["id"] == kind and words in finding["message"]
    fw("guide", kind)


def test_an_error_that_the_program_outlived_is_not_its_end(fw):
    steps = outputs.plain_prints()
    caught = outputs.traceback("torch.OutOfMemoryError: CUDA out of memory.")
    at_exit = ["Exception ignored in: <function Pool.__del__>\n", *outputs.traceback()]
    assert (
        report(fw, [*steps[:30], *caught, *steps[30:], "Warning: CUDA out of memory is near\n", *at_exit])[
            "findings"
        ]
        == []
    )


CAUGHT = (
    'Traceback (most recent call last):\n  File "t.py", line 3, in main\n    send()\nOSError: timed out\n'
)
CRASH = outputs.traceback()[0]
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
KILLED = "job.sh: line 20: 41234 Killed                  {}\n"
LAST_WORDS = (
    "wandb: Waiting for W&B process to finish... (failed 1).\nwandb: Synced 5 files successfully\n"
    "[INFO] [launch.py:347:main] Process 12 exits successfully.\n"
    "Job ID: 42\nCluster: a\nState: COMPLETED\nNodes: 1\nCores per node: 8\nMemory Utilized: 2 GB\n"
)
AFTER_AN_ERROR = {
    "closing line": (CAUGHT + "2026-03-11 10:03:23,000 - INFO - Training complete.\n", None),
    "best trial": (CAUGHT + "Best trial: 3 value 0.91\n", None),
    "retry": (OOM + "retrying with batch size 8\nfinished\n", None),
    "ordinary output": (CAUGHT + "".join(f"wrote shard {name}\n" for name in "abcde"), None),
    "logging": ("--- Logging error ---\n" + CAUGHT, None),
    "logging, chained": (f"--- Logging error ---\n{CAUGHT}\nDuring handling\n\n{CAUGHT}Call stack:\n", None),
    "monitor": (KILLED.format("nvidia-smi --query-gpu=timestamp --format=csv -l 1 > gpu.csv"), None),
    "quoted": ("sample: Q: I get RuntimeError: CUDA out of memory. What now?\n", None),
    "thread": ("Exception in thread Thread-3:\n" + CAUGHT, "warning"),
    "script goes on": (CRASH + "done\n", "warning"),
    "thread, then crash": ("Exception in thread Thread-3:\n" + CAUGHT + CRASH, "critical"),
    "caught, then crash": (OOM + "finished\n" + CRASH, "critical"),
    "logging, then crash": (f"--- Logging error ---\n{CAUGHT}Call stack:\n{CRASH}", "critical"),
    "last words": (CAUGHT + LAST_WORDS, "critical"),
    "another writer": (CAUGHT + "[rank1]: done\n", "critical"),
    "stamped": ("2026-03-11 10:03:21,000 - train - ERROR - " + OOM, "critical"),
    "no monitor": (KILLED.format("python train.py --log tensorboard"), "critical"),
}


@pytest.mark.parametrize("launcher", ["none", "srun"])
@pytest.mark.parametrize("case", AFTER_AN_ERROR)
def test_what_surrounds_an_error_tells_whether_it_was_the_end(fw, case, launcher):
    last, severity = AFTER_AN_ERROR[case]
    findings = report(fw, under(launcher, "".join(outputs.plain_prints()) + last, 1))["findings"]
    assert [(each["severity"], "ends in an error" in each["message"]) for each in findings] == (
        [(severity, severity == "critical")] if severity else []
    )


def test_a_running_job_that_outlives_an_error_is_not_warned(fw):
    (fw.folder / "job.out").write_text("".join(outputs.plain_prints()) + CAUGHT + "done\n")
    fw("run", "--capture", "--", "cat", "job.out")
    assert fw.json("report")["findings"] == []


@pytest.mark.parametrize("level", ["INFO: ", "INFO:root:", "[INFO] "])
def test_a_table_that_went_through_a_logger_reads_the_same(fw, level):
    rows = outputs.smi_csv()
    assert report(fw, [level + row for row in rows])["gpus"] == report(fw, rows)["gpus"] != []


@pytest.mark.parametrize(("status", "severity"), [(1, "critical"), (0, "warning")])
def test_a_running_job_is_read_as_its_file_is(fw, status, severity):
    last = outputs.traceback("torch.OutOfMemoryError: CUDA out of memory.")
    text = under(
        "srun",
        interleaved(random.Random(4), outputs.plain_prints(), outputs.nccl_tests(), CHATTER) + last[0],
        2,
    )
    saved = report(fw, text)
    told = fw("run", "--capture", "--", "sh", "-c", f"cat job.out; exit {status}", status=status).stderr
    live = fw.json("report")
    assert (step_figures(live)[:4], live["collectives"]) == (step_figures(saved)[:4], saved["collectives"])
    assert [(each["id"], each["severity"]) for each in live["findings"]] == [("gpu_out_of_memory", severity)]
    assert (
        "task 2 ran out of GPU memory at a/train.py:88" if status else "in task 2, at train.py:88"
    ) in one_line(told)


@with_captures
def test_real_gpustat_tegrastats_and_pmon(fw):
    field = CAPTURES / "telemetry/field"
    stat = fw.json("report", field / "gpustat.txt")
    (gpu,) = stat["gpus"]
    assert (gpu["name"], gpu["metrics"]["gpu_utilization"]["last"], means(gpu)["gpu_memory_used"]) == (
        "NVIDIA GeForce RTX 2070 SUPER",
        0.67,
        3712 << 20,
    )
    assert (stat["job"]["duration_seconds"], stat["losses"]) == (17 * 60 + 1, {})
    jetson = fw.json("report", field / "tegrastats.log")
    (gpu,) = jetson["gpus"]
    assert (jetson["job"]["start"], jetson["job"]["duration_seconds"]) == (1759349155, 105)
    assert (gpu["metrics"]["gpu_utilization"]["max"], gpu["metrics"]["gpu_temperature"]["last"]) == (0.99, 53)
    assert "gpu_power" not in gpu["metrics"] and jetson["nodes"][0]["metrics"]["node_power"]["last"] == 13.751
    assert "nvidia-smi pmon" in fw("report", field / "pmon.txt", status=1).stderr


def test_gpustat_with_all_its_figures_a_lost_gpu_and_as_json(fw):
    text = [
        f"n0    {when(i, '%a %b %d %H:%M:%S %Y')}  550.54\n"
        "[0] Tesla T4 | 60°C,  30 %,  68 % (E:   1 %  D:   2 %),   50 /  70 W "
        "|  3712 / 15360 MB | a:python/12(3709M)\n"
        "[1] ((GPU is lost)) |  ?°C,   ? % |     ? /     ? MB |\n"
        for i in range(5)
    ]
    answer = report(fw, text)
    figures = means(answer["gpus"][0])
    assert [
        round(figures[f"gpu_{key}"], 2) for key in ("utilization", "power", "power_limit", "temperature")
    ] == [0.68, 50, 70, 60]
    assert "gpu_lost" in finding_ids(answer)
    record = '{"hostname": "n0", "query_time": "%s", "gpus": [{"index": 0, "utilization.gpu": 68}]}\n'
    assert busy(report(fw, [record % when(i, "%Y-%m-%dT%H:%M:%S.123456") for i in range(5)])) == {
        (None, "0"): 0.68
    }


def test_tegrastats_that_samples_faster_than_its_clock_or_has_none(fw):
    line = "RAM 2000/8000MB (lfb 2x4MB) CPU [40%@1189,off] GR3D_FREQ {}%@921 GPU@38C POM_5V_GPU 1500/1400\n"
    fast = report(fw, [when(i // 4, "%m-%d-%Y %H:%M:%S ") + line.format(i % 4 * 20) for i in range(400)])
    assert (busy(fast), means(fast["gpus"][0])["gpu_power"]) == ({(None, "0"): 0.3}, 1.5)
    assert report(fw, [line.format(50)] * 11, "--interval", "1s")["job"]["duration_seconds"] == 10
    assert "--interval" in fw("report", "job.out", status=1).stderr


@pytest.mark.parametrize(
    "write", [outputs.gpustat, outputs.tegrastats, outputs.plain_prints, outputs.lightning]
)
def test_a_file_reads_the_same_as_windows_saves_it(fw, write):
    text = "".join(write()) + "\n"
    clean = report(fw, text)
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (fw.folder / "job.out").write_bytes(text.replace("\n", "\r\n").encode(encoding, "replace"))
        assert fw.json("report", "job.out") == clean, encoding


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#!/bin/bash\n#SBATCH --gpus 4\npython train.py\n", "a script"),
        ("GPU 0: NVIDIA A100 (UUID: GPU-a)\n", "nvidia-smi -L"),
        ("the loss fell to 0.3\nthe loss fell to 0.2\n", "training.patterns"),
        ("\x01\x02\x03\x04 binary\n", "binary data"),
        ("Loading module cuda/12.4\nJob 4242 on gpu017\nDone\n", "line 1: 'Loading module"),
    ],
)
def test_an_unknown_file_is_named_and_no_useless_flag_is_advised(fw, text, words):
    (fw.folder / "job.out").write_text(text)
    error = one_line(fw("report", "job.out", status=1).stderr)
    assert words in error and "--columns" not in error


def test_kernel_logs_gathered_by_pdsh_name_their_nodes(fw):
    answer = report(fw, [under("pdsh", line, rank) for line in outputs.kernel() for rank in (1, 2)])
    assert "gpu01:0000:9b:00.0 and gpu02:0000:9b:00.0" in answer["findings"][0]["message"]
