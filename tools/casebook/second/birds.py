# failure: exception
"""Classifies birds. One photograph was cut short in its download, and the worker that opens it raises."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from tqdm import tqdm


def download(root):
    root.mkdir(exist_ok=True)
    files = [root / f"{i:04}.jpg" for i in range(800)]
    for file in files:
        Image.fromarray(np.random.randint(0, 255, (48, 48, 3), np.uint8)).save(file)
    files[731].write_bytes(files[731].read_bytes()[:1000])
    return files


def pil_loader(path):
    with Image.open(path) as img:
        return img.convert("RGB")  # planted


class Birds(torch.utils.data.Dataset):
    def __init__(self, files):
        self.files = files

    def __len__(self):
        return len(self.files)

    def __getitem__(self, i):
        return torch.tensor(np.array(pil_loader(self.files[i]))).permute(2, 0, 1) / 255, i % 10


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(Birds(download(Path("cub"))), batch_size=16, num_workers=2)
    model = nn.Sequential(
        nn.Conv2d(3, 32, 3),
        nn.ReLU(),
        nn.Conv2d(32, 32, 3),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, 10),
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for epoch in range(3):
        for images, species in tqdm(loader, desc=f"epoch {epoch}"):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), species).backward()
            optimizer.step()
