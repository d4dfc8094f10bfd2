"""Sends random time series commands to redkite and the reference, and prints each difference as a script.

It leaves out the calls on which docs/compatibility.md says that the two differ.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from random import Random

from differential.fuzz.case import Step, as_script
from differential.fuzz.fuzzer import REPORTS_PER_COMMAND, Failure
from differential.normalise import normaliser_for, same
from differential.observer import describe
from support.resp import Double, Reply, Status
from support.server import REFERENCE, Server

COMMANDS_PER_CASE = 60
REDUCERS = "min max sum avg count range std.p std.s var.p var.s countall"
FILTERS = "k=v k=(v,w) j=1 j!=1 j= j!= j!=(1,2)"


class Grammar:
    """`a` and `b` get any writes. `s` only grows, and is compacted into `d`."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._clock = 100

    def opening(self) -> list[str]:
        options = ("CHUNK_SIZE 48", "ENCODING UNCOMPRESSED", "IGNORE 5 2")
        return [
            "FLUSHALL",
            *(
                f"TS.CREATE {key} {self._some(*options)} DUPLICATE_POLICY {self._policy()} LABELS k {labels}"
                for key, labels in (("a", "v j 1"), ("b", "w j 2"))
            ),
            f"TS.CREATE s {self._some('RETENTION 150')} LABELS k v",
            "TS.CREATE d LABELS k w j 1",
            f"TS.CREATERULE s d AGGREGATION {self._one(REDUCERS + ' first last twa')} 20 {self._one('0 7')}",
        ]

    def command(self) -> str:
        key, any_key = self._one("a b"), self._one("a b s d")
        self._clock += self._random.randrange(1, 9)
        labels = self._random.choice(["", "WITHLABELS", "SELECTED_LABELS j x"])
        selection = f"{labels} FILTER {self._one('k=v k=(v,w)')} {self._some(self._one(FILTERS))}"
        group = self._some(f"GROUPBY {self._one('k j')} REDUCE {self._one(REDUCERS)}")
        commands = {
            f"TS.ADD {key} {self._time()} {self._value()} {self._some('ON_DUPLICATE ' + self._policy())}": 6,
            f"TS.MADD a {self._time()} {self._value()} b {self._time()} {self._value()}": 2,
            f"TS.ADD s {self._clock} {self._value()}": 6,
            f"TS.{self._one('INCRBY DECRBY')} {key} {self._one('1 2.5')} TIMESTAMP {self._clock}": 1,
            f"TS.DEL {key} {self._time()} {self._time()}": 1,
            f"TS.GET {any_key} {self._some('LATEST')}": 1,
            f"TS.{self._one('RANGE REVRANGE')} {any_key} {self._range(3)}": 8,
            f"TS.{self._one('MRANGE MREVRANGE')} {self._range(1)} {selection} {group}": 2,
            f"TS.MGET {self._some('LATEST')} {selection}": 1,
        }
        return self._random.choices(list(commands), list(commands.values()))[0]

    def _range(self, most_aggregators: int) -> str:
        start, end = sorted((self._time(), self._time()))
        last = self._one(f"+ {end}")
        span = f"{self._one(f'- {start}')} {last} {self._some('COUNT 3', 'LATEST' if last == '+' else '')}"
        names = self._random.sample(f"{REDUCERS} first last twa".split(), self._random.randint(1, most_aggregators))
        if "twa" not in names:
            span += " " + self._some("FILTER_BY_VALUE 0 50")
        if self._random.random() < 0.3:
            return span + " " + self._some(f"FILTER_BY_TS {' '.join(str(self._time()) for _ in range(30))}")
        empty = "" if "twa" in names else "EMPTY"
        buckets = f"{self._one('5 20 64')} {self._some('BUCKETTIMESTAMP ' + self._one('+ ~'), empty)}"
        return f"{span} {self._some('ALIGN 3')} AGGREGATION {','.join(names)} {buckets}"

    def _time(self) -> int:
        return self._random.randrange(100, self._clock + 20)

    def _value(self) -> str:
        return self._one(f"1 2 -3 0.25 {self._random.randrange(100)} {self._random.randrange(9999) / 64}")

    def _policy(self) -> str:
        return self._one("BLOCK FIRST LAST MIN MAX SUM")

    def _one(self, words: str) -> str:
        return self._random.choice(words.split())

    def _some(self, *options: str) -> str:
        return " ".join(option for option in options if self._random.random() < 0.3)


def with_doubles(reply: Reply) -> Reply:
    """RESP2 has a sample's value as a status, and the last digits of a variance may differ."""
    if isinstance(reply, list):
        return type(reply)(map(with_doubles, reply))
    return Double(reply.encode()) if isinstance(reply, Status) and reply[-1].isdigit() else reply


def failures(redkite: Server, reference: Server, seeds: range) -> Iterator[Failure]:
    """A case ends at its first difference."""
    clients = {protocol: (redkite.client(protocol), reference.client(protocol)) for protocol in (2, 3)}
    for seed in seeds:
        grammar = Grammar(seed)
        lines = [*grammar.opening(), *(grammar.command() for _ in range(COMMANDS_PER_CASE))]
        commands = [line.encode().split() for line in lines]
        replies = [client.pipeline(commands) for client in clients[2 + seed % 2]]
        for index, (args, *both) in enumerate(zip(commands, *replies, strict=True)):
            ours, theirs = map(with_doubles, map(normaliser_for(args), both))
            if not same(ours, theirs, tolerance=1e-6):
                writes = [each for each in commands[:index] if not each[0].endswith((b"RANGE", b"GET"))]
                script = as_script([Step("a", each) for each in [*writes, args]])
                yield Failure(seed, args[0].decode().lower(), script, describe(ours, theirs))
                break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=60_000, help="how many to send")
    parser.add_argument("--seed", type=int, default=1, help="the first case's seed")
    options = parser.parse_args()
    if not REFERENCE:
        parser.error("set REDKITE_REFERENCE to the path of a Redis 8.8 with its time series module")
    counts: Counter[str] = Counter()
    seeds = range(options.seed, options.seed + options.commands // COMMANDS_PER_CASE)
    with Server() as redkite, Server(program=REFERENCE) as reference:
        for failure in failures(redkite, reference, seeds):
            counts[failure.command] += 1
            if counts[failure.command] <= REPORTS_PER_COMMAND:
                print(failure, flush=True)
    print(f"{options.commands:,} commands; differences: {dict(counts) or 'none'}")
    return 1 if counts else 0


if __name__ == "__main__":
    sys.exit(main())
