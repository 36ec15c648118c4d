# failure: signal
# launch: python -X faulthandler
"""Cuts windows from a signal with as_strided. A curriculum spreads them until they leave the array."""

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided

signal = np.sin(np.arange(1_000_000, dtype=np.float32) / 50)


def windows(hop):
    view = as_strided(signal, shape=(256, 513), strides=(hop * signal.itemsize, signal.itemsize))
    return torch.from_numpy(view.copy())  # planted


net = torch.nn.Sequential(torch.nn.Linear(512, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 1))
sgd = torch.optim.SGD(net.parameters(), lr=1e-4)
for stage, hop in enumerate([16, 256, 256**4]):
    for _ in range(120):
        batch = windows(hop)
        loss = (net(batch[:, :-1]) - batch[:, -1:]).pow(2).mean()
        sgd.zero_grad()
        loss.backward()
        sgd.step()
    print(f"stage {stage} done, loss {loss.item():.5f}")
