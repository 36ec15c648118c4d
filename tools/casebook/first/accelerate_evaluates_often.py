# cause: evaluation
# advice: --eval-every 100
"""A classifier under Accelerate that measures its accuracy on all held-out data every other step."""

import argparse

import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from tqdm.auto import tqdm


def make_loader(rows, batch_size):
    x = torch.randn(rows, 128)
    return DataLoader(TensorDataset(x, x[:, :10].argmax(1)), batch_size=batch_size)


@torch.no_grad()
def evaluate(model, loader, accelerator):
    model.eval()
    correct = 0
    for x, y in loader:
        logits = model(x)  # planted
        correct += accelerator.gather_for_metrics(logits.argmax(1) == y).sum()
    model.train()
    return correct.item() / len(loader.dataset)


def training_function(args):
    accelerator = Accelerator(cpu=True)
    model = nn.Sequential(
        nn.Linear(128, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 10)
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    model, optimizer, train_loader, held_out = accelerator.prepare(
        model, optimizer, make_loader(300 * 128, 128), make_loader(4096, 512)
    )
    for step, (x, y) in enumerate(tqdm(train_loader), 1):
        loss = nn.functional.cross_entropy(model(x), y)
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        if step % args.eval_every == 0:
            accuracy = evaluate(model, held_out, accelerator)
            accelerator.print(f"step {step}: accuracy {accuracy:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--eval-every", type=int, default=2)
    training_function(parser.parse_args())
