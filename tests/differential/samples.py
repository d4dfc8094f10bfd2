"""The samples of `fixtures/redis-8.8`, which Redis 8.8 made with its modules.

Each folder has the commands that were sent (`setup.jsonl`), the `dump.rdb` and the AOF's commands
(`propagated.jsonl`) that they gave, and Redis's replies to some questions after it had loaded them (`expect.jsonl`).
"""

import base64
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from differential.comparisons import DEFAULT_TOLERANCE
from differential.normalise import normaliser_for, same
from differential.observer import describe
from differential.script import join_words
from support import resp
from support.client import Client
from support.resp import Error, Reply, Status
from support.search import wait_until_indexed
from support.server import ROOT

GEOSHAPE_FIELD = ["$.g", "AS", "g", "GEOSHAPE", "FLAT"]


def decode(value: Any) -> Reply:
    match value:
        case list():
            return [decode(item) for item in value]
        case str():
            return value.encode()
        case {"base64": text}:
            return base64.b64decode(text)
        case {"status": text}:
            return Status(text)
        case {"error": text}:
            return Error(text)
    return value


def wait_for_every_index(client: Client) -> None:
    names = client.run("FT._LIST")
    for name in names if isinstance(names, list) else []:
        wait_until_indexed(client, name)


@dataclass(frozen=True)
class Sample:
    name: str

    def copy_dump(self, folder: Path) -> None:
        shutil.copy(self._path("dump.rdb"), folder)

    def write_aof(self, folder: Path) -> None:
        commands = (resp.encode(*decode(command)) for command in self._rows("propagated.jsonl"))
        (folder / "appendonly.aof").write_bytes(b"".join(commands))

    def set_up(self, client: Client) -> None:
        rows = self._rows("setup.jsonl")
        for command in (row["command"] for row in rows):
            # redkite keeps such a field from a file or a primary, but refuses it from a client. No question uses it.
            if command[-len(GEOSHAPE_FIELD) :] == GEOSHAPE_FIELD:
                del command[-len(GEOSHAPE_FIELD) :]
        self._converse(client, rows)

    def check(self, client: Client, leaving_out: str = "") -> None:
        """The last questions may change the data, so a server can be checked only once."""
        wait_for_every_index(client)
        # An error about a missing index says nothing of the data. The recorded scripts cover its wording.
        rows = [row for row in self._rows("expect.jsonl") if "nope" not in row["command"]]
        self._converse(client, [row for row in rows if row["command"][0] != leaving_out])

    def _converse(self, client: Client, rows: list[Any]) -> None:
        for row in rows:
            command = decode(row["command"])
            normalise = normaliser_for(command)
            actual, expected = normalise(client.run(*command)), normalise(decode(row["reply"]))
            tolerance = DEFAULT_TOLERANCE if command[0].startswith((b"FT.", b"VSIM")) else 0
            assert same(actual, expected, tolerance), f"{join_words(command)}\n{describe(actual, expected)}"

    def _rows(self, file: str) -> list[Any]:
        return [json.loads(line) for line in self._path(file).read_text().splitlines()]

    def _path(self, file: str) -> Path:
        return ROOT / "tests/fixtures/redis-8.8" / self.name / file
