"""Runs six-node clusters of redkite, of Redis and of both through partitions and crashes, side by side.

It fails if a slot has two owners in one epoch, if a cluster does not settle after healing, or if redkite's median
failover is slower than Redis's by more than chance allows. It needs root, for the network namespaces.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from partitions.network import Host, inside, network
from partitions.trial import NODES, PRIMARIES, HostedCluster, Report, Trial
from support.server import REDIS, REDKITE, ROOT

# Each lists its primaries and then their replicas.
CLUSTERS = {
    "redkite": [REDKITE] * NODES,
    "redis": [REDIS] * NODES,
    "mixed": [REDKITE, REDIS] * PRIMARIES,
}
# Both wait a random time of up to half a second before an election, and ping at random.
CHANCE_SECONDS = 0.25
LOGS = ROOT / "build/partitions-logs"


def run_trial(name: str, options: argparse.Namespace) -> Report:
    first = options.clusters.index(name) * NODES
    with HostedCluster([Host(options.hub, first + number) for number in range(NODES)]) as cluster:
        try:
            cluster.form(CLUSTERS[name][:PRIMARIES], CLUSTERS[name][PRIMARIES:])
            trial = Trial(cluster, options.seed)
            trial.time_failovers(options.failovers)
            trial.cause_havoc(options.rounds)
            return trial.report
        finally:
            for node in cluster.nodes:
                (LOGS / f"{name}-{node.host}.log").write_text(node.log())


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def run_trials(options: argparse.Namespace) -> int:
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir(parents=True)
    reports = {}
    with ThreadPoolExecutor(len(options.clusters)) as pool:
        for name, trial in [(name, pool.submit(run_trial, name, options)) for name in options.clusters]:
            if failure := trial.exception():
                print(f"{name}: FAILED, see {LOGS.relative_to(ROOT)}: {type(failure).__name__} {failure}")
                continue
            reports[name] = report = trial.result()
            print(f"{name}: one owner for each slot in {report.epochs} epochs, over {report.views} views")
            print(f"  settled {len(report.seconds_to_settle)} times, in {spread(report.seconds_to_settle)}")
            for fault, seconds in report.seconds_by_fault.items():
                print(f"  failed over after a {fault} in {spread(seconds)}")

    is_slower = {"redkite", "redis"} <= reports.keys() and any(
        statistics.median(seconds) > statistics.median(reports["redis"].seconds_by_fault[fault]) + CHANCE_SECONDS
        for fault, seconds in reports["redkite"].seconds_by_fault.items()
    )
    if is_slower:
        print("redkite fails over more slowly than Redis")
    return 1 if is_slower or len(reports) < len(options.clusters) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", nargs="+", choices=CLUSTERS, default=list(CLUSTERS))
    parser.add_argument("--failovers", type=int, default=9, help="how many to time for each kind of fault")
    parser.add_argument("--rounds", type=int, default=15, help="rounds of random faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hub", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.hub:
        return run_trials(options)

    # Only the hub can reach the nodes, so this program runs again in there.
    hub = f"redkite-{os.getpid()}"
    with network(hub, NODES * len(options.clusters)):
        return subprocess.call([*inside(hub), sys.executable, "-m", "partitions", *sys.argv[1:], "--hub", hub])


if __name__ == "__main__":
    sys.exit(main())
