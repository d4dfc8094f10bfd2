"""Every workload and its target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from bench import documents, durability, every_command, footprint, scaling, scripts, sketches, slow_snapshots, stock
from bench.applications import APPLICATIONS
from bench.capacity.suite import CAPACITY
from bench.datasets import NOTHING, Shape, strings, with_fills
from bench.insight import insight_suite
from bench.lab import CLUSTER_NODE
from bench.model import Dataset, Experiment, Load, Measure, Row, Suite
from bench.pressure import PRESSURE
from bench.search.suite import SEARCH_SUITES
from bench.time_series import TIME_SERIES_SUITES
from bench.vector_sets import VECTOR_SET_SUITES

KEYS = 1_500_000
TWENTY = "abcdefghijklmopqrstu"  # Variables for MGET's keys; n is the serial number.
STRINGS = replace(strings(KEYS, "{#24}"), variables=dict.fromkeys(TWENTY, KEYS) | {"z": 192})
SET = "SET <key> <value>"
MIX = {"GET <key>": 4, SET: 1}

CORE = [
    Row("get", STRINGS, Load("GET <key>")),
    Row("get-absent", STRINGS, Load("GET nay:{k:10}")),
    Row("mget-20", STRINGS, Load("MGET " + " ".join(f"key:{{{letter}:10}}" for letter in TWENTY), depth=4)),
    Row("set", STRINGS, Load(SET)),
    Row("set-nx-px+del", STRINGS, Load("SET lock:{k:9} {#16} NX PX 30000 ; DEL lock:{k:9}")),
    Row("setbit+getbit", STRINGS, Load({"SETBIT <key> {z} 1": 1, "SETBIT <key> {z} 0": 1, "GETBIT <key> {z}": 2})),
    Row("set-ex", strings(KEYS, "{#24}", options="EX 3600"), Load(f"{SET} EX 3600")),
    Row("incr", strings(KEYS, "10000"), Load("INCR <key>")),
]

MIXES = [
    Row("50x16", STRINGS, Load(MIX, 50, 16), goal=2.0),
    Row("50x1", STRINGS, Load(MIX, 50, 1), goal=1.1, p99_goal=1.0),
    Row("1x1", STRINGS, Load(MIX, 1, 1), goal=1.1, p99_goal=1.0),
]


def values_of(size: int) -> Dataset:
    """About 150 MB of them."""
    return strings(150_000_000 // size, f"{{#{size}}}")


def value_rows() -> Iterator[Row]:
    for name, size in [("200b", 200), ("700b", 700), ("3kb", 3000), ("16kb", 16_000), ("100kb", 100_000)]:
        for depth, goal in [(1, 1.2), (4, 1.45), (16, 2.1)]:
            load = Load(MIX, 50, depth)
            yield Row(f"{name}/50x{depth}", values_of(size), load, goal=goal if size in (700, 3000) else None)


LARGE_VALUES = [
    Row(f"{verb}-{name}", values_of(size), Load(template, 10, 1))
    for name, size in [("60kb", 60_000), ("200kb", 200_000), ("1mb", 1_000_000)]
    for verb, template in [("get", "GET <key>"), ("set", SET)]
]

SLIDING = [
    Row(f"{name}/50x{depth}", values_of(size), Load(MIX, 50, depth, ["--slide"]), goal=goal)
    for name, size, depth, goal in [("200b", 200, 16, None), ("1kb", 1000, 16, 1.5), ("1kb", 1000, 64, None)]
]

# The key changes fastest, so every collection gains one element before any gains another.
IN_TURN = Dataset([], {"k": 5000, "m": 60}, order="sorted")
GROWERS = {
    "hash": "HSET cart:{k:6} item:{m:2} {#12}",
    "list": "RPUSH feed:{k:6} {m:2}{#18}",
    "set": "SADD seen:{k:6} {m:2}{#14}",
    "zset": "ZADD rate:{k:6} 17000000{m:2}.{k:4} {#16}",
    "stream": "XADD log:{k:6} * reading {m:2}{#10}",
}


def interleaved_rows() -> Iterator[Row | Experiment]:
    for kind, template in GROWERS.items():
        yield Row(kind, IN_TURN, Load(template, 1), consumes=True)
    for kind, template in GROWERS.items():
        data = replace(IN_TURN, fills=[template], variables={"k": 50_000, "m": 60})
        yield total(f"{kind}/memory", data)


# Shapes on which the commands' usual rows say little.
BITMAPS = Dataset(["SETRANGE bits:{k} 0 {#100000}"], {"k": 500, "z": 800_000})
INTEGER_SETS = Dataset(["SADD ids:{k} {m}{k}", "SADD ids:{k} {m}"], {"k": 100, "j": 100, "m": 200})
BOARDS = Shape(2000, 300).of("zset")
UNUSUAL = [
    Row("setbit+getbit-100kb", BITMAPS, Load({"SETBIT bits:{k} {z} 1": 1, "GETBIT bits:{k} {z}": 1}), goal=2.3),
    Row("bitcount-100kb", BITMAPS, Load("BITCOUNT bits:{k}", 1)),
    Row("sunionstore-integers", INTEGER_SETS, Load("SUNIONSTORE both ids:{k} ids:{j}", 1)),
    Row("zincrby-300", BOARDS, Load("ZINCRBY <key> 3 <member>")),
]

CONTAINER_COMMANDS = {
    "hash": [
        "HGET <key> <member>",
        "HSET <key> <member> <value>",
        "HMGET <key> <member> <first> <last>",
        "HDEL <key> <member> ; HSET <key> <member> <value>",
        "HINCRBY <key> count 1",
    ],
    "list": ["LRANGE <key> 0 9", "LPUSH <key> <member> ; RPOP <key>"],
    "set": ["SISMEMBER <key> <member>", "SREM <key> <member> ; SADD <key> <member>"],
    "zset": [
        "ZSCORE <key> <member>",
        "ZRANK <key> <member>",
        "ZRANGE <key> {m} {m+9}",
        "ZINCRBY <key> 3 <member>",
        "ZADD <key> {r} <member>",
    ],
    "stream": ["XRANGE <key> {m+1} + COUNT 5", "XADD <key> MAXLEN ~ <size> * reading <value>"],
}
WHOLE_VALUE_READS = {"hash": "HGETALL <key>", "set": "SMEMBERS <key>"}


def container_rows() -> Iterator[Row]:
    for kind, templates in CONTAINER_COMMANDS.items():
        small = Shape(20_000 if kind == "stream" else 200_000, 8).of(kind)
        whole = [WHOLE_VALUE_READS[kind]] if kind in WHOLE_VALUE_READS else []
        yield from every_command.table(kind, "\n".join(whole + templates), {"small": small})
        yield from every_command.table(kind, "\n".join(templates), {"large": Shape(3, 200_000).of(kind)})


def overhead(name: str, data: Dataset, items: str, data_bytes: int, settings: Sequence[str] = ()) -> Experiment:
    probe = partial(footprint.overhead, data, items, data_bytes, settings=settings)
    return Experiment(name, probe, [Measure("", f"B over {data_bytes}")])


def total(name: str, data: Dataset) -> Experiment:
    """For a shape with numbers or deadlines, which have no one size to subtract."""
    return Experiment(name, partial(footprint.overhead, data, "km", 0), [Measure("", "B in all")], in_mean=False)


def key_memory(*settings: str) -> list[Experiment]:
    return [
        overhead(f"{name}/{keys // 1000}k", strings(keys, value, key, options), "k", data_bytes, settings)
        for name, key, value, options, data_bytes in [
            ("counter", "key:{k:10}", "12345", "", 19),
            ("24b", "key:{k:10}", "{#24}", "", 38),
            ("40b-ttl", "session:{k:15}", "{#40}", "EX 86400", 63),
            ("300b-ttl", "page:{k:13}", "{#300}", "EX 86400", 318),
        ]
        for keys in (250_000, 600_000, 1_100_000)
    ]


KEY_MEMORY = key_memory()

# The keys of one MGET must share a slot, so that row has twenty keys to each hash tag.
TAGGED = replace(strings(KEYS // 20, "{#24}", "{{k:8}}:{m:3}"), variables={"k": KEYS // 20, "m": 20})
TAGGED_MGET = Row("mget-20", TAGGED, Load("MGET " + " ".join(f"{{{{k:8}}}}:{m:03}" for m in range(20)), depth=4))
CLUSTER_CORE = [
    replace(TAGGED_MGET if row.name == TAGGED_MGET.name else row, settings=CLUSTER_NODE, only_peer="redis")
    for row in CORE
]
CLUSTER_MEMORY = [replace(row, only_peer="redis") for row in key_memory(*CLUSTER_NODE)]

ELEMENT_MEMORY = [
    overhead("hash-8", Shape(100_000, 8, value="{#16}").of("hash"), "km", 23),
    overhead("hash-200k", Shape(4, 200_000).of("hash"), "km", 21),
    overhead("set-200k", Shape(4, 200_000).of("set"), "km", 7),
    overhead("zset-60", Shape(20_000, 60, member="member:{m:2}").of("zset"), "km", 11),
    overhead("zset-200k", Shape(4, 200_000).of("zset"), "km", 12),
    overhead("list", Shape(4, 200_000, member="m{m:6}{#21}").of("list"), "km", 28),
    overhead("stream", Shape(4, 200_000, value="{#20}").of("stream"), "km", 20),
    total("hash-integers", Shape(20_000, 50, member="{m+1000}", value="{k+1000000}").of("hash")),
    total("hash-8-ttl", with_fills(Shape(100_000, 8).of("hash"), "HEXPIRE <key> 9000 FIELDS 1 <member>")),
    total("list-integers", Shape(4, 200_000, member="{m+1700000000000}").of("list")),
    *(
        replace(total(f"array-{name}", data), only_peer="redis")
        for name, data in [
            ("8", every_command.arrays(50_000, 8, "{#7}")),
            ("200k", every_command.arrays(4, 200_000, "{#7}")),
            ("200k-shuffled", replace(every_command.arrays(4, 200_000, "{#7}"), order="shuffled")),
            ("integers", every_command.arrays(4, 200_000, "{m+1700000000000}")),
            ("1kb", every_command.arrays(4, 10_000, "{#1000}")),
            ("sparse", every_command.arrays(4, 100_000, "{#7}", gap_digits=9)),
        ]
    ),
]

EXPIRY = [
    Experiment(
        "2000-among-1m",
        footprint.expiry_delay,
        [Measure("all gone, or given up", "ms", 50, absolute=True), Measure("left", "keys", 0, absolute=True)],
    )
]

MISS_RATIO = [
    Experiment(
        policy,
        partial(footprint.miss_ratio, f"allkeys-{policy}"),
        [Measure("misses", "%", 1.0), Measure("above exact LRU", "points", goal, absolute=True)],
        together=True,
    )
    for policy, goal in [("lru", 1.0), ("lfu", None)]
]

SHIFTING = [Experiment("50b-500b-5kb", footprint.shifting_sizes, [Measure("peak", "x limit", 1.2, absolute=True)])]

IDLE = [
    Experiment("start", footprint.start_time, [Measure("", "ms")], repeats=7, only_peer="redis"),
    Experiment(
        "idle",
        footprint.idle_cost,
        [Measure("resident", "MB"), Measure("CPU", "µs/s")],
        together=True,
        only_peer="redis",
    ),
    Experiment("connection", footprint.idle_connections, [Measure("", "B")], together=True, only_peer="redis"),
]

SAVE = [
    Experiment("3m-keys", durability.save_and_restart, [Measure("save", "s", 1 / 2), Measure("restart", "s", 1 / 3)])
]


def bgsave(name: str, data: Dataset, write: str, order: str, peak_goal: float | None) -> Experiment:
    measures = [
        Measure("slowest reply", "ms", 1 / 3),
        Measure("peak memory", "x", peak_goal, absolute=True),
        Measure("duration", "s"),
    ]
    return Experiment(name, partial(durability.bgsave_under_writes, data, write, order), measures)


# Ten members to a command, for a quick fill.
HUGE_ZSET = Dataset(
    ["ZADD board " + " ".join(f"{{m}}{digit} m{{m:6}}{digit}" for digit in range(10))],
    {"m": 500_000, "d": 10},
    order="sorted",
)
BGSAVE = [
    bgsave("1gb", strings(1_000_000, "{#200}" + "repetitive" * 80), SET, "shuffled", 1.1),
    bgsave("5m-zset", HUGE_ZSET, "ZINCRBY board 7 m{m:6}{d}", "random", None),
]


def aof(policy: str) -> list[str]:
    # A rewrite would run on into the other servers' rounds.
    return ["--appendonly", "yes", "--appendfsync", policy, "--auto-aof-rewrite-percentage", "0"]


AOF = [
    Row("set-everysec", STRINGS, Load(SET), settings=aof("everysec"), goal=2.5),
    Row("set-always", strings(100_000, "{#24}"), Load(SET, depth=1), settings=aof("always"), goal=1.0, wall_goal=1.0),
]

LUA = replace(
    NOTHING,
    fills=scripts.load(scripts.UNLOCK, scripts.ACQUIRE, scripts.RELEASE, scripts.RELEASE_AND_TELL, scripts.FLASH_SALE),
)


def lua_lock(call: Callable[[str], str], key: str, release: str = scripts.RELEASE) -> str:
    return f"{call(scripts.ACQUIRE)} 1 {key} owner:{{n}} 30000 ; {call(release)} 1 {key} owner:{{n}}"


LOCKS = [
    Row(
        "uncontended",
        LUA,
        Load("LOCK.ACQUIRE lock:{k} owner:{n} 30000 REENTRANT ; LOCK.RELEASE lock:{k} owner:{n}"),
        Load(lua_lock(scripts.by_sha, "lock:{k}")),
        goal=4.0,
    ),
    Row(
        "50-contenders",
        LUA,
        Load("LOCK.ACQUIRE lock owner:{n} 30000 WAIT 0 ; LOCK.RELEASE lock owner:{n}", depth=1),
        Load(
            lua_lock(scripts.by_sha, "lock", scripts.RELEASE_AND_TELL),
            depth=1,
            options=["--subscribers", "50", "--retry"],
        ),
        wall_goal=2.0,
        p99_goal=1.0,
    ),
]


def script_rows() -> Iterator[Row]:
    sale = with_fills(LUA, "SET stock:{r} 1000000000")
    user = scripts.quoted('{"name":"Ada Lovelace","visits":1,"roles":["admin","author"],"city":"London"}')
    users = with_fills(strings(100_000, user), *scripts.load(scripts.JSON_ROUND_TRIP))
    calls: dict[str, Callable[[str], str]] = {"eval": scripts.by_text, "evalsha": scripts.by_sha}
    for verb, call in calls.items():
        unlock = f"SET lock:{{k}} owner:{{n}} NX PX 30000 ; {call(scripts.UNLOCK)} 1 lock:{{k}} owner:{{n}}"
        yield Row(f"unlock/{verb}", LUA, Load(unlock))
        yield Row(f"reentrant-lock/{verb}", LUA, Load(lua_lock(call, "lock:{k}")))
        # Each buyer buys once, so a second pass over the same requests would find nothing to do.
        buyers = replace(sale, variables={"r": 10, "k": 6000})
        yield Row(f"flash-sale/{verb}", buyers, Load(f"{call(scripts.FLASH_SALE)} 0 {{r}} user:{{k}}"), consumes=True)
        yield Row(f"cjson/{verb}", users, Load(f"{call(scripts.JSON_ROUND_TRIP)} 1 <key>"))


REPLICATION: list[Row | Experiment] = [
    Row("set", STRINGS, Load(SET), settings=durability.PROMPT_SYNC, replicated=True, goal=2.5),
    Experiment("full-sync", durability.full_sync, [Measure("", "s", 0.5)]),
    Experiment("stalled", durability.stalled_replica, [Measure("growth", "x limit", 1.0, absolute=True)]),
]

SOME = strings(500_000, "{#24}")
FEATURES = [
    Row("resp3", SOME, Load(MIX, options=["--greeting", "HELLO 3"])),
    Row("transaction", SOME, Load(f"MULTI ; GET <other> ; {SET} ; EXEC")),
    Row("5000-connections", SOME, Load(MIX, 5000, 1)),
    Row("connect-and-close", SOME, Load("GET <key>", depth=1, options=["--reconnect"])),
    Row("publish-to-1", SOME, Load("PUBLISH news {#64}", options=["--subscribers", "1"])),
    Row("publish-to-50", SOME, Load("PUBLISH news {#64}", 4, 16, ["--subscribers", "50"])),
    Row("blocking-hand-over", Dataset(["RPUSH baton x"]), Load("BLPOP baton 0 ; RPUSH baton x", depth=1)),
    Row("unix-socket", SOME, Load(MIX), transport="unix"),
    Row("tls", SOME, Load(MIX), transport="tls"),
    Row(
        "eviction",
        replace(strings(150_000, "{#100}"), variables={"k": 150_000, "j": 100_000_000}),
        Load("SET new:{j:10} <value>"),
        Load("SET new:{j:10} <value>", options=footprint.PEER_EVICTING),
        settings=["--maxmemory", "32mb", "--maxmemory-policy", "allkeys-lru"],
    ),
]

STOCK = [
    Experiment(
        f"{test}/50x{depth}",
        partial(stock.redis_benchmark, test, depth),
        [Measure("wall", "ops/s", lower_is_better=False), Measure("CPU", "ops/CPU-s", lower_is_better=False)],
    )
    for test, depth in [("set,get", 1), *((test, 64) for test in ("set,get", "incr", "lpush,lpop", "hset", "zadd"))]
]

SUITES = [
    Suite("core", CORE, mean_goal=3.3, row_goal=2.3, seconds=0.12),
    Suite("mixes", MIXES, seconds=0.2, rounds=7),
    Suite("values", list(value_rows()), row_goal=1.0),
    Suite("large-values", LARGE_VALUES, row_goal=1.2),
    Suite("sliding", SLIDING, row_goal=1.0),
    Suite("interleaved", list(interleaved_rows()), row_goal=1.0, rounds=3),
    Suite("unusual", UNUSUAL, row_goal=1.3),
    APPLICATIONS,
    Suite("key-memory", KEY_MEMORY, mean_goal=0.55),
    Suite("cluster-core", CLUSTER_CORE, mean_goal=2.7, seconds=0.12),
    Suite("cluster-memory", CLUSTER_MEMORY, mean_goal=0.6),
    Suite("element-memory", ELEMENT_MEMORY, mean_goal=0.6, row_goal=1.0),
    Suite("expiry", EXPIRY),
    Suite("miss-ratio", MISS_RATIO),
    CAPACITY,
    Suite("shifting", SHIFTING),
    PRESSURE,
    insight_suite(CORE),
    Suite("idle", IDLE),
    Suite("idle-modules", IDLE, row_goal=1.0, against_reference=True),
    Suite("containers", list(container_rows()), mean_goal=2.5, row_goal=1.5, seconds=0.06, rounds=3),
    Suite("save", SAVE),
    Suite("bgsave", BGSAVE),
    Suite("slow-disk", slow_snapshots.ROWS),
    Suite("aof", AOF, seconds=1.0, rounds=3),
    Suite("locks", LOCKS, seconds=0.25),
    Suite("scripts", list(script_rows()), mean_goal=2.0, row_goal=1.3, rounds=3),
    Suite("replication", REPLICATION),
    Suite("commands", every_command.ROWS, mean_goal=3.0, row_goal=1.3, seconds=0.025, rounds=3),
    Suite("json", documents.WORKLOADS, mean_goal=2.5, row_goal=1.0, rounds=3, against_reference=True),
    Suite("json-memory", documents.MEMORY, against_reference=True),
    Suite(
        "json-commands", documents.COMMANDS, mean_goal=2.5, row_goal=1.0, seconds=0.05, rounds=3, against_reference=True
    ),
    *SEARCH_SUITES,
    *VECTOR_SET_SUITES,
    *TIME_SERIES_SUITES,
    Suite("sketches", sketches.COMMANDS, mean_goal=2.0, row_goal=1.0, seconds=0.05, rounds=3, against_reference=True),
    Suite("sketches-memory", sketches.MEMORY, against_reference=True),
    Suite("features", FEATURES, row_goal=1.0, rounds=3),
    Suite("stock", STOCK),
    Suite("scaling", scaling.ROWS),
]
