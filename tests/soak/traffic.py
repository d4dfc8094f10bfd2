"""Commands for the soak test. Names keep changing, so whatever is remembered about a name shows as growth."""

from collections.abc import Callable, Sequence
from random import Random

from support.client import Client
from support.resp import Argument, encode
from support.server import Server

Commands = list[Sequence[Argument]]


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
    # These filters are not evicted, so small values slowly displace large ones, and fill memory in about half an hour.
    return [("BF.ADD", f"bloom:{name}", name), ("CL.THROTTLE", f"rate:{name}", 5, 10, 1)]


KINDS: list[Callable[[Random, str], Commands]] = [strings, collections, streams, scripts, transactions, primitives]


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
