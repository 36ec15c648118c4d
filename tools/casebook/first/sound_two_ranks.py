# cause: none
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""Two even ranks under Accelerate, with much work for each small exchange of gradients."""

import time

import torch
from accelerate import Accelerator
from torch import nn

accelerator = Accelerator(cpu=True, gradient_accumulation_steps=4)
layers = [module for _ in range(3) for module in (nn.Conv1d(64, 64, 5, padding=2), nn.GELU())]
denoiser = nn.Sequential(nn.Conv1d(1, 64, 1), *layers, nn.Conv1d(64, 1, 1))
denoiser, optimizer = accelerator.prepare(denoiser, torch.optim.AdamW(denoiser.parameters()))

started = time.time()
for step in range(1, 100_000):
    clean = torch.randn(16, 1, 512).cumsum(2) / 20
    with accelerator.accumulate(denoiser):
        loss = nn.functional.mse_loss(denoiser(clean + torch.randn_like(clean)), clean)
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
    if step % 20 == 0:
        accelerator.print(f"step {step} loss {loss.item():.4f}")
        if time.time() - started > 18:
            accelerator.set_trigger()
        if accelerator.check_trigger():
            break
accelerator.end_training()
