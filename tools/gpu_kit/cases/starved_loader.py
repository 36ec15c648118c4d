"""Trains a patch classifier on images that one DataLoader worker decodes in Python."""

from __future__ import annotations

import itertools
import random
import zlib

import torch  # type: ignore[import]
import workload
from torch import Tensor, nn

PATCH_BYTES = 8 * 8 * 3
CLASSES = 10


class Images:
    """Deflated images whose bytes are differences from the byte before, much as in PNG."""

    def __init__(self, patches: int) -> None:
        self.files = [zlib.compress(random.randbytes(patches * PATCH_BYTES)) for _ in range(100)]

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        differences = zlib.decompress(self.files[index % len(self.files)])
        pixels = bytearray(total & 255 for total in itertools.accumulate(differences))  # planted
        return torch.frombuffer(pixels, dtype=torch.uint8).view(-1, PATCH_BYTES), index % CLASSES


def main() -> None:
    run = workload.start(__doc__)
    width = run.size(1024, cpu=8)
    loader = torch.utils.data.DataLoader(
        Images(patches=64), batch_size=run.size(256, cpu=32), num_workers=1, pin_memory=run.on_gpu
    )
    with run.device:
        hidden = [part for _ in range(3) for part in (nn.GELU(), nn.Linear(width, width))]
        model = nn.Sequential(nn.Linear(PATCH_BYTES, width), *hidden, nn.GELU(), nn.Linear(width, CLASSES))
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-4)

    for step, (images, labels) in zip(run.steps(), loader):
        images = images.to(run.device, non_blocking=True) / 255
        labels = labels.to(run.device, non_blocking=True)
        loss = nn.functional.cross_entropy(model(images).mean(1), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            print(f"step {step} loss {loss.item():.4f}", flush=True)


if __name__ == "__main__":
    main()
