"""Clients that behave badly leave the others answered and memory bounded."""

import os
import resource
import socket
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.resp import encode
from support.wait import wait_until

MB = 1 << 20
CONNECTIONS = 10_000


def cpu_seconds(server):
    user, system = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def connect(server, stack):
    return stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=20))


@pytest.fixture
def many_descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < CONNECTIONS + 200:
        pytest.skip(f"the limit of open files is only {hard}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_ten_thousand_connections(start_server, many_descriptors):
    # From the usual soft limit, which the server must raise by itself.
    server = start_server("--maxclients", CONNECTIONS + 10, prefix=["prlimit", "--nofile=1024:"])
    client = server.client()
    with ExitStack() as stack:
        connections = []
        for _ in range(CONNECTIONS // 100):
            batch = [connect(server, stack) for _ in range(100)]
            batch[-1].sendall(b"PING\r\n")  # Its answer shows that the backlog has room again.
            assert batch[-1].recv(100) == b"+PONG\r\n"
            connections += batch
        for connection in connections:
            connection.sendall(b"INCR visits\r\n")
        assert sorted(int(each.recv(100)[1:]) for each in connections) == list(range(1, CONNECTIONS + 1))
        assert client.info("clients")["connected_clients"] == str(CONNECTIONS + 1)
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")


def test_running_out_of_descriptors(server, client):
    if server.is_sanitized():
        pytest.skip("UBSan opens a pipe to check a type, and aborts when no descriptor is left")
    assert client.info("clients")["connected_clients"] == "1"
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (64, 64))
    with ExitStack() as stack:
        for _ in range(100):
            connect(server, stack)
        assert client.run("PING") == "PONG"
        before = cpu_seconds(server)
        time.sleep(0.5)
        assert cpu_seconds(server) - before < 0.1, "it spins on accept"
        assert len(server.log()) < 20_000
        assert client.run("PING") == "PONG"
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")
    assert server.client().run("PING") == "PONG"


def test_a_client_that_never_reads(server, client):
    client.run("SET", "k", b"x" * MB)
    before = server.resident_bytes()
    hoarder = server.client()
    hoarder.send_raw(encode("GET", "k") * 1000 + encode("SET", "done", 1))
    assert not hoarder.is_closed()
    for _ in range(200):
        assert client.run("EXISTS", "done") == 0
    assert server.resident_bytes() - before < 100 * MB
    assert all(len(hoarder.read()) == MB for _ in range(100))


def test_a_client_that_sends_a_byte_at_a_time(server, client):
    slow = server.client()
    for byte in encode("SET", "k", "a\r\nb" * 30) + b"STRLEN k\r\n":
        slow.send_raw(bytes([byte]))
        assert client.run("PING") == "PONG"
    assert [slow.read(), slow.read()] == ["OK", 120]


def test_a_flood_does_not_starve_others(server, client):
    burst, most_bursts = 10_000, 2_000
    flooder = server.client()
    enough = threading.Event()

    def write():
        for _ in range(most_bursts):
            if enough.is_set():
                break
            flooder.send_raw(encode("INCR", "flood") * burst)
        flooder.send("QUIT")

    def read():
        while flooder.read_raw(MB):
            pass

    flooder.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, MB)
    threads = [threading.Thread(target=write), threading.Thread(target=read)]
    for thread in threads:
        thread.start()
    try:
        wait_until(lambda: client.run("EXISTS", "flood"))
        counts = [int(client.run("GET", "flood")) for _ in range(20)]
    finally:
        enough.set()
        for thread in threads:
            thread.join()
    assert counts[-1] < burst * most_bursts, "the flood was served to its end first"
    assert server.is_sanitized() or server.resident_bytes("VmHWM") < 200 * MB
