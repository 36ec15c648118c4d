#!/usr/bin/env python3
"""Runs programs with planted faults under flopwatch, and counts how often its answers are right.

Exit status: 0 every target is met, 1 one is missed, 2 the casebook could not run."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "gpu_kit"))

from labels import CASEBOOK, HALVES, BadCase, Case, all_cases
from marks import mark
from runs import MODES, NO_GPU, SIMULATED, Recorder, Run, runs_of
from tally import Tally

BUILD = Path(os.environ.get("FLOPWATCH_BUILD", CASEBOOK.parents[1] / "build")).absolute()
TITLES = {NO_GPU: "without a GPU", SIMULATED: "with a simulated GPU"}


def absolute(text: str) -> Path:
    return Path(text).absolute()


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="CASE", help="only these (default: all, then the labelled captures)")
    add("--half", choices=HALVES, help="only this half")
    add("--mode", choices=MODES, help="only this mode")
    add("--jobs", type=int, default=1, help="cases at once; each needs two or three idle cores (default: 1)")
    task = parser.add_mutually_exclusive_group().add_argument
    task("--into", type=absolute, default=BUILD / "casebook", metavar="FOLDER", help="where to keep the runs")
    task("--score", type=absolute, metavar="FOLDER", help="run nothing, and judge the runs kept there")
    add("--program", type=absolute, default=BUILD / "flopwatch", help="the flopwatch to try")
    add("--python", type=absolute, default=BUILD / "deps/pytorch/bin/python", help="the one with PyTorch")
    add("--driver", type=absolute, default=BUILD / "simulated-driver", help="the fake driver's folder")
    return parser


def chosen_cases(options: argparse.Namespace) -> list[Case]:
    cases = [case for case in all_cases() if options.half in (None, case.half)]
    if unknown := set(options.names) - {case.name for case in cases}:
        raise BadCase(f"there is no case {', '.join(sorted(unknown))}")
    return [case for case in cases if not options.names or case.name in options.names]


def record(runs: list[Run], options: argparse.Namespace) -> None:
    recorder = Recorder(options.into, options.program, options.python, options.driver)
    pool = ThreadPoolExecutor(options.jobs)
    try:
        list(pool.map(recorder.record, runs))
    finally:
        recorder.stopped.set()
        pool.shutdown(cancel_futures=True)


def score(cases: list[Case], modes: list[str], folder: Path, program: Path) -> bool:
    """Prints the figures of the runs that are there, and says whether they meet the targets."""
    tallies = []
    for half, mode in ((half, mode) for half in HALVES for mode in modes):
        wanted = [case for case in cases if case.half == half]
        if kept := [case for case in wanted if Run(case, mode).ending(folder)]:
            tallies.append(
                Tally([check for case in kept for check in mark(runs_of(case, mode), folder, program)])
            )
            print(f"\nThe {half} half, {TITLES[mode]}: {len(kept)} of {len(wanted)} programs")
            print(*(f"  {line}" for line in tallies[-1].lines()), sep="\n", flush=True)
    if not tallies:
        raise BadCase(f"{folder} has no run of these cases")
    return not any(missed for tally in tallies for missed in tally.missed_targets())


def score_captures(program: Path) -> bool:
    print(flush=True)
    return subprocess.run([sys.executable, CASEBOOK / "captures.py", "--program", program]).returncode == 0


def main() -> int:
    parser = argument_parser()
    options = parser.parse_args()
    modes = [options.mode] if options.mode else list(MODES)
    needed = [options.program]
    if not options.score:
        needed += [options.python, *([options.driver / "libnvidia-ml.so.1"] if SIMULATED in modes else [])]
    if missing := [str(path) for path in needed if not path.exists()]:
        parser.error(f"there is no {' and no '.join(missing)}; `make casebook` makes all that it needs")
    # These end the cases as Ctrl-C does. A shell's background job would else pass on an ignored SIGINT.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        cases = chosen_cases(options)
        if not options.score:
            record([run for mode in modes for case in cases for run in runs_of(case, mode)], options)
        passes = score(cases, modes, options.score or options.into, options.program)
        if not (options.names or options.half or options.mode):
            passes &= score_captures(options.program)
    except (BadCase, OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"The casebook could not run: {error}\n")
    except KeyboardInterrupt:
        parser.exit(2, "The casebook was interrupted.\n")
    return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main())
