import numpy as np
import torch
from torch import nn


class Agent:
    def __init__(self):
        self.q = nn.Sequential(
            nn.Linear(32, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 4)
        )
        self.opt = torch.optim.RMSprop(self.q.parameters(), 1e-4)
        self.memory = np.random.rand(12000, 66).astype("float32")
        self.t = 0

    @torch.no_grad()
    def act(self, state):
        return int(self.q(torch.from_numpy(state)).argmax())

    def remember(self, state, action, reward, following):
        self.memory[self.t % len(self.memory)] = np.r_[state, action, reward, following]
        self.t += 1

    def learn(self):
        s, a, r, s2 = torch.from_numpy(self.memory[np.random.randint(len(self.memory), size=256)]).split(
            [32, 1, 1, 32], 1
        )
        with torch.no_grad():
            target = r + 0.95 * self.q(s2).amax(1, keepdim=True)
        loss = nn.functional.smooth_l1_loss(self.q(s).gather(1, a.long()), target)
        self.opt.zero_grad()
        loss.backward()
        self.opt.step()
        return loss.item()
