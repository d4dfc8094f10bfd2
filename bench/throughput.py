"""Measures a row: short rounds against each server in turn, and the median of each figure."""

import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.lab import FAILURES, BenchError, Lab, ask, cpu_seconds
from bench.model import OURS, Dataset, Figure, Measure, Row
from bench.traffic import UNTIL_DONE, Filler, Traffic
from support.server import Server, free_port

# The pool of random requests is sized so that a server this fast sees little of it twice.
COMMANDS_PER_SECOND = 5_000_000
LARGEST_POOL = 2_000_000


def listen(transport: str, folder: Path) -> tuple[object, Sequence[object]]:
    """Where a server is to take a transport other than plain TCP, and the settings that say so."""
    if transport == "unix":
        return folder / "socket", ["--unixsocket", folder / "socket"]
    key, certificate, port = folder / "key.pem", folder / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    files = ["--tls-key-file", key, "--tls-cert-file", certificate]
    return port, ["--tls-port", port, "--tls-auth-clients", "no", *files]


class Contender:
    """One program. Its server and data stay from row to row for as long as they fit."""

    def __init__(self, lab: Lab, program: Path) -> None:
        self._lab, self._program = lab, program
        self._running = ExitStack()
        self._setup: object = None
        self._data: Dataset | None = None

    def close(self) -> None:
        self._setup = self._data = None
        try:
            self._running.close()
        except AssertionError as crash:
            print(crash)

    def prepare(self, row: Row, filler: Filler) -> None:
        if (setup := (row.settings, row.transport, row.replicated)) != self._setup:
            self.close()
            self._start(row)
            self._setup = setup
        if row.data != self._data:
            ask(self._control, "FLUSHALL", "SYNC")
            filler.fill(self.server)
            self._catch_up(row)
            self._data = row.data

    def spoil(self) -> None:
        self._data = None

    def play(self, row: Row, traffic: Traffic, seconds: float) -> dict[str, float]:
        traffic.connect(self._place, row.transport)
        before = cpu_seconds(self.server.pid)
        traffic.start(UNTIL_DONE if row.consumes else seconds)
        outcome = traffic.outcome()
        self._catch_up(row)
        spent = cpu_seconds(self.server.pid) - before
        if row.consumes:
            self.spoil()
        operations = outcome["units" if row.peer_load else "commands"]
        return {
            "per_cpu_second": operations / spent,
            "per_second": operations / outcome["seconds"],
            "p99_us": outcome["p99_us"],
            "reply_bytes": outcome["reply_bytes"] / operations,
            "nulls": outcome["nulls"] / operations,
        }

    def _start(self, row: Row) -> None:
        place: object = None
        settings: Sequence[object] = ()
        if row.transport != "tcp":
            place, settings = listen(row.transport, Path(self._running.enter_context(TemporaryDirectory())))
        self.server: Server = self._running.enter_context(self._lab.server(self._program, *row.settings, *settings))
        self._place = place or self.server.port
        self._control = self.server.client()
        if row.replicated:
            self._running.enter_context(self._lab.replica(self._program, self.server))

    def _catch_up(self, row: Row) -> None:
        """Feeding the replica is part of the cost, and must not spill into another server's round."""
        if row.replicated:
            ask(self._control, "SET", "barrier", "")
            if ask(self._control, "WAIT", 1, 15_000) != 1:
                raise BenchError("the replica did not catch up")
            time.sleep(0.001)


@dataclass(frozen=True)
class Race:
    lab: Lab
    contenders: dict[str, Contender]
    seconds: float
    rounds: int

    def run(self, row: Row) -> list[Figure]:
        samples: dict[str, list[dict[str, float]]] = {
            name: [] for name in self.contenders if row.only_peer in (None, name) or name == OURS
        }
        with self._traffic(row) as (filler, ours, theirs):
            for _ in range(self.rounds):
                for name in list(samples):
                    contender = self.contenders[name]
                    try:
                        contender.prepare(row, filler)
                        samples[name].append(contender.play(row, ours if name == OURS else theirs, self.seconds))
                    except FAILURES as failure:
                        contender.close()
                        # A peer may lack a command, or one of its options.
                        lacks_it = "unknown command" in str(failure) or "syntax error" in str(failure)
                        if name == OURS or not lacks_it:
                            self._spoil_all()
                            raise BenchError(f"{name}: {failure}") from failure
                        del samples[name]
        if row.spoils:
            self._spoil_all()
        medians = {
            name: {key: statistics.median(sample[key] for sample in rounds) for key in rounds[0]}
            for name, rounds in samples.items()
        }
        return figures(row, medians)

    def profile(self, row: Row, recording: Path) -> None:
        ours = self.contenders[OURS]
        with self._traffic(row) as (filler, traffic, _):
            ours.prepare(row, filler)
            record = ["perf", "record", "--quiet", "-o", str(recording), "-p", str(ours.server.pid)]
            with subprocess.Popen([*record, "--", "sleep", str(self.seconds)]) as perf:
                while perf.poll() is None:
                    ours.prepare(row, filler)
                    sample = ours.play(row, traffic, min(self.seconds, 0.5))
                    print(", ".join(f"{name} {value:,.1f}" for name, value in sample.items()))
        self._spoil_all()
        report = ["perf", "report", "--stdio", "--quiet", "-i", str(recording), "--sort"]
        for column, count in (("dso", 5), ("symbol", 35)):
            lines = subprocess.check_output([*report, column], text=True).splitlines()
            print(*(line[:150].rstrip(" -") for line in lines[:count] if line), "", sep="\n")

    def _spoil_all(self) -> None:
        for contender in self.contenders.values():
            contender.spoil()

    @contextmanager
    def _traffic(self, row: Row) -> Iterator[tuple[Filler, Traffic, Traffic]]:
        order = row.data.order if row.consumes else "random"
        pool = min(LARGEST_POOL, int(self.rounds * self.seconds * COMMANDS_PER_SECOND) + 1)
        with Filler(self.lab, row.data) as filler, ExitStack() as stack:
            loads = [row.load, row.peer_load] if row.peer_load else [row.load]
            traffic = [stack.enter_context(Traffic(self.lab, row.data, load, order, pool)) for load in loads]
            yield filler, traffic[0], traffic[-1]


def figures(row: Row, medians: dict[str, dict[str, float]]) -> list[Figure]:
    def values(key: str) -> dict[str, float]:
        return {name: median[key] for name, median in medians.items()}

    shape = f"{row.load.connections}x{row.load.depth}"
    rate = Measure("", "ops/CPU-s", row.goal, lower_is_better=False)
    result = [Figure(row.name, rate, values("per_cpu_second"), medians, shape)]
    extras = {
        "per_second": Measure("wall", "ops/s", row.wall_goal, lower_is_better=False),
        "p99_us": Measure("p99", "µs", row.p99_goal),
    }
    for key, measure in extras.items():
        if measure.goal:
            result.append(Figure(f"{row.name}: {measure.name}", measure, values(key), {}, shape, in_mean=False))
    return result
