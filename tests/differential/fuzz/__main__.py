"""Sends random commands to redkite and Redis, and prints each difference as a short script."""

import argparse
import itertools
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from differential.fuzz.fuzzer import REPORTS_PER_COMMAND, Fuzzer
from differential.observer import observed_pair


def fuzz(options: argparse.Namespace, job: int) -> tuple[int, Counter[str]]:
    failures: Counter[str] = Counter()
    deadline = time.monotonic() + options.seconds
    with observed_pair(events=not options.no_events) as (redkite, redis):
        fuzzer = Fuzzer(redkite, redis, options.only, options.skip)
        if not fuzzer.commands:
            raise SystemExit("redkite lists no such command or group")
        for seed in itertools.count(options.seed + job, options.jobs):
            if failure := fuzzer.run(seed):
                failures[failure.command] += 1
                if failures[failure.command] <= REPORTS_PER_COMMAND:
                    print(failure, flush=True)
                if failures[failure.command] == REPORTS_PER_COMMAND:
                    # Otherwise it would hide whatever comes after it in a case.
                    fuzzer.commands = [each for each in fuzzer.commands if each.name.split("|")[0] != failure.command]
            finished = fuzzer.commands_run * options.jobs >= options.commands or time.monotonic() > deadline
            if finished or not fuzzer.commands or (failures and not options.keep_going):
                break
    return fuzzer.commands_run, failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help="commands or groups, as in COMMAND DOCS; default all")
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="commands or groups to leave out")
    parser.add_argument("--commands", type=int, default=200_000, help="how many to send")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--seed", type=int, default=1, help="the first case's seed")
    parser.add_argument("--jobs", type=int, default=1, help="pairs of servers to run at once")
    parser.add_argument("--keep-going", action="store_true", help="go on after a difference")
    parser.add_argument("--no-events", action="store_true", help="do not compare keyspace events")
    options = parser.parse_args()

    start = time.monotonic()
    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(fuzz, itertools.repeat(options), range(options.jobs)))
    failures = sum((counts for _, counts in results), Counter[str]())
    summary = ", ".join(f"{command} {count}" for command, count in sorted(failures.items())) or "none"
    print(
        f"{sum(count for count, _ in results):,} commands in {time.monotonic() - start:.0f} s; differences: {summary}"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
