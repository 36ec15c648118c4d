"""The site's store comes and goes. A folder that is renamed stands for its filesystem."""

import os
import shutil

import pytest
from fake_node import Node
from harness import wait_for, write_tree

MARKER = "flopwatch-store"


@pytest.fixture
def node(fw, driver):
    del fw.env["FLOPWATCH_STORE"]
    node = Node(fw)
    node.store = fw.folder / "shared/store"
    write_tree(fw.folder, {"site-config.toml": f'site_store = "{node.store}"'})
    return node


def run_job(node, number):
    node.begin(number, GPUS="0")
    node.wait_for_jobs(1)
    node.end(number)
    node.wait_for_jobs(0)


def recorded(fw, node, count):
    wait_for(lambda: sum(bool(job["end"]) for job in fw.jobs("--store", node.store)) == count)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's agent waits for a missing store")
@pytest.mark.parametrize("mount_point", ["shared/store", "shared"])
def test_an_agent_that_starts_first_waits_for_the_mount(fw, node, mount_point):
    bare = fw.folder / mount_point
    bare.mkdir(parents=True)
    node.start()
    run_job(node, 1)
    assert (files_under(bare), node.value("flopwatch_agent_store_up")) == ([], 0)
    write_tree(node.store, {MARKER: ""})
    recorded(fw, node, 1)
    assert f"touch {node.store / MARKER}" in node.stop()


def test_an_earlier_store_is_marked_and_then_told_from_what_lies_under_it(fw, node):
    (node.store / "jobs").mkdir(parents=True)
    (node.store / "ledger.sqlite").touch()
    node.start()
    run_job(node, 1)
    recorded(fw, node, 1)
    node.stop()
    node.store.rename(fw.folder / "away")
    (node.store / "jobs").mkdir(parents=True)
    node.start()
    run_job(node, 2)
    assert files_under(node.store) == ["jobs"]
    node.store.rename(fw.folder / "under")
    (fw.folder / "away").rename(node.store)
    recorded(fw, node, 2)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's agent waits for a missing store")
def test_a_stray_file_under_the_mount_point_is_no_sign_of_a_mount(fw, node):
    write_tree(fw.folder, {"shared/NOT_MOUNTED": ""})
    node.start()
    run_job(node, 1)
    assert files_under(node.store.parent) == ["NOT_MOUNTED"]


@pytest.mark.parametrize("is_left_over", [False, True])
def test_an_unmarked_folder_is_the_store_if_the_agent_before_wrote_there_last(fw, node, is_left_over):
    write_tree(node.store, {MARKER: ""})
    node.start()
    node.stop()
    (node.store / MARKER).unlink()
    shutil.rmtree(node.state / "spool")
    if is_left_over:
        for path in node.store.rglob("*.fwr"):
            os.utime(path, (0, 0))
    before = files_under(node.store)
    node.start()
    node.stop()
    assert (files_under(node.store) == before) == is_left_over != (node.store / MARKER).exists()


def test_the_watch_needs_the_marker_once_it_has_seen_it(fw, node):
    write_tree(node.store, {MARKER: ""})
    assert fw("alerts", "--once").stdout == ""
    node.store.rename(fw.folder / "away")
    (node.store / "jobs").mkdir(parents=True)
    assert "[critical] store_absent" in fw("alerts", "--once", status=1).stdout


def test_ones_own_store_is_missed_only_once_it_was_there(fw):
    assert fw("alerts", "--once").stdout == ""
    fw("run", "--", "true")
    fw("alerts", "--once")
    fw.store.rename(fw.folder / "away")
    assert "[critical] store_absent" in fw("alerts", "--once", status=1).stdout


def test_a_folder_that_fstab_mounts_over_is_never_taken_for_the_store(fw, node):
    (node.store / "jobs").mkdir(parents=True)
    write_tree(
        node.root, {"etc/fstab": f"/dev/sda1 / ext4 defaults 0 1\nnas:/x {node.store.parent}/ nfs rw 0 0"}
    )
    node.start()
    run_job(node, 1)
    assert "/etc/fstab" in node.stop()
    assert files_under(node.store) == ["jobs"]


def test_health_keeps_a_fault_for_the_history_until_the_mount(fw, node, driver):
    node.store.mkdir(parents=True)
    driver.set("field144=0", "field145=1")
    assert "not to be mounted" in fw("health", *node.options, "--node", "n1", status=3).stderr
    assert files_under(node.store) == []
    write_tree(node.store, {MARKER: ""})
    fw("health", *node.options, "--node", "n1", status=3)
    assert (node.store / "nodes/n1").exists()
