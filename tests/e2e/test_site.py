"""A site's columns and notes."""

import re

import pytest
from harness import ROOT, SAMPLE_LOG, one_line, write_metrics_log, write_tree

GPU = {"utilization.gpu": 90, "sm_active": 0.5, "power.draw": 300}


@pytest.fixture
def log(fw):
    return write_metrics_log(
        fw.folder / "gpu.csv", [[GPU, {**GPU, "power.draw": 100 + 200 * (i % 2)}] for i in range(40)]
    )


def configure(fw, text):
    write_tree(fw.folder, {".config/flopwatch/config.toml": text})


def column(name, metric, more=""):
    return f'[[report.columns]]\nname = "{name}"\nmetric = "{metric}"\n{more}\n'


def note(condition, text, style="normal"):
    return f"[[report.notes]]\ncondition = '{condition}'\ntext = '{text}'\nstyle = '{style}'\n"


def test_the_default_is_two_tables(fw, driver):
    driver.set(*(f"gpm{number}=10" for number in (3, 4, 11, 12, 13, 20, 21, 60, 61)))
    fw.record()
    headings = [one_line(line) for line in fw("report").stdout.splitlines() if line.startswith("  Node ")]
    assert headings[1:] == [
        "Node GPU SM OCC TC INT FP16 Max FP32 Avg FP64 Max DRAM BW Power Temp",
        "Node GPU PCIe Recv PCIe Sent NVLink Recv NVLink Sent",
    ]


def test_fewer_than_four_columns_make_lines_with_meters_for_percentages(fw, log):
    configure(
        fw,
        column(
            "S",
            "gpu_sm_active",
            'long_name = "Chip in use"\noverall = true\ndocs_url = "https://example.org/sm"',
        )
        + column("P", "gpu_power", 'statistic = "min"\noverall = true'),
    )
    text = fw("report", log).stdout
    assert re.search(r"Chip in use\n    GPU 0  █{10}░{10} 50%\n", text) and re.search(
        r"Chip in use +█{10}", text
    )
    assert "Power, min\n    GPU 0  300 W\n    GPU 1  100 W\n" in text
    assert "Power, min 100 W" in one_line(text) and "S: Chip in use https://example.org/sm" in text


def test_four_make_a_table_and_stored_ones_follow_the_settings(fw, log):
    fw("import", log)
    assert fw.jobs()[0]["columns"] == {}
    configure(
        fw,
        "".join(
            column(name, "gpu_power", f'statistic = "{name}"\nstore = true')
            for name in ("min", "mean", "max", "stddev")
        )
        + column("hidden", "gpu_sm_active", "per_gpu = false"),
    )
    assert "GPU min mean max stddev 0 300 W 300 W 300 W 0 W 1 100 W 200 W 300 W 100 W" in one_line(
        fw("report").stdout
    )
    assert fw.jobs()[0]["columns"] == pytest.approx(
        {"min": 100, "mean": 250, "max": 300, "stddev": 7500**0.5}
    )


def test_a_missing_metric_silences_only_its_own_note(fw, log):
    configure(
        fw,
        note("gpu_tensor_active.mean < 0.1 or true", "never")
        + note("not (memory_usage.max > 1)", "never")
        + note("true", "It was {gpu_temperature.max}")
        + note("gpu_power.max > 1000", "never")
        + note(
            'job.gpus == 2 and starts_with(job.name, "gp")', "{job.name} reached {gpu_power.max}", "bold-red"
        ),
    )
    assert fw.json("report", log)["site_notes"] == [{"text": "gpu reached 300 W", "style": "bold-red"}]
    write_tree(fw.folder, {"c.toml": 'color = "always"'})
    assert "\x1b[1;31mgpu reached 300 W" in fw("report", log, "--config", "c.toml").stdout


def test_notes_end_a_run_and_a_bad_one_never_stops_it(fw):
    configure(fw, note("job.exit_code ==", "bad") + note("job.exit_code == 0", "Well done"))
    summary = fw("run", "--", "true").stderr
    assert "config.toml: line 2" in summary and "* Well done" in summary


@pytest.mark.parametrize(
    "settings, message",
    [
        (note("gpu_power.mean >", "x"), "line 2: 'condition' is wrong: unexpected symbol"),
        (
            note("false and gpu_powr.mean > 1", "x"),
            "line 2: 'condition' is wrong: nothing is called 'gpu_powr'. Did you mean 'gpu_power'?",
        ),
        (note("gpu_power > 1", "x"), "one of: max, mean, min, stddev"),
        (note("job.name > 1", "x"), "attempt to compare"),
        (note("job.nodes", "x"), "gives a number, and not true or false"),
        (note('os.execute("touch ran")', "x"), "nothing is called 'os'"),
        (note("true", "{job.nam}"), "line 3: 'text' is wrong"),
        (note("true", "x", "red"), "line 4: 'style' must be"),
        (column("a", "gpu_powr"), "line 3: 'metric' is wrong: no metric is called 'gpu_powr'"),
        (column("a", "cpu_usage"), "not a figure of a GPU"),
        (column("a", "gpu_power", 'statistic = "avg"'), "line 4: 'statistic' must be"),
        (column("a", "gpu_power", "overal = true"), "Did you mean 'overall'?"),
        (column("a", "gpu_power", 'docs_url = "javascript:x"'), "must start with https://"),
        (column("a", "gpu_power") * 2, "line 6: 'name' is that of an earlier column"),
        ('[[report.columns]]\nname = "a"', "line 1: 'metric' is missing"),
        ('[report.notes]\ntext = "a"', "under its own [[report.notes]]"),
    ],
)
def test_a_mistake_is_reported_with_its_place_when_the_settings_load(fw, settings, message):
    configure(fw, settings)
    assert message in fw("list", status=2).stderr


def test_the_manuals_settings_load(fw, log):
    for page in ("commands.md", "site.md", "alerts.md", "health.md"):
        for settings in re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
            configure(fw, settings)
            assert fw.json("report", log)["gpus"]


def test_doubled_braces_are_text_and_a_running_total_has_no_mean(fw):
    (fw.folder / "a.toml").write_text('[[report.notes]]\ntext = "${{HOME}} {job.gpus}"')
    assert fw.json("--config", "a.toml", "report", SAMPLE_LOG)["site_notes"][0]["text"] == "${HOME} 3"
    (fw.folder / "b.toml").write_text(
        '[[report.columns]]\nname = "E"\nmetric = "gpu_energy"\nstatistic = "mean"'
    )
    assert "running total" in fw("--config", "b.toml", "list", status=2).stderr
