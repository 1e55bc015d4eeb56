"""How much of each fault a controller can take: hardware trials in which one fault has a set size."""

import dataclasses
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from rip_env.controllers import Actor
from rip_env.evaluation.trials import run_trials
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import MAX_DELAY_STEPS, Rig
from rip_env.simulation.ranges import Ranges
from rip_env.simulation.realism import UNCERTAINTIES, Realism

_TRIALS, _SIZES = 48, 13


class Sweep(NamedTuple):
    key: str  # of `Ranges`, or "encoder"
    title: str
    unit: str
    sizes: np.ndarray  # in the units of `Ranges`
    shown: float = 1.0  # the factor from those to `unit`
    ranges: Mapping[str, tuple[float, float]] = {}  # by uncertainty


def sweeps(rig: Rig) -> list[Sweep]:
    """Those of the faults that the rig's drive can have. The added ones go to about three times the "wide" range."""
    ranges = {name: Ranges.of(rig, UNCERTAINTIES[name]).given() for name in ("typical", "wide")}
    factors, table, times = np.geomspace(0.4, 2.5, _SIZES), rig.hardware, "times the file's"

    def beyond_wide(key: str, low: float = 0.0) -> np.ndarray:
        return np.linspace(low, 3 * ranges["wide"][key][1], _SIZES)

    own_delay = (table.delay_steps or 0) * rig.period if table.delay is None else table.delay
    delays = beyond_wide("delay", -min(own_delay, 3 * ranges["wide"]["delay"][1]))
    found = [
        Sweep("mass", "pendulum's mass", times, factors),
        Sweep("center_of_mass", "pendulum's centre of mass", times, factors),
        Sweep("pendulum_inertia", "pendulum's inertia", times, factors),
        Sweep("delay", "delay", "ms added", delays[own_delay + delays <= MAX_DELAY_STEPS * rig.period], 1e3),
        Sweep("zero_error", "error in the pendulum's zero", "degrees", beyond_wide("zero_error"), 180 / math.pi),
        Sweep("encoder", "both encoders' step", "degrees", np.radians(np.linspace(0.1, 3.7, _SIZES)), 180 / math.pi),
    ]
    if not isinstance(rig.motor, Stepper):
        found += [
            Sweep("gain", "drive's gain", times, factors),
            Sweep("arm_inertia", "arm's inertia", times, factors),
            Sweep("arm_damping", "arm's damping", times, np.linspace(0, 3, _SIZES)),
            Sweep("dead_zone", "dead zone", f"{rig.motor.unit} added", beyond_wide("dead_zone")),
            Sweep("friction", "arm's dry friction", "mN·m added", beyond_wide("friction"), 1e3),
            Sweep("spring", "cable spring", "mN·m/rad added", beyond_wide("spring"), 1e3),
        ]
    return [
        sweep._replace(ranges={name: each[sweep.key] for name, each in ranges.items() if sweep.key in each})
        for sweep in found
    ]


def shares_held(actors: Mapping[str, Actor], rig: Rig, sweep: Sweep) -> pd.DataFrame:
    """A row for each size and a column for each actor. All else is as in the "narrow" trials."""
    narrow = Realism.of(rig)

    def realism(size: float) -> Realism:
        if sweep.key == "encoder":
            return dataclasses.replace(narrow, arm_counts=2 * math.pi / size, pendulum_counts=2 * math.pi / size)
        return dataclasses.replace(narrow, ranges=Ranges(**{sweep.key: (size, size)}))

    held = {
        name: [run_trials(actor, rig, _TRIALS, realism=realism(size)).held for size in sweep.sizes]
        for name, actor in actors.items()
    }
    return pd.DataFrame(held, sweep.sizes)
