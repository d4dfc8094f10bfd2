"""Probes of what compression costs in time."""

import itertools
import os
import select
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from bench.capacity.held import lru_cache, scaled_limit
from bench.capacity.misses import Application, batches_of, zipf_trace
from bench.capacity.records import PACKAGES, TUNING_SETS, RecordSet, size_of
from bench.capacity.writes import count_replies, key_template, send, writes_of
from bench.footprint import MB
from bench.lab import LOAD_CORE, BenchError, Lab, cpu_seconds, is_peer
from bench.model import Dataset, Load
from bench.traffic import Traffic
from support import resp
from support.server import Server

ROUNDS = 9
ROUND_SECONDS = 0.1
HOT_KEYS = 1000


def rate(server: Server, work: Callable[[], float]) -> float:
    """Operations per server CPU-second. `work` returns how many it did."""
    before = cpu_seconds(server.pid)
    operations = work()
    return operations / (cpu_seconds(server.pid) - before)


def read_rate(server: Server, reads: Traffic) -> float:
    def play() -> float:
        reads.start(ROUND_SECONDS)
        outcome = reads.outcome()
        if outcome["nulls"] > 0:
            raise BenchError("some of the keys to read were missing")
        return outcome["commands"]

    reads.connect(server.port)
    return rate(server, play)


@contextmanager
def full_caches(lab: Lab, program: Path, records: RecordSet) -> Iterator[tuple[Server, Server]]:
    """Two servers at their limit, with compression and without."""
    limit = scaled_limit(lab, 32 * MB)
    with (
        lru_cache(lab, program, limit, "--compression", "yes") as compressing,
        lru_cache(lab, program, limit, "--compression", "no") as plain,
    ):
        for server in (compressing, plain):
            writes_of(lab, records).overfill(server, turnover=0.5)
        yield compressing, plain


def hot_keys(lab: Lab, program: Path) -> list[float]:
    application = Application(PACKAGES, HOT_KEYS)
    load = Load(f"GET {key_template(PACKAGES.family)}", depth=16)
    with (
        full_caches(lab, program, PACKAGES) as (compressing, plain),
        Traffic(lab, Dataset(variables={"k": HOT_KEYS}), load, pool=200_000) as reads,
    ):
        for server in (compressing, plain):
            application.write(server.client(), range(HOT_KEYS))
            read_rate(server, reads)  # This makes them hot.
        return [statistics.median(read_rate(compressing, reads) / read_rate(plain, reads) for _ in range(ROUNDS))]


def incompressible_writes(noise: RecordSet, lab: Lab, program: Path) -> list[float]:
    def write_rate(server: Server, turn: int) -> float:
        batches = itertools.islice(writes_of(lab, noise).batches(first_lap=1000 + 10 * turn), lab.size(2000))
        with server.client() as client:
            return rate(server, lambda: send(client, batches))

    with full_caches(lab, program, noise) as (compressing, plain):
        return [statistics.median(write_rate(compressing, turn) / write_rate(plain, turn) for turn in range(ROUNDS))]


def cold_reads(lab: Lab, program: Path) -> list[float]:
    """There are so many records that few are read twice. Ours has a limit that they only fit when compressed."""
    laps, writes = 6, writes_of(lab, PACKAGES)
    limit = 0 if is_peer(program) else 8 * MB + laps * sum(size_of(value) for _, value in writes.records) * 45 // 100
    keys = Dataset(variables={"l": laps, "k": len(PACKAGES.values)})
    load = Load(f"GET {key_template(PACKAGES.family, '{l:4}')}", depth=1)
    with lab.server(program, "--maxmemory", limit) as server, Traffic(lab, keys, load, pool=300_000) as reads:
        writes.write_laps(server, laps)
        return [statistics.median(read_rate(server, reads) for _ in range(5))]


def cache_aside(lab: Lab, program: Path) -> list[float]:
    """Fifty clients read one key at a time, and write it if it is missing."""
    key_count = lab.size(500_000)
    trace, application = zipf_trace(lab.size(500_000), key_count), Application(PACKAGES, key_count)
    warm_up = len(trace) * 9 // 10
    with lru_cache(lab, program, 12 * MB) as server:
        application.replay(server.client(), batches_of(trace[:warm_up]))
        clients = [server.client() for _ in range(50)]

        def play() -> float:
            for start in range(warm_up, len(trace), len(clients)):
                turns = list(zip(clients, trace[start : start + len(clients)], strict=False))
                for client, key in turns:
                    client.send("GET", application.names[key])
                missed = [(client, key) for client, key in turns if client.reply() is None]
                for client, key in missed:
                    client.send_raw(application.write_request(key))
                if any(isinstance(reply, resp.Error) for reply in [client.reply() for client, _ in missed]):
                    raise BenchError("a write was refused")
            return len(trace) - warm_up

        return [rate(server, play)]


def longest_turn(lab: Lab, program: Path) -> list[float]:
    """The most CPU time that the loop's thread spends between two replies, while one family's values drift.

    Writes may be held back for several turns, so the replies are those to a second client, which keeps asking.
    The kernel's figure for a thread is exact only while the thread is off its core. So the server shares this
    process's core, in the idle scheduling class, and gives way as soon as a reply wakes us.
    """
    kinds = [writes_of(lab, replace(records, family="drifting")) for records in TUNING_SETS]
    with ExitStack() as stack:
        server = stack.enter_context(lru_cache(lab, program, scaled_limit(lab, 24 * MB), core=LOAD_CORE))
        for thread in Path(f"/proc/{server.pid}/task").iterdir():
            os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))
        statistics_file = stack.enter_context(Path(f"/proc/{server.pid}/schedstat").open("rb", buffering=0))
        writer, prober = server.client(), server.client()

        def loop_ns() -> int:
            return int(os.pread(statistics_file.fileno(), 100, 0).split()[0])

        longest, last = 0, loop_ns()
        for lap, writes in enumerate(kinds):
            for requests, unanswered in writes.one_lap(lap):
                writer.send_raw(requests)
                while unanswered > 0:
                    prober.run("PING")
                    now = loop_ns()
                    longest, last = max(longest, now - last), now
                    if select.select([writer.socket], [], [], 0)[0]:
                        unanswered -= count_replies(writer, forgive_oom=False)
        return [longest / 1e6]
