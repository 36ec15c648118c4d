# cause: synchronization or host_code
"""A tagger that fetches each token's loss from the device by itself. On a CPU that is only a slow loop."""

import time

import torch
from torch import nn
from tqdm import trange

tagger = nn.Sequential(nn.Embedding(1000, 32), nn.Linear(32, 64), nn.Tanh(), nn.Linear(64, 12))
optimizer = torch.optim.RMSprop(tagger.parameters(), lr=1e-3)
t0 = time.perf_counter()
history = []

for _ in trange(100_000, desc="train"):
    tokens = torch.randint(1000, (16_384,))
    losses = nn.functional.cross_entropy(tagger(tokens), tokens % 12, reduction="none")
    optimizer.zero_grad()
    losses.mean().backward()
    optimizer.step()

    losses = losses.detach()
    total = 0.0
    for i in range(len(losses)):
        total += losses[i].item()  # planted
    history.append(total / len(losses))
    if time.perf_counter() - t0 > 9:
        break

print("final loss", history[-1])
