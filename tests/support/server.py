"""Server processes for tests: on loopback, in a folder of their own, and always stopped."""

import os
import random
import re
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from support.client import Client
from support.wait import wait_until

ROOT = Path(__file__).resolve().parents[2]
REDKITE = ROOT / os.environ.get("REDKITE_SERVER", "build/release/redkite-server")
EMULATOR = os.environ.get("REDKITE_EMULATOR", "").split()
REDIS = ROOT / "build/peers/redis/bin/redis-server"
VALKEY = ROOT / "build/peers/valkey/bin/valkey-server"
# Redis 8.8 with its JSON and search modules, which no package that we trust has.
REFERENCE = Path(os.environ["REDKITE_REFERENCE"]).absolute() if os.environ.get("REDKITE_REFERENCE") else None

SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|ThreadSanitizer:|:\d+:\d+: runtime error:")
STOP_SECONDS = 30

# Otherwise a memory limit on the machine that runs the tests would give every redkite a `maxmemory`.
os.environ["REDKITE_MAXMEMORY"] = "0"


def free_port() -> int:
    """A port below the kernel's ephemeral range, so that no client takes it during a restart."""
    for port in random.SystemRandom().sample(range(12000, 32000), 100):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise AssertionError("no free port")


class Server:
    """Runs `[prefix] program [config] --port N --bind HOST [args]` inside `dir`.

    Leaving the `with` block stops it, and fails if it crashed or a sanitizer spoke. A test that
    expects the process to end says so by calling `stop`, `kill` or `wait`.
    """

    def __init__(
        self,
        *args: object,
        program: Path = REDKITE,
        config: Path | None = None,
        dir: Path | None = None,
        prefix: Sequence[str] = (),
        host: str = "127.0.0.1",
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="redkite-")
        self._log_path = Path(self._scratch.name, "output.log")
        self._clients: list[Client] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._launcher = [*prefix, *(EMULATOR if program == REDKITE else []), program, *([config] if config else [])]
        self.args = list(args)
        self.host = host
        self.port = free_port()
        self.dir = dir or Path(self._scratch.name, "data")
        self.dir.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        assert self._process, "the server is not running"
        return self._process.pid

    def start(self, *, wait: bool = True) -> Self:
        """With `wait`, returns once the server answers on its port and has loaded its data."""
        command = [*self._launcher, "--port", self.port, "--bind", self.host, *self.args]
        if os.environ.get("REDKITE_COMPRESSION_STRESS") and REDKITE in self._launcher:
            command += ["--compression-stress", "yes"]
        with self._log_path.open("ab") as log:
            self._process = subprocess.Popen(
                [str(word) for word in command], cwd=self.dir, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        if wait:
            wait_until(self._is_ready, timeout=60, what="the server to start")
        return self

    def use_program(self, program: Path) -> Self:
        """For the next start."""
        self._launcher = [program]
        return self

    def client(self, protocol: int = 2, *, exact_nulls: bool = False) -> Client:
        """A new connection, closed with the server at the latest."""
        client = Client.connect((self.host, self.port), exact_nulls=exact_nulls)
        self._clients = [*(other for other in self._clients if other.socket.fileno() >= 0), client]
        if protocol != 2:
            client.run("HELLO", protocol)
        return client

    def log(self) -> str:
        """All that the process has printed, across restarts."""
        return self._log_path.read_text(errors="replace")

    def files(self) -> dict[Path, bytes]:
        """The content of each file in its folder."""
        return {path: path.read_bytes() for path in self.dir.rglob("*") if path.is_file()}

    def resident_bytes(self, field: str = "VmRSS") -> int:
        """Or another size from /proc/PID/status, such as the peak, VmHWM."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024

    def is_sanitized(self) -> bool:
        """ASan holds on to freed memory and TSan shadows it, so resident sizes mean little under them."""
        return bool(re.search("lib[at]san", Path(f"/proc/{self.pid}/maps").read_text()))

    def wait(self) -> int:
        """Waits for the process to end by itself, and returns its exit status."""
        assert self._process, "the server is not running"
        process, self._process = self._process, None
        try:
            status = process.wait(STOP_SECONDS)
        finally:
            process.kill()
            process.wait()
        assert not SANITIZER_REPORT.search(self.log()), self._failure("tripped a sanitizer")
        assert status >= 0 or status == -signal.SIGKILL, self._failure(f"died of signal {-status}")
        return status

    def stop(self, signal_number: int = signal.SIGTERM) -> None:
        self.assert_running()
        os.kill(self.pid, signal_number)
        status = self.wait()
        assert status == 0, self._failure(f"stopped with status {status}")

    def kill(self) -> None:
        self.assert_running()
        os.kill(self.pid, signal.SIGKILL)
        self.wait()

    def restart(self, *args: object) -> Self:
        """Stops the server if it runs, and starts it on the same port and folder; `args` replace the old ones."""
        if self._process:
            self.stop()
        self.args = list(args) or self.args
        return self.start()

    def is_running(self) -> bool:
        """False once the test has ended the process. A crash is not noticed here."""
        return self._process is not None

    def assert_running(self) -> None:
        assert self._process, "the server is not running"
        if (status := self._process.poll()) is not None:
            self._process = None
            raise AssertionError(self._failure(f"ended with status {status}"))

    def close(self) -> None:
        # A kill, because a server may rightly refuse SIGTERM, as when it cannot save.
        try:
            if self._process:
                self.kill()
        finally:
            for client in self._clients:
                client.close()
            self._scratch.cleanup()

    def _is_ready(self) -> bool:
        self.assert_running()
        try:
            with Client.connect((self.host, self.port)) as client:
                return not str(client.run("PING")).startswith("LOADING")
        except ConnectionError:
            return False

    def _failure(self, what: str) -> str:
        return f"the server {what}:\n{self.log()[-8000:]}"
