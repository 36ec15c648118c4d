# cause: evaluation
"""A recommender with a home-made engine.

A hook ranks all items for the held-out users after every 10 steps.
"""

import time

import torch
from torch import nn

USERS, ITEMS = 2000, 6000


class Towers(nn.Module):
    def __init__(self):
        super().__init__()
        self.user = nn.Sequential(nn.Embedding(USERS, 32), nn.Linear(32, 128), nn.ReLU(), nn.Linear(128, 64))
        self.item = nn.Sequential(nn.Embedding(ITEMS, 32), nn.Linear(32, 128), nn.ReLU(), nn.Linear(128, 64))

    def forward(self, users, items):
        return self.user(users) @ self.item(items).T  # planted


class Leaderboard:
    def __init__(self, heldout, every):
        self.heldout, self.every = heldout, every

    def __call__(self, engine):
        if engine.ticks % self.every:
            return
        hits = 0
        with torch.inference_mode():
            for users, wanted in self.heldout:
                best = engine.towers(users, torch.arange(ITEMS)).topk(20).indices  # planted
                hits += (best == wanted[:, None]).sum().item()
        print(f"{engine.ticks}: recall@20 {hits / (128 * len(self.heldout)):.4f}")


class Engine:
    def __init__(self, hooks):
        self.towers, self.hooks, self.ticks = Towers(), hooks, 0
        self.adam = torch.optim.Adam(self.towers.parameters(), 3e-3)

    def go(self, seconds):
        end = time.time() + seconds
        while time.time() < end:
            loss = nn.functional.cross_entropy(self.towers(*clicks(256)), torch.arange(256))
            self.adam.zero_grad()
            loss.backward()
            self.adam.step()
            self.ticks += 1
            for hook in self.hooks:
                hook(self)


def clicks(n):
    users = torch.randint(USERS, (n,))
    return users, users * 3 + torch.randint(3, (n,))


if __name__ == "__main__":
    Engine([Leaderboard([clicks(128) for _ in range(20)], every=10)]).go(8)
