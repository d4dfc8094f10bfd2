"""The cross-check that users will run: Redis's own redis-benchmark."""

import csv
import subprocess
from pathlib import Path

from bench.lab import BenchError, Lab, cpu_seconds
from support.server import REDIS


def redis_benchmark(test: str, depth: int, lab: Lab, program: Path) -> list[float]:
    requests = lab.size(640_000 if depth > 1 else 64_000)
    options = f"--csv -t {test} -c 50 -P {depth} -n {requests} -r {lab.size(1_000_000)}"
    with lab.server(program) as server:
        before = cpu_seconds(server.pid)
        command = [str(REDIS.with_name("redis-benchmark")), "-h", "127.0.0.1", "-p", str(server.port)]
        run = subprocess.run([*command, *options.split()], capture_output=True, text=True, check=False)
        if run.returncode or run.stderr:
            raise BenchError(run.stderr.strip())
        spent = cpu_seconds(server.pid) - before
    rates = [float(line["rps"]) for line in csv.DictReader(run.stdout.splitlines())]
    return [len(rates) / sum(1 / rate for rate in rates), len(rates) * requests / spent]
