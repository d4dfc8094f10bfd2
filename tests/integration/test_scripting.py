"""Scripts over real sockets: a busy server, and functions that move between servers."""

import pytest

from support.resp import Error
from support.wait import wait_until

LIBRARY = "#!lua name=greeting\nredis.register_function('greet', function(keys, args) return 'hi ' .. args[1] end)"


def test_a_busy_script_can_be_killed_by_a_new_client(start_server):
    server = start_server("--busy-reply-threshold", "10")
    spinner = server.client()
    spinner.send("EVAL", "while true do end", "0")
    spinner.send("PING")
    other = server.client()
    wait_until(lambda: isinstance(other.run("PING"), Error))
    assert server.client().run("SCRIPT", "KILL") == "OK"
    assert "killed by user" in str(spinner.read())
    assert spinner.read() == "PONG"


def test_functions_survive_a_restart(start_server):
    server = start_server()
    client = server.client()
    client.run("FUNCTION", "LOAD", LIBRARY)
    assert client.run("SAVE") == "OK"
    server.kill()
    assert server.restart().client().run("FCALL", "greet", "0", "Ann") == b"hi Ann"


@pytest.mark.parametrize("to_redis", [True, False])
def test_function_dumps_move_both_ways(client, start_redis, to_redis):
    redis = start_redis().client()
    source, target = (client, redis) if to_redis else (redis, client)
    source.run("FUNCTION", "LOAD", LIBRARY)
    assert target.run("FUNCTION", "RESTORE", source.run("FUNCTION", "DUMP")) == "OK"
    assert target.run("FCALL", "greet", "0", "Ann") == b"hi Ann"


def test_shutdown_drops_the_writes_of_a_busy_script(start_server):
    server = start_server("--busy-reply-threshold", "10", "--appendonly", "yes")
    other = server.client()
    other.run("SET", "before", "kept")
    server.client().send("EVAL", "redis.call('set', 'half', 1) while true do end", "0")
    wait_until(lambda: isinstance(other.run("PING"), Error))
    other.send("SHUTDOWN", "NOSAVE")
    assert server.wait() == 0
    assert server.restart().client().run("MGET", "before", "half") == [b"kept", None]


def test_a_replica_holds_its_primarys_stream_during_a_busy_function(server, client, start_server):
    spin = "redis.register_function{function_name='spin', callback=function() while 1 do end end, flags={'no-writes'}}"
    client.run("FUNCTION", "LOAD", f"#!lua name=slow\n{spin}")
    replica = start_server("--busy-reply-threshold", "10", "--replicaof", "127.0.0.1", str(server.port))
    spinner, other = replica.client(), replica.client()
    wait_until(lambda: other.info().get("master_link_status") == "up")
    spinner.send("FCALL", "spin", "0")
    wait_until(lambda: isinstance(other.run("PING"), Error))
    client.run("FUNCTION", "FLUSH")
    assert client.run("WAIT", "1", "100") == 0
    assert other.run("FUNCTION", "KILL") == "OK"
    assert "killed by user" in str(spinner.read())
    wait_until(lambda: other.run("FUNCTION", "LIST") == [])
