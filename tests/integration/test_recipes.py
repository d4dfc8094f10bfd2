"""The recipes in docs/locks.md and docs/caching.md, run as they are printed, and redis-py's Bloom API."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from support.server import ROOT


def code_blocks(language):
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("locks.md", "caching.md"))
    return re.findall(rf"^```{language}\n(.*?)^```", pages, re.M | re.S)


def recipe(name):
    names = {}
    exec("".join(code_blocks("python")), names)
    return names[name]


lock, get_or_load = recipe("lock"), recipe("get_or_load")


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def db(server, request):
    with redis.Redis("127.0.0.1", server.port, protocol=request.param) as connection:
        yield connection


def crowd(count, task):
    with ThreadPoolExecutor(16) as threads:
        return list(threads.map(lambda _: task(), range(count)))


def test_the_java_recipes_are_those_that_the_client_tests_run():
    sources = "".join(path.read_text() for path in (ROOT / "tests/clients/java/src").rglob("*.java"))
    assert [block in sources for block in code_blocks("java")] == [True] * 3


def test_the_lock_loses_no_update(db):
    tokens = []

    def increment():
        with lock(db, "lock") as token:
            db.set("count", int(db.get("count") or 0) + 1)
            tokens.append(token)

    crowd(200, increment)
    assert db.get("count") == b"200"
    assert tokens == sorted(set(tokens))


def test_the_lock_reports_a_timeout_and_a_loss(db):
    with pytest.raises(RuntimeError, match="lost"), lock(db, "lock"):
        with pytest.raises(TimeoutError), lock(db, "lock", wait_ms=10):
            pass
        db.delete("lock")


def test_the_cache_loads_once(db):
    loads = []

    def load():
        loads.append(1)
        time.sleep(0.05)
        return b"row"

    assert set(crowd(100, lambda: get_or_load(db, "k", load))) == {b"row"}
    assert len(loads) == 1


def test_the_cache_remembers_absence_but_not_failure(db):
    with pytest.raises(ZeroDivisionError):
        get_or_load(db, "k", lambda: 1 / 0)
    assert db.info("locks")["cache_tickets"] == 0
    assert get_or_load(db, "k", lambda: None) is None
    assert get_or_load(db, "k", lambda: b"late") is None


def test_the_cache_keeps_no_row_that_changed_during_its_load(db):
    def load_while_a_writer_invalidates():
        db.delete("k")
        return b"old"

    assert get_or_load(db, "k", load_while_a_writer_invalidates) == b"old"
    assert get_or_load(db, "k", lambda: b"new") == b"new"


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
