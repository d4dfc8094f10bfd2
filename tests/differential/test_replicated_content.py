"""Random writes reach a replica unchanged, whoever made either server, and however the link is cut."""

import os
from random import Random

import pytest

from differential.fuzz.case import generate
from differential.fuzz.grammar import load_commands
from differential.observer import Observer, content_differences
from differential.script import split_words
from support.relay import Relay
from support.replication import PROMPT, catch_up, follow, syncs
from support.resp import Error

CASES = int(os.environ.get("REPLICATION_CASES", "24"))
OPENERS = {"multi", "set", "hset", "rpush", "sadd", "zadd", "geoadd", "xgroup", "xadd", "pfadd", "arinsert", "armset"}
# Valkey's XINFO lacks these, and works `lag` out by another rule.
VALKEY_DIFFERS = (
    b"lag idmp-duration idmp-maxsize pids-tracked iids-tracked iids-added iids-duplicates nacked-count".split()
)

# The fuzzer leaves out what depends on chance or time, and that is what replication has to rewrite.
UNREPEATABLE = """
SADD chance:set {1..9 m#}
SPOP chance:set
SPOP chance:set 3
XADD chance:stream MAXLEN ~ 3 * field value
INCRBYFLOAT chance:float 0.1
HINCRBYFLOAT chance:hash float 0.1
SET chance:brief value PX 1
SET chance:lasting value EX 1000
HSETEX chance:brief-fields PX 1 FIELDS 1 field value
PUBLISH channel message
EVAL "redis.call('SET', KEYS[1], redis.call('TIME')[2]) redis.call('INCR', KEYS[2])" 2 chance:time chance:count
EVAL "redis.call('SELECT', 3) return redis.call('RPUSH', KEYS[1], math.random(99))" 1 chance:list
FCALL stamp 1 chance:stamps
"""
LIBRARY = """#!lua name=stamps
redis.register_function('stamp', function(keys) return redis.call('RPUSH', keys[1], redis.call('TIME')[2]) end)"""
OUR_OWN = """
LOCK.ACQUIRE own:lock first 100000 REENTRANT
LOCK.ACQUIRE own:lock second 100000
LOCK.ACQUIRE own:brief first 1
LOCK.EXTEND own:lock first 200000
LOCK.RELEASE own:lock first
LOCK.RELEASE own:lock second
CACHE.GET own:absent 10
CACHE.SET own:cached 0 value 100000 JITTER 50
CL.THROTTLE own:limit 1000 1 1000
DELIFEQ own:cached value
"""


def without(names, reply):
    if not isinstance(reply, list):
        return reply
    pairs = zip([None, *reply], reply, strict=False)
    return [without(names, item) for before, item in pairs if before not in names and item not in names]


def content(observer, skipped_fields):
    # Reading marks a consumer as seen, and no server replicates that.
    names = [b"seen-time", b"active-time", *skipped_fields]
    # Brief keys expire between one server's reading and the other's.
    found = {key: without(names, value) for key, value in observer.content().items() if "brief" not in key}
    return found | {"function": observer.control.run("FUNCTION", "LIST", "WITHCODE")}


def exceeds_redis(args):
    """Valkey takes field deadlines after the year 4199, and a read count above a stream's count of entries."""
    far_off = any(word.isdigit() and int(word) > 6 * 10**10 for word in args) and args[0].startswith(b"H")
    return far_off or b"ENTRIESREAD" in map(bytes.upper, args) or args[0] == b"XSETID"


def write_randomly(server, make, commands, lines, seed):
    random = Random(seed)
    steps = [args for _, args in generate(seed, commands, OPENERS) if not (make == "valkey" and exceeds_redis(args))]
    steps.remove([b"HELLO", b"3"])
    with server.client() as fuzzing, server.client() as scripted:
        for start in range(0, len(steps), 50):
            fuzzing.pipeline(steps[start : start + 50])
            replies = scripted.pipeline(list(split_words(line)) for line in random.choices(lines, k=8))
            assert not [reply for reply in replies if isinstance(reply, Error)]


@pytest.mark.parametrize("cuts", [False, True], ids=["steady", "cut"])
@pytest.mark.parametrize(
    ("source", "target"), [("redkite", "redkite"), ("redkite", "redis"), ("redis", "redkite"), ("valkey", "redkite")]
)
def test_content_ends_identical(start_server, start_redis, start_valkey, source, target, cuts):
    start = {"redkite": start_server, "redis": start_redis, "valkey": start_valkey}
    settings = (*PROMPT, "--repl-backlog-size", "32mb", "--hz", 200)
    primary, replica = (Observer(start[make](*settings), events=False) for make in (source, target))
    grammar = primary.control if source == "valkey" else start_redis().client()
    commands = load_commands(start_server().client(), grammar)
    lines = [line for line in (UNREPEATABLE + OUR_OWN * (source == "redkite")).splitlines() if line]
    primary.control.run("FUNCTION", "LOAD", LIBRARY)
    first_seed = CASES * cuts

    for seed in range(first_seed, first_seed + CASES // 3):
        write_randomly(primary.server, source, commands, lines, seed)
    # Redis and Valkey keep a few things from all replicas, such as a consumer made by a claim that found nothing.
    # So what they do pass on is read from a replica of their own make.
    model = primary
    if source != "redkite":
        model = Observer(start[source](*settings), events=False)
        follow(model.control, primary.server.port)
    skipped_fields = VALKEY_DIFFERS if source == "valkey" else []
    with Relay(primary.server.port) as relay:
        follow(replica.control, relay.port)
        for seed in range(first_seed + CASES // 3, first_seed + CASES):
            # Redis takes up to a second to come back.
            if cuts and (target == "redkite" or seed % 8 == 0):
                relay.cut_after(Random(seed).randrange(1, 4000))
            write_randomly(primary.server, source, commands, lines, seed)
            catch_up(primary.control, replica.control, model.control)
            differences = content_differences(content(replica, skipped_fields), content(model, skipped_fields))
            assert not differences, f"seed {seed}, the replica first:\n" + "\n".join(differences)
        assert bool(relay.cuts) == cuts
        full, resumed = syncs(primary.control)
        assert full + resumed == 1 + (model is not primary) + relay.cuts
        # After about one cut in fifty, a Redis replica does not ask to resume, whoever its primary is.
        assert resumed == relay.cuts if target == "redkite" else resumed >= relay.cuts / 2
