"""Time series: their memory, and a row for every command."""

from collections.abc import Iterator
from functools import partial

from bench import every_command, footprint
from bench.model import Dataset, Experiment, Measure, Row, Suite

KEY = "sensor:{k:8}"
LABELS = "LABELS kind heat room {k}"


def filled(count: int, samples: int, value: str) -> Dataset:
    fills = [
        f"TS.CREATE <key> DUPLICATE_POLICY LAST {LABELS} ; TS.CREATE <key>:sum",
        f"TS.ADD <key> {{t+1}}000 {value}",
    ]
    return Dataset(fills, {"k": count, "t": samples, "r": 50}, {"key": KEY})


COUNTS = filled(100, 1000, "{t}")
GAUGES = filled(100, 1000, "2{t}.{t}7{k}")

# The lines are as in every_command.py.
LINES = """
TS.ADD <key> * {r}.5
TS.MADD <key> * {r} <key> * {r}.25
TS.INCRBY <key> 1
TS.DECRBY <key> 1
slow: late= TS.ADD <key> {t+1}500 {r}
slow: TS.ADD <key> {t+1}500 {r} ; TS.DEL <key> {t+1}500 {t+1}500
TS.GET <key>
TS.INFO <key>
TS.ALTER <key> RETENTION 0
TS.CREATE new:{k} LABELS kind new ; DEL new:{k}
TS.CREATERULE <key> <key>:sum AGGREGATION sum 60000 ; TS.DELETERULE <key> <key>:sum
slow: TS.RANGE <key> - +
slow: averages= TS.RANGE <key> - + AGGREGATION avg 60000
slow: TS.REVRANGE <key> - + COUNT 10
slow: TS.MGET FILTER kind=heat
slow: TS.QUERYINDEX kind=heat
slow: TS.MRANGE 900000 + FILTER room=({k},{r})
slow: TS.MREVRANGE - + AGGREGATION max 60000 FILTER room=({k},{r}) GROUPBY kind REDUCE sum
"""


def memory(name: str, data: Dataset, goal: float) -> Experiment:
    return Experiment(name, partial(footprint.overhead, data, "k", 0), [Measure("", "B in all", goal)])


MEMORY = [
    memory("one-sample", Dataset([f"TS.ADD {KEY} 1000 1"], {"k": 50_000}), 0.1),
    memory("one-sample-labelled", Dataset([f"TS.ADD {KEY} 1000 1 {LABELS}"], {"k": 50_000}), 1.0),
    memory("2000-samples", Dataset([f"TS.ADD {KEY} {{t+1}}000 2{{t}}.{{t}}7"], {"k": 200, "t": 2000}), 1.0),
]


def command_rows() -> Iterator[Row]:
    yield from every_command.table("series", LINES, {"counts": COUNTS, "gauges": GAUGES})


COMMANDS = list(command_rows())
TIME_SERIES_SUITES = [
    Suite("series", COMMANDS, mean_goal=2.0, row_goal=1.0, seconds=0.05, rounds=3, against_reference=True),
    Suite("series-memory", MEMORY, against_reference=True),
]
