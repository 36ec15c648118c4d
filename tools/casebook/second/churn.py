# cause: data_loading
"""Predicts churn.

With no workers, each row is asked of a feature store, played by a child that answers in 2 ms.
"""

import json
import subprocess
import sys
import time

import torch
from torch import nn

STORE = """
import json, sys, time
for key in sys.stdin:
    time.sleep(0.002)
    print(json.dumps([(int(key) * k % 17) / 17 for k in range(24)]), flush=True)
"""


class Customers(torch.utils.data.Dataset):
    def __init__(self, store):
        self.store = store

    def __len__(self):
        return 100000

    def __getitem__(self, key):
        print(key, file=self.store.stdin, flush=True)
        reply = self.store.stdout.readline()  # planted
        return torch.tensor(json.loads(reply)), float(key % 17 > 8)


net = nn.Sequential(nn.Linear(24, 768), nn.ReLU(), nn.Linear(768, 768), nn.ReLU(), nn.Linear(768, 1))
opt = torch.optim.Adam(net.parameters())
criterion = nn.BCEWithLogitsLoss()

with subprocess.Popen(
    [sys.executable, "-c", STORE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
) as store:
    t0 = time.time()
    for i, (x, y) in enumerate(torch.utils.data.DataLoader(Customers(store), batch_size=32, shuffle=True)):
        opt.zero_grad()
        loss = criterion(net(x).squeeze(1), y.float())
        loss.backward()
        opt.step()
        if i % 20 == 0:
            print(i, loss.item())
        if time.time() - t0 > 8:
            break
