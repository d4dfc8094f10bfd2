"""Whole applications, through their own clients. The programs are in tests/clients, beside their libraries.

Each finds its server in SERVER_PORTS and warms up. It then pushes 0 to the list `marks`, does its jobs, and pushes
their number.
"""

import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from bench.lab import BenchError, Lab, ask, cpu_seconds
from bench.model import Experiment, Measure, Suite
from support import toolchains

Application = Callable[..., None]


@cache
def celery() -> Application:
    return partial(toolchains.run, "python", toolchains.python_tools("python") / "python", "celery_workload.py")


@cache
def bullmq() -> Application:
    toolchains.install_node_packages()
    return partial(toolchains.run, "node", "node", "bullmq-workload.js")


def spring(method: str) -> Application:
    toolchains.require(javac="default-jdk-headless", mvn="maven")
    return partial(toolchains.run, "java", *toolchains.MAVEN, "--quiet", "test", f"-Dtest=Workloads#{method}")


def measure(prepare: Callable[[], Application], lab: Lab, program: Path) -> list[float]:
    application = prepare()
    with lab.server(program) as server, ThreadPoolExecutor() as threads:
        client = server.client()
        running = threads.submit(application, SERVER_PORTS=str(server.port))

        def next_mark() -> tuple[int, float, float]:
            while True:
                had_ended = running.done()
                if mark := ask(client, "BLPOP", "marks", 1):
                    return int(mark[1]), cpu_seconds(server.pid), time.perf_counter()
                if had_ended:
                    raise BenchError(running.exception() or "the application left no mark")

        _, cpu_before, start = next_mark()
        jobs, cpu_after, end = next_mark()
        try:
            running.result()
        except subprocess.CalledProcessError as failure:
            raise BenchError(failure) from failure
    return [jobs / (cpu_after - cpu_before), jobs / (end - start)]


MEASURES = [Measure("", "jobs/CPU-s", 1.0, lower_is_better=False), Measure("wall", "jobs/s", lower_is_better=False)]
PROGRAMS: dict[str, Callable[[], Application]] = {
    "spring-cache": partial(spring, "cache"),
    "spring-session": partial(spring, "session"),
    "bullmq": bullmq,
    "celery": celery,
}
APPLICATIONS = Suite(
    "applications",
    [Experiment(name, partial(measure, prepare), MEASURES, repeats=3) for name, prepare in PROGRAMS.items()],
)
