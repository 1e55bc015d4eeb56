"""The `default` preset, less one ingredient at a time.

python benchmarks/ablation.py [RIG [VARIANT ...]]
"""

import dataclasses
import sys
import time
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rip_env
from rip_env.controllers.wiring import STATE
from rip_env.training import curriculum

SEEDS = range(100, 106)  # not those on which the results are reported
# Settings, and weights of the cost before the polish.
VARIANTS = {
    "nothing": ({}, {}),
    "zone inputs": ({"inputs": STATE}, {}),
    "mirror": ({"mirror": False}, {}),
    "seven attempts": ({"attempts": 1}, {}),
    "heats": ({"heat_generations": 0}, {}),
    "polish": ({"heat_generations": 0, "polish_generations": 0}, {}),
    "spare nodes": ({"spare_nodes": 0}, {}),
    "chatter charge": ({"chatter": 0}, {}),
    "DBM": ({"neat": {"odds": {"dbm": 0}}}, {}),
    "shaped error": ({}, {"shaped": 0}),
    "arm charge": ({}, {"arm": 0}),
}


def measure(rig: str, without: str, seed: int) -> dict[str, float]:
    config, weights = VARIANTS[without]
    rip_env.evolve_controller(generations=1, threads=1)  # loads the kernels
    began = time.process_time()
    with mock.patch.object(curriculum, "EXPLORE", dataclasses.replace(curriculum.EXPLORE, **weights)):
        report = rip_env.evolve_controller(rig, seed, config=config, threads=1).report
    return {
        "solved": report.solved and report.quiet,
        "cost": report.cost,
        "unseen": report.unseen_solved,
        "unseen_cost": report.unseen_cost,
        "chatter": np.mean([np.abs(np.diff(run.volts)).sum() for run in report.runs.values()]),  # V travelled in a run
        "seconds": time.process_time() - began,
    }


if __name__ == "__main__":
    rig = sys.argv[1] if sys.argv[1:] else "qube-servo-2"
    print(
        "without | solved | cost: median (worst) | unseen solved: worst | unseen cost: median | chatter | core seconds"
    )
    for name in sys.argv[2:] or VARIANTS:
        runs = pd.DataFrame(Parallel(-1)(delayed(measure)(rig, name, seed) for seed in SEEDS))
        print(
            f"{name} | {runs.solved.sum()} | {runs.cost.median():.2f} ({runs.cost.max():.2f}) | "
            f"{runs.unseen.min():.1%} | {runs.unseen_cost.median():.2f} | "
            f"{runs.chatter.median():.1f} | {runs.seconds.mean():.0f}",
            flush=True,
        )
