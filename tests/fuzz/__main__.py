"""Runs libFuzzer targets. Their corpora, logs and failing inputs stay in build/libfuzzer/runs."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from fuzz.seeds import SEEDS, plant
from support.server import ROOT

BUILD = ROOT / "build/libfuzzer"
# A dense HyperLogLog has 12,304 bytes, and a message of the cluster bus at least 2,256.
LONGEST_INPUTS = {"sketches": 13000, "bus": 10000, "glob": 200, "json_paths": 200, "resp": 500, "conf": 500}


def run(target: str, seconds: int) -> bool:
    folder = BUILD / "runs" / target
    plant(target, folder / "corpus")
    options = [f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUTS.get(target, 2000)}", "-timeout=60"]
    options += ["-print_funcs=0", "-detect_leaks=0"]  # Both are slow, and leaks are still reported at exit.
    log = folder / "log"
    with log.open("w") as output:
        command = [str(BUILD / f"fuzz_{target}"), *options, "corpus"]
        status = subprocess.run(command, cwd=folder, stdout=output, stderr=output, check=False).returncode
    outcome = log.read_text(errors="replace").splitlines()[-1] if status == 0 else f"failed; see {log}"
    print(f"{target}: {outcome}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="libfuzzer", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"all by default: {' '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets to run at once")
    options = parser.parse_args()
    if unknown := set(options.targets) - SEEDS.keys():
        parser.error(f"no such target: {', '.join(unknown)}")
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda target: run(target, options.seconds), options.targets or SEEDS))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
