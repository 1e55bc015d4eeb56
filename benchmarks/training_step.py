"""A training step at `typical`, over a step of the physics alone, on one core.

python benchmarks/training_step.py CONTROLLER
"""

import sys

import numpy as np
from physics_alone import STEPS, physics_seconds, seconds

import rip_env
from neuro.compiled.threads import Threads
from neuro.search.problem import Stage
from neuro.species.species import Species
from rip_env.training.request import Request
from rip_env.training.setup import new_run

CHILDREN = 32
LOOPS = {
    "traced for its final structure": Stage(None, 200, has_final_structure=True),
    "traced with spare links": Stage(None, 200),
    "interpreted": Stage(0, 200),
}


def main(path: str) -> None:
    controller, rng, stage = rip_env.Controller.load(path), np.random.default_rng(0), Stage(None, 200)
    request = Request.default().changed(controller.rig, "default", 0, None, None, controller.uncertainty)
    species = Species.of(controller.network, request.config.neat)
    children = species.children(0.05 * species.covariance.draw(rng, CHILDREN))
    print(f"{len(controller.network.links)} links")
    with Threads(1) as threads:
        problem = new_run(request, controller, threads).problem.whole
        cases, plant = problem.draw(stage, rng), problem.coarse.plant
        steps = CHILDREN * len(cases) * round(problem.regimen.periods * plant.swing_seconds / plant.period)
        for name, kind in LOOPS.items():
            law = problem.laws.many(children, kind)
            times = [[seconds(problem.run, law, cases, stage), physics_seconds(threads)] for _ in range(60)]
            ours, alone = 1e9 * np.min(times, axis=0) / [steps, STEPS]
            print(f"{name}: {ours:.2f} ns a step, {ours / alone:.2f} times the physics alone")


if __name__ == "__main__":
    main(*sys.argv[1:])
