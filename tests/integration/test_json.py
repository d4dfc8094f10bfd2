"""JSON documents through a rewrite of the AOF, a restart and replication. DEBUG DIGEST cannot see their content."""

import json

import pytest

from support.wait import wait_until

ROWS = [{"id": number, "share": number / 7, "name": f'é "{number}"'} for number in range(5000)]


def rows_of(client):
    return [json.loads(text) for text in client.run("JSON.MGET", "small", "large", ".rows")]


def store_rows(client):
    for key, rows in ("small", ROWS[:3]), ("large", ROWS):
        assert client.run("JSON.SET", key, "$", json.dumps({"rows": rows})) == "OK"


@pytest.mark.parametrize("preamble", ["yes", "no"])
def test_documents_outlast_a_rewrite_and_a_restart(start_server, preamble):
    server = start_server("--appendonly", "yes", "--aof-use-rdb-preamble", preamble)
    client = server.client()
    store_rows(client)
    client.pipeline([["BGREWRITEAOF"], ["JSON.ARRPOP", "large", "$.rows", 0], ["JSON.DEL", "small", "$.rows[-1]"]])
    wait_until(lambda: int(client.info("persistence")["aof_rewrite_in_progress"]) == 0)
    assert client.info("persistence")["aof_last_bgrewrite_status"] == "ok"
    assert rows_of(server.restart().client()) == [ROWS[:2], ROWS[1:]]


def test_a_replica_gets_documents_and_their_changes(start_server):
    primary = start_server("--repl-diskless-sync-delay", 0)
    client = primary.client()
    store_rows(client)
    replica = start_server("--replicaof", "127.0.0.1", primary.port).client()
    wait_until(lambda: replica.info("replication")["master_link_status"] == "up")
    client.pipeline([["JSON.DEL", "large", "$.rows[?(@.id>=100)]"], ["JSON.ARRTRIM", "small", "$.rows", 1, 1]])
    assert client.run("WAIT", 1, 5000) == 1
    assert rows_of(replica) == [ROWS[1:2], ROWS[:100]]
