#!/usr/bin/python3
"""Two ranks with a worker each, which wait until a file exists."""

import multiprocessing
import os
import subprocess
import sys
import time


def wait():
    while not os.path.exists(sys.argv[1]):
        time.sleep(0.2)


def load_items():
    wait()


def train_model():
    multiprocessing.get_context("fork").Process(target=load_items).start()
    wait()


if "RANK" in os.environ:
    train_model()
else:
    command = [sys.executable, *sys.argv]
    for rank in [subprocess.Popen(command, env={**os.environ, "RANK": number}) for number in "01"]:
        rank.wait()
