"""Sends random commands of vector sets to redkite and Redis, and prints each difference as a short script."""

import argparse
import json
import struct
import sys
from collections.abc import Iterator
from random import Random

from differential.fuzz.case import Step, as_script
from differential.fuzz.fuzzer import Failure
from differential.normalise import normaliser_for, same
from differential.observer import Observer, describe, observed_pair
from support.resp import Argument, Error, Reply, to_bytes

COMMANDS_PER_CASE = 100
NAMES = ["a", "ab", "b", "c", "e1", "e10", "e2", "z", "\xff"]
SCALARS = [0, 1, 5, -2, 2.5, "", "a", "ab", "5"]
OPERATORS = ["and", "or", "&&", "||", "==", "!=", "<", "<=", ">", ">=", "in", "+", "-", "*", "/", "%", "**"]
MISTAKES = ["x", "0", "-1", "", "RAW", "M", "COUNT", "VALUES", "99999999999"]
# Beyond these words, the errors are worded in our own way.
REWORDED = ("ERR wrong number of arguments", "ERR syntax error in FILTER")


class Grammar:
    """It leaves out what docs/compatibility.md lists, and keeps sets so small that Redis's search is exact."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._dimension = self._random.choice([3, 5, 33, 70])
        self._reduce: list[Argument] = self._random.choice([[], [], ["REDUCE", 2]])
        self._settings: list[Argument] = self._random.choice([[], ["Q8"], ["BIN"], ["NOQUANT", "M", 8]])

    def command(self) -> list[bytes]:
        pick, name = self._random.choice, self._random.choice(NAMES)
        ends = ["-", "+", *(bracket + pick(NAMES) for bracket in "[([(")]
        addition = ["VADD", *self._reduce, *self._vector(), name, *self._settings]
        probes: list[list[Argument]] = [["ELE", name], self._vector()]
        search: list[Argument] = ["VSIM", *pick(probes), "COUNT", pick([1, 3, 20])]
        choices: list[list[Argument]] = [
            addition,
            [*addition, "SETATTR", self._attributes()],
            [*addition, "EF", 50, "SETATTR", self._attributes()],
            search,
            [*search, "EPSILON", pick([0.13, 0.41]), "TRUTH"],
            *([*search, "FILTER", self.filter(depth)] for depth in (1, 2, 3)),
            ["VSETATTR", name, pick(["", self._attributes()])],
            [pick(["VREM", "VEMB", "VGETATTR", "VISMEMBER"]), name],
            ["VEMB", name, "RAW"],
            [pick(["VCARD", "VDIM", "VINFO"])],
            ["VRANDMEMBER", self._random.randint(-3, 12)],
            ["VRANGE", pick(ends), pick(ends), self._random.randint(-1, 5)],
        ]
        verb, *rest = pick(choices)
        if rest and self._random.random() < 0.1:
            spoilt = self._random.randrange(len(rest))
            rest[spoilt : spoilt + 1] = [] if rest[spoilt - 1] == "SETATTR" else pick([[], [pick(MISTAKES)]])
        words = [verb, pick(["k"] * 9 + ["other"]), *rest, *(["WITHSCORES"] if verb == "VSIM" else [])]
        return [to_bytes(word) for word in words]

    def filter(self, depth: int) -> str:
        pick = self._random.choice
        if depth == 0:
            return pick([".a", ".b", ".a", ".b", ".c", json.dumps(pick(SCALARS)), json.dumps(self._list())])
        left, right = self.filter(depth - 1), self.filter(self._random.randrange(depth))
        return pick(["{} {} {}", "{} {} {}", "({} {} {})", "(not ({}) {} {})"]).format(left, pick(OPERATORS), right)

    def _list(self) -> list[object]:
        return self._random.sample(SCALARS, self._random.randrange(4))

    def _attributes(self) -> str:
        values = [*SCALARS, True, False, None, self._list(), {}]
        return json.dumps({name: self._random.choice(values) for name in "abc"[: self._random.choice([2, 3])]})

    def _vector(self) -> list[Argument]:
        numbers = [round(self._random.gauss(0, 3), 3) for _ in range(self._dimension)]
        if self._random.random() < 0.5:
            return ["FP32", struct.pack(f"<{len(numbers)}f", *numbers)]
        return ["VALUES", len(numbers), *map(str, numbers)]


def normalised(args: list[bytes], reply: Reply) -> Reply:
    if isinstance(reply, Error):
        return next((Error(start) for start in REWORDED if reply.startswith(start)), reply)
    return normaliser_for(args)(reply)


def failures(redkite: Observer, redis: Observer, seeds: range) -> Iterator[Failure]:
    for seed in seeds:
        grammar = Grammar(seed)
        commands = [[b"FLUSHALL"], *(grammar.command() for _ in range(COMMANDS_PER_CASE))]
        replies = []
        for observer in (redkite, redis):
            with observer.server.client(2 + seed % 2, exact_nulls=True) as client:
                replies.append(client.pipeline(commands))
        for at, args in enumerate(commands):
            ours, theirs = (normalised(args, side[at]) for side in replies)
            # The last bits of a sum of floats depend on the instructions that Redis finds in the processor.
            if not same(ours, theirs, 1e-6 if args[0] == b"VSIM" else 0):
                script = as_script([Step("a", each) for each in commands[: at + 1]])
                yield Failure(seed, args[0].decode().lower(), script, describe(ours, theirs))
                break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=200_000, help="how many to send")
    parser.add_argument("--seed", type=int, default=1, help="the first case's seed")
    options = parser.parse_args()
    with observed_pair(events=False) as pair:
        found = list(failures(*pair, range(options.seed, options.seed + options.commands // COMMANDS_PER_CASE)))
    print(*found, f"{options.commands:,} commands; {len(found)} differences", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
