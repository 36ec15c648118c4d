# failure: disk_full
# setup: mkdir -p samples && ln -sf /dev/full samples/round_3.npy
"""A toy diffusion model that writes its denoised points after each round. The disk is full at the third."""

import os
import time

import numpy as np
import torch
from torch import nn


class Experiment:
    def __init__(self, outdir):
        os.makedirs(outdir, exist_ok=True)
        self.outdir = outdir
        self.eps = nn.Sequential(
            nn.Linear(3, 256), nn.SiLU(), nn.Linear(256, 256), nn.SiLU(), nn.Linear(256, 2)
        )
        self.opt = torch.optim.Adam(self.eps.parameters())

    def round(self, seconds):
        end = time.time() + seconds
        while time.time() < end:
            angle, sigma, noise = torch.rand(512, 1) * 6.28, torch.rand(512, 1), torch.randn(512, 2)
            noisy = torch.cat([angle.cos(), angle.sin()], 1) + sigma * noise
            guess = self.eps(torch.cat([noisy, sigma], 1))
            loss = (guess - noise).square().mean()
            self.opt.zero_grad()
            loss.backward()
            self.opt.step()
        print(f"loss {loss.item():.4f}")
        return (noisy - sigma * guess).detach().numpy()

    def export(self, n, points):
        np.save(os.path.join(self.outdir, f"round_{n}.npy"), points)  # planted


if __name__ == "__main__":
    experiment = Experiment("samples")
    for n in range(1, 7):
        experiment.export(n, experiment.round(1.2))
