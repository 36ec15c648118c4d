# cause: communication
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""Hand-made data parallelism that averages the weights of a wide model after every small batch."""

import torch
import torch.distributed as dist
from torch import nn


def average(model):
    for parameter in model.parameters():
        dist.all_reduce(parameter.data, op=dist.ReduceOp.AVG)  # planted


def main():
    dist.init_process_group("gloo")
    model = nn.Sequential(
        nn.Embedding(60_000, 256, sparse=True), nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 1)
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in range(90):
        items = torch.randint(60_000, (512,))
        loss = (model(items).squeeze(1) - items % 5).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        average(model)
        if dist.get_rank() == 0 and step % 10 == 0:
            print(f"step {step} loss {loss.item():.4f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
