"""twemproxy shards over three redkite servers, with conf/nutcracker.yml."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from support.client import Client
from support.server import ROOT, free_port
from support.wait import wait_until


@pytest.fixture
def shards(start_server):
    return [start_server() for _ in range(3)]


@pytest.fixture
def proxy(shards, tmp_path):
    if not (program := shutil.which("nutcracker", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Debian's nutcracker")
    port, conf = free_port(), tmp_path / "nutcracker.yml"
    text = (ROOT / "conf/nutcracker.yml").read_text().replace(":22121", f":{port}")
    for example_port, shard in enumerate(shards, 6380):
        text = text.replace(f":{example_port}:", f":{shard.port}:")
    conf.write_text(text)

    def connect():
        with suppress(ConnectionRefusedError):
            return Client.connect(("127.0.0.1", port))

    statistics = ["--stats-addr", "127.0.0.1", "--stats-port", str(free_port())]
    with subprocess.Popen([program, "--conf-file", conf, *statistics]) as process:
        try:
            with wait_until(connect, what="twemproxy to listen") as client:
                yield client
        finally:
            process.kill()


def test_a_workload_is_spread_over_all_servers(proxy, shards):
    users = range(600)
    for user in users:
        writes = [
            ["SET", f"name:{user}", user, "EX", 1000],
            ["HSET", f"profile:{user}", "id", user],
            ["RPUSH", f"inbox:{user}", user],
            ["SADD", f"tags:{user}", user],
            ["ZADD", f"scores:{user}", 1, user],
        ]
        assert proxy.pipeline(writes) == ["OK", 1, 1, 1, 1]
    sizes = [shard.client().run("DBSIZE") for shard in shards]
    assert sum(sizes) == 3000
    assert min(sizes) > 500

    expected = [b"%d" % user for user in users]
    assert proxy.run("MGET", *(f"name:{user}" for user in users)) == expected
    assert proxy.pipeline(["HGET", f"profile:{user}", "id"] for user in users) == expected
    assert proxy.pipeline(["LPOP", f"inbox:{user}"] for user in users) == expected
    assert proxy.run("DEL", *(f"tags:{user}" for user in users)) == 600


def test_keys_with_one_tag_share_a_server(proxy, shards):
    proxy.pipeline(["SET", f"{{cart}}:{n}", n] for n in range(30))
    assert sorted(shard.client().run("DBSIZE") for shard in shards) == [0, 0, 30]


def test_conditional_set_passes(proxy):
    assert proxy.run("SET", "lock", "me", "NX", "PX", 10000) == "OK"
    assert proxy.run("SET", "lock", "you", "IFEQ", "you", "PX", 10000) is None


@pytest.mark.parametrize(
    "line",
    ["LOCK.ACQUIRE k me 10000", "CACHE.GET k 10000", "BF.ADD k item", "CL.THROTTLE k 5 1 60", "DELEX k IFEQ me"],
)
def test_our_own_commands_pass_only_inside_a_script(proxy, line):
    name, key, *arguments = line.split()
    reply = proxy.run("EVAL", "return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))", 1, key, name, *arguments)
    assert isinstance(reply, int | list)
    with pytest.raises(ConnectionError):
        proxy.run(name, key, *arguments)


@pytest.mark.parametrize(
    "line",
    [
        *("XADD k * field value", "MULTI", "PUBLISH channel message", "BLPOP k 1"),
        *("HELLO 3", "CLIENT SETNAME app", "INFO", "SCAN 0", "KEYS *", "SCRIPT LOAD return"),
    ],
)
def test_what_the_manual_says_does_not_pass(proxy, line):
    with pytest.raises(ConnectionError):
        proxy.run(*line.split())
