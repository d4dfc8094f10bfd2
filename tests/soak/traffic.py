"""Commands for the soak test. Names keep changing, so whatever is remembered about a name shows as growth."""

import json
import struct
from collections.abc import Callable, Sequence
from random import Random

from support.client import Client
from support.resp import Argument, encode
from support.server import Server

Commands = list[Sequence[Argument]]

WORDS = [f"{first}{second}" for first in ("red", "black", "snail", "swift") for second in ("kite", "wing", "tail")]
SETUP = [
    "FT.CREATE notes PREFIX 1 note: SCHEMA text TEXT tag TAG",
    "FT.CREATE docs ON JSON PREFIX 1 doc: SCHEMA $.title AS title TEXT $.tags[*] AS tags TAG $.price AS price NUMERIC "
    "$.vector AS vector VECTOR HNSW 6 TYPE FLOAT32 DIM 8 DISTANCE_METRIC L2",
]


def strings(random: Random, name: str) -> Commands:
    value = random.randbytes(random.choice([10, 100, 1000, 5000, 50_000]))
    return [
        ("SET", f"kept:{name}", value),
        ("SET", f"brief:{name}", value, "PX", random.randint(1, 2000)),
        ("APPEND", f"kept:{name}", "x"),
        ("INCR", f"count:{name}"),
        ("MGET", f"count:{name}", f"absent:{name}"),
    ]


def collections(random: Random, name: str) -> Commands:
    members = [f"m{number}" for number in range(random.choice([3, 30, 600]))]
    numbered = [word for pair in enumerate(members) for word in pair]
    return [
        ("RPUSH", f"list:{name}", *members),
        ("LPOP", f"list:{name}", 2),
        ("SADD", f"set:{name}", *members),
        ("SUNIONSTORE", "union", f"set:{name}"),
        ("HSET", f"hash:{name}", *numbered),
        ("HPEXPIRE", f"hash:{name}", random.randint(1, 2000), "FIELDS", 2, 0, 1),
        ("ZADD", f"zset:{name}", *numbered),
        ("ZPOPMIN", f"zset:{name}"),
        ("PFADD", f"hll:{name}", *members),
        (random.choice(["UNLINK", "TOUCH"]), f"list:{name}", f"set:{name}", f"zset:{name}"),
    ]


def streams(_: Random, name: str) -> Commands:
    return [
        ("XGROUP", "CREATE", f"stream:{name}", "g", 0, "MKSTREAM"),
        ("XADD", f"stream:{name}", "IDMP", name, name, "*", "a", 1),
        ("XREADGROUP", "GROUP", "g", name, "STREAMS", f"stream:{name}", ">"),
        ("XADD", "log", "MAXLEN", "~", 1000, "*", "name", name),
    ]


def scripts(_: Random, name: str) -> Commands:
    script = f"redis.call('SET', KEYS[1], cjson.encode({{'{name}'}}), 'PX', 500) return redis.call('GET', KEYS[1])"
    return [("EVAL", script, 1, f"script:{name}")]


def transactions(_: Random, name: str) -> Commands:
    return [("WATCH", name), ("MULTI",), ("INCR", name), ("PUBLISH", "news", name), ("DEL", name), ("EXEC",)]


def primitives(_: Random, name: str) -> Commands:
    # A filter is evicted only if it has a TTL.
    return [
        ("BF.ADD", f"bloom:{name}", name),
        ("EXPIRE", f"bloom:{name}", 60),
        ("CL.THROTTLE", f"rate:{name}", 5, 10, 1),
    ]


def records(random: Random, name: str) -> Commands:
    """They compress, and the indexes of SETUP follow them."""
    text = " ".join(random.choices(WORDS, k=random.choice([5, 50, 500])))
    vector = [random.random() for _ in range(8)]
    document = json.dumps({"title": f"{name} {text}", "tags": [name], "price": random.random(), "vector": vector})
    nearest = ("*=>[KNN 3 @vector $v]", "PARAMS", 2, "v", struct.pack("8f", *vector), "DIALECT", 2)
    return [
        ("SET", f"page:{name}", document),
        ("HSET", f"note:{name}", "text", f"{name} {text}", "tag", name),
        ("PEXPIRE", f"note:{name}", random.randint(1, 60_000)),
        ("JSON.SET", f"doc:{name}", "$", document),
        ("JSON.ARRAPPEND", f"doc:{name}", "$.tags", '"new"'),
        ("FT.SEARCH", "notes", random.choice(WORDS), "LIMIT", 0, 2),
        ("FT.SEARCH", "docs", *nearest),
        # The cursor is abandoned.
        ("FT.AGGREGATE", "docs", "@price:[0 0.05]", "LOAD", 1, "@price", "WITHCURSOR", "COUNT", 1, "MAXIDLE", 100),
    ]


def redis_8_types(random: Random, name: str) -> Commands:
    numbers = [random.random() for _ in range(random.choice([3, 300]))]
    return [
        ("ARINSERT", f"array:{name}", *map(str, numbers)),
        ("TS.CREATE", f"series:{name}", "LABELS", "name", name, "kind", "gauge"),
        ("TS.CREATE", f"summary:{name}"),
        ("TS.CREATERULE", f"series:{name}", f"summary:{name}", "AGGREGATION", "avg", 10),
        ("TS.MADD", *(word for time, number in enumerate(numbers) for word in (f"series:{name}", time, str(number)))),
        ("TS.MGET", "FILTER", f"name={name}"),
        *(("VADD", f"vectors:{name}", "VALUES", 2, str(x), 1, str(x), "SETATTR", "{}") for x in numbers[:20]),
        ("VSIM", f"vectors:{name}", "VALUES", 2, 1, 1),
        ("CF.ADD", f"cuckoo:{name}", name),
        ("EXPIRE", f"cuckoo:{name}", 60),
        ("CMS.INITBYDIM", f"cms:{name}", 200, 4),
        ("TOPK.RESERVE", f"topk:{name}", 5),
        ("TOPK.ADD", f"topk:{name}", name),
        ("TDIGEST.CREATE", f"digest:{name}"),
        ("TDIGEST.ADD", f"digest:{name}", *map(str, numbers)),
    ]


KINDS: list[Callable[[Random, str], Commands]] = [
    strings,
    collections,
    streams,
    scripts,
    transactions,
    primitives,
    records,
    redis_8_types,
]


def mixed_commands(random: Random) -> Commands:
    name = random.randbytes(8).hex()
    return [command for kind in KINDS for command in kind(random, name)]


def visit_and_vanish(server: Server, random: Random) -> None:
    """A client that leaves in the middle of something."""
    name = random.randbytes(8).hex()
    unfinished = [
        encode("BLPOP", name, 0),
        encode("XREAD", "BLOCK", 0, "STREAMS", name, "$"),
        encode("SUBSCRIBE", name, "news") + encode("PSUBSCRIBE", f"{name}*"),
        encode("WATCH", name) + encode("MULTI") + encode("SET", name, name),
        encode("CLIENT", "TRACKING", "ON", "BCAST", "PREFIX", name),
        encode("SET", name, bytes(100_000))[:50_000],
        encode("XRANGE", "log", "-", "+") * 3,
    ]
    with Client.connect(("127.0.0.1", server.port)) as client:
        client.run("HELLO", 3, "SETNAME", name)
        client.send_raw(random.choice(unfinished))
