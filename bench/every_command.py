"""A row for every data command, on small and on large values, in shapes that no other suite uses.

A command that removes something is paired with the one that puts it back, or else consumes a fresh fill.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bench import scripts
from bench.datasets import Shape, strings, with_fills
from bench.lab import ask
from bench.model import Dataset, Load, Row
from support.client import Client

# A line is a template, after optional marks:
#   name=   tells apart rows of the same commands
#   whole:  visits a whole large value, so one connection's 64 commands fill a round
#   slow:   the same, on small values too
#   spoils: and consumes: as in Row
VALUES = """
GET <key>
SET <key> <value>
GETSET <key> <value>
GETRANGE <key> 2 -3
SUBSTR <key> 2 -3
SETRANGE <key> 3 patch
STRLEN <key>
MGET <key> <other> absent
MSET <key> <value> <other> <value>
GETDEL <key> ; SET <key> <value>
DEL <key> ; SETNX <key> <value>
UNLINK <key> ; MSETNX <key> <value>
DELEX <key> IFNE other ; SET <key> <value>
DIGEST <key>
DUMP <key>
COPY <key> copy:{r} REPLACE
GETBIT <key> {r}
SETBIT <key> {r} 1 ; SETBIT <key> {r} 0
BITCOUNT <key>
BITPOS <key> 1
BITOP XOR result:{r} <key> <other>
BITFIELD <key> INCRBY u8 {r} 1 GET i16 8
BITFIELD_RO <key> GET u12 {r}
spoils: APPEND <key> tail
"""

EXPIRING = """
SETEX <key> 9000 <value>
PSETEX <key> 9000000 <value>
MSETEX 2 <key> <value> <other> <value> EX 9000
GETEX <key> EX 9000
EXPIRE <key> {r+9000}
PEXPIRE <key> {r+9000000}
EXPIREAT <key> {r+4000000000}
PEXPIREAT <key> {r+4000000000000}
PERSIST <key> ; EXPIRE <key> 9000
TTL <key>
PTTL <key>
EXPIRETIME <key>
PEXPIRETIME <key>
"""

KEYS = """
EXISTS <key>
TYPE <key>
TOUCH <key>
DBSIZE
RANDOMKEY
OBJECT ENCODING <key>
OBJECT IDLETIME <key>
OBJECT REFCOUNT <key>
MEMORY USAGE <key>
RENAME <key> moved:{n} ; RENAMENX moved:{n} <key>
MOVE <key> 1 ; SELECT 1 ; MOVE <key> 0 ; SELECT 0
SWAPDB 0 1 ; SWAPDB 1 0
SET lock:{k} mine ; DELIFEQ lock:{k} mine
SCAN {k} COUNT 10
LCS <key> <other>
RESTORE restored:{r} 0 {x000b68656c6c6f20776f726c640900db0e1875f241c385} REPLACE
WATCH <key> ; UNWATCH
INCR <key>
DECR <key>
INCRBY <key> {r}
DECRBY <key> {r}
INCREX <key> BYINT 2
spoils: INCRBYFLOAT <key> 0.25
"""

HASHES = """
HGET <key> <member>
HSET <key> <member> <value>
HMSET <key> <member> <value> <first> <value>
HMGET <key> <member> <first> <last>
HDEL <key> <member> ; HSETNX <key> <member> <value>
HGETDEL <key> FIELDS 1 <member> ; HSET <key> <member> <value>
HEXISTS <key> <member>
HLEN <key>
HSTRLEN <key> <member>
HRANDFIELD <key> 3 WITHVALUES
HSCAN <key> 0
HIMPORT PREPARE user name age ; HIMPORT SET result:{j} user <value> {r}
whole: HGETALL <key>
whole: HKEYS <key>
whole: HVALS <key>
HINCRBY <key> count 3
spoils: HINCRBYFLOAT <key> price 0.25
"""

EXPIRING_FIELDS = """
HEXPIRE <key> {r+9000} FIELDS 1 <member>
HPEXPIRE <key> {r+9000000} FIELDS 1 <member>
HEXPIREAT <key> {r+4000000000} FIELDS 1 <member>
HPEXPIREAT <key> {r+4000000000000} FIELDS 1 <member>
HPERSIST <key> FIELDS 1 <member> ; HEXPIRE <key> 9000 FIELDS 1 <member>
HGETEX <key> EX 9000 FIELDS 1 <member>
HSETEX <key> EX 9000 FIELDS 1 <member> <value>
HTTL <key> FIELDS 1 <member>
HPTTL <key> FIELDS 1 <member>
HEXPIRETIME <key> FIELDS 1 <member>
HPEXPIRETIME <key> FIELDS 1 <member>
"""

LISTS = """
LLEN <key>
LINDEX <key> {m}
LRANGE <key> {m} {m+9}
LSET <key> {m} <member>
whole: LPOS <key> <member>
whole: LINSERT <key> BEFORE <member> extra ; LREM <key> 1 extra
whole: SORT <key> ALPHA
whole: SORT_RO <key> ALPHA DESC LIMIT 0 5
LPUSH <key> <member> ; LTRIM <key> 1 -1
LMOVE <key> <key> LEFT RIGHT
BLMOVE <key> <key> LEFT RIGHT 1
LMOVEM <key> <key> LEFT RIGHT COUNT 5 BULK
BLMOVEM <key> <key> LEFT RIGHT 1 EXACTLY 5 OBO
RPOPLPUSH <key> <key>
BRPOPLPUSH <key> <key> 1
LPUSH <key> <member> ; RPOP <key>
RPUSH <key> <member> ; LPOP <key>
LPUSHX <key> <member> ; BRPOP <key> 1
RPUSHX <key> <member> ; BLPOP <key> 1
LMPOP 1 <key> LEFT ; RPUSH <key> <member>
BLMPOP 1 1 <key> LEFT ; RPUSH <key> <member>
"""

SETS = """
SCARD <key>
SISMEMBER <key> <member>
SMISMEMBER <key> <member> <first> absent
SRANDMEMBER <key> 3
SSCAN <key> 0
SREM <key> <member> ; SADD <key> <member>
SMOVE <key> spare <member> ; SMOVE spare <key> <member>
whole: SMEMBERS <key>
whole: SINTER <key> <other>
whole: SINTERCARD 2 <key> <other>
whole: SUNION <key> <other>
whole: SUNIONCARD 2 <key> <other>
whole: SDIFF <key> <other>
whole: SDIFFCARD 2 <key> <other>
whole: SINTERSTORE result:{j} <key> <other>
whole: SUNIONSTORE result:{j} <key> <other>
whole: SDIFFSTORE result:{j} <key> <other>
whole: DUMP <key>
whole: COPY <key> result:{j} REPLACE
"""

SORTED_SETS = """
ZCARD <key>
ZSCORE <key> <member>
ZMSCORE <key> <member> <first> absent
ZRANK <key> <member>
ZREVRANK <key> <member>
ZCOUNT <key> {m} {m+9}
ZRANGE <key> {m} {m+9} WITHSCORES
ZREVRANGE <key> {m} {m+9}
ZRANGEBYSCORE <key> {m} {m+9}
ZREVRANGEBYSCORE <key> {m+9} {m}
ZLEXCOUNT <key> [<member> [<far>
ZRANGEBYLEX <key> [<member> [<far>
ZREVRANGEBYLEX <key> [<far> [<member>
ZRANGESTORE result:{j} <key> {m} {m+9}
ZRANDMEMBER <key> 3
ZSCAN <key> 0
ZREM <key> <member> ; ZADD <key> {m} <member>
ZREMRANGEBYRANK <key> {m} {m} ; ZADD <key> {m} <member>
ZREMRANGEBYSCORE <key> {m} {m} ; ZADD <key> {m} <member>
ZREMRANGEBYLEX <key> [<member> [<member> ; ZADD <key> {m} <member>
ZPOPMIN <key> ; ZADD <key> 0 <first>
BZPOPMIN <key> 1 ; ZADD <key> 0 <first>
ZMPOP 1 <key> MIN ; ZADD <key> 0 <first>
BZMPOP 1 1 <key> MIN ; ZADD <key> 0 <first>
ZPOPMAX <key> ; ZADD <key> <size> <last>
BZPOPMAX <key> 1 ; ZADD <key> <size> <last>
whole: ZINTER 2 <key> <other>
whole: ZINTERCARD 2 <key> <other>
whole: ZUNION 2 <key> <other>
whole: ZDIFF 2 <key> <other>
whole: ZINTERSTORE result:{j} 2 <key> <other>
whole: ZUNIONSTORE result:{j} 2 <key> <other>
whole: ZDIFFSTORE result:{j} 2 <key> <other>
spoils: ZINCRBY <key> 1.5 <member>
"""

PLACES = """
GEOPOS <key> <member>
GEOHASH <key> <member>
GEODIST <key> <member> <first> km
slow: GEOSEARCH <key> FROMMEMBER <member> BYBOX 200 200 m ASC WITHDIST
slow: GEOSEARCHSTORE result:{j} <key> FROMMEMBER <member> BYRADIUS 100 m
slow: GEORADIUS <key> 13.{m+1000} 52.{m+5000} 100 m
slow: GEORADIUS_RO <key> 13.{m+1000} 52.{m+5000} 100 m COUNT 3
slow: GEORADIUSBYMEMBER <key> <member> 100 m
slow: GEORADIUSBYMEMBER_RO <key> <member> 100 m WITHCOORD
spoils: GEOADD <key> 13.{r} 52.{m+5000} <member>
"""

HYPERLOGLOGS = """
PFCOUNT <key>
union= slow: PFCOUNT <key> <other>
slow: PFMERGE result:{j} <key> <other>
spoils: PFADD <key> visitor:{r}
"""

STREAMS = """
XLEN <key>
XINFO STREAM <key>
XINFO GROUPS <key>
XINFO CONSUMERS <key> busy
XRANGE <key> {m+1} + COUNT 5
XREVRANGE <key> {m+1} - COUNT 5
XREAD COUNT 5 STREAMS <key> {m}-1
capped= XREAD MAXCOUNT 5 MAXSIZE 1000 STREAMS <key> {m}-1
XPENDING <key> busy {m+1} + 5
XCLAIM <key> busy bob 0 {m+1}-1
XAUTOCLAIM <key> busy ann 0 {m+1} COUNT 2
XNACK <key> busy FAIL IDS 1 {m+1}-1 ; XCLAIM <key> busy ann 0 {m+1}-1
XGROUP CREATE <key> brief{n} $ ; XGROUP DESTROY <key> brief{n}
XGROUP CREATECONSUMER <key> busy eve ; XGROUP DELCONSUMER <key> busy eve
XGROUP SETID <key> fresh {m}
XSETID <key> {r+9000}-0
XCFGSET <key> IDMP-MAXSIZE {m+1}
XIDMPRECORD <key> producer item{m} {m+1}-1
spoils: XADD <key> MAXLEN ~ <size> * reading <value>
consumes: XREADGROUP GROUP fresh ann COUNT 1 STREAMS <key> >
consumes: XACK <key> busy {m+1}-1
consumes: XDEL <key> {m+1}-1
consumes: XDELEX <key> DELREF IDS 1 {m+1}-1
consumes: XACKDEL <key> busy IDS 1 {m+1}-1
consumes: XTRIM <key> MINID {m+1}-2
"""

# Element m is at the index <index>, and <far> is nine elements further.
ARRAYS = """
ARGET <key> <index>
ARMGET <key> <index> 0 <far>
ARGETRANGE <key> <index> <near>
ARSCAN <key> <index> <far> LIMIT 10
ARLASTITEMS <key> 10 REV
ARLEN <key>
ARCOUNT <key>
ARNEXT <key>
ARINFO <key>
ARSEEK <key> <end>
ARSET <key> <index> <value>
ARMSET <key> <index> <value> 0 <value>
ARDEL <key> <index> ; ARSET <key> <index> <value>
ARDELRANGE <key> <index> <near> ; ARSET <key> <index> <value> <value> <value> <value> <value>
whole: sum= AROP <key> 0 <end> SUM
whole: match= AROP <key> 0 <end> MATCH <value>
whole: match= ARGREP <key> - + MATCH 123
whole: glob= ARGREP <key> - + GLOB *1?3 WITHVALUES
whole: re= ARGREP <key> - + RE ^[0-4]+[a-f5]9 NOCASE
spoils: ARINSERT <key> <value>
spoils: ARRING <key> <size> <value>
"""

SCRIPTS = f"""
{scripts.by_text(scripts.READ)} 1 <key>
{scripts.by_text(scripts.READ, "EVAL_RO")} 1 <key>
{scripts.by_sha(scripts.READ)} 1 <key>
{scripts.by_sha(scripts.READ, "EVALSHA_RO")} 1 <key>
FCALL read 1 <key>
FCALL_RO read 1 <key>
"""

# The peers have none of these, so they are timed without a ratio.
NATIVE = """
LOCK.ACQUIRE <key> me 9000 ; LOCK.EXTEND <key> me 9000 ; LOCK.INFO <key> ; LOCK.RELEASE <key> me
shared= LOCK.ACQUIRE <key> me 9000 SHARED ; LOCK.RELEASE <key> me
LOCK.MACQUIRE 2 <key> other:{k} me 9000 ; LOCK.LIST 0 ; LOCK.RELEASE <key> me ; LOCK.RELEASE other:{k} me
CACHE.SET cached:{k} 0 <value> 900000 JITTER 10 ; CACHE.GET cached:{k} 1000
CACHE.ABORT <key> 1
CL.THROTTLE limit:{k} 100 100 60
"""

UNTIMED = {
    "flushall": "one call ends the data; the micro benchmarks time it",
    "flushdb": "the same",
    "cache.clear": "SCAN of the whole database, and UNLINK",
    "lolwut": "flagged as a read, but touches no data",
    "migrate": "DUMP and RESTORE, and a wait for another server",
    "restore-asking": "RESTORE under another name",
    "object|freq": "needs an LFU policy, and is OBJECT IDLETIME's lookup",
    **dict.fromkeys(("ts.nrange", "ts.nrevrange", "ts.querylabels", "ts.read"), "the reference is too old to have it"),
    "function|delete": "administration",
    "function|flush": "administration",
    "function|load": "administration",
    "function|restore": "administration",
}
WITH_SUBCOMMANDS = {"object", "memory", "xinfo", "xgroup", "himport"}


def command_names(template: str) -> list[str]:
    commands = [command.lower().split() for command in template.split(" ; ")]
    return ["|".join(words[: 2 if words[0] in WITH_SUBCOMMANDS else 1]) for words in commands]


def table(group: str, lines: str, sizes: Mapping[str, Dataset]) -> Iterator[Row]:
    for size, data in sizes.items():
        for line in lines.strip().splitlines():
            marks = []
            while (word := line.partition(" ")[0]).endswith((":", "=")):
                marks.append(word)
                line = line.partition(" ")[2]
            labels = [mark[:-1] for mark in marks if mark.endswith("=")]
            name = "+".join(dict.fromkeys(command_names(line))).replace("|", "-")
            lengthy = "slow:" in marks or ("whole:" in marks and size == "large")
            yield Row(
                "/".join([group, "-".join([name, *labels]), size]),
                data,
                Load(line, connections=1 if lengthy else 50, repeat_for="m"),
                spoils="spoils:" in marks,
                consumes="consumes:" in marks,
            )


def containers(kind: str, *fills: str, thinning: int = 1, members: int = 1000) -> dict[str, Dataset]:
    small = Shape(30_000 // thinning, 12, ":user:{k}:items", "item-{m:2}", "{#9}", others=20)
    large = Shape(150 // thinning, members, "/tenant/{k}/catalogue/index", "sku:{m:9}:eu", "{#33}", others=20)
    return {"small": with_fills(small.of(kind), *fills), "large": with_fills(large.of(kind), *fills)}


def arrays(keys: int, elements: int, value: str, gap_digits: int = 0) -> Dataset:
    """With a gap, each index is followed by that many zeros."""
    zeros = "0" * gap_digits
    words = {
        "key": "array:{k:8}",
        "value": value,
        "size": str(elements),
        "index": "{m+1}" + zeros if zeros else "{m}",
        "near": "{m+1}" + zeros[:-1] + "4" if zeros else "{m+4}",
        "far": "{m+9}" + zeros,
        "end": f"{elements}{zeros}",
    }
    return Dataset(["ARSET <key> <index> <value>"], {"k": keys, "m": elements}, words, "sorted")


def array_rows() -> Iterator[Row]:
    dense = {"small": arrays(30_000, 12, "{#9}"), "large": arrays(150, 1000, "{#33}")}
    yield from table("array", ARRAYS, dense)
    yield from table("array-numbers", ARRAYS, {"large": arrays(150, 1000, "{m+1700000}")})
    # A ring would close the gaps.
    yield from table("array-sparse", ARRAYS.partition("spoils:")[0], {"large": arrays(150, 1000, "{#9}", 5)})
    by_index = "\n".join(line for line in ARRAYS.splitlines() if "whole:" not in line)
    yield from table("array", by_index, {"huge": arrays(1, 1_000_000, "{#16}")})


def all_rows() -> Iterator[Row]:
    key = "app:user:{k}:profile"
    small = strings(300_000, "{#13}", key)
    yield from table("string", VALUES, {"small": small, "large": strings(10_000, "{#3000}", key)})
    yield from table("expiry", EXPIRING, {"small": strings(300_000, "{#13}", key, "EX 9000")})
    yield from table("key", KEYS, {"small": strings(300_000, "{k+1000}", key)})
    yield from table("key", "slow: KEYS app:user:{r}:*", {"small": strings(2000, "{#13}", key)})
    yield from table("hash", HASHES, containers("hash"))
    expire = "HEXPIRE <key> 9000 FIELDS 1 <member>"
    yield from table("hash", EXPIRING_FIELDS, containers("hash", expire, thinning=2))
    yield from table("list", LISTS, containers("list"))
    yield from table("set", SETS, containers("set"))
    yield from table("set", "consumes: SPOP <key>", containers("set", thinning=5))
    yield from table("zset", SORTED_SETS, containers("zset"))
    yield from table("geo", PLACES, containers("geo"))
    yield from table("hyperloglog", HYPERLOGLOGS, containers("hyperloglog", thinning=5, members=3000))
    groups = "XGROUP CREATE <key> fresh 0 ; XGROUP CREATE <key> busy 0"
    deliver = "XREADGROUP GROUP busy ann STREAMS <key> >"
    yield from table("stream", STREAMS, containers("stream", groups, deliver, thinning=10))
    yield from (replace(row, only_peer="redis") for row in array_rows())
    library = f"FUNCTION LOAD REPLACE {scripts.quoted(scripts.LIBRARY)}"
    yield from table("script", SCRIPTS, {"small": with_fills(small, library, *scripts.load(scripts.READ))})
    yield from table("native", NATIVE, {"small": replace(small, fills=[])})


ROWS = list(all_rows())


def forgotten(client: Client, rows: Iterable[Row]) -> list[str]:
    """The server's commands that read or write data and have no row."""
    templates = (template for row in rows for template in row.load.mix)
    timed = {name for template in templates for name in command_names(template)}
    listed = {
        name.decode().lower()
        for category in ("read", "write")
        for name in ask(client, "COMMAND", "LIST", "FILTERBY", "ACLCAT", category)
    }
    # Search has a suite of its own, since the usual peers lack it.
    return sorted(name for name in listed - timed - UNTIMED.keys() if not name.startswith("ft."))
