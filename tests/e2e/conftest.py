import pytest
from harness import Driver, Flopwatch


@pytest.fixture
def fw(tmp_path):
    program = Flopwatch(tmp_path)
    yield program
    program.end_what_was_started()


@pytest.fixture
def driver(fw):
    return Driver(fw)
