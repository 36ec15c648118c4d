# cause: evaluation
"""Segments cells, with Lightning. The whole validation set is run after every 4 batches."""

import lightning as L
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def slides(n):
    images = torch.rand(n, 1, 48, 48)
    return DataLoader(TensorDataset(images, (images > 0.7).float()), batch_size=8)


class Segmenter(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(1, 24, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(24, 24, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(24, 1, 1),
        )

    def training_step(self, batch, _):
        image, mask = batch
        return nn.functional.binary_cross_entropy_with_logits(self.body(image), mask)

    def validation_step(self, batch, _):
        image, mask = batch
        found = self.body(image).sigmoid()  # planted
        self.log("dice", 2 * (found * mask).sum() / (found + mask).sum(), prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


if __name__ == "__main__":
    trainer = L.Trainer(
        accelerator="cpu",
        max_time="00:00:00:10",
        max_epochs=100,
        val_check_interval=4,
        logger=False,
        enable_checkpointing=False,
    )
    trainer.fit(Segmenter(), slides(512), slides(384))
