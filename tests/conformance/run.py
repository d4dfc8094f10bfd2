"""Checks that redkite passes every test of Redis's suite that Redis 8.8 passes."""

import argparse
import json
import sys
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from conformance import cluster_suite, suite
from support.server import REDIS, REDKITE, ROOT

EXCEPTIONS = Path(__file__).with_name("exceptions.toml")


@dataclass(frozen=True)
class Part:
    units: list[str]
    run_unit: Callable[[str, Path, Path, int], suite.Outcome]
    exceptions_allowed: float


PARTS = {
    "standalone": Part(suite.UNITS, suite.run_unit, 0.02),
    "cluster": Part(cluster_suite.UNITS, cluster_suite.run_unit, 0.05),
}


@dataclass
class Verdict:
    required: int
    excused: int
    missed: int
    ok: bool
    report: str


def baseline(part: Part, unit: str) -> set[str]:
    """The tests that Redis passes; it is asked once."""
    path = suite.HOME / f"baseline/{unit}.json"
    if not path.exists():
        outcome = part.run_unit(unit, REDIS, path.with_suffix(".log"), suite.STALL_SECONDS)
        if not outcome.passed:
            raise SystemExit(f"Redis passed nothing of {unit}; see {outcome.log}")
        path.write_text(json.dumps(sorted(outcome.passed), indent=0))
    return set(json.loads(path.read_text()))


def judge(part: Part, unit: str, stall_seconds: int) -> Verdict:
    required = baseline(part, unit)
    exceptions = set(tomllib.loads(EXCEPTIONS.read_text()).get(unit, {}))
    outcome = part.run_unit(unit, REDKITE, ROOT / f"build/conformance-logs/{unit}.log", stall_seconds)
    excused = (required & exceptions) - outcome.passed
    missed = required - outcome.passed - excused
    lines = [f"{unit}: passed {len(required & outcome.passed)} of {len(required)}, {len(excused)} excused"]
    lines += [f"  failed: {name}" for name in sorted(missed & outcome.failed)]
    lines += [f"  no longer needs its exception: {name}" for name in sorted(exceptions & outcome.passed)]
    if unreached := missed - outcome.failed:
        lines.append(f"  {len(unreached)} never ran, such as: {min(unreached)}")
    if outcome.crash:
        lines.append(f"  {outcome.crash}")
    if missed:
        lines.append(f"  see {outcome.log.relative_to(ROOT)}")
    return Verdict(len(required), len(excused), len(missed), not missed and not outcome.crash, "\n".join(lines))


def judge_part(name: str, units: list[str], jobs: int, stall_seconds: int) -> bool:
    part = PARTS[name]
    verdicts = []
    with ThreadPoolExecutor(jobs) as pool:
        for verdict in pool.map(lambda unit: judge(part, unit, stall_seconds), units):
            print(verdict.report, flush=True)
            verdicts.append(verdict)

    required = sum(verdict.required for verdict in verdicts)
    excused = sum(verdict.excused for verdict in verdicts)
    missed = sum(verdict.missed for verdict in verdicts)
    passed = required - excused - missed
    print(f"Of {required} {name} tests that Redis passes: {passed} pass, {excused} excused, {missed} fail")
    if units == part.units and excused > required * part.exceptions_allowed:
        print(f"More than {part.exceptions_allowed:.0%} are excused")
        return False
    return all(verdict.ok for verdict in verdicts)


def main() -> int:
    every_unit = [unit for part in PARTS.values() for unit in part.units]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help=f"all by default: {' '.join(every_unit)}")
    parser.add_argument("--part", choices=PARTS, help="run only the units of this part")
    parser.add_argument("--jobs", type=int, default=2, help="units to run at once")
    parser.add_argument("--stall", type=int, default=suite.STALL_SECONDS, help="seconds before a stuck unit is ended")
    options = parser.parse_args()
    if unknown := set(options.units) - set(every_unit):
        parser.error(f"no such unit: {', '.join(unknown)}")

    suite.fetch()
    all_ok = True
    for name in [options.part] if options.part else PARTS:
        if units := [unit for unit in PARTS[name].units if unit in (options.units or every_unit)]:
            all_ok &= judge_part(name, units, options.jobs, options.stall)
    return 0 if all_ok else 1


if __name__ == "__main__":
    sys.exit(main())
