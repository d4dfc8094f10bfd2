"""Where the server listens, whom it lets in, and when it cuts a client off."""

import contextlib
import socket
import stat
from pathlib import Path

import pytest

from support.client import Client
from support.resp import encode
from support.wait import wait_until

MB = 1 << 20


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def test_ipv4(client):
    host, port = client.socket.getsockname()
    assert f" addr={host}:{port} " in client.run("CLIENT", "INFO").decode()


@pytest.mark.skipif(not has_ipv6_loopback(), reason="this machine has no ::1")
def test_ipv6_beside_ipv4(start_server):
    server = start_server("--bind", "127.0.0.1", "::1")
    with Client.connect(("::1", server.port)) as client:
        assert " addr=[::1]:" in client.run("CLIENT", "INFO").decode()
        assert client.run("SET", "k", "v") == "OK"
    assert server.client().run("GET", "k") == b"v"


def test_a_unix_socket_survives_a_kill_and_is_removed_on_stop(start_server):
    server = start_server("--unixsocket", "server.sock", "--unixsocketperm", "700")
    path = server.dir / "server.sock"
    server.kill()
    server.start()
    assert stat.S_IMODE(path.stat().st_mode) == 0o700
    with Client.connect(str(path)) as client:
        assert client.run("PING") == "PONG"
    server.stop()
    assert not path.exists()


def test_maxclients(server, client):
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")
    assert client.run("CONFIG", "SET", "maxclients", 2) == "OK"
    second = server.client()
    assert second.run("PING") == "PONG"

    third = server.client()
    assert third.read() == "ERR max number of clients reached"
    assert third.is_closed()
    assert client.info("stats")["rejected_connections"] == "1"

    second.close()
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")
    assert server.client().run("PING") == "PONG"


def test_timeout_closes_only_idle_clients(start_server):
    server = start_server("--timeout", 1)
    idle, busy = server.client(), server.client()
    assert idle.run("PING") == "PONG"
    wait_until(lambda: busy.info("clients")["connected_clients"] == "1")
    assert idle.is_closed()


def test_the_query_buffer_limit(start_server):
    server = start_server("--client-query-buffer-limit", "1mb")
    sender = server.client()
    assert sender.run("SET", "small", b"x" * (MB // 2)) == "OK"
    with contextlib.suppress(ConnectionError):
        sender.send("SET", "large", b"x" * 8 * MB)
    assert sender.is_closed()
    assert server.client().run("EXISTS", "small", "large") == 1


def test_the_output_buffer_limit(server, client):
    assert client.run("CONFIG", "SET", "client-output-buffer-limit", "normal 1mb 0 0") == "OK"
    client.run("SET", "k", b"x" * (MB // 2))
    assert len(client.run("GET", "k")) == MB // 2
    # It reads only afterwards: a client that keeps up leaves nothing in the buffer.
    hoarder = server.client()
    hoarder.send("MGET", *["k"] * 64)
    wait_until(lambda: client.info("stats")["client_output_buffer_limit_disconnections"] == "1")
    with pytest.raises(ConnectionError):
        hoarder.reply()


def test_proto_max_bulk_len(start_server):
    client = start_server("--proto-max-bulk-len", "1mb").client()
    assert client.run("SET", "k", b"x" * MB) == "OK"
    assert client.run("APPEND", "k", "x") == "ERR string exceeds maximum allowed size (proto-max-bulk-len)"
    client.send_raw(b"*1\r\n$%d\r\n" % (MB + 1))
    assert client.read() == "ERR Protocol error: invalid bulk length"


def test_requirepass(start_server):
    server = start_server("--requirepass", "hunter2")
    client = server.client()
    assert client.run("SET", "k", "v") == "NOAUTH Authentication required."
    assert client.run("AUTH", "hunter").startswith("WRONGPASS")
    assert client.pipeline([("AUTH", "hunter2"), ("MSET", *["k", "x" * 20000] * 10)]) == ["OK", "OK"]
    assert server.client().run("GET", "k") == "NOAUTH Authentication required."
    assert "hunter" not in server.log()


@pytest.mark.parametrize(
    ("request_bytes", "message"),
    [(b"*11\r\n", "unauthenticated multibulk length"), (b"*1\r\n$16385\r\n", "unauthenticated bulk length")],
)
def test_requests_are_small_before_auth(start_server, request_bytes, message):
    client = start_server("--requirepass", "hunter2").client()
    client.send_raw(encode("AUTH", "wrong") + request_bytes)
    assert client.read().startswith("WRONGPASS")
    assert client.read() == f"ERR Protocol error: {message}"
    assert client.is_closed()


def seconds_to_keepalive_probe(client):
    """The kernel's timer on the server's end, which it lists by local and remote port, or None."""
    client.run("PING")
    ports = [f"{client.socket.getpeername()[1]:04X}", f"{client.socket.getsockname()[1]:04X}"]

    def timer():
        sockets = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
        return next(fields[5] for fields in sockets if [fields[1][-4:], fields[2][-4:]] == ports).split(":")

    wait_until(lambda: timer()[0] != "01")  # The reply is not yet acknowledged.
    kind, ticks = timer()
    return int(ticks, 16) / 100 if kind == "02" else None


def test_new_connections_follow_tcp_keepalive(server, client):
    assert 280 < seconds_to_keepalive_probe(client) <= 300
    client.run("CONFIG", "SET", "tcp-keepalive", 70)
    assert 50 < seconds_to_keepalive_probe(server.client()) <= 70
    client.run("CONFIG", "SET", "tcp-keepalive", 0)
    assert seconds_to_keepalive_probe(server.client()) is None


def test_postponed_writes_run_in_the_order_in_which_they_came(start_server):
    server = start_server("--enable-debug-command", "local")
    client, first, second, sleeper, ender = (server.client() for _ in range(5))
    for connection in (first, second, sleeper, ender):
        connection.run("PING")
    client.run("CLIENT", "PAUSE", 60_000, "WRITE")
    first.send("RPUSH", "order", "first")
    wait_until(lambda: client.info("clients")["blocked_clients"] == "1")

    # The sleep makes the second write and the end of the pause arrive in one turn. Epoll reports connections that have
    # been idle in the order in which their requests came.
    sleeper.send("DEBUG", "SLEEP", 0.1)
    second.send("RPUSH", "order", "second")
    ender.run("CLIENT", "UNPAUSE")

    assert (first.read(), second.read()) == (1, 2)


def test_a_paused_write_runs_before_what_is_sent_after_the_pause_ends(server, client):
    writer, reader = server.client(), server.client()
    for number in range(100):
        client.run("CLIENT", "PAUSE", 60_000, "WRITE")
        writer.send("SET", "k", number)
        wait_until(lambda: client.info("clients")["blocked_clients"] == "1")

        client.run("CLIENT", "UNPAUSE")

        assert reader.run("GET", "k") == b"%d" % number
        assert writer.read() == "OK"
