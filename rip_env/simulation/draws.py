"""Drawing an episode's errors, and the world that follows from them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import helper, kernel
from rip_env.physics.plant import Factors, Parts, coefficients
from rip_env.simulation.streams import new_seed, uniform
from rip_env.simulation.world import ROW

# In the order in which they are drawn. "spring" is the whole spring, and "seed" is that of the noise.
ERRORS = (*Factors._fields, "spring", "seed", "zero_error", "gain", "delay", "dead_zone", "friction")
SPRING_ROW, _SEED, _ZERO_ERROR, _GAIN, _DELAY, _DEAD_ZONE, _FRICTION = range(len(Factors._fields), len(ERRORS))


class Recipe(NamedTuple):
    parts: Parts
    limits: NDArray[
        np.float64
    ]  # (errors, 3): a, b and c, for a + b · uniform(c, 1). With c = 1 no random number is taken
    delay: float  # the stated one, in periods
    dead_zone: float  # likewise
    period: float


@helper
def draw_world(recipe: Recipe, stream: int, errors: NDArray[Any], world: NDArray[Any]) -> None:
    """Fill a column of each."""
    for row in range(len(errors)):
        a, b, c = recipe.limits[row, 0], recipe.limits[row, 1], recipe.limits[row, 2]
        errors[row] = new_seed(stream) if row == _SEED else a + b * uniform(stream, c, 1.0) if c < 1 else a
    factors = Factors(errors[0], errors[1], errors[2], errors[3], errors[4], errors[5], errors[6])
    A, B, C, G, torque, arm_damping, pendulum_damping = coefficients(recipe.parts, factors)
    yields = not recipe.parts.rigid
    world[ROW.A], world[ROW.B], world[ROW.C], world[ROW.G] = A, B, C, G
    world[ROW.torque_per_unit] = errors[_GAIN] * torque if yields else torque
    world[ROW.arm_damping], world[ROW.pendulum_damping] = arm_damping, pendulum_damping
    world[ROW.spring] = yields * errors[SPRING_ROW]
    world[ROW.arm_friction] = yields * (recipe.parts.arm_friction + errors[_FRICTION])
    world[ROW.dead_zone] = yields * (recipe.dead_zone + errors[_DEAD_ZONE])
    world[ROW.delay] = max(recipe.delay + errors[_DELAY] / recipe.period, 0.0)
    world[ROW.zero_error], world[ROW.seed] = errors[_ZERO_ERROR], errors[_SEED]


@kernel
def draw_worlds(recipe: Recipe, streams: NDArray[np.uint64], errors: NDArray[Any], worlds: NDArray[Any]) -> None:
    """One column after another, from the first stream."""
    for column in range(worlds.shape[1]):
        draw_world(recipe, streams[0], errors[:, column], worlds[:, column])
