import os
from contextlib import ExitStack

import pytest

from support.server import REDIS, VALKEY, Server


def pytest_addoption(parser):
    parser.addoption("--no-events", action="store_true", help="leave keyspace events out of the differential test")


def peer(program):
    if not program.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"needs a real {program.name}: install micromamba and run `make peers`")
    return program


@pytest.fixture(scope="session")
def redis_program():
    """The path of redis-server; redis-cli and the other tools are beside it."""
    return peer(REDIS)


@pytest.fixture(scope="session")
def valkey_program():
    return peer(VALKEY)


@pytest.fixture
def start_server():
    """Starts servers that last until the test ends. Takes the arguments of `Server`, and `wait`."""
    with ExitStack() as stack:

        def start(*args, wait=True, **options):
            server = Server(*args, **options)
            stack.callback(server.close)
            return server.start(wait=wait)

        yield start


@pytest.fixture
def start_redis(start_server, redis_program):
    return lambda *args, **options: start_server(*args, program=redis_program, **options)


@pytest.fixture
def start_valkey(start_server, valkey_program):
    return lambda *args, **options: start_server(*args, program=valkey_program, **options)


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def client(server):
    return server.client()
