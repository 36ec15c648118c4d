# cause: hang
# failure: collective_timeout
# ranks: 1
# launch: torchrun --standalone --nproc-per-node 3
# gpus: 3
"""A thread prefetches each rank's batches. One shard is short, so its rank waits for a batch for ever."""

import queue
import threading
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import nn


class Prefetcher:
    def __init__(self, batches):
        self.ready = queue.Queue(maxsize=4)
        threading.Thread(target=self.fill, args=(batches,), daemon=True).start()

    def fill(self, batches):
        for _ in range(batches):
            self.ready.put(torch.randn(512, 256))

    def next(self):
        return self.ready.get()  # planted


dist.init_process_group("gloo", timeout=timedelta(seconds=70))
rank = dist.get_rank()
model = nn.parallel.DistributedDataParallel(
    nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 256))
)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
shard = Prefetcher([400, 100, 400][rank])

for step in range(400):
    batch = shard.next()
    loss = nn.functional.l1_loss(model(batch), batch)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if rank == 0 and step % 10 == 0:
        print(f"step {step} loss {loss.item():.4f}")
