import lightning as L
import torch
from torch import nn


class Autoencoder(L.LightningModule):
    def __init__(self, bins=512, hidden=1024):
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(bins, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, bins)
        )

    def training_step(self, batch, batch_idx):
        loss = nn.functional.mse_loss(self.net(batch), batch)
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch, batch_idx):
        rebuilt = self.net(batch)  # planted
        self.log("val_loss", nn.functional.mse_loss(rebuilt, batch))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)
