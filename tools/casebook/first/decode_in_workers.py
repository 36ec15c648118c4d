# cause: data_loading
"""Classifies photographs that are stored at full size and shrunk as they are loaded."""

import io
import time

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm


def fake_photo(seed):
    pixels = np.random.default_rng(seed).integers(0, 255, (600, 800, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=95)
    return file.getvalue()


class Photos(Dataset):
    def __init__(self):
        self.files = [fake_photo(seed) for seed in range(10)]

    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        image = Image.open(io.BytesIO(self.files[index % 10])).convert("RGB")  # planted
        image = image.resize((32, 32), Image.NEAREST)
        return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255, index % 10


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 32, 3, padding=1)
        self.conv2 = nn.Conv2d(32, 32, 3, padding=1)
        self.fc = nn.Linear(32, 10)

    def forward(self, x):
        x = F.relu(self.conv1(x))
        x = F.relu(self.conv2(x))
        return self.fc(x.mean((2, 3)))


def main():
    loader = DataLoader(Photos(), batch_size=16, shuffle=True, num_workers=1)
    model = Net()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    stop = time.time() + 9
    bar = tqdm(loader)
    for images, labels in bar:
        loss = F.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        bar.set_postfix(loss=loss.item())
        if time.time() > stop:
            break


if __name__ == "__main__":
    main()
