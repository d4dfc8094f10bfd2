"""Checks that redkite passes every test of Redis's suite that Redis 8.8 passes."""

import argparse
import json
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from conformance import suite
from support.server import REDIS, REDKITE, ROOT

EXCEPTIONS = Path(__file__).with_name("exceptions.toml")
EXCEPTIONS_ALLOWED = 0.02


@dataclass
class Verdict:
    required: int
    excused: int
    missed: int
    ok: bool
    report: str


def baseline(unit: str) -> set[str]:
    """The tests that Redis passes; it is asked once."""
    path = suite.HOME / f"baseline/{unit}.json"
    if not path.exists():
        outcome = suite.run_unit(unit, REDIS, path.with_suffix(".log"))
        if not outcome.passed:
            raise SystemExit(f"Redis passed nothing of {unit}; see {outcome.log}")
        path.write_text(json.dumps(sorted(outcome.passed), indent=0))
    return set(json.loads(path.read_text()))


def judge(unit: str, stall_seconds: int) -> Verdict:
    required = baseline(unit)
    exceptions = set(tomllib.loads(EXCEPTIONS.read_text()).get(unit, {}))
    outcome = suite.run_unit(unit, REDKITE, ROOT / f"build/conformance-logs/{unit}.log", stall_seconds)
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help=f"all by default: {' '.join(suite.UNITS)}")
    parser.add_argument("--jobs", type=int, default=2, help="units to run at once")
    parser.add_argument("--stall", type=int, default=suite.STALL_SECONDS, help="seconds before a stuck unit is ended")
    options = parser.parse_args()
    if unknown := set(options.units) - set(suite.UNITS):
        parser.error(f"no such unit: {', '.join(unknown)}")

    suite.fetch()
    verdicts = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for verdict in pool.map(lambda unit: judge(unit, options.stall), options.units or suite.UNITS):
            print(verdict.report, flush=True)
            verdicts.append(verdict)

    required = sum(verdict.required for verdict in verdicts)
    excused = sum(verdict.excused for verdict in verdicts)
    missed = sum(verdict.missed for verdict in verdicts)
    print(
        f"Of {required} tests that Redis passes: {required - excused - missed} pass, {excused} excused, {missed} fail"
    )
    if not options.units and excused > required * EXCEPTIONS_ALLOWED:
        print(f"More than {EXCEPTIONS_ALLOWED:.0%} are excused")
        return 1
    return 0 if all(verdict.ok for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
