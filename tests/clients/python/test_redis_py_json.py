import pytest
import redis

pytestmark = pytest.mark.usefixtures("needs_search")

KITE = {"name": "红鸢", "span": 1.8, "eggs": 3, "rare": False, "foods": ["worms", "mice"], "nest": {"eggs": 2}}


@pytest.fixture
def documents(db):
    assert db.json().set("kite", "$", KITE)
    return db.json()


def test_a_document_is_read_whole_and_by_path(documents):
    assert documents.get("kite") == KITE
    assert documents.get("kite", ".foods[-1]") == "mice"
    assert documents.get("kite", "$..eggs") == [3, 2]
    assert documents.get("kite", "$.name", "$.absent") == {"$.name": ["红鸢"], "$.absent": []}
    assert documents.get("absent") is None


def test_writes_may_be_conditional_merged_or_many(documents):
    assert documents.set("kite", "$.eggs", 9, nx=True) is None
    assert documents.merge("kite", "$", {"nest": None, "eggs": 4})
    assert documents.mset([("gull", "$", {"eggs": 1}), ("kite", "$.name", "kite")])
    assert documents.mget(["kite", "absent", "gull"], "$..eggs") == [[4], None, [1]]


def test_scalars_change_in_place(documents):
    assert documents.numincrby("kite", "$..eggs", 2) == [5, 4]
    assert documents.toggle("kite", "$.rare") == [1]
    assert documents.strappend("kite", "!", "$.name") == [7]
    assert documents.clear("kite", "$.nest") == 1
    assert documents.delete("kite", "$.foods") == 1
    assert documents.get("kite") == {"name": "红鸢!", "span": 1.8, "eggs": 5, "rare": True, "nest": {}}


def test_arrays_and_objects(documents):
    assert documents.arrappend("kite", "$.foods", "fish", 1) == [4]
    assert documents.arrinsert("kite", "$.foods", 0, None) == [5]
    assert documents.arrindex("kite", "$.foods", "fish") == [3]
    assert documents.arrpop("kite", ".foods") == 1
    assert documents.arrtrim("kite", "$.foods", 1, 2) == [2]
    assert documents.arrlen("kite", "$.*") == [None, None, None, None, 2, None]
    assert documents.objlen("kite") == len(KITE)
    assert documents.objkeys("kite", ".nest") == ["eggs"]


def test_a_transaction(documents):
    assert documents.pipeline().set("n", "$", [1]).arrappend("n", "$", 2).get("n").execute() == [True, [2], [1, 2]]


def test_mistakes_raise_errors(db, documents):
    with pytest.raises(redis.ResponseError, match="at the root"):
        documents.set("absent", "$.a", 1)
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        db.get("kite")
