"""The lexicon, and for each word the one that sounds most like it."""

import random
from difflib import SequenceMatcher

random.seed(7)
WORDS = ["".join(random.choices("ptkbdgmnszaeiou", k=12)) for _ in range(460)]

NEIGHBOURS = []
for word in WORDS:
    likeness = [SequenceMatcher(None, word, other).ratio() % 1 for other in WORDS]  # planted
    NEIGHBOURS.append(likeness.index(max(likeness)))
