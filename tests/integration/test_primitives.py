"""Locks, cache tickets and Bloom filters over sockets and through files. FULL_SIZE=1 takes minutes."""

import os
import resource
import selectors
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.replication import PROMPT, catch_up, follow
from support.wait import wait_until

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
HOUR_US = 3600 * 1_000_000
PERSISTENCE = {"rdb": ("--appendonly", "no"), "aof": ("--appendonly", "yes", "--save", "")}


def test_fifty_clients_lose_no_update(server, client):
    rounds = 2000 if FULL_SIZE else 40

    def work(own):
        owner = own.run("CLIENT", "ID")
        for _ in range(rounds):
            own.run("LOCK.ACQUIRE", "lock", owner, 60_000, "WAIT", 0)
            own.run("SET", "count", int(own.run("GET", "count") or 0) + 1)
            assert own.run("LOCK.RELEASE", "lock", owner) == 0

    with ThreadPoolExecutor(50) as threads:
        list(threads.map(work, [server.client() for _ in range(50)]))
    assert int(client.run("GET", "count")) == 50 * rounds


def test_a_lock_passes_on_when_its_holder_is_killed(start_server):
    server = start_server("--timeout", 1)
    own, waiter = server.client(), server.client()
    first = own.run("LOCK.ACQUIRE", "lock", "holder", 1500, "KEEPALIVE", 60_000)
    waiter.send("LOCK.ACQUIRE", "lock", "waiter", 60_000, "WAIT", 0)
    holder = subprocess.Popen(["sleep", "60"], pass_fds=[own.socket.fileno()])
    own.close()
    try:
        observer = server.client()
        wait_until(lambda: int(observer.info("locks")["lock_renewals"]) >= 6)
        assert observer.run("HGET", "lock", "owner") == b"holder"
    finally:
        holder.kill()
        holder.wait()
    assert waiter.reply() > first


def test_a_thousand_clients_missing_one_key_cause_one_load(start_server):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server = start_server()
    observer, crowd = server.client(), [server.client() for _ in range(1000)]
    for each in crowd:
        each.send("CACHE.GET", "k", 60_000, "WAIT", 0)
    wait_until(lambda: observer.info("clients")["blocked_clients"] == "999")
    with selectors.DefaultSelector() as selector:
        for each in crowd:
            selector.register(each.socket, selectors.EVENT_READ, each)
        [(answered, _)] = selector.select(20)
    crowd.remove(answered.data)
    status, _, ticket = answered.data.reply()
    assert status == b"miss"
    assert observer.run("CACHE.SET", "k", ticket, "row", 60_000) == "OK"
    assert [each.reply() for each in crowd] == [[b"hit", b"row", None]] * 999


def test_a_change_of_role_voids_tickets(start_server, client):
    ticket = client.run("CACHE.GET", "k", 60_000)[2]
    replies = client.pipeline(
        [("REPLICAOF", "127.0.0.1", start_server().port), ("CACHE.GET", "k", 100), ("REPLICAOF", "NO", "ONE")]
    )
    assert replies[1].startswith("READONLY")
    assert client.run("CACHE.SET", "k", ticket, "stale", 60_000) is None


def count_in_batches(client, command, numbers):
    return sum(sum(client.run(command, "f", *numbers[at : at + 10_000])) for at in range(0, len(numbers), 10_000))


@pytest.mark.parametrize("grown", [False, True], ids=["reserved", "grown"])
def test_a_bloom_filter_keeps_its_error_rate(client, grown):
    items = range(10_000_000 if FULL_SIZE else 50_000)
    strangers = range(-1_000_000 if FULL_SIZE else -50_000, 0)
    assert client.run("BF.RESERVE", "f", "0.01", 1000 if grown else len(items)) == "OK"
    count_in_batches(client, "BF.MADD", items)
    assert count_in_batches(client, "BF.MEXISTS", items) == len(items)
    rate = count_in_batches(client, "BF.MEXISTS", strangers) / len(strangers)
    print(f"{rate:.3%} false positives, {client.run('BF.INFO', 'f')}")
    assert rate <= 0.01


def write_lock_from_the_future(client):
    """As a server whose clock is an hour ahead would have."""
    token = time.time_ns() // 1000 + HOUR_US
    client.run("HSET", "ahead", "redkite-lock", 1, "owner", "me", "token", token, "holds", 1)
    client.run("PEXPIRE", "ahead", 600_000)
    return token


@pytest.mark.parametrize("kind", PERSISTENCE)
def test_tokens_rise_past_those_in_files_from_redis(start_server, start_redis, tmp_path, kind):
    redis = start_redis(*PERSISTENCE[kind], dir=tmp_path)
    token = write_lock_from_the_future(redis.client())
    redis.stop()
    server = start_server(*PERSISTENCE[kind], dir=tmp_path)
    client = server.client()
    assert client.run("LOCK.ACQUIRE", "lock", "me", 600_000) == token + 1
    client.run("FLUSHALL")
    assert server.restart().client().run("LOCK.ACQUIRE", "lock", "me", 600_000) == token + 2


def test_tokens_rise_past_those_from_a_primary(start_server, server, client):
    replica = start_server("--replicaof", "127.0.0.1", server.port).client()
    wait_until(lambda: replica.info("replication").get("master_link_status") == "up")
    token = write_lock_from_the_future(client)
    client.run("DEL", "ahead")
    assert client.run("WAIT", 1, 10_000) == 1
    replica.run("REPLICAOF", "NO", "ONE")
    assert replica.run("LOCK.ACQUIRE", "lock", "me", 600_000) == token + 1


@pytest.mark.parametrize("kind", PERSISTENCE)
def test_redis_loads_our_files_and_we_load_them_back(start_server, start_redis, tmp_path, kind):
    server = start_server(*PERSISTENCE[kind])
    client = server.client()
    token = client.run("LOCK.ACQUIRE", "lock", "me", 600_000)
    client.run("LOCK.ACQUIRE", "lock", "me", 600_000, "REENTRANT")
    client.run("CL.THROTTLE", "limit", 0, 1, 600)
    reads = [
        ("HGETALL", "lock"),
        ("PEXPIRETIME", "lock"),
        ("GET", "limit"),
        ("PEXPIRETIME", "limit"),
    ]
    content = client.pipeline(reads)
    server.stop()
    folder = shutil.copytree(server.dir, tmp_path / "copy")

    redis = start_redis(*PERSISTENCE[kind], dir=folder)
    assert redis.client().pipeline(reads) == content
    redis.stop()

    client = start_server(*PERSISTENCE[kind], dir=folder).client()
    client.run("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory-protected-prefixes", "limit")
    client.pipeline([("CONFIG", "SET", "maxmemory", 1), ("PING",), ("CONFIG", "SET", "maxmemory", 0)])
    assert client.run("LOCK.RELEASE", "lock", "me", "TOKEN", token) == 1
    assert client.run("CL.THROTTLE", "limit", 0, 1, 600)[0] == 1


@pytest.mark.parametrize("appendonly", ["no", "yes"])
def test_locks_of_every_mode_survive_a_restart(start_server, appendonly):
    server = start_server("--appendonly", appendonly)
    client = server.client()
    modes = {"exclusive": (), "shared": ("SHARED",), "counted": ("LIMIT", 1)}
    tokens = {key: client.run("LOCK.ACQUIRE", key, "me", 600_000, *mode) for key, mode in modes.items()}

    client = server.restart().client()

    assert sorted(client.run("LOCK.LIST", 0)[1]) == [b"counted", b"exclusive", b"shared"]
    assert client.run("LOCK.ACQUIRE", "counted", "you", 1000, "LIMIT", 1) is None
    assert [client.run("LOCK.RELEASE", key, "me", "TOKEN", token) for key, token in tokens.items()] == [0, 0, 0]
    assert client.run("DBSIZE") == 0


def test_a_semaphore_passes_through_a_real_redis(start_server, start_redis):
    primary, middle, last = start_server(*PROMPT), start_redis(*PROMPT), start_server(*PROMPT)
    client, promoted = primary.client(), last.client()
    follow(middle.client(), primary.port)
    follow(promoted, middle.port)
    tokens = [client.run("LOCK.ACQUIRE", "k", owner, 600_000, "LIMIT", 3) for owner in "abc"]
    client.run("LOCK.ACQUIRE", "k", "a", 700_000, "LIMIT", 3, "REENTRANT")
    client.run("LOCK.RELEASE", "k", "c")
    catch_up(client, promoted)

    promoted.run("REPLICAOF", "NO", "ONE")

    assert promoted.run("LOCK.LIST", 0) == [b"0", [b"k"]]
    assert promoted.run("LOCK.ACQUIRE", "k", "d", 600_000, "LIMIT", 3) > max(tokens)
    assert promoted.run("LOCK.ACQUIRE", "k", "e", 600_000, "LIMIT", 3) is None
    assert promoted.run("LOCK.RELEASE", "k", "a", "TOKEN", tokens[0]) == 1


def test_a_full_sync_replaces_the_list_of_locks(start_server):
    primary = start_server(*PROMPT)
    replica = start_server().client()
    replica.run("LOCK.ACQUIRE", "old", "me", 600_000)
    primary.client().run("LOCK.ACQUIRE", "new", "me", 600_000)
    follow(replica, primary.port)
    assert replica.run("LOCK.LIST", 0) == [b"0", [b"new"]]


def test_a_place_in_line_ends_when_its_server_becomes_a_replica(server, start_server):
    client, subscriber = server.client(), server.client()
    subscriber.run("SUBSCRIBE", "c")
    client.run("LOCK.ACQUIRE", "k", "me", 600_000)
    client.run("LOCK.ACQUIRE", "k", "you", 600_000, "WAIT", 0, "NOTIFY", "c")
    client.run("REPLICAOF", "127.0.0.1", start_server().port)
    assert subscriber.read() == [b"message", b"c", b"0 you"]


def test_ttl_jitter_comes_from_a_conf_file_and_spares_scripts(start_server, tmp_path):
    conf = tmp_path / "redkite.conf"
    conf.write_text('ttl-jitter a: 90 "b c" 5\n')
    client = start_server(config=conf).client()
    assert client.run("CONFIG", "GET", "ttl-jitter")[1] == b'a: 90 "b c" 5'
    for number in range(20):
        client.run("SET", f"a:{number}", "v", "EX", 100_000)
    assert min(client.run("TTL", f"a:{number}") for number in range(20)) < 90_000
    for number in range(20):
        client.run("EVAL", "return redis.call('EXPIRE', KEYS[1], 100000)", 1, f"a:{number}")
    assert min(client.run("TTL", f"a:{number}") for number in range(20)) > 99_000
