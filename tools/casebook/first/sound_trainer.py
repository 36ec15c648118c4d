# cause: none
"""Pre-trains a tiny Llama on tokens that are ready in memory."""

import time

import torch
import transformers


class Deadline(transformers.TrainerCallback):
    def on_train_begin(self, args, state, control, **kwargs):
        self.at = time.time() + 24

    def on_step_end(self, args, state, control, **kwargs):
        control.should_training_stop |= time.time() > self.at


config = transformers.LlamaConfig(
    vocab_size=1000, hidden_size=128, intermediate_size=384, num_hidden_layers=2, num_attention_heads=4
)
tokens = torch.randint(1000, (8000, 128))
transformers.Trainer(
    model=transformers.LlamaForCausalLM(config),
    args=transformers.TrainingArguments(
        "llama", num_train_epochs=10, logging_steps=20, save_steps=500, report_to="none", use_cpu=True
    ),
    train_dataset=torch.utils.data.StackDataset(input_ids=tokens, labels=tokens),
    callbacks=[Deadline()],
).train()
