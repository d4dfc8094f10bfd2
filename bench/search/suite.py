"""The workloads of search, and their targets."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.lab import Lab, is_peer
from bench.model import Dataset, Experiment, Load, Measure, Row, Suite
from bench.scripts import quoted
from bench.search import embeddings, recall
from bench.traffic import fill

# Words come from four vocabularies, of 16, 256, 4,096 and 65,536, so that a few are common and most are rare.
COMMON, USUAL, UNUSUAL, RARE = "so{#1}", "use{#2}", "turn{#3}ing", "name{#4}"
TEXT = " ".join([COMMON, USUAL, UNUSUAL, USUAL, UNUSUAL, RARE] * 5)
DOCUMENTS = 20_000
VECTORS, DIMENSION = 10_000, 128


def slow(units: str | dict[str, int], connections: int = 5, depth: int = 10) -> Load:
    return Load(units, connections, depth)


def indexed(schema: str, *fills: str, count: int = DOCUMENTS, on: str = "HASH") -> Dataset:
    return Dataset([f"FT.CREATE i ON {on} PREFIX 1 doc: SCHEMA {schema}", *fills], {"k": count, "p": 990})


def search(query: str, options: str = "") -> str:
    return f"FT.SEARCH i {quoted(query)} {options} DIALECT 2"


WRITE_TEXT = f'HSET doc:{{k}} body "{TEXT}"'
TEXTS = indexed("body TEXT", WRITE_TEXT)
WRITE_PRODUCT = f'HSET doc:{{k}} title "{USUAL} {UNUSUAL} {RARE}" shop s{{#1}} brand b{{#2}} price {{n}} stock 5'
PRODUCTS = indexed("title TEXT shop TAG SORTABLE brand TAG price NUMERIC SORTABLE", WRITE_PRODUCT)
PRODUCT = f'{{"title":"{USUAL} {UNUSUAL} {RARE}","tags":["s{{#1}}","b{{#2}}"],"price":1{{n}},"note":"{{#200}}"}}'
WRITE_JSON = f"JSON.SET doc:{{k}} $ {quoted(PRODUCT)}"
JSON_PRODUCTS = indexed("$.title AS title TEXT $.tags[*] AS tags TAG $.price AS price NUMERIC", WRITE_JSON, on="JSON")
WORDS = Dataset(["FT.SUGADD words {#8} 1{k}"], {"k": 100_000})


def vector_hashes(algorithm: str, count: int = VECTORS, others: str = "", metric: str = "COSINE") -> Dataset:
    data = indexed(f"v {embeddings.field(algorithm, DIMENSION, metric)} {others}", count=count)
    return replace(data, then=partial(embeddings.store_hashes, count, DIMENSION))


FILTERED = vector_hashes("HNSW", others="shop TAG price NUMERIC")
JSON_VECTORS = replace(
    indexed(f"$.v AS v {embeddings.field('HNSW', DIMENSION)}", on="JSON"),
    then=partial(embeddings.store_json, VECTORS, DIMENSION),
)
QUERY_VECTORS = [f"{{x{vector.tobytes().hex()}}}" for vector in embeddings.queries(500, DIMENSION)]


def by_vector(query: str) -> Load:
    return slow({search(query, f"PARAMS 2 q {vector} SORTBY d RETURN 1 d"): 1 for vector in QUERY_VECTORS})


def nearest(among: str = "*") -> Load:
    return by_vector(f"{among}=>[KNN 10 @v $q AS d]")


HEADLINE = [
    Row("hset-30-words", indexed("body TEXT"), slow(WRITE_TEXT), consumes=True),
    Row("two-words", TEXTS, slow(search(f"{USUAL} {USUAL}"))),
    Row("knn-flat", vector_hashes("FLAT"), nearest()),
    Row("knn-hnsw", vector_hashes("HNSW"), nearest()),
]

OTHERS = [
    Row("common-words", TEXTS, slow(search(f"{COMMON} {COMMON}"))),
    Row("either-word", TEXTS, slow(search(f"{USUAL}|{UNUSUAL}", "NOCONTENT"))),
    Row("phrase", TEXTS, slow(search(f'"{COMMON} {USUAL}"'))),
    Row("prefix", TEXTS, slow(search("name{#3}*"))),
    Row("fuzzy", TEXTS, slow(search(f"%{RARE}%"))),
    Row("spellcheck", TEXTS, slow("FT.SPELLCHECK i nome{#4}")),
    Row("rewrite-30-words", TEXTS, slow(WRITE_TEXT), spoils=True),
    Row("tag", PRODUCTS, slow(search("@brand:{b{#2}}"))),
    Row("tag+range-sorted", PRODUCTS, slow(search("@shop:{s{#1}} @price:[{p}0 +inf]", "SORTBY price DESC"))),
    Row("narrow-range", PRODUCTS, slow(search("@price:[{p+1}0 {p+3}0]"))),
    Row("all-sorted", PRODUCTS, slow(search("*", "SORTBY price"))),
    Row("aggregate", PRODUCTS, slow("FT.AGGREGATE i * GROUPBY 1 @shop REDUCE COUNT 0 REDUCE AVG 1 @price", 2, 2)),
    Row("hset-other-field", PRODUCTS, slow("HSET doc:{k} stock {p}"), spoils=True),
    Row("json-search", JSON_PRODUCTS, slow(search(f"@tags:{{s{{#1}}}} {USUAL}"))),
    Row("json-rewrite", JSON_PRODUCTS, slow(WRITE_JSON), spoils=True),
    Row("json-knn", JSON_VECTORS, nearest()),
    Row("knn-among-5%", FILTERED, nearest("(@shop:{s7})")),
    Row("knn-among-50%", FILTERED, nearest("(@price:[0 498])")),
    Row("vector-range", FILTERED, by_vector("@v:[VECTOR_RANGE 0.35 $q]=>{$YIELD_DISTANCE_AS: d}")),
    Row("replace-vector", FILTERED, slow({f"HSET doc:{{k}} v {vector}": 1 for vector in QUERY_VECTORS}), spoils=True),
    Row("sugget", WORDS, slow("FT.SUGGET words {#2}")),
    Row("sugget-fuzzy", WORDS, slow("FT.SUGGET words {#4} FUZZY")),
    Row("sugadd+sugdel", WORDS, slow("FT.SUGADD words new{k} 1 ; FT.SUGDEL words new{k}")),
]


def footprint(data: Dataset, lab: Lab, program: Path) -> tuple[int, int]:
    with lab.server(program, *([] if is_peer(program) else ["--compression", "no"])) as server:
        fill(lab, server, data)
        time.sleep(0.25)  # Two turns of housekeeping.
        return server.resident_bytes(), int(server.client().info("memory")["used_memory"])


def index_bytes(data: Dataset, lab: Lab, program: Path) -> list[float]:
    """What each document costs beyond its key: resident, and in used_memory."""
    with_index, without = footprint(data, lab, program), footprint(replace(data, fills=data.fills[1:]), lab, program)
    return [(more - less) / lab.size(data.variables["k"]) for more, less in zip(with_index, without, strict=True)]


def memory(name: str, data: Dataset, goal: float | None) -> Experiment:
    return Experiment(name, partial(index_bytes, data), [Measure("resident", "B", goal), Measure("used", "B", goal)])


MEMORY = [
    memory("text", indexed("body TEXT", WRITE_TEXT, count=100_000), 0.7),
    memory("flat", vector_hashes("FLAT", 100_000), 0.8),
    memory("hnsw", vector_hashes("HNSW", 40_000), 0.8),
    memory("tags-and-numbers", replace(PRODUCTS, variables={"k": 100_000}), None),
]

RECALL_MEASURES = [
    *(Measure(f"at {share:.0%}", "ops/CPU-s", 1.5, lower_is_better=False) for share in recall.RECALLS),
    Measure("building", "ops/CPU-s", lower_is_better=False),
    Measure("default recall", "%", lower_is_better=False),
]
RECALL = [Experiment(f"{n // 1000}k", partial(recall.rates, n), RECALL_MEASURES) for n in (20_000, 200_000)]

SEARCH_SUITES = [
    Suite("search", HEADLINE, mean_goal=2.5, row_goal=1.0, seconds=0.3, against_reference=True),
    Suite("search-others", OTHERS, row_goal=1.0, seconds=0.2, rounds=3, against_reference=True),
    Suite("search-memory", MEMORY, against_reference=True),
    Suite("search-recall", RECALL, against_reference=True),
]
