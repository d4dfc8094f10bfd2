"""The jobs of the scaling suite, which looks for costs that grow faster than they need to. growth.py runs them."""

from functools import partial

from bench.growth import FACTOR, How, Job, Step, growth
from bench.model import OURS, Experiment, Measure

# A larger job misses the caches more often. One that is quadratic grows ten times faster than it needs to.
ALLOWANCE = 3
POINT = 1


def once(commands: str) -> list[Step]:
    return [(How.ONCE, commands)]


def each(commands: str) -> list[Step]:
    return [(How.EACH, commands)]


def often(commands: str) -> list[Step]:
    return [(How.OFTEN, commands)]


def another(commands: str) -> list[Step]:
    return [(How.BY_ANOTHER, commands)]


def crowd(commands: str) -> list[Step]:
    return [(How.BY_ALL, commands)]


def waiting(commands: str) -> list[Step]:
    return [(How.ALL_WAIT, commands)]


def script(source: str) -> list[Step]:
    return once(f'EVAL "local n = {{n}} {source}" 0')


LONG = "v" * 200
LEAVE = [(How.ALL_LEAVE, "")]
KEYS = once("MSET ( k{i} v )")
TEXT = once("SET k <<0123456789abcdef>>")
LIST = once("RPUSH k ( {r} )")
SET = once("SADD k ( m{i} )")
HASH = once("HSET k ( f{i} v )")
TIMED_HASH = HASH + each("HEXPIRE k {r} FIELDS 1 f{r}")
ZSET = once("ZADD k ( {r} m{r} )")
ONE_LARGE_ZSET_OF_MANY = each("ZADD k{i} 1 m{i}") + once("ZADD k1000000 ( {r} m{r} )")
STREAM = each("XADD k {i}-0 f v")
GROUP = STREAM + once("XGROUP CREATE k g 0")
PENDING = GROUP + once("XREADGROUP GROUP g c STREAMS k >")
CONSUMERS = GROUP + each("XREADGROUP GROUP g c{i} COUNT 1 STREAMS k >")
GROUPS = once("XADD k 1-0 f v") + each("XGROUP CREATE k g{r} 0")
PRODUCERS = each("XADD k IDMP p{i} m * f v")
AOF = ["--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"]
RESTORE = script("redis.call('RESTORE', 'copy', 0, redis.call('DUMP', 'k'))")

REQUESTS = [
    Job("arguments", [], KEYS + once("MGET ( k{r} ) ; EXISTS ( k{r} ) ; DEL ( k{r} )")),
    Job("argument-size", [], TEXT + once("GET k ; SET <<0123456789abcdef>> v"), size=50_000),
    Job("arguments-in-pieces", [], [(How.IN_PIECES, "EXISTS ( k{i} )")]),
    Job("argument-in-pieces", [], [(How.IN_PIECES, "SET k <<0123456789abcdef>>")]),
    Job("pipeline", once(f"SET k {LONG}"), each("GET k ; INCR n")),
    Job("transaction", [], [(How.EACH_IN_MULTI, "SET k{i} v")], settings=AOF),
    Job("options", once("SET k v"), once("SET k v ( GET ) ; BITFIELD b ( INCRBY u8 {r} 1 ) ; SCAN 0 ( COUNT 5 )")),
]

KEYSPACE = [
    Job("build", [], each("SET k{i} v EX {r}")),
    Job("point", KEYS, often("GET k{r} ; EXPIRE k{r} {r} ; RANDOMKEY ; SCAN {r} ; RENAME k{r} j{r} ; DBSIZE"), POINT),
    Job("whole", KEYS, once("KEYS k*1 ; SCAN 0 COUNT {n} ; FLUSHALL")),
    Job("emptied", KEYS + once("DEL ( k{i} ) ; SET k v"), often("RANDOMKEY ; SCAN 0 ; KEYS *"), POINT),
    Job("report", KEYS, often("INFO keyspace ; MEMORY USAGE k{r}"), POINT, size=2000),
    Job("expire", KEYS, each("PEXPIRE k{r} 1") + once("DEBUG SLEEP 0.01 ; KEYS *")),
    Job("evict", KEYS + once("CONFIG SET maxmemory-policy allkeys-lru maxmemory {n}00"), each(f"SET j{{i}} {LONG}")),
    Job("reload", KEYS, once("DEBUG RELOAD")),
    Job("replay", each("SET k{i} v ; RPUSH k {i}"), once("DEBUG LOADAOF"), settings=AOF),
]

STRINGS = [
    Job("append", [], each(f"APPEND k {LONG}")),
    Job("extend", [], each("SETRANGE k {i} v ; SETBIT b {i}0 1")),
    Job("point", TEXT, often("GETRANGE k 5 9 ; SETRANGE k 7 v ; SETBIT k 9 1 ; BITCOUNT k 0 9 ; STRLEN k"), POINT),
    Job("ttl", TEXT, often("EXPIRE k 100 ; PERSIST k"), POINT),
    Job("whole", TEXT, once("BITCOUNT k ; BITOP XOR a k k ; BITPOS a 1 ; DIGEST k ; COPY k c") + RESTORE, size=50_000),
    Job("bitop-keys", KEYS, once("BITOP OR a ( k{i} ) ; BITOP ONE a ( k{i} ) ; BITOP DIFF a ( k{i} )")),
    Job("bitop-uneven", KEYS + TEXT, once("BITOP OR a k ( k{i} ) ; BITOP AND a k ( k{i} ) ; BITOP ONE a k ( k{i} )")),
    Job("lcs", once("MSET a <<ab>> b " + "ba" * 200), once("LCS a b IDX")),
    Job("lcs-both", once("MSET a <<ab>> b <<ca>>"), once("LCS a b"), FACTOR**2, size=400),
    Job("hyperloglog", [], each("PFADD k {i} ; PFCOUNT k") + once("PFADD j ( {i} )"), size=1000),
    Job("hyperloglog-keys", each("PFADD k{i} {i}"), once("PFCOUNT ( k{i} ) ; PFMERGE a ( k{i} )"), size=1000),
    Job("glob-text", once("SET <<a>> v"), once("KEYS *a*a*a*b ; KEYS *aaaaaaab* ; KEYS *[ab]?b*"), size=50_000),
    Job("glob-both", once("SET <<aa>> v"), once("KEYS <<*a>>*b ; KEYS <<?a>> ; KEYS <<*[ab]a>>"), size=20_000),
    Job("bloom-grow", [], each("BF.ADD k {i}") + once("BF.MEXISTS k ( {i} )")),
    Job("bloom-point", once("BF.RESERVE k 0.01 {n}00"), often("BF.ADD k {r} ; BF.EXISTS k {r} ; BF.CARD k"), POINT),
]

LISTS = [
    Job("build", [], each("LPUSH k {i} ; RPUSH k {i}") + once("LPUSH j ( {i} )")),
    Job("ends", LIST, often("LPUSH k a ; RPOP k ; LMOVE k k LEFT RIGHT ; LINDEX k -1 ; LTRIM k 0 -1"), POINT),
    Job("middle", once("RPUSH k ( a b )"), often("LINDEX k {n} ; LSET k {n} c ; LRANGE k {n} {n}"), POINT),
    Job("near-head", LIST, often("LPUSH k a ; LINSERT k AFTER a b ; LPOS k b ; LREM k 1 b ; LREM k 1 a"), POINT),
    Job("whole", LIST, once("LRANGE k 0 -1 ; LPOS k x ; COPY k c ; LPOP c {n}") + RESTORE),
    Job("remove", once("RPUSH k ( a b c )"), once("LPOS k a COUNT 0 ; LREM k 0 a ; LREM k -{n} b ; LTRIM k 0 0")),
    Job("drain", LIST, each("LTRIM k 1 -1")),
    Job("sort", LIST, once("SORT k ; SORT k ALPHA DESC LIMIT 0 9 ; SORT k STORE a ; SORT a")),
    Job("sort-by", LIST + KEYS, once("SORT k BY k* ALPHA GET k* GET #")),
]

SETS = [
    Job("build", [], each("SADD k m{i} ; SADD numbers {r}")),
    Job("point", SET, often("SISMEMBER k m{r} ; SRANDMEMBER k 3 ; SPOP k ; SADD k n{r} ; SSCAN k {r}"), POINT),
    Job("whole", SET, once("SMEMBERS k ; SRANDMEMBER k {n} ; SRANDMEMBER k -{n} ; COPY k c ; DEL c") + RESTORE),
    Job("algebra", SET + once("SADD j ( m{i} n{i} )"), once("SUNIONSTORE a k j ; SINTERSTORE a k j ; SDIFF j k")),
    Job("with-small", SET + once("SADD j a b"), often("SINTER k j ; SDIFF j k ; SINTERCARD 2 k k LIMIT 1"), POINT),
    Job("many", SET + each("SADD k{i} a m{i}"), once("SUNION ( k{i} ) ; SINTER ( k{i} ) ; SDIFF k ( k{i} )")),
    Job("drain", SET + once("COPY k a ; COPY k b"), each("SPOP k ; SMOVE a c m{r}") + once("SPOP b {n}")),
]

HASHES = [
    Job("build", [], each("HSET k f{i} v")),
    Job("point", HASH, often("HGET k f{r} ; HINCRBY k n 1 ; HRANDFIELD k 3 ; HDEL k f{r} ; HSCAN k {r}"), POINT),
    Job("whole", HASH, once("HGETALL k ; HRANDFIELD k {n} ; COPY k c ; HDEL c ( f{r} )") + RESTORE),
    Job("large-field", once("HSET k a <<0123456789abcdef>>"), often("HINCRBY k n 1 ; HSTRLEN k a"), POINT),
    Job("ttl-point", TIMED_HASH, often("HEXPIRE k 99 FIELDS 1 f{r} ; HPERSIST k FIELDS 1 f{r} ; HLEN k"), POINT),
    Job("ttl-whole", TIMED_HASH, RESTORE + once("HEXPIRE k 99 FIELDS {n} ( f{r} ) ; HGETDEL k FIELDS {n} ( f{r} )")),
    Job("ttl-due", HASH, once("HPEXPIRE k 1 FIELDS {n} ( f{r} ) ; DEBUG SLEEP 0.01") + often("HRANDFIELD k")),
    Job("ttl-steady", TIMED_HASH, often("HPEXPIRE k 1 FIELDS 1 f{r} ; HRANDFIELD k ; HLEN k"), POINT),
]

SORTED_SETS = [
    Job("build", [], each("ZADD k {r} m{r} ; ZADD ties 0 m{r}") + once("ZADD up ( {i} m{i} )")),
    Job("point", ZSET, often("ZRANK k m{r} ; ZINCRBY k 9 m{r} ; ZCOUNT k 0 {r} ; ZRANDMEMBER k 3"), POINT),
    Job("offset", once("ZADD k ( 0 a{r} 0 b{r} )"), often("ZRANGE k - + BYLEX LIMIT {n} 1 ; ZLEXCOUNT k - +"), POINT),
    Job("whole", ZSET, once("ZRANGE k 0 -1 ; ZRANGESTORE a k 0 -1 ; COPY k c ; ZPOPMAX c {n}") + RESTORE),
    Job("algebra", ZSET + once("COPY k j"), once("ZUNIONSTORE a 2 k j ; ZINTERSTORE a 2 k j ; ZDIFF 2 k j")),
    Job("with-small", ZSET + once("ZADD j 1 a"), often("ZINTER 2 k j ; ZDIFF 2 j k ; ZINTERCARD 2 k k LIMIT 1"), POINT),
    Job("many", ONE_LARGE_ZSET_OF_MANY, once("ZUNION {n} ( k{i} ) ; ZDIFF {n} ( k{i} ) ; ZINTER {n} ( k{i} )")),
    Job("trim", ZSET + once("COPY k a"), each("ZREMRANGEBYSCORE k 0 {i}") + once("ZREMRANGEBYRANK a 1 -2")),
    Job("geo-near", each("GEOADD k 1.{r} 2.{r} m{r}"), often("GEOSEARCH k FROMLONLAT 9 9 BYRADIUS 1 km"), POINT),
    Job("geo-whole", each("GEOADD k 1.{r} 2.{r} m{r}"), once("GEOSEARCH k FROMLONLAT 1 2 BYRADIUS 99 km ASC")),
]

STREAMS = [
    Job("build", [], STREAM + each("XADD capped MAXLEN 1000 * f v")),
    Job("fields", [], once("XADD k * ( f{i} v ) ; XADD k IDMPAUTO p * ( f{i} v ) ; XRANGE k - +")),
    Job("point", STREAM, often("XRANGE k {r} + COUNT 1 ; XREVRANGE k {r} - COUNT 1 ; XDEL k {r}-0 ; XLEN k"), POINT),
    Job("whole", PENDING, once("XRANGE k - + ; XINFO STREAM k FULL COUNT 0 ; COPY k c ; DEL c") + RESTORE),
    Job("trim", STREAM + once("COPY k a"), each("XTRIM k MINID {i}") + once("XDEL a ( {r}-0 )")),
    Job("trim-acked", GROUP, often("XADD k ACKED MAXLEN 10 * f v"), POINT),
    Job("trim-delref", PENDING, each("XTRIM k MINID {i} DELREF")),
    Job("consume", GROUP, each("XREADGROUP GROUP g c COUNT 1 STREAMS k >") + each("XACK k g {r}-0")),
    Job("pending", PENDING, often("XPENDING k g ; XPENDING k g {r} + 1 c ; XCLAIM k g d 0 {r}-0"), POINT),
    Job("none-stuck", PENDING, often("XPENDING k g IDLE 999999 - + 1"), POINT),
    Job("history", PENDING, often("XREADGROUP GROUP g c COUNT 1 STREAMS k {r} ; XINFO GROUPS k"), POINT),
    Job("autoclaim", PENDING, often("XAUTOCLAIM k g d 0 {r} COUNT 1 ; XAUTOCLAIM k g d 999999 0 COUNT 1"), POINT),
    Job("read-claim", PENDING, often("XREADGROUP GROUP g d COUNT 1 CLAIM 999999 STREAMS k >"), POINT),
    Job("claim-oldest", PENDING, often("XREADGROUP GROUP g d COUNT 1 CLAIM 0 STREAMS k >"), POINT),
    Job("nack", PENDING, each("XNACK k g FAIL IDS 1 {r}-0") + once("XACKDEL k g IDS {n} ( {r}-0 )")),
    Job("consumer", CONSUMERS, often("XPENDING k g - + 1 c{r} ; XREADGROUP GROUP g c{r} STREAMS k 0"), POINT),
    Job("consumers", CONSUMERS, once("XINFO CONSUMERS k g") + RESTORE + each("XGROUP DELCONSUMER k g c{r}")),
    Job("group", GROUPS, often("XADD k * f v ; XREADGROUP GROUP g{r} c COUNT 1 STREAMS k >"), POINT, size=2000),
    Job("groups", GROUPS, once("XINFO GROUPS k") + RESTORE + each("XGROUP DESTROY k g{r}"), size=2000),
    Job("producer", PRODUCERS, often("XADD k IDMP p{r} n * f v ; MEMORY USAGE k"), POINT, size=2000),
    Job("keys", each("XADD k{i} 1-0 f v"), once("XREAD STREAMS ( k{i} ) ( 0 )"), size=2000),
]

TABLE = "local t = {} for i = 1, n do t[i] = {id = i, name = 'x' .. i} end "
NESTED = "local t = {} for i = 1, n do t = {t} end "
ONE_FUNCTION = "#!lua name=l{i}\nredis.register_function('f{i}', function() end)"
MANY_FUNCTIONS = "#!lua name=l\nfor i = 1, {n} do redis.register_function('f' .. i, function() end) end"
SCRIPTS = [
    Job("arguments", [], once('EVAL "return {KEYS, ARGV}" {n} ( k{i} ) ( {i} )')),
    Job("calls", [], script("for i = 1, n do redis.call('RPUSH', 'k', i) end return redis.call('LRANGE', 'k', 0, -1)")),
    Job("source", [], script("<<n = n + 1 >>")),
    Job("cjson", [], script(TABLE + "return #cjson.decode(cjson.encode(t))")),
    Job("cmsgpack", [], script(TABLE + "return #cmsgpack.unpack(cmsgpack.pack(t))")),
    Job("struct", [], script("for i = 1, 100 do struct.unpack('<<b>>', string.rep('a', n)) end"), size=500),
    Job("nesting", [], script(NESTED + "for i = 1, 500 do cjson.decode(cjson.encode(t)) end return t"), size=90),
    Job("alike-strings", [], script("local t, s = {}, ('x'):rep(200) for i = 1, n do t[i] = s .. i .. s end")),
    Job("patterns", [], script("local s = ('ab '):rep(n) s:gsub('%a+', '%0%0') for _ in s:gmatch('%S+') do end")),
    Job("cache", [], each('EVAL "return {i}" 0 ; SCRIPT LOAD "return -{i}"'), size=1000),
    Job("libraries", [], each(f'FUNCTION LOAD "{ONE_FUNCTION}"'), size=500),
    Job("functions", [], once(f'FUNCTION LOAD "{MANY_FUNCTIONS}" ; FUNCTION LIST'), size=1000),
]

TRACKING = "HELLO 3 ; CLIENT TRACKING ON"
LISTENERS = [
    Job("channels", [], another("SUBSCRIBE ( c{i} )") + each("PUBLISH c{r} m") + another("UNSUBSCRIBE ( c{r} )")),
    Job("patterns", [], another("PSUBSCRIBE ( c{i}* )") + once("PUBLISH c m") + another("PUNSUBSCRIBE ( c{r}* )")),
    Job("other-patterns", another("PSUBSCRIBE ( c{i}* )"), often("PUBLISH news m"), POINT),
    Job("watched", [], once("WATCH ( k{i} ) ; WATCH ( k{r} )") + each("SET k{r} v") + once("UNWATCH")),
    Job("other-watched", another("WATCH ( k{i} )"), often("SET k v ; WATCH k ; MULTI ; EXEC"), POINT),
    Job("tracked", once(TRACKING), each("GET k{i}") + another("MSET ( k{r} v )")),
    Job("tracked-limit", once(TRACKING), each("GET k{i}"), settings=["--tracking-table-max-keys", "1000"]),
    Job("prefixes", [], once(TRACKING + " BCAST ( PREFIX k{r} )") + each("SET k{r} v"), size=1000),
    Job("other-prefixes", another(TRACKING + " BCAST ( PREFIX k{r} )"), often("SET z v"), POINT),
    Job("events", another("SUBSCRIBE __keyevent@0__:set"), KEYS, settings=["--notify-keyspace-events", "EA"]),
    Job("blocked-keys", [], once("BLPOP ( k{i} ) 0.001 ; XREAD BLOCK 1 STREAMS ( k{i} ) ( $ )")),
    Job("locks", [], each("LOCK.ACQUIRE k{i} o 99999 KEEPALIVE 999999") + each("LOCK.RELEASE k{r} o")),
    Job("tickets", [], each("CACHE.GET k{i} 99999") + each("DEL k{r}")),
    Job("users", [], each("ACL SETUSER u{r} on") + once("ACL LIST") + each("ACL DELUSER u{r}"), size=1000),
    Job("rules", [], once("ACL SETUSER u ( ~k{i} &c{i} >p{i} ) ; ACL GETUSER u"), size=1000),
]

CROWD = 300
WORKERS = once("XGROUP CREATE k g 0 MKSTREAM") + waiting("XREADGROUP GROUP g c{i} BLOCK 0 STREAMS k >")
LOCK_QUEUE = once("LOCK.ACQUIRE k o 99999") + waiting("LOCK.ACQUIRE k o{i} 99999 WAIT 99999")
CLIENTS = [
    Job("connect", [], crowd("CLIENT SETNAME c{i}") + once("CLIENT LIST") + LEAVE, size=CROWD),
    Job("idle", crowd("PING"), often("GET k ; CLIENT LIST ID 1 ; CLIENT KILL ID 999999"), POINT, CROWD),
    Job("subscribers", [], crowd("SUBSCRIBE c ; PSUBSCRIBE c*") + once("PUBLISH c m") + LEAVE, size=CROWD),
    Job("watchers", crowd("WATCH k"), each("SET k v") + LEAVE, size=CROWD),
    Job("trackers", [], crowd(TRACKING + " ; GET k") + each("SET k v") + LEAVE, size=CROWD),
    Job("queue", waiting("BLPOP k 0"), each("RPUSH k v"), size=CROWD),
    Job("queue-leaves", waiting("BZPOPMIN k k{i} 0"), LEAVE, size=CROWD),
    Job("wrong-type", waiting("BLPOP k 0"), often("ZINCRBY k 1 m"), POINT, CROWD),
    Job("readers", waiting("XREAD BLOCK 0 STREAMS k $"), once("XADD k * f v"), size=CROWD),
    Job("workers", WORKERS, each("XADD k * f v"), size=CROWD),
    Job("lock-queue", LOCK_QUEUE, each("LOCK.EXTEND k o 99999") + each("DEL k"), size=CROWD),
    Job("cache-queue", once("CACHE.GET k 99999") + waiting("CACHE.GET k 99999 WAIT 99999"), each("DEL k"), size=CROWD),
]

FAMILIES = {
    "request": REQUESTS,
    "keyspace": KEYSPACE,
    "string": STRINGS,
    "list": LISTS,
    "set": SETS,
    "hash": HASHES,
    "zset": SORTED_SETS,
    "stream": STREAMS,
    "script": SCRIPTS,
    "listener": LISTENERS,
    "client": CLIENTS,
}


def measure(name: str, needs: int) -> Measure:
    return Measure(name, f"x, for {needs}x", needs * ALLOWANCE, absolute=True)


ROWS = [
    Experiment(
        f"{family}/{job.name}",
        partial(growth, job),
        [measure("CPU", job.needs), measure("memory", max(job.needs, FACTOR))],
        repeats=3,
        only_peer=OURS,
    )
    for family, jobs in FAMILIES.items()
    for job in jobs
]
