"""A forward pass that is written into the loop above the step, with real PyTorch."""

import pytest
from harness import BUILD, needs

PYTHON = BUILD / "deps/pytorch/bin/python"
LOOP = """\
import time, torch
from torch import nn
model, teacher = (nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 10)) for _ in range(2))
optimizer = torch.optim.SGD(model.parameters(), 0.1)
x, y, more = torch.randn(128, 256), torch.randint(10, (128,)), torch.randn(1024, 256)
end = time.time() + 4
while time.time() < end:
    {name}.eval()
    with torch.no_grad():
        out = {name}(more)
    model.train()
    loss = nn.functional.cross_entropy(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
"""


@pytest.mark.parametrize(("name", "cause", "line"), [("model", "evaluation", 10), ("teacher", "none", None)])
def test_it_is_evaluation_unless_it_is_a_teachers(fw, name, cause, line):
    needs(PYTHON.exists(), "PyTorch")
    script = fw.folder / "train.py"
    script.write_text(LOOP.format(name=name))
    fw("run", "--", PYTHON, script, env={"OMP_NUM_THREADS": "1"})
    verdict = fw.json("report")["verdict"]
    assert (verdict["cause"], (verdict["site"] or {}).get("line")) == (cause, line)
