"""Runs cases on redkite and Redis, pipelined, and reduces those that differ."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby

from differential.fuzz.case import Case, as_script, generate, shrink
from differential.fuzz.grammar import load_commands
from differential.normalise import Conversation, same, unordered
from differential.observer import Observer, content_differences, describe
from differential.script import join_words
from support.client import Client
from support.resp import encode

REPLY_SECONDS = 5
REPORTS_PER_COMMAND = 3


@dataclass
class Failure:
    seed: int
    command: str
    script: str
    difference: str

    def __str__(self) -> str:
        return f"== {self.command}, seed {self.seed}\n{self.script}\n# {self.difference}\n"


class Channel:
    """The same connection to both servers."""

    def __init__(self, ours: Client, theirs: Client) -> None:
        self._clients = ours, theirs
        self._our_talk, self._their_talk = Conversation(), Conversation()
        ours.socket.settimeout(REPLY_SECONDS)

    def first_difference(self, burst: list[list[bytes]]) -> str | None:
        request = b"".join([encode(*args) for args in burst])
        for client in self._clients:
            client.send_raw(request)
        their_replies = [self._clients[1].read() for _ in burst]
        for args, theirs in zip(burst, their_replies, strict=True):
            ours = self._clients[0].read()
            if same(ours, theirs) and not self._their_talk.in_transaction and args[0] != b"MULTI":
                continue
            # Places at the same distance come in any order.
            override = unordered if args[0].startswith((b"GEORADIUS", b"GEOSEARCH")) else None
            ours = self._our_talk.normalise(args, ours, override)
            theirs = self._their_talk.normalise(args, theirs, override)
            if not same(ours, theirs):
                return f"reply to {join_words(args)[:300]}\n{describe(ours, theirs)}"
        return None


class Fuzzer:
    def __init__(
        self, redkite: Observer, redis: Observer, only: Collection[str] = (), skip: Collection[str] = ()
    ) -> None:
        """`only` and `skip` hold names of commands or groups."""
        self._observers = [redkite, redis]
        self.commands = [
            command
            for command in load_commands(redkite.control, redis.control)
            if (names := {command.group, command.name, command.name.split("|")[0]}).isdisjoint(skip)
            and not (only and names.isdisjoint(only))
        ]
        self._openers = {row[0].decode() for row in redkite.control.run("COMMAND")} - set(skip)
        self.commands_run = 0

    def run(self, seed: int) -> Failure | None:
        case = generate(seed, self.commands, self._openers)
        self.commands_run += len(case)
        if not (difference := self._difference(case)):
            return None
        if not self._difference(case):
            return Failure(seed, "(did not repeat)", "", difference)
        case = shrink(case, lambda candidate: self._difference(candidate) is not None)
        blamed = next((args for _, args in reversed(case) if args[0] != b"EXEC"), [b"EXEC"])
        return Failure(seed, blamed[0].decode().lower(), as_script(case), self._difference(case) or difference)

    def _difference(self, case: Case) -> str | None:
        try:
            return self._compare(case)
        except (OSError, ValueError) as error:
            logs = [observer.server.log()[-1500:] for observer in self._observers]
            culprit = "Redis" if "REDIS BUG REPORT" in logs[1] else "redkite"
            for observer in self._observers:
                observer.revive()
            return f"{culprit} stopped answering: {error!r}\n{logs[culprit == 'Redis']}"

    def _compare(self, case: Case) -> str | None:
        redkite, redis = self._observers
        redkite.reset()
        redis.reset()
        with ExitStack() as stack:
            channels: dict[str, Channel] = {}
            for name, steps in groupby(case, key=lambda step: step.connection):
                if name not in channels:
                    clients = (stack.enter_context(each.server.client(exact_nulls=True)) for each in self._observers)
                    channels[name] = Channel(*clients)
                if difference := channels[name].first_difference([step.args for step in steps]):
                    return difference
        if (ours := redkite.events()) != (theirs := redis.events()):
            return f"events\n{describe(ours, theirs)}"
        return next(iter(content_differences(redkite.content(), redis.content())), None)
