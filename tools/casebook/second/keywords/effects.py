import numpy as np


class Room:
    def __init__(self, taps):
        self.response = np.random.default_rng(0).normal(size=taps) * np.exp(-np.linspace(0, 6, taps))

    def __call__(self, wave):
        wet = np.convolve(wave, self.response)[: len(wave)]  # planted
        return wet / np.abs(wet).max()
