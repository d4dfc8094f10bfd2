"""Short requests that ask for endless work or memory. Without its guard, each outlasts the client's timeout."""

import pytest

from support.wait import wait_until

MB = 1 << 20
MANY = 100_000


@pytest.fixture
def stocked(client):
    numbers = range(MANY)
    client.run("SET", "huge:a", b"x" * 8 * MB)
    client.run("RPUSH", "list", *["a"] * MANY)
    client.run("SADD", "set", *numbers)
    client.run("PFADD", "hll", *numbers)
    client.run("XADD", "stream", "1-0", "field", b"x" * MB)
    client.run("XGROUP", "CREATE", "stream", "g", 0)
    return client


@pytest.mark.parametrize(
    "command",
    [
        ["MGET", *["huge:a"] * MANY],
        ["SORT", "list", "BY", "nosort", "GET", "huge:*"],
    ],
    ids=lambda command: command[0],
)
def test_an_endless_reply_closes_only_its_client(server, stocked, command):
    greedy = server.client()
    greedy.send(*command)
    wait_until(lambda: stocked.info("stats")["client_output_buffer_limit_disconnections"] == "1")
    assert len(greedy.read_raw(100 * MB)) < 100 * MB
    assert "twice proto-max-bulk-len" in server.log()
    assert server.is_sanitized() or server.resident_bytes("VmHWM") < 3000 * MB


def test_a_transaction_over_its_output_limit_still_makes_every_write(server, stocked):
    stocked.run("CONFIG", "SET", "client-output-buffer-limit", "normal 20mb 0 0")
    greedy = server.client()
    greedy.pipeline([["MULTI"], *[["LRANGE", "list", 0, -1]] * 20_000, ["SET", "last", 1]])
    greedy.send("EXEC")
    assert greedy.is_closed()
    assert stocked.run("GET", "last") == b"1"
    assert server.is_sanitized() or server.resident_bytes("VmHWM") < 300 * MB


def test_naming_a_large_value_over_and_over_is_refused(stocked):
    for command in [
        ["SUNION", *["set"] * MANY],
        ["ZUNIONSTORE", "out", MANY, *["set"] * MANY],
        ["ZINTERCARD", MANY, *["set"] * MANY],
        ["BITOP", "XOR", "out", *["huge:a"] * MANY],
        ["PFCOUNT", *["hll"] * MANY],
        ["PFMERGE", "out", *["hll"] * MANY],
        ["XREAD", "STREAMS", *["stream"] * MANY, *[0] * MANY],
        ["XREADGROUP", "GROUP", "g", "c", "STREAMS", *["stream"] * MANY, *[0] * MANY],
    ]:
        assert stocked.run(*command) == "ERR the same large value is named too many times", command[0]
    assert stocked.run("PFCOUNT", *["hll"] * 100) == stocked.run("PFCOUNT", "hll")


@pytest.mark.parametrize(
    "options",
    [["BY", "huge:*", "ALPHA"], ["BY", "nosort", "GET", "huge:*", "STORE", "out"], ["ALPHA", *["GET", "#"] * MANY]],
    ids=["by", "store", "get"],
)
def test_sort_refuses_patterns_that_fetch_too_much(stocked, options):
    assert stocked.run("SORT", "list", *options) == "ERR the patterns of SORT ask for too much data"
    assert stocked.run("EXISTS", "out") == 0


def test_a_glob_made_to_backtrack_is_matched_or_refused(client):
    key = b"a" * MB + b"bc"
    client.run("SET", key, 1)
    stretch = "*" + "a?" * 500
    assert client.run("KEYS", stretch + "[b]*c") == client.run("KEYS", stretch + "c") == [key]
    assert client.run("KEYS", stretch + "d*") == client.run("KEYS", stretch + "b") == []
    assert client.run("KEYS", "a*" * 1000 + "d") == []
    assert client.run("KEYS", key) == [key]

    commands = ["KEYS", "SCAN 0 MATCH", "PSUBSCRIBE", "PUBSUB CHANNELS", "CONFIG GET", "COMMAND LIST FILTERBY PATTERN"]
    for command in commands:
        for pattern in ("*" + "a" * MANY, "[" + "a*" * MANY, "*" * MANY):
            assert "more than 1024 bytes" in client.run(*command.split(), pattern)


@pytest.mark.parametrize("round_", [[["SUNIONSTORE", "out", "set"]], [["COPY", "set", "out"], ["DEL", "out"]]])
def test_garbage_is_freed_as_fast_as_a_transaction_makes_it(client, round_):
    def used_bytes(info):
        return int(info.split(b"used_memory:")[1].split()[0])

    client.run("SADD", "set", *(b"%0300d" % number for number in range(10_000)))
    before = used_bytes(client.run("INFO", "memory"))
    replies = client.pipeline([["MULTI"], *round_ * 40, ["INFO", "memory"], ["EXEC"]])
    assert used_bytes(replies[-1][-1]) - before < 32 * MB
