"""The image that `make image` built, run as a container engine would run it. Needs root.

The container and its one peer each have a network namespace, joined to each other and to nothing else.
"""

import json
import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.server import ROOT
from support.wait import wait_until

IMAGE = os.environ.get("IMAGE", "redkite")
CONTAINER_NET, PEER_NET = f"redkite-container-{os.getpid()}", f"redkite-peer-{os.getpid()}"
# The container is host 2 of each network, and the peer is host 1. The second is reserved for documentation.
PRIVATE, PUBLIC = "172.17.0", "203.0.113"
REDIS_UID = 999


def output(*command):
    return subprocess.check_output(command, text=True, timeout=120).strip()


def ip(namespace, words):
    output("ip", "-n", namespace, *words.split())


@pytest.fixture(scope="module", autouse=True)
def network():
    with ExitStack() as stack:
        for namespace in (CONTAINER_NET, PEER_NET):
            output("ip", "netns", "add", namespace)
            stack.callback(output, "ip", "netns", "delete", namespace)
        ip(PEER_NET, f"link add eth0 type veth peer eth0 netns {CONTAINER_NET}")
        for host, namespace in enumerate((PEER_NET, CONTAINER_NET), start=1):
            ip(namespace, f"address add {PRIVATE}.{host}/24 dev eth0")
            ip(namespace, f"address add {PUBLIC}.{host}/24 dev eth0")
            ip(namespace, "link set eth0 up")
            ip(namespace, "link set lo up")
        yield


@pytest.fixture(scope="module")
def root():
    name = output("buildah", "from", "--pull=never", IMAGE)
    yield Path(output("buildah", "mount", name))
    output("buildah", "rm", name)


@pytest.fixture(scope="module")
def config():
    return json.loads(output("buildah", "inspect", "--type=image", IMAGE))["Docker"]["config"]


class Container:
    def __init__(self, root, config, volume, command):
        self.root, self.config = root, config
        self.process = subprocess.Popen(
            [
                *["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--console=pipe", "--resolv-conf=off"],
                *[f"--directory={root}", f"--network-namespace-path=/run/netns/{CONTAINER_NET}"],
                *[f"--bind={volume}:/data", f"--chdir={config['WorkingDir']}"],
                *[f"--setenv={variable}" for variable in config["Env"]],
                *["--", *config["Entrypoint"], *(command or config["Cmd"])],
            ],
            stdin=subprocess.DEVNULL,
        )
        self.pid = None

    def wait_until_healthy(self):
        def find_server():
            assert self.process.poll() is None, "the container has ended"
            search = ["pgrep", "--parent", str(self.process.pid), "redkite-server"]
            return subprocess.run(search, capture_output=True, text=True, check=False).stdout.strip()

        wait_until(find_server, timeout=60, what="the server to be the container's first process")
        self.pid = int(find_server())
        wait_until(self.is_healthy, timeout=60, what="the health check to pass")

    def execute(self, *command):
        enter = ["nsenter", "--all", "--root", "--wd", f"--target={self.pid}", "env", "-i", *self.config["Env"]]
        return subprocess.run([*enter, *command], capture_output=True, text=True, timeout=60, check=False)

    def is_healthy(self):
        return self.execute(*self.config["Healthcheck"]["Test"][1:]).returncode == 0

    def cli(self, *words):
        return self.execute("redis-cli", *words).stdout.strip()

    def cli_from_peer(self, network, *words):
        return output("ip", "netns", "exec", PEER_NET, "chroot", self.root, "redis-cli", "-h", f"{network}.2", *words)

    def status(self, field):
        return Path(f"/proc/{self.pid}/status").read_text().split(f"\n{field}:")[1].splitlines()[0].split()

    def stop(self):
        os.kill(self.pid, signal.SIGTERM)
        return self.process.wait(60)

    def close(self):
        self.process.terminate()
        self.process.wait(60)


@pytest.fixture
def volume(tmp_path):
    """It belongs to root, like a folder that Docker makes for a mount."""
    return tmp_path


@pytest.fixture
def run(root, config, volume):
    with ExitStack() as stack:

        def start(*command):
            container = Container(root, config, volume, command)
            stack.callback(container.close)
            container.wait_until_healthy()
            return container

        yield start


def test_the_server_is_process_1_and_not_root(run):
    container = run()
    assert container.cli("ping") == "PONG"
    assert container.status("NSpid")[-1] == "1"
    assert set(container.status("Uid")) == {str(REDIS_UID)}


@pytest.mark.parametrize("command", [(), ("--appendonly", "yes", "--save", "")], ids=["rdb", "aof"])
def test_a_clean_stop_keeps_the_data(run, command):
    container = run(*command)
    assert container.cli("set", "k", "v") == "OK"
    assert container.stop() == 0
    assert run(*command).cli("get", "k") == "v"


@pytest.mark.parametrize(
    "command",
    [
        ("--maxmemory", "7mb"),
        ("redis-server", "--maxmemory", "7mb"),
        ("redkite-server", "--maxmemory", "7mb"),
        ("/data/redis.conf",),
        ("redis-server", "/data/redis.conf"),
        ("sh", "-c", "exec redis-server --maxmemory 7mb"),
    ],
    ids=" ".join,
)
def test_each_form_of_command_serves_private_peers(run, volume, command):
    (volume / "redis.conf").write_text("protected-mode yes\nmaxmemory 7mb\n")
    container = run(*command)
    assert container.cli_from_peer(PRIVATE, "config", "get", "maxmemory").split() == ["maxmemory", str(7 << 20)]
    assert container.status("Uid")[0] == str(REDIS_UID)


def test_a_public_peer_is_refused(run):
    assert run().cli_from_peer(PUBLIC, "ping").startswith("DENIED")


def test_a_public_peer_with_the_password_is_served(run):
    container = run("--requirepass", "secret")
    assert container.cli_from_peer(PUBLIC, "--no-auth-warning", "-a", "secret", "ping") == "PONG"


def test_it_runs_as_a_chosen_user(run, volume):
    volume.chmod(0o777)
    container = run("setpriv", "--reuid=1234", "--regid=1234", "--clear-groups", "docker-entrypoint.sh")
    assert container.cli("save") == "OK"
    assert (volume / "dump.rdb").stat().st_uid == 1234


@pytest.mark.parametrize(
    "command", ["--port 7000", f"--bind {PRIVATE}.2", "--port 0 --unixsocket /data/s", "--set-proc-title no"]
)
def test_the_health_check_finds_the_server(run, command):
    assert run(*command.split()).execute("healthcheck").stdout == "PONG\n"


def test_the_health_check_fails_when_nothing_listens(run, volume):
    container = run("--unixsocket", "/data/s", "--port", "0")
    (volume / "s").unlink()
    assert not container.is_healthy()


def test_the_compose_example_serves_redis_and_http(run):
    [command] = [line for line in (ROOT / "compose.yaml").read_text().splitlines() if "command:" in line]
    container = run(*command.split()[1:])
    assert container.cli_from_peer(PRIVATE, "ping") == "PONG"
    fetch = ["curl", "--silent", "--fail", "--noproxy", "*", "--header", "Host: redkite:9121"]
    assert "# TYPE" in output("ip", "netns", "exec", PEER_NET, *fetch, f"http://{PRIVATE}.2:9121/metrics")


def test_it_has_the_licenses(root):
    assert "Lua" in (root / "usr/share/redkite/licenses/liblua5.1-0-dev").read_text()
