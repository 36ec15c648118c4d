# cause: straggler
# ranks: 1
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""An autoencoder on two ranks. The second rank's shard is on a slow volume, whose latency a sleep plays."""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

VOLUMES = [("scratch", 0.0), ("archive", 0.07)]


class Shard:
    def __init__(self, rank):
        self.volume, self.seek = VOLUMES[rank]
        self.blocks = torch.rand(16, 256, 512)

    def block(self, i):
        time.sleep(self.seek)  # planted
        return self.blocks[i % len(self.blocks)]


def main():
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    shard = Shard(rank)
    model = DDP(
        nn.Sequential(
            nn.Linear(512, 512),
            nn.ReLU(),
            nn.Linear(512, 32),
            nn.Linear(32, 512),
            nn.ReLU(),
            nn.Linear(512, 512),
        )
    )
    optimizer = torch.optim.Adam(model.parameters())
    for step in range(110):
        x = shard.block(step)
        loss = nn.functional.mse_loss(model(x), x)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if rank == 0 and step % 20 == 0:
            print(f"step {step} loss {loss.item():.4f}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
