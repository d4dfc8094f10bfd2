"""Fetches Redis's Tcl suite from Debian's source package, and runs one unit against a server."""

import re
import shutil
import subprocess
import tarfile
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from support.server import ROOT, Server, free_port

HOME = ROOT / "build/conformance"
SUITE = HOME / "tests"
DEBIAN_RELEASE = "bookworm"  # It has Redis 7.0.15.

UNITS = """
    acl acl-v2 bitfield bitops dump expire functions geo hyperloglog info-command introspection
    introspection-2 keyspace latency-monitor lazyfree multi other pause protocol pubsub pubsubshard
    quit scan scripting slowlog sort tracking type/hash type/incr type/list type/list-2 type/list-3
    type/set type/stream type/stream-cgroups type/string type/zset
""".split()  # noqa: SIM905
# These refuse an external server, though they work with one.
FORCED_UNITS = ["acl", "acl-v2", "pubsubshard"]
# Some replication tests connect to other addresses, so keep `-needs:repl`.
TAGS = "-needs:debug -needs:repl -needs:pfdebug"
# The first hangs on Redis 8.8 too; the others are slow.
SKIPPED_TESTS = ["^Tracking only occurs for scripts", "^Fuzzing dense", "^MIGRATE cached"]
STALL_SECONDS = 120

RESULT = re.compile(r"^\[(ok|err)\]: (.*?)(?: \(\d+ ms\)| in tests/\S+\.tcl)?$", re.MULTILINE)


@dataclass
class Outcome:
    log: Path
    crash: str
    passed: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)


def download(folder: Path) -> Path:
    """Uses the system's mirror through a source list of our own, so that apt's state stays as it is."""
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = subprocess.check_output([*query, f"Release: {DEBIAN_RELEASE}", "Component: main"], text=True).split()
    if not mirrors:
        raise SystemExit(f"The suite comes from Debian {DEBIAN_RELEASE}, which is not among apt's sources.")
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(f"deb-src {mirrors[0]} {DEBIAN_RELEASE} main\n")
    settings = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": ""}
    apt = ["apt-get", "-qq", *(f"-oDir::{name}={folder / path}" for name, path in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", "--download-only", "redis"], cwd=folder, check=True)
    return next(folder.glob("redis_*.orig.tar.*"))


def fetch() -> None:
    if SUITE.exists():
        return
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(download(Path(folder))) as archive:
            archive.extractall(folder, [member for member in archive if "/tests/" in member.name])
        tests = next(Path(folder).glob("*/tests"))
        for unit in FORCED_UNITS:
            source = tests / f"unit/{unit}.tcl"
            source.write_bytes(source.read_bytes().replace(b" external:skip", b"", 1))
        shutil.move(tests, SUITE)


def run_unit(unit: str, program: Path, log: Path, stall_seconds: int) -> Outcome:
    crash = ""
    log.parent.mkdir(parents=True, exist_ok=True)
    # The suite writes inside its own folder, so each run has a copy.
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        shutil.copytree(SUITE, Path(folder, "tests"))
        try:
            with Server(program=program) as server:
                command = ["tclsh", "tests/test_helper.tcl", "--host", "127.0.0.1", "--port", str(server.port)]
                command += ["--baseport", str(free_port()), "--timeout", str(stall_seconds), "--tags", TAGS]
                command += ["--durable", "--ignore-encoding", "--ignore-digest", "--single", f"unit/{unit}"]
                command += [word for name in SKIPPED_TESTS for word in ("--skiptest", f"/{name}")]
                subprocess.run(["env", "TERM=dumb", *command], cwd=folder, stdout=output, stderr=output, check=False)
        except AssertionError as failure:
            crash = str(failure)
    return tally(RESULT.findall(log.read_text(errors="replace")), Outcome(log, crash))


def tally(results: list[tuple[str, str]], outcome: Outcome) -> Outcome:
    """Some names occur more than once in a unit; the second becomes `name #2`."""
    seen: Counter[str] = Counter()
    for verdict, name in results:
        seen[name] += 1
        (outcome.passed if verdict == "ok" else outcome.failed).add(
            name if seen[name] == 1 else f"{name} #{seen[name]}"
        )
    return outcome
