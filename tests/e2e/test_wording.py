"""The help and the report say what a newcomer needs, once."""

import re

from harness import one_line, write_metrics_log, write_tree

BUSY = {"gpu_utilization": 0.97, "gpu_power": 600, "gpu_sm_active": 0.85}


def test_the_help_groups_the_commands_by_who_uses_them(fw):
    groups = re.findall(r"^For (\w+)[^\n]*:\n((?:  .*\n)+)", fw("--help").stdout, re.MULTILINE)
    users = {name: who for who, lines in groups for name in re.findall(r"^  ([a-z]+) ", lines, re.MULTILINE)}
    assert list(users) == re.findall(r"^  ([a-z]+) ", fw("--help").stdout, re.MULTILINE)
    assert [users[name] for name in ("run", "plot", "agent", "digest")] == [
        "researchers",
        "researchers",
        "operators",
        "group",
    ]


def test_a_missing_operand_has_its_article(fw):
    assert "needs an ACTION" in fw("slurm", status=2).stderr
    assert "needs a PID" in fw("attach", status=2).stderr


def test_a_gap_in_all_readings_is_told_once_and_a_longer_one_by_name(fw):
    blank = dict.fromkeys(BUSY, "")
    samples = [[BUSY]] * 40 + [[blank]] * 30 + [[BUSY | {"gpu_sm_active": ""}]] * 30
    notes = fw.json("report", write_metrics_log(fw.folder / "log.csv", samples))["notes"]
    assert [re.sub(r"(\d)\d%", r"\1x%", note) for note in notes if "%" in note] == [
        "GPU readings cover 7x% of the time.",
        "Measured for only part of the time: SM activity (4x%).",
    ]


def test_a_cost_says_what_it_is_for_even_without_a_currency(fw):
    write_tree(fw.folder, {".config/flopwatch/config.toml": "prices.gpu_hour = 2"})
    said = one_line(fw("report", write_metrics_log(fw.folder / "log.csv", [[BUSY] * 3] * 360)).stdout)
    assert re.search(r"Its [23][.\d]* GPU-hours cost [56]\.\d\d, in the currency of the site's prices", said)


def test_a_signal_after_the_range_is_not_both_known_and_unknown(fw, driver):
    job = fw.start()
    fw.wait_for_samples("cpu_usage", 8)
    job.terminate()
    job.wait()
    start = fw.series("cpu_usage")[0]["points"][2][0]
    said = one_line(fw("report", "--end", start).stdout)
    assert "A signal ended it. Whether the job or the hardware was at fault is not known." in said
