import struct
import zlib
from xml.etree import ElementTree

import pytest
from harness import SAMPLE_LOG, START, wait_for, write_metrics_log, write_tree

HOSTILE = "<img src=x onerror=alert(1)>"


def svg(fw, *words):
    fw("plot", *words, "--out", "plot.svg")
    return ElementTree.parse(fw.folder / "plot.svg").getroot()


def texts(root):
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def test_a_plot_has_a_title_units_a_legend_and_real_times(fw):
    fw("import", SAMPLE_LOG, "--name", HOSTILE)
    shown = texts(svg(fw, "-m", "gpu_power,gpu_memory_used"))
    assert shown[0].startswith(HOSTILE)
    assert {"Power (watts)", "200 W", "79.6 GiB", "GPU 0", "GPU 2", "09:10"} <= set(shown)
    assert "SIMULATED" in " ".join(shown).upper()


def test_a_png_is_whole_and_not_blank(fw):
    fw("plot", SAMPLE_LOG, "--gpu", "0")
    data = (fw.folder / "simulated-gpu-log-gpu_utilization.png").read_bytes()
    assert data.startswith(b"\x89PNG")
    packed, at = b"", 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        assert zlib.crc32(data[at + 4 : at + 8 + size]) == struct.unpack_from(">I", data, at + 8 + size)[0]
        packed += data[at + 8 : at + 8 + size] * (kind == b"IDAT")
        at += size + 12
    width, height = struct.unpack_from(">II", data, 16)
    pixels = zlib.decompress(packed)
    assert len(pixels) == height * (1 + 3 * width)
    assert len(set(pixels)) > 100


def test_a_gap_breaks_the_line(fw):
    def lines(seconds):
        write_tree(
            fw.folder,
            {"log.csv": "timestamp,index,gpu_power\n" + "\n".join(f"{START + t},0,100" for t in seconds)},
        )
        return sum(element.get("stroke") == "#0072b2" for element in svg(fw, "log.csv").iter())

    assert lines([*range(40), *range(60, 100)]) == lines(range(100)) + 1


def test_a_thousand_gpus_are_a_band_and_the_odd_one(fw):
    gpus = [{"gpu_power": 100 if index == 77 else 500} for index in range(1024)]
    shown = texts(svg(fw, write_metrics_log(fw.folder / "log.csv", [gpus] * 5)))
    assert [text for text in shown if "GPU " in text] == ["GPU 77"]


def test_open_hands_the_file_to_the_desktop(fw):
    fw.install_tool("xdg-open", 'echo "$1" > opened')
    fw("plot", SAMPLE_LOG, "--export", "chart.html", "--open", env={"DISPLAY": ":0"})
    wait_for(
        lambda: (
            (fw.folder / "opened").exists() and (fw.folder / "opened").read_text().endswith("chart.html\n")
        )
    )


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ("--out a.gif", 2, ".png or .svg"),
        ("-m train_loss", 1, "no samples of train_loss"),
        ("--out lost/a.png", 1, "lost/"),
        ("--export log.csv", 2, "being read"),
    ],
)
def test_what_cannot_be_plotted_is_said(fw, words, status, complaint):
    write_metrics_log(fw.folder / "log.csv", [[{"gpu_power": 1}]] * 3)
    assert complaint in fw("plot", "log.csv", *words.split(), status=status).stderr


def test_a_bit_mask_is_shown_by_name(fw):
    samples = [[{"gpu_throttle_reasons": 4 if i < 5 else 64}] for i in range(10)]
    assert {"power cap", "overheating"} <= set(
        texts(svg(fw, write_metrics_log(fw.folder / "log.csv", samples)))
    )


def test_a_short_window_of_an_undated_log_has_marks_that_differ(fw):
    rows = "".join(f"{second},0,50\n" for second in range(7201))
    (fw.folder / "log.csv").write_text("time,index,gpu_utilization\n" + rows)
    assert "1h 59m 25s" in texts(svg(fw, "log.csv", "--window", "40s"))
