"""`top --cluster` and the Now route: real agents on the fake driver, with each kind of store."""

import csv
import io
import json
import os
import signal
import subprocess
import time

import pytest
from engines import Engine
from fake_node import Node
from harness import BUILD, one_line, wait_for, write_tree
from served import Server
from test_api import check
from test_top import Terminal

DAY = 86400
USERS = (
    '[serve]\nuser_header = "X-User"\ntrusted_proxies = ["127.0.0.1"]\nadmins = ["op"]\nleaders.lead = ["cs"]'
)


@pytest.fixture
def settle(fw, request):
    """Makes the store that the test asks for, and gives what lets it show all that was written."""
    kind = getattr(request, "param", "folder")
    if kind == "folder":
        yield lambda: None
        return
    engine = Engine(kind, fw.folder / "engine")
    fw.env["FLOPWATCH_STORE"] = engine.store
    yield lambda: kind == "victoria" and engine.get("/internal/force_flush")
    engine.stop()


def later(fw, seconds):
    (fw.folder / "clock").write_text(str(round(seconds)))
    return {"LD_PRELOAD": str(BUILD / "tests/libfaults.so"), "FAULT_CLOCK": str(fw.folder / "clock")}


def cluster(fw, *words, **options):
    return fw.json("top", "--cluster", *words, **options)


def gpus(answer, key="state"):
    return [gpu[key] for node in answer["nodes"] for gpu in node["gpus"]]


def wait_for_states(fw, states, settle=lambda: None):
    def reached():
        settle()
        result = fw("top", "--cluster", "-o", "json", status=None)
        return result.returncode == 0 and gpus(answer := json.loads(result.stdout)) == states and answer

    return wait_for(reached)


def start_busy_node(fw, driver):
    """Ada works on GPU 0, Bob holds 1 and does nothing, and 3 has failed under a job of his."""
    driver.set("gpus=4", "utilization=0", "0.utilization=90", "gpm=0")
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.begin(8, GPUS="1,3", USER="bob", UID=1501, ACCOUNT="art", PARTITION="debug")
    node.wait_for_jobs(2)
    driver.set("3.xids=79")
    return node


BUSY = ["working", "idle", "free", "sick"]


@pytest.mark.parametrize("settle", ["folder", "prometheus", "victoria"], indirect=True)
def test_each_state_is_told_and_a_dead_agent_is_never_a_quiet_cluster(fw, driver, settle):
    began = time.time()
    node = start_busy_node(fw, driver)
    answer = wait_for_states(fw, BUSY, settle)
    assert gpus(answer, "job") == ["della-7", "della-8", None, "della-8"]
    assert gpus(answer, "user") == ["ada", "bob", None, "bob"] and all(gpus(answer, "uuid"))
    # The GPU was idle before, but Bob did not hold it then.
    assert began < gpus(answer, "since")[0] <= gpus(answer, "since")[1] < time.time()
    assert "off the bus" in gpus(answer, "reason")[3]
    assert [(one["rule"], one["gpu"], one["user"]) for one in answer["alerts"]] == [
        ("xid_hardware", "3", "bob")
    ]
    assert "administrators" not in json.dumps(answer)
    assert (
        answer["totals"].items() >= {"gpus": 4, "up": 1, "free": 1, "idle": 1, "sick": 1, "silent": 0}.items()
    )
    assert gpus(cluster(fw, "--user", "bob")) == ["idle", "sick"]
    assert gpus(cluster(fw, "--partition", "gpu")) == ["working", "free"]
    assert gpus(cluster(fw, "--model", "H100")) == BUSY and gpus(cluster(fw, "--model", "a100")) == []

    node.end(7)
    driver.set("0.utilization=0")
    wait_for_states(fw, ["free", *BUSY[1:]], settle)
    node.stop(signal.SIGKILL)

    def after(seconds, *words):
        return cluster(fw, *words, env=later(fw, last_seen + seconds - time.time()))

    time.sleep(0.3)
    settle()
    last_seen = cluster(fw)["nodes"][0]["last_seen"]
    assert after(105)["nodes"][0]["state"] == "up"
    for seconds in (122, 5 * DAY):
        answer = after(seconds)
        assert [one["state"] for one in answer["nodes"]] == ["silent"] and gpus(answer) == ["unknown"] * 4
        assert "Nothing is known" in answer["headline"]
    assert [one["rule"] for one in answer["alerts"]] == ["agent_silent"]
    assert after(5 * DAY, "--user", "bob")["notes"] == ["The filter leaves out 1 silent node."]


def test_a_scraped_agent_gives_the_same(fw, driver):
    node = start_busy_node(fw, driver)
    engine = Engine("prometheus", fw.folder / "engine", scrapes=[node.address])
    try:
        fw.env["FLOPWATCH_STORE"] = engine.store
        answer = wait_for_states(fw, BUSY)
        assert gpus(answer, "user") == ["ada", "bob", None, "bob"] and len(answer["alerts"]) == 1
    finally:
        engine.stop()


def test_a_viewer_learns_that_a_gpu_is_held_but_not_by_whom(fw, driver):
    start_busy_node(fw, driver)
    wait_for_states(fw, BUSY)
    server = Server(fw, settings=USERS)
    for viewer, users in {"op": ["ada", "bob"], "lead": ["ada"], "ada": ["ada"], "eve": []}.items():
        reply = server.api("now", viewer)
        check(reply, "/now")
        answer = json.loads(reply.body)
        assert gpus(answer) == BUSY and gpus(answer, "holders") == [1, 1, 0, 1] and answer["users"] == users
        assert [one["rule"] for one in answer["alerts"]] == ["xid_hardware"]
        for secret in (b"bob", b"della-8", b'"art"'):
            assert (secret in reply.body) == (viewer == "op")
    assert gpus(server.json("now", "ada", user="bob")) == []
    assert "list of nodes" in server.json("now", "ada", node="n[", status=400)["error"]


@pytest.mark.parametrize("repair", ["suspects", "health", "reboot"])
def test_a_fault_outlasts_its_alert_and_the_agent_until_a_repair(fw, driver, repair):
    driver.set("gpus=2", "utilization=0", "gpm=0")
    node = Node(fw)
    node.start()
    driver.set("0.xids=13", "1.xids=79")
    wait_for_states(fw, ["free", "sick"])
    node.stop()
    driver.script.write_text("gpus=2\nutilization=0\ngpm=0\n")
    fw.env.update(later(fw, 3 * DAY))
    node.start()
    assert wait_for_states(fw, ["free", "sick"])["alerts"] == []
    if repair == "suspects":
        fw("suspects", "--clear", "n1")
    elif repair == "health":
        fw("health", "--clear", "--node", "n1", *node.options, status=None)
    else:
        node.stop()
        write_tree(node.root, {"proc/sys/kernel/random/boot_id": "another"})
        node.start()
    wait_for_states(fw, ["free", "free"])


def test_a_gpu_that_pauses_works_and_one_that_is_not_read_is_unknown(fw, driver):
    driver.set("gpus=1", "gpm=0")
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    driver.set("utilization=0")
    wait_for(lambda: node.value("flopwatch_gpu_utilization_ratio") == 0)
    node.wait_for_ticks()
    assert gpus(cluster(fw)) == ["working"]
    node.agent.send_signal(signal.SIGUSR1)
    assert gpus(wait_for_states(fw, ["unknown"]), "job") == ["della-7"]


def test_slurm_tells_of_drains_partitions_and_nodes_without_an_agent(fw, driver):
    driver.set("gpus=1")
    lines = [
        "n1|draining|fan | loud|gpu|gpu:h100:2(S:0)",
        "n2|idle|none|big|gpu:a100:2",
        "c1|idle|none|cpu|(null)",
    ]
    fw.install_tool("sinfo", "\n".join(f"echo '{line}'" for line in lines))
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    answer = wait_for_states(fw, ["working", "unknown", "unknown", "unknown"])
    assert [(one["node"], one["state"]) for one in answer["nodes"]] == [("n1", "drained"), ("n2", "silent")]
    assert answer["nodes"][0]["reason"] == "fan | loud" and answer["nodes"][1]["last_seen"] is None
    for words in (["--partition", "big"], ["--model", "a100"], ["--node", "n[2-3]"]):
        assert [one["node"] for one in cluster(fw, *words)["nodes"]] == ["n2"]
    fw.install_tool("sinfo", "echo 'no controller' >&2; exit 1")
    assert "Drained nodes may be shown as up" in cluster(fw)["notes"][0]


def test_a_store_without_agents_or_statuses_says_so(fw, driver):
    assert "no agent has written" in fw("top", "--cluster", status=1).stderr
    assert "No agent has written" in Server(fw).json("now")["headline"]
    assert "narrows --cluster" in fw("top", "--user", "ada", status=2).stderr
    driver.set("gpus=2")
    node = Node(fw)
    node.start()
    node.stop()
    status = fw.store / "status/n1/latest"
    status.write_bytes(status.read_bytes()[:-20])
    answer = cluster(fw)
    assert gpus(answer) == ["unknown"] * 2 and "is damaged" in answer["notes"][0]


def simulate(target, nodes):
    command = [BUILD / "bench/simulated_now", target, str(nodes)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [(state, [node]) for state, node in map(str.split, printed.splitlines())]


@pytest.mark.parametrize("settle", ["folder", "victoria"], indirect=True)
def test_what_is_planted_in_a_simulated_cluster_is_found(fw, settle):
    address = fw.env["FLOPWATCH_STORE"].removeprefix("prometheus+")
    began = time.time()
    planted = simulate(f"{address}/api/v1/write" if "://" in address else address, 40)

    def found():
        settle()
        result = fw("top", "--cluster", "-o", "json", status=None)
        concerns = json.loads(result.stdout or '{"concerns": []}')["concerns"]
        return [(one["state"], one["nodes"]) for one in concerns] == planted and concerns

    # The simulation's clock has steps of ten seconds.
    assert 0 <= wait_for(found)[2]["since"] - (began // 10 * 10 - 12 * 60) < 75
    rows = list(csv.DictReader(io.StringIO(fw("top", "--cluster", "-o", "csv").stdout)))
    assert len(rows) == 320 and {row["node"] for row in rows if row["node_state"] == "silent"} == {
        *planted[0][1]
    }


def test_a_large_cluster_fits_a_screen_with_its_faults_first(fw):
    planted = simulate(fw.store, 2048)
    lines = fw("top", "--cluster").stdout.splitlines()
    assert len(lines) < 50 and max(map(len, lines)) <= 100 and "SIMULATED" in lines[1] + lines[2]
    for state, (node,) in planted:
        assert f"{state} {node}" in one_line("\n".join(lines[:14]))


@pytest.mark.parametrize("settle", ["folder", "prometheus"], indirect=True)
def test_a_gpu_whose_job_is_a_guess_is_neither_idle_nor_free(fw, driver, settle):
    driver.set("gpus=2", "utilization=0", "gpm=0")
    node = Node(fw, has_slurm_settings=False)
    node.start()
    node.begin(1, GPUS="0")
    assert gpus(wait_for_states(fw, ["unknown", "free"], settle), "user") == [None, None]


def test_a_divided_board_counts_as_its_slices_which_share_its_faults(fw, driver):
    driver.set("gpus=2", "utilization=0", "gpm=0", "0.slices=1 2")
    Node(fw).start()
    assert gpus(wait_for_states(fw, ["free"] * 3), "gpu") == ["0/1", "0/2", "1"]
    driver.set("0.xids=79")
    wait_for_states(fw, ["sick", "sick", "free"])


def test_a_gpu_that_asked_for_a_reset_is_sick_until_it_has_had_one(fw, driver):
    driver.set("gpus=2", "utilization=0", "gpm=0")
    Node(fw).start()
    driver.set("1.field230=1")
    wait_for_states(fw, ["unknown", "sick"])
    driver.set("1.field230=0")
    wait_for_states(fw, ["free", "free"])


def test_the_live_screen_follows_the_cluster_and_tells_when_its_store_goes(fw, driver):
    node = Node(fw)
    node.start()
    wait_for(lambda: fw("top", "--cluster", status=None).returncode == 0)
    terminal = Terminal(fw, "--cluster")
    assert terminal.shows("Every node is up")
    driver.set("0.xids=79")
    assert terminal.shows("1 sick GPU")
    node.stop()
    fw.store.rename(fw.folder / "unmounted")
    assert terminal.shows("The cluster cannot be read")
    os.write(terminal.ours, b"q")
    assert terminal.was_given_back()
