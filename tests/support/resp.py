"""RESP2 and RESP3 values that remember their wire type.

Each compares equal to the plain Python value: a status or error is a `str`, a bulk string is
`bytes`, and every aggregate is a `list`. Errors are returned, never raised.
"""

import enum
from typing import Any

Reply = Any
Argument = bytes | str | int | float


class Status(str):
    pass


class Error(str):
    def __repr__(self) -> str:
        return f"Error({str(self)!r})"


class Verbatim(bytes):
    """Keeps its `txt:` prefix."""


class BigNumber(int):
    pass


class Double(float):
    """Keeps the digits that the server chose."""

    def __init__(self, text: bytes) -> None:
        self.text = text.decode()


class Map(list[Reply]):
    """Keys and values in turn, as RESP2 sends them; see `as_dict`."""


class Set(list[Reply]):
    pass


class Push(list[Reply]):
    pass


class Attribute(list[Reply]):
    pass


class Null(enum.Enum):
    BULK = "$-1"
    ARRAY = "*-1"
    RESP3 = "_"


AGGREGATES: dict[bytes, tuple[type[list[Reply]], int]] = {
    b"*": (list, 1),
    b"~": (Set, 1),
    b">": (Push, 1),
    b"%": (Map, 2),
    b"|": (Attribute, 2),
}


def to_bytes(argument: Argument) -> bytes:
    return argument if isinstance(argument, bytes) else str(argument).encode()


def encode(*arguments: Argument) -> bytes:
    words = [b"$%d\r\n%b\r\n" % (len(word), word) for word in map(to_bytes, arguments)]
    return b"*%d\r\n%b" % (len(words), b"".join(words))


def as_dict(reply: Reply) -> dict[Any, Reply]:
    """A RESP3 map, or its flat RESP2 form."""
    return dict(zip(reply[::2], reply[1::2], strict=True))


def show(reply: Reply) -> str:
    """One line that differs whenever the types or the values do."""
    if isinstance(reply, list):
        prefix = "" if type(reply) is list else type(reply).__name__.lower()
        return f"{prefix}[{', '.join(map(show, reply))}]"
    if isinstance(reply, Null):
        return f"null({reply.value})"
    if isinstance(reply, Double):
        return f"double({reply.text})"
    if isinstance(reply, Status | Error):
        return ("-" if isinstance(reply, Error) else "+") + reply
    if isinstance(reply, Verbatim | BigNumber):
        return f"{type(reply).__name__.lower()}({reply!r})"
    return repr(reply).removeprefix("b")
