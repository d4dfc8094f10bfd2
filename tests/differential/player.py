"""Plays one section of a script on a server or on two, a line at a time, and lists what differs."""

import contextlib
import select
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from differential import notation
from differential.comparisons import normaliser_of, tolerance_of
from differential.normalise import Conversation, cursor_id, same
from differential.observer import Observer, content_differences, describe, drain
from differential.script import Line, Section
from support.client import Client
from support.resp import Error, Reply
from support.search import wait_until_indexed
from support.wait import wait_until

# After these, the reference indexes the existing keys in the background.
STARTS_INDEXING = {b"ft.create", b"ft.alter", b"ft.synupdate"}


class Outcome(NamedTuple):
    reply: Reply
    events: list[bytes]


@dataclass
class Connection:
    client: Client
    conversation: Conversation = field(default_factory=Conversation)
    unanswered: list[Line] = field(default_factory=list)


class Player:
    """One server's side of a section."""

    def __init__(self, observer: Observer, protocol: int) -> None:
        self._observer = observer
        self._protocol = protocol
        self._connections: dict[str, Connection] = {}
        self._old_settings: dict[bytes, bytes] = {}
        self._cursor = 0
        observer.reset()

    def close(self) -> None:
        for name in list(self._connections):
            self._disconnect(name)
        for setting, value in reversed(self._old_settings.items()):
            self._observer.control.run("CONFIG", "SET", setting, value)

    def play(self, line: Line) -> Outcome:
        reply = self._reply_to(line)
        if line.action == "send":
            return Outcome(reply, [])  # It may not have run yet, so its events go with the next line's.
        events = self._observer.events()
        return Outcome(reply, sorted(set(events)) if line.action == "sleep" else events)

    def _reply_to(self, line: Line) -> Reply:
        if line.connection not in self._connections:
            client = self._observer.server.client(self._protocol, exact_nulls=True)
            self._connections[line.connection] = Connection(client)
        try:
            return self._follow(line, self._connections[line.connection])
        except (ConnectionError, TimeoutError) as error:
            self._disconnect(line.connection)
            self._observer.server.assert_running()
            return Error("(no reply)" if isinstance(error, TimeoutError) else "(connection closed)")

    def _follow(self, line: Line, connection: Connection) -> Reply:
        match line.action:
            case "send":
                connection.client.send(*line.args)
            case "block":
                self._block(line, connection)
            case "read":
                return self._read(connection.unanswered.pop() if connection.unanswered else line, connection)
            case "drain":
                return drain(connection.client)
            case "close":
                clients = self._count("connected_clients")
                self._disconnect(line.connection)
                wait_until(lambda: self._count("connected_clients") < clients, what="the connection to close")
            case "sleep":
                self._observer.content()  # Reading every key makes Redis notice those that expired.
            case _:
                self._remember_settings(line.args)
                connection.client.send(*(self._cursor if word == b"{cursor}" else word for word in line.args))
                if line.args[0].lower().endswith(b"subscribe") and not connection.conversation.in_transaction:
                    return drain(connection.client)
                return self._read(line, connection)
        return None

    def _read(self, line: Line, connection: Connection) -> Reply:
        client = connection.client
        reply = client.reply()
        pushes, client.pushes = client.pushes, []
        self._cursor = cursor_id(reply) or self._cursor
        if reply == "OK" and line.args and line.args[0].lower() in STARTS_INDEXING:
            wait_until_indexed(client, line.args[1])
        reply = connection.conversation.normalise(line.args or [b""], reply, normaliser_of(line))
        return [*pushes, reply] if pushes else reply

    def _block(self, line: Line, connection: Connection) -> None:
        blocked = self._count("blocked_clients")
        connection.client.send(*line.args)
        connection.unanswered.append(line)
        wait_until(
            lambda: self._count("blocked_clients") > blocked or select.select([connection.client.socket], [], [], 0)[0],
            what=f"line {line.number} to block",
        )

    def _remember_settings(self, args: tuple[bytes, ...]) -> None:
        if [word.lower() for word in args[:2]] == [b"config", b"set"]:
            for setting in args[2::2]:
                if found := self._observer.control.run("CONFIG", "GET", setting):
                    self._old_settings.setdefault(found[0], found[1])

    def _count(self, name: str) -> int:
        return int(self._observer.control.info("clients")[name])

    def _disconnect(self, name: str) -> None:
        self._connections.pop(name).client.close()


def pause_for(line: Line) -> None:
    if line.action == "sleep":
        time.sleep(int(line.args[0]) / 1000)


def play_alone(section: Section, protocol: int, observer: Observer) -> list[Outcome]:
    outcomes = []
    with contextlib.closing(Player(observer, protocol)) as player:
        for line in section.lines:
            pause_for(line)
            outcomes.append(player.play(line))
    return outcomes


def line_differences(section: Section, line: Line, protocol: int, ours: Outcome, theirs: Outcome) -> Iterator[str]:
    place = f"{section.path.name}:{line.number}: {line.text[:200]}"
    if protocol in line.own_replies:
        theirs = Outcome(notation.read(line.own_replies[protocol]), ours.events)
    if not same(ours.reply, theirs.reply, tolerance_of(line)):
        yield f"{place}\n{describe(ours.reply, theirs.reply)}"
    if ours.events != theirs.events:
        yield f"{place} (events)\n{describe(ours.events, theirs.events)}"


def differences(section: Section, protocol: int, redkite: Observer, redis: Observer) -> list[str]:
    found: list[str] = []
    with (
        contextlib.closing(Player(redkite, protocol)) as our_player,
        contextlib.closing(Player(redis, protocol)) as their_player,
    ):
        for line in section.lines:
            pause_for(line)
            found += line_differences(section, line, protocol, our_player.play(line), their_player.play(line))
        return found + content_differences(redkite.content(), redis.content())
