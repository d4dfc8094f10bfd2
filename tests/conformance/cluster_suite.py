"""Runs one unit of the suite's cluster tests. Unlike the others, these start their own servers.

Those of `tests/cluster` have a harness of their own, with 20 nodes. Those of `tests/unit` use the usual one.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from conformance.suite import RESULT, SUITE, Outcome, tally
from support.server import REDIS

# Numbers 20 and 21 are switched off in the suite itself.
NUMBERED_UNITS = """
    00-base 01-faildet 02-failover 03-failover-loop 04-resharding 05-slave-selection 06-slave-stop-cond
    07-replica-migration 08-update-msg 09-pubsub 10-manual-failover 11-manual-takeover 12-replica-migration-2
    12.1-replica-migration-3 13-no-failover-option 14-consistency-check 15-cluster-slots 16-transactions-on-replica
    17-diskless-load-swapdb 18-info 19-cluster-nodes-slots 22-replica-in-sync 23-multiple-slot-operations 24-links
    25-pubsubshard-slot-migration 26-pubsubshard 27-endpoints 28-cluster-shards 29-slot-migration-response
""".split()  # noqa: SIM905
UNITS = [
    *("cluster", "cluster-scripting", "cluster/announced-endpoints", "cluster/links", "cluster/misc"),
    *(f"cluster/{name}" for name in NUMBERED_UNITS),
]
# Units may run at once, so each has its own ports. Their bus ports, 10,000 higher, are not ephemeral either.
FIRST_PORT = 7100
PORTS_PER_UNIT = 100
UNIT_SECONDS = 900

# Every numbered unit starts with these. They count only in the first, or they would pad the total.
SETUP_TESTS = {
    "(init) Restart killed instances",
    "Cluster nodes are reachable",
    "Cluster nodes hard reset",
    "Cluster Join and auto-discovery test",
    "Before slots allocation, all nodes report cluster failure",
}
# Replaces the harness's own `test`, which gives up the whole unit at the first failure.
DURABLE_TEST = r"""
proc test {name code} {
    if {[catch {uplevel 1 $code} why] == 1} {
        puts "\n\[err\]: $name\n$why"
    } else {
        puts "\n\[ok\]: $name"
    }
    flush stdout
}
"""
CRASH = re.compile(r"^.*(?:BUG REPORT START|This is a bug in redkite|ERROR: \w+Sanitizer).*$", re.MULTILINE)


def run_unit(unit: str, program: Path, log: Path, stall_seconds: int) -> Outcome:
    """The servers' logs are kept in a folder beside `log`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    name = unit.removeprefix("cluster/")
    port = FIRST_PORT + UNITS.index(unit) * PORTS_PER_UNIT
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        shutil.copytree(SUITE, root / "tests")
        (root / "src").mkdir()
        (root / "src/redis-server").symlink_to(program)
        (root / "src/redis-cli").symlink_to(REDIS.with_name("redis-cli"))
        if name in NUMBERED_UNITS:
            command = prepare_cluster_harness(root, name, port)
        else:
            command = prepare_usual_harness(root, unit, port, stall_seconds)
        run_and_end_servers([*command, "--dont-clean"], root, log)
        crash = keep_server_logs(root, log.with_suffix(".servers"))
    results = RESULT.findall(log.read_text(errors="replace"))
    if name in NUMBERED_UNITS[1:]:
        results = [(verdict, test) for verdict, test in results if test not in SETUP_TESTS]
    if name == "03-failover-loop":
        results = merge_rounds(results)
    return tally(results, Outcome(log, crash))


def merge_rounds(results: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """These tests are named after random nodes. Each counts once, and passes if it does in every round."""
    verdicts: dict[str, str] = {}
    for verdict, test in results:
        step = re.sub(r"(?<=#)\d+|(?<=epoch )\d+", "N", test)
        verdicts[step] = "err" if verdicts.get(step) == "err" else verdict
    return [(verdict, step) for step, verdict in verdicts.items()]


def prepare_cluster_harness(root: Path, name: str, port: int) -> list[str]:
    with (root / "tests/instances.tcl").open("a") as harness:
        harness.write(f"\nset ::redis_base_port {port}\nset ::redis_port_count {PORTS_PER_UNIT}\n{DURABLE_TEST}")
    return ["tests/cluster/run.tcl", "--single", f"/{name}.tcl", "--config", "bind", "127.0.0.1"]


def prepare_usual_harness(root: Path, unit: str, port: int, stall_seconds: int) -> list[str]:
    # It waits for a line of Redis's log that has the process ID, and would write that ID to /var/run.
    replace(root / "tests/support/server.tcl", '" PID: $pid"', '"Ready to accept"')
    replace(root / "tests/assets/default.conf", "pidfile /var/run/redis.pid", "")
    ports = ["--baseport", str(port + PORTS_PER_UNIT // 2), "--portcount", str(PORTS_PER_UNIT // 2)]
    options = ["--clients", "1", "--timeout", str(stall_seconds), "--durable"]
    return ["tests/test_helper.tcl", "--single", f"unit/{unit}", *ports, *options]


def replace(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new))


def run_and_end_servers(command: list[str], root: Path, log: Path) -> None:
    with log.open("w") as output:
        harness = subprocess.Popen(
            ["env", "TERM=dumb", "tclsh", *command], cwd=root, stdout=output, stderr=output, process_group=0
        )
    try:
        with suppress(subprocess.TimeoutExpired):
            harness.wait(UNIT_SECONDS)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(harness.pid, signal.SIGKILL)
        harness.wait()


def keep_server_logs(root: Path, folder: Path) -> str:
    """Gives the first line that tells of a crash, if there is one."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    crashes = []
    for path in sorted(root.glob("tests/**/tmp/*/*")):
        if path.name in ("log.txt", "err.txt", "stdout", "stderr") and path.stat().st_size:
            kept = shutil.copy(path, folder / f"{path.parent.name}-{path.name}")
            crashes += [f"{kept}: {line}" for line in CRASH.findall(path.read_text(errors="replace"))]
    return crashes[0] if crashes else ""
