# failure: exception
"""One file of the data set was cut short when it was downloaded, and a loader's worker meets it."""

import io

import lightning as L
import torch
from PIL import Image
from torch import nn
from torchvision import transforms


class Thumbnails(torch.utils.data.Dataset):
    def __init__(self):
        file = io.BytesIO()
        Image.effect_noise((32, 32), 64).save(file, "PNG")
        self.files = [file.getvalue()] * 4000
        self.files[2500] = file.getvalue()[:300]
        self.transform = transforms.ToTensor()

    def __len__(self):
        return len(self.files)

    def __getitem__(self, idx):
        image = Image.open(io.BytesIO(self.files[idx])).convert("RGB")  # planted
        return self.transform(image), idx % 4


class Classifier(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.Flatten(), nn.Linear(32 * 28 * 28, 4)
        )

    def training_step(self, batch, batch_idx):
        images, labels = batch
        return nn.functional.cross_entropy(self.layers(images), labels)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-4)


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(Thumbnails(), batch_size=32, num_workers=2)
    L.Trainer(accelerator="cpu", max_epochs=1, logger=False).fit(Classifier(), loader)
