"""Slurm's number of a GPU is a position in the list that its settings make. The nodes here are files."""

import json

import pytest
from fake_node import SCOPE, Node
from harness import on_the_host, one_line, wait_for, write_tree

# By the bus, the cards are nvidia2, nvidia3, nvidia0 and nvidia1.
MINORS = ("0.minor=2", "1.minor=3", "2.minor=0", "3.minor=1")
FOUR = "NodeName=n1 Gres=gpu:4"
ALL_FILES = "Name=gpu File=/dev/nvidia[0-3]"


def settings(slurm, gres, folder="etc/slurm"):
    return {f"{folder}/slurm.conf": slurm, f"{folder}/gres.conf": gres}


# The files, and the index of each of Slurm's GPUs from 0 on.
SETUPS = {
    "subset": (settings("NodeName=n1 Gres=gpu:2", "Name=gpu File=/dev/nvidia[2-3]"), "01"),
    "lines out of order": (
        settings(FOUR, "\n".join(f"Name=gpu File=/dev/nvidia{minor}" for minor in (3, 1, 2, 0))),
        "1302",
    ),
    "nvidia": (settings(FOUR, "AutoDetect=nvidia"), "2301"),
    "nvml with fewer": (settings("NodeName=n1 Gres=gpu:3", "AutoDetect=nvml"), "023"),
    "nvml with files": (
        settings("NodeName=n1 Gres=gpu:2", "AutoDetect=nvml\nName=gpu File=/dev/nvidia[1,3]"),
        "13",
    ),
    "nvml by type": (settings("NodeName=n1 Gres=gpu:h100:3", "AutoDetect=nvml"), "013"),
    "another node's AutoDetect": (
        settings(FOUR, f"NodeName=n1 {ALL_FILES}\nNodeName=n[2-9] AutoDetect=nvml"),
        "2301",
    ),
    "off for this node": (
        settings(FOUR, f"NodeName=n[1-2] AutoDetect=off {ALL_FILES}\nAutoDetect=nvml"),
        "2301",
    ),
    "Include": (
        {
            **settings("ClusterName=Della\ninclude %c-nodes.conf", "Include /opt/gres/all.conf"),
            "etc/slurm/della-nodes.conf": "NodeName=DEFAULT \\\n  gres = gpu:4 # Gres=gpu:1\nNodeName=n[1-3]",
            "opt/gres/all.conf": 'AutoDetect="NVML"',
        },
        "0123",
    ),
    "/opt/slurm/etc": (settings(FOUR, "AutoDetect=nvml", "opt/slurm/etc"), "0123"),
    "configless beside old files": (
        {**settings(FOUR, ALL_FILES), **settings(FOUR, "AutoDetect=nvml", "run/slurm/conf")},
        "0123",
    ),
    "types in slurm.conf's order": (
        settings(
            "NodeName=n1 Gres=gpu:big:2,gpu:small:1",
            "Name=gpu Type=small File=/dev/nvidia0\nName=gpu Type=big File=/dev/nvidia[1-3]",
        ),
        "302",
    ),
}


@pytest.fixture
def node(fw, driver):
    driver.set("gpus=4", "utilization=0", "gpm=0", "2.name=NVIDIA T400", *MINORS)
    mappings = f'[slurm]\ndcgm_mapping = "{fw.folder}/dcgm"\njobstats_mapping = "{fw.folder}/gpustat"\n'
    write_tree(fw.folder, {"site-config.toml": mappings})
    fw.env["SLURMD_NODENAME"] = "n1"
    return Node(fw, has_slurm_settings=False)


def begin(node, job, gpus):
    """Returns what the prolog said."""
    said = node.hook("prolog", job, "--config", "site-config.toml", GPUS=gpus).stderr
    node.use(f"job_{job}")
    return said


def gpus_of(fw, job, key="attribution"):
    if not any(one["slurm_id"] == str(job) for one in fw.jobs()):
        return {}
    return {gpu["gpu"]: gpu[key] for gpu in fw.json("report", job)["gpus"]}


def mapped(fw):
    return {path.name: path.read_text().strip() for path in fw.folder.glob("dcgm/*")}


def answer_for_controller(fw, details="", after_name="", head=""):
    job = f"""JobId=$4 {head}JobName=train{after_name}
   UserId=ada(1500) GroupId=ada(1500) MCS_label=N/A
   JobState=RUNNING Restarts=0 ExitCode=0:0
   NodeList=n1
     Nodes=n1 CPU_IDs=0-3 Mem=1024 GRES={details}"""
    fw.install_tool("scontrol", f'[ "$3" = job ] && echo "{job}"')


@pytest.mark.parametrize("name", SETUPS)
def test_gpus_are_numbered_as_slurm_does(fw, node, name):
    files, indexes = SETUPS[name]
    node.start()
    # They come after the agent, as a configless node's do.
    write_tree(node.root, files)
    for number in range(len(indexes)):
        begin(node, 10 + number, number)
    wait_for(lambda: len(node.samples("flopwatch_gpu_job_info")) == len(indexes))
    expected = {index: str(10 + number) for number, index in enumerate(indexes)}
    held = node.samples("flopwatch_gpu_job_info")
    assert {labels["gpu"]: labels["slurm_job_id"] for labels, _ in held} == expected
    assert mapped(fw) == expected


def test_slices_are_known_by_their_capabilities(fw, node, driver):
    driver.set("0.slices=1 2")
    caps = "/dev/nvidia-caps/nvidia-cap"
    gres = "".join(f"Name=gpu MultipleFiles=/dev/nvidia2,{caps}{n},{caps}{n + 1}\n" for n in (291, 282))
    minors = "config 1\ngpu2/gi1/access 282\ngpu2/gi1/ci0/access 283\ngpu2/gi2/access 291"
    write_tree(node.root, {**settings("", gres), "proc/driver/nvidia-caps/mig-minors": minors})
    node.start()
    begin(node, 1, 0)
    wait_for(lambda: gpus_of(fw, 1))
    assert (gpus_of(fw, 1), gpus_of(fw, 1, "mig")) == ({"0": "allocated"}, {"0": "2"})


def test_a_render_node_is_known_by_its_address(fw, node):
    write_tree(node.root, settings("", "Name=gpu File=/dev/dri/renderD[128-129]"))
    (node.root / "sys/class/drm/renderD128").mkdir(parents=True)
    (node.root / "sys/class/drm/renderD128/device").symlink_to("../../../0000:9c:00.0")
    node.start()
    assert "which GPU /dev/dri/renderD129 is" in begin(node, 1, 0)
    (node.root / "sys/class/drm/renderD129").mkdir()
    (node.root / "sys/class/drm/renderD129/device").symlink_to("../../../0000:9b:00.0")
    wait_for(lambda: gpus_of(fw, 1) == {"1": "allocated"})


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "slurm.conf was not found"),
        (settings(FOUR, "Include gres.conf"), "includes itself"),
        (settings("NodeName=n1 Gres=gpu:5", "AutoDetect=nvml"), "more GPUs than the node shows"),
        (settings("", "AutoDetect=nvml"), "does not say which GPUs"),
        (settings(FOUR, "AutoDetect=full"), "how Slurm was built"),
        ({**settings(FOUR, ALL_FILES), **settings(FOUR, "AutoDetect=nvml", "opt/slurm/etc")}, "may read"),
    ],
)
def test_a_guess_is_in_no_mapping_file(fw, node, files, reason):
    write_tree(node.root, files)
    node.start()
    assert reason in begin(node, 1, 0)
    assert (mapped(fw), list(fw.folder.glob("gpustat/*"))) == ({}, [])


def test_a_guess_says_so_and_nobody_is_mailed_on_it(fw, node, mail_sink):
    write_tree(fw.folder, {"idle.toml": mail_sink.settings + '[idle]\nwarn_after = "1s"\ncancel = true'})
    node.start()
    begin(node, 1, 0)
    wait_for(lambda: gpus_of(fw, 1))
    assert gpus_of(fw, 1) == {"2": "guessed"}
    assert "is a guess" in one_line(fw("report", 1).stdout)
    assert node.samples("flopwatch_gpu_job_info") == []
    wait_for(lambda: "della-1 are a guess" in fw("idle", "--config", "idle.toml").stderr)
    assert mail_sink.mails == []
    assert "gpu_utilization" not in fw("jobstats", "-j", 1).stdout

    write_tree(node.root, settings("NodeName=n1 Gres=gpu:2", "Name=gpu File=/dev/nvidia[2-3]"))
    wait_for(lambda: gpus_of(fw, 1) == {"0": "allocated"})
    assert [line["labels"]["gpu"] for line in fw.series("gpu_power", 1)] == ["0"]
    assert "is a guess" not in one_line(fw("report", 1).stdout)


def test_a_job_with_every_gpu_is_no_guess(fw, node):
    node.start()
    begin(node, 1, "0,1,2,3")
    begin(node, 2, "0,1,2")
    wait_for(lambda: gpus_of(fw, 1) and gpus_of(fw, 2))
    assert [set(gpus_of(fw, job).values()) for job in (1, 2)] == [{"allocated"}, {"guessed"}]


@on_the_host
def test_the_jobs_processes_have_the_last_word(fw, node, driver):
    """gres.conf is not the one that slurmd read at its start."""
    write_tree(node.root, settings(FOUR, ALL_FILES))
    driver.set("0.pids=4000001", "0.utilization=95")
    begin(node, 1, "0,1")
    write_tree(node.root, {f"{SCOPE}/job_1/step_0/cgroup.procs": 4000001})
    node.start()
    wait_for(lambda: gpus_of(fw, 1) == {"0": "process", "3": "guessed"})
    node.stop()
    driver.set("0.pids=")
    node.start()
    node.wait_for_jobs(1)
    node.end(1)
    wait_for(lambda: fw.jobs()[0]["end"])
    assert gpus_of(fw, 1) == {"0": "process", "3": "guessed"}
    assert fw.jobs()[0]["gpus"] == 2


@pytest.mark.parametrize(
    ("counts", "gres", "details", "share"),
    [
        ("shard:18", "", "shard:1(IDX:1)", 0.25),
        ("shard:18", "", "shard:1(IDX:3)", 0.2),
        ("shard:8", "Name=shard Count=8 File=/dev/nvidia[1-2]", "shard:h100:3(IDX:1)", 0.75),
        ("mps:400", "Name=mps Count=400", "mps:30(IDX:1)", 0.3),
        ("", "", "shard:1(IDX:1)", "unknown"),
        ("shard:16", "", "gpu:1(IDX:1)", "whole"),
    ],
)
def test_a_count_of_shards_is_a_share_of_the_nodes(fw, node, counts, gres, details, share):
    write_tree(node.root, settings(f"{FOUR},{counts}", f"{ALL_FILES}\n{gres}"))
    answer_for_controller(fw, details)
    node.start()
    begin(node, 1, details[-2])
    wait_for(lambda: gpus_of(fw, 1) and fw.jobs()[0]["name"] == "train")
    node.wait_for_ticks()
    report = fw.json("report", 1)
    notes = " ".join(report["notes"])
    assert ("does not say how large" in notes, "had a share" in notes) == (
        share == "unknown",
        share != "whole",
    )
    assert isinstance(share, str) or report["gpus"][0]["share"] == share


@pytest.mark.parametrize(
    ("head", "after_name"),
    [
        ("", "\n   SLUID=s8FXKTA79XAR00"),
        ("HetJobId=1 HetJobOffset=0 ", "\n   HetJobIdSet=1-2"),
        ("HetJobId=1 HetJobOffset=0 ", "\n   SLUID=s8FXKTA79XAR00\n   HetJobIdSet=1-2"),
    ],
)
def test_the_lines_after_a_jobs_name_are_not_part_of_it(fw, node, head, after_name):
    answer_for_controller(fw, head=head, after_name=after_name)
    node.start()
    node.begin(1)
    assert wait_for(lambda: [job["name"] for job in fw.jobs() if "train" in job["name"]]) == ["train"]


def test_a_wrapped_job_reads_gres_conf_too(fw, node):
    write_tree(node.root, settings("NodeName=n1 Gres=gpu:2", "Name=gpu File=/dev/nvidia[2-3]"))
    slurm = {
        "SLURM_JOB_GPUS": "1",
        "SLURMD_NODENAME": "n1",
        "SLURM_CONF": f"{node.root}/etc/slurm/slurm.conf",
    }
    assert [(gpu["gpu"], gpu["attribution"]) for gpu in fw.record(env=slurm)["gpus"]] == [("1", "allocated")]


def test_the_recorded_count_of_gpus_stands_where_slurm_has_none(fw, node):
    write_tree(node.root, settings(FOUR, ALL_FILES))
    node.start()
    begin(node, 1, "0,1")
    wait_for(lambda: gpus_of(fw, 1))
    header = "JobIDRaw|Start|End|Cluster|AllocTRES|AdminComment|User|State|NNodes|NCPUS|JobName"
    row = f"1|{fw.jobs()[0]['start'] - 600:.0f}|Unknown|della|cpu=4||ada|RUNNING|1|4|x"
    fw.install_tool("sacct", f"echo '{header}'; echo '{row}'")
    assert json.loads(fw("jobstats", "-j", 1).stdout)["gpus"] == 2
