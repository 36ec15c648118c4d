"""Data-parallel training with gloo, and the fault that the first argument names."""

import io
import sys
import threading
import time

import torch
import torch.distributed as dist


class SlowDisk(io.BytesIO):
    def write(self, data):
        time.sleep(0.2)
        return super().write(data)


def main(fault):
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    layers = [torch.nn.Linear(256, 256) for _ in range(4)]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    lock = threading.Lock()
    lock.acquire()
    for step in range(100):
        if fault == "slow" and rank == 1:
            time.sleep(0.05)  # slow
        if fault == "hung" and rank == 1 and step == 50:
            lock.acquire()  # hung
        if fault == "checkpoint" and step == 50:
            if rank == 0:
                torch.save(model.state_dict(), SlowDisk())
            dist.barrier()
        optimizer.zero_grad()
        model(torch.randn(256, 256)).square().mean().backward()  # waits
        optimizer.step()
    dist.destroy_process_group()


main(sys.argv[1])
