# failure: disk_full
# setup: mkdir runs && ln -s /dev/full runs/epoch-3.pt
"""Keeps each epoch's weights. The fourth file is on a device that has no space left."""

import torch
from torch import nn


def keep(model, path):
    with open(path, "wb") as file:  # planted
        torch.save(model.state_dict(), file)  # planted


def main():
    model = nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
    optimizer = torch.optim.AdamW(model.parameters())
    for epoch in range(10):
        for _ in range(25):
            x = torch.randn(16, 32, 128)
            loss = nn.functional.mse_loss(model(x), x.flip(1))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"Epoch {epoch}: loss={loss.item():.4f}")
        keep(model, f"runs/epoch-{epoch}.pt")


main()
