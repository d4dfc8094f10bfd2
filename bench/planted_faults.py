"""Plants each fault that CACHE.DOCTOR knows among healthy traffic, in real time."""

import random
import time
from collections.abc import Callable
from pathlib import Path

from bench.datasets import strings
from bench.lab import BenchError, Lab, ask
from bench.model import Load
from bench.traffic import Traffic, fill
from support import resp
from support.server import Server

STEP_SECONDS = 0.05
SECONDS_BEFORE = 4
SECONDS_TO_WAIT = 15
VALUE = "v" * 200
# The bulk of the traffic, beside which a fault is small.
BUSY_FAMILY = strings(200_000, "{#60}", "user:{k}:profile")
BUSY_LOAD = Load({"GET <key>": 9, "SET <key> <value>": 1}, connections=4, depth=16)


class Shop:
    """Each method sends one step of some traffic."""

    def __init__(self, server: Server) -> None:
        self._crowd = [server.client() for _ in range(24)]
        self._client = server.client()
        self._chance = random.Random(1)
        self._step = 0
        self._has_begun = False

    def healthy(self) -> None:
        """A cache from a cold start, short sessions, rate limits, a queue and locks that change hands."""
        self._step += 1
        step, below = self._step, self._chance.randrange
        self._read_through([f"shop:item:{below(1 + below(1 + below(20_000)))}" for _ in range(100)], "EX", 600)
        self._chance.choice(self._crowd).pipeline([
            *(("SET", f"session:{5 * step + n}", VALUE, "EX", 2) for n in range(5)),
            *(("GET", f"session:{max(5 * step - below(250), 5)}") for _ in range(20)),
            *(each for n in self._some(10, 5000) for each in (("INCR", f"rate:{n}"), ("EXPIRE", f"rate:{n}", 60))),
            *((verb, f"queue:{n}", *job) for n in self._some(5, 30) for verb, *job in (("LPUSH", VALUE), ("RPOP",))),
            *(("EXISTS", f"banned:{n}") for n in self._some(10, 100_000)),
            ("SET", "mutex:1", step, "NX", "PX", 300),
            ("LOCK.ACQUIRE", "lock:report", f"worker{step}", 300),
        ])  # fmt: skip

    def absent_keys(self) -> None:
        self._client.pipeline(("GET", f"shop:item:{10**6 + n}") for n in self._some(50, 10**9))

    def expiry_wave(self) -> None:
        if self._begins():
            self._client.pipeline(("SET", f"price/{n}/eur", 1, "EX", 300) for n in range(20_000))
        self._client.pipeline(("GET", f"price/{n}/eur") for n in self._some(20, 20_000))

    def stampede(self) -> None:
        missed = [client for client in self._crowd if client.run("GET", "page:home") is None]
        for client in missed:
            client.run("SET", "page:home", VALUE, "PX", 2000)

    def low_memory(self) -> None:
        """The limit leaves room for a third of the pages. Others are protected, or they would be at fault too."""
        if self._begins():
            limit = int(self._client.info("memory")["used_memory"]) + 10_000_000
            ask(self._client, "CONFIG", "SET", "maxmemory-protected-prefixes", "user: shop: session:")
            ask(self._client, "CONFIG", "SET", "maxmemory-policy", "allkeys-adaptive", "maxmemory", limit)
        self._read_through([f"page:{n}" for n in self._some(200, 3000)], value=self._chance.randbytes(10_000))

    def never_read(self) -> None:
        self._client.pipeline(("SET", f"audit:{n}", VALUE) for n in self._some(50, 10**9))

    def stuck_lock(self) -> None:
        self._client.run("LOCK.ACQUIRE", "lock:order:7", f"worker{self._step}", 600_000)

    def _begins(self) -> bool:
        begins, self._has_begun = not self._has_begun, True
        return begins

    def _some(self, count: int, bound: int) -> list[int]:
        return [self._chance.randrange(bound) for _ in range(count)]

    def _read_through(self, keys: list[str], *options: resp.Argument, value: str | bytes = VALUE) -> None:
        client = self._chance.choice(self._crowd)
        found = client.pipeline(("GET", key) for key in keys)
        client.pipeline(("SET", key, value, *options) for key, old in zip(keys, found, strict=True) if old is None)


# Each kind of finding, with its traffic and the family at fault.
FAULTS: dict[str, tuple[Callable[[Shop], None], str]] = {
    "absent-keys": (Shop.absent_keys, "shop:item:*"),
    "expiry-wave": (Shop.expiry_wave, "price/*/eur"),
    "stampede": (Shop.stampede, "page:*"),
    "low-memory": (Shop.low_memory, "page:*"),
    "never-read": (Shop.never_read, "audit:*"),
    "stuck-lock": (Shop.stuck_lock, "lock:order:*"),
}


def first_findings(lab: Lab, program: Path, kind: str | None) -> dict[tuple[str, str], float]:
    """When each kind and family was first named, in seconds after the fault began. It ends at the right one."""
    found: dict[tuple[str, str], float] = {}
    with lab.server(program) as server, Traffic(lab, BUSY_FAMILY, BUSY_LOAD, pool=500_000) as traffic:
        fill(lab, server, BUSY_FAMILY)
        shop, asker = Shop(server), server.client()
        traffic.connect(server.port)
        begins_at = time.monotonic() + SECONDS_BEFORE
        while (seconds := time.monotonic() - begins_at) < SECONDS_TO_WAIT:
            traffic.start(STEP_SECONDS / 10)
            traffic.outcome()
            shop.healthy()
            if kind and seconds >= 0:
                FAULTS[kind][0](shop)
            for finding in map(resp.as_dict, ask(asker, "CACHE.DOCTOR", "FINDINGS")):
                name = (finding[b"kind"].decode(), finding[b"family"].decode())
                if name not in found:
                    found[name] = time.monotonic() - begins_at
                    print(f"At {found[name]:.1f} s:", finding[b"problem"].decode())
            if kind and (kind, FAULTS[kind][1]) in found:
                break
            time.sleep(max(begins_at + seconds + STEP_SECONDS - time.monotonic(), 0))
    return found


def diagnosis(kind: str, lab: Lab, program: Path) -> list[float]:
    """The seconds until the right finding, and the number of other findings."""
    found = first_findings(lab, program, kind)
    seconds = found.pop((kind, FAULTS[kind][1]), -1)
    if seconds < 0:
        raise BenchError(f"the fault was not named once it had begun, but these were: {found}")
    return [seconds, len(found)]


def false_alarms(lab: Lab, program: Path) -> list[float]:
    return [len(first_findings(lab, program, None))]
