"""The `default` preset on qube-servo-2, less one ingredient at a time.

python benchmarks/ablation.py [VARIANT ...]
"""

import dataclasses
import sys
import time
from unittest import mock

import pandas as pd
from joblib import Parallel, delayed

import rip_env
from rip_env.controllers.wiring import PLAIN
from rip_env.training import curriculum

SEEDS = range(100, 110)  # not those on which the results are reported
# Settings, and weights of the cost before the polish.
VARIANTS = {
    "nothing": ({}, {}),
    "zone inputs": ({"inputs": PLAIN}, {}),
    "mirror": ({"mirror": False}, {}),
    "three attempts": ({"attempts": 1}, {}),
    "polish": ({"polish_generations": 0}, {}),
    "spare nodes": ({"spare_nodes": 0}, {}),
    "chatter charge": ({"chatter": 0}, {}),
    "DBM": ({"neat": {"odds": {"dbm": 0}}}, {}),
    "shaped error": ({}, {"shaped": 0}),
    "closest approach": ({}, {"closest": 0}),
    "arm charge": ({}, {"arm": 0}),
}


def measure(without: str, seed: int) -> dict[str, float]:
    config, weights = VARIANTS[without]
    rip_env.evolve_controller(generations=1, threads=1)  # loads the kernels
    began = time.process_time()
    with mock.patch.object(curriculum, "EXPLORE", dataclasses.replace(curriculum.EXPLORE, **weights)):
        report = rip_env.evolve_controller(seed=seed, config=config, threads=1).report
    figures = report.solved and report.quiet, report.cost, report.unseen_solved, report.unseen_cost
    return dict(zip(("solved", "cost", "unseen", "unseen_cost"), figures, strict=True)) | {
        "seconds": time.process_time() - began
    }


if __name__ == "__main__":
    print("without | solved | cost: median (worst) | unseen solved: worst | unseen cost: median | core seconds")
    for name in sys.argv[1:] or VARIANTS:
        runs = pd.DataFrame(Parallel(-1)(delayed(measure)(name, seed) for seed in SEEDS))
        print(
            f"{name} | {runs.solved.sum()} | {runs.cost.median():.2f} ({runs.cost.max():.2f}) | "
            f"{runs.unseen.min():.1%} | {runs.unseen_cost.median():.2f} | {runs.seconds.mean():.0f}",
            flush=True,
        )
