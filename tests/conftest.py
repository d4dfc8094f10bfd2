import os
import subprocess
from contextlib import ExitStack

import pytest

from support import resp
from support.cluster import Cluster
from support.server import EMULATOR, REDIS, REDKITE, REFERENCE, VALKEY, Server, free_port
from support.web import Site

LUA_COMMANDS = {b"EVAL", b"EVALSHA", b"EVAL_RO", b"EVALSHA_RO", b"FCALL", b"FCALL_RO", b"FUNCTION", b"SCRIPT"}
WITHOUT_LUA = "the server was built with -DREDKITE_LUA=OFF"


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


@pytest.fixture(scope="session")
def reference_program():
    if not REFERENCE:
        pytest.skip("needs REDKITE_REFERENCE, the path of a Redis 8.8 with its JSON and search modules")
    return REFERENCE


@pytest.fixture(scope="session")
def lacks_lua():
    if not REDKITE.name.startswith("redkite"):
        return False
    return b"`EVAL " not in subprocess.run([*EMULATOR, REDKITE, "--commands"], capture_output=True, check=True).stdout


@pytest.fixture
def needs_lua(lacks_lua):
    """For a test that needs Lua without sending any of its commands."""
    if lacks_lua:
        pytest.skip(WITHOUT_LUA)


@pytest.fixture(autouse=True)
def skip_at_first_lua_command(lacks_lua, monkeypatch):
    """Tests clean up with SCRIPT FLUSH and FUNCTION FLUSH, so those do not count."""
    encode = resp.encode

    def encode_or_skip(*arguments):
        if arguments and resp.to_bytes(arguments[0]).upper() in LUA_COMMANDS and arguments[1:] != ("FLUSH",):
            pytest.skip(WITHOUT_LUA)
        return encode(*arguments)

    if lacks_lua:
        monkeypatch.setattr(resp, "encode", encode_or_skip)


@pytest.fixture
def start_server():
    """Starts servers that last until the test ends. Takes the arguments of `Server`, and `wait`."""
    with ExitStack() as stack:

        def start(*args, wait=True, **options):
            server = Server(*args, **options)
            stack.callback(server.close)
            return server.start(wait=wait)

        yield start


@pytest.fixture(scope="session")
def needs_http():
    if b"`http-port`" not in subprocess.run([*EMULATOR, REDKITE, "--settings"], capture_output=True, check=True).stdout:
        pytest.skip("the server was built without REDKITE_CONSOLE")


@pytest.fixture
def start_site(start_server, needs_http):
    """Starts servers that have an HTTP port."""

    def start(*args):
        port = free_port()
        return Site(start_server("--http-port", port, *args), port)

    return start


@pytest.fixture
def start_redis(start_server, redis_program):
    return lambda *args, **options: start_server(*args, program=redis_program, **options)


@pytest.fixture
def start_valkey(start_server, valkey_program):
    return lambda *args, **options: start_server(*args, program=valkey_program, **options)


@pytest.fixture
def start_reference(start_server, reference_program):
    return lambda *args, **options: start_server(*args, program=reference_program, **options)


@pytest.fixture
def start_cluster():
    """Forms clusters that last until the test ends. The nodes are given as counts, or as lists of programs."""
    with ExitStack() as stack:

        def programs(nodes):
            return [REDKITE] * nodes if isinstance(nodes, int) else nodes

        def start(*args, primaries=3, replicas=0):
            return stack.enter_context(Cluster(*args)).form(programs(primaries), programs(replicas))

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def client(server):
    return server.client()
