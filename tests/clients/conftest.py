import pytest

from support.cluster import Cluster
from support.drills import BRISK, Drills
from support.server import REDKITE, Server


@pytest.fixture(scope="session")
def has_search():
    """Whether to run the tests of JSON and search. Only a server of another make is excused from them."""
    if REDKITE.name.startswith("redkite"):
        return True
    with Server() as server:
        return None not in server.client().run("COMMAND", "INFO", "JSON.SET", "FT.SEARCH")


@pytest.fixture
def needs_search(has_search):
    if not has_search:
        pytest.skip("the server lacks the JSON and search modules")


@pytest.fixture(scope="module")
def single_node():
    """The port of one node that has every slot. Redis must be given them, and be told its address."""
    if REDKITE.name.startswith("redkite"):
        with Server("--cluster-single-node", "yes") as server:
            yield server.port
    else:
        with Cluster("--cluster-announce-ip", "127.0.0.1") as cluster:
            yield cluster.form([REDKITE]).nodes[0].port


@pytest.fixture(scope="module")
def six_nodes():
    """Three primaries and their replicas, shared by a module's tests."""
    with Cluster(*BRISK) as cluster:
        yield Drills(cluster.form([REDKITE] * 3, [REDKITE] * 3))
