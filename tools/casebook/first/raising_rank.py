# failure: exception
# ranks: 1
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""One rank's shard has a class that the label map lacks. The other rank then loses its peer."""

import torch
import torch.distributed as dist
from torch import nn

LABELS = {"cat": 0, "dog": 1, "bird": 2}


def shard(rank):
    names = ["cat", "dog", "bird"] * 100
    if rank == 1:
        names[170] = "Dog"
    return names


def encode(name, rows):
    return torch.full((rows,), LABELS[name])  # planted


def train(rank):
    model = nn.Sequential(nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, len(LABELS)))
    model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step, name in enumerate(shard(rank)):
        loss = nn.functional.cross_entropy(model(torch.randn(512, 256)), encode(name, 512))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 25 == 0:
            print(f"rank {rank} step {step} loss {loss.item():.4f}")


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train(dist.get_rank())
