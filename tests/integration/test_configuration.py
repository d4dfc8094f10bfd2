import subprocess

import pytest

from support.resp import Error
from support.server import REDKITE, ROOT

CONF = """# Old names, odd case and CRLF.\r
MaxMemory 1G\r
maxmemory-policy Volatile-LRU\r
save 900 1\r
save "300 10"\r
slave-priority 50\r
hash-max-ziplist-value 1k\r
client-output-buffer-limit slave 128mb 32mb 45\r
masterauth 'it\\'s \\n literal'\r
notify-keyspace-events KEA\r
io-threads-do-reads no\r
hz 9000"""


def settings(server):
    reply = server.client().run("CONFIG", "GET", "*")
    found = dict(zip(reply[::2], reply[1::2], strict=True))
    del found[b"port"], found[b"dir"]
    return found


def run_redkite(*args):
    return subprocess.run([REDKITE, *args], capture_output=True, text=True, timeout=30, check=False)


def test_the_settings_reference_is_current():
    assert run_redkite("--settings").stdout == (ROOT / "docs/settings.md").read_text(), "run `make docs`"


@pytest.mark.usefixtures("needs_lua")
def test_the_commands_reference_is_current():
    assert run_redkite("--commands").stdout == (ROOT / "docs/commands.md").read_text(), "run `make docs`"


def test_a_file_gives_the_values_that_redis_reads(start_server, start_redis, tmp_path):
    conf = tmp_path / "redis.conf"
    conf.write_bytes(CONF.encode())
    ours, theirs = settings(start_server(config=conf)), settings(start_redis(config=conf))
    assert {name: ours.get(name) for name in theirs} == theirs


def test_a_rewritten_file_serves_both_redkite_and_redis(start_server, start_redis, tmp_path):
    conf = tmp_path / "redis.conf"
    conf.write_bytes(CONF.encode())
    server = start_server(config=conf)
    client = server.client()
    assert client.run("CONFIG", "SET", "save", "", "masterauth", 'a "b"\n', "timeout", 900) == "OK"
    assert client.run("CONFIG", "REWRITE") == "OK"
    before = settings(server)
    assert settings(server.restart()) == before
    assert settings(start_redis(config=conf)).items() <= before.items()


def test_a_failed_config_set_changes_nothing(client):
    assert isinstance(client.run("CONFIG", "SET", "maxmemory", "1gb", "timeout", "soon"), Error)
    assert client.run("CONFIG", "GET", "maxmemory") == [b"maxmemory", b"0"]


def test_a_bad_file_stops_the_start_with_one_line(tmp_path):
    conf = tmp_path / "redis.conf"
    conf.write_text("port 0\nmaxmemroy 1gb\n")
    result = run_redkite(conf)
    assert result.returncode != 0
    [line] = (result.stdout + result.stderr).splitlines()
    assert f"{conf}:2" in line
    assert '"maxmemory"' in line
