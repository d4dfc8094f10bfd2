"""A user can swap Redis or Valkey for redkite in the same folder, and go back."""

import platform
import shutil
import subprocess

import pytest

from differential.observer import Observer, content_differences
from support.samples import LIBRARY, fill
from support.server import REDKITE
from support.wait import wait_until

DEBUG = ("--enable-debug-command", "yes")


def content(server):
    return Observer(server, events=False).content()


def finish(client, command, figure):
    assert client.run(command).endswith("started")
    wait_until(lambda: client.info("persistence")[figure] == "0")


def check(path):
    return subprocess.run([REDKITE, "--check", path], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("version", range(9, 15))
def test_snapshots_go_both_ways_in_the_lowest_version(start_server, start_redis, version):
    redis = start_redis(*DEBUG)
    fill(redis, version)
    expected, digest = content(redis), redis.client().run("DEBUG", "DIGEST")
    redis.client().run("SAVE")
    redis.stop()

    server = start_server(*DEBUG, dir=redis.dir)
    assert content_differences(content(server), expected) == []
    client = server.client()
    assert client.run("DEBUG", "DIGEST") == digest
    for save in (lambda: client.run("DEBUG", "RELOAD"), lambda: finish(client, "BGSAVE", "rdb_bgsave_in_progress")):
        (server.dir / "dump.rdb").unlink()
        save()
        assert (server.dir / "dump.rdb").read_bytes()[:9] == b"REDIS%04d" % version
        assert content_differences(content(redis.start()), expected) == []
        redis.stop()


@pytest.mark.parametrize("preamble", ["yes", "no"])
def test_aofs_go_both_ways(start_server, start_redis, preamble):
    settings = (*DEBUG, "--appendonly", "yes", "--aof-use-rdb-preamble", preamble, "--aof-timestamp-enabled", "yes")
    redis = start_redis(*settings)
    fill(redis, 14)
    client = redis.client()
    finish(client, "BGREWRITEAOF", "aof_rewrite_in_progress")
    client.pipeline([["FUNCTION", "LOAD", LIBRARY], ["MULTI"], ["SPOP", "set:large"], ["INCR", "n"], ["EXEC"]])
    expected = content(redis.restart())
    redis.stop()

    server = start_server(*settings, dir=redis.dir)
    assert content_differences(content(server), expected) == []
    client = server.client()
    finish(client, "BGREWRITEAOF", "aof_rewrite_in_progress")
    client.pipeline([["HINCRBYFLOAT", "hash:small", 1000, 0.5], ["SPOP", "set:large", 3], ["EXPIRE", "n", 1000]])
    expected = content(server)
    assert client.run("DEBUG", "LOADAOF") == "OK"
    assert content_differences(content(server), expected) == []
    server.stop()
    assert content_differences(content(redis.start()), expected) == []
    assert redis.client().run("FCALL", "one", 0) == 1


def test_valkey_files_load_and_valkey_loads_ours(start_server, start_redis, start_valkey):
    valkey, redis = start_valkey(), start_redis(*DEBUG)
    for peer in (valkey, redis):
        fill(peer, 12)
    valkey.stop()
    server = start_server(*DEBUG, dir=valkey.dir)
    client = server.client()
    assert client.run("DEBUG", "DIGEST") == redis.client().run("DEBUG", "DIGEST")
    client.run("DEL", "hash:small", "hash:large")
    pending, size = client.run("XPENDING", "stream:large", "group"), client.run("DBSIZE")
    server.stop()
    assert valkey.start().client().pipeline([["XPENDING", "stream:large", "group"], ["DBSIZE"]]) == [pending, size]


def test_a_lone_snapshot_becomes_the_aof(server):
    server.client().run("SET", "k", "v")
    server.restart("--appendonly", "yes").kill()
    (server.dir / "dump.rdb").unlink()
    assert server.start().client().run("GET", "k") == b"v"


def test_data_that_we_cannot_hold_stops_the_start(start_server, tmp_path):
    no_checksum = bytes(8)
    (tmp_path / "dump.rdb").write_bytes(b"REDIS0014\x63\x06my key\x00\xff" + no_checksum)
    server = start_server(dir=tmp_path, wait=False)
    assert server.wait() == 1
    assert 'key "my key": its type, number 99, is unknown' in server.log()


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data.replace(b"member:7", b"member:?", 1)])
def test_a_damaged_snapshot_is_refused_and_left_alone(server, damage):
    fill(server, 9)
    server.stop()
    path = server.dir / "dump.rdb"
    assert "is sound" in check(path).stdout
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert server.start(wait=False).wait() == 1
    assert "dump.rdb: offset " in server.log()
    assert check(path).returncode == 1
    assert path.read_bytes() == damaged


def test_check_reports_a_torn_aof_and_only_a_start_repairs_it(start_server):
    server = start_server("--appendonly", "yes")
    server.client().run("SET", "k", "v")
    server.kill()
    folder = server.dir / "appendonlydir"
    increment = folder / "appendonly.aof.1.incr.aof"
    whole = increment.read_bytes()
    increment.write_bytes(whole + b"*2\r\n")
    assert f"{increment}: offset {len(whole)}" in check(folder).stderr
    strict = start_server("--appendonly", "yes", "--aof-load-truncated", "no", dir=server.dir, wait=False)
    assert strict.wait() == 1
    assert f"Truncating it at offset {len(whole)}" in server.start().log()
    assert check(folder).returncode == 0


def test_flushall_and_nosave_decide_what_comes_back(server):
    client = server.client()
    client.pipeline([["SET", "old", 1], ["SAVE"], ["FLUSHALL"], ["SET", "new", 1]])
    client.send("SHUTDOWN", "NOSAVE")
    assert server.wait() == 0
    assert server.start().client().run("DBSIZE") == 0


def test_a_server_that_cannot_save_does_not_stop(server, client):
    shutil.rmtree(server.dir)
    assert client.run("SHUTDOWN") == "ERR Errors trying to SHUTDOWN. Check logs."
    client.send("SHUTDOWN", "FORCE")
    assert server.wait() == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has these instructions")
def test_a_cpu_without_carry_less_multiplication_sums_files(server):
    if server.is_sanitized():
        pytest.skip("QEMU cannot map ASan's shadow memory")
    server.client().pipeline([["SET", f"key:{number}", number] for number in range(1000)])
    server.stop()
    command = ["qemu-x86_64", "-cpu", "Nehalem", REDKITE, "--check", server.dir / "dump.rdb"]
    assert "is sound" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
