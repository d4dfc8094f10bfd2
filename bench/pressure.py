"""What a server costs when it is pushed: its longest pauses, its resident memory and its work on expiry."""

import itertools
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.footprint import MB
from bench.growth import LAST_REQUEST, converse
from bench.lab import BenchError, Lab, ask, cpu_seconds, is_peer, seconds_until
from bench.model import Dataset, Experiment, Measure, Row, Suite
from bench.traffic import fill
from support import resp
from support.client import Client
from support.resp import Argument
from support.server import Server

Command = Sequence[Argument]
SETTLING_SECONDS = 0.3  # Three ticks.


class Noise:
    """Bytes that nothing can compress, the same in every run."""

    def __init__(self) -> None:
        self.random = random.Random(1)

    def __call__(self, size: int, up_to: int | None = None) -> bytes:
        return self.random.randbytes(size if up_to is None else self.random.randrange(size, up_to))


def send_all(client: Client, commands: Iterable[Command], *, forgive_errors: bool = False) -> None:
    """A few kilobytes at a time, so that the server's buffers stay out of the figures."""
    batch = bytearray()

    def flush() -> None:
        quiet = b"CLIENT REPLY OFF\r\n%bCLIENT REPLY ON\r\n" % bytes(batch) if forgive_errors else bytes(batch)
        converse([client], [quiet + LAST_REQUEST])
        batch.clear()

    for command in commands:
        batch += resp.encode(*command)
        if len(batch) >= 32 * 1024:
            flush()
    flush()


def small_keys(count: int) -> Dataset:
    return Dataset(["SET key:{k:8} {k}"], {"k": count}, order="sorted")


# Pauses.


def loop_seconds(server: Server) -> float:
    """The CPU time of the thread that runs commands. While it runs, Linux adds to this only every few ms."""
    return int(Path(f"/proc/{server.pid}/schedstat").read_text().split()[0]) / 1e9


def longest_pause(server: Server, start: Command, question: Command, is_over: Callable[[], bool]) -> list[float]:
    """Sends `start`, and asks `question` on another connection until it is over.

    Gives the most CPU time, in ms, that the loop spent between a question and its answer.
    """
    starter, asker = server.client(), server.client()
    longest = 0.0

    def ask_once(*, first: bool = False) -> bool:
        nonlocal longest
        before = loop_seconds(server)
        if first:
            ask(starter, *start)
        ask(asker, *question)
        longest = max(longest, loop_seconds(server) - before)
        return is_over()

    ask_once(first=True)
    seconds_until(ask_once, pause=0)
    return [longest * 1000]


def after(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def huge_write(lab: Lab, program: Path) -> list[float]:
    with lab.server(program, "--maxmemory-policy", "allkeys-lru") as server:
        fill(lab, server, small_keys(4_000_000))
        client = server.client()
        ask(client, "CONFIG", "SET", "maxmemory", client.info("memory")["used_memory"])
        return longest_pause(server, ("SETRANGE", "huge", lab.size(64 * MB), "x"), ("PING",), after(3))


def fields_due_together(question: Command, lab: Lab, program: Path) -> list[float]:
    count = lab.size(2_000_000)
    with lab.server(program) as server:
        client = server.client()
        ask(client, "HSET", "hash", "lasting", 1)
        names = [range(first, first + 100) for first in range(0, count, 100)]
        began = time.time()
        send_all(client, (("HSET", "hash", *(word for n in some for word in (f"f{n}", n))) for some in names))
        due = time.time() + 2 * (time.time() - began) + 0.5
        send_all(
            client,
            (("HPEXPIREAT", "hash", int(due * 1000), "FIELDS", 100, *(f"f{n}" for n in some)) for some in names),
        )
        if time.time() > due - 0.1:
            raise BenchError("the fields were not all in place before they fell due")
        time.sleep(due - 0.1 - time.time())
        return longest_pause(server, ("PING",), question, after(1.5))


def freeing(members: int, member_bytes: int, lab: Lab, program: Path) -> list[float]:
    """UNLINK of one hash."""
    with lab.server(program) as server:
        value = Noise()(member_bytes)
        send_all(server.client(), (("HSET", "hash", n, value) for n in range(max(100, round(members * lab.scale)))))
        return longest_pause(server, ("UNLINK", "hash"), ("PING",), after(1))


def huge_write_after_flush(lab: Lab, program: Path) -> list[float]:
    with lab.server(program) as server:
        fill(lab, server, small_keys(4_000_000))
        script = f"redis.call('FLUSHALL', 'ASYNC') redis.call('SETRANGE', 'huge', {lab.size(64 * MB)}, 'x')"
        return longest_pause(server, ("EVAL", script, 0), ("PING",), after(1))


# Resident memory. Each maker gives the commands that put these members under a key.


def numbered(members: Sequence[bytes]) -> list[Argument]:
    return [word for number, member in enumerate(members) for word in (b"%d" % number, member)]


Maker = Callable[[str, Sequence[bytes]], list[Command]]
MAKERS: dict[str, Maker] = {
    "string": lambda key, members: [("SET", key, b"".join(members))],
    "hash": lambda key, members: [("HSET", key, *numbered(members))],
    "set": lambda key, members: [("SADD", key, *members)],
    "sorted-set": lambda key, members: [("ZADD", key, *numbered(members))],
    "list": lambda key, members: [("RPUSH", key, *members)],
    "stream": lambda key, members: [("XADD", key, "*", "f", member) for member in members],
}
DRIFT = (100, 140, 200, 280, 400, 560, 800, 1100)


def drifting(kind: str, members: int, lab: Lab, program: Path) -> list[float]:
    """The most resident memory after any size, with one key in fifty of each size staying in use."""
    limit = max(16 * MB, lab.size(64 * MB))
    noise = Noise()
    numbers = itertools.count()
    favourites: list[str] = []

    def commands(size: int) -> Iterator[Command]:
        for _ in range(limit * 5 // 4 // (members * size)):
            key = f"key:{next(numbers)}"
            yield from MAKERS[kind](key, [noise(size) for _ in range(members)])
            if noise.random.random() < 0.02:
                favourites.append(key)
            if favourites:
                yield ("TOUCH", noise.random.choice(favourites))

    with lab.server(program, "--maxmemory", limit, "--maxmemory-policy", "allkeys-lru") as server:
        client, empty, most = server.client(), server.resident_bytes(), 0
        for size in DRIFT:
            send_all(client, commands(size), forgive_errors=is_peer(program))
            time.sleep(SETTLING_SECONDS)
            most = max(most, server.resident_bytes() - empty)
        return [most / limit]


def after_deleting(kind: str, members: int, lab: Lab, program: Path) -> list[float]:
    """Resident over used memory, with no limit, once three keys in four have gone."""
    noise = Noise()
    keys = [f"key:{number}" for number in range(lab.size(200 * MB) // (members * 200))]
    with lab.server(program) as server:
        client, empty = server.client(), server.resident_bytes()
        unused = int(client.info("memory")["used_memory"])
        send_all(client, (c for key in keys for c in MAKERS[kind](key, [noise(200) for _ in range(members)])))
        send_all(client, (("DEL", key) for key in keys if noise.random.random() < 0.75))
        time.sleep(2)
        return [(server.resident_bytes() - empty) / (int(client.info("memory")["used_memory"]) - unused)]


def expiry_among_many(lab: Lab, program: Path) -> list[float]:
    """Percent of a core, with no requests, while 200 keys a second expire."""
    seconds, lead_ms = 5, 2000
    with lab.server(program) as server:
        fill(lab, server, small_keys(40_000_000))
        client = server.client()
        send_all(client, (("SET", f"due:{n}", "x", "PX", lead_ms + 5 * n) for n in range(200 * (seconds + 1))))
        time.sleep(lead_ms / 1000)
        before = cpu_seconds(server.pid)
        time.sleep(seconds)
        return [(cpu_seconds(server.pid) - before) / seconds * 100]


# Shapes: how many keys, and the commands for one.

Shape = Callable[[str, Noise], list[Command]]


def pairs(count: int, size: int, noise: Noise) -> list[Argument]:
    return [word for n in range(count) for word in (f"field{n}", noise(size))]


def session(key: str, noise: Noise) -> list[Command]:
    """As Spring Session stores one."""
    times = ("creationTime", noise(82), "lastAccessedTime", noise(82), "maxInactiveInterval", noise(81))
    return [("HSET", key, *times, "sessionAttr:user", noise(200, 900))]


def timestamps(count: int, key: str, noise: Noise) -> list[Command]:
    return [("ZADD", key, str(1.7e9 + noise.random.random() * 1e6), noise(16)) for _ in range(count)]


def read_by_group(key: str, noise: Noise) -> list[Command]:
    return [
        ("XADD", key, "*", "j", b"x" + noise(199)),  # It comes back, and must not look like an error.
        ("XGROUP", "CREATE", key, "g", 0),
        ("XREADGROUP", "GROUP", "g", "c", "STREAMS", key, ">"),
    ]


def uniform(kind: str, members: int, size: int) -> Shape:
    return lambda key, noise: MAKERS[kind](key, [noise(size) for _ in range(members)])


SHAPES: dict[str, tuple[int, Shape]] = {
    "string-200-to-4k": (20_000, lambda key, noise: [("SET", key, noise(200, 4096), "EX", 9999)]),
    "string-4k-to-16k": (5000, lambda key, noise: [("SET", key, noise(4096, 16000))]),
    "string-11k": (5000, uniform("string", 1, 11000)),
    "string-16k-to-128k": (1000, lambda key, noise: [("SET", key, noise(16384, 131072))]),
    "string-appended": (5000, lambda key, noise: [("APPEND", key, noise(200)) for _ in range(20)]),
    "hash-1x100": (50_000, uniform("hash", 1, 100)),
    "hash-session": (30_000, session),
    "hash-12x10-and-80": (30_000, lambda key, noise: [("HSET", key, *pairs(12, 10, noise), "url", noise(80))]),
    "hash-200x10": (3000, lambda key, noise: [("HSET", key, *pairs(200, 10, noise))]),
    "hash-500x10": (1500, lambda key, noise: [("HSET", key, *pairs(500, 10, noise))]),
    "hash-100-timed": (2000, lambda key, noise: [("HSETEX", key, "EX", 9999, "FIELDS", 100, *pairs(100, 10, noise))]),
    "list-3x1k": (15_000, lambda key, noise: [("RPUSH", key, noise(1000)) for _ in range(3)]),
    "list-capped-20x500": (
        3000,
        lambda key, noise: [c for _ in range(30) for c in (("LPUSH", key, noise(500)), ("LTRIM", key, 0, 19))],
    ),
    "list-100x2k": (200, lambda key, noise: [("RPUSH", key, noise(2100)) for _ in range(100)]),
    "sorted-set-3x100": (30_000, uniform("sorted-set", 3, 100)),
    "sorted-set-100": (3000, partial(timestamps, 100)),
    "set-500-integers": (2000, lambda key, noise: [("SADD", key, *noise.random.sample(range(10**9), 500))]),
    "set-3x80": (30_000, uniform("set", 3, 80)),
    "stream-1x200": (20_000, uniform("stream", 1, 200)),
    "stream-with-group": (10_000, read_by_group),
    "stream-100x1500": (300, uniform("stream", 100, 1500)),
    "hyperloglog-30": (10_000, lambda key, noise: [("PFADD", key, *(noise(8) for _ in range(30)))]),
    "hyperloglog-merged": (
        1000,
        lambda key, noise: [("PFADD", "all", *(noise(8) for _ in range(20))), ("PFMERGE", key, "all")],
    ),
}


def bytes_per_key(keys: int, commands: Iterable[Command], lab: Lab, program: Path) -> list[float]:
    with lab.server(program) as server:
        client, empty = server.client(), server.resident_bytes()
        send_all(client, commands)
        time.sleep(SETTLING_SECONDS)
        return [(server.resident_bytes() - empty) / keys]


def shape_memory(keys: int, shape: Shape, lab: Lab, program: Path) -> list[float]:
    noise = Noise()
    return bytes_per_key(keys, (c for n in range(keys) for c in shape(f"key:{n:08}", noise)), lab, program)


def growing_in_turn(lab: Lab, program: Path) -> list[float]:
    """Every set gains a member before any gains the next, so each leaves every smaller size behind."""
    keys, noise = 5000, Noise()
    commands = (c for _ in range(60) for n in range(keys) for c in timestamps(1, f"key:{n:08}", noise))
    return bytes_per_key(keys, commands, lab, program)


Probe = Callable[[Lab, Path], Sequence[float]]


def pause(name: str, probe: Probe) -> Experiment:
    return Experiment(f"pause/{name}", probe, [Measure("", "ms of CPU", 10, absolute=True)], in_mean=False)


def resident_rows() -> Iterator[Experiment]:
    # Four members are packed. 150 are a large value, or a string of over 16 KB.
    for name, probe, unit in (("drifting", drifting, "x limit"), ("deleting", after_deleting, "x used")):
        for kind, members in itertools.product(MAKERS, (4, 150)):
            measure = Measure("", unit, 1.25, absolute=True)
            yield Experiment(f"{name}/{kind}-{members}", partial(probe, kind, members), [measure], in_mean=False)


PER_KEY = [Measure("", "B/key", 1.0)]
ROWS: list[Row | Experiment] = [
    pause("huge-write", huge_write),
    pause("huge-write-after-flush", huge_write_after_flush),
    pause("fields-due-hget", partial(fields_due_together, ("HGET", "hash", "lasting"))),
    pause("fields-due-hlen", partial(fields_due_together, ("HLEN", "hash"))),
    pause("freeing-100k-members", partial(freeing, 5000, 100_000)),
    pause("freeing-8m-members", partial(freeing, 100, 8 * MB)),
    *resident_rows(),
    Experiment("expiry-among-40m", expiry_among_many, [Measure("", "% of a core", 1, absolute=True)], in_mean=False),
    *(Experiment(f"shape/{name}", partial(shape_memory, *shape), PER_KEY) for name, shape in SHAPES.items()),
    Experiment("shape/sorted-set-60-in-turn", growing_in_turn, PER_KEY),
]
PRESSURE = Suite("pressure", ROWS)
