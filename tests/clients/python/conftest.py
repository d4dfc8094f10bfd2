import os
import subprocess
import sys
from pathlib import Path

import pytest
import redis


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def protocol(request):
    return request.param


@pytest.fixture
def url(server, protocol):
    """RESP3 is the default of redis-py, so it goes unsaid."""
    return f"redis://127.0.0.1:{server.port}/0" + ("?protocol=2" if protocol == 2 else "")


@pytest.fixture
def db(url):
    with redis.Redis.from_url(url) as connection:
        yield connection


@pytest.fixture
def start_worker():
    """Runs a Python module as a process that can import this folder's files, until the test ends."""
    workers = []

    def start(*command, **variables):
        environment = os.environ | variables
        workers.append(subprocess.Popen([sys.executable, "-m", *command], cwd=Path(__file__).parent, env=environment))

    yield start
    for worker in workers:
        worker.kill()
        worker.wait()
