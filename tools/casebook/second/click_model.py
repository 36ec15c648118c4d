# cause: hang
# failure: collective_timeout
# ranks: 1
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""Predicts clicks on two ranks.

Rank 1's feeding thread runs out early and says nothing, so that rank waits for ever.
"""

import queue
import threading
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import nn

TOTAL = 301


class Feeder(threading.Thread):
    def __init__(self, parts):
        super().__init__(daemon=True)
        self.parts, self.ready = parts, queue.Queue(4)

    def run(self):
        for part in self.parts:
            x = torch.randn(256, 64, generator=torch.Generator().manual_seed(part))
            self.ready.put((x, (x[:, :1] > 0).float()))

    def take(self):
        return self.ready.get()  # planted


def main():
    dist.init_process_group("gloo", timeout=timedelta(seconds=65))
    rank, world = dist.get_rank(), dist.get_world_size()
    model = nn.parallel.DistributedDataParallel(
        nn.Sequential(nn.Linear(64, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 1))
    )
    opt = torch.optim.Adagrad(model.parameters())
    feeder = Feeder(range(rank, TOTAL, world))
    feeder.start()
    for step in range((TOTAL + world - 1) // world):
        x, clicked = feeder.take()
        loss = nn.functional.binary_cross_entropy_with_logits(model(x), clicked)
        opt.zero_grad()
        loss.backward()
        opt.step()
        if rank == 0 and step % 25 == 0:
            print(f"step {step} logloss {loss.item():.4f}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
