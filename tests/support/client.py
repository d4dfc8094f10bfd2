"""A small blocking client that hides nothing: no retries, no decoding, no handshake."""

import socket
from collections.abc import Iterable, Sequence
from typing import Self

from support import resp
from support.resp import Argument, Error, Null, Reply

TIMEOUT_SECONDS = 20.0


class Client:
    """Wraps any connected socket, TLS too. With `exact_nulls`, a null is a `Null` instead of None."""

    def __init__(self, connection: socket.socket, *, exact_nulls: bool = False) -> None:
        self.socket = connection
        self.pushes: list[Reply] = []
        self._exact_nulls = exact_nulls
        self._input = connection.makefile("rb")

    @classmethod
    def connect(cls, address: tuple[str, int] | str, *, exact_nulls: bool = False) -> Self:
        """Takes a host and port, or the path of a Unix socket."""
        if isinstance(address, str):
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(TIMEOUT_SECONDS)
            connection.connect(address)
        else:
            connection = socket.create_connection(address, TIMEOUT_SECONDS)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return cls(connection, exact_nulls=exact_nulls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def run(self, *arguments: Argument) -> Reply:
        self.send(*arguments)
        return self.reply()

    def pipeline(self, commands: Iterable[Sequence[Argument]]) -> list[Reply]:
        """Writes every command, and only then reads."""
        requests = [resp.encode(*command) for command in commands]
        self.send_raw(b"".join(requests))
        return [self.reply() for _ in requests]

    def info(self, *sections: str) -> dict[str, str]:
        lines = self.run("INFO", *sections).removeprefix(b"txt:").decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def send(self, *arguments: Argument) -> None:
        self.send_raw(resp.encode(*arguments))

    def send_raw(self, data: bytes) -> None:
        self.socket.sendall(data)

    def reply(self) -> Reply:
        """The next value that is not a RESP3 push; those go to `pushes`."""
        while isinstance(value := self.read(), resp.Push):
            self.pushes.append(value)
        return value

    def read(self) -> Reply:
        """The next value, push or reply. Raises ConnectionError once the server has hung up."""
        line = self._input.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError(f"the server closed the connection after {line!r}")
        kind, text = line[:1], line[1:-2]
        if kind == b":":
            return int(text)
        if kind == b"_" or (text == b"-1" and kind in b"$*"):
            return Null(line[:-2].decode()) if self._exact_nulls else None
        if kind == b"$":
            return self._read_bulk(int(text))
        if kind in resp.AGGREGATES:
            aggregate, width = resp.AGGREGATES[kind]
            return aggregate([self.read() for _ in range(int(text) * width)])
        match kind:
            case b"-":
                return Error(text.decode(errors="backslashreplace"))
            case b"+":
                return resp.Status(text.decode(errors="backslashreplace"))
            case b",":
                return resp.Double(text)
            case b"#":
                return {b"t": True, b"f": False}[text]
            case b"(":
                return resp.BigNumber(text)
            case b"=":
                return resp.Verbatim(self._read_bulk(int(text)))
        raise ValueError(f"not RESP: {line!r}")

    def read_raw(self, size: int) -> bytes:
        return self._input.read(size)

    def read_available(self) -> bytes:
        """At least one byte."""
        if data := self._input.read1():
            return data
        raise ConnectionError("the server closed the connection")

    def is_closed(self) -> bool:
        """Waits for the next byte, and tells whether the server hung up instead."""
        try:
            return not self._input.peek(1)
        except ConnectionResetError:
            return True

    def _read_bulk(self, size: int) -> bytes:
        data, end = self._input.read(size), self._input.read(2)
        if len(end) < 2:
            raise ConnectionError("the server closed the connection inside a string")
        if end != b"\r\n":
            raise ValueError(f"not RESP: a string ends with {end!r}")
        return data
