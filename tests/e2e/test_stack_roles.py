"""Which rank and role each process of a Python job is given, with plain multiprocessing."""

import sys

import pytest
from sampled import parts_of, sample_until, seconds_in, threads, write_script

MAIN = [("main", 0), ("main", 1)]


def run(fw, body, expected, **options):
    return sample_until(fw, [sys.executable, write_script(fw, body)], expected, **options)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_have_their_ranks_number_and_start_at_their_entry(fw, method):
    script = f"""
        import concurrent.futures, threading

        def by_process(): stay()
        def by_pool(): stay()
        def by_executor(): stay()
        def by_thread(): stay()

        def train():
            context = multiprocessing.get_context("{method}")
            context.Process(target=by_process).start()
            with context.Pool(1) as pool, concurrent.futures.ProcessPoolExecutor(1, context) as executor:
                result = pool.apply_async(by_pool)
                executor.submit(by_executor)
                threading.Thread(target=by_thread).start()
                result.get()

        if __name__ == "__main__":
            train()
    """
    workers = {name: [("loader", 5)] for name in ("by_process", "by_pool", "by_executor")}
    expected = {"train": [("main", 5)], "by_thread": [("other", 5)], **workers}
    found = run(fw, script, expected, env={"RANK": "5"})
    assert {name: list(parts_of(found, name)) for name in expected} == expected
    assert set(found) == {("main", 5), ("loader", 5), ("other", 5)}
    entries = {stack[0] for stack in found["loader", 5] if "stay" in stack}
    assert entries == {"by_process", "worker", "_process_worker"}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_that_their_parent_only_joins_are_ranks_in_order_of_start(fw, method):
    script = f"""
        def load(): stay()
        def first(): stay()
        def second():
            multiprocessing.get_context("fork").Process(target=load).start()
            stay()

        def launch():
            ranks = [multiprocessing.get_context("{method}").Process(target=f) for f in (first, second)]
            for rank in ranks: rank.start()
            for rank in ranks: rank.join()

        if __name__ == "__main__":
            launch()
    """
    expected = {"first": MAIN[:1], "second": MAIN[1:], "load": [("loader", 1)], "launch": [("other", 0)]}
    found = run(fw, script, expected)
    assert [parts_of(found, name) for name in ("first", "second")] == [{MAIN[0]}, {MAIN[1]}]


def test_a_launcher_under_srun_gives_out_the_ranks(fw):
    script = """
        def train(): stay()
        def launch():
            for rank in "23":
                subprocess.Popen([sys.executable, __file__], env={**os.environ, "RANK": rank})
            stay()

        train() if "RANK" in os.environ else launch()
    """
    task = {"SLURM_PROCID": "1", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "2"}
    found = run(fw, script, {"train": [("main", 2), ("main", 3)], "launch": [("other", 0)]}, env=task)
    assert parts_of(found, "train") == {("main", 2), ("main", 3)}


def test_a_first_rank_that_starts_the_others_stays_a_rank(fw):
    script = """
        def train(): stay()
        if "LOCAL_RANK" not in os.environ:
            subprocess.Popen([sys.executable, __file__], env={**os.environ, "LOCAL_RANK": "1"})
        train()
    """
    assert parts_of(run(fw, script, {"train": MAIN}), "train") == set(MAIN)


@pytest.mark.parametrize(
    "wait",
    ["subprocess.run(command)", "os.system(' '.join(command))", "list(os.popen(' '.join(command)))"],
)
def test_a_wrapper_that_waits_is_no_rank(fw, wait):
    script = f"""
        command = [sys.executable, __file__, "inner"]
        def train(): stay()
        def wrap(): {wait}
        train() if sys.argv[1:] else wrap()
    """
    found = run(fw, script, {"train": MAIN[:1], "wrap": [("other", 0)]})
    assert set(found) == {("main", 0), ("other", 0)}


def test_commands_in_turn_are_one_rank_and_never_exceed_wall_time(fw):
    step = f"{sys.executable} -c 'import time\ndef step_%d(): time.sleep(0.4)\nstep_%d()'"
    commands = [step % (number, number) for number in range(3)]
    fw("run", "-q", "--interval", "100ms", "--", "sh", "-c", "{}; {}; exec {}".format(*commands))
    ((part, stacks),) = threads(fw).items()
    assert part == ("main", 0) and all(seconds_in(stacks, f"step_{number}") > 0 for number in range(3))
    assert seconds_in(stacks) <= fw.json("report")["job"]["duration_seconds"] + 0.01


def test_programs_side_by_side_are_numbered_apart(fw):
    command = f"{sys.executable} {write_script(fw, 'stay()')}"
    found = sample_until(fw, ["sh", "-c", f"{command} & {command}; wait"], {"stay": MAIN})
    assert set(found) == set(MAIN)
