"""Slots move between nodes, of either make, while clients write to them."""

import itertools
import shutil
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from support.cluster import Cluster, begin_move, key_in
from support.server import REDKITE
from support.wait import wait_until


@pytest.fixture(scope="module")
def cluster(redis_program):
    """Two redkite nodes, and then a Redis node."""
    with Cluster() as cluster:
        yield cluster.form([REDKITE, REDKITE, redis_program])


@pytest.fixture(autouse=True)
def flush(cluster):
    for node in cluster.nodes:
        node.must("FLUSHALL")


def redis_cli(cluster, redis_program, verb, *options):
    address = f"127.0.0.1:{cluster.nodes[0].port}"
    command = [redis_program.with_name("redis-cli"), "--cluster", verb, address, "--cluster-yes", *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def first_slots(node, count):
    """Those that redis-cli takes from a node."""
    return list(itertools.islice(itertools.chain(*node.myself().slots), count))


@contextmanager
def appending(cluster, tags):
    """Appends rising numbers to old and new lists of these tags, and checks at the end that each is there once."""
    written = defaultdict(list)
    stop = Event()

    def write(client):
        for number in itertools.count():
            key = f"{{{tags[number % len(tags)]}}}{number * 7 % (40 + number // 20)}"
            written[key].append(b"%d" % number)
            assert client.run("RPUSH", key, number) == len(written[key])
            if stop.is_set():
                return

    client = cluster.client()
    with ThreadPoolExecutor(1) as threads:
        writer = threads.submit(write, client)
        try:
            wait_until(lambda: len(written) >= 30 or writer.done())
            yield
        finally:
            stop.set()
        writer.result()
    assert {key: client.run("LRANGE", key, 0, -1) for key in written} == written
    assert sum(node.run("DBSIZE") for node in cluster.nodes) == len(written)


@pytest.mark.parametrize(("source", "target"), [(0, 1), (0, 2), (2, 0)], ids=["own", "to-redis", "from-redis"])
def test_redis_cli_reshards_under_writes(cluster, redis_program, source, target):
    source, target = cluster.nodes[source], cluster.nodes[target]
    slots = first_slots(source, 3)
    with appending(cluster, [key_in([slot]) for slot in slots]):
        options = ["--cluster-from", source.id, "--cluster-to", target.id, "--cluster-slots", len(slots)]
        redis_cli(cluster, redis_program, "reshard", *options, "--cluster-pipeline", 2)
        cluster.settle()
    assert [cluster.owner(slot) for slot in slots] == [target] * len(slots)


def test_redis_cli_reunites_the_keys_of_a_move_that_was_left_half_done(cluster, redis_program):
    source, target, _ = cluster.nodes
    [slot] = first_slots(source, 1)
    with appending(cluster, [key_in([slot])]):
        begin_move(slot, source, target)
        some = source.run("CLUSTER", "GETKEYSINSLOT", slot, 10)
        source.must("MIGRATE", "127.0.0.1", target.port, "", 0, 10_000, "KEYS", *some)
    keys = sorted(source.run("KEYS", "*") + target.run("KEYS", "*"))
    # It closes the slot before it moves the keys, so a write meanwhile could make a key on both nodes.
    redis_cli(cluster, redis_program, "fix")
    cluster.settle()
    assert sorted(cluster.owner(slot).run("KEYS", "*")) == keys


def test_a_lock_goes_to_redis_and_back_and_its_waiter_follows(cluster):
    first, second, redis = cluster.nodes
    [slot] = first_slots(first, 1)
    key = key_in([slot])
    token = first.run("LOCK.ACQUIRE", key, "holder", 600_000)
    waiter = first.client()
    waiter.send("LOCK.ACQUIRE", key, "waiter", 600_000, "WAIT", 0)
    wait_until(lambda: first.admin.info("clients")["blocked_clients"] == "1")
    cluster.reshard([slot], redis)
    assert waiter.read() == f"ASK {slot} 127.0.0.1:{redis.port}"
    cluster.reshard([slot], second)
    assert second.run("LOCK.ACQUIRE", key, "waiter", 600_000) is None
    assert second.run("LOCK.RELEASE", key, "holder", "TOKEN", token) == 0
    assert second.run("LOCK.ACQUIRE", key, "waiter", 600_000) > token


def test_a_free_locks_tokens_keep_rising_on_a_node_whose_clock_is_behind(cluster):
    source, target, _ = cluster.nodes
    [slot] = first_slots(source, 1)
    key = key_in([slot])
    an_hour_ahead = source.run("LOCK.ACQUIRE", key, "holder", 600_000) + 3600 * 10**6
    source.must("HSET", key, "token", an_hour_ahead)
    source.must("DEL", key)
    token = source.run("LOCK.ACQUIRE", key, "holder", 600_000)
    assert token > an_hour_ahead
    source.must("LOCK.RELEASE", key, "holder")
    cluster.reshard([slot], target)
    assert target.run("LOCK.ACQUIRE", key, "next", 600_000) > token


@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_tokens_keep_rising_when_the_node_that_gave_them_has_left(start_cluster, restarts):
    cluster = start_cluster(primaries=2)
    first, second = cluster.nodes
    key = key_in([0])
    an_hour_ahead = first.run("LOCK.ACQUIRE", key, "holder", 600_000) + 3600 * 10**6
    first.must("HSET", key, "token", an_hour_ahead)
    first.must("DEL", key)
    cluster.reshard([0], second)
    its_slots = first.myself().slots[0]
    first.kill()
    second.must("CLUSTER", "FORGET", first.id)
    second.must("CLUSTER", "ADDSLOTSRANGE", its_slots[0], its_slots[-1])
    if restarts:
        second.must("SAVE")
        second.kill()
        second.start()
    third = cluster.add_node()
    cluster.reshard([0], third)
    assert third.run("LOCK.ACQUIRE", key, "next", 600_000) > an_hour_ahead


def test_a_node_that_loses_a_slot_with_keys_in_it_deletes_them(cluster):
    loser, taker, _ = cluster.nodes
    slot, kept_slot = first_slots(loser, 2)
    tag, kept = key_in([slot]), key_in([kept_slot])
    loser.must("MSET", *(word for number in range(2000) for word in (f"{{{tag}}}{number}", "v")))
    loser.must("SET", kept, "v")
    taker.must("CLUSTER", "SETSLOT", slot, "IMPORTING", loser.id)
    taker.must("CLUSTER", "SETSLOT", slot, "NODE", taker.id)
    wait_until(lambda: loser.run("KEYS", "*") == [kept.encode()], timeout=60)
    cluster.settle()


def test_a_start_from_another_nodes_file_keeps_only_the_keys_of_its_own_slots(cluster):
    node, _, redis = cluster.nodes
    [slot] = first_slots(redis, 1)
    moved, foreign = key_in([slot]), key_in(first_slots(redis, 2)[1:])
    for key in (moved, foreign):
        redis.must("SET", key, "v", "EX", 9000)
    redis.must("SAVE")
    cluster.reshard([slot], node)
    node.must("CLUSTER", "SAVECONFIG")
    node.kill()
    shutil.copy(redis.dir / "dump.rdb", node.dir)
    node.start()
    wait_until(lambda: node.run("KEYS", "*") == [moved.encode()])
    assert node.run("CLUSTER", "GETKEYSINSLOT", slot, 10) == [moved.encode()]
    cluster.settle()
