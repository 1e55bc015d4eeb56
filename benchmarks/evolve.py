"""Default runs of `rip-env evolve` over rigs and seeds: quality, wall time and peak memory.

python benchmarks/evolve.py [--seeds 10] [RIG ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

COMMAND = [sys.executable, "-m", "rip_env.cli", "evolve"]


def measure(*arguments: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        command = [*COMMAND, "--out", folder, *arguments]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - began
        summary = json.loads((Path(folder) / "summary.json").read_text())
    return {
        "solved_and_quiet": int(summary["solved"] and summary["quiet"]),
        "cost": summary["cost"],
        "unseen_percent": 100 * summary["unseen"]["solved"],
        "unseen_cost": summary["unseen"]["mean_cost"],
        "connections": summary["connections"],
        "generations": summary["generations"],
        "seconds": seconds,
        "megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=["qube-servo-2", "qube-servo-3", "srv02"])
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    measure("--generations", "2")  # fills the kernels' cache
    for rig in options.rigs:
        runs = pd.DataFrame([measure("--rig", rig, "--seed", str(seed)) for seed in range(options.seeds)])
        table = pd.concat([runs, runs.agg(["min", "median", "max"])]) if options.seeds > 1 else runs
        print(f"\n{rig}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
