"""What a full sync leaves on a replica's disk, and what it takes of its memory."""

import resource
import shutil
from random import Random

import pytest

from support.relay import Relay
from support.replication import catch_up, follow, status
from support.wait import wait_until

MB = 1 << 20
FROM_DISK = "will be loaded from disk"


def fill(client, megabytes, prefix):
    random = Random(prefix)
    client.pipeline(["SET", f"{prefix}:{n}", random.randbytes(MB // 128)] for n in range(128 * megabytes))


@pytest.fixture
def primary(start_server):
    server = start_server("--save", "")
    server.client().run("SET", "new", 1)
    return server


@pytest.mark.parametrize("args", [(), ("--save", ""), ("--appendonly", "yes")])
def test_a_promoted_replica_that_is_killed_has_the_synced_data(start_server, primary, args):
    replica = start_server(*args)
    client = replica.client()
    client.pipeline([["SET", "old", 1], ["SAVE"]])
    follow(client, primary.port)
    client.run("REPLICAOF", "NO", "ONE")
    replica.kill()
    assert replica.start().client().run("KEYS", "*") == [b"new"]
    assert list(replica.dir.rglob("*not-loaded*")) == []


def test_an_idle_aof_does_not_outlast_a_sync(start_server, primary):
    replica = start_server("--appendonly", "yes")
    client = replica.client()
    client.pipeline([["SET", "old", 1], ["CONFIG", "SET", "appendonly", "no"]])
    follow(client, primary.port)
    replica.kill()
    assert replica.start().client().run("KEYS", "*") == [b"new"]


@pytest.mark.parametrize("mode", ["disabled", "flushdb"])
def test_a_second_sync_stays_within_maxmemory(start_server, primary, mode):
    replica = start_server("--maxmemory", "56mb", "--repl-diskless-load", mode)
    writer, reader = primary.client(), replica.client()
    fill(reader, 40, "old")
    fill(writer, 40, "new")
    peak = replica.resident_bytes("VmHWM")
    follow(reader, primary.port)
    writer.run("SET", "later", 1)
    catch_up(writer, reader)
    assert reader.run("DBSIZE") == writer.run("DBSIZE")
    assert (FROM_DISK in replica.log()) == (mode == "disabled")
    assert replica.is_sanitized() or replica.resident_bytes("VmHWM") < peak + 25 * MB


def test_old_data_with_no_room_beside_it_outlasts_a_broken_sync(start_server, primary):
    replica = start_server("--maxmemory", "12mb")
    reader = replica.client()
    fill(reader, 6, "old")
    fill(primary.client(), 2, "new")
    with Relay(primary.port, once=True) as relay:
        relay.cut_after(MB)
        reader.run("REPLICAOF", "127.0.0.1", relay.port)
        wait_until(lambda: relay.cuts)
    wait_until(lambda: status(reader, "master_link_down_reason"))
    assert FROM_DISK in replica.log()
    assert reader.run("DBSIZE") == 6 * 128
    assert list(replica.dir.iterdir()) == []


def test_a_value_too_large_to_buffer_is_read_from_the_file(server, client, primary):
    value = Random(1).randbytes(12 * MB)
    primary.client().run("SET", "large", value)
    follow(client, primary.port)
    assert client.run("MGET", "new", "large") == [b"1", value]


@pytest.mark.parametrize("args", [("--repl-diskless-load", "swapdb"), ("--rdb-del-sync-files", "yes")])
def test_a_replica_can_be_told_to_keep_no_file(start_server, primary, args):
    replica = start_server("--save", "", *args)
    client = replica.client()
    client.run("SET", "old", 1)
    follow(client, primary.port)
    assert client.run("KEYS", "*") == [b"new"]
    assert list(replica.dir.iterdir()) == []


def test_a_diskless_sync_is_saved_under_save_rules(start_server, primary):
    replica = start_server("--repl-diskless-load", "on-empty-db")
    follow(replica.client(), primary.port)
    wait_until((replica.dir / "dump.rdb").exists)
    replica.kill()
    assert replica.start().client().run("KEYS", "*") == [b"new"]


@pytest.mark.parametrize("fault", ["no folder", "no room"])
def test_a_replica_whose_disk_fails_still_syncs(start_server, primary, fault):
    replica = start_server("--maxmemory", "12mb")
    reader = replica.client()
    fill(reader, 6, "old")
    fill(primary.client(), 2, "new")
    if fault == "no folder":
        shutil.rmtree(replica.dir)
    else:
        resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, (MB, MB))
    follow(reader, primary.port)
    assert reader.run("DBSIZE") == primary.client().run("DBSIZE")


def test_the_stream_waits_while_a_replicas_aof_cannot_be_written(start_server, primary):
    replica = start_server("--appendonly", "yes")
    writer, reader = primary.client(), replica.client()
    follow(reader, primary.port)
    assert writer.pipeline([["SET", "k", 1], ["WAITAOF", 0, 1, 0]])[1] == [0, 1]
    _, most = resource.prlimit(replica.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, (MB, most))
    fill(writer, 20, "new")
    wait_until(lambda: int(reader.info("persistence")["aof_buffer_length"]) > 4 * MB)
    assert writer.run("WAIT", 1, 300) == 0
    assert int(reader.info("persistence")["aof_buffer_length"]) < 6 * MB
    resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, (most, most))
    catch_up(writer, reader)
    replica.kill()
    assert replica.start().client().run("DBSIZE") == writer.run("DBSIZE")
