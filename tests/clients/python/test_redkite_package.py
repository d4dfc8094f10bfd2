"""The package in clients/python. Its logic is shared, so the asyncio tests cover only what differs."""

import asyncio
import multiprocessing
import pickle
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import redis
import redis.asyncio
import redkite.asyncio
from redkite import CacheTimeout, LockLost, LockModeError, LockTimeout, NotRedkite, Redkite

from support.relay import Relay
from support.replication import PROMPT, catch_up, follow
from support.server import REDKITE, ROOT
from support.wait import wait_until

pytestmark = pytest.mark.skipif(not REDKITE.name.startswith("redkite"), reason="needs redkite's own commands")

PATIENCE = 20


@pytest.fixture
def db(server):
    with redis.Redis("127.0.0.1", server.port) as connection:
        yield connection


@pytest.fixture
def kite(db):
    with Redkite(db) as client:
        yield client


@pytest.fixture
def rival(db):
    with Redkite(db) as client:
        yield client


@pytest.fixture
def threads():
    with ThreadPoolExecutor(16) as pool:
        yield pool


def figure(db, name):
    return db.info("locks")[name]


def await_figure(db, name, value):
    wait_until(lambda: figure(db, name) == value, what=f"{name}:{value}")


def kill_connections(client):
    return sum(client.run("CLIENT", "KILL", "TYPE", kind) for kind in ("normal", "pubsub"))


def test_the_readme_runs(server):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "clients/python/README.md").read_text(), re.M | re.S)
    assert len(blocks) == 2
    for block in blocks:
        exec(block, {"PORT": server.port})


def test_getting_started_prints_what_it_shows(server, capsys):
    page = (ROOT / "docs/getting-started.md").read_text()
    code, output = ("".join(re.findall(rf"^```{kind}\n(.*?)^```", page, re.M | re.S)) for kind in ("python", "text"))
    exec(code.replace("port=6379", f"port={server.port}"), {})
    assert capsys.readouterr().out == output


def test_another_server_gives_a_clear_error(start_redis):
    with redis.Redis("127.0.0.1", start_redis().port) as db, Redkite(db) as kite:
        for use in (kite.check, kite.lock("k").acquire, kite.cached("k", 1)(lambda: 1)):
            with pytest.raises(NotRedkite, match="not redkite"):
                use()


def test_mistakes_are_refused_where_they_are_made(kite):
    for mistake in (
        lambda: kite.lock("k", lease=0),
        lambda: kite.multi_lock(),
        lambda: kite.multi_lock(b"a", b"b"),
        lambda: kite.semaphore("k", 0),
        lambda: kite.cached("k", ttl=5, refresh=5),
        lambda: kite.cached("users:{id}", ttl=5)(lambda user_id: None),
    ):
        with pytest.raises(ValueError):
            mistake()


def test_no_update_is_lost_across_killed_connections(kite, rival, client, threads):
    tokens, counter = [], [0]
    done = threading.Event()

    def work(lock):
        while not done.is_set():
            with lock as hold:
                seen = counter[0]
                time.sleep(0.001)
                counter[0] = seen + 1
                tokens.append(hold.token)

    workers = [threads.submit(work, each.lock("k", wait=PATIENCE)) for each in (kite, rival) * 4]
    try:
        killed = 0
        while killed < 100:
            goal = len(tokens) + 3
            wait_until(lambda goal=goal: len(tokens) >= goal)
            killed += kill_connections(client)
    finally:
        done.set()
    for worker in workers:
        worker.result()
    assert counter[0] == len(tokens)
    assert tokens == sorted(set(tokens))


def test_a_lock_outlives_its_lease_and_its_connection(kite, rival, client):
    with kite.lock("k", lease=3) as hold:
        kill_connections(client)
        with pytest.raises(LockTimeout):
            rival.lock("k", wait=3.2).acquire()
        assert not hold.lost
        assert client.info("locks")["lock_waiters"] == "0"
    assert client.run("EXISTS", "k") == 0


def test_a_holder_is_told_when_its_lock_is_deleted(kite, db):
    told = threading.Event()
    with pytest.raises(LockLost), kite.multi_lock("a", "b", on_lost=lambda _: told.set()) as hold:
        db.delete("b")
        assert told.wait(PATIENCE)
        assert hold.lost
    assert db.exists("a") == 0


def test_a_holder_is_told_even_while_the_server_is_silent(server):
    told = threading.Event()
    with Relay(server.port) as relay:
        db = redis.Redis("127.0.0.1", relay.port, socket_timeout=10 * PATIENCE)
        with Redkite(db) as kite:
            hold = kite.lock("k", lease=0.5, on_lost=lambda _: told.set()).acquire()
            relay.partition()
            assert told.wait(PATIENCE)
            with pytest.raises(LockLost):
                hold.check()


def test_a_loss_is_found_at_the_release_but_hides_no_other_error(kite, db):
    with pytest.raises(LockLost), kite.lock("k"):
        db.delete("k")
    with pytest.raises(ZeroDivisionError), kite.lock("k"):
        db.delete("k")
        raise ZeroDivisionError


def test_a_holder_and_a_waiter_come_through_a_sentinel_failover(start_server, redis_program, tmp_path, threads):
    primary, replica = start_server(*PROMPT), start_server(*PROMPT)
    follow(replica.client(), primary.port)
    conf = tmp_path / "sentinel.conf"
    shutil.copy(ROOT / "conf/sentinel.conf", conf)
    conf.write_text(conf.read_text().replace(" 6379 2", f" {primary.port} 1"))
    sentinel = start_server(program=redis_program.with_name("redis-sentinel"), config=conf)
    sentinel.client().run("SENTINEL", "DEBUG", "INFO-PERIOD", 300, "PING-PERIOD", 200)
    finder = redis.Sentinel([("127.0.0.1", sentinel.port)], socket_timeout=5)
    wait_until(lambda: finder.discover_slaves("main"), what="Sentinel to find the replica")

    with Redkite(finder.master_for("main")) as kite, Redkite(finder.master_for("main")) as rival:
        with kite.lock("k", lease=60) as hold:
            waiter = threads.submit(rival.lock("k", lease=60, wait=60).acquire)
            catch_up(primary.client(), replica.client())
            primary.kill()
            # From the start, this haste would take a loaded server for dead.
            sentinel.client().run("SENTINEL", "SET", "main", "down-after-milliseconds", 1000)

            def is_renewed_and_awaited():
                with suppress(ConnectionError), replica.client() as client:
                    info = client.info("locks", "commandstats")
                    return info["lock_waiters"] == "1" and not info.get("cmdstat_lock.extend", "calls=0").startswith(
                        "calls=0"
                    )

            wait_until(is_renewed_and_awaited, 60, "both clients to find the new primary")
            assert not hold.lost
            assert not waiter.done()
        assert waiter.result(PATIENCE).token > hold.token


def test_reentry_is_by_thread(kite, db, threads):
    with kite.multi_lock("a", "b") as outer:
        with kite.lock("a") as inner, kite.read_write_lock("b").read:
            assert inner.token == outer.token
        assert db.exists("a", "b") == 2
        assert isinstance(threads.submit(kite.lock("a", wait=0).acquire).exception(), LockTimeout)
        with pytest.raises(LockTimeout):
            kite.lock("a", wait=0, reentrant=False).acquire()
    assert db.exists("a", "b") == 0


def test_readers_share_and_waiters_are_served_in_order(kite, db, threads):
    lock = kite.read_write_lock("k", wait=PATIENCE)
    order = []

    def visit(side, name):
        with side:
            order.append(name)

    with lock.read:
        threads.submit(visit, lock.read, "beside").result()
        with pytest.raises(LockModeError):
            lock.write.acquire()
        visits = []
        for side, name in ((lock.write, "writer"), (lock.read, "reader"), (lock.write, "last")):
            visits.append(threads.submit(visit, side, name))
            await_figure(db, "lock_waiters", len(visits))
    for each in visits:
        each.result()
    assert order == ["beside", "writer", "reader", "last"]


def test_a_semaphore_has_so_many_permits(kite):
    permits = kite.semaphore("k", 2, wait=0)
    with permits as first, permits as second:
        assert second.token > first.token
        with pytest.raises(LockTimeout):
            permits.acquire()
        with pytest.raises(LockModeError, match="LIMIT 2"):
            kite.semaphore("k", 3).acquire()
    permits.acquire().release()


def test_multi_locks_in_opposite_orders_finish(kite, threads):
    def transfer(keys):
        with kite.multi_lock(*keys, wait=PATIENCE) as hold:
            return hold.token

    assert len(set(threads.map(transfer, ["ab", "ba", "bc", "ca"] * 25))) == 100


def test_a_stuck_lock_names_its_process(kite, db):
    with kite.lock("k"):
        assert (kite.held_locks(), kite.held_locks("other*")) == (["k"], [])
        assert f":{multiprocessing.current_process().pid}:".encode() in db.hget("k", "owner")


def test_nested_locks_and_caches_finish_on_a_pool_of_two(server, protocol, threads):
    pool = redis.BlockingConnectionPool(
        host="127.0.0.1", port=server.port, max_connections=2, protocol=protocol, decode_responses=True
    )
    with Redkite(redis.Redis.from_pool(pool)) as kite:

        @kite.cached("row:{number}", ttl=60, codec=pickle)
        def row(number):
            with kite.lock("inner", wait=PATIENCE):
                return bytes([255, number])

        def visit(number):
            with kite.semaphore("outer", 4, wait=PATIENCE):
                return row(number % 3)

        assert list(threads.map(visit, range(48))) == [bytes([255, number % 3]) for number in range(48)]


def test_forked_processes_share_one_load(kite, db):
    @kite.cached("hot", ttl=60, lease=600)
    def hot():
        db.incr("loads")
        wait_until(lambda: figure(db, "cache_busy_replies") >= 6)
        return "row"

    def child():
        assert hot() == "row"
        with pytest.raises(LockTimeout):
            kite.lock("parent", wait=0).acquire()

    with kite.lock("parent"):
        children = [multiprocessing.get_context("fork").Process(target=child, daemon=True) for _ in range(4)]
        for each in children:
            each.start()
        for each in children:
            each.join(PATIENCE)
    assert [each.exitcode for each in children] == [0] * 4
    assert db.get("loads") == b"1"


def test_a_slow_miss_holds_up_only_its_own_key(kite, db, threads):
    go_on = threading.Event()

    def load(name):
        return go_on.wait(PATIENCE) if name == "slow" else name

    row = kite.cached("row:{name}", ttl=60, lease=60)(load)
    callers = [threads.submit(row, "slow") for _ in range(8)]
    await_figure(db, "cache_tickets", 1)
    assert row(name="quick") == "quick"
    with pytest.raises(CacheTimeout):
        kite.cached("row:{name}", ttl=60, wait=0.05)(load)("slow")
    go_on.set()
    assert [each.result() for each in callers] == [True] * 8
    assert figure(db, "cache_rebuilds") == 2


def test_a_load_that_outlasts_its_lease_is_stored(kite, db):
    @kite.cached("k", ttl=60, lease=0.02)
    def slow():
        time.sleep(0.1)
        return 1

    assert slow() == 1
    assert db.get("k") == b"1"


@pytest.mark.parametrize("how", ["invalidate", "clear", "scan"])
def test_a_row_that_changed_during_its_load_is_not_stored(kite, db, how):
    invalidations = {
        "invalidate": lambda: kite.invalidate("row:1"),
        "clear": lambda: kite.clear("row:"),
        "scan": lambda: [db.unlink(key) for key in db.scan_iter("row:*")],
    }

    @kite.cached("row:1", ttl=60)
    def row():
        invalidations[how]()
        return "old"

    assert row() == "old"
    assert db.exists("row:1") == 0


def test_clearing_spares_a_live_lock(kite, db):
    db.set("shop:1", "row")
    with kite.lock("shop:lock"):
        assert kite.clear("shop:") == 1


def test_a_loader_that_raises_strands_nobody(kite, db, threads):
    loads = []

    @kite.cached("k", ttl=60, lease=10 * PATIENCE, wait=PATIENCE)
    def row():
        loads.append(1)
        if len(loads) == 1:
            wait_until(lambda: figure(db, "cache_busy_replies") >= 3)
            raise ZeroDivisionError
        return "row"

    callers = [threads.submit(row) for _ in range(4)]
    assert sorted(str(each.exception() or each.result()) for each in callers) == ["", "row", "row", "row"]
    assert len(loads) == 2


def test_none_is_cached_briefly_and_ttls_are_jittered(kite, db):
    row = kite.cached("row:{number}", ttl=10_000, none_ttl=100, jitter=50)(lambda number: number or None)
    assert [row(0), row(0)] == [None, None]
    assert figure(db, "cache_rebuilds") == 1
    assert 0 < db.ttl("row:0") <= 150
    ttls = [db.ttl(f"row:{row(number)}") for number in range(1, 40)]
    assert 9_000 < min(ttls) < max(ttls) - 1_000 <= 14_000


def test_an_early_refresh_replaces_the_value_or_keeps_it_on_failure(kite, db):
    divisors = iter([1, 0, 2])
    row = kite.cached("k", ttl=1000, refresh=500)(lambda: 6 // next(divisors))
    assert [row(), row()] == [6, 6]
    db.expire("k", 400)
    assert [row(), row(), row()] == [6, 3, 3]


def run_with_asyncio(url, scenario):
    async def main():
        async with redis.asyncio.Redis.from_url(url) as db, redkite.asyncio.Redkite(db) as kite:
            await asyncio.wait_for(scenario(kite, db), 3 * PATIENCE)

    asyncio.run(main())


async def until_figure(db, name, value):
    while (await db.info("locks"))[name] != value:
        await asyncio.sleep(0.005)


def test_asyncio_tasks_exclude_each_other_and_share_a_load(url):
    async def scenario(kite, db):
        @kite.cached("hot", ttl=60, lease=600)
        async def hot():
            await asyncio.sleep(0.05)
            return await db.incr("loads")

        async def increment():
            async with kite.lock("k"), kite.lock("k"):
                await db.set("count", int(await db.get("count") or 0) + 1)

        assert await asyncio.gather(*(hot() for _ in range(50))) == [1] * 50
        await asyncio.gather(*(increment() for _ in range(50)))
        assert await db.get("count") == b"50"

    run_with_asyncio(url, scenario)


def test_asyncio_cancellation_gives_up_a_place_and_a_ticket(url):
    async def scenario(kite, db):
        is_loading = asyncio.Event()

        @kite.cached("row", ttl=60, lease=600)
        async def row():
            is_loading.set()
            await asyncio.Event().wait()

        async def cancel(job, name, is_under_way):
            task = asyncio.create_task(job)
            await is_under_way
            task.cancel()
            await asyncio.wait([task])
            assert (await db.info("locks"))[name] == 0

        async with kite.lock("k"):
            await cancel(kite.lock("k").acquire(), "lock_waiters", until_figure(db, "lock_waiters", 1))
        await cancel(row(), "cache_tickets", is_loading.wait())

    run_with_asyncio(url, scenario)


def test_asyncio_renews_through_a_killed_connection_and_reports_a_loss(url, client):
    async def scenario(kite, _):
        told = asyncio.Event()
        hold = await kite.lock("k", lease=3, on_lost=lambda _: told.set()).acquire()
        kill_connections(client)
        await asyncio.sleep(3.2)
        hold.check()
        assert client.run("DEL", "k") == 1
        await told.wait()
        with pytest.raises(LockLost):
            await hold.release()

    run_with_asyncio(url, scenario)
