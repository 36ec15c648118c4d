# cause: straggler
# ranks: 2
# gpus: 3
"""Three ranks under mp.spawn, each with a source of its own. The third's pages are long and need cleaning."""

import os
import re

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn

SOURCES = ["a short title", "a line of a poem", "<p>words of a <b>crawled</b> page</p> " * 70_000]


def documents(source):
    while True:
        text = re.sub(r"<[^>]*>|\s+", " ", source)  # planted
        yield torch.tensor(list(text[:64].ljust(64).encode())).repeat(8, 1)


def worker(rank, world_size, meeting_place):
    dist.init_process_group("gloo", init_method=meeting_place, rank=rank, world_size=world_size)
    net = nn.Sequential(nn.Embedding(256, 128), nn.Linear(128, 512), nn.GELU(), nn.Linear(512, 256))
    net = nn.parallel.DistributedDataParallel(net)
    opt = torch.optim.SGD(net.parameters(), lr=0.1)
    for step, tokens in zip(range(50), documents(SOURCES[rank])):
        loss = nn.functional.cross_entropy(net(tokens[:, :-1]).transpose(1, 2), tokens[:, 1:])
        opt.zero_grad()
        loss.backward()
        opt.step()
        if rank == 0 and step % 10 == 0:
            print(f"[{step}/50] loss: {loss.item():.3f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    mp.spawn(worker, args=(3, "file://" + os.path.abspath("rendezvous")), nprocs=3)
