"""The margins as a simulation finds them, for a controller whose corners a linear model cannot keep."""

import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from rip_env.physics.rig import MAX_DELAY_STEPS, Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import Law, rollout
from rip_env.simulation.ranges import Ranges
from rip_env.simulation.realism import Realism
from rip_env.simulation.task import Task
from rip_env.simulation.world import World

_LEAN = 1e-6  # rad at the start, which is too little for any curve to show
_TASK = Task(seconds=60.0, hold=10.0)
_MOST_GAIN, _LONGEST = 10.0, 0.1  # that are tried; s
_GRID = 32  # values that are tried at once
Array = NDArray[np.float64]


def simulated_margins(law: Law, rig: Rig) -> tuple[float, float, float] | None:
    """The least and most gain and the added delay, for a controller that rests at 0. None if it diverges as it is."""
    longest = min(_LONGEST, MAX_DELAY_STEPS * rig.period - rig.delay)
    smooth = dataclasses.replace(
        rig, arm=dataclasses.replace(rig.arm, friction=0), pendulum=dataclasses.replace(rig.pendulum, friction=0)
    )
    realism = Realism(estimated_rates=True, delay=rig.delay, ranges=Ranges(delay=(0, longest)))
    conditions = Conditions.of(smooth, realism)._replace(task=_TASK)
    nominal = World(*np.ravel(Realism(delay=rig.delay).draw(smooth, np.random.default_rng(0), 1)))

    def diverges(gain: Array | float = 1.0, delay: Array | float = 0.0) -> NDArray[np.bool_]:
        world = nominal._replace(
            torque_per_unit=gain * nominal.torque_per_unit, delay=nominal.delay + delay / rig.period
        )
        cases = np.column_stack(np.broadcast_arrays(0.0, _LEAN, 0.0, 0.0, *world))
        with Threads(1) as threads:
            excursion = rollout(law.for_ideal_drive(), conditions, cases, threads).band_excursion[0]
        return excursion * _TASK.held_pendulum_band > 10 * _LEAN

    if diverges().item():
        return None
    least, most = (_edge(lambda gain: diverges(gain=gain), 1.0, end) for end in (0.0, _MOST_GAIN))
    return least, most, _edge(lambda delay: diverges(delay=delay), 0.0, longest)


def _edge(diverges: Callable[[Array], NDArray[np.bool_]], inside: float, outside: float) -> float:
    """On two grids, the second of which fills one step of the first."""
    for _ in range(2):
        grid = np.linspace(inside, outside, _GRID + 1)
        first = np.append(diverges(grid[1:])[:-1], True).argmax()
        inside, outside = grid[first : first + 2]
    return float(inside)
