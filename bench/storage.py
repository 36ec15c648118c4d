"""The embedded store beside VictoriaMetrics and Prometheus: bytes per sample, and a week's charts."""

from __future__ import annotations

import csv
import io
import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections import defaultdict
from pathlib import Path
from typing import Any

from measure import cpu_seconds, from_tests, judged, version
from serve import GPUS, METRICS, START, write_days

WEEK, TRIES = 7 * 86_400, 5
Series = dict[tuple[str, str], list[tuple[float, float]]]


def stored_series(flopwatch: list[str], job: str) -> Series:
    """Every sample as flopwatch keeps it, so that the engines get the same precision."""
    exported = subprocess.check_output([*flopwatch, "export", job, "--format", "csv"], text=True)
    series: Series = defaultdict(list)
    for row in csv.DictReader(io.StringIO(exported)):
        series[row["metric"], f"{job}-{row['gpu']}"].append((float(row["time"]), float(row["value"])))
    return series


def load(engine: Any, series: Series) -> None:
    engine.write([(metric, {"gpu": gpu}, points) for (metric, gpu), points in series.items()], settle=False)


def bytes_in_victoria_metrics(engine: Any) -> int:
    """Of its merged data, without its index."""
    engine.settle()
    engine.get("/internal/force_merge")
    time.sleep(5)
    engine.stop()
    return sum(path.stat().st_size for path in Path(engine.folder, "data/data").rglob("*.bin"))


def size(build: str, folder: Path) -> bool:
    captures = from_tests("harness").CAPTURES / "telemetry/dcgm-csv"
    if not captures.exists():
        print("Bytes per sample: skipped, since the captures are absent")
        return True
    flopwatch = [f"{build}/flopwatch", f"--store={folder}/real"]
    engine, samples = from_tests("engines").Engine("victoria", folder / "sizes"), 0
    try:
        for index, capture in enumerate(sorted(captures.iterdir())):
            subprocess.run(
                [*flopwatch, "import", str(capture), f"--name=run{index}"], check=True, capture_output=True
            )
            series = stored_series(flopwatch, f"run{index}")
            samples += sum(map(len, series.values()))
            load(engine, series)
    finally:
        theirs = bytes_in_victoria_metrics(engine)
    ours = sum(path.stat().st_size for path in (folder / "real").rglob("*.fwr"))
    text = f"{samples} real samples: {ours / samples:.2f} bytes each, "
    text += f"{ours / theirs:.2f} of VictoriaMetrics' {theirs / samples:.2f}"
    return judged(ours <= theirs, text)


def quickest_answer(engine: Any, metrics: list[str]) -> float:
    """CPU seconds that the engine takes for the same maxima."""
    step, costs = 1020, []
    for _ in range(TRIES):
        before, points = cpu_seconds([engine.process.pid]), 0
        for metric in metrics:
            form = {
                "query": f"max_over_time({metric}[{step}s])",
                "start": START,
                "end": START + WEEK,
                "step": step,
                "nocache": 1,
            }
            answer = json.loads(engine.get(f"/api/v1/query_range?{urllib.parse.urlencode(form)}"))
            points += sum(len(line["values"]) for line in answer["data"]["result"])
        costs.append(cpu_seconds([engine.process.pid]) - before)
        assert points > 590 * GPUS * len(metrics)
    return min(costs)


def our_quickest_answer(flopwatch: list[str], metrics: list[str]) -> float:
    """Each try asks from another second, so that no answer is remembered."""
    with subprocess.Popen([*flopwatch, "serve", "--listen=0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(
                found for line in server.stdout or [] if (found := re.search(r"(http\S+)\?token=(\S+)", line))
            )
            costs = []
            for turn in range(TRIES):
                route = f"api/v1/jobs/week/series?metric={','.join(metrics)}"
                route += f"&agg=max&totals=none&start={START - turn}"
                before = cpu_seconds([server.pid])
                urllib.request.urlopen(
                    urllib.request.Request(link[1] + route, headers={"Authorization": f"Bearer {link[2]}"})
                ).read()
                costs.append(cpu_seconds([server.pid]) - before)
            return min(costs)
        finally:
            server.terminate()


def charts(build: str, folder: Path) -> bool:
    flopwatch = [f"{build}/flopwatch", f"--store={folder}/week"]
    metrics = {**METRICS, "gpu_memory_busy": (0.4, 0.01)}
    write_days(folder / "week.csv", metrics)
    subprocess.run([*flopwatch, "import", f"{folder}/week.csv"], check=True, capture_output=True)
    ours = our_quickest_answer(flopwatch, list(metrics))
    with (folder / "week.csv").open() as log:
        rows = [[float(cell) for cell in row] for row in list(csv.reader(log))[1::GPUS]]
    theirs = {}
    for kind in ("prometheus", "victoria"):
        engine = from_tests("engines").Engine(kind, folder / kind)
        try:
            for hour in (rows[at : at + 360] for at in range(0, len(rows), 360)):
                points = {metric: [(row[0], row[2 + i]) for row in hour] for i, metric in enumerate(metrics)}
                load(
                    engine, {(metric, str(gpu)): points[metric] for metric in metrics for gpu in range(GPUS)}
                )
            time.sleep(20)  # For its merges.
            engine.settle()
            theirs[kind] = quickest_answer(engine, list(metrics))
            package = "victoria-metrics" if kind == "victoria" else kind
            release = version("sh", "-c", f"apt-cache policy {package} | grep Candidate").split()[-1]
            print(f"      {package} {release}: {theirs[kind] * 1e3:.0f} ms of CPU")
        finally:
            engine.stop()
    text = f"A week of {GPUS} GPUs and {len(metrics)} metrics, 600 maxima each: {ours * 1e3:.0f} ms of CPU, "
    text += f"{ours / theirs['victoria']:.2f} of VictoriaMetrics' "
    text += f"and {ours / theirs['prometheus']:.2f} of Prometheus'"
    return judged(ours <= theirs["victoria"] / 4, text)


def main(build: str) -> int:
    with tempfile.TemporaryDirectory(dir=build) as folder:
        return int(not all([part(build, Path(folder).resolve()) for part in (size, charts)]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
