"""Runs clang-tidy on the named files, cheaply.

Nearly all of clang-tidy's time goes to library headers, so sources that share their compiler flags
are checked together as one generated unit. Sources that define the same name go in different batches.
A clash can still slip through, so a batch only clears files: one that it complains of is checked again
alone. Clean results are kept by content hash.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/lint"
CACHE = ROOT / "build/tidy"
CONFIG = ROOT / ".clang-tidy"
BATCH_SIZE = 16
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.MULTILINE)
FINDING = re.compile(r"^(/[^:]+):\d+:\d+: (?:error|warning):", re.MULTILINE)
# A type, function or constant that starts in the first column.
DEFINITION = re.compile(
    r"^(?:(?:struct|class|enum class|enum) (\w+)|[\w\[][^=({;\n]*?[ &*](\w+)(?:\[\w*\])?(?:\(|\{| =))", re.MULTILINE
)
# Every file of commands calls its rows this, so a batch renames them instead of keeping those files apart.
ROWS = "kCommands"

Flags = tuple[str, ...]


def compiler_flags() -> dict[Path, Flags]:
    """The flags of each source that is not generated, without the compiler and `-o OBJECT -c SOURCE`."""
    subprocess.run(["ninja", "-C", BUILD, "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): tuple(shlex.split(entry["command"])[1:-4]) for entry in entries}
    return {source: words for source, words in flags.items() if not source.is_relative_to(BUILD)}


@cache
def with_includes(path: Path) -> frozenset[Path]:
    """The file and every project header that it reaches."""
    folders = [path.parent, *(ROOT / name for name in ("include", "src", "tests", "bench"))]
    candidates = (folder / name for name in INCLUDE.findall(path.read_text()) for folder in folders)
    return frozenset({path}).union(*(with_includes(header.resolve()) for header in candidates if header.is_file()))


def clean_mark(source: Path, flags: Flags) -> Path:
    digest = hashlib.sha256(repr(flags).encode())
    for path in [CONFIG, *sorted(with_includes(source))]:
        digest.update(path.read_bytes())
    return CACHE / digest.hexdigest()


def tidy(source: Path, flags: Flags) -> str:
    """What clang-tidy has to say; empty when the source is clean."""
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", str(source), "--", *flags, "-ferror-limit=0"]
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout or result.stderr or f"clang-tidy crashed on {source}\n"


def suspects(batch: list[Path], flags: Flags) -> set[Path]:
    """The sources that one joint run cannot clear."""
    if len(batch) == 1:
        return set(batch)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=CACHE) as unit:
        for number, source in enumerate(batch):
            unit.write(f"#undef {ROWS}\n#define {ROWS} {ROWS}{number}\n")
            unit.write(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n')
        unit.flush()
        report = tidy(Path(unit.name), flags)
    blamed: set[Path] = set()
    for name in FINDING.findall(report):
        users = [source for source in batch if Path(name).resolve() in with_includes(source)]
        blamed.update(users[:1] or batch)
    return blamed if blamed or not report else set(batch)


def check(batch: list[Path], flags: Flags) -> bool:
    reports = {source: tidy(source, flags) for source in suspects(batch, flags)}
    for source in batch:
        if report := reports.get(source):
            print(report, end="", flush=True)
        else:
            clean_mark(source, flags).touch()
    return not any(reports.values())


def batches(sources: list[Path]) -> list[list[Path]]:
    """Each source joins the first batch that has room and none of its names."""
    found: list[tuple[list[Path], set[str]]] = []
    for source in sources:
        names = {kind or value for kind, value in DEFINITION.findall(source.read_text())} - {ROWS}
        for batch, taken in found:
            if len(batch) < BATCH_SIZE and not names & taken:
                batch.append(source)
                taken.update(names)
                break
        else:
            found.append(([source], names))
    return [batch for batch, _ in found]


def sources_covering(files: list[Path], compiled: list[Path]) -> list[Path]:
    """The sources among `files`, and one more for each header that those do not reach."""
    sources = [path for path in files if path in compiled]
    for header in files:
        if not any(header in with_includes(source) for source in sources):
            sources += [source for source in compiled if header in with_includes(source)][:1]
    return sorted(sources)


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    flags_of = compiler_flags()
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for source in sources_covering([Path(name).resolve() for name in sys.argv[1:]], list(flags_of)):
        if not clean_mark(source, flags_of[source]).exists():
            groups[flags_of[source]].append(source)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(check, batch, flags) for flags, sources in groups.items() for batch in batches(sources)]
    return 0 if all(job.result() for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
