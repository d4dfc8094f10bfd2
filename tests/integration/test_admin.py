"""Administration that needs real sockets, files or a process."""

import re

import pytest

from support.client import Client
from support.wait import wait_until


def own(client, field):
    return re.search(rf"\b{field}=(\S*)", client.run("CLIENT", "INFO").decode())[1]


def test_kill_by_address_closes_the_socket(server, client):
    victim = server.client()
    assert client.run("CLIENT", "KILL", own(victim, "addr")) == "OK"
    assert victim.is_closed()


@pytest.mark.parametrize(
    ("reason", "reply"), [("TIMEOUT", None), ("ERROR", "UNBLOCKED client unblocked via CLIENT UNBLOCK")]
)
def test_unblock(server, client, reason, reply):
    waiter = server.client()
    waiter_id = waiter.run("CLIENT", "ID")
    waiter.send("BLPOP", "jobs", 0)
    wait_until(lambda: b"flags=b" in client.run("CLIENT", "LIST", "ID", waiter_id))
    assert client.run("CLIENT", "UNBLOCK", waiter_id, reason) == 1
    assert waiter.reply() == reply
    assert waiter.run("PING") == "PONG"


def test_monitor_names_each_source(start_server, tmp_path):
    path = str(tmp_path / "s")
    server = start_server("--unixsocket", path)
    monitor, tcp = server.client(), server.client()
    address = own(tcp, "addr")
    assert monitor.run("MONITOR") == "OK"
    tcp.run("PING")
    with Client.connect(path) as unix:
        unix.run("PING")
    assert monitor.reply().endswith(f' [0 {address}] "PING"')
    assert monitor.reply().endswith(f' [0 unix:{path}] "PING"')


def test_rewritten_settings_survive_a_restart(start_server, tmp_path):
    conf = tmp_path / "redis.conf"
    conf.write_text("maxmemory 1gb\n")
    server = start_server(config=conf)
    assert server.client().pipeline([("CONFIG", "SET", "maxmemory", "2gb"), ("CONFIG", "REWRITE")]) == ["OK", "OK"]
    assert server.restart().client().info("memory")["maxmemory_human"] == "2.00G"


def test_a_stall_reaches_slowlog_and_latency(start_server):
    client = start_server("--enable-debug-command", "local", "--latency-monitor-threshold", 40).client()
    assert client.run("DEBUG", "SLEEP", 0.05) == "OK"
    slow = {tuple(entry[3]): entry[2] for entry in client.run("SLOWLOG", "GET")}
    assert slow[b"DEBUG", b"SLEEP", b"0.05"] >= 50_000
    assert client.run("LATENCY", "HISTORY", "command")[0][1] >= 50


@pytest.mark.parametrize(
    "command",
    [
        "AUTH s3cret",
        "AUTH someone s3cret",
        "ACL SETUSER someone on >s3cret",
        "ACL DRYRUN default AUTH s3cret",
        "MIGRATE 127.0.0.1 {port} absent 0 10 AUTH s3cret",
        "MIGRATE 127.0.0.1 {port} absent 0 10 COPY AUTH2 someone s3cret",
        "CONFIG SET requirepass s3cret",
    ],
)
def test_no_password_reaches_monitor_or_slowlog(start_server, command):
    server = start_server("--slowlog-log-slower-than", 0)
    monitor, client = server.client(), server.client()
    monitor.run("MONITOR")
    client.run(*command.format(port=server.port).split())
    client.run("ECHO", "end")
    while not (line := monitor.reply()).endswith('"end"'):
        assert "s3cret" not in line
    slowlog = str(client.run("SLOWLOG", "GET"))
    assert "(redacted)" in slowlog
    assert "s3cret" not in slowlog + server.log()
