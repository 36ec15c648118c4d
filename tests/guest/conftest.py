import pytest
from cluster import Cluster
from machine import Machine


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One guest for all tests, on which flopwatch has been set up by the manual."""
    machine = Machine(tmp_path_factory.mktemp("guest"))
    try:
        machine.wait_for_boot()
        cluster = Cluster(machine)
        cluster.set_up()
        yield cluster
    finally:
        machine.end()
