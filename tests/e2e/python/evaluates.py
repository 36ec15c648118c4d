"""Sleeps in one thread for each way to write a forward pass. A function's name says whether it evaluates."""

import contextlib
import json
import threading
import time
import types

torch = types.SimpleNamespace(no_grad=contextlib.nullcontext, inference_mode=contextlib.nullcontext)


class Model:
    def __call__(self, _):
        asleep.release()
        time.sleep(600)

    def eval(self):
        pass

    def train(self):
        pass


model = teacher = frozen = Model()
batch = x_test = obs = values = 0
val_loader = [0]
asleep = threading.Semaphore(0)


def yes_between_eval_and_train():
    model.eval()
    model(batch)
    model.train()


def yes_over_a_loader():
    with torch.no_grad():
        for one in val_loader:
            model(one)


def yes_of_test_data():
    with torch.inference_mode():
        model(x_test)


def no_after_train():
    model.eval()
    model.train()
    model(batch)


def no_after_the_block():
    with torch.no_grad():
        str(x_test)
    model(batch)


def no_without_held_out_data():
    with torch.no_grad():
        model(values)


def no_by_a_teacher():
    teacher.eval()
    teacher(batch)
    model.train()


def no_in_a_rollout():
    model.eval()
    model(obs)
    model.train()


def no_with_a_frozen_model():
    frozen.eval()
    model(batch).backward()
    model.train()


for name, function in list(globals().items()):
    if name.startswith(("yes_", "no_")):
        threading.Thread(target=function).start()
        asleep.acquire()
print(json.dumps({}), flush=True)
time.sleep(600)
