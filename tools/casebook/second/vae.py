# cause: none
"""A sound variational autoencoder,
with Lightning's usual validation, checkpoint and CSV log in each epoch.
"""

import lightning as L
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch import nn
from torch.utils.data import DataLoader


class VAE(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(784, 768), nn.ReLU(), nn.Linear(768, 64))
        self.decoder = nn.Sequential(nn.Linear(32, 768), nn.ReLU(), nn.Linear(768, 784))

    def forward(self, x):
        mu, logvar = self.encoder(x).chunk(2, 1)
        logits = self.decoder(mu + torch.randn_like(mu) * (logvar / 2).exp())
        kl = 0.5 * (mu**2 + logvar.exp() - 1 - logvar).sum()
        return (nn.functional.binary_cross_entropy_with_logits(logits, x, reduction="sum") + kl) / len(x)

    def training_step(self, batch, batch_idx):
        loss = self(batch)
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self(batch))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 3e-4)


if __name__ == "__main__":
    digits = torch.rand(17408, 784)
    trainer = L.Trainer(
        accelerator="cpu",
        max_time={"seconds": 15},
        max_epochs=100,
        logger=CSVLogger("logs"),
        callbacks=[ModelCheckpoint(monitor="val_loss")],
    )
    trainer.fit(VAE(), DataLoader(digits[1024:], 256, shuffle=True), DataLoader(digits[:1024], 256))
