"""Sends random filter and sketch commands to redkite and the reference, and compares replies and stored bytes."""

import argparse
import sys
from collections.abc import Callable, Iterator
from random import Random

from differential.normalise import normaliser_for, same
from differential.observer import describe
from support.client import Client
from support.server import REFERENCE, Server

COMMANDS_PER_SEED = 200
ODD_WORDS = ["0", "-1", "x", "1.5", "70000", "1e999"]


def items(random: Random, most: int = 6) -> str:
    return " ".join("item-of-some-length"[: n % 19] + str(n) for n in random.sample(range(80), random.randint(1, most)))


def counted(random: Random, amounts: list[int]) -> str:
    return " ".join(f"{item} {random.choice(amounts)}" for item in items(random).split())


def bloom(random: Random) -> Iterator[str]:
    rate = random.choice([0.5, 0.1, 0.013, 1e-7])
    yield f"BF.RESERVE a {rate} {random.randint(1, 40)} EXPANSION {random.randint(0, 3)}"
    while True:
        one, many = items(random, 1), items(random)
        yield random.choice(
            [
                *(f"BF.ADD a {one}", f"BF.MADD a {many}", f"BF.EXISTS a {one}", f"BF.MEXISTS b {many}"),
                *(f"BF.INSERT b CAPACITY 3 ERROR {rate} ITEMS {many}", "BF.CARD a", "BF.INFO b"),
                f"BF.SCANDUMP a {random.randint(0, 30)}",
            ]
        )


def cuckoo(random: Random) -> Iterator[str]:
    options = f"BUCKETSIZE {random.randint(1, 4)} MAXITERATIONS {random.randint(1, 9)} EXPANSION {random.randint(0, 2)}"
    yield f"CF.RESERVE a {random.randint(8, 40)} {options}"
    while True:
        one, many = items(random, 1), items(random, 3)
        yield random.choice(
            [
                *(f"CF.ADD a {one}", f"CF.ADDNX a {one}", f"CF.INSERT a ITEMS {many}", f"CF.INSERTNX a ITEMS {many}"),
                *(f"CF.MEXISTS a {many}", f"CF.COUNT a {one}", "CF.INFO a", *[f"CF.DEL a {one}"] * 6),
            ]
        )


def count_min(random: Random) -> Iterator[str]:
    size = f"{random.randint(1, 30)} {random.randint(1, 9)}"
    yield from (f"CMS.INITBYDIM a {size}", f"CMS.INITBYDIM b {size}")
    yield from (f"CMS.INITBYPROB c {random.uniform(0.01, 1)} {random.random() ** 4}", "CMS.INFO c")
    while True:
        key = random.choice("ab")
        yield random.choice(
            [
                *(f"CMS.INCRBY {key} {counted(random, [0, 1, 7, 10**8])}", f"CMS.QUERY {key} {items(random)}"),
                *(f"CMS.MERGE b 2 a {key} WEIGHTS {random.randint(-1, 2)} {random.randint(0, 1)}", f"CMS.INFO {key}"),
            ]
        )


def top_k(random: Random) -> Iterator[str]:
    # With these two decays, chance plays no part.
    yield f"TOPK.RESERVE t {random.randint(1, 12)} {random.randint(5, 90)} 5 {random.choice(['1', '1e-30'])}"
    while True:
        yield random.choice(
            [
                *(f"TOPK.ADD t {items(random)}", f"TOPK.INCRBY t {counted(random, [1, 2, 30])}"),
                *(f"TOPK.QUERY t {items(random)}", f"TOPK.COUNT t {items(random)}", "TOPK.LIST t WITHCOUNT"),
            ]
        )


def t_digest(random: Random) -> Iterator[str]:
    """The questions come last, since in Redis a question changes how later observations are joined."""
    values = [str(random.lognormvariate(0, 2) - 1) for _ in range(random.choice([4, 30, 2000]))]
    for key, half in (("t", values[::2]), ("u", values[1::2])):
        yield f"TDIGEST.CREATE {key} COMPRESSION {random.choice([1, 10, 100])}"
        yield from (f"TDIGEST.ADD {key} {' '.join(half)}", f"TDIGEST.INFO {key}")
    yield from ("TDIGEST.MERGE v 2 t u", "TDIGEST.INFO v")
    while True:
        value, rank = random.choice([random.choice(values), random.uniform(-2, 9)]), random.randint(0, len(values))
        name, argument = random.choice(
            [
                *(("QUANTILE", random.random()), ("TRIMMED_MEAN", f"{random.random()} {random.random()}")),
                *(("CDF", value), ("RANK", value), ("REVRANK", value), ("BYRANK", rank), ("BYREVRANK", rank)),
            ]
        )
        yield f"TDIGEST.{name} {random.choice('tuv')} {argument}"


FAMILIES: list[Callable[[Random], Iterator[str]]] = [bloom, cuckoo, count_min, top_k, t_digest]


def first_difference(seed: int, ours: Client, theirs: Client) -> str | None:
    random = Random(seed)
    lines = FAMILIES[seed % len(FAMILIES)](random)
    commands = [[b"FLUSHALL"], *(next(lines).encode().split() for _ in range(COMMANDS_PER_SEED))]
    for command in commands[10:]:
        # After a bad increment, Redis sends fewer elements than it has announced.
        if len(command) > 2 and command[0] != b"TOPK.INCRBY" and random.random() < 0.03:
            command[random.randrange(2, len(command))] = random.choice(ODD_WORDS).encode()
    replies = [client.pipeline(commands) for client in (ours, theirs)]
    for command, *pair in zip(commands, *replies, strict=True):
        actual, expected = map(normaliser_for(command), pair)
        if not same(actual, expected, 1e-12):
            return f"seed {seed}: {b' '.join(command)[:200]!r}\n{describe(actual, expected)}"
    for key in ("a", "b"):
        if payload := theirs.run("DUMP", key):
            ours.run("RESTORE", "theirs", 0, payload, "REPLACE")
            if ours.run("DUMP", "theirs") != ours.run("DUMP", key):
                return f"seed {seed}: the stored bytes of {key} differ"
    return None


def differences(redkite: Server, reference: Server, seeds: range) -> list[str]:
    clients = [(redkite.client(protocol), reference.client(protocol)) for protocol in (2, 3)]
    return [found for seed in seeds if (found := first_difference(seed, *clients[seed % 2]))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=200_000, help="how many to send")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    if not REFERENCE:
        parser.error("set REDKITE_REFERENCE to the path of a Redis 8.8 with its Bloom module")
    seeds = range(options.seed, options.seed + options.commands // COMMANDS_PER_SEED)
    with Server() as redkite, Server(program=REFERENCE) as reference:
        found = differences(redkite, reference, seeds)
    print(*found[:15], f"{options.commands:,} commands; {len(found)} seeds differ", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
