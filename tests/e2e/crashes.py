"""Programs that really crash: crashes.py CASE. The line at fault has the case in its comment."""

import atexit
import concurrent.futures
import contextlib
import ctypes
import os
import resource
import sys
import threading
import time
import traceback

CASE = sys.argv[1]


class Diverged(Exception):
    pass


def look_up(key):
    return {}[key]  # raise pool group rich rich-narrow thread caught


def use_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    return bytearray(1 << 31)  # memory


def fill(path):
    with open(path, "wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))  # disk


def wait():
    print("waiting", flush=True)
    time.sleep(600)  # wait


def go_wrong():
    if CASE.startswith("rich"):
        from pip._vendor.rich.traceback import install

        install(width=40 if CASE == "rich-narrow" else 200)
    if CASE == "own-class":
        raise Diverged("loss nan at step 20 with --password hunter2hunter2")  # own-class
    if CASE == "chained":
        try:
            look_up("label")
        except KeyError as error:
            raise ValueError("the batch is bad") from error  # chained
    if CASE == "pool":
        with concurrent.futures.ProcessPoolExecutor(1) as pool:
            pool.submit(look_up, "label").result()
    if CASE == "group":
        try:
            look_up("label")
        except KeyError as error:
            errors = [error]
        raise ExceptionGroup("tasks failed", errors)  # noqa: F821
    if CASE == "segfault":
        ctypes.string_at(0)  # segfault
    if CASE == "abort":
        os.abort()  # abort
    if CASE == "memory":
        use_memory()
    if CASE == "disk":
        fill(sys.argv[2])
    if CASE == "wait":
        wait()
    look_up("label")


def main():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if os.environ.get("LINGER"):
        # A program with large libraries takes a while to end.
        atexit.register(time.sleep, float(os.environ["LINGER"]))
    for step in range(20):
        print(f"step {step} loss {3 - step / 10:.2f}", flush=True)
    if CASE == "thread":
        thread = threading.Thread(target=go_wrong)
        thread.start()
        thread.join()
    elif CASE == "caught":
        with contextlib.suppress(KeyError):
            try:
                go_wrong()
            finally:
                traceback.print_exc()
        print("Training complete.")
    else:
        go_wrong()


if __name__ == "__main__":
    main()
