"""The `default` preset, less one ingredient at a time, with 95% bootstrap intervals on the medians over seeds.

python benchmarks/ablation.py [PART ...] [--seeds 10]
"""

import argparse
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import bootstrap, mannwhitneyu

import rip_env
from neuro.species.life import Breeder
from rip_env.training.presets import PRESETS

# No run restarts, so that each variant gets the same generations.
PARTS = {
    "nothing": {},
    "memory": {"inputs": [s for s in PRESETS["default"].inputs if "command" not in s], "neat": {"recurrent": False}},
    "growth": {"neat": {"odds": {"add_connection": 0}}},
    "dbm": {"neat": {"odds": {"dbm": 0}}},
}


def found_at_full_size(breeder: Breeder, founder: object, found=Breeder.found) -> None:
    """The output keeps its links, and a random choice of the other nodes' inputs fills the rest of the limit."""
    found(breeder, founder)
    rng = np.random.default_rng(len(breeder.species.mean))
    while not breeder.fits:
        species, structure = breeder.species, breeder.species.structure
        spare = [
            gene
            for gene, (source, target) in enumerate(structure.genes)
            if 0 <= source < structure.nodes.start and target not in structure.outputs
        ]
        breeder.species, _ = species.without(rng.choice(spare))


def measure(without: str, seed: int) -> dict[str, float]:
    with ExitStack() as patches:
        if without == "growth":
            patches.enter_context(mock.patch.object(Breeder, "found", found_at_full_size))
        report = rip_env.evolve_controller(seed=seed, config=PARTS[without] | {"restarts": 0}, threads=1).report
    return {"held": 100 * report.hardware.held, "rms": report.hardware.rms_volts, "cost": report.cost}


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
