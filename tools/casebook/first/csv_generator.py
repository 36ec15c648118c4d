# cause: data_loading
"""A click model fed by a generator over gzipped CSV shards. No DataLoader."""

import itertools
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

COLUMNS = 128


def write_shards(folder):
    folder.mkdir(exist_ok=True)
    table = pd.DataFrame(np.random.rand(1500, COLUMNS + 1).round(6))
    table.to_csv(folder / "part-0.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})
    return sorted(folder.glob("*.csv.gz"))


def batches(shards):
    for shard in itertools.cycle(shards):
        frame = pd.read_csv(shard)  # planted
        values = torch.tensor(frame.to_numpy("float32"))
        yield values[:, :-1], values[:, -1:].round()


def fit(model, stream, seconds):
    optimizer = torch.optim.Adagrad(model.parameters())
    criterion = torch.nn.BCEWithLogitsLoss()
    began = time.monotonic()
    step = 0
    while time.monotonic() - began < seconds:
        features, clicks = next(stream)
        loss = criterion(model(features), clicks)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        step += 1
        if step % 25 == 0:
            print(f"step={step} logloss={loss.item():.4f}")


if __name__ == "__main__":
    mlp = torch.nn.Sequential(torch.nn.Linear(COLUMNS, 384), torch.nn.ReLU(), torch.nn.Linear(384, 1))
    fit(mlp, batches(write_shards(Path("shards"))), seconds=9)
