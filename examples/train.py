"""Trains a small classifier on made-up photos, slowly. docs/first-job.md finds out why."""

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


def shrink(photo):
    return nn.functional.interpolate(photo[None] / 255, size=32, mode="bicubic", antialias=True)[0]


class Photos(Dataset):
    def __init__(self, count):
        photos = torch.randint(256, (count, 3, 768, 768), dtype=torch.uint8)
        self.labels = torch.randint(10, (count,))
        self.photos = list(photos)

    def __len__(self):
        return len(self.photos)

    def __getitem__(self, index):
        return shrink(self.photos[index]), self.labels[index]


def main():
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    loader = DataLoader(Photos(32), batch_size=16, shuffle=True, num_workers=1, persistent_workers=True)
    model = nn.Sequential(
        nn.Conv2d(3, 64, 3),
        nn.ReLU(),
        nn.Conv2d(64, 96, 3, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(96 * 14 * 14, 10),
    ).to(device)
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(40):
        for photos, labels in loader:
            loss = nn.functional.cross_entropy(model(photos.to(device)), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    print(f"final loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
