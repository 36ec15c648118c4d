"""Slow requests hold up no others, and abandoned ones are dropped."""

import contextlib
import socket

import pytest
from harness import START, wait_for, write_metrics_log
from served import Server

MORE_THAN_THE_WORKERS = 12


@pytest.fixture
def stuck(fw, exporter):
    """A server, and its clients who wait for lists from an engine that does not answer."""
    server = Server(fw, "--store", f"prometheus+http://{exporter.address}")
    exporter.may_answer.clear()
    asked = f"GET /api/v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n"
    with contextlib.ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            for _ in range(MORE_THAN_THE_WORKERS)
        ]
        for client in clients:
            client.sendall(asked.encode())
        wait_for(lambda: exporter.requests)
        yield server, clients


def test_slow_requests_hold_up_no_others(stuck):
    server, clients = stuck
    assert server.json("catalogue")["metrics"]
    for client in clients:
        client.setblocking(False)
        with pytest.raises(BlockingIOError):
            client.recv(1)


def test_requests_whose_clients_left_are_not_worked_out(stuck, exporter):
    server, clients = stuck
    for client in clients:
        client.shutdown(socket.SHUT_WR)
    for client in clients:
        assert b"closed the connection" in client.makefile("rb").read()
    # The page is no engine's, so each list fails after the same questions.
    exporter.may_answer.set()
    server.json("jobs", status=500)
    with_the_abandoned = len(exporter.requests)
    server.json("jobs", status=500)
    for_one = len(exporter.requests) - with_the_abandoned
    assert 0 < with_the_abandoned < MORE_THAN_THE_WORKERS / 2 * for_one + 1


def test_a_long_job_is_answered_and_paid_for_once(fw):
    fw("import", write_metrics_log(fw.folder / "log.csv", [[{"gpu_power": 500}] * 8] * 100, step=3600))
    server = Server(fw, settings="[serve]\nallowance = 400\nrefill_per_second = 0.001")
    replies = [server.api("jobs/last/report", start=START + later) for later in range(3)]
    assert [reply.status for reply in replies] == [200, 200, 429]
    assert 400 / 3 < float(replies[0].headers["Query-Cost"]) < 400 / 2
