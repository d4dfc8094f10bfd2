"""kill -9 and full disks lose no acknowledged write. REDKITE_KILL_ROUNDS asks for more rounds."""

import os
import random
import resource
import signal
import threading
from contextlib import suppress

import pytest

from support.wait import wait_until

ROUNDS = int(os.environ.get("REDKITE_KILL_ROUNDS", "4"))


@pytest.mark.parametrize("policy", ["always", "everysec"])
def test_a_kill_loses_no_acknowledged_write_and_leaves_no_half_transaction(start_server, policy):
    server = start_server("--appendonly", "yes", "--appendfsync", policy)
    server.client().run("MSET", *(f"ballast:{number}" for number in range(20000)))
    choices = random.Random(policy)
    for _ in range(ROUNDS):
        client = server.client()
        acknowledged = client.run("INCRBY", "a", 0)
        killer = threading.Timer(choices.uniform(0.005, 0.15), os.kill, (server.pid, signal.SIGKILL))
        killer.start()
        with suppress(ConnectionError):
            for _ in range(1_000_000):
                chore = choices.choice([["BGSAVE"], ["BGREWRITEAOF"], *[["PING"]] * 10])
                padding = ["SET", f"ballast:{choices.randrange(20000)}", "x" * choices.choice([1, 100, 5000])]
                replies = client.pipeline([chore, ["MULTI"], ["INCR", "a"], padding, ["INCR", "b"], ["EXEC"]])
                acknowledged = replies[-1][0]
        killer.join()
        server.wait()
        a, b = server.start().client().pipeline([["INCRBY", "a", 0], ["INCRBY", "b", 0]])
        assert a == b
        assert a >= acknowledged
    assert server.restart("--appendonly", "no").client().run("DBSIZE") >= 10000


def test_a_save_into_a_removed_folder_fails_and_the_server_goes_on(start_server):
    server = start_server()
    client = server.client()
    client.run("SET", "kept", "v")
    server.dir.rmdir()
    client.run("BGSAVE")
    wait_until(lambda: client.info("persistence")["rdb_last_bgsave_status"] == "err")
    assert client.run("GET", "kept") == b"v"


@pytest.mark.parametrize("policy", ["always", "everysec", "no"])
def test_a_file_that_cannot_grow_stops_writes_until_it_can(start_server, policy):
    server = start_server("--appendonly", "yes", "--appendfsync", policy)
    writer, other = server.client(), server.client()
    writer.run("SET", "small", "v")
    _, most = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (10000, most))
    writer.send("SET", "large", "x" * 20000)
    wait_until(lambda: other.info("persistence")["aof_last_write_status"] == "err")
    assert other.run("SET", "refused", "v").startswith("MISCONF")
    assert other.run("GET", "small") == b"v"

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (most, most))
    assert writer.reply() == "OK"
    assert other.run("SET", "later", "v") == "OK"
    server.kill()
    assert sorted(server.start().client().run("KEYS", "*")) == [b"large", b"later", b"small"]
