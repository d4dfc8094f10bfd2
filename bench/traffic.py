"""Drives redkite-load, the C++ load generator."""

import re
import signal
import subprocess
from contextlib import ExitStack
from typing import Self

from bench.lab import BenchError, Lab
from bench.model import Dataset, Load
from support.server import Server

UNTIL_DONE = 600.0  # Seconds; a sweep ends by itself.


class Traffic:
    """One load, generated once, that can be played against any server any number of times."""

    def __init__(self, lab: Lab, data: Dataset, load: Load, order: str = "random", pool: int = 2_000_000) -> None:
        units = {data.expand(template): weight for template, weight in load.mix.items()}
        command = [lab.generator, "--order", order, "--pool", lab.size(pool), *load.options]
        command += ["--connections", load.connections, "--depth", load.depth]
        for template, weight in units.items():
            command += ["--unit", weight, template]
        for letter, count in data.variables.items():
            if letter in load.repeat_for or any(re.search(rf"\{{{letter}[+:}}]", template) for template in units):
                command += ["--variable", letter, lab.size(count)]
        self._process = subprocess.Popen(
            [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def connect(self, place: object, transport: str = "tcp") -> None:
        self._tell(f'connect {transport} "{place}"')
        self._answer()

    def start(self, seconds: float = UNTIL_DONE) -> None:
        self._tell(f"run {seconds}")

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGUSR1)

    def outcome(self) -> dict[str, float]:
        return {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", self._answer())}

    def sweep(self, server: Server) -> None:
        self.connect(server.port)
        self.start()
        self.outcome()

    def _tell(self, line: str) -> None:
        print(line, file=self._process.stdin, flush=True)

    def _answer(self) -> str:
        assert self._process.stdout
        word, _, rest = self._process.stdout.readline().strip().partition(" ")
        if word not in ("ready", "done"):
            raise BenchError(rest or "the load generator ended")
        return rest


class Filler(ExitStack):
    """Gives any number of servers the same bytes in the same order."""

    def __init__(self, lab: Lab, data: Dataset) -> None:
        super().__init__()
        self._lab, self._data = lab, data
        self._traffic: list[Traffic] = []

    def fill(self, server: Server) -> None:
        self._traffic = self._traffic or [self._generate(template) for template in self._data.fills]
        for traffic in self._traffic:
            traffic.sweep(server)
        if self._data.then:
            self._data.then(self._lab, server)

    def _generate(self, template: str) -> Traffic:
        load = Load(template, connections=1, depth=256)
        return self.enter_context(Traffic(self._lab, self._data, load, self._data.order))


def fill(lab: Lab, server: Server, data: Dataset) -> None:
    with Filler(lab, data) as filler:
        filler.fill(server)
