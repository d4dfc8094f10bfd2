"""redis-cli, redis-benchmark and Prometheus's exporter, run as operators run them."""

import re
import socket
import subprocess
import urllib.request
from contextlib import contextmanager

import pytest

from support import resp
from support.samples import LIBRARY
from support.server import ROOT, free_port
from support.wait import wait_until

EXPORTER = "prometheus-redis-exporter"


@contextmanager
def running(*command):
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def tool(server, redis_program):
    return lambda name, *args: [redis_program.with_name(name), "-h", "127.0.0.1", "-p", str(server.port), *args]


@pytest.fixture
def cli(tool):
    def run(*args, stdin=b""):
        done = subprocess.run(tool("redis-cli", *args), input=stdin, capture_output=True, timeout=60, check=True)
        assert done.stderr == b""
        return done.stdout.decode()

    return run


@pytest.fixture
def filled(client):
    client.pipeline(("SET", f"key:{number}", number) for number in range(1000))
    client.run("SET", "big", "x" * 100_000)
    client.run("RPUSH", "queue", *range(300))
    client.run("HSET", "profile", "a", 1, "b", 2)
    return client


def test_pipe(cli, client):
    commands = b"".join(resp.encode("SET", number, number) for number in range(20_000))
    assert "errors: 0, replies: 20000" in cli("--pipe", stdin=commands)
    assert client.run("DBSIZE") == 20_000


def test_functions_rdb(tool, filled, start_redis, tmp_path):
    filled.run("FUNCTION", "LOAD", LIBRARY)
    subprocess.run(tool("redis-cli", "--functions-rdb", tmp_path / "dump.rdb"), capture_output=True, check=True)
    redis = start_redis(dir=tmp_path).client()
    assert redis.run("DBSIZE") == 0
    assert LIBRARY.encode() in redis.run("FUNCTION", "LIST", "WITHCODE")[0]


def test_scan(cli, filled):
    assert sorted(cli("--scan", "--pattern", "key:*").split()) == sorted(f"key:{number}" for number in range(1000))


def test_bigkeys(cli, filled):
    report = cli("--bigkeys")
    assert re.search(r'Biggest string found .?"big".? has 100000 bytes', report)
    assert re.search(r'Biggest +list found .?"queue".? has 300 items', report)


def test_memkeys(cli, filled):
    size = filled.run("MEMORY", "USAGE", "big")
    assert re.search(rf'Biggest string found .?"big".? has {size} bytes', cli("--memkeys"))


def test_hotkeys(cli, client):
    client.run("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu")
    client.pipeline(("SET", number, number) for number in range(100))
    client.pipeline([("INCR", "hot")] * 2000)
    assert re.findall(r"hot key found with counter: \d+\s+keyname: (\S+)", cli("--hotkeys"))[0] == '"hot"'


def test_stat(tool, filled):
    with running("stdbuf", "-oL", *tool("redis-cli", "--stat")) as process:
        row = [process.stdout.readline() for _ in range(3)][-1].decode()
    assert re.match(r"1003 +[\d.]+[KM] +2 +0 +\d+ ", row)


def test_latency(cli):
    *_, samples = cli("--latency", "--raw", "-i", "0.2").split()
    assert int(samples) > 0


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("mset ", "key value [key value ...]"),
        ("expire k ", "seconds [NX|XX|GT|LT]"),
        ("scan 0 COUNT 5 ", "[MATCH pattern] [TYPE type]"),
        ("client pause 5 ", "[WRITE|ALL]"),
    ],
)
def test_hints(cli, typed, hint):
    assert cli("--test_hint", typed).strip() == hint


def test_benchmark_default_run_gives_no_warning(tool, client):
    done = subprocess.run(tool("redis-benchmark", "-n", "500", "-q"), capture_output=True, timeout=120, check=True)
    assert done.stderr == b""
    assert not re.search(rb"(?i)warning|error", done.stdout)
    assert client.info("errorstats") == {}
    assert "cmdstat_xadd" in client.info("commandstats")


@pytest.fixture(scope="module")
def exporter_program():
    """Unpacked rather than installed, since installing the package starts a service."""
    folder = ROOT / "build/exporter"
    program = folder / "usr/bin" / EXPORTER
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", EXPORTER], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", max(folder.glob("*.deb")), folder], check=True)
    return program


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_prometheus_exporter_scrapes_without_an_error(exporter_program, server, filled):
    port = free_port()
    options = [f"-redis.addr=127.0.0.1:{server.port}", f"-web.listen-address=127.0.0.1:{port}"]
    with running(exporter_program, *options, "-export-client-list", "-check-keys=queue") as exporter:
        wait_until(lambda: is_listening(port), what="the exporter to listen")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/metrics", timeout=20) as response:
            metrics = response.read().decode().splitlines()
        exporter.kill()
        assert not re.search(rb"level=(error|warn)", exporter.stdout.read())
    for line in [
        "redis_up 1",
        'redis_exporter_last_scrape_error{err=""} 0',
        'redis_db_keys{db="db0"} 1003',
        'redis_commands_total{cmd="set"} 1001',
        'redis_key_size{db="db0",key="queue"} 300',
        "redis_config_maxclients 10000",
    ]:
        assert line in metrics
    for name in ["memory_used_bytes", "slowlog_length", "latency_percentiles_usec", "connected_clients_details"]:
        assert any(line.startswith(f"redis_{name}") for line in metrics), name
