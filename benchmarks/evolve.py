"""Runs of `rip-env evolve` over rigs and seeds: quality, wall time and peak memory.

python benchmarks/evolve.py [--seeds 10] [--preset default] [RIG ...]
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

from rip_env import Controller
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.scenarios import SCENARIO_STARTS

COMMAND = [sys.executable, "-m", "rip_env.cli", "evolve"]


def measure(*arguments: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        command = [*COMMAND, "--out", folder, *arguments]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - began
        summary = json.loads((Path(folder) / "summary.json").read_text())
        controller = Controller.load(folder)
    plant = Plant.of(controller.rig)._replace(substeps=5)
    finer = run_episodes(controller, Conditions(controller.rig, plant), SCENARIO_STARTS)
    return {
        "solved_and_quiet": int(summary["solved"] and summary["quiet"]),
        "cost": summary["cost"],
        "finer_percent": 100 * (finer.cost.sum() / summary["cost"] - 1),  # the rise with 5 sub-steps
        "unseen_percent": 100 * summary["unseen"]["solved"],
        "unseen_cost": summary["unseen"]["mean_cost"],
        "held_percent": 100 * summary["hardware"]["held"],
        "held_volts": summary["hardware"]["rms_volts"],
        "connections": summary["connections"],
        "generations": summary["generations"],
        "seconds": seconds,
        "megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=["qube-servo-2", "qube-servo-3", "srv02"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--preset", default="default")
    options = parser.parse_args()
    preset = "--preset", options.preset
    measure(*preset, "--generations", "2")  # fills the kernels' cache
    for rig in options.rigs:
        runs = pd.DataFrame([measure(*preset, "--rig", rig, "--seed", str(seed)) for seed in range(options.seeds)])
        table = pd.concat([runs, runs.agg(["min", "median", "max"])]) if options.seeds > 1 else runs
        print(f"\n{rig}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
