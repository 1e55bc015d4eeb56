"""The one definition of each score. The compiled episode loop and runs that are stepped from Python both use it."""

import functools
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.symbolic import Memory, Real, clip, maximum, where
from neuro.symbolic.kernel import Kernel, MemoryRows, Trace
from rip_env.physics.dynamics import State
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_PERIOD
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.task import LIMIT, Task, band_excursion, error, from_target, in_band, shaped_error, targets_of

_COMMAND, _TARGET = 4, 5  # their rows in a recorded step, after the state that they led to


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
    unheld_steps: Any
    peak_arm: Any
    fault: Any  # the guard's, at the end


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
    holding_time: NDArray[np.float64]  # likewise, for the wider bands of "held"
    peak_arm: NDArray[np.float64]  # rad from the centre
    hit_stop: NDArray[np.bool_]  # the run goes on through it, so that a search can tell a near miss from a wild one
    stopped: NDArray[np.bool_]  # by the guard
    solved: NDArray[np.bool_]
    held: NDArray[np.bool_]
    quiet: NDArray[np.bool_]

    @classmethod
    def of(cls, totals: NDArray[Any], conditions: Conditions, calm: Any) -> Self:
        """From tallies, shaped (fields, controllers, cases), and `Conditions.calm`."""
        task, period, totals = conditions.task, conditions.plant.period, totals.astype(np.float64)
        tally, (steps, hold) = Tally(*totals), task.steps(period)
        if not (sound := tally.error * period + tally.peak_arm < LIMIT).all():
            totals[:, ~sound] = np.inf
        hit_stop = tally.peak_arm > conditions.arm_limit
        stopped = sound & (tally.fault > 0)
        final_action = np.sqrt(tally.final_power / hold)
        is_calm = np.sqrt(tally.final_drive / hold) < calm
        return cls(
            cost=tally.error * period,
            shaped=tally.shaped * period,
            rms_action=np.sqrt(tally.power / steps),
            chatter=np.sqrt(tally.changes / steps) * (DEFAULT_PERIOD / period),
            final_drop=tally.final_drop / hold,
            final_action=final_action,
            band_excursion=tally.band_excursion,
            settling_time=tally.settling_steps * period,
            holding_time=tally.unheld_steps * period,
            peak_arm=tally.peak_arm,
            hit_stop=hit_stop,
            stopped=stopped,
            solved=(tally.settling_steps <= steps - hold + 1) & ~hit_stop & ~stopped,
            held=(tally.band_excursion < 1) & is_calm & ~hit_stop & ~stopped,
            quiet=final_action < task.quiet,
        )


def begin_tally(tally: Memory, task: Task, plant: Plant, start: State) -> None:
    relative = from_target(targets_of(task, plant.period, 1).item(), start)
    tally.settling_steps = where(in_band(task, relative), 0.0, 1.0)
    tally.peak_arm = abs(start.theta)


def count_step(
    tally: Memory, task: Task, plant: Plant, dead_zone: float, x: State, command: Real, target: Real
) -> None:
    """Add the step that `command` ended in `x`. The memory has the fields of a `Tally`, and counts the `steps`."""
    steps, hold = task.steps(plant.period)
    action = clip(command * (1 / plant.command_limit), 1.0)
    change = action - tally.last_action
    drive = action - clip(action, dead_zone / plant.command_limit) if dead_zone else action
    relative = from_target(target, x)
    tally.error += error(relative)
    tally.shaped += shaped_error(plant, relative)
    tally.power += action * action
    tally.changes += change * change
    tally.peak_arm = maximum(tally.peak_arm, abs(x.theta))
    tally.settling_steps = where(in_band(task, relative), tally.settling_steps, tally.steps + 2.0)
    tally.unheld_steps = where(band_excursion(task, relative) < 1.0, tally.unheld_steps, tally.steps + 2.0)
    with tally.only_if(tally.steps >= steps - hold):
        tally.final_drop += 0.5 - 0.5 * x.cos
        tally.final_power += action * action
        tally.final_drive += drive * drive
        tally.band_excursion = maximum(band_excursion(task, relative), tally.band_excursion)
    tally.last_action = action
    tally.steps += 1


def score(conditions: Conditions, states: NDArray[Any], commands: NDArray[Any], cases: NDArray[Any]) -> Scores:
    """Of recorded runs: `states` is (steps + 1, 4, runs), `commands` (steps, runs), and `cases` (fields, runs)."""
    task = conditions.task._replace(seconds=len(commands) * conditions.plant.period)
    kernel, rows = _replay(task._replace(target=0.0, set_points=()), conditions.plant, conditions.dead_zone)
    history = np.zeros((len(states), rows.size, commands.shape[1]))
    history[:-1, :_COMMAND] = states[1:]
    history[:-1, _COMMAND] = commands
    history[:-1, _TARGET] = targets_of(task, conditions.plant.period, len(commands))[:, None]
    first = Memory()
    with np.errstate(invalid="ignore"):  # a run that diverged is infinite
        begin_tally(first, task, conditions.plant, State.of(*states[0]))
    for name, values in first.written().items():
        history[0, rows[name]] = values
    kernel.on(history[:-1], history[1:]).run()
    return Scores.of(history[-1, [rows[name] for name in Tally._fields], None], conditions, conditions.calm(cases))


@functools.lru_cache(64)
def _replay(task: Task, plant: Plant, dead_zone: float) -> tuple[Kernel, MemoryRows]:
    """It takes the tally from one recorded step to the next."""
    trace, rows = Trace(np.float64), MemoryRows(_TARGET + 1)
    tally = rows.memory(trace)
    x = State.of(*map(trace.row, range(_COMMAND)))
    count_step(tally, task, plant, dead_zone, x, trace.row(_COMMAND), trace.row(_TARGET))
    kept = {name: tally[name] for name in Tally._fields} | tally.written()
    return Kernel(trace, rows.placed(kept), lanes=1), rows
