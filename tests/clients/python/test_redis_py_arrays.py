from redis.commands.core import ArrayAggregateOperations, ArrayPredicateCombinator, ArrayPredicateType


def test_elements_are_set_read_and_deleted_by_index(db):
    assert db.arset("a", 0, "kite", 12) == 2
    assert db.armset("a", {1: 1.5, 10**12: "far"}) == 1
    assert (db.arlen("a"), db.arcount("a")) == (10**12 + 1, 3)
    assert db.arget("a", 1) == b"1.5"
    assert db.armget("a", 10**12, 5) == [b"far", None]
    assert db.argetrange("a", 2, 0) == [None, b"1.5", b"kite"]
    assert db.arscan("a", 1, 10**13, limit=5) == [[1, b"1.5"], [10**12, b"far"]]
    assert db.ardel("a", 0, 7) == 1
    assert db.ardelrange("a", (0, 5), (10**12, 10**13)) == 2
    assert not db.exists("a")


def test_logs_and_rings(db):
    assert db.arinsert("log", "a", "b") == 1
    assert db.arseek("log", 9) == 1
    assert db.arnext("log") == 9
    assert db.arring("ring", 3, *"abcde") == 1
    assert db.arlastitems("ring", 2, rev=True) == [b"e", b"d"]
    info = db.arinfo("ring", full=True)
    assert (info["count"], info["next-insert-index"]) == (3, 2)


def test_aggregates_and_searches(db):
    db.arset("a", 0, 1, 2.5, "Red kite", "gull")
    assert db.arop("a", 0, 9, ArrayAggregateOperations.SUM) == b"3.5"
    assert db.arop("a", 0, 9, ArrayAggregateOperations.MATCH, "gull") == 1
    tests = [(ArrayPredicateType.RE, "^red"), (ArrayPredicateType.GLOB, "*e")]
    assert db.argrep("a", 0, 9, tests, ArrayPredicateCombinator.AND, withvalues=True, nocase=True) == [[2, b"Red kite"]]
