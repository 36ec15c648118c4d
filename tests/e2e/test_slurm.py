"""Under a real Slurm."""

import subprocess
import sys

import pytest
from harness import BINARY, MIB, WORKLOAD, finding_ids
from servers import slurm_command

JOBS = f"""
sbatch --wait -J ranks -n2 -c2 --mem=1G --gres=gpu:2 -o ranks.txt <<'END'
#!/bin/sh
srun {BINARY} run --interval 100ms -- sh -c 'sleep 0.5; {WORKLOAD} burn 0.5'
END
{BINARY} run -- srun --mem=1G sleep 0.1 2> outside.txt
cat > listener.sh <<'END'
trap 'echo USR1' USR1
trap 'echo TERM; exit 9' TERM
touch ready
while :; do sleep 0.05; done
END
srun -J signalled --mem=1G {BINARY} run -- sh listener.sh > signals.txt 2>&1 &
until [ -e ready ]; do sleep 0.1; done
scancel --signal=USR1 --name=signalled
until grep -q USR1 signals.txt; do sleep 0.1; done
sleep 0.5
scancel --name=signalled
wait
"""


def in_slurm(fw, script):
    del fw.env["CUDA_VISIBLE_DEVICES"]
    command = slurm_command("sh", "-c", script)
    subprocess.run(command, env=fw.env, cwd=fw.folder, timeout=120, check=True)


def test_srun(fw, driver):
    driver.set("gpus=4")
    in_slurm(fw, JOBS)

    assert (fw.folder / "ranks.txt").read_text().count("More: flopwatch") == 1
    report = fw.json("report", "1")
    assert (report["job"]["id"], report["job"]["name"], report["job"]["state"]) == (
        "testbed-1",
        "ranks",
        "succeeded",
    )
    assert [gpu["gpu"] for gpu in report["gpus"]] == ["0", "1"]
    (worker,) = report["workers"]
    assert (
        worker["node"],
        worker["metrics"]["cpu_request"]["max"],
        worker["metrics"]["memory_request"]["max"],
    ) == ("gpu001", 4, 1024 * MIB)
    assert worker["cpu_seconds"] == pytest.approx(1, abs=0.06)

    assert "srun [options] flopwatch run" in " ".join((fw.folder / "outside.txt").read_text().split())
    heard = [
        line for line in (fw.folder / "signals.txt").read_text().splitlines() if line in ("USR1", "TERM")
    ]
    assert heard == ["USR1", "TERM"]
    assert fw.json("report", "signalled")["job"]["exit_code"] == 9


def test_following_the_advice_cures_an_over_provisioned_job(fw, driver):
    driver.set(
        "gpus=4", "utilization=0", "memory_mib=0", "gpm=0", "power=70", "0.utilization=98", "0.power=650"
    )
    work = f"srun {BINARY} run --interval 200ms -- {sys.executable} work.py"
    (fw.folder / "work.py").write_text(
        "import time\ndata = b'x' * (300 << 20)\nend = time.time() + 6\nwhile time.time() < end: pass\n"
    )
    in_slurm(
        fw,
        f"""
        sbatch --wait -J greedy -c12 --mem=7G --gres=gpu:3 --time=8:00:00 -o greedy.txt --wrap '{work}'
        {{ echo '#!/bin/sh'; {BINARY} summary greedy | grep '^#SBATCH'; echo '{work}'; }} > advised.sh
        sbatch --wait -J advised advised.sh
        """,
    )
    assert set(finding_ids(fw.json("report", "greedy"))) == {
        "unused_gpus",
        "too_many_cores",
        "too_much_memory",
        "time_limit_too_long",
    }
    flags = "--cpus-per-task=2 --mem=512M --gres=gpu:1 --time=00:05:00"
    assert f"Next time: {flags}" in " ".join((fw.folder / "greedy.txt").read_text().split())
    rerun = fw.json("summary", "advised")
    assert (rerun["job"]["state"], rerun["findings"]) == ("succeeded", [])
    assert rerun["workers"][0]["memory_reserved_bytes"] == 512 * MIB
    assert rerun["advice"]["sbatch"] == [f"#SBATCH {flag}" for flag in flags.split()]
