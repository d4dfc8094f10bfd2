"""Plays one section of a script on two servers, a line at a time, and lists what differs."""

import contextlib
import select
import time
from dataclasses import dataclass, field

from differential.normalise import OVERRIDES, Conversation, same
from differential.observer import Observer, content_differences, describe, drain
from differential.script import Line, Section
from support.client import Client
from support.resp import Error, Reply
from support.wait import wait_until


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
        observer.reset()

    def close(self) -> None:
        for name in list(self._connections):
            self._disconnect(name)
        for setting, value in reversed(self._old_settings.items()):
            self._observer.control.run("CONFIG", "SET", setting, value)

    def play(self, line: Line) -> Reply:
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
        match line.directive:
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
            case directive:
                assert not directive or directive in OVERRIDES, f"line {line.number}: unknown @{directive}"
                self._remember_settings(line.args)
                connection.client.send(*line.args)
                if line.args[0].lower().endswith(b"subscribe") and not connection.conversation.in_transaction:
                    return drain(connection.client)
                return self._read(line, connection)
        return None

    def _read(self, line: Line, connection: Connection) -> Reply:
        client = connection.client
        reply = connection.conversation.normalise(line.args or [b""], client.reply(), OVERRIDES.get(line.directive))
        pushes, client.pushes = client.pushes, []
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


def differences(section: Section, protocol: int, redkite: Observer, redis: Observer) -> list[str]:
    found = []
    with (
        contextlib.closing(Player(redkite, protocol)) as our_player,
        contextlib.closing(Player(redis, protocol)) as their_player,
    ):
        for line in section.lines:
            if line.directive == "sleep":
                time.sleep(int(line.args[0]) / 1000)
            place = f"{section.path.name}:{line.number}: {line.text[:200]}"
            ours, theirs = our_player.play(line), their_player.play(line)
            if not same(ours, theirs):
                found.append(f"{place}\n{describe(ours, theirs)}")
            if line.directive == "send":
                continue  # It may not have run yet, so its events are compared with the next line's.
            ours, theirs = redkite.events(), redis.events()
            if line.directive == "sleep":
                ours, theirs = sorted(set(ours)), sorted(set(theirs))
            if ours != theirs:
                found.append(f"{place} (events)\n{describe(ours, theirs)}")
        return found + content_differences(redkite.content(), redis.content())
