import struct

import pytest
import redis
from redis.commands.search import reducers
from redis.commands.search.aggregation import AggregateRequest, Desc
from redis.commands.search.field import GeoField, NumericField, TagField, TextField, VectorField
from redis.commands.search.hybrid_query import HybridQuery, HybridSearchQuery, HybridVsimQuery
from redis.commands.search.index_definition import IndexDefinition, IndexType
from redis.commands.search.query import GeoFilter, NumericFilter, Query
from redis.commands.search.suggestion import Suggestion

from support.search import wait_until_indexed

pytestmark = pytest.mark.usefixtures("needs_search")

BIRDS = {
    "kite": {"note": "A red kite soars over hills", "kind": "raptor", "span": 180, "nest": "-3.5,52.3"},
    "hawk": {"note": "Hunts in hills and hunts in woods", "kind": "raptor", "span": 110, "nest": "-3.4,52.3"},
    "gull": {"note": "Soaring above harbours", "kind": "sea", "span": 140, "nest": "1.3,51.1"},
}


def vector(x):
    return struct.pack("<2f", x, 0)


@pytest.fixture
def index(db):
    index = db.ft("birds")
    shape = VectorField("shape", "HNSW", {"TYPE": "FLOAT32", "DIM": 2, "DISTANCE_METRIC": "L2"})
    index.create_index(
        [TextField("note"), TagField("kind"), NumericField("span", sortable=True), GeoField("nest"), shape]
    )
    for place, (name, fields) in enumerate(BIRDS.items()):
        db.hset(name, mapping=fields | {"shape": vector(place)})
    return index


def ids(result):
    return [document.id for document in result.docs]


def test_queries_are_filtered_sorted_and_paged(index):
    assert ids(index.search(Query("soar").sort_by("span"))) == ["gull", "kite"]
    assert ids(index.search(Query("hills").add_filter(NumericFilter("span", 150, NumericFilter.INF)).dialect(1))) == [
        "kite"
    ]
    assert ids(index.search(Query("*").add_filter(GeoFilter("nest", 1.3, 51, 20)).dialect(1))) == ["gull"]
    assert ids(index.search(Query("red soars").slop(1).in_order().limit_fields("note"))) == ["kite"]
    page = index.search(Query("*").sort_by("span", asc=False).paging(1, 1).return_fields("span"))
    assert (page.total, ids(page), page.docs[0].span) == (3, ["gull"], "140")


def test_scores_and_highlights(index):
    result = index.search(Query("hunts|soars").with_scores().highlight(["note"], ["[", "]"]).return_fields("note"))
    assert result.docs[0].note == "[Hunts] in hills and [hunts] in woods"
    assert result.docs[0].score > result.docs[1].score > 0


def test_nearest_neighbours(index):
    query = Query("(@span:[$least +inf])=>[KNN 2 @shape $v AS d]").sort_by("d").return_fields("d")
    result = index.search(query, {"least": 120, "v": vector(3)})
    assert [(document.id, document.d) for document in result.docs] == [("gull", "1"), ("kite", "9")]


def test_json_documents(db):
    index = db.ft("documents")
    definition = IndexDefinition(prefix=["doc:"], index_type=IndexType.JSON)
    index.create_index([TagField("$.foods[*]", as_name="food")], definition=definition)
    db.json().set("doc:kite", "$", {"foods": ["worms", "mice"], "nest": {"eggs": 2}})
    assert index.search("@food:{mice}").docs[0].json == '{"foods":["worms","mice"],"nest":{"eggs":2}}'
    assert index.search(Query("*").return_field("$.nest.eggs", as_field="eggs")).docs[0].eggs == "2"
    db.json().arrpop("doc:kite", "$.foods")
    assert index.search("@food:{mice}").total == 0


def test_aggregation(index):
    request = AggregateRequest().group_by("@kind", reducers.sum("@span").alias("cm"))
    rows = index.aggregate(request.apply(m="@cm / 100").sort_by(Desc("@m"))).rows
    assert rows == [[b"kind", b"raptor", b"cm", b"290", b"m", b"2.9"], [b"kind", b"sea", b"cm", b"140", b"m", b"1.4"]]


def test_a_cursor(index):
    first = index.aggregate(AggregateRequest().sort_by("@span").cursor(count=2))
    rest = index.aggregate(first.cursor)
    assert first.rows + rest.rows == [[b"span", b"110"], [b"span", b"140"], [b"span", b"180"]]
    assert rest.cursor.cid == 0


@pytest.mark.filterwarnings("ignore:.*experimental")
def test_hybrid_search(index):
    query = HybridQuery(HybridSearchQuery("harbours"), HybridVsimQuery("@shape", "$v"))
    result = index.hybrid_search(query, params_substitution={"v": vector(0)})
    assert [row["__key"] for row in result.results] == [b"gull", b"kite", b"hawk"]


def test_an_index_is_altered_aliased_and_dropped(db, client, index):
    db.hset("kite", "colour", "red")
    index.alter_schema_add([TagField("colour")])
    wait_until_indexed(client, "birds")
    index.aliasadd("current")
    assert ids(db.ft("current").search("@colour:{red}")) == ["kite"]
    assert int(index.info()["num_docs"]) == 3
    index.dropindex(delete_documents=True)
    assert db.dbsize() == 0
    with pytest.raises(redis.ResponseError, match=r"(?i)index not found|unknown index name"):
        index.info()


def test_a_query_is_explained_and_profiled(index):
    assert b"INTERSECT" in index.explain("red @kind:{raptor}")
    result, profile = index.profile(Query("harbours").no_content())
    assert ids(result) == ["gull"]
    assert "Total profile time" in str(profile.info)


def test_synonyms_and_spelling(client, index):
    index.synupdate("ports", False, "harbours", "docks")
    wait_until_indexed(client, "birds")
    assert ids(index.search("docks")) == ["gull"]
    assert index.dict_add("words", "kits") == 1
    [suggestions] = index.spellcheck("kitz", include="words").values()
    assert len(suggestions) == 2


def test_suggestions(index):
    assert index.sugadd("names", Suggestion("kite", 5, "red"), Suggestion("kingfisher", 1)) == 2
    assert [(each.string, each.payload) for each in index.sugget("names", "ki", with_payloads=True)] == [
        ("kite", "red"),
        ("kingfisher", None),
    ]
    assert [each.string for each in index.sugget("names", "kate", fuzzy=True)] == ["kite"]
