# cause: data_loading
"""Classifies photographs. The workers decode each at full size, to keep 32 pixels a side."""

import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset


def make_photos(root):
    root.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for i in range(5):
        Image.fromarray(rng.integers(0, 255, (600, 800, 3), dtype=np.uint8)).save(
            root / f"{i}.jpg", quality=90
        )
    return [(root / f"{i % 5}.jpg", i % 5) for i in range(4000)]


class Flowers(Dataset):
    def __init__(self, samples):
        self.samples = samples

    def __len__(self):
        return len(self.samples)

    def __getitem__(self, index):
        path, label = self.samples[index]
        image = Image.open(path).convert("RGB")  # planted
        pixels = np.array(image.resize((32, 32), Image.NEAREST))
        return torch.from_numpy(pixels).permute(2, 0, 1) / 255, label


def main():
    loader = DataLoader(Flowers(make_photos(Path("photos"))), batch_size=16, shuffle=True, num_workers=2)
    model = nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, 5),
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    deadline = time.time() + 8
    for step, (images, labels) in enumerate(loader):
        loss = F.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 20 == 0:
            print(f"step {step} loss {loss.item():.4f}")
        if time.time() > deadline:
            break


if __name__ == "__main__":
    main()
