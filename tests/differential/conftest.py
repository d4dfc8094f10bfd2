import pytest

from differential.observer import Observer, observed_pair
from support.server import Server


@pytest.fixture(scope="session")
def running_pair(redis_program, pytestconfig):
    with observed_pair(events=not pytestconfig.getoption("--no-events")) as observers:
        yield observers


@pytest.fixture(scope="session")
def running_redkite():
    with Server() as server:
        yield Observer(server)


def revive_after_a_crash(observer):
    try:
        observer.server.assert_running()
    except AssertionError:
        observer.revive()
        raise


@pytest.fixture
def pair(running_pair):
    """Observers of redkite and Redis, shared between tests. A crash fails only the test that caused it."""
    yield running_pair
    revive_after_a_crash(running_pair[0])


@pytest.fixture
def redkite(running_redkite):
    """The same, for tests that need no Redis."""
    yield running_redkite
    revive_after_a_crash(running_redkite)
