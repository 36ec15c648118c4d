# cause: none
"""A sound forecaster of demand:
a thread cuts windows ahead of the loop, and the best weights so far are kept.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

hours = np.arange(50000)
LOAD = (np.sin(hours * 2 * np.pi / 24) + 0.2 * np.random.randn(len(hours))).astype("float32")


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(1, 128, batch_first=True)
        self.head = nn.Linear(128, 12)

    def forward(self, past):
        return self.head(self.gru(past[..., None])[1][0])


def windows(lo, hi, n):
    cut = torch.from_numpy(LOAD[np.random.randint(lo, hi - 60, (n, 1)) + np.arange(60)])
    return cut[:, :48], cut[:, 48:]


def ahead(pool):
    pending = pool.submit(windows, 0, 45000, 64)
    while True:
        ready, pending = pending.result(), pool.submit(windows, 0, 45000, 64)
        yield ready


def run():
    model, mae = Forecaster(), nn.L1Loss()
    opt = torch.optim.Adam(model.parameters(), 2e-3)
    dev_past, dev_future = windows(45000, 50000, 256)
    best, quit_at = float("inf"), time.time() + 12
    with ThreadPoolExecutor(1) as pool, tqdm(ahead(pool)) as bar:
        for k, (past, future) in enumerate(bar, 1):
            loss = mae(model(past), future)
            opt.zero_grad()
            loss.backward()
            opt.step()
            bar.set_postfix(mae=loss.item(), best=best, refresh=False)
            if k % 50 == 0:
                with torch.no_grad():
                    score = mae(model(dev_past), dev_future).item()
                if score < best:
                    best = score
                    torch.save(model.state_dict(), "best.pt")
            if time.time() > quit_at:
                break


if __name__ == "__main__":
    run()
