"""An endless stream of writes of real records, encoded once so that Python keeps ahead of a server."""

import itertools
import random
from collections.abc import Iterable, Iterator

from bench.capacity.records import RecordSet, Value
from bench.lab import BenchError, Lab, ask
from support import resp
from support.client import Client
from support.server import Server

Batch = tuple[bytes, int]  # Requests, and how many they are.

BATCH_BYTES = 48 * 1024
LAP_DIGITS = 4
LAP_MARK = b"?" * LAP_DIGITS


def key_template(family: str, lap: str = "0000") -> str:
    """The keys that Writes makes, for the load generator: {k} picks the record."""
    return f"{family}:{lap}{{k:6}}"


class Writes:
    """Writes every record of some sets in one shuffled order, and then again under new keys, lap after lap."""

    def __init__(self, lab: Lab, sets: tuple[RecordSet, ...]) -> None:
        self.records = [
            (b"%b:%b%06d" % (records.family.encode(), LAP_MARK, index), value)
            for records in sets
            for index, value in enumerate(records.values[: lab.size(len(records.values))])
        ]
        random.Random(1).shuffle(self.records)
        self._batches = list(self._encode())

    def one_lap(self, lap: int) -> Iterator[Batch]:
        digits = b"%0*d" % (LAP_DIGITS, lap)
        return ((digits.join(pieces), len(pieces) - 1) for pieces in self._batches)

    def batches(self, first_lap: int = 0) -> Iterator[Batch]:
        return itertools.chain.from_iterable(map(self.one_lap, itertools.count(first_lap)))

    def write_laps(self, server: Server, laps: int = 1) -> None:
        with server.client() as client:
            for lap in range(laps):
                send(client, self.one_lap(lap))

    def overfill(self, server: Server, turnover: float, *, forgive_oom: bool = False) -> int:
        """Writes until the server has evicted that share of what it holds, and returns how many keys it holds."""
        batches = self.batches()
        with server.client() as client:
            held = evicted = 0
            while evicted <= held * turnover:
                send(client, itertools.islice(batches, 50), forgive_oom=forgive_oom)
                held, evicted = ask(client, "DBSIZE"), int(client.info("stats")["evicted_keys"])
            self.check_sample(client)
            return int(ask(client, "DBSIZE"))

    def check_sample(self, client: Client) -> None:
        """A record only counts as held if it reads back as it was written."""
        by_key = dict(self.records)
        for key in client.pipeline([("RANDOMKEY",)] * 100):
            family, _, number = key.partition(b":")
            written = by_key[b"%b:%b%b" % (family, LAP_MARK, number[LAP_DIGITS:])]
            if isinstance(written, bytes):
                intact = ask(client, "GET", key) in (written, None)  # It may have been evicted since.
            else:
                intact = resp.as_dict(ask(client, "HGETALL", key)) in (resp.as_dict(written), {})
            if not intact:
                raise BenchError(f"{key.decode()} does not read back as it was written")

    def _encode(self) -> Iterator[list[bytes]]:
        """Each batch in pieces, between which the lap's number goes."""
        pieces, size = [b""], 0
        for key, value in self.records:
            before, _, after = encode_write(key, value).partition(LAP_MARK)
            pieces[-1] += before
            pieces.append(after)
            size += len(after)
            if size >= BATCH_BYTES:
                yield pieces
                pieces, size = [b""], 0
        if size > 0:
            yield pieces


def encode_write(key: bytes, value: Value) -> bytes:
    return resp.encode("SET", key, value) if isinstance(value, bytes) else resp.encode("HSET", key, *value)


_kept_writes: dict[tuple[RecordSet, ...], Writes] = {}


def writes_of(lab: Lab, *sets: RecordSet) -> Writes:
    if sets not in _kept_writes:
        _kept_writes[sets] = Writes(lab, sets)
    return _kept_writes[sets]


def send(client: Client, batches: Iterable[Batch], *, forgive_oom: bool = False) -> int:
    """Sends each batch before it awaits the replies to the last. Returns how many commands it sent."""
    sent = answered = 0
    for requests, commands in batches:
        client.send_raw(requests)
        while answered < sent:
            answered += count_replies(client, forgive_oom=forgive_oom)
        sent += commands
    while answered < sent:
        answered += count_replies(client, forgive_oom=forgive_oom)
    return sent


def count_replies(client: Client, *, forgive_oom: bool) -> int:
    """The reply to a write is one line, and only an error has a minus sign."""
    replies = client.read_available()
    if b"-" in replies:
        while not replies.endswith(b"\n"):
            replies += client.read_available()
        for line in replies.splitlines():
            if line.startswith(b"-") and not (forgive_oom and line.startswith(b"-OOM")):
                raise BenchError(f"a write was refused: {line.decode()}")
    return replies.count(b"\n")
