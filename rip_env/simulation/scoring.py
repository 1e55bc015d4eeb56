"""The figures that compiled rollouts keep for each run, step by step."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, maximum, store
from rip_env.physics.dynamics import State
from rip_env.physics.plant import DT, Plant
from rip_env.task.scenarios import EPISODE_STEPS, HOLD_STEPS, LIMIT, QUIET, error, in_band, shaped_error, stray

BLOCK = 32  # lanes stepped together: enough independent work to hide the latency of RK4's chain
_HOLD_SHARE = HOLD_STEPS / EPISODE_STEPS


@dataclass(frozen=True)
class Scores:
    """Each is (controllers, starts). A run that diverged, or hit an end stop, has inf throughout."""

    cost: NDArray[np.float64]  # the reported cost
    shaped: NDArray[np.float64]  # the integral of the shaped error
    final_drop: NDArray[np.float64]  # mean over the last fifth: 0 upright, 1 hanging
    final_action: NDArray[np.float64]  # RMS share of the voltage limit over the last fifth
    unsettled: NDArray[np.float64]  # the share of the run up to the last step outside the band
    peak_arm: NDArray[np.float64]  # rad
    stray: NDArray[np.float64]  # the furthest out over the last fifth; 1 is the edge of the hardware trials' band
    chatter: NDArray[np.float64]  # RMS change of the action from one step to the next

    @classmethod
    def of(cls, totals: NDArray[Any], arm_limit: float = np.inf) -> Self:
        """From what `store_tally` wrote, shaped (TALLIES, controllers, starts)."""
        table = totals.astype(np.float64)
        table[:, ~(table[0] + table[5] < LIMIT) | (table[5] > arm_limit)] = np.inf
        cost, shaped, final_drop, final_power, unsettled, peak_arm, stray, changes = table
        return cls(cost, shaped, final_drop, np.sqrt(final_power), unsettled, peak_arm, stray, np.sqrt(changes))

    @property
    def solved(self) -> NDArray[np.bool_]:
        return self.unsettled <= 1 - _HOLD_SHARE + 1e-6

    @property
    def held(self) -> NDArray[np.bool_]:
        return self.stray < 1

    @property
    def quiet(self) -> NDArray[np.bool_]:
        return self.final_action < QUIET


class Tally(NamedTuple):
    cost: Lanes
    shaped: Lanes
    final_drop: Lanes
    final_power: Lanes
    unsettled: Lanes
    peak_arm: Lanes
    stray: Lanes
    changes: Lanes
    action: Lanes  # the last one; it is not stored


TALLIES = len(Tally._fields) - 1


@inline
def new_tally(zero: Lanes) -> Tally:
    return Tally(zero, zero, zero, zero, zero, zero, zero, zero, zero)


@inline
def hold_steps(steps: int) -> int:
    return max(1, round(steps * _HOLD_SHARE))


@inline
def count_step(tally: Tally, plant: Plant, x: State, action: Lanes, t: int, final: bool) -> Tally:
    """Add step `t`, which `action` ended in `x`. `final` marks the last fifth."""
    drop, power, furthest, change = tally.final_drop, tally.final_power, tally.stray, action - tally.action
    if final:
        drop += 0.5 - 0.5 * x.cos
        power += action * action
        furthest = maximum(stray(x), furthest)
    return Tally(
        tally.cost + error(x),
        tally.shaped + shaped_error(plant, x),
        drop,
        power,
        maximum(tally.unsettled, (1.0 - in_band(x)) * (t + 1.0)),
        maximum(tally.peak_arm, abs(x.theta)),
        furthest,
        tally.changes + change * change,
        action,
    )


@inline
def count_cost(tally: Tally, x: State) -> Tally:
    """`count_step` for the cost alone."""
    return Tally(tally.cost + error(x), *tally[1:])


@inline
def store_tally(totals: NDArray[Any], lane: int, tally: Tally, steps: int) -> None:
    store(totals, 0, lane, tally.cost * DT)
    store(totals, 1, lane, tally.shaped * DT)
    store(totals, 2, lane, tally.final_drop / hold_steps(steps))
    store(totals, 3, lane, tally.final_power / hold_steps(steps))
    store(totals, 4, lane, tally.unsettled / steps)
    store(totals, 5, lane, tally.peak_arm)
    store(totals, 6, lane, tally.stray)
    store(totals, 7, lane, tally.changes / steps)
