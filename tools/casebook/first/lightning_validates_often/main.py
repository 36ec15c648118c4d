# cause: evaluation
"""Trains an autoencoder, and goes through the whole validation set after every fifth batch."""

import lightning as L
from autoencoder import Autoencoder
from spectra import Spectra

if __name__ == "__main__":
    L.seed_everything(1)
    trainer = L.Trainer(
        accelerator="cpu",
        max_time={"seconds": 11},
        max_epochs=-1,
        val_check_interval=5,
        num_sanity_val_steps=0,
        enable_checkpointing=False,
        logger=False,
    )
    trainer.fit(Autoencoder(), datamodule=Spectra())
