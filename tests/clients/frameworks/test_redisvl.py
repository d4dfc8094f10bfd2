import asyncio
import math

import pytest
from redis.commands.search import reducers
from redisvl.index import AsyncSearchIndex, SearchIndex
from redisvl.query import (
    AggregateHybridQuery,
    AggregationQuery,
    CountQuery,
    FilterQuery,
    HybridQuery,
    TextQuery,
    VectorQuery,
    VectorRangeQuery,
)
from redisvl.query.filter import Geo, GeoRadius, Num, Tag, Text
from redisvl.redis.utils import array_to_buffer

COLUMNS = ("name", "note", "kind", "span", "nest", "shape")
BIRDS = [
    ("kite", "A red kite soars over the hills", "raptor", 180, "-3.5,52.3", [1, 0, 0]),
    ("hawk", "The hawk hunts over the hills and hunts in woods", "raptor", 110, "-3.4,52.3", [4, 3, 0]),
    ("gull", "A gull soaring above the harbour", "sea-bird", 140, "1.3,51.1", [0, 1, 0]),
    ("wren", "A wren sings in the hedge", "song bird", 15, "2.3,48.8", [-1, 0, 1]),
]
LIKE_A_KITE = [1, 0, 0]


def schema(storage="hash", algorithm="flat", datatype="float32"):
    vector = {"dims": 3, "distance_metric": "cosine", "algorithm": algorithm, "datatype": datatype}
    return {
        "index": {"name": "birds", "prefix": "bird", "storage_type": storage},
        "fields": [
            {"name": "name", "type": "tag", "attrs": {"sortable": True}},
            {"name": "note", "type": "text"},
            {"name": "kind", "type": "tag", "attrs": {"index_missing": True}},
            {"name": "span", "type": "numeric", "attrs": {"sortable": True}},
            {"name": "nest", "type": "geo"},
            {"name": "shape", "type": "vector", "attrs": vector},
        ],
    }


def records(storage="hash", datatype="float32"):
    rows = [dict(zip(COLUMNS, bird, strict=True)) for bird in BIRDS]
    if storage == "json":
        return rows
    return [row | {"shape": array_to_buffer(row["shape"], datatype)} for row in rows]


def filled_index(url, storage="hash", algorithm="flat", datatype="float32"):
    index = SearchIndex.from_dict(schema(storage, algorithm, datatype), redis_url=url)
    index.create(overwrite=True, drop=True)
    index.load(records(storage, datatype), id_field="name")
    return index


@pytest.fixture(params=[("hash", "flat"), ("json", "hnsw")], ids="-".join)
def index(request, url):
    return filled_index(url, *request.param)


def names(results):
    return [result["name"] for result in results]


def matching(index, condition):
    return names(index.query(FilterQuery(condition, return_fields=["name"], sort_by="name")))


def test_an_index_is_listed_read_back_and_deleted(index, url, client):
    assert index.listall() == ["birds"]
    assert int(index.info()["num_docs"]) == 4
    found = SearchIndex.from_existing("birds", redis_url=url)
    assert (found.prefix, found.storage_type) == (index.prefix, index.storage_type)
    assert found.schema.field_names == list(COLUMNS)
    assert found.schema.fields["shape"].attrs == index.schema.fields["shape"].attrs
    index.delete(drop=True)
    assert not index.exists()
    assert client.run("DBSIZE") == 0


def test_filters(index):
    assert matching(index, Tag("kind") == ["sea-bird", "song bird"]) == ["gull", "wren"]
    assert matching(index, (Tag("kind") != "raptor") & (Num("span") > 15)) == ["gull"]
    assert matching(index, Num("span").between(110, 140) | (Tag("name") == "wren")) == ["gull", "hawk", "wren"]
    assert matching(index, Geo("nest") == GeoRadius(-3.5, 52.3, 10, "km")) == ["hawk", "kite"]
    assert matching(index, Text("note") == "red kite") == ["kite"]
    assert matching(index, Text("note") % "soar") == ["gull", "kite"]
    assert matching(index, Text("note") % "moor*|hedg*") == ["wren"]
    assert matching(index, Text("note") % "*bour") == ["gull"]
    assert matching(index, Text("note") % "%hils%") == ["hawk", "kite"]
    assert index.query(CountQuery(Tag("kind") == "raptor")) == 2


def test_a_missing_field_is_found(index):
    index.load([{"name": "dodo"}], id_field="name")
    assert matching(index, Tag("kind").is_missing()) == ["dodo"]


def test_nearest_neighbours(index):
    results = index.query(VectorQuery(LIKE_A_KITE, "shape", return_fields=["name"]))
    assert names(results) == ["kite", "hawk", "gull", "wren"]
    distances = [float(result["vector_distance"]) for result in results]
    assert distances == pytest.approx([0, 0.2, 1, 1 + math.sqrt(0.5)], abs=1e-5)


@pytest.mark.parametrize("policy", [{}, {"hybrid_policy": "BATCHES", "batch_size": 2}, {"hybrid_policy": "ADHOC_BF"}])
def test_nearest_neighbours_among_those_that_pass_a_filter(index, policy):
    query = VectorQuery(LIKE_A_KITE, "shape", ["name"], Num("span") < 150, num_results=2, **policy)
    assert names(index.query(query)) == ["hawk", "gull"]


def test_vectors_within_a_distance(index):
    query = VectorRangeQuery(LIKE_A_KITE, "shape", ["name"], distance_threshold=0.5)
    assert names(index.query(query)) == ["kite", "hawk"]
    query.set_filter(Num("span") < 150)
    assert names(index.query(query)) == ["hawk"]


@pytest.mark.parametrize("datatype", ["float64", "float16", "bfloat16", "int8"])
def test_other_element_types(url, datatype):
    index = filled_index(url, algorithm="hnsw", datatype=datatype)
    query = VectorQuery(LIKE_A_KITE, "shape", ["name"], dtype=datatype, num_results=3, ef_runtime=20)
    assert names(index.query(query)) == ["kite", "hawk", "gull"]


@pytest.mark.parametrize("scorer", ["BM25STD", "TFIDF"])
def test_text_is_ranked(index, scorer):
    results = index.query(TextQuery("hunts hills", "note", scorer, return_fields=["name"], stopwords=None))
    assert names(results) == ["hawk", "kite"]
    assert results[0]["score"] > results[1]["score"] > 0


def test_aggregation(index):
    query = AggregationQuery("*").group_by(
        "@kind", reducers.count().alias("birds"), reducers.avg("@span").alias("mean")
    )
    query.filter("@mean > 100").sort_by("@mean")
    rows = index.aggregate(query).rows
    assert [row[1::2] for row in rows] == [[b"sea-bird", b"1", b"140"], [b"raptor", b"2", b"145"]]


def test_text_and_vectors_together_through_aggregation(index):
    query = AggregateHybridQuery("hunts", "note", LIKE_A_KITE, "shape", return_fields=["name"], stopwords=None)
    results = index.query(query)
    assert names(results) == ["hawk", "kite", "gull", "wren"]
    assert float(results[1]["hybrid_score"]) == pytest.approx(0.7)


@pytest.mark.parametrize("method", ["RRF", "LINEAR"])
def test_text_and_vectors_together_through_ft_hybrid(index, method):
    options = {"combination_method": method, "yield_combined_score_as": "both", "stopwords": None}
    results = index.query(HybridQuery("hunts hills", "note", [4, 2, 0], "shape", return_fields=["name"], **options))
    assert names(results) == ["hawk", "kite", "gull", "wren"]
    if method == "RRF":
        assert float(results[0]["both"]) == pytest.approx(2 / 61)


def test_pages_and_batches(index):
    pages = index.paginate(FilterQuery(return_fields=["name"], sort_by="span"), page_size=3)
    assert [names(page) for page in pages] == [["wren", "hawk", "gull"], ["kite"]]
    queries = [FilterQuery(Tag("name") == name, return_fields=["name"]) for name in ("gull", "dodo")]
    assert [names(results) for results in index.batch_query(queries)] == [["gull"], []]


def test_bulk_changes_page_with_a_cursor(index):
    index.load([{"name": f"chick{n}", "kind": "chick", "span": n} for n in range(50)], id_field="name")
    index.update_by_filter(Tag("kind") == "chick", {"kind": "fledgling"}, batch_size=7)
    assert index.query(CountQuery(Tag("kind") == "fledgling")) == 50
    index.drop_by_filter(Tag("kind") == "fledgling", batch_size=7)
    assert index.query(CountQuery()) == 4


def test_the_index_follows_its_keys(index):
    index.drop_documents("kite")
    index.expire_keys(index.key("hawk"), 0)
    assert names(index.query(VectorQuery(LIKE_A_KITE, "shape", ["name"]))) == ["gull", "wren"]
    assert index.clear() == 2
    assert index.query(CountQuery()) == 0


def test_asyncio(url):
    async def nearest():
        async with AsyncSearchIndex.from_dict(schema("json"), redis_url=url) as index:
            await index.create()
            await index.load(records("json"), id_field="name")
            assert await index.fetch("wren") == records("json")[3]
            return await index.query(VectorQuery(LIKE_A_KITE, "shape", ["name"], num_results=2))

    assert names(asyncio.run(nearest())) == ["kite", "hawk"]
