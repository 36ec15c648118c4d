# failure: interrupted
# signal: SIGINT after epoch 3
"""A sound run whose owner presses Ctrl-C."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

if __name__ == "__main__":
    sequences = torch.randn(1024, 32, 16)
    loader = DataLoader(TensorDataset(sequences, sequences.sum(1)), batch_size=64, num_workers=1)
    rnn, head = nn.GRU(16, 128, batch_first=True), nn.Linear(128, 16)
    optimizer = torch.optim.Adam([*rnn.parameters(), *head.parameters()])
    for epoch in range(200):
        for x, y in loader:
            loss = nn.functional.mse_loss(head(rnn(x)[0][:, -1]), y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch} loss {loss.item():.3f}")
