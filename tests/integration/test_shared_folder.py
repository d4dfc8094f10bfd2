"""Several servers in one folder, and Redis in a folder that we have left."""

import pytest

from support.replication import follow
from support.wait import wait_until

AOF = ("--appendonly", "yes")


@pytest.mark.parametrize("first_args", [(), AOF])
@pytest.mark.parametrize("second_args", [(), AOF])
def test_a_second_server_starts_with_a_copy_and_keeps_files_of_its_own(start_server, first_args, second_args):
    first = start_server(*first_args)
    first.client().pipeline([["SET", "k", "first"], ["SAVE"], ["SET", "logged", 1]])
    before = first.files()

    second = start_server(*second_args, dir=first.dir)
    client = second.client()
    assert client.run("MGET", "k", "logged") == [b"first", b"1" if first_args else None]
    client.pipeline([["FLUSHALL"], ["SET", "k", "second"], ["BGREWRITEAOF"], ["CONFIG", "SET", "appendonly", "yes"]])
    assert client.run("CONFIG", "GET", "dbfilename")[1] == f"dump.port-{second.port}.rdb".encode()
    second.stop()
    assert before.items() <= first.files().items()

    first.stop()
    assert second.start().client().run("GET", "k") == b"second"
    assert first.start().client().run("GET", "k") == b"first"


def test_a_second_server_does_not_cut_off_what_the_first_is_writing(start_server):
    first = start_server(*AOF)
    first.client().run("SET", "k", "v")
    (increment,) = first.dir.rglob("*.incr.aof")
    with increment.open("ab") as file:
        file.write(b"*3\r\n$3\r\nSET\r\n")
    before = first.files()
    assert start_server(*AOF, dir=first.dir).client().run("GET", "k") == b"v"
    assert before.items() <= first.files().items()


def test_an_idle_second_server_leaves_nothing_behind(start_server, server, client):
    second = start_server(dir=server.dir)
    client.run("SET", "k", "v")
    server.stop()
    before = server.files()
    second.stop()
    assert server.files() == before


def test_a_replica_may_share_its_primarys_folder(start_server, server, client):
    client.run("SET", "k", "v")
    replica = start_server(dir=server.dir)
    follow(replica.client(), server.port)
    assert [path.name for path in server.files()] == [f"dump.port-{replica.port}.rdb"]
    replica.kill()
    assert replica.start().client().run("GET", "k") == b"v"


@pytest.mark.parametrize("args", [(), ("--dbfilename", "replica.rdb")])
def test_a_replica_leaves_a_stopped_servers_aof_alone(start_server, server, client, args):
    client.run("SET", "theirs", 1)
    stopped = start_server(*AOF)
    stopped.client().run("SET", "own", 1)
    stopped.stop()
    aof = {path: content for path, content in stopped.files().items() if path.parent.name == "appendonlydir"}
    replica = start_server(*args, dir=stopped.dir)
    follow(replica.client(), server.port)
    replica.stop()
    assert replica.start().client().run("KEYS", "*") == [b"theirs"]
    replica.kill()
    assert aof.items() <= stopped.files().items()
    assert stopped.start().client().run("KEYS", "*") == [b"own"]


def test_servers_with_their_own_names_keep_them(start_server, server):
    other = start_server("--dbfilename", "other.rdb", "--enable-protected-configs", "yes", *AOF, dir=server.dir)
    client = other.client()
    assert client.run("SAVE") == "OK"
    assert {path.name for path in server.dir.iterdir()} == {"other.rdb", "appendonlydir"}
    client.run("CONFIG", "SET", "dbfilename", "dump.rdb")
    assert client.run("SAVE") == "ERR"
    assert "belongs to another server" in other.log()


def test_a_running_redis_keeps_its_aof(start_server, start_redis):
    redis = start_redis(*AOF)
    redis.client().pipeline([["SET", "k", "v"], ["WAITAOF", 1, 0, 0]])
    before = redis.files()
    server = start_server(*AOF, dir=redis.dir)
    server.client().run("FLUSHALL")
    server.stop()
    assert before.items() <= redis.files().items()


def test_a_second_server_leaves_the_pidfile_alone(start_server):
    first = start_server("--pidfile", "pid")
    start_server("--pidfile", "pid", dir=first.dir).stop()
    assert (first.dir / "pid").read_text() == f"{first.pid}\n"


@pytest.mark.parametrize("redis_args", [(), AOF])
def test_redis_starts_among_notes_and_files_set_aside(start_server, start_redis, redis_args):
    server = start_server(*AOF)
    server.client().run("SET", "k", "old")
    server.restart("--appendonly", "no").client().run("SET", "k", "new")
    server.restart(*AOF).stop()
    assert "# redkite" in (server.dir / "appendonlydir/appendonly.aof.manifest").read_text()
    redis = start_redis(*redis_args, dir=server.dir)
    assert redis.client().run("SET", "k", "by redis", "GET") == b"new"
    redis.stop()
    assert start_server(*redis_args, dir=server.dir).client().run("GET", "k") == b"by redis"


def test_redis_keeps_its_writes_after_our_rewrite_with_the_aof_off(start_server, start_redis):
    server = start_server(*AOF)
    client = server.client()
    client.pipeline([["SET", "k", "ours"], ["CONFIG", "SET", "appendonly", "no"], ["BGREWRITEAOF"]])
    wait_until(lambda: client.info("persistence")["aof_rewrite_in_progress"] == "0")
    server.stop()
    redis = start_redis(*AOF, dir=server.dir)
    assert redis.client().run("SET", "k", "by redis", "GET") == b"ours"
    assert redis.restart().client().run("GET", "k") == b"by redis"
