import os
import pty
import re
import select
import signal
import termios

import pytest
from harness import BINARY, wait_for
from served import Server


class Terminal:
    def __init__(self, fw, *words, env=None):
        self.ours, self.its = pty.openpty()
        self.seen = ""
        self.process = fw.spawn(
            [BINARY, "top", "--refresh", "100ms", *words], stdin=self.its, stdout=self.its, env=env
        )

    def shows(self, text):
        def has_come():
            while select.select([self.ours], [], [], 0)[0]:
                self.seen += os.read(self.ours, 65536).decode(errors="ignore")
            return text in self.seen

        return wait_for(has_come)

    def was_given_back(self):
        return (
            self.shows("\x1b[?1049l")
            and self.process.wait() == 0
            and termios.tcgetattr(self.its)[3] & termios.ECHO
        )


def test_without_a_job_it_shows_every_gpu_of_the_machine_and_stores_nothing(fw, driver):
    driver.set("gpus=2", "1.utilization=0", "1.gpm=0", "1.power=70")
    screen = fw("top").stdout
    assert re.search(r"\n  0 +compute +98% +▇+ +87% +55% +40.0/80 GiB +650 W +60 °C", screen)
    assert re.search(r"\n  1 +idle +0% +▁+ +- +-", screen)
    assert "this machine" in screen and "Node CPU" in screen and not fw.store.exists()


@pytest.mark.parametrize("is_served", [False, True])
def test_it_follows_a_running_job_until_that_ends(fw, driver, is_served):
    job = fw.start("--name", "live")
    fw.wait_for_samples("gpu_power", 4)
    server = is_served and Server(fw)
    remote = server and {
        "FLOPWATCH_STORE": f"http://127.0.0.1:{server.port}",
        "FLOPWATCH_TOKEN": server.token,
    }
    terminal = Terminal(fw, env=remote)
    assert terminal.shows("running for") and terminal.shows("650 W")
    driver.set("power=123")
    assert terminal.shows("123 W")
    fw.finish(job)
    assert terminal.shows("finished in") and terminal.was_given_back()


def test_leaving_a_served_job_does_not_wait_for_the_server(fw):
    job = fw.start()
    fw.wait_for_samples("memory_usage", 2)
    server = Server(fw)
    terminal = Terminal(
        fw, "--store", f"http://127.0.0.1:{server.port}", env={"FLOPWATCH_TOKEN": server.token}
    )
    terminal.shows("q quits")
    os.write(terminal.ours, b"q")
    server.process.terminate()
    assert terminal.was_given_back()
    fw.finish(job)


def test_a_gpu_that_fell_silent_shows_no_old_value(fw, driver):
    job = fw.start()
    fw.wait_for_samples("gpu_power", 4)
    driver.set("fail=999")
    screen = wait_for(
        lambda: "no reading" in (text := fw("top", "--once").stdout) and "650 W" not in text and text
    )
    fw.finish(job)
    assert "▇" in screen


@pytest.mark.parametrize("way", ["key", "signal"])
def test_leaving_gives_the_terminal_back(fw, way):
    terminal = Terminal(fw, "--machine")
    terminal.shows("q quits")
    if way == "key":
        os.write(terminal.ours, b"q")
    else:
        terminal.process.send_signal(signal.SIGTERM)
    assert terminal.was_given_back()
