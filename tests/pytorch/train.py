"""A small real training job: train.py FRAMEWORK SECONDS_FOR_EACH_SAMPLE."""

import sys
import time

import flopwatch
import torch

framework, delay = sys.argv[1], float(sys.argv[2])
torch.set_num_threads(1)


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 16 * 60

    def __getitem__(self, index):
        if delay:
            time.sleep(delay)
        return {"inputs": torch.full((512,), index / 1000), "labels": index % 10}


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(
            *(torch.nn.Linear(a, b) for a, b in ((512, 2048), (2048, 2048), (2048, 10)))
        )

    def forward(self, inputs, labels):
        return {"loss": torch.nn.functional.cross_entropy(self.layers(inputs), labels)}


model = Model()
loader = torch.utils.data.DataLoader(Samples(), batch_size=16)
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)

if framework == "plain":
    for batch in flopwatch.timed(loader):
        optimizer.zero_grad()
        loss = model(**batch)["loss"]
        loss.backward()
        optimizer.step()
        flopwatch.step(samples=16, loss=loss)
elif framework.startswith("trainer"):
    import transformers

    settings = transformers.TrainingArguments(
        "out",
        per_device_train_batch_size=16,
        num_train_epochs=1,
        logging_steps=10,
        save_strategy="no",
        report_to=[],
    )
    callbacks = [flopwatch.trainer_callback()] if framework == "trainer" else []
    transformers.Trainer(model, settings, train_dataset=Samples(), callbacks=callbacks).train()
else:
    import lightning

    class Module(lightning.LightningModule):
        def training_step(self, batch):
            return model(**batch)["loss"]

        def configure_optimizers(self):
            return optimizer

    trainer = lightning.Trainer(
        max_epochs=1, logger=False, enable_checkpointing=False, callbacks=[flopwatch.lightning_callback()]
    )
    trainer.fit(Module(), loader)
