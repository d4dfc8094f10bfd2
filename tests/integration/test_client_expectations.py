"""Details that client libraries depend on, and that have broken applications moved off Redis.

Replies are compared through `show`, so the wire types count too: +status, -error, 'bulk', integer.
"""

import hashlib
import re
import struct

import pytest

from support.resp import Map, Verbatim, as_dict, show


@pytest.fixture
def client(server):
    return server.client(exact_nulls=True)


def ask(client, words, *arguments):
    return show(client.run(*words.split(), *arguments))


def lua(client, script, keys=(), arguments=()):
    return ask(client, "EVAL", script, len(keys), *keys, *arguments)


def transaction(client, *commands):
    assert ask(client, "MULTI") == "+OK"
    assert [ask(client, command) for command in commands] == ["+QUEUED"] * len(commands)
    return ask(client, "EXEC")


def test_script_may_use_keys_that_it_did_not_declare(client):
    """BullMQ, Dramatiq and Redisson compute key names inside their scripts."""
    book = """
        local seats, guests = ARGV[1] .. ':seats', ARGV[1] .. ':guests'
        if redis.call('SISMEMBER', guests, ARGV[2]) == 1 then return 'booked already' end
        if redis.call('GET', seats) - 1 < 0 then return 'full' end
        redis.call('SADD', guests, ARGV[2])
        redis.call('XADD', 'bookings', '*', 'guest', ARGV[2])
        return redis.call('DECR', seats)
    """
    client.run("SET", "gig:seats", 1)
    answers = [lua(client, book, arguments=["gig", guest]) for guest in ("ada", "ada", "bo")]
    assert answers == ["0", "'booked already'", "'full'"]
    assert ask(client, "GET gig:seats") == "'0'"
    assert ask(client, "XLEN bookings") == "1"
    assert lua(client, "return redis.call('TTL', 'nothing')") == "-2"


def test_script_packs_and_unpacks_messagepack(client):
    """BullMQ sends job options in it."""
    assert client.run("EVAL", "return cmsgpack.pack({2, 'b', 500, true})", 0) == b"\x94\x02\xa1b\xcd\x01\xf4\xc3"

    options = b"\xde\x00\x02\xa5delay\xcd\x9c\x40\xa4name\xc0"
    read = "local job = cmsgpack.unpack(ARGV[1]) return {job.delay, type(job.name), job.delay .. 'ms'}"
    assert lua(client, read, arguments=[options]) == "[40000, 'nil', '40000ms']"

    relay = "return cjson.encode(cmsgpack.unpack(cmsgpack.pack({due = 1800000000456})))"
    assert client.run("EVAL", relay, 0) == b'{"due":1800000000456}'


def test_script_language_is_lua_5_1(client):
    """Redisson's RMapCache spreads 5,000 arguments with table.getn and unpack."""
    assert lua(client, "return _VERSION") == "'Lua 5.1'"
    assert lua(client, "return table.getn(ARGV)", arguments="xyz") == "3"
    spread = "return redis.call('SADD', KEYS[1], unpack(ARGV, 1, table.getn(ARGV)))"
    assert lua(client, spread, ["set"], range(5000)) == "5000"
    assert ask(client, "SCARD set") == "5000"


def test_script_results_lose_their_fraction_in_resp3_too(client):
    """Callers of rate limiters read an integer."""
    client.run("HELLO", 3)
    assert lua(client, "return 4.8") == "4"
    assert lua(client, "return -4.8") == "-4"
    assert lua(client, "return {7 / 2, '3.5', 8 / 2}") == "[3, '3.5', 4]"
    client.run("ZADD", "scores", 0.5, "a")
    assert lua(client, "return type(redis.call('ZSCORE', KEYS[1], 'a'))", ["scores"]) == "'string'"


def test_script_numbers_reach_commands_as_plain_digits(client):
    """BullMQ's job ids and Redisson's timestamps must not turn into exponents."""
    for expression, number in [("700000000", 700000000), ("1800000000456 * 4096 + 3", 1800000000456 * 4096 + 3)]:
        assert lua(client, f"redis.call('SET', 'n', {expression}) return redis.call('GET', 'n')") == f"'{number}'"
        assert client.run("INCR", "n") == number + 1
    assert lua(client, "return redis.call('ECHO', 0.1)") == "'0.1'"
    assert lua(client, "return redis.call('PEXPIRE', 'n', ARGV[1] * 10)", arguments=[10000]) == "1"
    # Concatenation is Lua's own business, and keeps 14 digits.
    assert lua(client, "return 1800000000456 * 4096 .. ''") == "'7.3728000018678e+15'"


def test_script_sees_null_as_false(client):
    """Lock scripts compare a missing value with false."""
    client.run("HSET", "hash", "middle", "x")
    assert lua(client, "return redis.call('GET', 'nothing') == false") == "1"
    assert lua(client, "return type(redis.call('ZSCORE', 'nothing', 'a'))") == "'boolean'"
    assert lua(client, "return redis.call('HMGET', 'hash', 'l', 'middle', 'r')") == "[null($-1), 'x', null($-1)]"
    assert lua(client, "return {'kept', nil, 'cut off'}") == "['kept']"
    assert lua(client, "return nil") == lua(client, "return false") == "null($-1)"


def test_script_struct_has_the_layout_of_64_bit_linux(client):
    """Redisson decodes packed values itself, and takes the width of L from INFO's os."""
    assert client.info("server")["os"].startswith("Linux")
    assert client.run("EVAL", "return struct.pack('dLc0', 2.5, 3, 'abc')", 0) == struct.pack("<dQ3s", 2.5, 3, b"abc")

    permit = client.run("EVAL", "return struct.pack('Bc0I', #ARGV[1], ARGV[1], ARGV[2])", 0, "token", 40)
    assert permit == struct.pack("<B5sI", 5, b"token", 40)
    assert lua(client, "return {struct.unpack('Bc0I', ARGV[1])}", arguments=[permit]) == "['token', 40, 11]"

    round_trip = "return {struct.unpack('Bc0Lc0', struct.pack('Bc0Lc0', 1, 'k', 4, 'task'))}"
    assert lua(client, round_trip) == "['k', 'task', 15]"


def test_unknown_script_gets_noscript(client):
    """go-redis, Spring Data and Redisson send a script's text only after this error."""
    script = "return redis.call('INCR', 'runs')"
    digest = hashlib.sha1(script.encode()).hexdigest()
    refusal = "-NOSCRIPT No matching script. Please use EVAL."
    assert ask(client, f"EVALSHA {digest} 0") == ask(client, f"EVALSHA_RO {digest} 0") == refusal

    assert lua(client, script) == "1"
    assert ask(client, f"EVALSHA {digest} 0") == "2"
    assert ask(client, "SCRIPT FLUSH") == "+OK"
    assert ask(client, f"EVALSHA {digest} 0") == refusal

    assert ask(client, "SCRIPT LOAD", script) == f"'{digest}'"
    assert ask(client, f"EVALSHA {digest.upper()} 0") == "3"


def test_wait_probes_work_without_replicas(client):
    """Redisson tries WAIT and WAITAOF, and tells a missing command by the error's words."""
    assert ask(client, "WAIT 0 0") == "0"
    assert ask(client, "WAITAOF 0 0 0") == "[0, 0]"
    client.run("SET", "key", "value")
    assert ask(client, "WAIT 1 10") == "0"
    assert ask(client, "WAITAOF 1 0 10") == (
        "-ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."
    )
    assert ask(client, "WAITMORE 1 2") == "-ERR unknown command 'WAITMORE', with args beginning with: '1' '2' "
    assert re.search(rb"\naof_enabled:0\r.*\nconnected_slaves:0\r", client.run("INFO", "all"), re.DOTALL)


def test_hello_describes_the_server(client):
    """Lettuce refuses a server that gives no version."""
    fields = (
        r"\['server', '[^']+', 'version', '\d+\.\d+\.\d+', 'proto', %d, 'id', \d+, "
        r"'mode', 'standalone', 'role', 'master', 'modules', \[.*\]\]"
    )
    assert re.fullmatch("map" + fields % 3, ask(client, "HELLO 3 SETNAME checkout"))
    assert ask(client, "CLIENT GETNAME") == "'checkout'"
    assert ask(client, "GET nothing") == "null(_)"
    assert ask(client, "HELLO 4") == "-NOPROTO unsupported protocol version"
    assert re.fullmatch(fields % 2, ask(client, "HELLO 2"))
    assert ask(client, "GET nothing") == "null($-1)"


def test_handshake_survives_a_refused_subcommand(client):
    """Jedis, redis-py and go-redis introduce themselves, and probe for maintenance notices."""
    assert ask(client, "CLIENT SETINFO LIB-NAME kit(web_v2)") == "+OK"
    assert ask(client, "CLIENT SETINFO LIB-VER 4.5.6") == "+OK"
    assert ask(client, "CLIENT MAINT_NOTIFICATIONS ON") == (
        "-ERR unknown subcommand 'MAINT_NOTIFICATIONS'. Try CLIENT HELP."
    )
    assert re.search(rb" lib-name=kit\(web_v2\) lib-ver=4\.5\.6\s", client.run("CLIENT", "INFO"))
    assert ask(client, "PING") == "+PONG"


def test_info_passes_the_checks_of_job_queues(client):
    """Sidekiq wants version 7.2; others look at the eviction policy and the loading flag."""
    assert isinstance(client.run("HELLO", 3), Map)
    text = client.run("INFO")
    assert isinstance(text, Verbatim)
    assert text.startswith(b"txt:# Server\r\n")

    info = client.info()
    major, minor, _patch = map(int, info["redis_version"].split("."))
    assert (major, minor) >= (7, 2)
    expected = {"redis_mode": "standalone", "maxmemory_policy": "noeviction", "loading": "0", "role": "master"}
    assert [field for field in info.items() if field[0] in expected] == list(expected.items())


def test_keyspace_events_can_be_read_and_set(client):
    """Spring's repositories do both as they start."""
    read = "CONFIG GET notify-keyspace-events"
    assert ask(client, read) == "['notify-keyspace-events', '']"
    for flags, canonical in [("Egx", "gxE"), ("KEA", "AKE"), ("", "")]:
        assert ask(client, "CONFIG SET notify-keyspace-events", flags) == "+OK"
        assert ask(client, read) == f"['notify-keyspace-events', '{canonical}']"
    assert ask(client, "CONFIG GET not-a-setting") == "[]"


def test_key_browsers_get_modules_sizes_and_counts(client):
    """RedisInsight and its kind ask these on connecting."""
    assert ask(client, "MODULE LIST").startswith("[")
    assert ask(client, "CONFIG GET databases") == "['databases', '16']"
    client.run("SET", "key", "value")
    assert ask(client, "DBSIZE") == "1"
    assert ask(client, "TYPE key") == "+string"
    assert int(ask(client, "MEMORY USAGE key SAMPLES 0")) > 0
    assert ask(client, "MEMORY USAGE nothing") == "null($-1)"
    assert client.info("keyspace")["db0"].split(",")[:3] == ["keys=1", "expires=0", "avg_ttl=0"]


def test_sentinel_promotes_inside_a_transaction(client):
    """One command refused while queueing would cancel the failover."""
    assert transaction(client, "SLAVEOF NO ONE", "CLIENT KILL TYPE pubsub") == "[+OK, 0]"
    assert re.fullmatch(r"\['master', \d+, \[\]\]", ask(client, "ROLE"))
    assert re.fullmatch("[0-9a-f]{40}", client.info("server")["run_id"])


def test_publish_runs_inside_a_transaction(client):
    """Celery stores and announces a result at once."""
    assert transaction(client, "SETEX task 60 finished", "PUBLISH task finished") == "[+OK, 0]"
    assert ask(client, "GET task") == "'finished'"


def test_only_a_successful_set_nx_breaks_watch(client):
    """StackExchange.Redis unlocks under WATCH while rivals keep trying the lock."""
    assert ask(client, "SET lock mine NX PX 60000") == "+OK"
    assert ask(client, "WATCH lock") == "+OK"
    assert ask(client, "SET lock theirs NX PX 60000") == "null($-1)"
    assert ask(client, "SETNX lock theirs") == "0"
    assert ask(client, "GET lock") == "'mine'"
    assert transaction(client, "DEL lock") == "[1]"

    assert ask(client, "WATCH lock") == "+OK"
    assert ask(client, "SET lock theirs NX PX 60000") == "+OK"
    assert transaction(client, "DEL lock") == "null(*-1)"
    assert ask(client, "GET lock") == "'theirs'"


def test_each_command_has_its_own_kind_of_nothing(client):
    """PhpRedis rejects a null of the wrong type."""
    expected = {
        "LPOP nothing": "null($-1)",
        "SPOP nothing": "null($-1)",
        "LPOP nothing 3": "null(*-1)",
        "LMPOP 1 nothing LEFT": "null(*-1)",
        "ZMPOP 1 nothing MIN": "null(*-1)",
        "XREAD STREAMS nothing 0": "null(*-1)",
        "SPOP nothing 3": "[]",
        "ZPOPMIN nothing": "[]",
    }
    assert {command: ask(client, command) for command in expected} == expected


def test_resp3_types_survive_a_transaction_but_not_a_script(client):
    """sidekiq-cron needs HGETALL as a map."""
    assert as_dict(client.run("HELLO", 3))[b"proto"] == 3
    assert [ask(client, write) for write in ("HSET cron at noon", "SADD tags x", "ZADD due 2.5 y")] == ["1"] * 3
    assert ask(client, "HGETALL cron") == "map['at', 'noon']"
    assert ask(client, "HGETALL nothing") == "map[]"
    assert transaction(client, "HGETALL cron", "SMEMBERS tags", "ZRANGE due 0 -1 WITHSCORES") == (
        "[map['at', 'noon'], set['x'], [['y', double(2.5)]]]"
    )
    assert lua(client, "return redis.call('HGETALL', KEYS[1])", ["cron"]) == "['at', 'noon']"


def test_ping_changes_shape_while_subscribed(client):
    """StackExchange.Redis and Jedis check their subscriber connections with it."""
    assert ask(client, "SUBSCRIBE alerts") == "['subscribe', 'alerts', 1]"
    assert ask(client, "PING") == "['pong', '']"
    assert ask(client, "PING hello") == "['pong', 'hello']"
    assert ask(client, "GET key") == (
        "-ERR Can't execute 'get': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET"
        " are allowed in this context"
    )
    assert ask(client, "UNSUBSCRIBE alerts") == "['unsubscribe', 'alerts', 0]"
    assert ask(client, "PING") == "+PONG"
    assert ask(client, "PING hello") == "'hello'"


@pytest.mark.parametrize("scan", [["SCAN"], ["EVAL", "return redis.call('SCAN', unpack(ARGV))", 0]], ids=lambda s: s[0])
def test_scan_cursors_fit_a_signed_long(client, scan):
    """Older Spring Data parses them as one."""
    assert show(client.run(*scan, 0)) == "['0', []]"
    client.pipeline(("SET", f"row:{number}", number) for number in range(500))

    cursor, found = b"0", set()
    for _ in range(2000):
        cursor, keys = client.run(*scan, cursor, "MATCH", "row:4?", "COUNT", 5)
        assert cursor.isdigit()
        assert int(cursor) < 2**63
        found.update(keys)
        if cursor == b"0":
            break
    assert (cursor, found) == (b"0", {b"row:%d" % number for number in range(40, 50)})


def test_setbit_and_bitfield_count_from_the_high_bit(client):
    """Sign-in calendars write with one and read with the other."""
    assert [ask(client, f"SETBIT month {day} 1") for day in (1, 4, 6)] == ["0"] * 3
    assert client.run("GET", "month") == bytes([0b01001010])
    assert client.run("BITFIELD", "month", "GET", "u5", 0) == [0b01001]
    assert client.run("BITFIELD", "month", "GET", "u12", 0) == [0b01001010_0000]
    assert ask(client, "STRLEN month") == "1"
    assert ask(client, "BITFIELD nothing GET u12 0") == "[0]"
    assert ask(client, "EXISTS nothing") == "0"


def test_blocking_for_a_millisecond_times_out(client):
    """BullMQ asks for waits this short; rounded down, they would last for ever."""
    for command in ("BZPOPMIN due 0.001", "BRPOP jobs 0.01", "BRPOPLPUSH jobs active 0.01"):
        assert ask(client, command) == "null(*-1)"
    assert ask(client, "BLPOP jobs -1") == "-ERR timeout is negative"
    client.run("ZADD", "due", 0, "job")
    assert ask(client, "BZPOPMIN due 0.001") == "['due', 'job', '0']"
