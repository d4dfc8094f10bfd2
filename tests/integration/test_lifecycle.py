"""Starting, refusing to start, and stopping."""

import signal
import socket
import subprocess

import pytest

from support.server import REDKITE, Server


def refusal(server):
    """The line that names why the server did not start."""
    server.start(wait=False)
    try:
        assert server.wait() != 0
        return server.log().splitlines()[-1]
    finally:
        server.close()


@pytest.mark.parametrize(("flag", "text"), [("--version", "redkite"), ("--help", "--port")])
def test_help_and_version(flag, text):
    assert text in subprocess.check_output([REDKITE, flag], text=True, timeout=20)


def test_the_command_line_overrides_the_file(start_server, tmp_path):
    config = tmp_path / "redis.conf"
    config.write_text("maxmemory 100mb\ntimeout 50\n")
    client = start_server("--timeout", 70, config=config).client()
    assert client.run("CONFIG", "GET", "maxmemory")[1] == b"104857600"
    assert client.run("CONFIG", "GET", "timeout")[1] == b"70"


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_a_signal_stops_it_cleanly_and_frees_the_port(server, client, signal_number):
    assert client.run("SET", "k", "v") == "OK"
    client.send_raw(b"*2\r\n$4\r\nECHO")
    server.stop(signal_number)
    assert client.is_closed()
    assert server.start().client().run("PING") == "PONG"


def test_shutdown_ends_the_process_without_a_reply(server, client):
    client.send("SHUTDOWN", "NOSAVE")
    assert client.is_closed()
    assert server.wait() == 0


def test_a_port_in_use():
    server = Server()
    with socket.create_server(("127.0.0.1", server.port)):
        line = refusal(server)
    assert str(server.port) in line
    assert "in use" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [("maxmemory", "lots"), ("maxmemory-policy", "newest"), ("port", 70000), ("databases", 0), ("no-such-setting", 1)],
)
def test_a_bad_setting(name, value):
    assert name in refusal(Server(f"--{name}", value))


def test_a_missing_config_file(tmp_path):
    assert "absent.conf" in refusal(Server(config=tmp_path / "absent.conf"))
