"""What `idle` sends and writes, without a Slurm."""

import signal

from fake_node import Node
from harness import wait_for, write_tree
from test_kubernetes import pod_node  # noqa: F401

POLICY = '[idle]\nwarn_after = "1s"\n'
SILENT = ("utilization=0", "gpm=0")


def test_a_dry_run_writes_nothing(fw, driver, mail_sink):
    driver.set(*SILENT)
    write_tree(fw.folder, {"idle.toml": mail_sink.settings + POLICY})
    node = Node(fw)
    node.start()
    node.begin(1, GPUS="0")
    wait_for(lambda: fw.json("usage", "--now", "--window", "2s")["rows"])
    node.agent.send_signal(signal.SIGSTOP)
    files = set(fw.folder.rglob("*"))
    (row,) = fw.json("idle", "--dry-run", "--config", "idle.toml")["rows"]
    assert (row["action"], set(fw.folder.rglob("*")), mail_sink.mails) == ("would_warn", files, [])


def test_a_refused_address_does_not_repeat_the_others_mail(fw, driver, pod_node, mail_sink):  # noqa: F811
    leaders = "".join(f'{name} = ["default"]\n' for name in ("ada", "gone", "zoe"))
    write_tree(fw.folder, {"idle.toml": f"{mail_sink.settings}{POLICY}[serve.leaders]\n{leaders}"})
    mail_sink.refused.add("gone@example.org")
    driver.set(*SILENT)
    node = pod_node("idle-mail")
    node.admit("idle-0", node.gpu(0), owner=("Job", "idle"))
    node.wait_for_gpus(1)
    (first,) = wait_for(lambda: fw.json("idle", "--config", "idle.toml")["rows"])
    (second,) = fw.json("idle", "--config", "idle.toml")["rows"]
    assert (first["action"], second["action"]) == ("warned", "warned_before")
    assert "refused gone@example.org" in first["detail"]
    assert [mail.recipients for mail in mail_sink.mails] == [["ada@example.org"], ["zoe@example.org"]]
