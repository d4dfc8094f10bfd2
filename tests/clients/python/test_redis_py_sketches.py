"""redis-py's APIs for cuckoo filters, count-min sketches, top-k lists and t-digests."""

import pytest

pytestmark = pytest.mark.usefixtures("needs_search")


def test_a_bloom_filter_moves_in_chunks(db):
    bloom = db.bf()
    bloom.madd("f", "a", "b")
    cursor = 0
    while (chunk := db.execute_command("BF.SCANDUMP", "f", cursor))[0]:
        bloom.loadchunk("copy", *chunk)
        cursor = chunk[0]
    assert bloom.mexists("copy", "a", "c") == [1, 0]


def test_cuckoo_filters(db):
    cuckoo = db.cf()
    assert cuckoo.create("f", 1000, expansion=2, bucket_size=4, max_iterations=10)
    assert (cuckoo.add("f", "a"), cuckoo.addnx("f", "a")) == (1, 0)
    assert cuckoo.insert("f", ["a", "b"], nocreate=True) == [1, 1]
    assert cuckoo.insertnx("f", ["b", "c"]) == [0, 1]
    assert cuckoo.count("f", "a") == 2
    assert cuckoo.delete("f", "b") == 1
    assert cuckoo.mexists("f", "a", "b") == [1, 0]
    assert cuckoo.info("f")


def test_count_min_sketches(db):
    sketch = db.cms()
    assert sketch.initbydim("a", 2000, 7)
    assert sketch.initbyprob("b", 0.001, 0.01)
    assert sketch.incrby("a", ["x", "y"], [5, 2]) == [5, 2]
    assert sketch.merge("b", 2, ["a", "a"], ["1", "2"])
    assert sketch.query("b", "x", "z") == [15, 0]
    assert sketch.info("b")


def test_top_k_lists(db):
    top = db.topk()
    assert top.reserve("t", 2, 50, 4, 0.9)
    assert top.add("t", "a", "b", "a") == [None, None, None]
    assert top.incrby("t", ["c"], [5]) in (["b"], [b"b"])
    assert top.query("t", "a", "b") == [1, 0]
    assert top.list("t", withcount=True)[1::2] == [5, 2]
    assert top.info("t")


def test_t_digests(db):
    digest = db.tdigest()
    assert digest.create("d", 200)
    assert digest.add("d", list(range(1, 11)))
    assert digest.merge("e", 1, "d", compression=100, override=True)
    assert (digest.min("e"), digest.max("e"), digest.trimmed_mean("e", 0, 1)) == (1, 10, 5.5)
    assert (digest.quantile("e", 0.5), digest.cdf("e", 5.5)) == ([6], [0.5])
    assert (digest.rank("e", 3), digest.revrank("e", 3)) == ([2], [7])
    assert (digest.byrank("e", 2), digest.byrevrank("e", 2)) == ([3], [8])
    assert digest.reset("d")
    assert digest.info("d")
