# failure: exception
# ranks: 1
# launch: torchrun --standalone --nproc-per-node 2
# gpus: 2
"""Tags entities on two ranks. One sentence, which falls to rank 1, has a tag that the label map lacks."""

import random

import torch
import torch.distributed as dist
from torch import nn

TAGS = {"O": 0, "B-PER": 1, "I-PER": 2, "B-LOC": 3, "I-LOC": 4}


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(1000, 64)
        self.lstm = nn.LSTM(64, 96, batch_first=True, bidirectional=True)
        self.out = nn.Linear(192, len(TAGS))

    def forward(self, words):
        return self.out(self.lstm(self.embed(words))[0])


def read_corpus():
    rng = random.Random(0)
    corpus = [(rng.choices(range(1000), k=24), rng.choices(list(TAGS), k=24)) for _ in range(4800)]
    corpus[3901][1][7] = "B-MISC"
    return corpus


def encode(sentences):
    words = torch.tensor([words for words, _ in sentences])
    labels = [[TAGS[tag] for tag in tags] for _, tags in sentences]  # planted
    return words, torch.tensor(labels)


def main():
    dist.init_process_group("gloo")
    mine = read_corpus()[dist.get_rank() :: dist.get_world_size()]
    model = nn.parallel.DistributedDataParallel(Tagger())
    optimizer = torch.optim.Adam(model.parameters())
    for at in range(0, len(mine), 16):
        words, labels = encode(mine[at : at + 16])
        loss = nn.functional.cross_entropy(model(words).transpose(1, 2), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if at % 400 == 0:
            print(f"[rank {dist.get_rank()}] {at}/{len(mine)} loss {loss.item():.3f}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
