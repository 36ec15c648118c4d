# cause: checkpointing
"""A conditional GAN with a large table of identities. It saves everything after every iteration."""

import os
import time

import torch
import torch.nn as nn
from torch.nn.functional import softplus

os.makedirs("out", exist_ok=True)
identities = nn.Embedding(120000, 64).requires_grad_(False)
netG = nn.Sequential(nn.Linear(96, 256), nn.ReLU(), nn.Linear(256, 784), nn.Tanh())
netD = nn.Sequential(nn.Linear(784, 256), nn.LeakyReLU(0.2), nn.Linear(256, 1))
optG = torch.optim.Adam(netG.parameters(), 2e-4, betas=(0.5, 0.999))
optD = torch.optim.Adam(netD.parameters(), 2e-4, betas=(0.5, 0.999))
faces = torch.rand(2048, 784) * 2 - 1
parts = {"E": identities, "G": netG, "D": netD, "optG": optG, "optD": optD}

iters = 0
start = time.time()
while time.time() - start < 8:
    who = torch.randint(2048, (64,))
    fake = netG(torch.cat([identities(who), torch.randn(64, 32)], 1))

    errD = softplus(-netD(faces[who])).mean() + softplus(netD(fake.detach())).mean()
    optD.zero_grad()
    errD.backward()
    optD.step()

    errG = softplus(-netD(fake)).mean()
    optG.zero_grad()
    errG.backward()
    optG.step()

    iters += 1
    if iters % 20 == 0:
        print(f"[{iters}] Loss_D: {errD.item():.4f} Loss_G: {errG.item():.4f}")
    torch.save({k: v.state_dict() for k, v in parts.items()}, "out/latest.pth")  # planted
