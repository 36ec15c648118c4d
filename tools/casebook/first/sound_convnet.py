# cause: none
"""A small ResNet with a loader that keeps up, and one evaluation and one checkpoint at the end."""

import time

import torch
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms
from tqdm import tqdm


def train(model, loader, seconds):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    stop = time.time() + seconds
    for images, labels in tqdm(loader, desc="train"):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if time.time() > stop:
            return


def validate(model, loader):
    model.eval()
    with torch.no_grad():
        return sum((model(x).argmax(1) == y).sum().item() for x, y in loader) / len(loader.dataset)


def pictures(count):
    return datasets.FakeData(count, (3, 32, 32), 10, transforms.ToTensor())


if __name__ == "__main__":
    resnet = models.ResNet(models.resnet.BasicBlock, [1, 1, 1, 1], num_classes=10)
    train(resnet, DataLoader(pictures(100_000), batch_size=32, num_workers=2), seconds=14)
    print("accuracy", validate(resnet, DataLoader(pictures(64), batch_size=32)))
    torch.save(resnet.state_dict(), "resnet.pt")
