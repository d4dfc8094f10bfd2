"""A case is a sequence of commands on a few connections, made from a seed and shrunk on failure."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

from differential.fuzz.grammar import Command
from differential.fuzz.repeatable import EQUAL_SCORE_KEYS, SCANS, WHOLE_SCAN, is_repeatable, lex_source, may_block
from differential.fuzz.vocabulary import KEY_STEMS, OPENINGS
from differential.script import join_words, split_words

CASE_LENGTH = 600
SHRINK_SECONDS = 30


class Step(NamedTuple):
    connection: str
    args: list[bytes]


Case = list[Step]


@cache
def opening(line: str) -> list[bytes]:
    return list(split_words(line))


def calls(random: Random, commands: list[Command], count: int) -> Iterator[list[bytes]]:
    for command in random.choices(commands, k=count):
        args = command.generate(random)
        if args[0] in SCANS:
            args += WHOLE_SCAN
        elif source := lex_source(args):
            args[source] = [random.choice(EQUAL_SCORE_KEYS)]
        if is_repeatable(args):
            yield args


def transaction(body: list[list[bytes]], end: bytes = b"EXEC") -> list[list[bytes]]:
    return [[b"MULTI"], *body, [end]]


def may_only_lengthen(args: list[bytes]) -> bool:
    """A refused BITFIELD write can still create or lengthen its key, which Redis hides from WATCH."""
    return args[0] == b"BITFIELD" and b"FAIL" in map(bytes.upper, args)


def generate(seed: int, commands: list[Command], openers: set[str]) -> Case:
    """Each case dwells on a few types and leaves some commands out, so that values get to grow."""
    random = Random(seed)
    types = sorted({command.group for command in commands} & KEY_STEMS.keys()) or sorted(KEY_STEMS)
    groups = random.sample(types, min(len(types), random.randint(1, 3)))
    chosen = [
        each
        for each in commands
        if random.random() < (0.8 if each.group in groups else 0.25 * (each.group not in types))
    ]
    watches = any(each.name == "watch" for each in chosen)
    if watches:
        chosen = [each for each in chosen if each.name != "xcfgset"]  # It breaks WATCH only here.
    chosen = chosen or commands

    case = [Step("b", [b"HELLO", b"3"])]
    for line in (line for group in groups for line in OPENINGS[group]):
        if line.split()[0].lower() in openers and random.random() < 0.8:
            case.append(Step("a", opening(line)))
    while len(case) < CASE_LENGTH:
        connection = random.choice("abc")
        burst = []
        for args in calls(random, chosen, random.randint(1, 80)):
            burst += transaction([args]) if may_block(args) else [args]
        if "multi" in openers and random.random() < 0.5:
            burst += transaction(list(calls(random, chosen, 4)), b"EXEC" if random.random() < 0.9 else b"DISCARD")
        case += (Step(connection, args) for args in burst if not (watches and may_only_lengthen(args)))
    return case


def is_safe(case: Case) -> bool:
    in_transaction: dict[str, bool] = {}
    for connection, args in case:
        if args[0] in (b"MULTI", b"EXEC", b"DISCARD"):
            in_transaction[connection] = args == [b"MULTI"]
        elif not is_repeatable(args) or (may_block(args) and not in_transaction.get(connection)):
            return False
    return True


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    """Drops runs of commands, and then runs of words, for as long as the case still fails."""
    deadline = time.monotonic() + SHRINK_SECONDS

    def holds(candidate: Case) -> bool:
        return time.monotonic() < deadline and is_safe(candidate) and fails(candidate)

    def cuts(length: int) -> Iterator[tuple[int, int]]:
        sizes = [length >> shift for shift in range(1, length.bit_length() - 2)] + [3, 2, 1, 1]
        return (
            (start, start + size) for size in sizes for start in reversed(range(0, length, size if size > 3 else 1))
        )

    def drop_steps(case: Case) -> Case:
        for start, end in cuts(len(case)):
            if start < len(case) and holds(candidate := case[:start] + case[end:]):
                case = candidate
        return case

    case = drop_steps(case)
    for at, (connection, args) in enumerate(case):
        for start, end in cuts(len(args)):
            shorter = Step(connection, args[:start] + args[end:])
            if 1 < start < len(args) and holds(candidate := [*case[:at], shorter, *case[at + 1 :]]):
                case, args = candidate, shorter.args
    return drop_steps(case)


def as_script(case: Case) -> str:
    return "\n".join(("" if connection == "a" else f"{connection}> ") + join_words(args) for connection, args in case)
