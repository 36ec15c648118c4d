# cause: checkpointing
"""Fine-tunes a BERT with frozen embeddings under the Trainer, which is told to save at every step."""

import time

import torch
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)


class Budget(TrainerCallback):
    def on_train_begin(self, args, state, control, **kwargs):
        self.until = time.time() + 11

    def on_step_end(self, args, state, control, **kwargs):
        if time.time() > self.until:
            control.should_training_stop = True


config = BertConfig(
    vocab_size=120000, hidden_size=64, num_hidden_layers=1, num_attention_heads=2, intermediate_size=128
)
model = BertForSequenceClassification(config)
model.bert.embeddings.requires_grad_(False)
reviews = [{"input_ids": torch.randint(120000, (32,)), "labels": i % 2} for i in range(2000)]
args = TrainingArguments(
    output_dir="results",
    per_device_train_batch_size=8,
    num_train_epochs=20,
    save_steps=1,
    save_total_limit=2,
    logging_steps=25,
    report_to="none",
    use_cpu=True,
)
trainer = Trainer(model=model, args=args, train_dataset=reviews, callbacks=[Budget()])
trainer.train()  # planted
