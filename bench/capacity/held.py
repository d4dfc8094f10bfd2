"""Probes of how many records fit, and of whether they all come back after a restart or a sync."""

import time
from contextlib import ExitStack
from pathlib import Path

from bench.capacity.records import SETS, TUNING_SETS, RecordSet
from bench.capacity.writes import writes_of
from bench.durability import PROMPT_SYNC
from bench.footprint import MB
from bench.lab import LOAD_CORE, SERVER_CORE, Lab, ask, is_peer, seconds_until
from support.server import Server

IDLE_SECONDS = 180


def scaled_limit(lab: Lab, limit: int) -> int:
    return max(min(limit, 12 * MB), lab.size(limit))


def lru_cache(lab: Lab, program: Path, limit: int, *settings: object, core: int = SERVER_CORE) -> Server:
    return lab.server(program, "--maxmemory", limit, "--maxmemory-policy", "allkeys-lru", *settings, core=core)


def records_held(sets: list[RecordSet], limit: int, turnover: float, lab: Lab, program: Path) -> list[float]:
    with lru_cache(lab, program, scaled_limit(lab, limit)) as server:
        return [writes_of(lab, *sets).overfill(server, turnover, forgive_oom=is_peer(program))]


def idle_memory(lab: Lab, program: Path) -> list[float]:
    """Each set has a server of its own, and they all wait together."""
    with ExitStack() as stack:
        servers = [stack.enter_context(lab.server(program)) for _ in SETS]
        empty = [server.resident_bytes() for server in servers]
        for server, records in zip(servers, SETS, strict=True):
            writes_of(lab, records).write_laps(server)
        time.sleep(IDLE_SECONDS * min(lab.scale, 1))
        return [(server.resident_bytes() - before) / MB for server, before in zip(servers, empty, strict=True)]


def outcome_of_load(lab: Lab, server: Server, limit: int, keys: int, empty_bytes: int) -> list[float]:
    """How many keys are missing, and the peak of resident memory as a share of the limit."""
    time.sleep(0.3)  # A server that has loaded too much only evicts afterwards.
    client = server.client()
    peak = (server.resident_bytes("VmHWM") - empty_bytes) / limit
    missing = keys - ask(client, "DBSIZE")
    writes_of(lab, *TUNING_SETS).check_sample(client)
    return [missing, peak]


def fill_to_rest(lab: Lab, server: Server) -> int:
    writes_of(lab, *TUNING_SETS).overfill(server, turnover=0.1)
    time.sleep(0.3)
    return int(ask(server.client(), "DBSIZE"))


def restart(settings: list[str], limit: int, lab: Lab, program: Path) -> list[float]:
    """`settings` choose the file that the server writes, at the latest when it stops."""
    limit = scaled_limit(lab, limit)
    with lru_cache(lab, program, limit, *settings) as server:
        empty = server.resident_bytes()
        keys = fill_to_rest(lab, server)
        return outcome_of_load(lab, server.restart(), limit, keys, empty)


def full_sync(limit: int, lab: Lab, program: Path) -> list[float]:
    limit = scaled_limit(lab, limit)
    with (
        lru_cache(lab, program, limit, *PROMPT_SYNC) as primary,
        lru_cache(lab, program, limit, core=LOAD_CORE) as replica,
    ):
        empty, client = replica.resident_bytes(), replica.client()
        keys = fill_to_rest(lab, primary)
        ask(client, "REPLICAOF", "127.0.0.1", primary.port)
        seconds_until(lambda: client.info("replication")["master_link_status"] == "up", pause=0.02)
        return [*outcome_of_load(lab, replica, limit, keys, empty), (primary.resident_bytes("VmHWM") - empty) / limit]
