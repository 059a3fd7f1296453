import pytest

from support.openviking import openviking


@pytest.fixture(scope="session")
def trusted(tmp_path_factory):
    """One real server for the run. Each test has an account of its own on it."""
    with openviking(tmp_path_factory.mktemp("openviking"), "trusted") as server:
        server.start()
        yield server
