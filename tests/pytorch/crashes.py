"""Training programs that really crash: crashes.py CASE. The line at fault has the case in its comment."""

import atexit
import ctypes
import datetime
import os
import signal
import sys
import time

import torch
import torch.distributed as dist

CASE = sys.argv[1]


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 400

    def __getitem__(self, index):
        time.sleep(0.005)
        if index == 100 and CASE == "worker":
            return {"a": 1}["label"]  # worker
        if index == 100 and CASE == "killed-worker":
            os.kill(os.getpid(), signal.SIGKILL)
        return torch.ones(1 << 20 if CASE == "shm" else 8)


def go_wrong(model):
    if CASE in ("raise", "spawn", "lightning"):
        model(torch.ones(3, 5))  # raise spawn lightning
    if CASE == "segfault":
        ctypes.string_at(0)  # segfault
    if CASE == "hang":
        time.sleep(600)  # hang


def train(rank, store=None):
    if store or "RANK" in os.environ:
        place = {"init_method": f"file://{store}", "rank": rank, "world_size": 2} if store else {}
        dist.init_process_group("gloo", **place)
        group = dist.new_group(timeout=datetime.timedelta(seconds=6 if CASE == "hang" else 300))
    model = torch.nn.Linear(8, 1)
    workers = 2 if CASE in ("worker", "killed-worker", "shm") else 0
    for step, batch in enumerate(torch.utils.data.DataLoader(Samples(), batch_size=4, num_workers=workers)):
        loss = model(batch[:, :8]).sum()
        loss.backward()
        if step == 60 and (rank == 1 or not dist.is_initialized()):
            go_wrong(model)
        if dist.is_initialized():
            dist.all_reduce(model.weight.grad, group=group)
        print(f"step {step} loss {loss.item():.3f}", flush=True)


def train_with_lightning():
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = torch.nn.Linear(8, 1)

        def training_step(self, batch, index):
            if index == 60:
                go_wrong(self.model)
            return self.model(batch).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    trainer = lightning.Trainer(max_epochs=1, logger=False, enable_checkpointing=False)
    trainer.fit(Module(), torch.utils.data.DataLoader(Samples(), batch_size=4))


if __name__ == "__main__":
    # An exception can be read only until the interpreter ends, and a busy machine may take no sample by then.
    atexit.register(time.sleep, 0.5)
    if CASE == "spawn":
        torch.multiprocessing.spawn(train, args=(os.path.abspath("rendezvous"),), nprocs=2)
    elif CASE == "lightning":
        train_with_lightning()
    else:
        train(int(os.environ.get("RANK", 0)))
