# cause: data_loading
# advice: --workers 4
"""Regresses on recordings that lie, one to a file, on a slow mount."""

import argparse
import os
import time

import numpy as np
import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--epochs", type=int, default=3)
args = parser.parse_args()

os.makedirs("recordings", exist_ok=True)
for i in range(32):
    np.save(f"recordings/{i}.npy", np.random.randn(32, 512).astype("float32"))


def fetch(path):
    # Stands for the round trip to a file server.
    time.sleep(0.006)  # planted
    return np.load(path)


class Recordings(torch.utils.data.Dataset):
    def __len__(self):
        return 1120

    def __getitem__(self, i):
        x = fetch(f"recordings/{i % 32}.npy")
        return x, x.std(1, keepdims=True)


loader = torch.utils.data.DataLoader(Recordings(), batch_size=8, num_workers=args.workers)
net = nn.Sequential(nn.Linear(512, 768), nn.ReLU(), nn.Linear(768, 512), nn.ReLU(), nn.Linear(512, 1))
opt = torch.optim.SGD(net.parameters(), lr=1e-2)

for epoch in range(args.epochs):
    for it, (x, y) in enumerate(loader):
        opt.zero_grad()
        loss = ((net(x) - y) ** 2).mean()
        loss.backward()
        opt.step()
        if it % 10 == 0:
            print(f"epoch {epoch} iter {it} loss {loss.item():.4f}")
