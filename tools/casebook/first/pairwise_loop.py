# cause: host_code
# advice: --vectorised
"""Metric learning. The hardest negative of each embedding is mined in plain Python."""

import math
import sys

import torch
from torch import nn

VECTORISED = "--vectorised" in sys.argv


def hardest_negatives(embeddings, labels):
    if VECTORISED:
        distances = torch.cdist(embeddings, embeddings)
        return distances.masked_fill(labels[:, None] == labels, math.inf).argmin(1)
    points, classes = embeddings.tolist(), labels.tolist()
    hardest = []
    for anchor, own in zip(points, classes):
        others = [j for j, label in enumerate(classes) if label != own]
        gaps = [sum((a - b) ** 2 for a, b in zip(anchor, points[j])) for j in others]  # planted
        hardest.append(others[gaps.index(min(gaps))])
    return torch.tensor(hardest)


encoder = nn.Sequential(
    nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 64)
)
optimizer = torch.optim.SGD(encoder.parameters(), lr=0.01)
centres = torch.randn(16, 512)

for step in range(300):
    labels = torch.arange(112) % 16
    z = encoder(centres[labels] + torch.randn(112, 512))
    negatives = hardest_negatives(z.detach(), labels)
    loss = nn.functional.triplet_margin_loss(z, z.roll(16, 0), z[negatives])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 10 == 0:
        print("step", step, "loss", round(loss.item(), 4))
