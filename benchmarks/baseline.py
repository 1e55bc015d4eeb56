"""The energy swing-up in the hardware trials that `evolve` reports, tuned in three ways.

python benchmarks/baseline.py [RIG]
"""

import functools
import sys
from unittest import mock

import pandas as pd
from joblib import Parallel, delayed

import rip_env
from rip_env.training import tuning

EQUAL_EFFORT = {"typical": 1450, "wide": 3900}  # generations of 32 samples, for as many as the species of `default` get


def measure(rig: str, uncertainty: str, tuned_for: str | None, **effort: int) -> dict[str, float]:
    with mock.patch.object(tuning, "tune_swing_up", functools.partial(tuning.tune_swing_up, **effort)):
        report = rip_env.evaluate(rip_env.EnergySwingUp(rig, tuned_for), uncertainty=uncertainty)
    return {"held": 100 * report.hardware.held, "rms": report.hardware.rms_volts, "cost": report.cost}


def main(rig: str = "qube-servo-2") -> None:
    for uncertainty, generations in EQUAL_EFFORT.items():
        rows = {
            "for the ideal rig": measure(rig, uncertainty, None),
            "as shipped": measure(rig, uncertainty, uncertainty),
        }
        jobs = (
            delayed(measure)(rig, uncertainty, uncertainty, generations=generations, seed=seed) for seed in range(4)
        )
        runs = pd.DataFrame(Parallel(-1)(jobs))
        rows |= {f"with equal effort, {name}": runs.agg(name) for name in ("min", "median", "max")}
        print(f"\n{uncertainty}\n{pd.DataFrame(rows).T.round(2)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
