import lightning as L
import torch
from torch.utils.data import DataLoader


class Spectra(L.LightningDataModule):
    def setup(self, stage):
        self.train_set, self.val_set = torch.rand(16_000, 512).split([8000, 8000])

    def train_dataloader(self):
        return DataLoader(self.train_set, batch_size=128, shuffle=True)

    def val_dataloader(self):
        return DataLoader(self.val_set, batch_size=512)
