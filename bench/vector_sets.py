"""Vector sets: a row for every command, their memory, and searches at equal recall. Valkey lacks them."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import every_command
from bench.lab import Lab, ask, cpu_seconds
from bench.model import Dataset, Experiment, Load, Measure, Row, Suite
from bench.search import embeddings, recall
from support.resp import Argument
from support.server import Server

ELEMENTS, DIMENSION = 10_000, 128
QUERIES = 500
ATTRIBUTES = r'"{\"year\":19{r+10},\"kind\":\"k{#1}\"}"'


def additions(count: int, dimension: int, options: Sequence[str], sets: int = 1) -> Iterator[list[Argument]]:
    for number, vector in enumerate(embeddings.stored(count, dimension)):
        attributes = json.dumps({"year": 1900 + number % 100, "kind": f"k{number % 7}"})
        yield ["VADD", f"v{number % sets}", "FP32", vector.tobytes(), f"e{number}", "SETATTR", attributes, *options]


def store(count: int, dimension: int, options: Sequence[str], lab: Lab, server: Server) -> None:
    embeddings.run_all(server.client(), additions(lab.size(count), dimension, options))


def one_set(count: int, *options: str) -> Dataset:
    return Dataset([], {"k": count, "r": 90}, then=partial(store, count, DIMENSION, options))


def with_vectors(template: str) -> Load:
    """Each vector has a name of its own."""
    blobs = (f"{{x{vector.tobytes().hex()}}}" for vector in embeddings.queries(QUERIES, DIMENSION))
    units = (template.replace("<vector>", blob).replace("<name>", f"q{at}") for at, blob in enumerate(blobs))
    return Load(dict.fromkeys(units, 1), 5, 10)


# The lines are as in every_command.py.
LINES = f"""
VCARD v0
VDIM v0
VINFO v0
VISMEMBER v0 e{{k}}
VGETATTR v0 e{{k}}
spoils: VSETATTR v0 e{{k}} {ATTRIBUTES}
slow: VEMB v0 e{{k}}
raw= VEMB v0 e{{k}} RAW
slow: VLINKS v0 e{{k}} WITHSCORES
VRANDMEMBER v0
ten= VRANDMEMBER v0 10
VRANGE v0 [e{{k}} + 10
"""
# NOTHREAD spares Redis a thread for each search, and so is its best case.
SEARCH = "VSIM v0 FP32 <vector> WITHSCORES NOTHREAD"


def command_rows() -> Iterator[Row]:
    data = one_set(ELEMENTS)
    yield from every_command.table("q8", LINES, {"10k": data})
    yield Row("q8/vsim/10k", data, with_vectors(SEARCH))
    yield Row("q8/vsim-element/10k", data, Load("VSIM v0 ELE e{k} NOTHREAD", 5, 10))
    yield Row("q8/vsim-truth/10k", data, with_vectors(f"{SEARCH} TRUTH"))
    yield Row("q8/vsim-among-50%/10k", data, with_vectors(f"{SEARCH} FILTER .year<1950"))
    yield Row("q8/vsim-among-5%/10k", data, with_vectors(f"{SEARCH} FILTER .year<1905"))
    yield Row("q8/vsim-among-none/10k", data, with_vectors(f"{SEARCH} FILTER .year<1900"))
    yield Row("q8/vsim/100", one_set(100), with_vectors(SEARCH))
    for name, option in [("q8", "Q8"), ("floats", "NOQUANT"), ("bits", "BIN")]:
        data = one_set(ELEMENTS, option)
        if name != "q8":
            yield Row(f"{name}/vsim/10k", data, with_vectors(SEARCH))
        churn = with_vectors(f"VREM v0 <name> ; VADD v0 FP32 <vector> <name> {option}")
        yield Row(f"{name}/vrem+vadd/10k", data, churn, spoils=True)


COMMANDS = [replace(row, only_peer="redis") for row in command_rows()]


def recall_and_rate(server: Server, dimension: int, width: int, truth: Sequence[set[int]]) -> tuple[float, float]:
    vectors = embeddings.queries(QUERIES, dimension)
    before = cpu_seconds(server.pid)
    replies = embeddings.run_all(
        server.client(), (["VSIM", "v0", "FP32", vector.tobytes(), "EF", width, "NOTHREAD"] for vector in vectors)
    )
    seconds = cpu_seconds(server.pid) - before
    hits = sum(len({int(name[1:]) for name in reply} & true) for reply, true in zip(replies, truth, strict=True))
    return hits / (QUERIES * embeddings.NEIGHBOURS), QUERIES / seconds


def build_and_search(count: int, dimension: int, option: str, share: float, lab: Lab, program: Path) -> list[float]:
    """Recall is against the vectors as they were sent, so quantisation lowers it."""
    truth = embeddings.nearest_by_cosine(
        embeddings.stored(lab.size(count), dimension), embeddings.queries(QUERIES, dimension)
    )
    with lab.server(program) as server:
        empty_bytes, before = server.resident_bytes(), cpu_seconds(server.pid)
        store(count, dimension, [option], lab, server)
        add_rate = lab.size(count) / (cpu_seconds(server.pid) - before)
        time.sleep(0.25)  # Two turns of housekeeping.
        element_bytes = (server.resident_bytes() - empty_bytes) / lab.size(count)
        curve = [recall_and_rate(server, dimension, width, truth) for width in recall.WIDTHS[:9]]
        default_recall, _ = recall_and_rate(server, dimension, 100, truth)
    return [recall.rate_at(share, curve), add_rate, 100 * default_recall, element_bytes]


def at_recall(name: str, count: int, dimension: int, option: str, share: float) -> Experiment:
    measures = [
        Measure(f"vsim at {share:.0%}", "ops/CPU-s", 1.0, lower_is_better=False),
        Measure("vadd", "ops/CPU-s", 1.0, lower_is_better=False),
        Measure("default recall", "%", lower_is_better=False),
        Measure("memory", "B", 1.0),
    ]
    return Experiment(name, partial(build_and_search, count, dimension, option, share), measures, only_peer="redis")


RECALL = [
    at_recall("q8-128/50k", 50_000, 128, "Q8", 0.95),
    at_recall("q8-768/20k", 20_000, 768, "Q8", 0.95),
    at_recall("floats-384/20k", 20_000, 384, "NOQUANT", 0.99),
    at_recall("bits-768/20k", 20_000, 768, "BIN", 0.6),
]


def small_set_bytes(elements: int, lab: Lab, program: Path) -> list[float]:
    sets = lab.size(1000)
    with lab.server(program) as server:
        embeddings.run_all(server.client(), additions(sets * elements, DIMENSION, [], sets))
        full = int(server.client().info("memory")["used_memory"])
        ask(server.client(), "FLUSHALL", "SYNC")
        time.sleep(0.25)
        return [(full - int(server.client().info("memory")["used_memory"])) / sets]


MEMORY = [
    Experiment(f"set-of-{elements}", partial(small_set_bytes, elements), [Measure("", "B")], only_peer="redis")
    for elements in (1, 9, 65)
]

VECTOR_SET_SUITES = [
    Suite("vector-sets", COMMANDS, mean_goal=2.0, row_goal=1.0, seconds=0.1, rounds=3),
    Suite("vector-set-recall", RECALL, mean_goal=2.0),
    Suite("vector-set-memory", MEMORY, row_goal=1.0),
]
