"""The rows of the `capacity` suite, and their targets. Those under held-out/ are not for tuning."""

from functools import partial

from bench.capacity import held, misses, speed
from bench.capacity.records import HELD_OUT_SET, PACKAGES, SETS, TUNING_SETS, RecordSet
from bench.footprint import MB
from bench.model import OURS, Experiment, Measure, Suite

NOISE = PACKAGES.as_noise()
# Each limit, with the share of the keys that is evicted before they are counted.
LIMITS = {"12mb": (12 * MB, 1.0), "1gb": (1024 * MB, 0.05)}

ON_AGAINST_OFF = [Measure("", "x off", 0.97, absolute=True, lower_is_better=False)]
LEVEL_WITH_PEER = [Measure("", "ops/CPU-s", 1.0, lower_is_better=False)]
MISSES = [Measure("real", "x LRU", 0.66, absolute=True), Measure("random", "x LRU", 0.9, absolute=True)]
RELOAD = [Measure("missing", "keys", 0, absolute=True), Measure("peak", "x limit", 1.25, absolute=True)]

# Only the records held count toward the suite's mean.
compared = partial(Experiment, in_mean=False)
alone = partial(Experiment, in_mean=False, only_peer=OURS)


def held_rows(group: str, name: str, sets: list[RecordSet]) -> list[Experiment]:
    measures = [Measure("", "records", 2.0, lower_is_better=False)]
    return [
        Experiment(f"{group}/{size}/{name}", partial(held.records_held, sets, limit, turnover), measures)
        for size, (limit, turnover) in LIMITS.items()
    ]


def miss_rows(group: str, trace: str) -> list[Experiment]:
    return [
        alone(
            f"{group}/{trace}/{percent}%",
            partial(misses.misses_against_lru, trace, percent / 100, [PACKAGES, NOISE]),
            MISSES,
            needs_traces=trace != misses.GENERATED,
        )
        for percent in (2, 10)
    ]


def reload_rows(megabytes: int) -> list[Experiment]:
    group, limit = f"reload/{megabytes}mb", megabytes * MB
    whole_log = ["--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"]
    primarys_peak = Measure("primary's peak", "x limit", 1.25, absolute=True)
    return [
        alone(f"{group}/restart", partial(held.restart, ["--save", "86400 1"], limit), RELOAD),
        alone(f"{group}/aof", partial(held.restart, whole_log, limit), RELOAD),
        alone(f"{group}/full-sync", partial(held.full_sync, limit), [*RELOAD, primarys_peak]),
    ]


ROWS = [
    *(row for records in TUNING_SETS for row in held_rows("records", records.name, [records])),
    *held_rows("records", "mixed", TUNING_SETS),
    *held_rows("held-out/records", HELD_OUT_SET.name, [HELD_OUT_SET]),
    compared("idle", held.idle_memory, [Measure(records.name, "MB", 0.4) for records in SETS], together=True),
    *miss_rows("misses", misses.GENERATED),
    *miss_rows("misses", "web12"),
    *miss_rows("held-out/misses", "orm-night"),
    alone("speed/hot-keys", speed.hot_keys, ON_AGAINST_OFF),
    alone("speed/incompressible", partial(speed.incompressible_writes, NOISE), ON_AGAINST_OFF),
    compared("speed/cold-get-50x1", speed.cold_reads, LEVEL_WITH_PEER),
    compared("speed/cache-aside", speed.cache_aside, LEVEL_WITH_PEER),
    alone("longest-turn", speed.longest_turn, [Measure("", "CPU-ms", 2, absolute=True)]),
    *reload_rows(64),
    *reload_rows(256),
]

CAPACITY = Suite("capacity", ROWS, mean_goal=3.0)
