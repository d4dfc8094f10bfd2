"""Seeded vectors that are shaped like a model's embeddings, and their true neighbours."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from bench.lab import BenchError, Lab
from support.client import Client
from support.resp import Argument, Error, Reply
from support.server import Server

Vectors = NDArray[np.float32]

CLUSTERS = 100
FREE_DIMENSIONS = 48
NEIGHBOURS = 10
COMMANDS_AT_ONCE = 250


def draw(count: int, dimension: int, seed: int) -> Vectors:
    """Overlapping clusters that vary in a few directions, with a little noise in all the others."""
    shape, points = np.random.default_rng(dimension), np.random.default_rng([dimension, seed])
    centres = shape.standard_normal((CLUSTERS, FREE_DIMENSIONS), np.float32)
    directions = shape.standard_normal((FREE_DIMENSIONS, dimension), np.float32) / FREE_DIMENSIONS**0.5
    free = centres[points.integers(CLUSTERS, size=count)] + points.standard_normal((count, FREE_DIMENSIONS), np.float32)
    vectors: Vectors = free @ directions + 0.1 * points.standard_normal((count, dimension), np.float32)
    return vectors


def stored(count: int, dimension: int) -> Vectors:
    return draw(count, dimension, seed=1)


def queries(count: int, dimension: int) -> Vectors:
    return draw(count, dimension, seed=2)


def nearest_by_cosine(vectors: Vectors, asked: Vectors) -> list[set[int]]:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    parts = (asked[first : first + 100] @ units.T for first in range(0, len(asked), 100))
    return [set(np.argpartition(row, -NEIGHBOURS)[-NEIGHBOURS:].tolist()) for part in parts for row in part]


def field(algorithm: str, dimension: int, metric: str = "COSINE") -> str:
    return f"VECTOR {algorithm} 6 TYPE FLOAT32 DIM {dimension} DISTANCE_METRIC {metric}"


def run_all(client: Client, commands: Iterable[Sequence[Argument]]) -> list[Reply]:
    remaining, replies = iter(commands), list[Reply]()
    while batch := list(islice(remaining, COMMANDS_AT_ONCE)):
        replies += client.pipeline(batch)
    if errors := [reply for reply in replies if isinstance(reply, Error)]:
        raise BenchError(errors[0])
    return replies


def store_hashes(count: int, dimension: int, lab: Lab, server: Server) -> None:
    numbered = enumerate(stored(lab.size(count), dimension))
    hashes = (("HSET", f"doc:{i}", "v", v.tobytes(), "shop", f"s{i % 20}", "price", i % 997) for i, v in numbered)
    run_all(server.client(), hashes)


def store_json(count: int, dimension: int, lab: Lab, server: Server) -> None:
    numbered = enumerate(stored(lab.size(count), dimension))
    run_all(server.client(), (("JSON.SET", f"doc:{i}", "$", json.dumps({"v": v.tolist()})) for i, v in numbered))
