"""The wait for data, from the durations in a training log. The logs are simulated."""

import datetime
import json

import pytest
from harness import START, finding_ids

WORK = 0.2


def steps(wait_of, count=240):
    """Gives each step's number, the time at which it ended, and its wait."""
    time = START
    for step in range(count):
        time += wait_of(step) + WORK
        yield step, time, wait_of(step)


def stamp(time, digits=23):
    return datetime.datetime.fromtimestamp(time, datetime.UTC).strftime("%Y-%m-%d %H:%M:%S,%f")[:digits]


def training_of(fw, lines):
    log = fw.folder / "train.log"
    log.write_text("\n".join([*lines, ""]))
    return fw.json("report", log)["training"]


FORMS = {
    "data_time": (
        "",
        lambda i, t, w: f"{stamp(t)} iter {i} loss: 2.1 time: {w + WORK:.4f} data_time: {w:.4f}",
    ),
    "no clock": (
        "",
        lambda i, t, w: f"Epoch: [0] [{i}/240] loss: 2.1 (2.2) time: {w + WORK:.4f} data: {w:.4f}",
    ),
    "apart": ("", lambda i, t, w: f"step {i} loss 2.1 data {w * 1e3:.0f}ms compute {WORK * 1e3:.0f}ms"),
    "step_time alone": ("", lambda i, t, w: f"{stamp(t)} step {i} loss 2.1 step_time {WORK}s"),
    "whole seconds": ("", lambda i, t, w: f"{stamp(t, 19)} step {i} loss 2.1 step_time {WORK}s"),
    "json": ("", lambda i, t, w: json.dumps({"step": i, "time": t, "loss": 2.1, "data_time": w})),
    "json gap": ("", lambda i, t, w: json.dumps({"step": i, "time": t, "step_seconds": WORK})),
    "MMEngine": ("", lambda i, t, w: json.dumps({"data_time": w, "time": w + WORK, "iter": i, "step": i})),
    "table": ("step,loss,timestamp,data_loading_ms", lambda i, t, w: f"{i},2.1,{t:.3f},{w * 1e3:.0f}"),
    "table gap": ("step,loss,timestamp_s,step_ms", lambda i, t, w: f"{i},2.1,{t:.3f},{WORK * 1e3}"),
    "no units": (
        "iter,timestamp,duration,gpu_util",
        lambda i, t, w: f"{i},{(t - START) * 1e6:.0f},200000,98",
    ),
}
GAPS = ["step_time alone", "whole seconds", "json gap", "table gap", "no units"]
WAITS = {"each step": lambda step: 0.3, "each fourth": lambda step: 1.2 * (step % 4 == 0)}


@pytest.mark.parametrize("waits", WAITS)
@pytest.mark.parametrize("form", FORMS)
def test_the_wait_is_read(fw, form, waits):
    header, line = FORMS[form]
    training = training_of(fw, [header, *(line(*step) for step in steps(WAITS[waits]))])
    told, other = ("between_steps", "data_wait") if form in GAPS else ("data_wait", "between_steps")
    assert (training[told], training[other]) == (pytest.approx(0.6, abs=0.04), None)


@pytest.mark.parametrize("form", GAPS)
def test_a_gap_that_may_be_a_checkpoint_is_not_blamed_on_the_loader(fw, form):
    header, line = FORMS[form]
    training_of(fw, [header, *(line(*step) for step in steps(lambda step: 3 * (step % 10 == 0)))])
    report = fw.json("report", fw.folder / "train.log")
    verdict = report["verdict"]
    assert (verdict["state"], verdict["cause"]) == ("starved", "unknown")
    assert "between steps" in verdict["headline"] and "data_wait" not in finding_ids(report)


@pytest.mark.parametrize("form", ["step_time alone", "json gap", "table gap", "data_time"])
def test_the_wait_is_taken_off_the_productive_time_once(fw, form):
    header, line = FORMS[form]
    training = training_of(fw, [header, *(line(*step) for step in steps(WAITS["each step"]))])
    assert training["productive_share"] == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(
    "pause_of", [lambda step: 0, lambda step: 20 * (step % 100 == 50)], ids=["none", "rare"]
)
@pytest.mark.parametrize("form", ["step_time alone", "whole seconds", "table gap"])
def test_a_timer_that_covers_the_usual_step_tells_of_no_wait(fw, form, pause_of):
    header, line = FORMS[form]
    assert training_of(fw, [header, *(line(*step) for step in steps(pause_of))])["between_steps"] is None


@pytest.mark.parametrize(("stall", "share"), [(0.2, 0.2), (0, 0)])
def test_lines_that_each_fall_on_a_stall_do_not_overstate_it(fw, stall, share):
    lines, waited = [], 0
    for step, time, wait in steps(lambda step: 30 if step == 0 else stall * (step % 4 == 0), 1001):
        waited += wait
        if step % 20 == 0:
            lines.append(
                f"Epoch: [0][{step:4}/1001]\tTime {wait + WORK:6.3f} ({(time - START) / (step + 1):6.3f})"
                f"\tData {wait:6.3f} ({waited / (step + 1):6.3f})\tLoss 2.1 (2.2)"
            )
    assert training_of(fw, lines)["data_wait"] == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize(
    "figures", ["data 1024", "time 12.5", "data: 3/8 time 0.2", "data 50% time 0.2", "batch/s 4.0"]
)
def test_other_figures_are_no_wait(fw, figures):
    lines = [f"{stamp(time)} step {step} loss 2.1 {figures}" for step, time, _ in steps(WAITS["each step"])]
    assert training_of(fw, lines)["data_wait"] is None


def test_a_duration_since_the_line_before_is_not_one_steps(fw):
    rows = [
        f"{step},2.1,{time:.3f},{100 * WORK}" for step, time, _ in steps(lambda _: 0, 2000) if step % 100 == 0
    ]
    assert training_of(fw, ["step,loss,timestamp,duration", *rows])["between_steps"] is None
