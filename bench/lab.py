"""The machine under test: which programs run, on which cores, and what they cost."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from support.client import Client
from support.resp import Argument, Error, Reply
from support.server import REDIS, REFERENCE, VALKEY, Server, free_port

CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, LOAD_CORE = CORES[0], CORES[-1]
SMALLEST_SCALED = 5000
CLUSTER_NODE = ("--cluster-enabled", "yes")


class BenchError(Exception):
    pass


# What a broken or unfinished server can cause. The test helpers report through assertions.
FAILURES = (BenchError, AssertionError, OSError, KeyError, ValueError)


class LoneNode(Server):
    """A cluster of one node, which has every slot."""

    def start(self, *, wait: bool = True) -> Self:
        self.args += ["--cluster-port", free_port()]
        super().start()
        with self.client() as client:
            ask(client, "CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            seconds_until(lambda: b"cluster_state:ok" in ask(client, "CLUSTER", "INFO"), pause=0.05)
        return self


@dataclass(frozen=True)
class Lab:
    programs: Mapping[str, Path]
    generator: Path
    scale: float
    traces: Path | None = None
    baseline: Path | None = None

    def size(self, count: int) -> int:
        """Small counts are part of a workload's shape, so --scale leaves them alone."""
        return max(min(count, SMALLEST_SCALED), round(count * self.scale))

    def server(self, program: Path, *settings: object, core: int = SERVER_CORE) -> Server:
        kind = LoneNode if CLUSTER_NODE[0] in settings else Server
        return kind("--save", "", *settings, program=program, prefix=["taskset", "-c", str(core)])

    @contextmanager
    def replica(self, program: Path, primary: Server) -> Iterator[Server]:
        """Yields once the replica has the primary's data."""
        with self.server(program, "--replicaof", "127.0.0.1", primary.port, core=LOAD_CORE) as replica:
            client = replica.client()
            seconds_until(lambda: client.info("replication")["master_link_status"] == "up")
            yield replica


def is_peer(program: Path) -> bool:
    return program in (REDIS, REFERENCE, VALKEY)


def ask(client: Client, *arguments: Argument) -> Reply:
    reply = client.run(*arguments)
    if isinstance(reply, Error):
        raise BenchError(reply)
    return reply


def seconds_until(condition: Callable[[], object], pause: float = 0.002, limit: float = 60) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > limit:
            raise BenchError(f"still waiting after {limit} s")
        time.sleep(pause)
    return time.perf_counter() - start


def cpu_seconds(pid: int) -> float:
    """All threads and live children to the nanosecond; Linux gives ended children only in ticks."""
    seconds = time.clock_gettime_ns(~pid << 3 | 2) / 1e9  # The id that clock_getcpuclockid(3) makes.
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds += (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # The thread or the child has just ended.
            seconds += sum(cpu_seconds(int(child)) for child in listing.read_text().split())
    return seconds
