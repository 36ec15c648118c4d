# cause: checkpointing
"""Tunes the last layer norm of a GPT-2, with save_steps left at the 1 that was set to test resuming."""

import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments


class StopAfter(TrainerCallback):
    def __init__(self, seconds):
        self.seconds = seconds

    def on_train_begin(self, args, state, control, **kwargs):
        self.began = time.monotonic()

    def on_step_end(self, args, state, control, **kwargs):
        if time.monotonic() - self.began > self.seconds:
            control.should_training_stop = True


def main():
    config = GPT2Config(vocab_size=512, n_positions=100_000, n_embd=128, n_layer=2, n_head=4)
    model = GPT2LMHeadModel(config).requires_grad_(False)
    model.transformer.ln_f.requires_grad_(True)
    texts = [{"input_ids": row, "labels": row} for row in torch.randint(512, (4000, 32))]
    arguments = TrainingArguments(
        output_dir="checkpoints",
        per_device_train_batch_size=4,
        max_steps=10_000,
        save_steps=1,
        save_total_limit=2,
        logging_steps=20,
        disable_tqdm=True,
        report_to="none",
        use_cpu=True,
    )
    trainer = Trainer(model=model, args=arguments, train_dataset=texts, callbacks=[StopAfter(13)])
    trainer.train()  # planted


if __name__ == "__main__":
    main()
