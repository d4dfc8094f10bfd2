"""A redkite node and a Redis node of one cluster take turns to answer the same commands about the same slots."""

import re
import shlex

import pytest

from support.cluster import Cluster, begin_move, finish_move, move_keys, slot_of
from support.resp import Error
from support.server import REDKITE

# The node under test owns the slots of "a" and "c", and the other node that of "b".
SETTLED = r"""
SET a 1; SET b 1; MGET a {a}2; MGET a c; MGET b a; OBJECT ENCODING b; MEMORY USAGE b; XREAD STREAMS b 0
ZUNIONSTORE a 1 c; ZUNIONSTORE a 9 c; GEORADIUS a 0 0 1 km STORE c; WATCH b; WATCH a c; RENAME a c; MSETEX 2 a 1 c 1
SELECT 0; SELECT 1; SELECT x; MOVE a 1; SWAPDB 0 0; COPY a {a}2 DB 1; CONFIG GET databases
RPUSH {a}l 1 2; SORT {a}l BY w*; SORT {a}l BY nosort; SORT {a}l BY {a}w*; SORT {a}l BY *{a}; SORT {a}l BY {a*}
SORT {a}l BY ?{a}*; SORT {a}l GET '#'; SORT {a}l GET x; SORT_RO {a}l GET {c}*; SORT {a}l GET {a}*->x; SORT {a}l STORE c
MULTI; GET a; GET c; EXEC; EXEC; MULTI; GET b; EXEC; MULTI; MGET a c; EXEC; MULTI; PING; GET a; EXEC
SPUBLISH a x; SPUBLISH b x; SSUBSCRIBE b; SSUBSCRIBE a c; SUNSUBSCRIBE b; PUBSUB SHARDNUMSUB a b
READONLY; GET b; READWRITE; ASKING; GET b
CLUSTER KEYSLOT {}a; CLUSTER KEYSLOT a{b}{c}; CLUSTER KEYSLOT a-key-of-twenty-three-b; CLUSTER COUNTKEYSINSLOT 15495
CLUSTER COUNTKEYSINSLOT x; CLUSTER COUNTKEYSINSLOT 16384; CLUSTER GETKEYSINSLOT 15495 0; CLUSTER GETKEYSINSLOT 1 -1
CLUSTER SLOT-STATS SLOTSRANGE 15495 15495; CLUSTER SLOT-STATS SLOTSRANGE 3300 3300; CLUSTER SLOT-STATS SLOTSRANGE 2 1
CLUSTER SLOT-STATS SLOTSRANGE 1; CLUSTER SLOT-STATS ORDERBY key-count LIMIT 1; CLUSTER SLOT-STATS ORDERBY cpu-usec
CLUSTER SLOT-STATS ORDERBY key-count LIMIT 0; CLUSTER SLOT-STATS ORDERBY key-count ASC DESC
"""
# It is migrating the slot of "a", and importing that of "b".
OPEN = r"""
GET a; GET {a}2; MGET a {a}2; MGET {a}2 {a}3; SET {a}2 1; SPUBLISH a x; MIGRATE 127.0.0.1 1 {a}2 0 1; ASKING; GET {a}2
MULTI; GET a; GET {a}2; EXEC
GET b; ASKING; SET b 1; GET b; ASKING; MGET b b; ASKING; MGET b {b}2; ASKING; PING; GET b; ASKING; NOSUCH; GET b
ASKING; MULTI; GET b; GET b; EXEC; GET b; ASKING; MULTI; GET b; GET {b}2; EXEC; MULTI; ASKING; GET b; DISCARD
ASKING; SPUBLISH b x; MIGRATE 127.0.0.1 1 {b}2 0 1; RESTORE {b}2 0 x; RESTORE-ASKING {b}2 0 x
"""
SHEBANGS = ["", "#!lua\n", "#!lua flags=allow-cross-slot-keys\n", "#!lua flags=no-cluster\n"]
SCRIPTS = [
    ["EVAL", f"{shebang}return redis.call('MGET', unpack(ARGV))", len(declared), *declared, *used]
    for shebang in SHEBANGS
    for declared in ([], ["a"], ["b"])
    for used in (["a"], ["b"], ["c"], ["a", "c"], ["a", "{a}2"], ["{a}2"])
]


@pytest.fixture(scope="module")
def mixed(redis_program):
    with Cluster() as cluster:
        yield cluster.form([REDKITE, redis_program])


def commands_in(text):
    return [shlex.split(command) for command in re.split("[;\n]", text.strip())]


def transcript(cluster, node, other, settled, while_open):
    def run_all(commands):
        with node.client() as client:
            replies = [client.run(*command) for command in commands]
        return [
            (command, reply.replace(str(other.port), "PORT") if isinstance(reply, Error) else reply)
            for command, reply in zip(commands, replies, strict=True)
        ]

    for each in (node, other):
        each.must("FLUSHALL")
    cluster.reshard([slot_of("a"), slot_of("c")], node)
    cluster.reshard([slot_of("b")], other)
    node.must("SET", "a", "0")
    lines = run_all(settled)
    moves = [(slot_of("a"), node, other), (slot_of("b"), other, node)]
    for move in moves:
        begin_move(*move)
    lines += run_all(while_open)
    for move in moves:
        move_keys(*move)
        finish_move(*move)
        cluster.settle()
    return lines


@pytest.mark.parametrize(
    ("settled", "while_open"), [(commands_in(SETTLED), commands_in(OPEN)), (SCRIPTS, SCRIPTS)], ids=["plain", "lua"]
)
def test_each_reply_is_that_of_redis(mixed, settled, while_open):
    redkite, redis = mixed.nodes
    ours = transcript(mixed, redkite, redis, settled, while_open)
    theirs = transcript(mixed, redis, redkite, settled, while_open)
    assert [(mine, other) for mine, other in zip(ours, theirs, strict=True) if mine != other] == []
