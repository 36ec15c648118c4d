# cause: checkpointing
# advice: --save-every 100
"""Trains a head on a large frozen embedding table, and saves all of it after each step."""

import argparse
import logging

import torch
from torch import nn

log = logging.getLogger("train")


class Experiment:
    def __init__(self, save_every):
        self.save_every = save_every
        table = nn.EmbeddingBag(40_000, 256).requires_grad_(False)
        self.model = nn.Sequential(table, nn.Linear(256, 1024), nn.GELU(), nn.Linear(1024, 100))
        self.optimizer = torch.optim.AdamW(p for p in self.model.parameters() if p.requires_grad)

    def train_step(self):
        words = torch.randint(40_000, (512, 8))
        loss = nn.functional.cross_entropy(self.model(words), words[:, 0] % 100)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def snapshot(self, step):
        state = {"step": step, "model": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
        torch.save(state, "latest.pt")  # planted

    def run(self, steps):
        for step in range(1, steps + 1):
            loss = self.train_step()
            if step % self.save_every == 0:
                self.snapshot(step)
            if step % 10 == 0:
                log.info("step %d/%d loss %.4f", step, steps, loss)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    parser = argparse.ArgumentParser()
    parser.add_argument("--save-every", type=int, default=1)
    Experiment(parser.parse_args().save_every).run(steps=360)
