"""Real values, of the kinds that people cache. They come from Debian's packages and are kept under build/.

`python -m bench.capacity.records NAME` writes a set to the standard output, for experiments: each value follows
its length, which takes four bytes, lowest first. A hash is written as its fields and values, parted by NUL.
"""

import functools
import json
import pickle
import random
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.lab import BenchError
from support.server import ROOT

Value = bytes | tuple[bytes, ...]  # A string, or a hash's fields and values in turn.

FOLDER = ROOT / "build/records"
SMALLEST_BYTES, LARGEST_BYTES = 200, 32 * 1024


def size_of(value: Value) -> int:
    return len(value) if isinstance(value, bytes) else sum(map(len, value))


@dataclass(frozen=True)
class RecordSet:
    name: str
    family: str  # What its keys start with.
    source: Callable[[], Iterator[Value]]

    @functools.cached_property
    def values(self) -> list[Value]:
        """All different, and shuffled, because neighbours in a source are more alike than those in a cache."""
        path = FOLDER / f"{self.name}.pickle"
        if not path.exists():
            values = [value for value in dict.fromkeys(self.source()) if is_cache_sized(value)]
            random.Random(1).shuffle(values)
            FOLDER.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part")
            unfinished.write_bytes(pickle.dumps(values))
            unfinished.rename(path)
        return list(pickle.loads(path.read_bytes()))

    def as_noise(self) -> "RecordSet":
        """Random bytes of the same lengths, which nothing can compress."""

        def noise() -> Iterator[Value]:
            return map(random.Random(1).randbytes, map(size_of, self.values))

        return RecordSet(f"{self.name}-noise", self.family, noise)


def is_cache_sized(value: Value) -> bool:
    return SMALLEST_BYTES <= size_of(value) <= LARGEST_BYTES


def compact_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def files_of(package: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Reads a Debian package without installing it."""
    with TemporaryDirectory() as folder:
        download = subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True, text=True)
        if download.returncode != 0:
            raise BenchError(f"cannot download {package}: {download.stderr}")
        unpack = ["dpkg-deb", "--fsys-tarfile", str(next(Path(folder).glob("*.deb")))]
        with (
            subprocess.Popen(unpack, stdout=subprocess.PIPE) as dpkg,
            tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive,
        ):
            for member in archive:
                if member.isfile() and wanted(member.name) and (file := archive.extractfile(member)):
                    yield member.name, file.read()


def package_index() -> Iterator[dict[str, str]]:
    index = subprocess.check_output(["apt-cache", "dumpavail"], text=True).strip()
    if not index:
        raise BenchError("the package index is empty; run apt-get update")
    for stanza in index.split("\n\n"):
        fields = (line.partition(": ") for line in stanza.replace("\n ", " ").split("\n"))
        yield {name: value for name, _, value in fields}


def packages_as_json() -> Iterator[Value]:
    return map(compact_json, package_index())


def packages_as_hashes() -> Iterator[Value]:
    return (tuple(word.encode() for field in package.items() for word in field) for package in package_index())


def api_descriptions() -> Iterator[Value]:
    """Each operation and type of Amazon's web services, with its documentation."""
    for _, text in files_of("python3-botocore", lambda name: name.endswith("/service-2.json")):
        service = json.loads(text)
        yield from map(compact_json, [*service["operations"].values(), *service["shapes"].values()])


def manual_pages() -> Iterator[Value]:
    return (page for _, page in files_of("openjdk-17-doc", lambda name: name.endswith(".html")))


def pickled_senses() -> Iterator[Value]:
    """WordNet's senses of English words, as Django's cache would store them. wndb(5) gives the format."""
    for _, text in files_of("wordnet-base", lambda name: "/wordnet/data." in name):
        for line in text.decode().splitlines():
            if line.startswith(" "):  # The licence.
                continue
            head, _, gloss = line.partition(" | ")
            offset, topic, part_of_speech, word_count, *rest = head.split()
            words_end = 2 * int(word_count, 16)
            links = [rest[words_end + 1 + 4 * i :][:3] for i in range(int(rest[words_end]))]
            sense = {
                "id": int(offset),
                "topic": int(topic),
                "part_of_speech": part_of_speech,
                "words": rest[:words_end:2],
                "links": [{"relation": kind, "target": int(to), "part_of_speech": part} for kind, to, part in links],
                "definition": gloss.strip(),
            }
            yield pickle.dumps(sense, protocol=5)


PACKAGES = RecordSet("packages-json", "package", packages_as_json)
TUNING_SETS = [
    PACKAGES,
    RecordSet("packages-hash", "row", packages_as_hashes),
    RecordSet("api-json", "api", api_descriptions),
    RecordSet("pages-html", "page", manual_pages),
]
# Nothing is tuned on this one, so that it shows what other people's data may expect.
HELD_OUT_SET = RecordSet("senses-pickle", "sense", pickled_senses)
SETS = [*TUNING_SETS, HELD_OUT_SET]


def main() -> None:
    by_name = {records.name: records for records in SETS}
    if len(sys.argv) != 2 or sys.argv[1] not in by_name:
        sys.exit(f"Name one of these sets: {', '.join(by_name)}.")
    for value in by_name[sys.argv[1]].values:
        data = value if isinstance(value, bytes) else b"\0".join(value)
        sys.stdout.buffer.write(len(data).to_bytes(4, "little") + data)


if __name__ == "__main__":
    main()
