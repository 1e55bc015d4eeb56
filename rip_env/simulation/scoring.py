"""The one definition of each score. The compiled episode loop and runs that are stepped from Python both use it."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import intp
from numpy.typing import NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import inline, kernel
from neuro.compiled.lanes import Lanes, fill, load, maximum, store, zeros
from rip_env.physics.dynamics import State, load_state
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_PERIOD
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.task import LIMIT, Task, band_excursion, error, from_target, in_band, shaped_error, target_at


class Tally(NamedTuple):
    """Running sums and maxima over an episode's steps. An action is a command as a share of its limit."""

    error: Any
    shaped: Any
    power: Any  # action²
    changes: Any  # (action − the last action)²
    final_drop: Any
    final_power: Any
    final_drive: Any  # the square of the action beyond the dead zone
    band_excursion: Any
    settling_steps: Any
    peak_arm: Any
    last_action: Any


class Scores(NamedTuple):
    """Each is (controllers, cases). "Final" is over the task's hold. A run that diverged has inf in every number."""

    cost: NDArray[np.float64]  # the reported cost
    shaped: NDArray[np.float64]  # the integral of the shaped error
    rms_action: NDArray[np.float64]
    chatter: NDArray[np.float64]  # the action's RMS rate of change, as the change in 10 ms
    final_drop: NDArray[np.float64]  # the mean: 0 upright, 1 hanging
    final_action: NDArray[np.float64]  # RMS
    band_excursion: NDArray[np.float64]  # the largest final one
    settling_time: NDArray[np.float64]  # s until it is within the bands for good
    peak_arm: NDArray[np.float64]  # rad from the centre
    hit_stop: NDArray[np.bool_]  # the run goes on through it, so that a search can tell a near miss from a wild one
    solved: NDArray[np.bool_]
    held: NDArray[np.bool_]
    quiet: NDArray[np.bool_]

    @classmethod
    def of(cls, totals: NDArray[Any], conditions: Conditions) -> Self:
        """From tallies, shaped (fields, controllers, cases)."""
        task, period, totals = conditions.task, conditions.plant.period, totals.astype(np.float64)
        tally, (steps, hold) = Tally(*totals), task.steps(period)
        if not (sound := tally.error * period + tally.peak_arm < LIMIT).all():
            totals[:, ~sound] = np.inf
        hit_stop, final_action = tally.peak_arm > conditions.arm_limit, np.sqrt(tally.final_power / hold)
        return cls(
            cost=tally.error * period,
            shaped=tally.shaped * period,
            rms_action=np.sqrt(tally.power / steps),
            chatter=np.sqrt(tally.changes / steps) * (DEFAULT_PERIOD / period),
            final_drop=tally.final_drop / hold,
            final_action=final_action,
            band_excursion=tally.band_excursion,
            settling_time=tally.settling_steps * period,
            peak_arm=tally.peak_arm,
            hit_stop=hit_stop,
            solved=(tally.settling_steps <= steps - hold + 1) & ~hit_stop,
            held=(tally.band_excursion < 1) & ~hit_stop & (np.sqrt(tally.final_drive / hold) < task.held_action),
            quiet=final_action < task.quiet,
        )


@inline
def new_tally(task: Task, plant: Plant, start: State) -> Tally:
    zero, outside = (
        fill(start.theta, 0.0),
        1.0 - in_band(task, from_target(target_at(task, plant.period, intp(0)), start)),
    )
    return Tally(zero, zero, zero, zero, zero, zero, zero, zero, outside, abs(start.theta), zero)


@inline
def count_step(
    tally: Tally, task: Task, plant: Plant, x: State, command: Lanes, dead_zone: float, t: int, final: bool
) -> Tally:
    """Add step `t`, which `command` ended in `x`, but for `count_rest`. `final` marks the steps of the hold."""
    action, relative = clip(command * (1 / plant.command_limit), 1.0), from_target(target_at(task, plant.period, t), x)
    drop, power, drive, excursion = tally.final_drop, tally.final_power, tally.final_drive, tally.band_excursion
    change = action - tally.last_action
    if final:
        drop += 0.5 - 0.5 * x.cos
        power += action * action
        beyond = action - clip(action, dead_zone / plant.command_limit)
        drive += beyond * beyond
        excursion = maximum(band_excursion(task, relative), excursion)
    return Tally(
        tally.error + error(relative),
        tally.shaped,
        tally.power + action * action,
        tally.changes + change * change,
        drop,
        power,
        drive,
        excursion,
        tally.settling_steps,
        maximum(tally.peak_arm, abs(x.theta)),
        action,
    )


@inline
def count_rest(tally: Tally, task: Task, plant: Plant, x: State, t: int) -> Tally:
    """The shaped error and the settling, which a species does without."""
    relative = from_target(target_at(task, plant.period, t), x)
    settling = maximum(tally.settling_steps, (1.0 - in_band(task, relative)) * (t + 2.0))
    return Tally(tally.error, tally.shaped + shaped_error(plant, relative), *tally[2:8], settling, *tally[9:])


@inline
def count_cost(tally: Tally, target: float, x: State) -> Tally:
    """`count_step` for the cost alone."""
    return Tally(tally.error + error(from_target(target, x)), *tally[1:])


@inline
def store_tally(totals: NDArray[Any], lane: int, tally: Tally) -> None:
    for row in range(len(tally)):
        store(totals, row, lane, tally[row])


def score(conditions: Conditions, states: NDArray[np.float64], commands: NDArray[np.float64]) -> Scores:
    """Of recorded runs: `states` is (steps + 1, 4, runs), and `commands` (steps, runs)."""
    totals, hold = np.empty((len(Tally._fields), commands.shape[1])), conditions.task.steps(conditions.plant.period)[1]
    _replay(conditions.task, conditions.plant, states.copy(), commands.copy(), conditions.dead_zone, hold, totals)
    return Scores.of(totals[:, None], conditions)


@kernel
def _replay(
    task: Task,
    plant: Plant,
    states: NDArray[Any],
    commands: NDArray[Any],
    dead_zone: float,
    hold: int,
    totals: NDArray[Any],
) -> None:
    one = zeros(totals, 1)
    for run in range(totals.shape[1]):
        tally = new_tally(task, plant, load_state(states[0], run, one))
        for t in range(len(commands)):
            x, final = load_state(states[t + 1], run, one), t >= len(commands) - hold
            tally = count_step(tally, task, plant, x, load(commands, t, run, one), dead_zone, t, final)
            tally = count_rest(tally, task, plant, x, t)
        store_tally(totals, run, tally)
