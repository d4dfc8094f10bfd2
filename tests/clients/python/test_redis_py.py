import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from redis.cache import CacheConfig

from support.wait import wait_until


def concurrently(count, task):
    with ThreadPoolExecutor(16) as threads:
        return list(threads.map(task, range(count)))


def test_handshake_names_the_library_and_protocol(db, protocol):
    info = db.client_info()
    assert (info["lib-name"], info["lib-ver"], int(info["resp"])) == ("redis-py", redis.__version__, protocol)


def test_decodes_each_kind_of_reply(db):
    db.set("binary", b"\0\xff\r\n", ex=60)
    db.hset("hash", mapping={"a": 1})
    db.sadd("set", "a", "b")
    db.zadd("scores", {"a": 1.5, "b": float("inf")})

    assert db.mget("binary", "absent") == [b"\0\xff\r\n", None]
    assert db.hgetall("hash") == {b"a": b"1"}
    assert db.smembers("set") == {b"a", b"b"}
    assert dict(db.zrange("scores", 0, -1, withscores=True)) == {b"a": 1.5, b"b": float("inf")}
    assert db.blpop("absent", timeout=0.01) is None
    assert db.info("keyspace")["db0"]["keys"] == 4
    assert db.config_get("databases") == {"databases": "16"}
    assert db.command()["mset"]["step_count"] == 2
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        db.incr("hash")


def test_scan_finds_what_a_pipeline_wrote(db):
    keys = {b"key:%d" % n for n in range(2000)}
    pipeline = db.pipeline(transaction=False)
    for key in keys:
        pipeline.set(key, "value")
    assert pipeline.execute() == [True] * len(keys)
    assert set(db.scan_iter("key:*")) == keys


def test_watched_transactions_lose_no_update(db):
    def increment(pipeline):
        before = int(pipeline.get("count") or 0)
        pipeline.multi()
        pipeline.set("count", before + 1)

    concurrently(100, lambda _: db.transaction(increment, "count"))
    assert db.get("count") == b"100"


def test_lock_loses_no_update(db):
    def increment(_):
        with db.lock("lock", timeout=60, blocking_timeout=60) as lock:
            assert lock.extend(10)
            db.set("count", int(db.get("count") or 0) + 1)

    concurrently(20, increment)
    assert db.get("count") == b"20"


def test_script_is_sent_again_after_a_flush(db):
    add = db.register_script("return redis.call('INCRBY', KEYS[1], ARGV[1])")
    assert add(["sum"], [2]) == 2
    db.script_flush()
    assert add(["sum"], [3]) == 5


def test_subscriber_hears_a_pattern(db):
    with db.pubsub() as subscriber:
        subscriber.psubscribe("news.*")
        assert subscriber.get_message(timeout=10)["type"] == "psubscribe"
        assert db.publish("news.uk", "rain") == 1
        message = subscriber.get_message(timeout=10)
    assert (message["channel"], message["data"]) == (b"news.uk", b"rain")


def test_abandoned_stream_entry_is_claimed(db):
    db.xgroup_create("log", "readers", mkstream=True)
    entry = db.xadd("log", {"level": "info"})
    db.xreadgroup("readers", "crashed", {"log": ">"})

    assert db.xautoclaim("log", "readers", "heir", min_idle_time=0)[1] == [(entry, {b"level": b"info"})]
    assert db.xpending("log", "readers")["consumers"] == [{"name": b"heir", "pending": 1}]
    assert db.xack("log", "readers", entry) == 1


def test_asyncio_consumers_each_get_one_job(url):
    async def exchange():
        async with redis.asyncio.Redis.from_url(url) as db:
            consumers = asyncio.gather(*(db.blpop("jobs", timeout=10) for _ in range(10)))
            await db.rpush("jobs", *range(10))
            return sorted(int(job) for _, job in await consumers)

    assert asyncio.run(exchange()) == list(range(10))


def test_client_side_cache_is_invalidated(server, client):
    with redis.Redis("127.0.0.1", server.port, cache_config=CacheConfig()) as db:
        client.run("SET", "price", "1")
        assert [db.get("price"), db.get("price")] == [b"1", b"1"]
        assert client.info("stats")["keyspace_hits"] == "1"

        client.run("SET", "price", "2")
        wait_until(lambda: db.get("price") == b"2", what="the invalidation")
