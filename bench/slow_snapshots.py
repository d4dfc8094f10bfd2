"""BGSAVE of a full cache to a disk of 50 MB a second, under 20 MB a second of writes."""

import itertools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

from bench.footprint import MB
from bench.lab import BenchError, Lab, ask
from bench.model import OURS, Experiment, Measure
from support.client import Client
from support.resp import Argument
from support.server import Server

WRITTEN_BYTES_PER_SECOND = 20_000_000
NOISE = Random(1).randbytes(2 * MB)

Command = Sequence[Argument]
Write = Callable[[int], Command]


def noise(number: int, size: int) -> bytes:
    start = number * 7919 % MB
    return NOISE[start : start + size]


def string(number: int) -> Command:
    return ["SET", f"string:{number}", noise(number, 4000)]


def hash_of_20_kb(number: int) -> Command:
    command: list[Argument] = ["HSET", f"hash:{number}"]
    for field in range(100):
        command += [f"field{field}", noise(number + field, 200)]
    return command


def send_all(client: Client, commands: Iterator[Command]) -> None:
    while batch := list(itertools.islice(commands, 200)):
        client.pipeline(batch)


def fill_strings(client: Client) -> None:
    send_all(client, map(string, range(50_000)))


def fill_hashes(client: Client) -> None:
    send_all(client, map(hash_of_20_kb, range(9000)))


def fill_with_huge(command: str, client: Client) -> None:
    fill_strings(client)
    names: Callable[[int], list[int]] = (lambda number: [number]) if command == "HSET" else (lambda _: [])
    send_all(client, ([command, "huge", *names(number), noise(number, 3000)] for number in range(100_000)))


def while_saving(fill: Callable[[Client], None], first: Command, write: Write, lab: Lab, program: Path) -> list[float]:
    prefix = ["env", f"LD_PRELOAD={lab.generator.with_name('libslow-disk.so')}"]
    with Server("--save", "", "--rdbcompression", "no", program=program, prefix=prefix) as server:
        client = server.client()
        fill(client)
        limit = int(client.info("memory")["used_memory"])
        ask(client, "CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", "allkeys-lru")
        client.pipeline([["BGSAVE"], first])
        start, written, slowest, most_used = time.perf_counter(), 0, 0.0, 0
        for number in itertools.count():
            command = write(number)
            written += sum(len(word) for word in command if isinstance(word, bytes))
            sent_at = time.perf_counter()
            ask(client, *command)
            slowest = max(slowest, time.perf_counter() - sent_at)
            if (ahead := start + written / WRITTEN_BYTES_PER_SECOND - time.perf_counter()) > 0.005:
                time.sleep(ahead)
            if number % 100 == 0:
                info = client.info("memory", "persistence")
                most_used = max(most_used, int(info["used_memory"]))
                if info["rdb_bgsave_in_progress"] == "0":
                    break
        if info["rdb_last_bgsave_status"] != "ok":
            raise BenchError("BGSAVE failed")
        return [slowest * 1000, most_used / limit, written / (time.perf_counter() - start) / 1e6]


def large_members(lab: Lab, program: Path) -> list[float]:
    """The longest time that the loop's thread works between two requests, while it saves members of 100 KB."""
    random = Random(1)
    document = json.dumps([{"id": n, "name": random.randbytes(8).hex(), "tags": ["a", "b"]} for n in range(1700)])
    with lab.server(program) as server:
        client = server.client()
        send_all(client, (["HSET", "documents", number, document] for number in range(2000)))
        schedule = Path(f"/proc/{server.pid}/schedstat")
        longest_ns, last_ns = 0, int(schedule.read_text().split()[0])
        ask(client, "BGSAVE")
        while client.info("persistence")["rdb_bgsave_in_progress"] == "1":
            now_ns = int(schedule.read_text().split()[0])
            longest_ns, last_ns = max(longest_ns, now_ns - last_ns), now_ns
        return [longest_ns / 1e6]


MEASURES = [
    Measure("slowest write", "ms", 100, absolute=True),
    Measure("most used", "x limit", 1.15, absolute=True),
    Measure("writes", "MB/s", lower_is_better=False),
]
# A name, the data, a command right after BGSAVE, and the writes. A huge value that changes is saved first.
CASES: list[tuple[str, Callable[[Client], None], Command, Write]] = [
    ("new-strings", fill_strings, ["PING"], lambda number: string(number + 50_000)),
    ("new-hashes", fill_hashes, ["PING"], lambda number: hash_of_20_kb(number + 9000)),
    ("flush-and-refill", fill_strings, ["FLUSHDB"], string),
    ("behind-a-300mb-list", partial(fill_with_huge, "RPUSH"), ["RPUSH", "huge", "x"], string),
    ("behind-a-300mb-hash", partial(fill_with_huge, "HSET"), ["HSET", "huge", "x", "x"], string),
    ("deleted-300mb-hash", partial(fill_with_huge, "HSET"), ["DEL", "huge"], lambda number: string(number + 50_000)),
]
ROWS = [
    *(
        Experiment(name, partial(while_saving, fill, first, write), MEASURES, only_peer=OURS)
        for name, fill, first, write in CASES
    ),
    Experiment("100kb-members", large_members, [Measure("longest pause", "ms", 10, absolute=True)], only_peer=OURS),
]
