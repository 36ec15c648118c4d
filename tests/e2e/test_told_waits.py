"""A job without a known framework that waits for data."""

import sys

import pytest
from harness import ROOT

# Within its budget of CPU, a sanitized recorder takes too few samples of so short a job.
pytestmark = pytest.mark.unsanitized

SCRIPT = """\
import time, flopwatch
def batches():
    for number in range(40):
        time.sleep(0.06)
        yield number
for batch in flopwatch.timed(batches()):
    time.sleep(0.01)
    flopwatch.step(loss=1.0)
"""


def test_the_stacks_give_the_line_of_a_wait_that_the_job_tells(fw):
    script = fw.folder / "train.py"
    script.write_text(SCRIPT)
    fw("run", "--", sys.executable, script, env={"PYTHONPATH": str(ROOT / "python")})
    verdict = fw.json("report")["verdict"]
    assert (verdict["cause"], verdict["site"]["line"]) == ("data_loading", 4)


def test_a_job_that_sleeps_in_its_loader_is_not_called_idle(fw):
    script = fw.folder / "train.py"
    script.write_text("import time\ndef load_batch():\n    time.sleep(3)\nload_batch()\n")
    fw("run", "--", sys.executable, script)
    verdict = fw.json("report")["verdict"]
    assert (verdict["state"], verdict["cause"], verdict["site"]["line"]) == ("starved", "data_loading", 3)
    assert verdict["headline"].startswith("Starved")
