"""Files that a released version wrote open whole. Never write them anew: add a folder for each release.

Release 0.1.0 wrote `fixtures/redkite-0.1.0`: every type, small and large, a function library, two locks, a
cached value, a rate limiter and a Bloom filter of each format. Half of the changes are commands in the AOF's
increment. The figures here are what that release answered just before it stopped.
"""

import shutil

import pytest

from support.samples import FAR_FUTURE_MS
from support.server import ROOT

DIGEST = "ccdc7a1579d13fc82a26b6ad2b040b7574301bdf"
FIRST_TOKEN = 1798907242489577
LAST_TOKEN = 1798907243529952


@pytest.fixture(params=[("appendonlydir", "no"), ("dump.rdb", "yes"), ("dump.rdb", "no")], ids=str)
def released(request, start_server, tmp_path):
    left_out, appendonly = request.param
    folder = tmp_path / "data"
    shutil.copytree(ROOT / "tests/fixtures/redkite-0.1.0", folder, ignore=shutil.ignore_patterns(left_out))
    return start_server("--enable-debug-command", "yes", "--appendonly", appendonly, dir=folder)


def test_every_key_is_as_it_was(released):
    client = released.client()
    assert client.run("DEBUG", "DIGEST") == DIGEST
    assert client.run("PEXPIRETIME", "timed") == FAR_FUTURE_MS
    assert client.run("HPEXPIRETIME", "hash:large", "FIELDS", 2, 7, 8) == [FAR_FUTURE_MS, -1]
    assert client.run("XPENDING", "stream", "group") == [2, b"1-3", b"1-4", [[b"reader", b"1"]]]
    # The record itself has long lapsed, but the count of it stays.
    stream = client.run("XINFO", "STREAM", "stream:once")
    assert stream[stream.index(b"iids-added") + 1] == 1
    assert client.run("CACHE.GET", "cached", 1000)[:2] == [b"hit", b"value"]
    assert released.restart().client().run("DEBUG", "DIGEST") == DIGEST


def test_locks_are_still_held_and_tokens_go_on_rising(released):
    client = released.client()
    assert client.run("LOCK.INFO", "lock")[:6] == [b"owner", b"owner", b"token", FIRST_TOKEN, b"holds", 2]
    assert client.run("LOCK.ACQUIRE", "lock:late", "rival", 1000) is None
    assert client.run("LOCK.ACQUIRE", "fresh", "owner", 1000) > LAST_TOKEN


def test_both_formats_of_bloom_filter_answer_and_grow(released):
    client = released.client()
    items = [f"item{number}" for number in range(200)]
    for key in ("bloom:1", "bloom:2"):
        assert client.run("BF.MEXISTS", key, *items[:50]) == [1] * 50
        assert sum(client.run("BF.MEXISTS", key, *items[50:])) < 10
        client.run("BF.MADD", key, *items[50:])
        assert client.run("BF.MEXISTS", key, *items) == [1] * 200


def test_functions_run(released):
    assert released.client().run("FCALL", "one", 0) == 1
