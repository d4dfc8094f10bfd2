"""Replays traces of reads as an application with a cache would: a key that is missing is then written."""

import functools
import itertools
import lzma
import random
import struct
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

from bench.capacity.records import RecordSet
from bench.capacity.writes import encode_write, send
from bench.lab import BenchError, Lab, ask
from support import resp
from support.client import Client
from support.server import REDIS, VALKEY, Server

GENERATED = "zipf"
MOST_READS = 2_000_000
READS_PER_BATCH = 32
# In a smaller cache, a server's fixed costs would count for more than its policy.
FEWEST_VALUES_HELD = 2000


@functools.cache
def zipf_trace(reads: int, keys: int) -> list[int]:
    weights = list(itertools.accumulate(rank**-0.9 for rank in range(1, keys + 1)))
    return random.Random(1).choices(range(keys), cum_weights=weights, k=reads)


def read_trace(lab: Lab, name: str) -> list[int]:
    """Keys are numbered from 0, in the order of their first reads."""
    if name == GENERATED:
        keys = zipf_trace(lab.size(500_000), lab.size(200_000))
    else:
        assert lab.traces, "this row needs --traces"
        with lzma.open(lab.traces / f"{name}.trace.xz") as file:
            keys = [key for (key,) in struct.iter_unpack(">I", file.read(4 * lab.size(MOST_READS)))]
    numbers: dict[int, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def widened(trace: list[int], copies: int) -> list[int]:
    """The traffic of several such applications at once, each with keys of its own."""
    return [key * copies + copy for key in trace for copy in range(copies)]


def batches_of(trace: Sequence[int]) -> list[Sequence[int]]:
    """A key that comes twice in a batch is read once, as it could not miss the second time."""
    starts = range(0, len(trace), READS_PER_BATCH)
    return [list(dict.fromkeys(trace[start : start + READS_PER_BATCH])) for start in starts]


def exact_lru_misses(batches: list[Sequence[int]], capacity: int) -> int:
    cache: OrderedDict[int, None] = OrderedDict()
    misses = 0
    for batch in batches:
        for key in batch:
            if key in cache:
                cache.move_to_end(key)
            else:
                cache[key] = None
                misses += 1
        while len(cache) > capacity:
            cache.popitem(last=False)
    return misses


class Application:
    """Has a name and a record for each key of a trace."""

    def __init__(self, records: RecordSet, key_count: int) -> None:
        self.names = [b"%b:%010d" % (records.family.encode(), key) for key in range(key_count)]
        self._values = records.values

    def write_request(self, key: int) -> bytes:
        return encode_write(self.names[key], self._values[key % len(self._values)])

    def write(self, client: Client, keys: Sequence[int]) -> None:
        send(client, [(b"".join(map(self.write_request, keys)), len(keys))])

    def replay(self, client: Client, batches: list[Sequence[int]]) -> int:
        """Returns the number of misses.

        Parsing the values would take most of the time. So EXISTS, which is not a use, finds what is missing,
        and the MGET that follows sends no reply.
        """
        words = [b"$%d\r\n%b\r\n" % (len(name), name) for name in self.names]
        questions = [resp.encode("EXISTS", name) for name in self.names]
        skip_reply = resp.encode("CLIENT", "REPLY", "SKIP")
        misses = 0
        for batch in batches:
            read = b"*%d\r\n$4\r\nMGET\r\n%b" % (len(batch) + 1, b"".join([words[key] for key in batch]))
            client.send_raw(b"".join([questions[key] for key in batch]) + skip_reply + read)
            answers = client.read_raw(len(b":0\r\n") * len(batch))[1::4]
            if answers.strip(b"01"):
                raise BenchError("EXISTS failed")
            missed = [key for key, answer in zip(batch, answers, strict=True) if answer == ord("0")]
            if missed:
                self.write(client, missed)
                misses += len(missed)
        return misses


def used_memory(server: Server) -> int:
    with server.client() as client:
        return int(client.info("memory")["used_memory"])


def peer_bytes_for(lab: Lab, application: Application, count: int) -> int:
    """What that many values add to the used memory of the leaner peer."""
    growths = []
    for program in (REDIS, VALKEY):
        with lab.server(program) as server:
            used_memory(server)  # A command's first call allocates its statistics.
            with server.client() as client:
                application.write(client, [0])
                ask(client, "FLUSHALL", "SYNC")
            empty = used_memory(server)
            with server.client() as client:
                application.write(client, range(count))
            growths.append(used_memory(server) - empty)
    return min(growths)


def misses_against_lru(name: str, room: float, sets: list[RecordSet], lab: Lab, program: Path) -> list[float]:
    """For each set, the misses as a share of those of an exact LRU that holds `room` of the trace's keys."""
    trace = read_trace(lab, name)
    trace = widened(trace, max(1, round(FEWEST_VALUES_HELD / (room * (max(trace) + 1)))))
    key_count, batches = max(trace) + 1, batches_of(trace)
    capacity = round(room * key_count)
    lru_misses = exact_lru_misses(batches, capacity)
    shares = []
    for records in sets:
        application = Application(records, key_count)
        allowance = peer_bytes_for(lab, application, capacity)
        with lab.server(program, "--maxmemory-policy", "allkeys-adaptive") as server:
            limit = used_memory(server) + allowance
            client = server.client()
            ask(client, "CONFIG", "SET", "maxmemory", limit)
            shares.append(application.replay(client, batches) / lru_misses)
    return shares
