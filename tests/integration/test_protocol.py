"""Requests as bytes on a socket: inline, malformed, split and large."""

import random
import socket

import pytest

from support.resp import encode
from support.wait import wait_until

MB = 1 << 20


@pytest.mark.parametrize(
    ("request_bytes", "echoed"),
    [
        (b"ECHO plain\r\n", b"plain"),
        (b"echo unix\n", b"unix"),
        (b"\r\n\n  \r\n \tECHO   spaced  \r\n", b"spaced"),
        (b'ECHO "a b\\x41\\n\\""\r\n', b'a bA\n"'),
        (b"ECHO 'it\\'s \\n'\r\n", b"it's \\n"),
        (b'ECHO ""\r\n', b""),
        (b"*0\r\n*-1\r\nECHO after-empty\r\n", b"after-empty"),
    ],
)
def test_inline_commands(client, request_bytes, echoed):
    client.send_raw(request_bytes)
    assert client.read() == echoed
    assert client.run("PING") == "PONG"


MALFORMED = {
    "count is text": (b"*x\r\n", "invalid multibulk length"),
    "count is too large": (b"*3000000000\r\n", "invalid multibulk length"),
    "count never ends": (b"*" + b"1" * 70000, "too big mbulk count string"),
    "argument is no bulk string": (b"*1\r\n:1\r\n", "expected '$', got ':'"),
    "length is text": (b"*1\r\n$x\r\n", "invalid bulk length"),
    "length is negative": (b"*1\r\n$-1\r\n", "invalid bulk length"),
    "length is over 512 MB": (b"*1\r\n$536870913\r\n", "invalid bulk length"),
    "length never ends": (b"*1\r\n$" + b"1" * 70000, "too big bulk count string"),
    "quote is left open": (b'ECHO "open\r\n', "unbalanced quotes in request"),
    "text follows a quote": (b'ECHO "a"b\r\n', "unbalanced quotes in request"),
    "line never ends": (b"x" * 70000, "too big inline request"),
}


@pytest.mark.parametrize(("request_bytes", "message"), MALFORMED.values(), ids=MALFORMED)
def test_a_protocol_error_closes_only_that_connection(server, client, request_bytes, message):
    sender = server.client()
    sender.send_raw(encode("SET", "before", 1) + request_bytes)
    assert sender.read() == "OK"
    assert sender.read() == f"ERR Protocol error: {message}"
    assert sender.is_closed()
    assert client.run("GET", "before") == b"1"


@pytest.mark.parametrize("ending", [encode("QUIT"), b"*x\r\n"], ids=["quit", "protocol error"])
def test_nothing_runs_after_the_end(server, client, ending):
    sender = server.client()
    sender.send_raw(ending + encode("SET", "after", 1))
    sender.read()
    assert sender.is_closed()
    assert client.run("EXISTS", "after") == 0


def test_a_half_closed_connection_gets_its_replies_and_drops_a_torn_command(server, client):
    sender = server.client()
    sender.send_raw(encode("SET", "k", "whole") + encode("SET", "k", "torn")[:-3])
    sender.socket.shutdown(socket.SHUT_WR)
    assert sender.read() == "OK"
    assert sender.is_closed()
    assert client.run("GET", "k") == b"whole"


def test_a_declared_size_allocates_nothing(server, client):
    before = server.resident_bytes("VmSize")
    for _ in range(20):
        for header in (b"*2147483647\r\n$3\r\nSET\r\n", b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$536870912\r\nstart"):
            sender = server.client()
            sender.send_raw(encode("PING") + header)
            assert sender.read() == "PONG"
    assert client.run("PING") == "PONG"
    assert server.resident_bytes("VmSize") - before < 256 * MB


def test_interleaved_fragments_of_several_connections_stay_apart(server):
    chance = random.Random(1)
    clients = [server.client() for _ in range(4)]
    values = [[chance.randbytes(chance.choice([0, 1, 30, 900, 70000])) for _ in range(40)] for _ in clients]
    unsent = [b"".join(encode("ECHO", value) for value in own) for own in values]
    while any(unsent):
        at, size = chance.randrange(len(clients)), chance.choice([1, 2, 7, 100, 9000])
        clients[at].send_raw(unsent[at][:size])
        unsent[at] = unsent[at][size:]
    assert [[client.read() for _ in own] for client, own in zip(clients, values, strict=True)] == values


def test_a_pipeline_can_be_written_whole_before_reading(client):
    # Both directions far outgrow the kernel's socket buffers.
    values = [b"%01000d" % number for number in range(40_000)]
    assert client.pipeline(("ECHO", value) for value in values) == values


def test_a_large_value_round_trips(server, client):
    value = random.Random(1).randbytes(MB) * 64 + b"tail"
    assert client.pipeline([("SET", "k", value), ("STRLEN", "k")]) == ["OK", len(value)]
    client.send_raw(encode("GET", "k") + encode("SET", "k", "replaced"))
    assert (client.read() == value) is True
    assert client.read() == "OK"


def test_a_command_with_very_many_arguments(client):
    assert client.run("SET", "k7", "v") == "OK"
    assert client.run("EXISTS", *(f"k{number % 10}" for number in range(200_000))) == 20_000


def test_a_client_that_leaves_during_a_large_reply_is_forgotten(server, client):
    client.run("SET", "k", b"x" * 16 * MB)
    with server.client() as leaver:
        leaver.send("GET", "k")
        assert leaver.read_raw(1) == b"$"
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")


def test_a_pipeline_sees_keys_that_it_has_just_made_moved_or_swapped_in(client):
    client.pipeline([("SELECT", 1), ("SET", "swapped", "s"), ("SELECT", 0), ("SET", "other", "o")])
    reads = [("GET", "made"), ("GET", "renamed"), ("GET", "swapped")]
    steps = [*reads, ("SET", "made", "m"), *reads, ("RENAME", "made", "renamed"), *reads, ("SWAPDB", 0, 1), *reads]

    assert client.pipeline([*steps, ("SELECT", 1), *reads]) == [
        *(None, None, None, "OK"),
        *(b"m", None, None, "OK"),
        *(None, b"m", None, "OK"),
        *(None, None, b"s", "OK"),
        *(None, b"m", None),
    ]
