"""Programs whose stacks are known. The argument names one.

Each that rests first prints, as JSON, the stacks that Python itself sees.
"""

import json
import os
import random
import sys
import threading
import time

now = time.perf_counter


def tell(**more):
    """Gives the time to sleep for, so that it is called on the line that sleeps."""
    frame, frames = sys._getframe(1), []
    while frame:
        frames.insert(0, [frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno])
        frame = frame.f_back
    told = {"frames": frames, "id": threading.get_native_id(), **more}
    os.write(1, json.dumps(told).encode() + b"\n")
    return 600


class Layer:
    def __init__(self, is_last):
        if is_last:
            time.sleep(tell())

    def __call__(self):
        # Often enough to be specialised.
        for turn in range(200):
            Layer(turn == 199)


def größe():
    yield Layer(False)()


async def 读取():
    return [list(größe()) for _ in "a"]


async def 𠮷():
    await 读取()


def kinds():
    eval(compile("\n" * 400 + "𠮷().send(None)", "/données/模型😀.py", "exec"))


def rest():
    time.sleep(tell())


def deep(levels=1000):
    sys.setrecursionlimit(2000)
    return deep(levels - 1) if levels else rest()


def spin():
    tell()
    while True:
        pass


def threads():
    threading.Thread(target=rest).start()
    threading.Thread(target=spin).start()
    rest()


def fork():
    if os.fork() == 0:
        deep(2)
    os.wait()


def fork_in_a_thread():
    threading.Thread(target=fork).start()
    time.sleep(600)


def spawn():
    os.spawnv(os.P_WAIT, sys.executable, [sys.executable, __file__, "rest"])


def replace():
    tell()
    sys.stdin.readline()
    os.execvp("sleep", ["sleep", "600"])


def snippets():
    """Each is freed before the next is made, and its name says which line and callee are its own."""
    tell()
    for turn in range(10**9):
        number = turn % 5
        text = "\n" * number + f"def f{number}(wait{number}): wait{number}(0.004)\nf{number}(sleep)"
        names = {"sleep": time.sleep}
        exec(compile(text, f"{number}.py", "exec"), names)
        names.clear()


def leaf(x):
    return x + 1


def items():
    yield leaf(1)


def calls(end):
    while now() < end:
        sum(items())


def loops(end):
    while now() < end:
        pass


def shares():
    """Most of its time goes to very short calls, which tear readings."""
    tell()
    while True:
        length = random.uniform(0, 0.004)
        calls(now() + 0.7 * length)
        loops(now() + 0.3 * length)


def first(end):
    while now() < end:
        calls(now() + 0.001)
        time.sleep(0.01)


def second(end):
    time.sleep(end - now())


def seven_to_three():
    """It prints the share that the first got on a busy machine."""
    start = now()
    first(start + 5.6)
    middle = now()
    second(middle + 2.4)
    print((middle - start) / (now() - start))


globals()[sys.argv[1]]()
