"""Drawing an episode's errors, and the world that follows from them.

Each pendulum has a generator of its own, and gets the numbers that its methods would give. They are drawn in compiled
code, through NumPy's ctypes interface, since a call from Python for each would take longer than a step of all of them.
"""

import ctypes
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import register_jitable
from numpy.typing import NDArray

from neuro.compiled.jit import in_place_kernel, inline, outlined
from neuro.compiled.traced import foreign
from rip_env.physics.family import Ratios, between, coefficients_of
from rip_env.physics.plant import Factors, Parts, coefficients
from rip_env.simulation.world import ROW, World

SEEDS = 2**24  # a world's seed is below this, so that it is exact in float32
# They call a generator's `next_double` and `next_uint32` with its state.
_next_double, _next_uint32 = foreign(types.float64, 1), foreign(types.uint32, 1)
Stream = NDArray[np.int64]  # the addresses of those three


class Generators:
    """`addresses` are for kernels, and hold for as long as this object lives. A place with no generator has 0."""

    def __init__(self, generators: Sequence[np.random.Generator | None]) -> None:
        self._generators = list(generators)
        self.addresses = np.array([_addresses(each) for each in generators], np.int64)

    def __len__(self) -> int:
        return len(self._generators)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._generators)

    def __getitem__(self, index: int) -> Any:
        return self._generators[index]

    def __setitem__(self, index: int, generator: np.random.Generator | None) -> None:
        self._generators[index] = generator
        self.addresses[index] = np.array(_addresses(generator), np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return Generators, (self._generators,)


def _addresses(generator: np.random.Generator | None) -> tuple[int | None, ...]:
    if generator is None:
        return 0, 0, 0
    interface = generator.bit_generator.ctypes
    functions = (ctypes.c_void_p.from_buffer(each).value for each in (interface.next_double, interface.next_uint32))
    return *functions, interface.state_address


@inline
def uniform(stream: Stream, low: float, high: float) -> float:
    return low + (high - low) * _next_double(stream[0], (stream[2],))


@inline
def new_seed(stream: Stream) -> float:
    """As `Generator.integers(SEEDS)`."""
    return float(_next_uint32(stream[1], (stream[2],)) >> 8)


# In the order in which they are drawn. "spring" is the whole spring, and "seed" is that of the noise.
ERRORS = (
    *Factors._fields,
    "spring",
    "seed",
    "zero_error",
    "gain",
    "delay",
    "dead_zone",
    "friction",
    "backlash",
    "tilt",
)
SPRING_ROW, _SEED, _ZERO_ERROR, _GAIN, _DELAY, _DEAD_ZONE, _FRICTION, _BACKLASH, _TILT = range(
    len(Factors._fields), len(ERRORS)
)
RATIOS = (*Ratios._fields, "seed")  # what is drawn in their place for a rig of the family


class Distribution(NamedTuple):
    parts: Parts
    # (errors, 3): a, b and c, for a + b · uniform(c, 1). With c = 1 no random number is taken.
    limits: NDArray[np.float64]
    delay: float  # the stated one, in periods
    dead_zone: float  # likewise
    backlash: float
    period: float
    # The drive's limit, for the family of all rigs. `limits` then has the span of each ratio.
    family_limit: float = 0.0


@register_jitable
def world_of(r: Ratios, limit: float, period: float, seed: Any) -> World:
    A, C, G, torque, arm_damping, pendulum_damping, spring, friction = coefficients_of(r, limit)
    return World(
        A=A,
        B=A / A,  # 1, as a number or an array
        C=C,
        G=G,
        torque_per_unit=torque,
        arm_damping=arm_damping,
        pendulum_damping=pendulum_damping,
        spring=spring,
        arm_friction=friction,
        dead_zone=limit * r.dead_zone / r.strength,
        delay=r.delay / period,
        zero_error=r.zero_error,
        seed=seed,
        backlash=r.backlash,
        tilt=r.tilt,
        arm_step=math.tau / r.arm_counts,
        pendulum_step=math.tau / r.pendulum_counts,
    )


@inline
def _draw_any_rig(distribution: Distribution, stream: Stream, x: NDArray[Any], world: NDArray[Any]) -> None:
    spans = distribution.limits
    for row in range(len(spans)):
        x[row] = between(spans[row, 0], spans[row, 1], spans[row, 2], uniform(stream, 0.0, 1.0))
    ratios = Ratios(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13], x[14])
    for row, value in enumerate(world_of(ratios, distribution.family_limit, distribution.period, new_seed(stream))):
        world[row] = value


@outlined
def draw_world(distribution: Distribution, stream: Stream, errors: NDArray[Any], world: NDArray[Any]) -> None:
    """Fill a column of each."""
    if distribution.family_limit:
        _draw_any_rig(distribution, stream, errors, world)
        return
    for row in range(len(errors)):
        a, b, c = distribution.limits[row, 0], distribution.limits[row, 1], distribution.limits[row, 2]
        errors[row] = new_seed(stream) if row == _SEED else a + b * uniform(stream, c, 1.0) if c < 1 else a
    factors = Factors(errors[0], errors[1], errors[2], errors[3], errors[4], errors[5], errors[6])
    A, B, C, G, torque, arm_damping, pendulum_damping = coefficients(distribution.parts, factors)
    yields = not distribution.parts.rigid
    world[ROW.A], world[ROW.B], world[ROW.C], world[ROW.G] = A, B, C, G
    world[ROW.torque_per_unit] = errors[_GAIN] * torque if yields else torque
    world[ROW.arm_damping], world[ROW.pendulum_damping] = arm_damping, pendulum_damping
    world[ROW.spring] = yields * errors[SPRING_ROW]
    world[ROW.arm_friction] = yields * (distribution.parts.arm_friction + errors[_FRICTION])
    world[ROW.dead_zone] = yields * (distribution.dead_zone + errors[_DEAD_ZONE])
    world[ROW.delay] = max(distribution.delay + errors[_DELAY] / distribution.period, 0.0)
    world[ROW.zero_error], world[ROW.seed] = errors[_ZERO_ERROR], errors[_SEED]
    world[ROW.backlash] = yields * max(distribution.backlash + errors[_BACKLASH], 0.0)
    world[ROW.tilt] = errors[_TILT]
    world[ROW.arm_step] = world[ROW.pendulum_step] = 0.0


@in_place_kernel
def draw_worlds(
    distribution: Distribution, streams: NDArray[np.int64], errors: NDArray[Any], worlds: NDArray[Any]
) -> None:
    """One column after another, from the first stream."""
    for column in range(worlds.shape[1]):
        draw_world(distribution, streams[0], errors[:, column], worlds[:, column])
