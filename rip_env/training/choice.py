"""Which problem an uncertainty poses."""

import numpy as np

from neuro.compiled.threads import Threads
from rip_env.physics.rig import ANY, Rig
from rip_env.training.family import FamilyProblem
from rip_env.training.problem import HardwareProblem, IdealProblem, Laws, Regimen


def problem_for(
    rig: Rig, uncertainty: str | None, regimen: Regimen, laws: Laws, threads: Threads, seed: int
) -> IdealProblem:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2**30,)))  # no search has this stream
    if uncertainty is None:
        return IdealProblem(rig, regimen, laws, threads, rng)
    if uncertainty == ANY:
        return FamilyProblem(rig, regimen, laws, threads, rng)
    return HardwareProblem(rig, uncertainty, regimen, laws, threads, rng)
