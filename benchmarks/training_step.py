"""A training step at `typical`, over a step of the physics alone, on one core.

python benchmarks/training_step.py CONTROLLER
"""

import sys

import numpy as np
from generation import BLOCK, LANES, PLANT, physics, seconds

import rip_env
from neuro.compiled.threads import Threads
from neuro.search.problem import Stage
from neuro.species.species import Species
from rip_env.training.request import Request
from rip_env.training.setup import new_run

CHILDREN = 32


def main(path: str) -> None:
    controller, rng = rip_env.Controller.load(path), np.random.default_rng(0)
    request, stage = Request.default().changed(controller.rig, "default", 0, None, None), Stage(None, 200)
    species = Species.of(controller.network, request.config.neat)
    with Threads(1) as threads:
        practice = new_run(request, controller, threads).problem.practice
        law = practice.laws.many(species.children(0.05 * species.differences.draw(rng, CHILDREN)))
        cases = practice.draw(stage, rng)
        ours, alone = np.min(
            [[seconds(practice.run, law, cases, 1), seconds(physics, PLANT, LANES.copy(), 0, 13)] for _ in range(60)],
            axis=0,
        )
    steps = round(practice.effort.periods * rip_env.simulation.practice.swing_seconds(PLANT) / PLANT.period)
    ours, alone = 1e9 * ours / (CHILDREN * len(cases) * steps), 1e9 * alone / (13 * BLOCK * 1000)
    print(f"{ours:.1f} ns a step with {len(controller.network.links)} links")
    print(f"{alone:.1f} ns for the physics alone; the ratio is {ours / alone:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
