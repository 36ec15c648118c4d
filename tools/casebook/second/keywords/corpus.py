import numpy as np
import torch
from effects import Room


class Utterances(torch.utils.data.Dataset):
    def __init__(self):
        self.room = Room(taps=4000)

    def __len__(self):
        return 20000

    def __getitem__(self, i):
        word = i % 12
        wave = self.room(np.sin(np.arange(16000) * 0.02 * (word + 1)))
        return torch.tensor(wave, dtype=torch.float32)[None], word
