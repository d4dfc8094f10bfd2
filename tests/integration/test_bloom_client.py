"""redis-py's Bloom API."""

import pytest
import redis


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def db(server, request):
    with redis.Redis("127.0.0.1", server.port, protocol=request.param) as connection:
        yield connection


def test_redis_pys_bloom_api(db):
    bloom = db.bf()
    assert bloom.create("f", 0.0001, 1000, expansion=4)
    assert bloom.add("f", "a") == 1
    assert bloom.madd("f", "a", "b") == [0, 1]
    assert bloom.insert("f", ["c"], noCreate=True) == [1]
    assert bloom.exists("f", "a") == 1
    assert bloom.mexists("f", "c", "d") == [1, 0]
    assert bloom.card("f") == 3
    assert bloom.insert("fixed", ["a"], capacity=10, error=0.01, noScale=True) == [1]
    info = bloom.info("f")
    if not isinstance(info, dict):
        info = {b"Capacity": info.capacity, b"Expansion rate": info.expansionRate}
    assert (info[b"Capacity"], info[b"Expansion rate"]) == (1000, 4)
