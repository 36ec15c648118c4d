# cause: data_loading
"""Fine-tunes a small BERT with a collator that corrects each word's spelling as the batch is made."""

import difflib
import random
import string
import time

import torch
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

random.seed(0)
VOCAB = ["".join(random.choices(string.ascii_lowercase, k=7)) for _ in range(200)]
IDS = {word: i for i, word in enumerate(VOCAB)}


class SpellingCollator:
    def token(self, word):
        matches = difflib.get_close_matches(word, VOCAB, n=1)  # planted
        return IDS[matches[0]] if matches else 0

    def __call__(self, examples):
        ids = [[self.token(word) for word in example["text"].split()] for example in examples]
        return {"input_ids": torch.tensor(ids), "labels": torch.tensor([e["label"] for e in examples])}


class TimeBudget(TrainerCallback):
    def on_train_begin(self, args, state, control, **kwargs):
        self.deadline = time.time() + 12

    def on_step_end(self, args, state, control, **kwargs):
        control.should_training_stop = time.time() > self.deadline


reviews = [{"text": " ".join(random.choices(VOCAB, k=32)), "label": i % 2} for i in range(2000)]
config = BertConfig(
    vocab_size=len(VOCAB), hidden_size=64, num_hidden_layers=2, num_attention_heads=2, intermediate_size=256
)
trainer = Trainer(
    model=BertForSequenceClassification(config),
    args=TrainingArguments(
        "out",
        per_device_train_batch_size=8,
        num_train_epochs=20,
        logging_steps=10,
        save_strategy="no",
        remove_unused_columns=False,
        report_to="none",
        use_cpu=True,
    ),
    train_dataset=reviews,
    data_collator=SpellingCollator(),
    callbacks=[TimeBudget()],
)
trainer.train()
