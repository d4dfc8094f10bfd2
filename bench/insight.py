"""How true the figures by key family are, and what they cost."""

import os
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import open_console, planted_faults
from bench.capacity.misses import GENERATED, Application, batches_of, read_trace
from bench.capacity.records import RecordSet, Value
from bench.datasets import Shape, strings
from bench.footprint import MB
from bench.lab import LOAD_CORE, Lab, ask
from bench.model import OURS, Experiment, Measure, Row, Suite
from bench.traffic import fill
from support.client import Client
from support.server import free_port
from support.web import Site

LIMITS = [2 * MB, 4 * MB, 8 * MB, 16 * MB]
QUESTIONS = ["CACHE.STATS", "CACHE.CURVE", "CACHE.EXPIRIES", "CACHE.DOCTOR"]


def noise() -> Iterator[Value]:
    chance = random.Random(1)
    return (chance.randbytes(chance.randrange(200, 1800)) for _ in range(5000))


def curve_errors(trace_name: str, policy: str, lab: Lab, program: Path) -> list[float]:
    """The worst differences between what each server foretells and what its two neighbours in size get."""
    trace = read_trace(lab, trace_name)
    application, batches = Application(RecordSet("noise", "page", noise), max(trace) + 1), batches_of(trace)
    got, foretold = {}, {}
    for limit in LIMITS:
        with lab.server(program, "--maxmemory", limit, "--maxmemory-policy", policy) as server:
            client = server.client()
            got[limit] = 1 - application.replay(client, batches) / sum(map(len, batches))
            foretold[limit] = {size: float(rate) for size, rate in ask(client, "CACHE.CURVE")}
    halves = [abs(foretold[limit][limit // 2] - got[limit // 2]) for limit in LIMITS[1:]]
    doubles = [abs(foretold[limit][limit * 2] - got[limit * 2]) for limit in LIMITS[:-1]]
    return [100 * max(halves), 100 * max(doubles)]


def families_of(client: Client) -> dict[str, dict[bytes, int]]:
    rows = [dict(zip(row[::2], row[1::2], strict=True)) for row in ask(client, "CACHE.STATS")]
    return {row[b"family"].decode(): row for row in rows}


def data_bytes(client: Client) -> int:
    memory = client.info("memory")
    return int(memory["used_memory"]) - int(memory["mem_not_counted_for_evict"])


def family_errors(lab: Lab, program: Path) -> list[float]:
    """A family's true bytes are what filling it adds. All but the first are near 1% of the keys or of the bytes."""
    families = {
        "shop:item:*": strings(3_000_000, "{#60}", "shop:item:{k}"),
        "users::*": strings(35_000, "{#60}", "users::{k:20}", "EX 9000"),
        "price/*/eur": strings(4000, "{#1000}", "price/{k}/eur"),
        "report:*": strings(8, "{#500000}", "report:{k}"),
        "hash:*": Shape(100, 1000).of("hash"),
    }
    with lab.server(program, "--compression", "no") as server:
        client, sizes = server.client(), {}
        for name, data in families.items():
            before = data_bytes(client)
            fill(lab, server, data)
            sizes[name] = data_bytes(client) - before
        found = families_of(client)
    keys = [found[name][b"keys"] / lab.size(data.variables["k"]) for name, data in families.items()]
    sized = [found[name][b"bytes"] / size for name, size in sizes.items()]
    return [100 * max(abs(ratio - 1) for ratio in ratios) for ratios in (keys, sized)]


def million_prefixes(lab: Lab, program: Path) -> list[float]:
    """What stays in use once keys with a million names have been missed, written, counted and deleted."""
    letters = str.maketrans("0123456789", "abcdefghij")
    names = [f"{number:06}".translate(letters) + ":1" for number in range(lab.size(1_000_000))]
    batches = [names[start : start + 1000] for start in range(0, len(names), 1000)]
    with lab.server(program) as server:
        client = server.client()
        empty = int(client.info("memory")["used_memory"])
        for batch in batches:
            ask(client, "MGET", *batch)
            ask(client, "MSET", *(word for name in batch for word in (name, "x")))
        for question in QUESTIONS:
            ask(client, question)
        for batch in batches:
            ask(client, "DEL", *batch)
        return [(int(client.info("memory")["used_memory"]) - empty) / MB]


def longest_turn(lab: Lab, program: Path) -> list[float]:
    """The most CPU time between two replies to one client, while a console and a scraper ask about 10M keys.

    A reply is ready one turn after its request, so such a gap is an upper bound on a turn. The method is that of
    `capacity/longest-turn`.
    """
    with ExitStack() as stack:
        port = free_port()
        server = stack.enter_context(lab.server(program, "--http-port", port, core=LOAD_CORE))
        for family in "abcdefghij":
            fill(lab, server, strings(1_000_000, "{#8}", f"shop:{family}:{{k}}", "EX 9000"))
        os.sched_setscheduler(server.pid, os.SCHED_IDLE, os.sched_param(0))
        statistics_file = stack.enter_context(Path(f"/proc/{server.pid}/schedstat").open("rb", buffering=0))
        client = server.client()

        def loop_ns() -> int:
            return int(os.pread(statistics_file.fileno(), 100, 0).split()[0])

        longest, start = 0, loop_ns()
        last = start
        refreshing = stack.enter_context(ThreadPoolExecutor(1)).submit(open_console.refresh, Site(server, port))
        while not refreshing.done():
            ask(client, "PING")
            now = loop_ns()
            longest, last = max(longest, now - last), now
        refreshing.result()
        return [longest / 1e6, (last - start) / 1e6]


alone = partial(Experiment, in_mean=False, only_peer=OURS)
CURVE = [Measure("half", "points", 3, absolute=True), Measure("double", "points", 3, absolute=True)]
WRONG_FINDINGS = Measure("wrong", "findings", 0, absolute=True)

ROWS = [
    alone("doctor/healthy", planted_faults.false_alarms, [WRONG_FINDINGS]),
    *(
        alone(
            f"doctor/{kind}",
            partial(planted_faults.diagnosis, kind),
            [Measure("", "s", 10, absolute=True), WRONG_FINDINGS],
        )
        for kind in planted_faults.FAULTS
    ),
    *(
        alone(
            f"curve/{trace}/{policy}",
            partial(curve_errors, trace, f"allkeys-{policy}"),
            CURVE,
            needs_traces=trace != GENERATED,
        )
        for trace in (GENERATED, "web12", "orm-night")
        for policy in ("lru", "adaptive")
    ),
    alone("families", family_errors, [Measure(name, "% off", 10, absolute=True) for name in ("keys", "bytes")]),
    alone("million-prefixes", million_prefixes, [Measure("", "MB", 4, absolute=True)]),
    alone("longest-turn", longest_turn, [Measure("", "CPU-ms", 2, absolute=True), Measure("in all", "CPU-ms")]),
]


def insight_suite(core: Sequence[Row]) -> Suite:
    losses = [Measure("", "% lost", 3, absolute=True), *(Measure(row.name, "% lost") for row in core)]
    return Suite("insight", [*ROWS, alone("core-with-console", partial(open_console.losses, core), losses)])
