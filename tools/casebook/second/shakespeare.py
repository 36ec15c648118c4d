# cause: evaluation
"""A character model in the manner of nanoGPT. It estimates the loss on 2 x 25 batches after every 5 steps."""

import time

import torch
import torch.nn as nn
from torch.nn import functional as F

batch_size, block_size, vocab_size = 16, 32, 65
eval_interval, eval_iters = 5, 25
text = torch.randint(vocab_size, (100000,))
splits = {"train": text[:90000], "val": text[90000:]}


def get_batch(split):
    data = splits[split]
    ix = torch.randint(len(data) - block_size - 1, (batch_size, 1)) + torch.arange(block_size)
    return data[ix], data[ix + 1]


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.wte = nn.Embedding(vocab_size, 96)
        self.block = nn.TransformerEncoderLayer(96, 4, 384, dropout=0.0, batch_first=True)
        self.lm_head = nn.Linear(96, vocab_size)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(block_size))

    def forward(self, idx, targets):
        x = self.block(self.wte(idx), self.mask, is_causal=True)  # planted
        return F.cross_entropy(self.lm_head(x).flatten(0, 1), targets.flatten())


@torch.no_grad()
def estimate_loss():
    out = {}
    model.eval()
    for split in splits:
        losses = torch.zeros(eval_iters)
        for k in range(eval_iters):
            X, Y = get_batch(split)
            losses[k] = model(X, Y).item()  # planted
        out[split] = losses.mean()
    model.train()
    return out


model = GPT()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
t0 = time.time()
for iter_num in range(100000):
    if iter_num % eval_interval == 0:
        losses = estimate_loss()
        print(f"step {iter_num}: train loss {losses['train']:.4f}, val loss {losses['val']:.4f}")
    loss = model(*get_batch("train"))
    optimizer.zero_grad(set_to_none=True)
    loss.backward()
    optimizer.step()
    if time.time() - t0 > 8:
        break
