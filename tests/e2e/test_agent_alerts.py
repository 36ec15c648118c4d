"""An agent that stops, starts again or has let go of the driver is neither missed nor blamed wrongly."""

import signal

from engines import configure
from fake_node import Node
from harness import BUILD, wait_for

STEP = '[alerts]\nstep = "500ms"\n'


def set_clock(fw, seconds):
    """Gives the environment in which it holds."""
    (fw.folder / "clock.new").write_text(str(seconds))
    clock = (fw.folder / "clock.new").rename(fw.folder / "clock")
    return {"LD_PRELOAD": str(BUILD / "tests/libfaults.so"), "FAULT_CLOCK": str(clock)}


def firing(fw, **options):
    return [(one["rule"], one["node"]) for one in fw.json("alerts", **options)["alerts"]]


def test_a_step_of_the_clock_restarts_the_agent_and_is_no_stop_on_purpose(fw, driver):
    fw.env.update(set_clock(fw, 0))
    node = Node(fw)
    node.start()
    set_clock(fw, 600)
    assert "the clock was changed" in node.agent.communicate(timeout=10)[1]
    assert node.agent.returncode == 1 and firing(fw) == [("agent_silent", "n1")]
    node.start()
    wait_for(lambda: not firing(fw))


def test_an_agent_whose_clock_was_ahead_does_not_hide_the_next(fw, driver):
    configure(fw, STEP)
    fw.env.update(set_clock(fw, 2))
    node = Node(fw)
    node.start()
    node.wait_for_ticks()
    node.stop(signal.SIGKILL)
    set_clock(fw, 0)
    node.start()
    node.wait_for_ticks(45)
    assert firing(fw) == []


def test_a_stopped_agent_is_missed_while_its_node_is_in_service(fw, driver):
    node = Node(fw)
    node.start()
    node.stop()

    def told(minutes, state):
        fw.install_tool("sinfo", f"echo 'n1|{state}'" if state else "exit 1")
        return fw("alerts", "--once", env=set_clock(fw, 60 * minutes)).stdout

    assert told(5, "idle") == ""
    for state in ("idle+drain", "down+not_responding", "idle+cloud+powered_down", ""):
        assert told(15, state) == ""
    assert "[critical] agent_silent in node n1" in told(16, "mixed")
    assert told(17, "") == ""
    assert "[resolved] agent_silent" in told(18, "idle+drain")
    assert "[critical] agent_silent" in told(19, "idle")


def test_a_driver_that_hangs_while_it_was_let_go_drains(fw, driver):
    configure(fw, STEP + "[drain]\nenabled = true")
    fw.install_tool("sinfo", "echo 'n1|idle|none'")
    fw.install_tool("sacctmgr", "exit 1")
    fw.install_tool("scontrol", f'[ "$1" != update ] || echo "$@" >> {fw.folder}/updates')
    node = Node(fw)
    node.start()
    node.agent.send_signal(signal.SIGUSR1)
    wait_for(lambda: node.value("flopwatch_agent_driver_released"))
    driver.set("fail=hang")
    node.agent.send_signal(signal.SIGUSR2)
    wait_for((fw.folder / "updates").exists)
    wait_for(lambda: firing(fw) == [("driver_hung", "n1")])


def test_an_event_of_a_guessed_gpu_is_the_nodes(fw, driver):
    driver.set("gpus=2")
    node = Node(fw, has_slurm_settings=False)
    node.start()
    node.begin(1, GPUS="0")
    node.wait_for_jobs(1)
    wait_for(fw.jobs)
    driver.set("0.xids=79")
    alerts = wait_for(lambda: fw.json("alerts")["alerts"])
    assert [(one["rule"], one["gpu"], one["user"]) for one in alerts] == [("xid_hardware", "0", None)]
