"""Primaries and replicas in good health: roles, chains, guards, waiting, and moving in from Redis and out."""

import os
import signal
import subprocess

import pytest

from support.certificates import Authority
from support.replication import PROMPT, catch_up, follow, status, syncs, wait_for_status
from support.server import free_port
from support.wait import wait_until


@pytest.fixture
def primary(start_server):
    return start_server(*PROMPT, "--enable-debug-command", "yes")


@pytest.fixture
def replica(start_server, primary):
    server = start_server("--replicaof", "127.0.0.1", primary.port)
    wait_for_status(server.client(), "master_link_status", "up")
    return server


def test_both_sides_describe_the_link(primary, replica):
    writer, reader = primary.client(), replica.client()
    writer.run("SET", "k", "v")
    assert writer.run("WAIT", 1, 0) == 1
    [name, offset, [[ip, port, acknowledged]]] = writer.run("ROLE")
    assert (name, ip, int(port), int(acknowledged)) == (b"master", b"127.0.0.1", replica.port, offset)
    assert reader.run("ROLE") == [b"slave", b"127.0.0.1", primary.port, b"connected", offset]
    assert status(writer, "slave0").startswith(f"ip=127.0.0.1,port={replica.port},state=online,offset={offset},")
    assert b"flags=S" in writer.run("CLIENT", "LIST", "TYPE", "replica")
    assert b"flags=M" in reader.run("CLIENT", "LIST", "TYPE", "master")
    assert reader.run("GET", "k") == b"v"


def test_a_replica_refuses_writes_unless_told_otherwise(primary, replica):
    client = replica.client()
    assert client.run("SET", "k", "v") == "READONLY You can't write against a read only replica."
    assert "READONLY" in client.run("EVAL", "return redis.call('SET', 'k', 'v')", 0)
    assert client.run("CACHE.GET", "k", 100).startswith("READONLY")
    assert client.run("EVAL", "return redis.call('DBSIZE')", 0) == 0
    client.run("CONFIG", "SET", "replica-read-only", "no")
    assert client.run("SET", "k", "v") == "OK"
    catch_up(primary.client(), client)


def test_a_replica_hides_an_expired_key_until_the_primary_deletes_it(primary, replica):
    writer, reader = primary.client(), replica.client()
    writer.pipeline([["DEBUG", "SET-ACTIVE-EXPIRE", 0], ["SET", "k", "v", "PX", 20], ["WAIT", 1, 0]])
    wait_until(lambda: reader.run("GET", "k") is None)
    assert reader.run("DBSIZE") == 1
    writer.run("GET", "k")
    wait_until(lambda: reader.run("DBSIZE") == 0)


def test_messages_reach_a_replicas_subscribers(primary, replica):
    listener = replica.client()
    listener.run("SUBSCRIBE", "news")
    primary.client().run("PUBLISH", "news", "hello")
    assert listener.read() == [b"message", b"news", b"hello"]


@pytest.mark.parametrize("last", ["start_server", "start_redis"])
def test_a_chain_joins_in_the_database_that_the_stream_has_selected(request, primary, replica, last):
    writer, end = primary.client(), request.getfixturevalue(last)().client()
    writer.pipeline([["SELECT", 5], ["SET", "before", 1], ["WAIT", 1, 0]])
    follow(end, replica.port)
    writer.run("SET", "after", 2)
    catch_up(writer, end)
    assert end.pipeline([["SELECT", 5], ["MGET", "before", "after"]])[1] == [b"1", b"2"]


def test_after_a_promotion_everyone_resumes(start_server, primary, replica):
    old, new, sibling, grandchild = primary.client(), replica.client(), start_server(), start_server().client()
    follow(sibling.client(), primary.port)
    follow(grandchild, sibling.port)
    old.pipeline([["SELECT", 2], ["SET", "k", 1]])
    catch_up(old, new, grandchild)

    new.pipeline([["REPLICAOF", "NO", "ONE"], ["SET", "k", 2]])
    follow(sibling.client(), replica.port)
    follow(old, replica.port)
    catch_up(new, old, grandchild)
    assert syncs(new) == (0, 2)
    assert syncs(sibling.client()) == (1, 1)
    assert (old.run("GET", "k"), grandchild.run("GET", "k")) == (b"1", b"2")


def test_a_primary_that_wrote_on_alone_loses_those_writes(primary, replica):
    old, new = primary.client(), replica.client()
    new.pipeline([["REPLICAOF", "NO", "ONE"], ["SET", "kept", "a value that is longer than the lost one"]])
    old.run("SET", "lost", 1)
    follow(old, replica.port)
    assert old.run("KEYS", "*") == [b"kept"]
    assert syncs(new) == (1, 0)


def test_a_restart_of_either_side_needs_no_full_sync(primary, replica):
    writer = primary.client()
    writer.pipeline([["SELECT", 3], ["INCR", "n"], ["WAIT", 1, 0]])
    replica.stop()
    writer.run("INCR", "n")
    catch_up(writer, replica.start().client())
    assert syncs(writer) == (1, 1)

    writer.send("SHUTDOWN", "SAVE")
    primary.wait()
    writer, reader = primary.start().client(), replica.client()
    writer.pipeline([["SELECT", 3], ["INCR", "n"]])
    catch_up(writer, reader)
    assert syncs(writer) == (0, 1)
    assert reader.pipeline([["SELECT", 3], ["GET", "n"]])[1] == b"3"


def test_a_replicas_aof_has_the_snapshot_and_the_stream(start_server, primary):
    writer, replica = primary.client(), start_server("--appendonly", "yes")
    reader = replica.client()
    reader.run("SET", "own", 1)
    writer.pipeline([["SELECT", 4], ["SET", "synced", 1]])
    follow(reader, primary.port)
    assert writer.pipeline([["SET", "streamed", 1], ["WAITAOF", 0, 1, 0]])[1] == [0, 1]
    reader.run("BGREWRITEAOF")
    wait_until(lambda: reader.info("persistence")["aof_rewrite_in_progress"] == "0")
    writer.pipeline([["SET", "rewritten", 1], ["WAIT", 1, 0]])
    replica.kill()
    assert replica.start().client().info("keyspace").keys() == {"db4"}
    assert replica.client().pipeline([["SELECT", 4], ["DBSIZE"]])[1] == 3


def test_wait_counts_only_replicas_that_have_the_write(primary, replica):
    writer = primary.client()
    os.kill(replica.pid, signal.SIGSTOP)
    assert writer.pipeline([["SET", "k", "v"], ["WAIT", 1, 50]]) == ["OK", 0]
    writer.send("WAIT", 1, 0)
    os.kill(replica.pid, signal.SIGCONT)
    assert writer.reply() == 1
    assert writer.run("WAIT", 2, 50) == 1
    assert writer.run("WAITAOF", 0, 1, 50) == [0, 0]
    assert replica.client().run("WAIT", 1, 0).startswith("ERR WAIT cannot be used with replica")


def test_a_shutdown_waits_for_a_replica_that_is_behind(primary, replica):
    writer = primary.client()
    os.kill(replica.pid, signal.SIGSTOP)
    writer.pipeline(["SET", n, b"x" * 100_000] for n in range(200))
    writer.send("SHUTDOWN")
    wait_until(lambda: "Waiting for replicas" in primary.log())
    os.kill(replica.pid, signal.SIGCONT)
    assert primary.wait() == 0
    assert replica.client().run("DBSIZE") == 200


def test_a_replica_logs_in(start_server):
    primary = start_server("--requirepass", "secret")
    writer, reader = primary.client(), start_server().client()
    writer.pipeline([["AUTH", "secret"], ["ACL", "SETUSER", "copier", "on", ">word", "+psync", "+replconf"]])
    reader.run("REPLICAOF", "127.0.0.1", primary.port)
    wait_until(lambda: "NOAUTH" in str(status(reader, "master_link_down_reason")))
    reader.run("CONFIG", "SET", "masterauth", "word")
    wait_until(lambda: "WRONGPASS" in str(status(reader, "master_link_down_reason")))
    reader.run("CONFIG", "SET", "masteruser", "copier")
    assert writer.pipeline([["SET", "k", "v"], ["WAIT", 1, 0]]) == ["OK", 1]
    assert reader.run("GET", "k") == b"v"


@pytest.mark.parametrize("makes", [("server", "server"), ("redis", "server"), ("server", "redis")])
def test_a_link_over_tls(request, tmp_path, makes):
    start_primary, start_replica = (request.getfixturevalue(f"start_{make}") for make in makes)
    authority, port = Authority(tmp_path), free_port()
    writer = start_primary(*PROMPT, "--tls-port", port, *authority.server_args()).client()
    reader = start_replica("--tls-replication", "yes", *authority.server_args("replica")).client()
    value = os.urandom(3_000_000)
    writer.run("SET", "synced", value)
    follow(reader, port)
    writer.run("SET", "streamed", value)
    catch_up(writer, reader)
    assert reader.run("MGET", "synced", "streamed") == [value, value]


def test_redis_cli_fetches_a_snapshot(start_redis, redis_program, primary, tmp_path):
    primary.client().run("SET", "k", "v")
    command = [redis_program.with_name("redis-cli"), "-p", str(primary.port), "--rdb", tmp_path / "dump.rdb"]
    subprocess.run(command, check=True, capture_output=True, timeout=20)
    assert start_redis(dir=tmp_path).client().run("GET", "k") == b"v"
    assert status(primary.client(), "repl_backlog_active") == "0"


def test_plain_sync_gets_a_length_first_and_then_the_stream(primary):
    tool = primary.client()
    tool.send("SYNC")
    header = b""
    while not header.endswith(b"\r\n"):
        header += tool.read_raw(1)
    assert tool.read_raw(int(header.strip()[1:])).startswith(b"REDIS0009")
    primary.client().run("SET", "k", "v")
    assert [tool.read(), tool.read()] == [[b"SELECT", b"0"], [b"SET", b"k", b"v"]]


def test_moving_in_from_redis_and_back_needs_one_full_sync(start_redis, primary):
    redis = start_redis(*PROMPT)
    theirs, ours = redis.client(), primary.client()
    theirs.run("INCR", "n")
    follow(ours, redis.port)
    wait_until(lambda: "state=online" in status(theirs, "slave0"))
    assert theirs.pipeline([["INCR", "n"], ["FAILOVER"]]) == [2, "OK"]
    wait_for_status(ours, "role", "master")
    assert ours.pipeline([["INCR", "n"], ["WAIT", 1, 0]]) == [3, 1]

    ours.pipeline([["CLIENT", "PAUSE", 10000, "WRITE"]])
    catch_up(ours, theirs)
    assert theirs.pipeline([["REPLICAOF", "NO", "ONE"], ["INCR", "n"]]) == ["OK", 4]
    follow(ours, redis.port)
    ours.run("CLIENT", "UNPAUSE")
    catch_up(theirs, ours)
    assert ours.run("GET", "n") == b"4"
    assert (syncs(theirs), syncs(ours)) == ((1, 1), (0, 1))


def test_config_rewrite_records_the_role(start_server, primary, tmp_path):
    conf = tmp_path / "redkite.conf"
    conf.write_text("")
    server = start_server(config=conf)
    server.client().pipeline([["REPLICAOF", "127.0.0.1", primary.port], ["CONFIG", "REWRITE"]])
    wait_for_status(server.restart().client(), "master_link_status", "up")
    server.client().pipeline([["MULTI"], ["REPLICAOF", "NO", "ONE"], ["CONFIG", "REWRITE"], ["EXEC"]])
    assert status(server.restart().client(), "role") == "master"
