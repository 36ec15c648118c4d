# cause: none
"""A sound image classifier:
a worker that keeps up, a moving average of weights, and a test and a save each epoch.
"""

import logging
import time

import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, TensorDataset

log = logging.getLogger("cifar")


class Flipped(TensorDataset):
    def __getitem__(self, i):
        image, label = super().__getitem__(i)
        return (image.flip(-1) if torch.rand(()) < 0.5 else image), label


def block(cin, cout):
    return nn.Sequential(nn.Conv2d(cin, cout, 3, padding=1), nn.BatchNorm2d(cout), nn.ReLU(), nn.MaxPool2d(2))


def train_one_epoch(model, ema, loader, optimizer):
    model.train()
    total = 0.0
    for images, labels in loader:
        loss = nn.functional.cross_entropy(model(images), labels, label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        ema.update_parameters(model)
        total += loss.item()
    return total / len(loader)


@torch.no_grad()
def evaluate(model, images, labels):
    model.eval()
    return (model(images).argmax(1) == labels).float().mean().item()


def main():
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    images, labels = torch.randn(1408, 3, 32, 32), torch.randint(10, (1408,))
    loader = DataLoader(
        Flipped(images[128:], labels[128:]), 32, shuffle=True, num_workers=1, persistent_workers=True
    )
    model = nn.Sequential(block(3, 32), block(32, 64), block(64, 64), nn.Flatten(), nn.Linear(1024, 10))
    ema = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
    epoch, start = 0, time.time()
    while time.time() - start < 12:
        epoch += 1
        loss = train_one_epoch(model, ema, loader, optimizer)
        log.info("epoch %d loss %.3f accuracy %.3f", epoch, loss, evaluate(ema, images[:128], labels[:128]))
        torch.save({"model": model.state_dict(), "ema": ema.state_dict()}, "checkpoint.pt")


if __name__ == "__main__":
    main()
