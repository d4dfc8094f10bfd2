import pytest

from differential.observer import observed_pair


@pytest.fixture(scope="session")
def running_pair(redis_program, pytestconfig):
    with observed_pair(events=not pytestconfig.getoption("--no-events")) as observers:
        yield observers


@pytest.fixture
def pair(running_pair):
    """Observers of redkite and Redis, shared between tests. A crash fails only the test that caused it."""
    yield running_pair
    redkite = running_pair[0]
    try:
        redkite.server.assert_running()
    except AssertionError:
        redkite.revive()
        raise
