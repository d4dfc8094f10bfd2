"""Mixes commands, scripts, eviction, expiry, snapshots and connection churn, and checks that memory ends flat."""

import argparse
import sys
import time
from random import Random
from statistics import median

from soak.traffic import SETUP, mixed_commands, visit_and_vanish
from support.resp import Error
from support.server import Server

MB = 1 << 20
SETTINGS = ["--maxmemory 32mb", "--maxmemory-policy allkeys-lru", "--appendonly yes", "--notify-keyspace-events KEA"]
ROUNDS_PER_SECOND = 50
ROUNDS_PER_SNAPSHOT = 500
PARTS = 4  # The first is for filling up.
ALLOWED_GROWTH = 0.05


def soak(server: Server, seconds: float) -> list[int]:
    """Returns the resident size after each round."""
    random = Random(1)
    client = server.client()
    for line in SETUP:
        assert client.run(*line.split()) == "OK"
    sizes: list[int] = []
    start = time.monotonic()
    while time.monotonic() < start + seconds:
        commands = mixed_commands(random)
        for command, reply in zip(commands, client.pipeline(commands), strict=True):
            assert not isinstance(reply, Error), f"{command[0]!r}: {reply}"
        visit_and_vanish(server, random)
        if len(sizes) % ROUNDS_PER_SNAPSHOT == 0:
            client.run(random.choice(["BGSAVE", "BGREWRITEAOF"]))
        sizes.append(server.resident_bytes())
        time.sleep(max(0, start + len(sizes) / ROUNDS_PER_SECOND - time.monotonic()))
    return sizes


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=20)
    with Server(*SETTINGS) as server:
        sizes = soak(server, parser.parse_args().minutes * 60)
        info = server.client().info()
        server.restart()  # The files that it left must load.

    counters = ["total_commands_processed", "total_connections_received", "evicted_keys", "expired_keys"]
    counters += ["rdb_saves", "aof_rewrites", "compressed_values"]
    print(", ".join(f"{name} {info[name]}" for name in counters))
    medians = [median(sizes[len(sizes) * part // PARTS : len(sizes) * (part + 1) // PARTS]) for part in range(PARTS)]
    print("Median resident MB in each quarter:", *(f"{size / MB:.1f}" for size in medians))
    if any(info[name] == "0" for name in counters):
        print("The run was too short to do every kind of work")
        return 1
    if medians[-1] > medians[1] * (1 + ALLOWED_GROWTH):
        print(f"Memory grew by more than {ALLOWED_GROWTH:.0%} after the second quarter")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
