# cause: none
"""A variational autoencoder with a short validation and a checkpoint after each epoch."""

import lightning.pytorch as pl
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader


class VAE(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, 64))
        self.decoder = nn.Sequential(nn.Linear(32, 1024), nn.ReLU(), nn.Linear(1024, 784))

    def forward(self, x):
        mean, log_var = self.encoder(x).chunk(2, dim=1)
        logits = self.decoder(mean + torch.randn_like(mean) * (log_var / 2).exp())
        divergence = (mean**2 + log_var.exp() - log_var - 1).mean() / 2
        return F.binary_cross_entropy_with_logits(logits, x) + 0.05 * divergence

    def training_step(self, batch, _):
        loss = self(batch)
        self.log("loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch, _):
        self.log("val_loss", self(batch))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)


def cli_main():
    digits = torch.rand(24_000, 784)
    trainer = pl.Trainer(accelerator="cpu", max_time="00:00:00:18", max_epochs=-1)
    trainer.fit(VAE(), DataLoader(digits[512:], batch_size=256), DataLoader(digits[:512], batch_size=256))


if __name__ == "__main__":
    cli_main()
