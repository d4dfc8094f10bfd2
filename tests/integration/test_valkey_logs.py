"""Whatever Valkey logs replays, from its AOF and from it as a primary. Its grammars are wider than Redis's."""

import math
import random
import shutil

import pytest

from differential.observer import Observer, content_differences
from support.server import free_port
from support.wait import wait_until

WRITES = """
    HSET h1 a 1 b 2 c 3; HEXPIRE h1 1000 FIELDS 2 a c; HEXPIRE h1 2000 XX GT FIELDS 2 a b
    HEXPIRE h1 500 LT XX FIELDS 2 b c; HEXPIRE h1 700 NX NX FIELDS 1 b
    HSET h2 a 1 b 2 c 3; HEXPIRE h2 0 FIELDS 1 a; HGETEX h2 EX 1000 FIELDS 2 b c; HGETEX h2 PERSIST FIELDS 1 b
    HINCRBY h2 c 1; HINCRBYFLOAT h2 c 0.5; HGETDEL h2 FIELDS 2 b absent
    HSETEX h3 NX FNX PX 900000 FIELDS 1 a 1; HSETEX h3 XX FXX KEEPTTL KEEPTTL FIELDS 1 a 2
    HSETEX h3 EX 10 EX 1000 FIELDS 1 b 1; HSETEX h3 PXAT 9000000000000 PXAT 9000000000001 FIELDS 1 c 1
    HSETEX h3 FIELDS 2 d 1 e 1; HSETEX h3 PXAT 1 FIELDS 1 d 2; HPERSIST h3 FIELDS 2 c absent
    SET s1 v; SET s1 w IFEQ v; SET s1 x IFEQ w GET EX 1000; SET s1 y IFEQ x KEEPTTL; SET s1 z XX XX KEEPTTL
    SET s2 v; DELIFEQ s2 v; SET s3 v; EXPIRE s3 1000; EXPIRE s3 2000 XX GT
    MSETEX 2 m1 1 m2 2 NX NX; MSETEX 1 m1 3 EX 10 EX 1000 XX; MSETEX 1 m1 4 KEEPTTL KEEPTTL
    PFADD p1 a b c; PFCOUNT p1; PFDEBUG TODENSE p1; PFADD p2 a b c; PFDEBUG GETREG p2
"""
STREAM_WRITES = """
    XADD x 1-1 a 1; XADD x MAXLEN ~ 0 LIMIT 5 2-1 a 1; XADD x 3-1 a 1; XTRIM x MINID ~ 9 LIMIT 500; XADD x 4-1 a 1
    XADD x 5-1 a 1; XGROUP CREATE x g 0; XREADGROUP GROUP g c STREAMS x >; XAUTOCLAIM x g d 0 0 COUNT 1
"""


def content(server):
    return Observer(server, events=False).content()


def write(client, lines):
    for line in lines.strip().replace("\n", ";").split(";"):
        assert not str(client.run(*line.split())).startswith("ERR"), line


def store_polygons(client):
    chance = random.Random(1)
    for number in range(1000):
        client.run("GEOADD", "places", chance.uniform(-20, 20), chance.uniform(30, 70), number)
    options = ["", "COUNT 5", "COUNT 5 ANY", "DESC COUNT 3", "STOREDIST"]
    for number in range(100):
        east, north, reach = chance.uniform(-20, 20), chance.uniform(30, 70), chance.choice([2, 5, 15])
        corners = [(east + chance.uniform(-reach, reach), north + chance.uniform(-reach, reach)) for _ in range(6)]
        polygon = ["BYPOLYGON", len(corners), *(part for corner in corners for part in corner)]
        client.run("GEOSEARCHSTORE", f"area:{number}", "places", *polygon, *options[number % 5].split())


def areas(client):
    replies = client.pipeline([["ZRANGE", f"area:{number}", 0, -1, "WITHSCORES"] for number in range(100)])
    return [dict(zip(reply[::2], map(float, reply[1::2]), strict=True)) for reply in replies]


@pytest.fixture(params=["aof", "primary"])
def replay(request, start_server, start_valkey, tmp_path):
    """Starts a Valkey, lets `act` use it, and gives it and a redkite that has replayed that."""

    def run(act, *settings):
        valkey = start_valkey(
            "--appendonly", "yes", "--appendfsync", "always", "--repl-diskless-sync-delay", 0, *settings
        )
        if request.param == "aof":
            act(valkey.client())
            server = start_server("--appendonly", "yes", dir=shutil.copytree(valkey.dir, tmp_path / "copy"))
            return valkey, server
        server = start_server("--replicaof", "127.0.0.1", valkey.port)
        wait_until(lambda: server.client().info("replication")["master_link_status"] == "up")
        client = valkey.client()
        act(client)
        assert client.run("WAIT", 1, 20000) == 1
        assert client.info("stats")["sync_full"] == "1"
        return valkey, server

    return run


def test_its_own_forms_of_writes(replay):
    valkey, server = replay(lambda client: write(client, WRITES))
    assert content_differences(content(server), content(valkey)) == []


def test_its_own_forms_of_writes_to_streams(replay):
    """XINFO has fewer fields in Valkey, so `content` would differ."""
    questions = [["XRANGE", "x", "-", "+"], ["XPENDING", "x", "g"], ["XINFO", "GROUPS", "x"]]
    valkey, server = replay(lambda client: write(client, STREAM_WRITES))
    assert server.client().pipeline(questions) == valkey.client().pipeline(questions)


def test_field_deadlines_beyond_the_last_of_redis(replay):
    def act(client):
        client.run("HSETEX", "h", "PXAT", 10**14, "FIELDS", 2, "a", 1, "b", 2)
        client.run("HPEXPIREAT", "h", 2**63 - 1, "FIELDS", 1, "b")

    _, server = replay(act)
    assert server.client().run("HPEXPIRETIME", "h", "FIELDS", 2, "a", "b") == [2**46 - 1] * 2


def test_searches_by_polygon(replay):
    theirs, ours = (areas(server.client()) for server in replay(store_polygons))
    assert sum(map(bool, theirs)) > 50
    for expected, found in zip(theirs, ours, strict=True):
        assert found.keys() == expected.keys()
        assert all(math.isclose(found[name], expected[name], rel_tol=0, abs_tol=1e-6) for name in expected)


def test_a_cluster_node_flushing_a_slot(replay):
    def act(client):
        client.run("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_until(lambda: b"cluster_state:ok" in client.run("CLUSTER", "INFO"))
        client.pipeline([["SET", key, 1] for key in ("kite", "a{kite}b", "{}kite", "{kite", "owl")])
        client.run("CLUSTER", "FLUSHSLOT", client.run("CLUSTER", "KEYSLOT", "kite"), "ASYNC")

    _, server = replay(act, "--cluster-enabled", "yes", "--cluster-port", free_port())
    assert sorted(server.client().run("KEYS", "*")) == [b"owl", b"{kite", b"{}kite"]


def test_clients_get_the_grammar_of_redis(client):
    for line in (
        "HEXPIRE h 9 XX GT FIELDS 1 a",
        "HSETEX h NX FIELDS 1 a 1",
        "MSETEX 1 k v EX 9 PXAT 9",
        "GEOSEARCHSTORE to from BYPOLYGON 3 0 0 3 0 1 4",
        "PFDEBUG TODENSE k",
        "CLUSTER FLUSHSLOT 1",
    ):
        assert str(client.run(*line.split())).startswith("ERR"), line
