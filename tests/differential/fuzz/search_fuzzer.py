"""Sends random queries to redkite and the reference, and prints each difference as a short script."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from differential.fuzz.case import Step, as_script
from differential.fuzz.fuzzer import Failure
from differential.fuzz.search_grammar import DOCUMENT_COUNT, Command, SearchGrammar
from differential.normalise import same
from support.client import Client
from support.resp import Error, as_dict
from support.server import REFERENCE, Server

QUERIES_PER_INDEX = 200
TOLERANCE = 1e-4

Rows = dict[bytes, dict[str, Any]]


def rows_of(reply: Any) -> Rows:
    return {as_dict(row)["id"]: as_dict(row) for row in as_dict(reply)["results"]}


def find_difference(ours: Any, theirs: Any) -> str | None:
    """The first part in which the replies differ."""
    if isinstance(theirs, Error) and "Syntax error" in theirs and not isinstance(ours, Error):
        return "syntax"
    if isinstance(ours, Error) or isinstance(theirs, Error):
        return None if ours == theirs else "error"
    our_rows, their_rows = rows_of(ours), rows_of(theirs)
    if our_rows.keys() != their_rows.keys():
        return "documents"
    for part in ("sortkey", "extra_attributes", "score"):
        if not all(
            same(row.get(part), their_rows[key].get(part), tolerance=TOLERANCE) for key, row in our_rows.items()
        ):
            return part
    ranks = [[row.get("sortkey", row["score"]) for row in rows.values()] for rows in (our_rows, their_rows)]
    return None if same(ranks[0], ranks[1], tolerance=TOLERANCE) else "order"


def listed_difference(part: str, notes: set[str]) -> str | None:
    """Which of those in docs/compatibility.md it is, if any."""
    if part == "syntax":
        return "Redis refuses some queries that its grammar should allow"
    if part != "score":
        return None
    if "changes" in notes:
        return "Redis scores with the counts of deleted documents"
    if "distance" in notes:
        return "the distance between words, in a query that names fields"
    if "weight" in notes:
        return "Redis loses some weights"
    if "expansions" in notes:
        return "which of a prefix's words is scored"
    return None


def failures(seed: int, clients: list[Client], listed: Counter[str]) -> Iterator[Failure]:
    grammar = SearchGrammar(seed)
    history: list[Command] = [["FLUSHALL"], *grammar.definition(), *map(grammar.write, range(DOCUMENT_COUNT))]
    for client in clients:
        client.pipeline(history)
    for number in range(QUERIES_PER_INDEX):
        has_changes = number >= QUERIES_PER_INDEX * 3 // 4
        commands = [grammar.change(), grammar.search()] if has_changes else [grammar.search()]
        history += commands[:-1]
        ours, theirs = (client.pipeline(commands)[-1] for client in clients)
        if (part := find_difference(ours, theirs)) is None:
            continue
        if reason := listed_difference(part, grammar.notes | ({"changes"} if has_changes else set())):
            listed[reason] += 1
            continue
        words = [
            [word.encode() if isinstance(word, str) else word for word in each] for each in [*history, commands[-1]]
        ]
        yield Failure(
            seed, part, as_script([Step("a", each) for each in words]), f"redkite: {ours}\nreference: {theirs}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=100_000, help="how many queries to send")
    parser.add_argument("--seed", type=int, default=1, help="the first index's seed")
    parser.add_argument("--reports", type=int, default=3, help="how many differences of each kind to print")
    options = parser.parse_args()
    if not REFERENCE:
        parser.error("set REDKITE_REFERENCE to the path of a Redis 8.8 with its JSON and search modules")
    counts: Counter[str] = Counter()
    listed: Counter[str] = Counter()
    with Server() as redkite, Server(program=REFERENCE) as reference:
        clients = [redkite.client(3), reference.client(3)]
        for seed in range(options.seed, options.seed + options.commands // QUERIES_PER_INDEX):
            for failure in failures(seed, clients, listed):
                counts[failure.command] += 1
                if counts[failure.command] <= options.reports:
                    print(failure, flush=True)
    print(f"{options.commands:,} queries; listed differences: {dict(listed)}; others: {dict(counts) or 'none'}")
    return 1 if counts else 0


if __name__ == "__main__":
    sys.exit(main())
