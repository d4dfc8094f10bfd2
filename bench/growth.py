"""Runs a job at a usual size and at ten times that, to see how its cost grows.

Commands are written as in a shell, and parted by a lone `;`. For a job of size n:
    {n}         n
    {i}  {r}    the repetition's number, counting up or scattered; n different ones, all of seven digits
    ( a {i} )   these arguments, n times over
    <<ab>>      this text, n times over
"""

import functools
import random
import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from bench.footprint import MB
from bench.lab import BenchError, Lab, cpu_seconds, seconds_until
from support.client import Client
from support.server import Server

FACTOR = 10
FIRST_NUMBER = 1_000_000
PIECE_BYTES = 1024
LEAST_MEMORY = MB  # Smaller differences are the allocators' rounding.
LAST_WORD = b"that-is-all"
LAST_REQUEST = b"PING " + LAST_WORD + b"\r\n"  # A subscriber may send it too.


class How(Enum):
    ONCE = auto()
    EACH = auto()  # n times.
    EACH_IN_MULTI = auto()
    OFTEN = auto()  # As many times as the usual size, whatever n is.
    IN_PIECES = auto()  # Once, and slowly enough that the server reads each piece alone.
    BY_ANOTHER = auto()  # Once, on a second connection.
    BY_ALL = auto()  # Once on each of n connections.
    ALL_WAIT = auto()  # The same, for a command that blocks.
    ALL_LEAVE = auto()


Step = tuple[How, str]


@dataclass(frozen=True)
class Job:
    """`needs` is how many times more CPU the work should take at ten times the size."""

    name: str
    setup: Sequence[Step]
    work: Sequence[Step]
    needs: int = FACTOR
    size: int = 5000
    settings: Sequence[str] = ()


@functools.cache
def numbers(size: int, scattered: bool) -> list[bytes]:
    ordered = [b"%d" % (FIRST_NUMBER + index) for index in range(size)]
    return random.Random(1).sample(ordered, size) if scattered else ordered


def repeated(template: bytes, size: int, times: int) -> list[bytes]:
    parts = re.split(rb"\{[ir]\}", template)
    return [number.join(parts) for number in numbers(size, b"{r}" in template)[:times]]


def bulk(word: str, size: int) -> bytes:
    text = re.sub("<<(.*?)>>", lambda match: match[1] * size, word.replace("{n}", str(size))).encode()
    holes = text.count(b"{i}") + text.count(b"{r}")
    return b"$%d\r\n%b\r\n" % (len(text) + holes * (len(str(FIRST_NUMBER)) - len("{i}")), text)


def request(command: str, size: int) -> bytes:
    count, body = 0, b""
    for index, part in enumerate(re.split(r" \( (.*?) \)(?= |$)", command)):
        words = shlex.split(part)
        template = b"".join(bulk(word, size) for word in words)
        copies = repeated(template, size, size) if index % 2 else [template]
        count += len(words) * len(copies)
        body += b"".join(copies)
    return b"*%d\r\n%b" % (count, body)


def read_replies(client: Client) -> None:
    """Without parsing them, which would take far longer than the job."""
    seen = bytearray(b"\r\n")
    searched = 0
    while LAST_WORD not in seen[searched:]:
        searched = max(0, len(seen) - len(LAST_WORD))
        if not (piece := client.socket.recv(MB)):
            raise BenchError("the server hung up")
        seen += piece
    if error := re.search(rb"\r\n-([A-Z].*)", seen):
        raise BenchError(error[1].decode())


def converse(clients: Sequence[Client], requests: Sequence[bytes]) -> None:
    for client, data in zip(clients, requests, strict=True):
        client.send_raw(data)
    for client in clients:
        read_replies(client)


class Run:
    """One job on one server."""

    def __init__(self, server: Server, size: int, usual_size: int) -> None:
        self._server, self._size, self._usual_size = server, size, usual_size
        self._main, self._another, self._observer = server.client(), server.client(), server.client()
        self._crowd: list[Client] = []

    def play(self, steps: Sequence[Step]) -> None:
        for how, commands in steps:
            self._play(how, b"".join(request(command, self._size) for command in commands.split(" ; ")))
        self._wait_for("lazyfree_pending_objects", 0)

    def dismiss_crowd(self) -> None:
        while self._crowd:
            self._crowd.pop().close()

    def _play(self, how: How, template: bytes) -> None:
        match how:
            case How.ONCE | How.BY_ANOTHER:
                converse([self._main if how is How.ONCE else self._another], [template + LAST_REQUEST])
            case How.EACH | How.OFTEN:
                copies = repeated(template, self._size, self._size if how is How.EACH else self._usual_size)
                converse([self._main], [b"".join([*copies, LAST_REQUEST])])
            case How.EACH_IN_MULTI:
                copies = repeated(template, self._size, self._size)
                converse([self._main], [b"".join([b"MULTI\r\n", *copies, b"EXEC\r\n", LAST_REQUEST])])
            case How.IN_PIECES:
                for start in range(0, len(template), PIECE_BYTES):
                    self._main.send_raw(template[start : start + PIECE_BYTES])
                    time.sleep(1e-5)
                converse([self._main], [LAST_REQUEST])
            case How.BY_ALL:
                converse(self._all(), repeated(template + LAST_REQUEST, self._size, self._size))
            case How.ALL_WAIT:
                converse(self._all(), repeated(LAST_REQUEST + template, self._size, self._size))
                self._wait_for("blocked_clients", self._size)
            case How.ALL_LEAVE:
                self.dismiss_crowd()
                self._wait_for("connected_clients", 3)

    def _all(self) -> list[Client]:
        while len(self._crowd) < self._size:
            self._crowd.append(Client.connect(("127.0.0.1", self._server.port)))
        return self._crowd

    def _wait_for(self, field: str, value: int) -> None:
        section = "memory" if field.startswith("lazyfree") else "clients"
        seconds_until(lambda: int(self._observer.info(section)[field]) == value, limit=10)


def cost(job: Job, size: int, lab: Lab, program: Path) -> tuple[float, int]:
    """The work's CPU seconds, and the peak of resident memory above an empty server's, data included."""
    with lab.server(program, "--enable-debug-command", "yes", *job.settings) as server:
        run = Run(server, size, job.size)
        empty = server.resident_bytes()
        try:
            run.play(job.setup)
            before = cpu_seconds(server.pid)
            run.play(job.work)
            return cpu_seconds(server.pid) - before, max(LEAST_MEMORY, server.resident_bytes("VmHWM") - empty)
        finally:
            run.dismiss_crowd()


def growth(job: Job, lab: Lab, program: Path) -> list[float]:
    usual, large = cost(job, job.size, lab, program), cost(job, job.size * FACTOR, lab, program)
    return [large[0] / usual[0], large[1] / usual[1]]
