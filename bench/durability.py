"""Probes of snapshots, restarts and replication."""

import os
import signal
import time
from pathlib import Path

from bench.datasets import mixed, strings
from bench.footprint import MB, seconds_to_serve
from bench.lab import LOAD_CORE, BenchError, Lab, ask, seconds_until
from bench.model import Dataset, Load
from bench.traffic import Traffic, fill
from support.server import Server

# By default the peers wait five seconds for more replicas before they start a sync.
PROMPT_SYNC = ("--repl-diskless-sync-delay", "0")


def fill_mixed(lab: Lab, server: Server) -> None:
    for data in mixed(3_000_000):
        fill(lab, server, data)


def save_and_restart(lab: Lab, program: Path) -> list[float]:
    with lab.server(program) as server:
        fill_mixed(lab, server)
        client = server.client()
        keys = ask(client, "DBSIZE")
        saving = seconds_until(lambda: ask(client, "SAVE"))
        return [saving, seconds_to_serve(server, 0.005, "DBSIZE", answer=keys)]


def anonymous_bytes() -> int:
    """Of the whole machine. It counts a page once however many forks share it, and disturbs nobody."""
    return int(Path("/proc/meminfo").read_text().split("AnonPages:")[1].split()[0]) * 1024


def bgsave_under_writes(data: Dataset, write: str, order: str, lab: Lab, program: Path) -> list[float]:
    with lab.server(program) as server, Traffic(lab, data, Load(write, options=["--loop"]), order) as writes:
        fill(lab, server, data)
        client = server.client()
        writes.connect(server.port)
        resident = server.resident_bytes()
        before = peak = anonymous_bytes()

        def saved() -> bool:
            nonlocal peak
            peak = max(peak, anonymous_bytes())
            return client.info("persistence")["rdb_bgsave_in_progress"] == "0"

        writes.start()
        time.sleep(0.05)
        ask(client, "BGSAVE")
        seconds = seconds_until(saved, pause=0.02)
        writes.interrupt()
        slowest_ms = writes.outcome()["slowest_us"] / 1000
        if client.info("persistence")["rdb_last_bgsave_status"] != "ok":
            raise BenchError("BGSAVE failed")
        return [slowest_ms, 1 + (peak - before) / resident, seconds]


def full_sync(lab: Lab, program: Path) -> list[float]:
    with lab.server(program, *PROMPT_SYNC) as primary, lab.server(program, core=LOAD_CORE) as replica:
        fill_mixed(lab, primary)
        keys, client = ask(primary.client(), "DBSIZE"), replica.client()
        ask(client, "REPLICAOF", "127.0.0.1", primary.port)
        seconds = seconds_until(lambda: client.info("replication")["master_link_status"] == "up", pause=0.01)
        if ask(client, "DBSIZE") != keys:
            raise BenchError("the replica lacks keys")
        return [seconds]


def stalled_replica(lab: Lab, program: Path) -> list[float]:
    """The primary's growth, as a share of the output limit, while thrice that is written."""
    limit = 64 * MB
    settings = [*PROMPT_SYNC, "--client-output-buffer-limit", f"replica {limit} 0 0"]
    data = strings(1000, "{#1000}")
    with lab.server(program, *settings) as primary, lab.replica(program, primary) as replica:
        with Traffic(lab, data, Load("SET <key> <value>", connections=1), "sorted") as megabyte:
            megabyte.sweep(primary)
            os.kill(replica.pid, signal.SIGSTOP)
            before = primary.resident_bytes()
            for _ in range(3 * limit // MB):
                megabyte.sweep(primary)
        return [(primary.resident_bytes("VmHWM") - before) / limit]
