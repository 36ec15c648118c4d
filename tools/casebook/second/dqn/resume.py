import gzip
import os
import pickle


def stash(thing, path):
    with gzip.open(path + ".tmp", "wb") as f:
        pickle.dump(thing, f)  # planted
    os.replace(path + ".tmp", path)
