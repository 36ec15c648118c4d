# cause: start_up
"""A short fine-tuning run. One of its own modules works out a table each time that it is imported."""

import time

import torch
from phonemes import NEIGHBOURS, WORDS
from torch import nn

model = nn.Sequential(
    nn.Embedding(len(WORDS), 512), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, len(WORDS))
)
optimizer = torch.optim.Adam(model.parameters())
targets = torch.tensor(NEIGHBOURS)

end, step = time.time() + 4, 0
while time.time() < end:
    words = torch.randint(len(WORDS), (256,))
    loss = nn.functional.cross_entropy(model(words), targets[words])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    step += 1
    if step % 20 == 0:
        print(f"step {step} | loss {loss.item():.3f}")
