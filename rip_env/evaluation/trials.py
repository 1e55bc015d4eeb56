"""Hardware trials: swinging up from near hanging, under the rig's `[hardware]` table, on redrawn rigs."""

import math
from typing import NamedTuple

import numpy as np

from rip_env.controllers import Actor
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import Realism
from rip_env.task.scenarios import hanging_starts

TRIALS = 500


class Trials(NamedTuple):
    trials: int
    held: float  # the share that swing up and hold without touching an end stop
    hit_stops: float  # a share
    rms_volts: float  # over the last 2 s, averaged over those that hold; NaN if none does


def run_trials(actor: Actor, rig: Rig, count: int = TRIALS, threads: int | None = None) -> Trials:
    """Always the same trials. Training draws from streams with other spawn keys."""
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**31 + 1,)))
    scores = run_episodes(actor, Conditions.of(rig, Realism.of(rig)), hanging_starts(rng, count), rng, threads)
    rms = rig.command_limit * scores.final_action[scores.held].mean() if scores.held.any() else math.nan
    return Trials(count, float(scores.held.mean()), float(scores.hit_stop.mean()), float(rms))
