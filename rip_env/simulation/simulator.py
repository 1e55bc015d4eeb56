"""Pendulums stepped from Python, one step a call. The environments and `simulate` stand on this."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import in_place_kernel
from neuro.compiled.lanes import aligned_zeros
from neuro.compiled.traced import run_blocks
from neuro.symbolic import Real, where, wrap
from neuro.symbolic.kernel import LANES, BoundKernel, Kernel, MemoryRows, Trace
from rip_env.physics.dynamics import State, tap
from rip_env.physics.family import Ratios
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.draws import ERRORS, Distribution, Generators, draw_world, uniform, world_of
from rip_env.simulation.realism import Realism
from rip_env.simulation.scenarios import RANDOM_SCENARIOS, SCENARIOS
from rip_env.simulation.set_points import steps_and_sines
from rip_env.simulation.task import LIMIT, TASK, error, from_target, in_band, shaped_error, targets_of
from rip_env.simulation.world import ROW, Effects, World, move, observe, own_plant

Feedback = Callable[[NDArray[np.float64], float], NDArray[np.float64]]
Start = str | NDArray[np.float64]  # a scenario, or states
# Rows of `Simulator.table`. `Simulator.seen` has the first seven.
ARM, PENDULUM, ARM_RATE, PENDULUM_RATE, SIN, COS, WRAPPED = range(7)
COST, SHAPED_ERROR, IN_BAND, ENDED, COMMAND, TARGET = range(7, 13)
DIVERGED, STOPPED, FELL = 1, 2, 3  # what ENDED may hold, besides 0
CLOCK, TARGET_SEED, RIG_NUMBER = range(3)  # rows of `Simulator.notes`
# The same array goes on with the notes and then, with realism, what is seen, the world, and the world's memory.
_NOTES = TARGET + 1
_SEEN = _NOTES + RIG_NUMBER + 1
_WORLD = _SEEN + WRAPPED + 1
_HANGING = State(0.0, math.pi, 0.0, 0.0, 0.0, -1.0)
_WORST_SHAPED_ERROR = 1.5
_NO_SPREAD = np.zeros(0)


class Simulator:
    """`table` has a column for each pendulum: its state, what follows from it, and its next command and target.

    `seen` is what its sensors report. One that diverges is left hanging at rest, with the worst cost for that step.
    `notes` are what an environment keeps of each episode.
    """

    def __init__(self, conditions: Conditions, count: int = 1) -> None:
        self._conditions = conditions
        self._count = count
        rig, plant, realism, effects, task, _ = conditions
        self._lanes = 1 if count == 1 else LANES
        kernels = _kernels(plant, effects, conditions.arm_limit, conditions.fall_angle, self._lanes)
        # An odd number of blocks, since rows that lie a power of two apart evict one another from the cache.
        blocks = -(-count // self._lanes)
        self._array = aligned_zeros(kernels.rows, (blocks | 1) * self._lanes, np.float64)
        self._array[TARGET] = targets_of(task, plant.period, 1)
        self._recipe = realism.distribution(rig) if realism else None
        self._scenarios = _scenarios(realism)
        if realism:
            self._array[_WORLD : _WORLD + len(ROW)] = realism.draw(rig, np.random.default_rng(0), 1)
        self.table = self._array[:_NOTES, :count]
        self.notes = self._array[_NOTES:_SEEN, :count]
        self.seen = self._array[_SEEN:_WORLD, :count] if realism else self.table
        self._used = self._array[:, : blocks * self._lanes]
        self._refresh = kernels.refresh.on(self._used, self._used)
        self.step = kernels.step.on(self._used, self._used).run

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs views and addresses of its own."""
        return Simulator, (self._conditions, self._count), self._array

    def __setstate__(self, array: NDArray[np.float64]) -> None:
        self._array[...] = array

    def begin(self, start: Start, rngs: Sequence[np.random.Generator]) -> NDArray[np.float64]:
        """Give every pendulum a new episode. Returns the errors that the realism has drawn, (errors, pendulums)."""
        errors, everyone, streams = np.zeros((len(ERRORS), self._count)), np.arange(self._count), Generators(rngs)
        self.begin_some(everyone, everyone, start, streams, errors)
        return errors

    def begin_some(
        self,
        columns: NDArray[np.intp],
        places: NDArray[np.intp],
        start: Start,
        streams: Generators,
        errors: NDArray[np.float64],
        targets: tuple[float, float] | None = None,
    ) -> None:
        """From a scenario or from states. `places` are those pendulums' in `streams` and among the `errors`' columns.

        `targets` are the lowest and the highest that is drawn.
        """
        if isinstance(start, str):
            states, spread = self._scenarios[start]
        else:
            states, spread = np.array(start, np.float64, order="C", ndmin=2), _NO_SPREAD
        streamed = columns, places, streams.addresses
        tables = self._array, errors
        _begin(
            self._recipe,
            *streamed,
            states,
            spread,
            targets or (np.nan, np.nan),
            *tables,
            self._refresh.addresses,
            self._lanes,
        )

    @property
    def cases(self) -> NDArray[np.float64]:
        """(fields, pendulums): each one's state as it is now and, with realism, its world."""
        return np.vstack([self.table[:SIN], self._array[_WORLD : _WORLD + len(ROW), : self._count]])

    def columns(self, indices: Any) -> NDArray[np.float64]:
        """A copy of all that these pendulums' episodes hold."""
        return self._array[:, indices].copy()

    def set_columns(self, indices: Any, columns: NDArray[np.float64]) -> None:
        self._array[:, indices] = columns

    def refresh(self) -> None:
        """Fill in the derived rows, after a state has been set."""
        self._refresh.run()

    @functools.cached_property
    def _wander(self) -> BoundKernel:
        return _wandering(self._conditions.plant.period, self._lanes).on(self._used, self._used)

    def wander(self, size: float) -> None:
        """Give each the target that its seed has at its clock, within ± `size`."""
        self._wander.run()
        self.table[TARGET] *= size

    def replace_rigs(self, columns: NDArray[np.intp], ratios: Ratios) -> None:
        """With these of the family, in episodes that have just begun."""
        plant, seeds = self._conditions.plant, self._array[_WORLD + ROW.seed, columns]
        self._array[_WORLD : _WORLD + len(ROW), columns] = world_of(ratios, plant.command_limit, plant.period, seeds)
        self.refresh()

    def record(self, law: Feedback, push: tuple[int, float] | None = None) -> NDArray[Any]:
        """The table at each step of an episode, (steps + 1, rows, pendulums); fewer steps if all have ended.

        `law` turns `seen` and the target into commands. `push` is a step, and the rate that a tap then adds.
        """
        plant, task, table = self._conditions.plant, self._conditions.task, self.table
        steps = task.steps(plant.period)[0]
        history = np.empty((steps + 1, *table.shape))
        targets = targets_of(task, plant.period, steps).tolist()
        self.refresh()
        table[COST] = 0
        for step in range(steps + 1):
            if push and step == push[0]:
                table[:SIN] = tap(plant, State(*table[:WRAPPED]), push[1])[:SIN]
                before = table[COST:COMMAND].copy()  # they belong to the step that led here
                self.refresh()
                table[COST:COMMAND] = before
            ended = step > 0 and table[ENDED].all()
            if step < steps and not ended:
                table[TARGET] = targets[step]
                table[COMMAND] = law(self.seen, targets[step]).clip(-plant.command_limit, plant.command_limit)
            history[step] = table
            if ended or step == steps:
                break
            self.step()
        return history[: step + 1]


@functools.lru_cache(64)
def _scenarios(realism: Realism | None) -> dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """The middle of each one's starts, and their spread, inside any end stops."""
    scale = realism.inside_stops(np.ones(4)) if realism else np.ones(4)
    fixed = {name: (scale * [start], _NO_SPREAD) for name, start in SCENARIOS.items()}
    return fixed | {name: (scale * [middle], scale * spread) for name, (middle, spread) in RANDOM_SCENARIOS.items()}


@in_place_kernel
def _begin(
    distribution: Distribution | None,
    columns: NDArray[np.intp],
    places: NDArray[np.intp],
    streams: NDArray[np.int64],
    states: NDArray[Any],
    spread: NDArray[Any],
    targets: tuple[float, float],
    array: NDArray[Any],
    errors: NDArray[Any],
    refresh: tuple[int, int],
    lanes: int,
) -> None:
    """`states` has a row for each or one for all. Unless `spread` is empty, each start is drawn within ± that of it."""
    for number in range(len(columns)):
        column, stream = columns[number], streams[places[number]]
        for row in range(4):
            array[row, column] = states[number % len(states), row]
        for row in range(len(spread)):
            array[row, column] += spread[row] * uniform(stream, -1.0, 1.0)
        array[COMMAND, column] = 0.0
        if distribution is not None:
            for row in range(_WORLD, len(array)):
                array[row, column] = 0.0
            draw_world(distribution, stream, errors[:, places[number]], array[_WORLD:, column])
        if targets[0] <= targets[1]:
            array[TARGET, column] = uniform(stream, targets[0], targets[1]) if targets[0] < targets[1] else targets[0]
        block = column // lanes
        if number + 1 == len(columns) or columns[number + 1] // lanes != block:
            run_blocks(refresh[0], (refresh[1], block, block + 1, 0))


class _Kernels(NamedTuple):
    step: Kernel
    refresh: Kernel
    rows: int


@functools.lru_cache(64)
def _kernels(plant: Plant, effects: Effects | None, arm_limit: float, fall_angle: float | None, lanes: int) -> _Kernels:
    rows = MemoryRows(_WORLD + len(ROW))

    def traced(moves: bool) -> Kernel:
        trace = Trace(np.float64)
        memory, world = rows.memory(trace), World(*(trace.row(_WORLD + row) for row in ROW))
        x = State.of(*map(trace.row, range(SIN)))
        if moves:
            x = move(plant, effects, world, memory, x, trace.row(COMMAND))
        is_sound = abs(x.theta) + abs(x.alpha) + abs(x.theta_dot) + abs(x.alpha_dot) < LIMIT
        x = State(*(where(is_sound, value, hanging) for value, hanging in zip(x, _HANGING, strict=True)))
        relative = from_target(trace.row(TARGET), x)
        ended = where(abs(wrap(x.alpha)) > fall_angle, FELL, 0) if fall_angle else 0
        # A rig of the family has little in common with the one that stands for it.
        swinging = own_plant(plant, effects, world) if effects and effects.is_any_rig else plant
        results = _observables(0, x) | {
            COST: plant.period * where(is_sound, error(relative), LIMIT),
            SHAPED_ERROR: where(is_sound, shaped_error(swinging, relative), _WORST_SHAPED_ERROR),
            IN_BAND: where(in_band(TASK, relative), 1, 0),
            ENDED: where(is_sound, where(abs(x.theta) > arm_limit, STOPPED, ended), DIVERGED),
        }
        if effects:
            results |= _observables(_SEEN, observe(effects, world, memory, x))
            results |= rows.placed(memory.written())
        return Kernel(trace, results, lanes)

    return _Kernels(traced(True), traced(False), rows.size if effects else _SEEN)


@functools.lru_cache(8)
def _wandering(period: float, lanes: int) -> Kernel:
    trace = Trace(np.float64)
    target = steps_and_sines(trace.row(_NOTES + TARGET_SEED), period * trace.row(_NOTES + CLOCK))
    return Kernel(trace, {TARGET: target}, lanes)


def _observables(first: int, x: State) -> dict[int, Real]:
    return dict(enumerate([*x, wrap(x.alpha)], start=first))
