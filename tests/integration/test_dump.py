"""DUMP, RESTORE and MIGRATE, with Redis at the other end."""

import random
import socket

import pytest

from differential.observer import READERS, Observer, content_differences
from support.samples import fill


def content(server):
    return {key: value for key, value in Observer(server, events=False).content().items() if key.startswith("db0")}


@pytest.mark.parametrize("to_redis", [True, False])
def test_migrate_moves_every_type(server, start_redis, to_redis):
    source, target = (server, start_redis())[:: 1 if to_redis else -1]
    fill(source, 14)
    expected, client = content(source), source.client()
    assert client.run("MIGRATE", "127.0.0.1", target.port, "", 0, 10000, "KEYS", *client.run("KEYS", "*")) == "OK"
    assert client.run("DBSIZE") == 0
    assert content_differences(content(target), expected) == []


def test_migrate_keeps_what_the_target_did_not_take(client, start_redis):
    target = start_redis("--requirepass", "secret")
    target.client().pipeline([["AUTH", "secret"], ["SET", "b", "theirs"]])
    client.run("MSET", "a", 1, "b", 2)

    def migrate(*options, db=0):
        return client.run("MIGRATE", "127.0.0.1", target.port, "", db, 10000, *options, "KEYS", "a", "b")

    assert migrate().startswith("ERR Target instance replied with error: NOAUTH")
    assert "DB index is out of range" in migrate("AUTH", "secret", db=99)
    assert "BUSYKEY" in migrate("AUTH2", "default", "secret")
    assert migrate("AUTH", "secret", "COPY", "REPLACE") == "OK"
    assert client.run("MGET", "a", "b") == [None, b"2"]


def test_migrate_uses_its_connection_again_unless_the_target_has_closed_it(client, start_server):
    target = start_server()
    theirs = target.client()
    client.run("MSET", "a", 1, "b", 2, "c", 3)
    before = int(theirs.info("stats")["total_connections_received"])
    for key in "ab":
        assert client.run("MIGRATE", "127.0.0.1", target.port, key, 0, 10000) == "OK"
    assert int(theirs.info("stats")["total_connections_received"]) == before + 1
    assert client.info("stats")["migrate_cached_sockets"] == "1"
    theirs.run("CLIENT", "KILL", "TYPE", "normal")
    theirs.run("PING")
    assert client.run("MIGRATE", "127.0.0.1", target.port, "c", 0, 10000) == "OK"
    assert theirs.run("DBSIZE") == 3


def test_migrate_gives_up_on_a_silent_target(client):
    client.run("SET", "k", "v")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert client.run("MIGRATE", *silent.getsockname(), "k", 0, 50).startswith("IOERR")
    assert client.run("GET", "k") == b"v"


def test_a_damaged_payload_is_an_error_or_a_usable_value(client, start_redis):
    redis = start_redis("--rdbcompression", "no")
    fill(redis, 14)
    theirs = redis.client()
    theirs.run("XTRIM", "stream:large", "MAXLEN", 3)
    payloads = [theirs.run("DUMP", key) for key in sorted(theirs.run("KEYS", "*"))]
    choices = random.Random(1)
    refused = 0
    for payload in (payload for payload in payloads if len(payload) < 3000):
        for _ in range(300):
            # A checksum of zero is not checked.
            damaged = bytearray(payload[:-8] + bytes(8))
            for _ in range(choices.randint(1, 3)):
                at = choices.randrange(len(damaged) - 10)
                damaged[at] = choices.choice([0, 0x80, 0xFF, (damaged[at] + 1) % 256, choices.randrange(256)])
            reply = client.run("RESTORE", "KEY", 0, bytes(damaged), "REPLACE")
            assert reply in ("OK", "ERR Bad data format")
            refused += reply != "OK"
            if reply == "OK" and (again := client.run("DUMP", "KEY")):
                assert client.run("RESTORE", "copy", 0, again, "REPLACE") == "OK"
                client.run(*READERS[client.run("TYPE", "KEY")])
    assert refused > 1000
