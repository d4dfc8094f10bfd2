"""Probes of memory, expiry, eviction and idle cost."""

import functools
import itertools
import random
import time
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

from bench.datasets import strings
from bench.lab import BenchError, Lab, ask, cpu_seconds, is_peer, seconds_until
from bench.model import Dataset, Load
from bench.traffic import Traffic, fill
from support.server import Server

MB = 1 << 20
EXPIRY_PATIENCE_SECONDS = 1.0
# When values grow, Redis answers OOM although it has keys to evict. We allow ourselves no such reply.
PEER_EVICTING = ["--forgive-oom"]


def overhead(
    data: Dataset, items: str, data_bytes: int, lab: Lab, program: Path, settings: Sequence[str] = ()
) -> list[float]:
    """Resident bytes per item that are not the user's; `items` are the variables that count them."""
    with lab.server(program, *settings) as server:
        empty = server.resident_bytes()
        fill(lab, server, data)
        time.sleep(0.25)  # Two turns of housekeeping, to finish a resize and return what was kept for growth.
        per_item = float(server.resident_bytes() - empty)
    for letter in items:
        per_item /= lab.size(data.variables[letter])
    # Numbers can be stored in less than their text, but a geometric mean needs positive terms.
    return [max(1.0, per_item - data_bytes)]


def expiry_delay(lab: Lab, program: Path) -> list[float]:
    with lab.server(program) as server:
        fill(lab, server, strings(1_000_000, "{#24}", options="EX 86400"))
        client = server.client()
        lasting = ask(client, "DBSIZE")
        due_ms = int(time.time() * 1000) + 300
        client.pipeline(("SET", f"due:{i}", "x", "PXAT", due_ms) for i in range(2000))
        if ask(client, "DBSIZE") != lasting + 2000:
            raise BenchError("the keys were not all in place before they fell due")
        due = due_ms / 1000
        time.sleep(max(0, due - time.time()))
        while (left := ask(client, "DBSIZE") - lasting) and time.time() < due + EXPIRY_PATIENCE_SECONDS:
            time.sleep(0.005)
        return [(time.time() - due) * 1000, left]


@functools.cache
def skewed_trace(requests: int, keys: int) -> list[list[bytes]]:
    """Zipf's law with exponent 0.9, in batches of 100."""
    weights = list(itertools.accumulate(rank**-0.9 for rank in range(1, keys + 1)))
    ranks = random.Random(1).choices(range(keys), cum_weights=weights, k=requests)
    return [[b"key:%010d" % rank for rank in ranks[i : i + 100]] for i in range(0, requests, 100)]


def warm_miss_percent(misses: list[int]) -> float:
    """The mean over the second half; a batch's count is a percentage."""
    warm = misses[len(misses) // 2 :]
    return sum(warm) / len(warm)


def exact_lru(trace: list[list[bytes]], capacity: int) -> float:
    cache: OrderedDict[bytes, None] = OrderedDict()
    misses = []
    for batch in trace:
        misses.append(sum(key not in cache for key in batch))
        for key in batch:
            cache[key] = None
            cache.move_to_end(key)
        while len(cache) > capacity:
            cache.popitem(last=False)
    return warm_miss_percent(misses)


def miss_ratio(policy: str, lab: Lab, program: Path) -> list[float]:
    trace = skewed_trace(lab.size(1_500_000), lab.size(1_000_000))
    value = b"v" * 100
    misses = []
    with lab.server(program, "--maxmemory", max(4 * MB, lab.size(24 * MB)), "--maxmemory-policy", policy) as server:
        client = server.client()
        store = client.run if is_peer(program) else functools.partial(ask, client)
        for batch in trace:
            found = ask(client, "MGET", *batch)
            missed = [key for key, reply in zip(batch, found, strict=True) if reply is None]
            misses.append(len(missed))
            if missed:
                store("MSET", *(word for key in dict.fromkeys(missed) for word in (key, value)))
        held = ask(client, "DBSIZE")
    percent = warm_miss_percent(misses)
    return [percent, percent - exact_lru(trace, held)]


def shifting_sizes(lab: Lab, program: Path) -> list[float]:
    limit = max(4 * MB, lab.size(64 * MB))
    with lab.server(program, "--maxmemory", limit, "--maxmemory-policy", "allkeys-lru") as server:
        idle = server.resident_bytes()
        for size in (50, 500, 5000):
            keys = 2 * 64 * MB // (size + 30)  # Twice what fits.
            data = strings(keys, f"{{#{size}}}", f"{size}:{{k:10}}")
            load = Load("SET <key> <value>", connections=1, options=PEER_EVICTING if is_peer(program) else [])
            with Traffic(lab, data, load, "sorted") as traffic:
                traffic.sweep(server)
        return [(server.resident_bytes("VmHWM") - idle) / limit]


def seconds_to_serve(server: Server, pause: float, *question: str, answer: object) -> float:
    """Kills the server, and times a new start until it gives that answer."""

    def answers() -> bool:
        server.assert_running()
        try:
            with server.client() as client:
                return bool(client.run(*question) == answer)
        except ConnectionError:
            return False

    server.kill()
    start = time.perf_counter()
    server.start(wait=False)
    seconds_until(answers, pause)
    return time.perf_counter() - start


def start_time(lab: Lab, program: Path) -> list[float]:
    with lab.server(program) as server:
        return [seconds_to_serve(server, 0.0001, "PING", answer="PONG") * 1000]


def idle_cost(lab: Lab, program: Path) -> list[float]:
    seconds = 2
    with lab.server(program) as server:
        time.sleep(0.3)
        before = cpu_seconds(server.pid)
        time.sleep(seconds)
        return [server.resident_bytes() / MB, (cpu_seconds(server.pid) - before) / seconds * 1e6]


def idle_connections(lab: Lab, program: Path) -> list[float]:
    count = 1000
    with lab.server(program) as server:
        empty = server.resident_bytes()
        for _ in range(count):
            ask(server.client(), "PING")
        time.sleep(3)  # Redis trims a client's buffers after two idle seconds.
        return [(server.resident_bytes() - empty) / count]
