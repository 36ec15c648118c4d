# cause: data_loading
"""Sorts product titles, with Accelerate.

The workers' collate function corrects each word's spelling with difflib.
"""

import difflib
import random
import string
import time

import torch
from accelerate import Accelerator
from torch import nn

random.seed(0)
WORDS = ["".join(random.choices(string.ascii_lowercase, k=7)) for _ in range(600)]
IDS = {word: i for i, word in enumerate(WORDS)}


def lookup(word):
    near = difflib.get_close_matches(word, WORDS, n=1)  # planted
    return IDS[near[0]] if near else 0


def pack(rows):
    return torch.tensor([[lookup(w) for w in title.split()] for title, _ in rows]), torch.tensor(
        [y for _, y in rows]
    )


def main():
    accelerator = Accelerator(cpu=True)
    rows = [(" ".join(random.choices(WORDS, k=6)), i % 8) for i in range(8000)]
    loader = torch.utils.data.DataLoader(rows, batch_size=8, collate_fn=pack, num_workers=2)
    model = nn.Sequential(
        nn.Embedding(len(WORDS), 128),
        nn.TransformerEncoderLayer(128, 4, 512, batch_first=True),
        nn.Flatten(),
        nn.Linear(768, 8),
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
    model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
    began = time.monotonic()
    for n, (ids, category) in enumerate(loader):
        loss = nn.functional.cross_entropy(model(ids), category)
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        if n % 25 == 0:
            accelerator.print({"step": n, "loss": round(loss.item(), 3)})
        if time.monotonic() - began > 9:
            break


if __name__ == "__main__":
    main()
