"""Broken links, stalled replicas, and data that a replica cannot keep."""

import os
import signal
from random import Random

import pytest

from support.relay import Relay
from support.replication import PROMPT, catch_up, follow, status, syncs, wait_for_status
from support.wait import wait_until

MB = 1 << 20
FOR_DIGESTS = ("--enable-debug-command", "yes", "--rdbcompression", "no")


def fill(client, megabytes, prefix="key"):
    random = Random(1)
    client.pipeline(["SET", f"{prefix}:{n}", random.randbytes(MB // 64)] for n in range(64 * megabytes))


def read_marked_snapshot(link):
    mark = link.read_raw(len("$EOF:") + 40 + 2)[len("$EOF:") : -2]
    snapshot = bytearray()
    while not snapshot.endswith(mark):
        snapshot += link.read_available()
    return snapshot.removesuffix(mark)


def digest_of(start_server, snapshot):
    copy = start_server(*FOR_DIGESTS)
    copy.kill()
    (copy.dir / "dump.rdb").write_bytes(snapshot)
    return copy.start().client().run("DEBUG", "DIGEST")


def wait_for_failure(replica, words):
    wait_until(lambda: words in str(status(replica.client(), "master_link_down_reason")), what=words)
    assert words in replica.log()
    assert status(replica.client(), "master_link_status") == "down"


@pytest.fixture
def settled_server(start_server):
    """It has data of its own, in memory and in both kinds of file."""
    server = start_server("--appendonly", "yes")
    server.client().pipeline([["SET", "old", 1], ["SAVE"], ["WAITAOF", 1, 0, 0]])
    return server


def test_a_sync_that_breaks_off_leaves_data_and_files_alone(start_server, settled_server):
    primary, reader, before = start_server(), settled_server.client(), settled_server.files()
    fill(primary.client(), 2)
    with Relay(primary.port, once=True) as relay:
        relay.cut_after(MB)
        reader.run("REPLICAOF", "127.0.0.1", relay.port)
        wait_until(lambda: relay.cuts)
    wait_for_failure(settled_server, "refused")
    assert reader.run("KEYS", "*") == [b"old"]
    assert settled_server.files() == before


def test_a_snapshot_that_we_cannot_keep_leaves_data_and_files_alone(start_redis, settled_server):
    primary, reader, before = start_redis(*PROMPT, "--databases", "17"), settled_server.client(), settled_server.files()
    primary.client().pipeline([["SET", "new", 1], ["SELECT", 16], ["SET", "beyond", 1]])
    reader.run("REPLICAOF", "127.0.0.1", primary.port)
    wait_for_failure(settled_server, "cannot load its snapshot")
    assert reader.run("KEYS", "*") == [b"old"]
    assert settled_server.files() == before


def test_a_command_that_we_cannot_apply_takes_the_link_down_until_a_full_sync(start_redis, server):
    primary, reader = start_redis(*PROMPT, "--databases", "17"), server.client()
    writer = primary.client()
    follow(reader, primary.port)
    writer.pipeline([["SET", "before", 1], ["COPY", "before", "beyond", "DB", 16], ["SET", "after", 1]])
    wait_for_failure(server, "cannot apply COPY")
    assert reader.run("KEYS", "*") == [b"before"]
    writer.pipeline([["SELECT", 16], ["DEL", "beyond"], ["SELECT", 0]])
    catch_up(writer, reader)
    assert sorted(reader.run("KEYS", "*")) == [b"after", b"before"]


def test_a_long_cut_needs_a_full_sync(start_server):
    primary, reader = start_server(), start_server().client()
    writer = primary.client()
    with Relay(primary.port) as relay:
        follow(reader, relay.port)
        # Until the primary has heard from a new replica, it keeps all of the stream for it.
        assert writer.pipeline([["SET", "key:0", "x"], ["WAIT", 1, 0]]) == ["OK", 1]
        relay.partition()
        fill(writer, 2)
        wait_until(lambda: int(status(writer, "repl_backlog_histlen")) < 1.5 * MB)
        relay.heal()
        catch_up(writer, reader)
    assert syncs(writer) == (2, 0)
    assert reader.run("DBSIZE") == 128


def test_writes_during_a_full_sync_arrive_once(start_server):
    settings = ("--enable-debug-command", "yes", "--save", "")
    primary, readers = start_server(*settings), [start_server(*settings).client() for _ in range(2)]
    writer, random = primary.client(), Random(1)
    fill(writer, 16)
    for reader in readers:
        reader.run("REPLICAOF", "127.0.0.1", primary.port)

    def write_until_synced():
        writer.pipeline(["APPEND", f"key:{random.randrange(2000)}", "x"] for _ in range(200))
        return all(status(reader, "master_link_status") == "up" for reader in readers)

    wait_until(write_until_synced)
    catch_up(writer, *readers)
    assert {reader.run("DEBUG", "DIGEST") for reader in readers} == {writer.run("DEBUG", "DIGEST")}
    assert syncs(writer) == (2, 0)


def test_a_stalled_replica_is_dropped_at_its_limit_and_evicts_nothing(start_server):
    limit = 32 * MB
    primary = start_server("--client-output-buffer-limit", f"replica {limit} 0 0", "--maxmemory-policy", "allkeys-lru")
    replica, writer = start_server(), primary.client()
    follow(replica.client(), primary.port)
    fill(writer, 1)
    fill(writer, 1)
    before = int(writer.info("memory")["used_memory"])
    writer.run("CONFIG", "SET", "maxmemory", before + 4 * MB)
    os.kill(replica.pid, signal.SIGSTOP)
    growth = []
    while status(writer, "connected_slaves") == "1" and len(growth) < 100:
        fill(writer, 1)
        growth.append(int(writer.info("memory")["used_memory"]) - before)
    assert limit * 0.8 < max(growth) < limit
    assert growth[-1] < limit / 4
    assert status(writer, "evicted_keys") == "0"
    os.kill(replica.pid, signal.SIGCONT)
    catch_up(writer, replica.client())


def test_a_save_does_not_wait_for_a_stalled_full_sync(start_server):
    primary = start_server(*FOR_DIGESTS)
    writer, stalled = primary.client(), primary.client()
    fill(writer, 40)
    digest = writer.run("DEBUG", "DIGEST")
    stalled.run("REPLCONF", "capa", "eof")
    assert stalled.run("PSYNC", "?", -1).startswith("FULLRESYNC")
    assert writer.run("BGSAVE") == "Background saving scheduled"
    wait_until(lambda: writer.info("persistence")["rdb_bgsave_in_progress"] == "0")
    assert [path.name for path in primary.dir.iterdir()] == ["dump.rdb"]

    assert digest_of(start_server, read_marked_snapshot(stalled)) == digest


@pytest.mark.parametrize("write", [["EXPIRE", 3600], ["APPEND", "x"]])
def test_a_stalled_full_sync_outlasts_small_writes_to_every_key(start_server, write):
    primary = start_server(*FOR_DIGESTS, "--client-output-buffer-limit", "replica 4mb 0 0")
    writer, stalled = primary.client(), primary.client()
    fill(writer, 40)
    digest = writer.run("DEBUG", "DIGEST")
    stalled.run("REPLCONF", "capa", "eof")
    assert stalled.run("PSYNC", "?", -1).startswith("FULLRESYNC")
    writer.pipeline([write[0], f"key:{n}", write[1]] for n in range(64 * 40))
    assert ("goes through the disk" in primary.log()) == (write[0] == "APPEND")
    assert digest_of(start_server, read_marked_snapshot(stalled)) == digest


@pytest.mark.parametrize("request_words", [["SYNC"], ["PSYNC", "?", -1]], ids=["sync", "psync"])
def test_a_snapshot_whose_length_goes_first_need_not_fit_the_output_limit(start_server, request_words):
    primary = start_server(
        *FOR_DIGESTS, "--client-output-buffer-limit", "replica 4mb 0 0", "--repl-ping-replica-period", 3600
    )
    writer, tool = primary.client(), primary.client()
    fill(writer, 24)
    digest = writer.run("DEBUG", "DIGEST")
    tool.send(*request_words)
    header = b""
    while not (header.startswith(b"$") and header.endswith(b"\r\n")):
        header = (b"" if header.endswith(b"\n") else header) + tool.read_raw(1)
    writer.run("SET", "later", 1)
    assert digest_of(start_server, tool.read_raw(int(header[1:]))) == digest
    assert [tool.read(), tool.read()] == [[b"SELECT", b"0"], [b"SET", b"later", b"1"]]


def test_a_replica_applies_nothing_while_a_script_runs(start_server):
    primary, replica = start_server(), start_server("--busy-reply-threshold", 1)
    writer, reader, other = primary.client(), replica.client(), replica.client()
    follow(reader, primary.port)
    reader.send("EVAL", "while not redis.call('GET', 'k') do end", 0)
    wait_until(lambda: str(other.run("PING")).startswith("BUSY"))
    assert writer.pipeline([["SET", "k", "v"], ["WAIT", 1, 100]]) == ["OK", 0]
    assert other.run("SCRIPT", "KILL") == "OK"
    assert "killed" in reader.reply()
    assert writer.run("WAIT", 1, 0) == 1


def test_a_killed_link_resumes(start_server):
    primary, reader = start_server(), start_server().client()
    writer = primary.client()
    follow(reader, primary.port)
    assert reader.run("CLIENT", "KILL", "TYPE", "master") == 1
    wait_for_status(writer, "sync_partial_ok", 1)
    assert writer.run("CLIENT", "KILL", "TYPE", "replica") >= 1
    wait_for_status(writer, "sync_partial_ok", 2)
