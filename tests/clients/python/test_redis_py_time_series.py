import pytest


@pytest.fixture
def series(db):
    ts = db.ts()
    assert ts.create("north", retention_msecs=1000, duplicate_policy="sum", labels={"kind": "wind", "side": "n"})
    assert ts.add("south", 10, 4.5, labels={"kind": "wind", "side": "s"}) == 10
    assert ts.madd([("north", 10, 1), ("north", 15, 3), ("north", 20, 8), ("north", 20, 1)]) == [10, 15, 20, 20]
    return ts


def pairs(samples):
    return [tuple(sample) for sample in samples]


def test_samples_are_changed_and_read(series):
    assert series.incrby("north", 2, timestamp=30) == 30
    assert series.decrby("north", 1, timestamp=30) == 30
    assert series.delete("north", 15, 15) == 1
    assert tuple(series.get("north")) == (30, 10)
    assert pairs(series.range("north", "-", "+")) == [(10, 1), (20, 9), (30, 10)]
    assert pairs(series.revrange("north", "-", "+", aggregation_type="max", bucket_size_msec=25)) == [(25, 10), (0, 9)]
    assert pairs(series.read("north", 20, max_count=1)) == [(20, 9)]


def test_a_rule_fills_its_destination(series):
    assert series.create("hourly")
    assert series.createrule("north", "hourly", "avg", 100)
    series.madd([("north", 110, 2), ("north", 120, 4), ("north", 210, 1)])
    assert pairs(series.range("hourly", "-", "+", latest=True)) == [(100, 3), (200, 1)]
    assert series.deleterule("north", "hourly")


def test_series_are_found_by_their_labels(series):
    assert series.alter("south", labels={"kind": "rain"})
    assert list(series.queryindex(["kind=wind"])) == ["north"]
    assert series.querylabels("kind") == {b"wind", b"rain"}
    assert len(series.mget(["kind=(wind,rain)"], with_labels=True)) == 2
    assert len(series.mrange("-", "+", ["kind=(wind,rain)"], groupby="kind", reduce="sum")) == 2
    assert len(series.mrevrange(15, "+", ["kind=(wind,rain)"], exclude_empty=True)) == 1
    assert series.nrange(["north", "south"], 0, 10) == [[10, [1, 4.5]]]
