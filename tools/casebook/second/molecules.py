# cause: start_up
"""Predicts solubility.

Before a short training, every launch compares all pairs of molecules to drop near-duplicates.
"""

import random
import time

import torch
from torch import nn


def distinct(prints, cutoff=0.8):
    kept = []
    for fp in prints:
        if all(len(fp & other) / len(fp | other) < cutoff for other in kept):  # planted
            kept.append(fp)
    return kept


def main():
    random.seed(1)
    library = distinct([frozenset(random.sample(range(512), 40)) for _ in range(1300)])
    print(len(library), "molecules")
    x = torch.zeros(len(library), 512)
    for row, fp in zip(x, library, strict=True):
        row[list(fp)] = 1
    y = x @ torch.randn(512, 1) / 6

    model = nn.Sequential(nn.Linear(512, 256), nn.SiLU(), nn.Linear(256, 1))
    opt = torch.optim.Adam(model.parameters())
    epoch, end = 0, time.time() + 4
    while time.time() < end:
        for idx in torch.randperm(len(x)).split(128):
            loss = nn.functional.mse_loss(model(x[idx]), y[idx])
            opt.zero_grad()
            loss.backward()
            opt.step()
        epoch += 1
        if epoch % 10 == 0:
            print(f"epoch {epoch} mse {loss.item():.4f}")


if __name__ == "__main__":
    main()
