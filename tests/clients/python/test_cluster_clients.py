"""redis-py's and valkey-glide's cluster clients, on one node and on six."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import glide_sync as glide
import pytest
import redis
from redis.cluster import LoadBalancingStrategy

from support.wait import wait_until

HOST = "127.0.0.1"
KEYS = [f"key:{number}" for number in range(200)]
PATIENCE = 20


@pytest.fixture(params=["one node", "six nodes"])
def port(request, single_node, six_nodes):
    return single_node if request.param == "one node" else six_nodes.cluster.nodes[0].port


def connect_redis_py(port, **options):
    return redis.RedisCluster(HOST, port, socket_timeout=PATIENCE, **options)


def connect_glide(port, **options):
    patient = glide.AdvancedGlideClusterClientConfiguration(connection_timeout=PATIENCE * 1000)
    return glide.GlideClusterClient.create(
        glide.GlideClusterClientConfiguration(
            [glide.NodeAddress(HOST, port)], request_timeout=PATIENCE * 1000, advanced_config=patient, **options
        )
    )


@pytest.fixture
def db(port, protocol):
    with connect_redis_py(port, protocol=protocol) as client:
        client.flushall()
        yield client


@pytest.fixture
def glider(port, protocol):
    client = connect_glide(port, protocol=glide.ProtocolVersion[f"RESP{protocol}"])
    client.flushall()
    yield client
    client.close()


def test_redis_py_spreads_keys_and_finds_them_again(db):
    pipeline = db.pipeline()
    for key in KEYS:
        pipeline.set(key, key)
    assert pipeline.execute() == [True] * len(KEYS)

    assert db.mget_nonatomic(KEYS) == [key.encode() for key in KEYS]
    assert {key.decode() for key in db.scan_iter("key:*")} == set(KEYS)
    assert sum(db.dbsize(target_nodes=node) for node in db.get_primaries()) == len(KEYS)
    assert db.cluster_countkeysinslot(db.cluster_keyslot("key:1")) >= 1
    assert db.delete(*KEYS) == len(KEYS)


def test_redis_py_runs_transactions_scripts_and_locks_within_a_slot(db):
    with db.pipeline(transaction=True) as pipeline:
        assert pipeline.incrby("{cart}:total", 5).rpush("{cart}:items", "kite").execute() == [5, 1]
    move = db.register_script("return redis.call('LMOVE', KEYS[1], KEYS[2], 'LEFT', 'LEFT')")
    assert move(["{cart}:items", "{cart}:sold"]) == b"kite"
    assert db.blpop("{cart}:sold", timeout=PATIENCE)[1] == b"kite"
    with db.lock("job", timeout=60):
        assert not db.lock("job").acquire(blocking=False)
    with pytest.raises(redis.exceptions.ClusterCrossSlotError):
        db.execute_command("RENAME", "{cart}:total", "elsewhere", target_nodes=db.get_node_from_key("cart"))


def test_redis_py_hears_plain_and_sharded_channels(db):
    plain, sharded = db.pubsub(node=db.get_primaries()[0]), db.pubsub()
    plain.subscribe("news")
    sharded.ssubscribe("orders")
    assert wait_until(plain.get_message)["type"] == "subscribe"
    assert wait_until(sharded.get_sharded_message)["type"] == "ssubscribe"

    db.execute_command("PUBLISH", "news", "rain", target_nodes=db.get_primaries()[-1])
    assert db.spublish("orders", "seven") == 1

    assert wait_until(plain.get_message)["data"] == b"rain"
    assert wait_until(sharded.get_sharded_message)["data"] == b"seven"
    plain.close()
    sharded.close()


def test_redis_py_reads_from_replicas(six_nodes):
    cluster = six_nodes.cluster
    cluster.client().run("SET", "shared", "value")

    def hits_on_replicas():
        replicas = [node for node in cluster.nodes if node.myself().primary_id]
        return sum(int(node.admin.info("stats")["keyspace_hits"]) for node in replicas)

    def is_read_from_a_replica():
        strategy = LoadBalancingStrategy.ROUND_ROBIN_REPLICAS
        with connect_redis_py(cluster.nodes[0].port, load_balancing_strategy=strategy) as db:
            before = hits_on_replicas()
            return db.get("shared") == b"value" and hits_on_replicas() > before

    wait_until(is_read_from_a_replica, longest_pause=0.25)


def test_glide_spreads_keys_and_finds_them_again(glider):
    assert glider.mset({key: key for key in KEYS}) == "OK"
    assert glider.mget(KEYS) == [key.encode() for key in KEYS]
    assert glider.dbsize() == len(KEYS)

    found, cursor = set(), glide.ClusterScanCursor()
    while not cursor.is_finished():
        cursor, page = glider.scan(cursor, match="key:*")
        found.update(page)
    assert found == {key.encode() for key in KEYS}
    assert glider.delete(KEYS) == len(KEYS)


def test_glide_runs_batches_scripts_and_streams(glider):
    transaction = glide.ClusterBatch(is_atomic=True).set("{cart}:total", "5").incr("{cart}:total")
    assert glider.exec(transaction, raise_on_error=True) == ["OK", 6]
    pipeline = glide.ClusterBatch(is_atomic=False).incr("a").incr("b").incr("c")
    assert glider.exec(pipeline, raise_on_error=True) == [1, 1, 1]
    assert glider.invoke_script(glide.Script("return redis.call('GET', KEYS[1])"), keys=["{cart}:total"]) == b"6"

    entry = glider.xadd("events", [("kind", "sale")])
    assert glider.xread({"events": "0"}) == {b"events": {entry: [[b"kind", b"sale"]]}}


def test_glide_hears_plain_and_sharded_channels(port):
    subscriptions = glide.GlideClusterClientConfiguration.PubSubSubscriptions
    modes = glide.GlideClusterClientConfiguration.PubSubChannelModes
    channels = {modes.Exact: {"weather"}, modes.Sharded: {"parcels"}}
    client = connect_glide(port, pubsub_subscriptions=subscriptions(channels, None, None))
    heard = set()

    def hears_both():
        client.publish("rain", "weather")
        client.publish("sent", "parcels", sharded=True)
        while message := client.try_get_pubsub_message():
            heard.add((message.channel, message.message))
        return heard == {(b"weather", b"rain"), (b"parcels", b"sent")}

    try:
        wait_until(hears_both)
    finally:
        client.close()


@pytest.mark.parametrize("connect", [connect_redis_py, connect_glide])
def test_carries_on_through_a_reshard_a_failover_and_a_crash(six_nodes, connect):
    db = connect(six_nodes.cluster.nodes[0].port)
    db.flushall()
    counters = [f"counter:{number}" for number in range(12)]
    rounds = [0]
    stop = threading.Event()

    def count():
        while not stop.wait(0.005):
            assert [db.incr(key) for key in counters] == [rounds[0] + 1] * len(counters)
            rounds[0] += 1

    def has_every_count():
        with suppress(redis.RedisError, redis.exceptions.RedisClusterException, glide.GlideError):
            return [int(db.get(key)) for key in counters] == rounds * len(counters)

    def await_two_rounds():
        goal = rounds[0] + 2
        wait_until(lambda: rounds[0] >= goal or writer.done())

    with ThreadPoolExecutor() as threads:
        writer = threads.submit(count)
        try:
            for drill in (six_nodes.begin_reshard, six_nodes.finish_reshard, lambda: six_nodes.fail_over(counters[0])):
                await_two_rounds()
                drill()
            await_two_rounds()
        finally:
            stop.set()
    writer.result()

    six_nodes.crash(counters[0])
    wait_until(has_every_count, 60, "the client to find the new primary")
    six_nodes.restart()
    db.close()
