"""A server that holds more than its limit in plain values gets every key back, within that limit."""

import json
from random import Random

import pytest

from support.replication import PROMPT, catch_up, follow
from support.wait import wait_until

LIMIT = 3 << 20
LOADED_LIMIT = LIMIT + LIMIT // 16  # What docs/memory.md allows keys that were loaded.
FULL_CACHE = ("--maxmemory", LIMIT, "--maxmemory-policy", "allkeys-lru", "--enable-debug-command", "yes")
WORDS = [Random(number).randbytes(48).hex() for number in range(80)]


def fill(client, first=0):
    """Writes two families, in two databases, until some keys have been evicted."""
    random = Random(first)
    evicted = int(client.info("stats")["evicted_keys"])
    while int(client.info("stats")["evicted_keys"]) < evicted + 100:
        rows = [dict(zip(WORDS, random.choices(WORDS, k=16), strict=False)) for _ in range(250)]
        strings = [("SET", f"user:{first + i}", json.dumps(row)) for i, row in enumerate(rows)]
        hashes = [("HSET", f"row:{first + i}", *sum(row.items(), ())) for i, row in enumerate(rows)]
        client.pipeline([("SELECT", 1), *hashes, ("SELECT", 0), *strings])
        first += len(rows)
    assert int(client.info("memory")["used_memory_uncompressed"]) > 4 * LIMIT


def data_bytes(client):
    memory = client.info("memory")
    return int(memory["used_memory"]) - int(memory["mem_not_counted_for_evict"])


def assert_stayed_near_limit(client):
    # The peak includes buffers and samples, which are large beside so small a limit.
    assert int(client.info("memory")["used_memory_peak"]) < 2.5 * LIMIT
    wait_until(lambda: data_bytes(client) <= LOADED_LIMIT, what="memory to settle")


@pytest.mark.parametrize("files", [("--save", "86400 1"), ("--appendonly", "yes")], ids=["dump", "aof"])
def test_a_restart_brings_every_key_back(start_server, files):
    server = start_server(*FULL_CACHE, *files)
    client = server.client()
    fill(client)
    client.run("CONFIG", "SET", "maxmemory-policy", "noeviction")  # Only until the restart.
    digest = client.run("DEBUG", "DIGEST")

    client = server.restart().client()

    assert client.run("DEBUG", "DIGEST") == digest
    assert client.info("stats")["evicted_keys"] == "0"
    assert_stayed_near_limit(client)


def test_a_replica_compresses_the_snapshot_and_the_stream(start_server):
    # On a slow disk, 4 MB of the snapshot would wait in memory, and hide the data in the peak.
    primary, replica = (start_server(*FULL_CACHE, *PROMPT, "--repl-diskless-load", "on-empty-db") for _ in range(2))
    writer, reader = primary.client(), replica.client()
    fill(writer)

    follow(reader, primary.port)
    fill(writer, first=1_000_000)
    writer.run("CONFIG", "SET", "maxmemory-policy", "noeviction")  # So that both digests are of one moment.
    catch_up(writer, reader)

    assert reader.run("DEBUG", "DIGEST") == writer.run("DEBUG", "DIGEST")
    assert_stayed_near_limit(reader)
