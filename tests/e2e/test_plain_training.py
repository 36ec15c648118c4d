"""Steps from a loop's own prints, from bars and from metrics.csv."""

import pytest
from harness import BINARY, ROOT, finding_ids
from outputs import bar, clock, when

INPUTS = ROOT / "tests/e2e/inputs"


def report(fw, lines):
    (fw.folder / "train.log").write_text("".join(lines) + "\n", newline="")
    return fw.json("report", "train.log")


def figures(answer, keys=("steps", "last_step", "step_seconds", "loss")):
    return tuple(answer["training"][key] for key in keys)


@pytest.mark.parametrize(
    "line",
    [
        "epoch 0 step {} loss 1.5",
        "Iter {}/500 loss=1.5 lr=1e-4",
        "iteration: {}, train_loss: 1.5, val_loss: 9",
        "Epoch [1/5], Step [{}/600], Loss: 1.5000",
        "Epoch: [3][{:4}/5005]\tTime 0.3 (0.4)\tLoss 1.5000e+00 (2.1)",
        "Epoch(train) [1][{}/7330]  lr: 2e-3  eta: 1:02:03  loss_cls: 0.2  loss: 1.5",
        "[1, {:5}] loss: 1.500",
        "step {}: train loss 1.5, val loss 9",
        "| epoch 1 | batch 7 | global_step {} | train/loss 1.5 |",
        "{{'step': {}, 'loss': tensor(1.5, device='cuda:0')}}",
        "step={} loss scale 65536 avg loss = 1.5",
        "step {} best loss: inf, loss: 1.5",
        "Loss at step {}: 1.5",
        "Training loss (for one batch) at step {}: 1.5",
    ],
)
def test_common_spellings_need_no_pattern(fw, line):
    others = ["Validation step 3 loss 9\n", "Test: [0/196] Loss 9\n"]
    lines = [f"{when(2 * i)} - INFO - {line.format(i)}\n" for i in range(1, 41)]
    answer = report(fw, [*lines[:20], *others, *lines[20:], *others])
    assert (figures(answer), answer["findings"]) == ((40, 40, 2, 1.5), [])


@pytest.mark.parametrize(
    ("words", "tokens", "samples"),
    [
        ("loss 1.5 tokens/s 5000", 5000, None),
        ("loss 1.5 5,000 tok/s 12 ms", 5000, None),
        ("loss 1.5 12ms 5000 tok/s", 5000, None),
        ("/ 500 tok/s 5000 loss 1.5", 5000, None),
        ("loss 1.5 step_ms 2000 tok/s 5000", 5000, None),
        ("loss 1.5 acc1 75.2 img/s 900 mem(GB) 12.3 tok/s 5000", 5000, 900),
        ("loss 1.5 1.2 it/s 5000 tok/s 41% mfu", 5000, None),
        ("loss 1.5 it/s 1.2 tok/s 5000", 5000, None),
        ("| loss 1.5 | 2000 ms | 5.2k tok/s", 5200, None),
        ("loss: 1.5 dt: 2000ms tok/sec: 5.2k", 5200, None),
        ("| train_loss 1.5 | 5.2k tok/s", 5200, None),
        ("loss=1.5, tok/sec: 5000, lr 1e-4", 5000, None),
        ("loss 1.5 lr 1e-4 tokens_per_second 5000", 5000, None),
        ("loss: 1.5 throughput: 80.5 img/s (5000 tokens/s)", 5000, 80.5),
        ("loss 1.5 samples/s=80 val loss 9 tok/s 7", None, 80),
        ("loss 1.5 eval_samples_per_second 7 tokens/step 4096 tok/s nan", None, None),
    ],
)
def test_a_printed_rate_is_the_throughput(fw, words, tokens, samples):
    answer = report(fw, [f"{when(2 * i)} step {i} {words}\n" for i in range(1, 41)])
    assert figures(answer, ("loss", "tokens_per_second", "samples_per_second")) == (1.5, tokens, samples)


@pytest.mark.parametrize(
    ("form", "start"),
    [
        ("[%Y-%m-%d %H:%M:%S,250][train][INFO]", 1770000002.25),
        ("%Y/%m/%d %H:%M:%S", 1770000002),
        ("%Y-%m-%dT%H:%M:%S+01:00", 1770000002 - 3600),
        ("%Y-%m-%d %H:%M:%S CET", 1770000002 - 3600),
        ("%m/%d/%Y %H:%M:%S - INFO -", None),
        ("I%m%d %H:%M:%S.123456 140 train.py:12]", None),
        ("[%H:%M:%S]", None),
    ],
)
def test_a_loggers_time_stamp_times_the_steps(fw, form, start):
    answer = report(fw, [f"{when(2 * i, form)} step {i} loss 1.5\n" for i in range(1, 41)])
    assert (answer["training"]["step_seconds"], answer["job"]["start"]) == (2, start)


@pytest.mark.parametrize("seconds", [0.03, 0.4, 1.08, 1.6, 5.5])
def test_a_clock_of_whole_seconds_times_steps_of_any_length(fw, seconds):
    steps = range(1, int(300 / seconds))
    pause = [i * seconds + 60 * (i > len(steps) // 2) for i in range(len(steps) + 1)]
    prints = [f"{when(int(pause[i]))} step {i} loss 1.5\n" for i in steps]
    bars = [bar(i, 20000, pause[i], "Epoch 0: ", rate="99.00it/s") for i in steps]
    for lines in (prints, bars):
        assert report(fw, lines)["training"]["step_seconds"] == pytest.approx(seconds, rel=0.025)


def test_one_print_of_nan_is_enough(fw):
    assert finding_ids(report(fw, ["epoch 0 step 12 loss nan"])) == ["loss_nan"]
    answer = report(
        fw, [*[f"Epoch {i}/9, Loss: 0.5\n" for i in range(1, 5)], "Loss is nan, stopping training"]
    )
    assert (finding_ids(answer), answer["training"]["nan_step"]) == (["loss_nan"], 4)


def test_a_bars_count_and_clock_outrank_its_rate(fw):
    assert fw.json("report", INPUTS / "bar-rate-believed.log.gz")["training"]["step_seconds"] == 2


def test_bars_without_a_total(fw):
    assert figures(fw.json("report", INPUTS / "bar-without-total.log.gz")) == (100, 125, 2, 1.9)
    assert figures(report(fw, [f"\r{i}it [{clock(2 * i)},  2.00s/it, loss=1.9]" for i in range(31)])) == (
        30,
        30,
        2,
        1.9,
    )


@pytest.mark.parametrize(("epochs", "batches"), [(100, 20), (5, 20), (20, 20)])
@pytest.mark.parametrize(("outer", "inner"), [("Epochs: ", ""), ("Epoch: ", "Batch: "), ("", "Training: ")])
@pytest.mark.parametrize("first", [0, 1])
def test_of_nested_bars_the_inner_counts_the_steps(fw, epochs, batches, outer, inner, first):
    lines = [bar(0, epochs, 0, outer) + "\n"] * (first == 0)
    for epoch in range(1, 5):
        lines += [bar(i, batches, 2 * i, inner) + "\x1b[A\n" for i in range(first, batches + 1)]
        lines.append(bar(epoch, epochs, 2 * batches * epoch, outer, ", loss=0.7") + "\n")
    assert figures(report(fw, lines))[:3] == (4 * batches, batches, 2)


def test_the_bars_of_data_and_evaluation_are_not_the_steps(fw):
    lines = [bar(i, 5000, i / 100) for i in range(0, 5001, 1000)]
    for i in range(41):
        lines.append(bar(i, 40, 2 * i) + ("\r{'loss': 1.5}\n" if i % 15 == 14 else ""))
        lines += [bar(j, 90, j / 10) + "\n" for j in range(0, 91, 10) if i % 10 == 0]
    assert figures(report(fw, lines)) == (40, 40, 2, 1.5)


def test_a_bar_gives_the_clock_and_a_print_the_loss(fw):
    lines = [bar(i, 40, 2 * i) + (f"\rstep {i} loss 1.5\n" if i % 10 == 0 else "") for i in range(41)]
    assert figures(report(fw, lines)) == (40, 40, 2, 1.5)


def test_prints_are_the_steps_under_a_bar_of_epochs_or_after_one_of_data(fw):
    prints = [f"{when(2 * i)} step {i} loss 1.5\n" for i in range(1, 41)]
    for before in ([bar(0, 3, 0, "Epoch: ")], [bar(i, 9, i) for i in range(10)]):
        assert figures(report(fw, [*before, "\n", *prints])) == (40, 40, 2, 1.5)


def test_a_lasting_nan_gradient_norm_is_divergence(fw):
    answer = fw.json("report", INPUTS / "diverged-without-nan-loss.log.gz")
    (finding,) = answer["findings"]
    assert (finding["id"], finding["severity"], answer["training"]["nan_step"]) == (
        "loss_nan",
        "critical",
        20,
    )
    assert "gradient norm" in finding["message"] and answer["training"]["loss"] is None
    line = " iteration {}/ 99 | elapsed time per iteration (ms): 5 | {} |\n"
    lines = [
        line.format(i, "lm loss: 2 | grad norm: 1" if i < 40 else "grad norm: nan") for i in range(1, 45)
    ]
    assert report(fw, lines)["training"]["nan_step"] == 40


@pytest.mark.parametrize("overflows", [{30}, {60}, range(1, 15), {20, 40, 59, 60}])
def test_the_overflows_of_fp16_are_not(fw, overflows):
    lines = [f"step {i} loss 2.1 grad_norm {'inf' if i in overflows else 1.3}\n" for i in range(1, 61)]
    assert report(fw, lines)["findings"] == report(fw, lines[:10])["findings"] == []


METRICS = """epoch,lr-Adam,step,train_loss_epoch,train_loss_step,val_loss
,0.001,49,,,
0,,49,,2.5,
0,,99,,2.25,
0,,119,,,9.5
0,,119,2.4,,
1,,149,,{},
"""


def test_lightnings_metrics_csv_however_it_was_saved(fw):
    clean = METRICS.format(1.5)
    for text in (
        clean,
        clean.replace(",", ";").replace(".", ","),
        clean.replace(",", "\t").replace("\n", "\r\n"),
    ):
        answer = report(fw, text)
        assert (figures(answer), answer["training"]["producer"], answer["losses"]) == (
            (3, 149, None, 1.5),
            "Lightning",
            {},
        )
    assert report(fw, METRICS.format("nan"))["training"]["nan_step"] == 149


def test_a_line_after_the_loop_does_not_date_its_steps(fw):
    script = 'for i in $(seq 20); do echo "step $i loss 1"; sleep 0.105; done; sleep 0.6; echo done'
    with (fw.folder / "output").open("w") as output:
        assert fw.spawn([BINARY, "run", "-q", "--", "sh", "-c", script], stdout=output).wait(60) == 0
    steps, _, seconds, _ = figures(fw.json("report"))
    assert steps == 20 and 0.09 < seconds < 0.3


def test_of_bars_that_take_turns_the_one_that_takes_longer_trains(fw):
    epoch = [*(bar(i, 50, 2 * i) for i in range(51)), "\n", *(bar(i, 200, i / 10) for i in range(201)), "\n"]
    assert figures(report(fw, epoch * 3))[1:3] == (50, 2)


@pytest.mark.parametrize(
    ("training", "other"), [("step", "batch"), ("step", "- test - INFO - step"), ("batch", "INFO:test:step")]
)
def test_another_loops_prints_count_only_when_they_are_alone(fw, training, other):
    steps = [f"{when(2 * i)} {training} {i} loss 1.5\n" for i in range(1, 41)]
    others = [f"{when(80 + i)} {other} {i} loss 3.5\n" for i in range(1, 91)]
    assert figures(report(fw, [*steps, "Running validation\n", *others])) == (40, 40, 2, 1.5)
    assert figures(report(fw, others)) == (90, 90, 1, 3.5)


def test_a_forecast_is_not_the_lines_time(fw):
    lines = [f"step {i} loss 1.5 eta {when(9000 + i)}" for i in range(1, 41)]
    assert figures(report(fw, "\n".join(lines)))[2] is None
    assert figures(report(fw, [f"{line} now {when(2 * i)}\n" for i, line in enumerate(lines)]))[2] == 2


@pytest.mark.parametrize(
    "line", ["Train Epoch: 1 [{}/60000 (1%)]\tLoss: 0.9", "Epoch 1 loss: 0.9 [{:5}/60000]"]
)
@pytest.mark.parametrize(("stride", "rate"), [(640, 128), (10, None)])
def test_a_count_of_samples_gives_their_rate(fw, line, stride, rate):
    answer = report(fw, [f"{when(5 * i)} {line.format(stride * i)}\n" for i in range(40)])
    assert figures(answer, ("samples_per_second", "step_seconds")) == (rate, None)


def test_steps_in_thousands(fw):
    lines = [f"{when(200 * i)} step {i / 10}k loss 1.5\n" for i in range(1, 41)]
    assert figures(report(fw, lines)) == (40, 4000, 2, 1.5)


@pytest.mark.parametrize("starts", [(0, 5000), (5000, 0), (0, 20), (0, 2000, 9000)])
def test_of_runs_that_share_a_log_one_is_followed(fw, starts):
    lines = [
        f"{when(4 * i + run)} step {start + i} loss 1.5\n"
        for i in range(1, 61)
        for run, start in enumerate(starts)
    ]
    assert figures(report(fw, lines))[1:3] == (60, 4)


def test_a_gpu_log_with_a_loss_gives_both(fw):
    rows = [f"{when(2 * i)},{i},{1.5 if i < 30 else 'nan'},90,300\n" for i in range(1, 41)]
    answer = report(fw, ["timestamp,step,loss,gpu_util,power_w\n", *rows])
    assert figures(answer, ("steps", "step_seconds", "nan_step")) == (40, 2, 30)
    assert len(answer["gpus"]) == 1 and not any("not read" in note for note in answer["notes"])


def test_epochs_are_not_called_steps(fw):
    answer = report(fw, [f"{when(60 * i)} epoch {i} loss 1.5\n" for i in range(1, 9)])
    assert "8 epochs logged · 60 s an epoch" in answer["brief"]["workload"][0]["text"]


def test_a_bar_has_no_loss_before_its_first_step(fw):
    lines = [bar(i, 50, 2 * i, "Epoch 0: ", f", loss={1.5 if i else 'nan'}, v_num=0") for i in range(51)]
    assert report(fw, lines)["findings"] == []


@pytest.mark.parametrize(("last", "expected"), [("0", (40, 1.25)), ("0.", (40, 1.25)), ("0.75", (41, 0.75))])
def test_a_cut_number_is_not_the_last_loss(fw, last, expected):
    lines = [f"step {i} loss 1.25\n" for i in range(1, 41)]
    (fw.folder / "cut.log").write_text("".join(lines) + f"step 41 loss {last}")
    assert figures(fw.json("report", "cut.log"), ("last_step", "loss")) == expected


def test_a_rate_that_is_printed_beside_a_bar_is_kept(fw):
    lines = [f"{bar(i, 400, 2 * i)}\nstep {i} loss 1.5 80 img/s\n" for i in range(1, 41)]
    assert figures(report(fw, lines), ("producer", "samples_per_second")) == ("tqdm", 80)
