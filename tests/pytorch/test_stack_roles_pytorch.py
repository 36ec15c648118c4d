"""Ranks and roles under PyTorch's own launchers and loader."""

import pytest
from harness import BUILD, needs
from sampled import parts_of, sample_until, seconds_in, write_script

BIN = BUILD / "deps/pytorch/bin"
SCRIPT = """
    import torch, torch.distributed as dist

    def load(): stay()
    def first(): stay()
    def second(): stay()

    class Items(torch.utils.data.Dataset):
        def __len__(self): return 1
        def __getitem__(self, index): return load() or index

    def train(rank):
        dist.init_process_group("gloo", f"file://{os.getcwd()}/group", rank=rank, world_size=2)
        batches = iter(torch.utils.data.DataLoader(Items(), num_workers=1, multiprocessing_context="fork"))
        [first, second][rank]()
        list(batches)
        dist.destroy_process_group()

    if __name__ == "__main__" and "RANK" in os.environ:
        train(int(os.environ["RANK"]))
    elif __name__ == "__main__" and sys.argv[1] == "spawn":
        torch.multiprocessing.spawn(train, nprocs=2)
    elif __name__ == "__main__":
        for rank in range(2):
            multiprocessing.get_context("fork").Process(target=train, args=(rank,)).start()
        stay()
"""
EXPECTED = {"first": [("main", 0)], "second": [("main", 1)], "load": [("loader", 0), ("loader", 1)]}
COMMANDS = {
    "torchrun": [BIN / "torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", "job.py"],
    "spawn": [BIN / "python", "job.py", "spawn"],
    "process": [BIN / "python", "job.py", "process"],
}


@pytest.mark.parametrize("launcher", COMMANDS)
def test_ranks_and_their_loaders(fw, launcher):
    needs(BIN.exists(), "PyTorch")
    fw.env.update(OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo")
    write_script(fw, SCRIPT)
    found = sample_until(fw, COMMANDS[launcher], EXPECTED, seconds=120)

    assert {part for part in found if part[0] == "main"} == {("main", 0), ("main", 1)}
    assert {stack[0] for stack in found["loader", 1] if "load" in stack} == {"_worker_loop"}
    assert seconds_in(found["main", 0]) <= fw.json("report")["job"]["duration_seconds"]
    if launcher != "process":  # Those are workers until they have joined their group.
        assert {name: sorted(parts_of(found, name)) for name in EXPECTED} == EXPECTED
    if launcher == "torchrun":
        assert parts_of(found, "launch_agent") == {("other", 0)}
