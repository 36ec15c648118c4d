# cause: data_loading
"""Spots keywords in sound, with Lightning.

The worker adds a room's echo to each clip by direct convolution.
"""

import lightning as L
import torch
from corpus import Utterances
from torch import nn


class Spotter(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv1d(1, 32, 80, stride=40),
            nn.ReLU(),
            nn.Conv1d(32, 32, 3),
            nn.ReLU(),
            nn.AdaptiveAvgPool1d(1),
            nn.Flatten(),
            nn.Linear(32, 12),
        )

    def training_step(self, batch, batch_idx):
        wave, word = batch
        return nn.functional.cross_entropy(self.net(wave), word)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)


if __name__ == "__main__":
    clips = torch.utils.data.DataLoader(Utterances(), batch_size=8, num_workers=1)
    trainer = L.Trainer(
        accelerator="cpu", max_time={"seconds": 9}, max_epochs=50, logger=False, enable_checkpointing=False
    )
    trainer.fit(Spotter(), clips)
