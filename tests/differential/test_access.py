"""Walks the command table: nothing runs before AUTH, or reaches a forbidden key, unless Redis allows it too."""

import time
from random import Random

import pytest

from differential.fuzz.grammar import Command, Compiler, documented
from differential.fuzz.repeatable import is_repeatable
from support.resp import Error

FORBIDDEN = b"!forbidden"
OTHER_KEYS = ["~[^!]*", "~"]
CALLS_PER_COMMAND = 12
# The generator makes no scripts, and seldom a valid call of these.
WRITTEN_CALLS = [
    [b"EVAL", b"return redis.call('GET', ARGV[1])", b"0", b"string1"],
    [b"EVAL", b"return redis.call('SET', ARGV[1], 'v')", b"0", b"string1"],
    [b"SORT", b"letters", b"BY", b"!forbidde*", b"ALPHA"],
    [b"SORT_RO", b"letters", b"GET", b"!forbidde*->f", b"ALPHA"],
    [b"SORT", b"letters", b"ALPHA", b"STORE", b"list1", b"STORE", b"list2"],
    [b"GEORADIUS", b"places", b"0", b"0", b"1", b"km", b"STORE", b"geo1", b"STOREDIST", b"geo2"],
    [b"GEORADIUSBYMEMBER", b"places", b"STORE", b"1", b"km", b"STORE", b"geo1", b"STORE", b"geo2"],
    [b"XREADGROUP", b"GROUP", b"STREAMS", b"STREAMS", b"STREAMS", b"stream1", b">"],
]


def rows(table):
    """Name, arity, flags and key specifications of each command and subcommand."""
    for name, arity, flags, *_, key_specs, subcommands in table:
        yield name.decode(), arity, flags, key_specs
        yield from rows(subcommands)


def test_no_command_runs_before_auth_unless_it_does_in_redis(start_server, start_redis):
    server = start_server("--requirepass", "secret", "--enable-debug-command", "yes")
    admin = server.client()
    admin.run("AUTH", "secret")
    allowed = {name for name, _, flags, _ in rows(start_redis().client().run("COMMAND")) if "no_auth" in flags}
    table = list(rows(admin.run("COMMAND")))
    admin.run("CONFIG", "RESETSTAT")

    for name, arity, _, _ in table:
        words = name.split("|")
        with server.client() as stranger:
            reply = stranger.run(*words, *["x"] * (abs(arity) - len(words)))
        refused = isinstance(reply, Error) and ("NOAUTH" in reply or "unknown subcommand" in reply)
        assert refused or name in allowed, f"{name} gave {reply!r}"

    stats = admin.info("commandstats")
    ran = {name.removeprefix("cmdstat_") for name, figures in stats.items() if not figures.startswith("calls=0,")}
    assert ran == allowed | {"config|resetstat"}


def generated_calls(redkite, redis):
    """Calls of each command that either server says has keys, in a shuffled order, so that keys get values."""
    ours, theirs = ({name: specs for name, _, _, specs in rows(each.run("COMMAND"))} for each in (redkite, redis))
    docs = dict(documented(redkite.run("COMMAND", "DOCS"))) | dict(documented(redis.run("COMMAND", "DOCS")))
    random = Random(1)
    calls = []
    for name in sorted(ours):
        group = docs.get(name, {}).get(b"group", b"").decode()
        if (ours[name] or theirs.get(name)) and group != "pubsub" and name != "migrate":
            compiler = Compiler(name, group)
            command = Command(name, group, compiler.tokens, compiler.sequence(docs[name].get(b"arguments", [])))
            calls += [command.generate(random) for _ in range(CALLS_PER_COMMAND)]
    random.shuffle(calls)
    return [call for call in calls if is_repeatable(call)]


def with_forbidden_key(call):
    """The call as it is, and with the forbidden key in place of each word."""
    return [call] + [[*call[:at], FORBIDDEN, *call[at + 1 :]] for at in range(1, len(call))]


def run_without_blocking(client, call):
    if call[0] == b"WATCH":
        return client.pipeline([call, ["UNWATCH"]])[0]
    result = client.pipeline([["MULTI"], call, ["EXEC"]])[-1]
    return result if isinstance(result, Error) else result[0]


def add_user(client, name, *rules):
    assert client.run("ACL", "SETUSER", name, "on", "nopass", "+@all", *OTHER_KEYS, *rules) == "OK"


def test_no_command_even_looks_up_a_key_outside_its_users_patterns(start_server, start_redis):
    server = start_server("--enable-debug-command", "yes")
    admin, confined = server.client(), server.client()
    add_user(admin, "confined")
    confined.run("AUTH", "confined", "")
    admin.pipeline([("RPUSH", "letters", "n"), ("GEOADD", "places", 0, 0, "STORE")])
    # A tripwire: it has expired, so that any lookup removes it.
    admin.pipeline([("DEBUG", "SET-ACTIVE-EXPIRE", 0), ("SET", FORBIDDEN, "v", "PX", 1)])
    time.sleep(0.01)
    admin.run("CONFIG", "SET", "notify-keyspace-events", "KA")
    witness = server.client(3)
    witness.send("SUBSCRIBE", b"__keyspace@0__:" + FORBIDDEN)
    witness.read()

    for call in WRITTEN_CALLS + generated_calls(admin, start_redis().client()):
        for variant in with_forbidden_key(call):
            run_without_blocking(confined, variant)
        witness.run("PING")
        assert witness.pushes == [], call

    admin.run("EXISTS", FORBIDDEN)
    witness.run("PING")
    assert len(witness.pushes) == 1


@pytest.mark.parametrize("right", ["R", "W"])
def test_a_key_open_only_one_way_admits_no_more_than_in_redis(server, start_redis, right):
    redkite, redis, confined = server.client(), start_redis().client(), server.client()
    for admin in (redkite, redis):
        add_user(admin, "confined", f"%{right}~{FORBIDDEN.decode()}")
    confined.run("AUTH", "confined", "")
    calls = [variant for call in generated_calls(redkite, redis) for variant in with_forbidden_key(call)]

    verdicts = redis.pipeline(["ACL", "DRYRUN", "confined", *call] for call in calls)
    denied = [call for call, verdict in zip(calls, verdicts, strict=True) if isinstance(verdict, bytes)]

    assert len(denied) > 100
    assert [call for call in denied if not isinstance(run_without_blocking(confined, call), Error)] == []


def test_migrate_needs_every_key(client):
    add_user(client, "confined")
    start = ["ACL", "DRYRUN", "confined", "MIGRATE", "127.0.0.1", 1]
    assert client.run(*start, "", 0, 1, "KEYS", "open") == "OK"
    for rest in ([FORBIDDEN, 0, 1], ["", 0, 1, "KEYS", FORBIDDEN], ["", 0, 1, "AUTH", "KEYS", "KEYS", "a", FORBIDDEN]):
        assert FORBIDDEN in client.run(*start, *rest)
