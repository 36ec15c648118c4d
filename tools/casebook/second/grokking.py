# cause: straggler
# ranks: 0
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""Modular addition on two ranks, with gradients averaged by hand.

Rank 0 logs a layer's spectrum at every step.
"""

import json
import time

import numpy as np
import torch
import torch.distributed as dist
from torch import nn

P = 97


def diagnostics(net):
    spectrum = np.linalg.svd(net[4].weight.detach().numpy())[1]  # planted
    return {"top": float(spectrum[0]), "stable_rank": float((spectrum**2).sum() / spectrum[0] ** 2)}


def average(tensors):
    for t in tensors:
        dist.all_reduce(t)
        t /= dist.get_world_size()


dist.init_process_group("gloo")
chief = dist.get_rank() == 0
torch.manual_seed(0)
net = nn.Sequential(
    nn.Embedding(P, 64),
    nn.Flatten(),
    nn.Linear(128, 512),
    nn.ReLU(),
    nn.Linear(512, 512),
    nn.ReLU(),
    nn.Linear(512, P),
)
opt = torch.optim.AdamW(net.parameters(), 1e-3, weight_decay=1.0)
torch.manual_seed(1 + dist.get_rank())

t0 = time.time()
late = torch.zeros(1)
while not late:
    ab = torch.randint(P, (384, 2))
    loss = nn.functional.cross_entropy(net(ab), ab.sum(1) % P)
    opt.zero_grad()
    loss.backward()
    late.fill_(time.time() - t0 > 10)
    average([late, *(p.grad for p in net.parameters())])
    opt.step()
    if chief:
        row = {"loss": loss.item(), **diagnostics(net)}
        with open("log.jsonl", "a") as log:
            log.write(json.dumps(row) + "\n")
dist.destroy_process_group()
