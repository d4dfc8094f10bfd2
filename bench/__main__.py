"""Compares redkite with Redis and Valkey. docs/performance.md gives the method."""

import argparse
import os
import re
import resource
import signal
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from bench import documents, every_command, report, sketches, time_series, vector_sets
from bench.lab import FAILURES, LOAD_CORE, BenchError, Lab
from bench.model import OURS, Experiment, Figure, Measure, Row, Suite
from bench.suites import SUITES
from bench.throughput import Contender, Race
from support.server import REDIS, REDKITE, REFERENCE, ROOT, VALKEY


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="a suite, or a regular expression for a whole SUITE/ROW or its first parts")
    add("--list", action="store_true", help="name the rows that would run")
    add("--seconds", type=float, help="length of a round (default: the suite's)")
    add("--rounds", type=int, help="rounds for each server (default: the suite's)")
    add("--scale", type=float, default=1.0, help="shrink the data, to try the tools; figures are not kept")
    add("--alone", action="store_true", help="leave the peers out; figures are not kept")
    add("--profile", type=float, metavar="SECONDS", help="run redkite alone under perf, and list top symbols")
    add("--report", action="store_true", help="only redraw results.md and chart.svg")
    add("--traces", type=Path, metavar="FOLDER", help="where NAME.trace.xz are; without it their rows are left out")
    add("--server", type=Path, default=REDKITE, help="the program to measure")
    add("--baseline", type=Path, help="another build, for insight/core-with-console to compare it with")
    add("--generator", type=Path, default=ROOT / "build/release/redkite-load")
    add("--out", type=Path, default=ROOT / "build/bench")
    return parser.parse_args()


def chosen_rows(suite: Suite, options: argparse.Namespace) -> list[Row | Experiment]:
    def matches(pattern: str, name: str) -> bool:
        return pattern == name or bool(re.match(f"(?:{pattern})(?:/|$)", name))

    patterns = options.patterns or [suite.name]
    rows = [row for row in suite.rows if options.traces or isinstance(row, Row) or not row.needs_traces]
    return [row for row in rows if any(matches(pattern, f"{suite.name}/{row.name}") for pattern in patterns)]


def peers_of(suite: Suite) -> dict[str, Path]:
    if suite.against_reference:
        return {"redis": REFERENCE} if REFERENCE else {}
    return {"redis": REDIS, "valkey": VALKEY}


def run_experiment(lab: Lab, experiment: Experiment) -> list[Figure]:
    def probe(name: str) -> list[float]:
        try:
            return list(experiment.probe(lab, lab.programs[name]))
        except FAILURES as failure:
            raise BenchError(f"{name}: {failure}") from failure

    names = [name for name in lab.programs if experiment.only_peer in (None, name) or name == OURS]
    with ThreadPoolExecutor(len(names)) as threads:
        turns = []
        for _ in range(experiment.repeats):
            values = threads.map(probe, names) if experiment.together else map(probe, names)
            turns.append(dict(zip(names, values, strict=True)))
    return [
        Figure(
            f"{experiment.name}: {measure.name}" if measure.name else experiment.name,
            measure,
            {name: statistics.median(turn[name][index] for turn in turns) for name in names},
            in_mean=experiment.in_mean and index == 0,
        )
        for index, measure in enumerate(experiment.measures)
    ]


def run_row(race: Race, suite: Suite, row: Row | Experiment) -> list[Figure]:
    try:
        if isinstance(row, Row):
            figures = race.run(row)
        else:
            for contender in race.contenders.values():
                contender.close()
            figures = run_experiment(race.lab, row)
    except BenchError as failure:
        return [Figure(row.name, Measure("", ""), failure=str(failure))]
    for figure in figures:
        if figure.measure.goal is None:
            figure.measure = replace(figure.measure, goal=suite.row_goal)
    return figures


def run_suite(race: Race, suite: Suite, rows: list[Row | Experiment], folder: Path | None) -> bool:
    """Prints each figure as it comes, and tells whether every row ran."""
    start, figures = time.monotonic(), []
    print(report.heading(suite), flush=True)
    for row in rows:
        fresh = run_row(race, suite, row)
        print(*map(report.row, fresh), sep="\n", flush=True)
        figures += fresh
        if folder:
            report.store(folder, suite, fresh)
    print(f"{report.summary(suite, figures)} Took {time.monotonic() - start:.0f} s.", flush=True)
    complete = suite.rows is not every_command.ROWS or none_forgotten(race.lab)
    return complete and not any(figure.failure for figure in figures)


def none_forgotten(lab: Lab) -> bool:
    try:
        with lab.server(lab.programs[OURS]) as server:
            rows = [
                *every_command.ROWS,
                *documents.COMMANDS,
                *sketches.COMMANDS,
                *vector_sets.COMMANDS,
                *time_series.COMMANDS,
            ]
            forgotten = every_command.forgotten(server.client(), rows)
    except FAILURES as failure:
        forgotten = [f"unknown ({failure})"]
    print("Data commands without a row:", " ".join(forgotten) or "none")
    return not forgotten


def main() -> bool:
    options = parse_options()
    plan = [(suite, rows) for suite in SUITES if (rows := chosen_rows(suite, options))]
    if not plan:
        sys.exit("No row matches; --list names them all.")
    if options.list:
        print(*(f"{suite.name}/{row.name}" for suite, rows in plan for row in rows), sep="\n")
        return True

    os.sched_setaffinity(0, {LOAD_CORE})
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    options.out.mkdir(parents=True, exist_ok=True)
    alone = options.alone or options.profile
    folder = options.out if not alone and options.scale == 1 else None
    baseline = options.baseline and options.baseline.absolute()

    succeeded = True
    with ExitStack() as stack:
        stack.callback(report.publish, options.out, SUITES)
        running = stack.enter_context(ExitStack())
        lab = None
        for suite, rows in [] if options.report else plan:
            peers = {} if alone else peers_of(suite)
            if not alone and not peers:
                print(f"\n{suite.name}: left out, since REDKITE_REFERENCE names no Redis with JSON and search.")
                continue
            programs = {OURS: options.server.absolute(), **peers}
            if not lab or lab.programs != programs:
                running.close()
                lab = Lab(programs, options.generator, options.scale, options.traces, baseline)
                contenders = {name: running.enter_context(closing(Contender(lab, p))) for name, p in programs.items()}
            seconds = options.profile or options.seconds or suite.seconds
            race = Race(lab, contenders, seconds, options.rounds or suite.rounds)
            if not options.profile:
                succeeded &= run_suite(race, suite, rows, folder)
            elif len(plan) == len(rows) == 1 and isinstance(rows[0], Row):
                race.profile(rows[0], options.out / "perf.data")
            else:
                sys.exit("--profile takes exactly one throughput row.")
    return succeeded


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except KeyboardInterrupt:
        sys.exit("Stopped; the finished rows are kept.")
