"""The `default` preset, less one ingredient at a time, with 95% bootstrap intervals on the medians over seeds.

python benchmarks/ablation.py [PART ...] [--seeds 10]
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import bootstrap, mannwhitneyu

import rip_env
from neuro.species import life, species
from rip_env.evaluation.trials import run_trials
from rip_env.training.presets import PRESETS

REAL = rip_env.load_rig(Path(__file__).parents[1] / "examples/real-qube.toml")
FIXED = [name for name in PRESETS["default"].inputs if "learning" not in name]
# Each part's settings, and the constants that are patched for it.
PARTS = {
    "nothing": ({}, []),
    "adaptation": ({"inputs": FIXED}, []),
    "memory": ({"inputs": [name for name in FIXED if "command" not in name], "neat": {"recurrent": False}}, []),
    "growth": ({}, [(life.Breeder, "_grow", lambda *_: None)]),
    "covariance": ({}, [(species, "MOST_LINKED", 0)]),
    "dbm": ({"neat": {"odds": {"dbm": 0}}}, []),
}


def measure(without: str, seed: int) -> dict[str, float]:
    """No run restarts, so that each variant gets the same generations."""
    config, constants = PARTS[without]
    with ExitStack() as patches:
        for constant in constants:
            patches.enter_context(mock.patch.object(*constant))
        result = rip_env.evolve_controller(seed=seed, config=config | {"restarts": 0}, threads=1)
    real = run_trials(result.controller, REAL, threads=1)
    return {"wide": 100 * result.report.hardware.held, "real": 100 * real.held, "cost": result.report.cost}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=10)
    options, whole = parser.parse_args(), None
    for part in options.parts:
        runs = pd.DataFrame(Parallel(-1)(delayed(measure)(part, seed) for seed in range(options.seeds)))
        whole = runs if whole is None else whole
        print(f"without {part}")
        for name, values in runs.items():
            low, high = bootstrap([values.dropna()], np.median, method="percentile", rng=0).confidence_interval
            p = mannwhitneyu(values, whole[name], nan_policy="omit").pvalue
            print(f"  {name}: {values.median():.2f} ({low:.2f} to {high:.2f}), p = {p:.2g}", flush=True)


if __name__ == "__main__":
    main()
