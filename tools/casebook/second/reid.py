# cause: host_code
"""Learns embeddings of people with a triplet loss. Semi-hard negatives are mined in nested Python loops."""

import time

import torch
from torch import nn


def mine(dist, ids, margin=0.2):
    triplets = []
    everyone = range(len(ids))
    for a in everyone:
        for p in everyone:
            if a != p and ids[a] == ids[p]:
                near = []
                for n in everyone:
                    if ids[n] != ids[a] and dist[a, n] < dist[a, p] + margin:  # planted
                        near.append(n)
                if near:
                    triplets.append((a, p, near[0]))
    return torch.tensor(triplets or [(0, 1, len(ids) - 1)]).T


encoder = nn.Sequential(
    nn.Conv2d(3, 16, 3),
    nn.ReLU(),
    nn.Conv2d(16, 32, 3, stride=2),
    nn.ReLU(),
    nn.AdaptiveAvgPool2d(2),
    nn.Flatten(),
    nn.Linear(128, 32),
)
optimizer = torch.optim.Adam(encoder.parameters(), lr=1e-4)
triplet = nn.TripletMarginLoss(margin=0.2)
crops = torch.randn(512, 3, 32, 16)
ids = [i // 4 for i in range(48)]

started, step = time.time(), 0
while time.time() - started < 8:
    z = nn.functional.normalize(encoder(crops[torch.randint(512, (48,))]))
    a, p, n = mine(torch.cdist(z, z).detach(), ids)
    loss = triplet(z[a], z[p], z[n])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    step += 1
    if step % 20 == 0:
        print(f"step {step} loss {loss.item():.4f} triplets {len(a)}")
