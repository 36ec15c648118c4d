# cause: none
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""A sound masked language model on two ranks, with clipping and warm-up.

Rank 0 logs, and saves now and then.
"""

import itertools
import time

import torch
import torch.distributed as dist
from torch import nn

dist.init_process_group("gloo")
master = dist.get_rank() == 0
torch.manual_seed(dist.get_rank())
layers = [nn.TransformerEncoderLayer(96, 4, 256, batch_first=True) for _ in range(2)]
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Embedding(257, 96), *layers, nn.Linear(96, 256)))
optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 0.1, total_iters=20)
corpus = torch.randint(256, (4096, 64))

t0 = time.time()
for step in itertools.count(1):
    tokens = corpus[torch.randint(len(corpus), (32,))]
    hidden = torch.rand(tokens.shape) < 0.15
    logits = model(tokens.masked_fill(hidden, 256))
    loss = nn.functional.cross_entropy(logits[hidden], tokens[hidden])
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    schedule.step()
    optimizer.zero_grad()
    if master and step % 50 == 0:
        torch.save(model.module.state_dict(), f"step_{step}.pt")
    if step % 10 == 0:
        stats = torch.tensor([loss.item(), time.time() - t0])
        dist.all_reduce(stats)
        mean_loss, elapsed = (stats / dist.get_world_size()).tolist()
        if master:
            print(f"step {step} | loss {mean_loss:.3f} | {elapsed:.1f}s", flush=True)
        if elapsed > 15:
            break
dist.destroy_process_group()
