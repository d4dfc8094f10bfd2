"""Indexes across restarts, replication and clusters."""

import pytest

from support.resp import Error

COUNT = ("FT.SEARCH", "birds", "kite @span:[0 +inf]", "LIMIT", "0", "0")
BIRDS = 8000


def store_birds(client):
    client.pipeline([["HSET", f"bird:{n}", "note", f"red kite number{n}", "span", n] for n in range(BIRDS)])


def make_index(client):
    assert client.run("FT.CREATE", "birds", "PREFIX", 1, "bird:", "SCHEMA", "note", "TEXT") == "OK"
    store_birds(client)
    assert client.run("FT.ALTER", "birds", "SCHEMA", "ADD", "span", "NUMERIC") == "OK"


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_the_first_query_after_a_restart_finds_everything(start_server, appendonly):
    server = start_server("--appendonly", appendonly)
    make_index(server.client())
    if appendonly == "no":
        server.client().run("SAVE")
    server.kill()
    assert server.restart().client().run(*COUNT) == [BIRDS]


def test_a_replica_gets_the_index_and_follows_writes(start_server):
    primary = start_server()
    writer = primary.client()
    make_index(writer)
    replica = start_server("--replicaof", "127.0.0.1", str(primary.port))
    assert writer.run("WAIT", 1, 20_000) == 1
    writer.run("DEL", "bird:1")
    writer.run("HSET", "bird:2", "note", "gull")
    assert writer.run("WAIT", 1, 20_000) == 1
    assert replica.client().run(*COUNT) == [BIRDS - 2]


def test_a_script_sees_its_own_writes(server, needs_lua):
    client = server.client()
    client.run("FT.CREATE", "birds", "SCHEMA", "note", "TEXT")
    script = "redis.call('HSET', KEYS[1], 'note', 'kite') return redis.call('FT.SEARCH', 'birds', 'kite')"
    assert client.run("EVAL", script, 1, "bird:1") == [1, b"bird:1", [b"note", b"kite"]]


def test_a_cluster_of_several_primaries_refuses_queries(start_cluster):
    client = start_cluster(primaries=3, replicas=0).nodes[0].client()
    assert client.run("FT.CREATE", "birds", "SCHEMA", "note", "TEXT") == "OK"
    for query in (("FT.SEARCH", "birds", "*"), ("FT.AGGREGATE", "birds", "*")):
        reply = client.run(*query)
        assert isinstance(reply, Error)
        assert "several primaries" in reply


def test_a_single_cluster_node_answers_queries(start_server):
    client = start_server("--cluster-single-node", "yes").client()
    client.run("FT.CREATE", "birds", "SCHEMA", "note", "TEXT")
    client.run("HSET", "bird:1", "note", "kite")
    assert client.run("FT.SEARCH", "birds", "kite", "NOCONTENT") == [1, b"bird:1"]
