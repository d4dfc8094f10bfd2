"""Starting where Redis started: stock files, containers' limits and defaults, and the text that tools parse."""

import re
import socket
import subprocess

import pytest

from support.client import Client
from support.replication import PROMPT, catch_up, syncs
from support.resp import Error
from support.server import REDKITE
from support.wait import wait_until

LOG_LINE = r"\d+:[MS] \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d\.\d{3} [-.*#] .+"
IN_IMAGE = ["env", "REDKITE_TRUSTED_NETWORKS=127.0.0.1 127.0.0.2"]


def greeting_from(address, server):
    with Client(socket.create_connection(("127.0.0.1", server.port), 30, source_address=(address, 0))) as client:
        return client.run("PING")


def test_the_version_has_the_shape_of_redis():
    version = subprocess.run([REDKITE, "--version"], capture_output=True, text=True, check=True).stdout
    assert re.fullmatch(r"Redis server v=8.8.0 sha=\w+:0 malloc=\S+ bits=64 build=\w+ redkite=[\d.]+\n", version)


def test_the_log_has_the_shape_of_redis(start_server, server):
    other = start_server("--unixsocket", "socket", "--dbfilename", "")
    other.client().run("REPLICAOF", "127.0.0.1", server.port)
    other.stop()
    log = other.log()
    assert all(re.fullmatch(LOG_LINE, line) for line in log.splitlines())
    assert re.search(r":M .* \* Ready to accept connections tcp", log)
    assert re.search(r":M .* \* Ready to accept connections unix", log)
    assert re.search(r":M .* # dbfilename is empty", log)
    assert re.search(r":S .* \* Becoming a replica", log)


def test_an_images_trusted_networks_outlast_a_conf_file_unless_it_names_them(start_server, tmp_path):
    conf = tmp_path / "redis.conf"
    conf.write_text("protected-mode yes\n")
    server = start_server("--save", "", config=conf, prefix=IN_IMAGE)
    assert greeting_from("127.0.0.2", server) == "PONG"
    assert greeting_from("127.0.0.3", server).startswith("DENIED")
    client = server.client()
    assert client.run("CONFIG", "REWRITE") == "OK"
    assert "trusted-networks" not in conf.read_text()

    client.run("CONFIG", "SET", "trusted-networks", "loopback")
    client.run("CONFIG", "REWRITE")
    assert greeting_from("127.0.0.3", server.restart()) == "PONG"


def test_writes_get_oom_within_a_cgroups_limit(start_server, tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("needs a mount namespace, to show the server made-up cgroup files")
    limit = 64 << 20
    (tmp_path / "cgroup").write_text("0::/\n")
    (tmp_path / "mountinfo").write_text(f"30 25 0:26 / {tmp_path} rw - cgroup2 cgroup2 rw\n")
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    mounts = "".join(f"mount --bind {tmp_path}/{name} /proc/$$/{name} && " for name in ("cgroup", "mountinfo"))
    prefix = ["env", "-u", "REDKITE_MAXMEMORY", "unshare", "--mount", "sh", "-c", mounts + 'exec "$@"', "sh"]
    server = start_server("--compression", "no", prefix=prefix)
    client = server.client()
    assert "maxmemory is 30 MB, which is a safe share of the cgroup's limit of 64 MB" in server.log()
    replies = [client.run("SET", number, b"x" * 100_000) for number in range(400)]
    assert replies[250] == "OK"
    assert replies[-1].startswith("OOM")
    assert server.is_sanitized() or server.resident_bytes("VmHWM") < limit


def test_a_stock_conf_with_modules_serves_and_its_bloom_settings_hold(start_server, tmp_path):
    conf = tmp_path / "redis-full.conf"
    modules = ("redisbloom INITIAL_SIZE 500", "redisearch", "rejson", "redistimeseries")
    lines = [re.sub(r"^\w+", r"loadmodule ./modules/\g<0>.so", module) for module in modules]
    conf.write_text("\n".join([*lines, "search-default-dialect 2", "bf-expansion-factor 4", "appendonly yes"]))
    server = start_server(config=conf)
    client = server.client()
    built_in = [module[1] for module in client.run("MODULE", "LIST") if module[1] != b"vectorset"]
    assert server.log().count("Not loading") == len(modules) - len(built_in)
    client.run("BF.ADD", "filter", "item")
    assert [client.run("BF.INFO", "filter", name) for name in ("CAPACITY", "EXPANSION")] == [[500], [4]]

    client.run("CONFIG", "SET", "bf-initial-size", 100)
    assert client.run("CONFIG", "REWRITE") == "OK"
    assert server.restart().client().run("CONFIG", "GET", "bf-initial-size")[1] == b"100"
    assert all(line in conf.read_text() for line in lines)


def test_a_snapshot_with_the_empty_records_of_redis_stack_loads(start_server, tmp_path):
    def empty_record(module_id, place):
        return b"\xf7\x81" + bytes.fromhex(module_id) + bytes([2, place, 2, 0, 0])

    indexes, dictionaries = empty_record("7edfe29dd7b1d017", 1), empty_record("b1c76dca97b4d001", 2)
    (tmp_path / "dump.rdb").write_bytes(b"REDIS0011" + indexes + b"\0\1k\1v" + dictionaries + b"\xff" + bytes(8))
    assert start_server(dir=tmp_path).client().run("GET", "k") == b"v"


def test_the_c_locale_is_the_order_of_sort(client):
    assert client.run("CONFIG", "SET", "locale-collate", "C") == "OK"
    assert client.run("CONFIG", "GET", "locale-collate") == [b"locale-collate", b"C"]
    client.run("RPUSH", "words", "b", "Z", "a")
    assert client.run("SORT", "words", "ALPHA") == [b"Z", b"a", b"b"]
    assert client.run("CONFIG", "SET", "locale-collate", "") == "OK"


@pytest.mark.parametrize("saving", [("ACL", "SAVE"), ("CONFIG", "REWRITE")], ids=["aclfile", "conf"])
def test_users_that_valkey_saved_have_the_rights_that_they_had(start_server, start_valkey, tmp_path, saving):
    conf, users = tmp_path / "valkey.conf", tmp_path / "users.acl"
    users.touch()
    conf.write_text(f"aclfile {users}\n" if saving[0] == "ACL" else "")
    valkey = start_valkey(config=conf)
    rules = {"some": "db=1,2 ~* +@all -commandlog", "none": "resetdbs ~* +@all", "split": "+select (db=2 ~k +get)"}
    for name, rule in rules.items():
        assert valkey.client().run("ACL", "SETUSER", name, "on", "nopass", *rule.split()) == "OK"
    assert valkey.client().run(*saving) == "OK"
    commands = (
        "PING;GET k;DBSIZE;KEYS *;SCAN 0;RANDOMKEY;FLUSHDB;WATCH k;SELECT 0;MULTI;SELECT 1;GET k;EXEC;SELECT 1;SET k v;"
        "MOVE k 0;COPY k c DB 3;MOVE k 2;SWAPDB 0 1;SWAPDB 1 2;FLUSHALL;FLUSHDB;SELECT 2;GET k;GET c"
    )

    def refusals(server, name):
        client = server.client()
        client.run("AUTH", name, "any")
        return [line for line in commands.split(";") if isinstance(client.run(*line.split()), Error)]

    ours = start_server("--dir", tmp_path, config=conf)
    for name in rules:
        assert refusals(ours, name) == refusals(valkey, name)
    assert ours.client().run(*saving) == "OK"
    assert refusals(ours.restart(), "some") == refusals(valkey, "some")


def test_copy_needs_both_databases(client):
    client.run("ACL", "SETUSER", "default", "db=1,2")
    assert client.run("COPY", "k", "c", "DB", 1).startswith("NOPERM")
    client.run("SELECT", 1)
    assert client.run("COPY", "k", "c", "REPLACE", "DB", 0).startswith("NOPERM")
    assert client.run("COPY", "k", "c", "REPLACE", "DB", 2) == 0
    assert client.run("COPY", "DB", 0) == 0


def test_a_replica_can_evict_and_keeps_its_link_when_it_lacks_a_key(start_server):
    primary = start_server(*PROMPT)
    limit = ["--maxmemory", "3mb", "--maxmemory-policy", "allkeys-lru", "--compression", "no"]
    replica = start_server("--replicaof", "127.0.0.1", primary.port, *limit)
    writer, reader = primary.client(), replica.client()
    catch_up(writer, reader)
    writer.pipeline(("SET", number, b"x" * 10_000) for number in range(600))
    catch_up(writer, reader)
    assert reader.run("DBSIZE") == 600

    assert reader.run("CONFIG", "SET", "replica-ignore-maxmemory", "no") == "OK"
    wait_until(lambda: reader.run("DBSIZE") < 320)
    writer.pipeline(("RENAME", number, f"new:{number}") for number in range(600))
    writer.pipeline(("SET", number, b"y" * 10_000) for number in range(600))
    catch_up(writer, reader)
    wait_until(lambda: reader.run("DBSIZE") < 320)
    assert writer.run("DBSIZE") == 1200
    assert syncs(writer) == (1, 0)
    assert int(reader.info("stats")["unexpected_error_replies"]) > 0
