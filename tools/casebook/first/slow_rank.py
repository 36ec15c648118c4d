# cause: straggler
# ranks: 1
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
# advice: --no-upload
"""DDP training in which the last rank sends its metrics to a tracking service after each step."""

import argparse
import os
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP


class Tracker:
    def __init__(self):
        self.sent = []

    def send(self, **metrics):
        # Stands for a request that waits for its answer.
        time.sleep(0.1)  # planted
        self.sent.append(metrics)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-upload", action="store_true")
    args = parser.parse_args()
    dist.init_process_group("gloo")
    rank, world_size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    tracker = Tracker() if rank == world_size - 1 and not args.no_upload else None

    model = DDP(nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 256)))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for step in range(270):
        x = torch.randn(768, 256)
        loss = nn.functional.mse_loss(model(x), x)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if tracker:
            tracker.send(step=step, loss=loss.item())
        if rank == 0 and step % 10 == 0:
            print(f"step {step} loss {loss.item():.4f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
