"""Watches one server from the side: its keyspace events and its content."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from differential.normalise import milliseconds, normaliser_for, same
from support.client import Client
from support.resp import Argument, Error, Reply, as_dict, show, to_bytes
from support.server import REDIS, Server

DATABASES = 16
MARKER = b"end of pending messages"
SETTINGS = {"save": "", "notify-keyspace-events": "EA"}
READERS: dict[str, tuple[str, ...]] = {
    "string": ("GET", "KEY"),
    "list": ("LRANGE", "KEY", "0", "-1"),
    "set": ("SMEMBERS", "KEY"),
    "zset": ("ZRANGE", "KEY", "0", "-1", "WITHSCORES"),
    "hash": ("HGETALL", "KEY"),
    "vectorset": ("VRANGE", "KEY", "-", "+"),
    "stream": ("XINFO", "STREAM", "KEY", "FULL", "COUNT", "0"),
    "array": ("ARSCAN", "KEY", "0", "18446744073709551614"),
}

Content = dict[str, Reply]


def drain(client: Client) -> list[Reply]:
    """Everything that the server has sent so far. PING works on subscribed connections too."""
    client.send("PING", MARKER)
    values = []
    while (value := client.read()) not in (MARKER, [b"pong", MARKER]):
        values.append(value)
    return values


def describe(ours: Reply, theirs: Reply) -> str:
    """Both values, cut down to where they first differ."""
    left, right = show(ours), show(theirs)
    first = next((at for at, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1]), None)
    start = max(0, (min(len(left), len(right)) if first is None else first) - 150)
    cut = "..." if start else ""
    return f"    redkite: {cut}{left[start : start + 400]}\n    redis:   {cut}{right[start : start + 400]}"


def content_differences(ours: Content, theirs: Content) -> list[str]:
    return [
        f"content of {key}\n{describe(ours.get(key), theirs.get(key))}"
        for key in sorted(ours.keys() | theirs.keys())
        if not same(ours.get(key), theirs.get(key))
    ]


class Observer:
    def __init__(self, server: Server, *, events: bool = True) -> None:
        self.server = server
        self._hears_events = events
        self._connect()

    def revive(self) -> None:
        """Starts afresh after a crash or a hang, which the caller reports."""
        with suppress(AssertionError):
            self.server.kill()
        self.server.start()
        self._connect()

    def _connect(self) -> None:
        self.control = self.server.client()
        self._listener = self.server.client()
        for name, value in SETTINGS.items():
            self.control.run("CONFIG", "SET", name, value)
        if self._hears_events:
            self._listener.run("PSUBSCRIBE", "__*@*__:*")

    def reset(self) -> None:
        self.control.pipeline([["FLUSHALL"], ["SCRIPT", "FLUSH"], ["FUNCTION", "FLUSH"]])
        self.events()

    def events(self) -> list[bytes]:
        """The events since the last call, each as its channel and message."""
        return [b" ".join(message[2:]) for message in drain(self._listener)]

    def content(self) -> Content:
        content = {}
        for database in range(DATABASES):
            self.control.run("SELECT", database)
            for key in self._keys():
                content[f"db{database} {show(key)}"] = self._value(key)
        return content

    def _keys(self) -> set[bytes]:
        cursor, keys = b"0", set()
        while True:
            cursor, page = self.control.run("SCAN", cursor, "COUNT", 1000)
            keys.update(page)
            if cursor == b"0":
                return keys

    def _value(self, key: bytes) -> Reply:
        type_name, deadline = self.control.pipeline([["TYPE", key], ["PEXPIRETIME", key]])
        reader = [key if word == "KEY" else to_bytes(word) for word in READERS.get(type_name, ("EXISTS", "KEY"))]
        data = self.control.run(*reader)
        value = [type_name, milliseconds(deadline), normaliser_for(reader)(data)]
        if type_name == "hash" and not isinstance(data, Error):
            fields: Sequence[Argument] = sorted(as_dict(data))
            value.append(milliseconds(self.control.run("HPEXPIRETIME", key, "FIELDS", len(fields), *fields)))
        if type_name == "array":
            value.append(self.control.run("ARNEXT", key))
        return value


@contextmanager
def observed_pair(*, events: bool = True) -> Iterator[tuple[Observer, Observer]]:
    """Starts redkite and Redis. A fast tick makes Redis remove expired data about as promptly as redkite."""
    with Server() as redkite, Server("--hz", 200, program=REDIS) as redis:
        yield Observer(redkite, events=events), Observer(redis, events=events)
