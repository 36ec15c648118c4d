# cause: data_loading
"""Forecasts a field from the day before.

A generator reads each day from a bucket, whose latency a sleep plays.
"""

import io
import itertools
import time

import numpy as np
import torch
from torch import nn


class Bucket:
    latency = 0.05

    def __init__(self):
        self.objects = {}
        for day in range(30):
            blob = io.BytesIO()
            np.save(blob, np.random.rand(8, 4, 32, 32).astype("float32"))
            self.objects[f"era/{day:03}.npy"] = blob.getvalue()

    def get(self, key):
        time.sleep(self.latency)  # planted
        return self.objects[key]


def days(bucket):
    for key in itertools.cycle(sorted(bucket.objects)):
        yield torch.from_numpy(np.load(io.BytesIO(bucket.get(key))))


def fit(emulator, pairs, seconds):
    optim = torch.optim.AdamW(emulator.parameters(), 1e-3)
    stop = time.perf_counter() + seconds
    for it, (today, tomorrow) in enumerate(pairs):
        err = (emulator(today) - tomorrow).square().mean()
        err.backward()
        optim.step()
        optim.zero_grad()
        if it % 20 == 0:
            print(f"it={it} rmse={err.item() ** 0.5:.4f}")
        if time.perf_counter() > stop:
            return


if __name__ == "__main__":
    emulator = nn.Sequential(
        nn.Conv2d(4, 32, 3, padding=1),
        nn.GELU(),
        nn.Conv2d(32, 32, 3, padding=1),
        nn.GELU(),
        nn.Conv2d(32, 4, 1),
    )
    fit(emulator, itertools.pairwise(days(Bucket())), seconds=8)
