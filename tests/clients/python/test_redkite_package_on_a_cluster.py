"""The package in clients/python, on a cluster."""

import asyncio
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
import redis.asyncio
import redkite.asyncio
from redkite import LockTimeout, NotRedkite, Redkite

from support.cluster import begin_move, key_in, move_keys, share, slot_of
from support.server import REDKITE
from support.wait import wait_until

pytestmark = pytest.mark.skipif(not REDKITE.name.startswith("redkite"), reason="needs redkite's own commands")

HOST = "127.0.0.1"
PATIENCE = 30


@pytest.fixture
def connect():
    """Makes a Redkite, with a client of its own."""
    clients = []

    def connect(port, **options):
        db = redis.RedisCluster(HOST, port, **options)
        clients.extend([Redkite(db), db])
        return clients[-2]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor(16)
    yield pool
    pool.shutdown(wait=False, cancel_futures=True)


@pytest.fixture(params=["one node", "six nodes"])
def port(request, single_node, six_nodes):
    port = single_node if request.param == "one node" else six_nodes.cluster.nodes[0].port
    with redis.RedisCluster(HOST, port) as db:
        db.flushall()
    return port


def test_every_kind_of_lock_is_taken_listed_and_waited_for(connect, port, protocol, threads):
    kite, rival = connect(port, protocol=protocol), connect(port, protocol=protocol, decode_responses=True)
    kite.check()
    with (
        kite.lock("a") as first,
        kite.read_write_lock("b").read,
        kite.semaphore("c", 1),
        kite.multi_lock("{d}1", "{d}2"),
    ):
        assert rival.held_locks() == ["a", "b", "c", "{d}1", "{d}2"]
        assert rival.held_locks("{d}*") == ["{d}1", "{d}2"]
        with pytest.raises(LockTimeout):
            rival.lock("{d}2", wait=0).acquire()
        waiter = threads.submit(rival.lock("a", wait=PATIENCE).acquire)
    assert waiter.result().token > first.token
    waiter.result().release()
    assert kite.held_locks() == []
    with pytest.raises(ValueError, match="must share a"):
        kite.multi_lock("a", "b")


def test_a_cache_is_loaded_once_and_cleared_on_every_node(connect, port, threads):
    kite, loads = connect(port), []
    row = kite.cached("row:{number}", ttl=600, lease=600)(lambda number: loads.append(number) or number)

    assert list(threads.map(row, list(range(20)) * 4)) == list(range(20)) * 4
    assert sorted(loads) == list(range(20))
    assert kite.invalidate("row:0", "row:1", "row:2", "absent") == 3
    with kite.lock("row:lock"):
        assert kite.clear("row:") == 17

    assert kite.cached("row:0", ttl=600)(lambda: kite.clear("row:"))() == 0
    assert kite.invalidate("row:0") == 0, "a row that was cleared during its load was stored"


def test_asyncio_tasks_exclude_each_other_and_share_a_load(port):
    async def scenario(kite, db):
        @kite.cached("hot", ttl=60, lease=60)
        async def hot():
            return await db.incr("loads")

        async def increment(name):
            async with kite.lock(f"lock:{name}", wait=PATIENCE):
                await db.set(name, int(await db.get(name) or 0) + 1)

        assert await asyncio.gather(*(hot() for _ in range(20))) == [1] * 20
        await asyncio.gather(*map(increment, "abc" * 10))
        assert await db.mget_nonatomic(list("abc")) == [b"10"] * 3
        assert await kite.held_locks() == []
        assert await kite.clear("hot") == 1

    async def main():
        async with redis.asyncio.RedisCluster(HOST, port) as db, redkite.asyncio.Redkite(db) as kite:
            await scenario(kite, db)

    asyncio.run(main())


def test_a_holder_and_a_waiter_follow_their_lock(connect, six_nodes, threads):
    kite, rival = (connect(six_nodes.cluster.nodes[0].port) for _ in range(2))
    with kite.lock("k", lease=600) as hold:
        waiter = threads.submit(rival.lock("k", lease=600, wait=600).acquire)
        for drill in (
            six_nodes.begin_reshard,
            six_nodes.finish_reshard,
            lambda: six_nodes.fail_over("k"),
            lambda: six_nodes.crash("k"),
        ):
            six_nodes.await_waiter("k")
            drill()
            six_nodes.await_renewal("k")
            assert not hold.lost
            assert not waiter.done()
        assert kite.held_locks() == ["k"]
    assert waiter.result(PATIENCE).token > hold.token
    waiter.result().release()
    six_nodes.restart()


def test_no_update_is_lost_while_locks_move(connect, six_nodes, threads):
    kites = [connect(six_nodes.cluster.nodes[0].port) for _ in range(2)]
    six_nodes.cluster.client().run("SET", "{busy}:anchor", "keeps the slot on the move even while the lock is free")
    tokens, inside, stop = [], threading.Lock(), threading.Event()

    def work(kite):
        while not stop.is_set():
            with kite.lock("{busy}", wait=PATIENCE) as hold:
                assert inside.acquire(blocking=False), "two threads hold the lock"
                tokens.append(hold.token)
                stop.wait(0.002)
                inside.release()

    def await_turns():
        goal = len(tokens) + 8
        wait_until(lambda: len(tokens) >= goal or any(each.done() for each in workers), PATIENCE)

    workers = [threads.submit(work, kite) for kite in kites * 2]
    try:
        for drill in (six_nodes.begin_reshard, six_nodes.finish_reshard) * 2:
            await_turns()
            drill()
        await_turns()
    finally:
        stop.set()
    for worker in workers:
        worker.result()
    assert tokens == sorted(set(tokens))


def test_a_load_that_a_reshard_interrupts_stores_no_old_row(connect, six_nodes):
    kite, client = connect(six_nodes.cluster.nodes[0].port), six_nodes.cluster.client()
    client.run("SET", "{row}:anchor", 1)

    def load_old_row():
        six_nodes.begin_reshard()
        kite.invalidate("{row}")
        return "old"

    assert kite.cached("{{row}}", ttl=600)(load_old_row)() == "old"
    assert kite.cached("{{row}}", ttl=600)(lambda: "new")() == "new"
    six_nodes.finish_reshard()
    assert client.run("GET", "{row}") == b'"new"'


def test_clearing_reaches_a_new_node_and_a_silent_node_holds_up_no_other(connect, start_cluster):
    cluster = start_cluster("--cluster-node-timeout", 600_000, primaries=2)
    first, second = cluster.nodes
    kite = connect(first.port, socket_timeout=600)
    here, there = key_in(share(0, 2)), key_in(share(1, 2))

    newcomer = cluster.add_node()
    cluster.client().run("SET", "row", 1)
    move = slot_of("row"), cluster.owner(slot_of("row")), newcomer
    begin_move(*move)
    move_keys(*move)
    assert kite.clear("row") == 1

    with kite.lock(here, lease=600), kite.lock(there, lease=600):
        os.kill(second.pid, signal.SIGSTOP)
        try:
            ends = set()
            wait_until(lambda: ends.add(first.run("PEXPIRETIME", here)) or len(ends) > 2, PATIENCE, "two renewals")
        finally:
            os.kill(second.pid, signal.SIGCONT)


def test_a_redis_among_the_primaries_gives_a_clear_error(connect, start_cluster, redis_program):
    cluster = start_cluster(primaries=[REDKITE, redis_program])
    with pytest.raises(NotRedkite):
        connect(cluster.nodes[0].port).check()
