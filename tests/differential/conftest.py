import pytest

from differential.observer import Observer
from support.server import Server


@pytest.fixture(scope="session")
def running_pair(redis_program, pytestconfig):
    events = not pytestconfig.getoption("--no-events")
    # A fast clock makes Redis remove expired data about as promptly as redkite does.
    with Server() as redkite, Server("--hz", 200, program=redis_program) as redis:
        yield [Observer(redkite, events=events), Observer(redis, events=events)]


@pytest.fixture
def pair(running_pair):
    """Observers of redkite and Redis, shared between tests. A crash fails only the test that caused it."""
    yield running_pair
    server = running_pair[0].server
    try:
        server.assert_running()
    except AssertionError:
        running_pair[0] = Observer(server.restart(), events=running_pair[0].hears_events)
        raise
