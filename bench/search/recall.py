"""How fast a graph finds the ten nearest vectors, when it is made to find the same share of them."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from bench.lab import BenchError, Lab, ask, cpu_seconds
from bench.search import embeddings
from support.server import Server

DIMENSION = 384
QUERIES = 2000
RECALLS = (0.95, 0.99)
WIDTHS = (10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 448, 640)
PASSES = 3


@cache
def true_neighbours(count: int) -> list[set[int]]:
    return embeddings.nearest_by_cosine(embeddings.stored(count, DIMENSION), embeddings.queries(QUERIES, DIMENSION))


def recall_and_rate(server: Server, width: int, truth: Sequence[set[int]]) -> tuple[float, float]:
    query = f"*=>[KNN {embeddings.NEIGHBOURS} @v $q EF_RUNTIME {width} AS d]"
    commands = [
        ("FT.SEARCH", "i", query, "PARAMS", 2, "q", vector.tobytes(), "SORTBY", "d", "RETURN", 1, "d", "DIALECT", 2)
        for vector in embeddings.queries(QUERIES, DIMENSION)
    ]
    seconds = []
    with server.client() as client:
        for _ in range(PASSES):
            before = cpu_seconds(server.pid)
            replies = embeddings.run_all(client, commands)
            seconds.append(cpu_seconds(server.pid) - before)
    found = [{int(key.removeprefix(b"doc:")) for key in reply[1::2]} for reply in replies]
    hits = sum(len(ours & true) for ours, true in zip(found, truth, strict=True))
    return hits / (QUERIES * embeddings.NEIGHBOURS), QUERIES / sorted(seconds)[PASSES // 2]


def rate_at(recall: float, curve: Sequence[tuple[float, float]]) -> float:
    """Between the two widths on either side of that recall, or at the narrowest if that is already enough."""
    if curve[0][0] >= recall:
        return curve[0][1]
    for (low, fast), (high, slow) in pairwise(curve):
        if high >= recall:
            return fast * math.pow(slow / fast, (recall - low) / (high - low))
    raise BenchError(f"the best recall was {curve[-1][0]:.3f}")


def rates(count: int, lab: Lab, program: Path) -> list[float]:
    """Queries per CPU-second at each of RECALLS; vectors added per CPU-second; and recall at the default width."""
    truth = true_neighbours(lab.size(count))
    with lab.server(program) as server:
        ask(server.client(), *f"FT.CREATE i SCHEMA v {embeddings.field('HNSW', DIMENSION)}".split())
        before = cpu_seconds(server.pid)
        embeddings.store_hashes(count, DIMENSION, lab, server)
        add_rate = lab.size(count) / (cpu_seconds(server.pid) - before)
        curve = []
        for width in WIDTHS:
            curve.append(recall_and_rate(server, width, truth))
            if curve[-1][0] >= max(RECALLS):
                break
    return [*(rate_at(recall, curve) for recall in RECALLS), add_rate, 100 * curve[0][0]]
