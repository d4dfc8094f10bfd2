"""The shapes that workloads are written in, and the figures that come of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.lab import Lab
from support.server import Server

OURS = "redkite"


@dataclass(frozen=True)
class Dataset:
    """What the servers hold before a row runs. generator/requests.hpp describes the templates."""

    fills: Sequence[str] = ()  # Each is sent once for every combination of the variables in it.
    variables: Mapping[str, int] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)  # What <key> and the like stand for.
    order: str = "shuffled"
    then: Callable[[Lab, Server], None] | None = None  # Adds what no template can give.

    def expand(self, template: str) -> str:
        return re.sub(r"<([a-z]+)>", lambda match: self.words[match[1]], template)


@dataclass(frozen=True)
class Load:
    """One template or a weighted mix of them, and the clients that send it."""

    units: str | Mapping[str, int]
    connections: int = 50
    depth: int = 64
    options: Sequence[str] = ()  # Further flags for redkite-load.
    repeat_for: str = ""  # Variables that a sweep goes through although no template has them.

    @property
    def mix(self) -> Mapping[str, int]:
        return {self.units: 1} if isinstance(self.units, str) else self.units


@dataclass(frozen=True)
class Row:
    """A load whose throughput is measured. Goals are ratios to the better peer."""

    name: str
    data: Dataset
    load: Load
    peer_load: Load | None = None  # How the peers do the same job; whole units are then counted.
    spoils: bool = False  # Leaves the data unfit for the next row.
    consumes: bool = False  # Each round refills the data, and visits each element once.
    transport: str = "tcp"
    settings: Sequence[str] = ()
    replicated: bool = False
    goal: float | None = None
    wall_goal: float | None = None
    p99_goal: float | None = None
    only_peer: str | None = None


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    goal: float | None = None  # A ratio to the better peer, unless `absolute`.
    absolute: bool = False
    lower_is_better: bool = True


@dataclass(frozen=True)
class Experiment:
    """Anything else: `probe` starts one program and returns a value for each measure."""

    name: str
    probe: Callable[[Lab, Path], Sequence[float]]
    measures: Sequence[Measure]
    repeats: int = 1
    together: bool = False  # The servers are probed at the same time.
    only_peer: str | None = None  # OURS leaves both peers out.
    needs_traces: bool = False
    in_mean: bool = True  # Its first measure counts toward the suite's mean.


@dataclass(frozen=True)
class Suite:
    name: str
    rows: Sequence[Row | Experiment]
    mean_goal: float | None = None
    row_goal: float | None = None  # For rows without a goal of their own.
    seconds: float = 0.15
    rounds: int = 5
    against_reference: bool = False  # Its one peer is the Redis with modules that REDKITE_REFERENCE names.


@dataclass
class Figure:
    """One line of a table. A server that lacks the command has no value."""

    name: str
    measure: Measure
    values: dict[str, float] = field(default_factory=dict)
    details: dict[str, dict[str, float]] = field(default_factory=dict)  # By server.
    shape: str = ""
    failure: str = ""
    in_mean: bool = True

    @property
    def peer(self) -> str | None:
        best = min if self.measure.lower_is_better else max
        return best((name for name in self.values if name != OURS), key=self.values.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        if self.peer is None or self.values[self.peer] <= 0:
            return None
        return self.values[OURS] / self.values[self.peer]
