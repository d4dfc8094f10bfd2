"""INFO has Redis's fields, and counts the sizes of keys as Redis does."""

import random

import pytest

from support.replication import PROMPT, catch_up

# These describe parts of Redis that have no counterpart here.
LEFT_OUT = (
    "active_clients",
    "allocator_muzzy",
    "atomicvar_api",
    "avg_pipeline_length",
    "dump_payload_sanitizations",
    "eventloop_cycles_with_clients_processing",
    "eventloop_duration_",
    "instantaneous_eventloop_duration_usec",
    "lru_clock",
    "master_client_io_thread",
    "mem_clients_normal_",
    "mem_cluster_",
    "module",
    "redis_build_id",
    "replica_full_sync_buffer_",
    "reply_buffer_",
    "total_client_processing_events",
)


@pytest.mark.usefixtures("needs_lua")
def test_a_primary_and_its_replica_have_the_fields_of_redis(start_server, start_redis):
    def fields(start):
        primary = start(*PROMPT, "--appendonly", "yes", "--slowlog-log-slower-than", 0)
        writer, reader = primary.client(), start("--replicaof", "127.0.0.1", primary.port).client()
        writer.run("SET", "k", "v")
        catch_up(writer, reader)
        figures = [pair.split("=")[0] for pair in writer.info("commandstats")["cmdstat_set"].split(",")]
        return {*writer.info(), *reader.info(), *figures}

    missing = fields(start_redis) - fields(start_server)
    assert {name for name in missing if not name.startswith(("errorstat_", *LEFT_OUT))} == set()


def random_command(pick):
    key, other = (f"{pick.choice('slSzh')}{pick.randrange(6)}" for _ in range(2))
    names = [f"{'member' * 6}{number}" for number in range(pick.choice([1, 2, 3, 9, 40, 600]))]
    pairs = [word for name in names for word in (1, name)]
    text = "ab" * pick.choice([0, 1, 30, 600, 70_000])
    by_type = {
        "s": [("SET", key, text), ("APPEND", key, "x"), ("SETRANGE", key, 100, "x"), ("INCR", key)],
        "l": [("RPUSH", key, *names), ("LPOP", key, 5), ("LMOVE", key, key, "LEFT", "RIGHT"), ("LTRIM", key, 1, 2)],
        "S": [("SADD", key, *names), ("SREM", key, *names), ("SUNIONSTORE", other, key)],
        "z": [("ZADD", key, *pairs), ("ZPOPMIN", key, 3)],
        "h": [("HSET", key, *pairs[::-1]), ("HDEL", key, *names), ("HSETEX", key, "EX", 9999, "FIELDS", 1, "t", 1)],
    }
    on_any = [("DEL", key), ("RENAME", key, other), ("COPY", key, other, "REPLACE"), ("MOVE", key, 1)]
    return pick.choice([*by_type[key[0]] * 4, *on_any, ("EXPIRE", key, 9999), ("XADD", other, "*", "a", 1)])


@pytest.mark.parametrize("compressed", ["no", "yes"])
def test_key_sizes_are_those_of_redis(start_server, start_redis, compressed):
    ours = start_server("--enable-debug-command", "yes", "--compression-stress", compressed).client()
    theirs = start_redis("--enable-debug-command", "yes").client()
    pick = random.Random(18)
    for step in [("PING",), ("SWAPDB", 0, 1), ("DEBUG", "RELOAD"), ("PING",), ("FLUSHDB",)] * 4:
        commands = [*(random_command(pick) for _ in range(100)), step]
        ours.pipeline(commands)
        theirs.pipeline(commands)
        assert ours.info("keysizes") == theirs.info("keysizes")
