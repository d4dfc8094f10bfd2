"""Sends random JSON commands to redkite and the reference, and prints each difference as a short script."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

from differential.fuzz.case import Step, as_script
from differential.fuzz.fuzzer import REPORTS_PER_COMMAND, Failure
from differential.fuzz.json_grammar import KEYS, Grammar
from differential.normalise import same, unordered_pairs
from differential.observer import Observer, describe
from differential.script import join_words
from support.client import Client
from support.resp import Error, Map, Reply
from support.server import REFERENCE, Server

COMMANDS_PER_DOCUMENT = 8
# Beyond their first words, these errors are worded in our own way.
REWORDED = ("Error occurred at position", "value out of range for", "number out of range at")


class Outcome(NamedTuple):
    reply: Reply
    events: list[bytes]
    content: list[Reply]


def normalised(reply: Reply) -> Reply:
    if isinstance(reply, Error):
        return next((Error(start) for start in REWORDED if reply.startswith(start)), reply)
    if not isinstance(reply, list):
        return reply
    inner = type(reply)(map(normalised, reply))
    return unordered_pairs(inner) if isinstance(reply, Map) else inner


def same_but_for_order(ours: Reply, theirs: Reply) -> bool:
    """Redis answers a JSON.GET of several paths in any order."""
    if not (isinstance(ours, bytes) and isinstance(theirs, bytes)) or sorted(ours) != sorted(theirs):
        return False
    plain = [json.loads(text.translate(None, b"_|~")) for text in (ours, theirs)]
    return isinstance(plain[0], dict) and bool(plain[0] == plain[1])


def listed_difference(args: list[bytes], ours: Outcome, theirs: Outcome) -> str | None:
    """Which of those in docs/compatibility.md it is, if any."""
    if args[0] == b"JSON.GET" and len(args) > 3 and same_but_for_order(ours.reply, theirs.reply):
        return "the order of several paths"
    if isinstance(ours.reply, Error) and "too much work" in ours.reply:
        return "the limit on a path's work"
    is_too_wide = theirs.reply == "value out of range for"
    if b"FPHA" in args and (is_too_wide or same(list(ours), list(theirs), tolerance=1e-7)):
        return "FPHA on an array that holds more than numbers"
    if isinstance(theirs.reply, Error) and args[0] in (b"JSON.CLEAR", b"JSON.MERGE") and b".." in args[2]:
        return None if isinstance(ours.reply, Error) else "Redis stumbles over a match inside another"
    if isinstance(theirs.reply, Error) and same(ours.reply, theirs.reply) and same(ours.events, theirs.events):
        return "Redis keeps a part of a refused change"
    return None


class JsonFuzzer:
    """Each command meets freshly stored documents, so one difference does not cause more."""

    def __init__(self, redkite: Observer, reference: Observer) -> None:
        self._observers = (redkite, reference)
        self.listed: Counter[str] = Counter()

    def failures(self, seeds: range) -> Iterator[Failure]:
        with ExitStack() as stack:
            clients = [
                [stack.enter_context(each.server.client(protocol, exact_nulls=True)) for each in self._observers]
                for protocol in (2, 3)
            ]
            for seed in seeds:
                yield from self._try(seed, clients[seed % 2])

    def _try(self, seed: int, clients: list[Client]) -> Iterator[Failure]:
        grammar = Grammar(seed)
        opening = [
            [b"JSON.SET", b"j", b"$", grammar.document().encode()],
            [b"JSON.SET", b"k", b"$", grammar.value(2).encode()],
            [b"PEXPIREAT", b"k", b"4102444800000"],
            [b"SET", b"string", b"1"],
        ]
        for _ in range(COMMANDS_PER_DOCUMENT):
            args = grammar.command()
            ours, theirs = (self._run(*side, opening, args) for side in zip(self._observers, clients, strict=True))
            if same(list(ours), list(theirs)):
                continue
            if listed := listed_difference(args, ours, theirs):
                self.listed[listed] += 1
                continue
            script = as_script([Step("a", each) for each in [*opening, args]])
            difference = f"RESP{2 + seed % 2}\n{describe(list(ours), list(theirs))}"
            yield Failure(seed, args[0].decode().lower(), script, difference)

    @staticmethod
    def _run(observer: Observer, client: Client, opening: list[list[bytes]], args: list[bytes]) -> Outcome:
        client.pipeline([["DEL", *KEYS], *opening])
        observer.events()
        readers = [[name, key] for key in sorted(set(KEYS)) for name in ("JSON.GET", "PEXPIRETIME")]
        try:
            reply, *content = client.pipeline([args, *readers])
        except OSError as error:
            raise AssertionError(f"No answer to {join_words(args)}\n{observer.server.log()[-1500:]}") from error
        return Outcome(normalised(reply), observer.events(), content)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=200_000, help="how many to send")
    parser.add_argument("--seed", type=int, default=1, help="the first document's seed")
    options = parser.parse_args()
    if not REFERENCE:
        parser.error("set REDKITE_REFERENCE to the path of a Redis 8.8 with its JSON module")
    counts: Counter[str] = Counter()
    with Server() as redkite, Server(program=REFERENCE) as reference:
        fuzzer = JsonFuzzer(Observer(redkite), Observer(reference))
        for failure in fuzzer.failures(range(options.seed, options.seed + options.commands // COMMANDS_PER_DOCUMENT)):
            counts[failure.command] += 1
            if counts[failure.command] <= REPORTS_PER_COMMAND:
                print(failure, flush=True)
    print(f"{options.commands:,} commands; listed differences: {dict(fuzzer.listed)}; others: {dict(counts) or 'none'}")
    return 1 if counts else 0


if __name__ == "__main__":
    sys.exit(main())
