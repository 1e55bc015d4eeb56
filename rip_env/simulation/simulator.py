"""Pendulums stepped from Python, one step a call. The environments and `simulate` stand on this."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import inline, kernel
from neuro.compiled.lanes import fill, load, store, zeros
from rip_env.physics.dynamics import State, load_state, store_state, tap, wrap
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.draws import ERRORS, Recipe, Streams, draw_world, uniform
from rip_env.simulation.scenarios import RANDOM, RANDOM_RANGE, SCENARIOS
from rip_env.simulation.task import LIMIT, Task, error, from_target, in_band, shaped_error, target_at
from rip_env.simulation.world import ROW, Effects, move, observe, table_rows

_WIDTH = 32
Feedback = Callable[[NDArray[np.float64], float], NDArray[np.float64]]
Start = str | NDArray[np.float64]  # a scenario, or states
# Rows of `Simulator.table`. `Simulator.seen` has the first seven.
ARM, PENDULUM, ARM_RATE, PENDULUM_RATE, SIN, COS, WRAPPED, COST, SHAPED_ERROR, IN_BAND, ENDED, COMMAND, TARGET = range(
    13
)
DIVERGED, STOPPED = 1, 2  # what ENDED may hold, besides 0


class Simulator:
    """`table` has a column for each pendulum: its state, what follows from it, and its next command and target.

    `seen` is what its sensors report. One that diverges is left hanging at rest, with the worst cost for that step.
    """

    def __init__(self, conditions: Conditions, count: int = 1) -> None:
        self._rig, self._plant, self._realism, self._effects, self._task = conditions
        self._count, self._arm_limit = count, conditions.arm_limit
        # An odd number of blocks, since rows that lie a power of two apart evict one another from the cache.
        self._padded = self._seen = np.zeros((TARGET + 1, (-(-count // _WIDTH) | 1) * _WIDTH))
        self._padded[TARGET] = target_at(self._task, self._plant.period, 0)
        self._world = np.zeros((table_rows(self._effects), self._padded.shape[1]))
        self._recipe = self._realism.recipe(self._rig) if self._realism else None
        self._spread = self._realism.inside_stops(np.ones(4)) if self._realism else np.ones(4)  # of a scenario's start
        if self._realism:
            self._seen = np.zeros((WRAPPED + 1, self._padded.shape[1]))
            self._world[: len(ROW)] = self._realism.draw(self._rig, np.random.default_rng(0), 1)
        self.table, self.seen = self._padded[:, :count], self._seen[:, :count]
        self._blocks = np.arange(0, count, _WIDTH)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"table": None, "seen": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy of a view would be an array of its own."""
        vars(self).update(state)
        self.table, self.seen = self._padded[:, : self._count], self._seen[:, : self._count]

    def begin(self, start: Start, rngs: Sequence[np.random.Generator]) -> NDArray[np.float64]:
        """Give every pendulum a new episode. Returns the errors that the realism has drawn, (errors, pendulums)."""
        errors, everyone, streams = np.zeros((len(ERRORS), self._count)), np.arange(self._count), Streams(rngs)
        self.begin_some(everyone, everyone, start, streams, errors)
        return errors

    def begin_some(
        self,
        columns: NDArray[np.intp],
        places: NDArray[np.intp],
        start: Start,
        streams: Streams,
        errors: NDArray[np.float64],
        targets: tuple[float, float] | None = None,
    ) -> None:
        """From a scenario or from states. `places` are those pendulums' in `streams` and among the `errors`' columns.

        `targets` are the lowest and the highest that is drawn.
        """
        if isinstance(start, str):
            states = (self._spread * (RANDOM_RANGE if start == RANDOM else SCENARIOS[start]))[None]
        else:
            states = np.array(start, np.float64, order="C", ndmin=2)
        aim, drawn = targets or (np.nan, np.nan), isinstance(start, str) and start == RANDOM
        _begin(self._recipe, columns, places, streams.addresses, states, drawn, aim, self._padded, self._world, errors)
        self._advance(columns, False)

    def columns(self, indices: Any) -> list[NDArray[np.float64]]:
        """A copy of all that these pendulums' episodes hold."""
        return [array[:, indices].copy() for array in (self._padded, self._seen, self._world)]

    def set_columns(self, indices: Any, columns: Sequence[NDArray[np.float64]]) -> None:
        for array, values in zip((self._padded, self._seen, self._world), columns, strict=True):
            array[:, indices] = values

    def refresh(self) -> None:
        """Fill in the derived rows, after a state has been set."""
        self._advance(self._blocks, False)

    def step(self) -> None:
        self._advance(self._blocks, True)

    def record(self, law: Feedback, push: tuple[int, float] | None = None) -> NDArray[Any]:
        """The table at each step of an episode, (steps + 1, rows, pendulums); fewer steps if all have ended.

        `law` turns `seen` and the target into commands. `push` is a step, and the rate that a tap then adds.
        """
        steps, limit = self._task.steps(self._plant.period)[0], self._plant.command_limit
        table, seen, history = self.table, self.seen, np.empty((steps + 1, *self.table.shape))
        self.refresh()
        table[COST] = 0
        for step in range(steps + 1):
            if push and step == push[0]:
                _tap(self._plant, self._padded, push[1])
                before = table[COST:COMMAND].copy()  # they belong to the step that led here
                self.refresh()
                table[COST:COMMAND] = before
            ended = step > 0 and table[ENDED].all()
            if step < steps and not ended:
                table[TARGET] = target = target_at(self._task, self._plant.period, step)
                table[COMMAND] = law(seen, target).clip(-limit, limit)
            history[step] = table
            if ended or step == steps:
                break
            self.step()
        return history[: step + 1]

    def _advance(self, columns: NDArray[np.intp], moving: bool) -> None:
        """The blocks of lanes that these columns lie in."""
        arrays = self._padded, self._world, self._seen
        _advance(self._plant, self._task, self._effects, self._arm_limit, *arrays, columns, moving)


@kernel
def _begin(
    recipe: Recipe | None,
    columns: NDArray[np.intp],
    places: NDArray[np.intp],
    streams: NDArray[np.uint64],
    states: NDArray[Any],
    drawn: bool,
    targets: tuple[float, float],
    table: NDArray[Any],
    world: NDArray[Any],
    errors: NDArray[Any],
) -> None:
    """`states` has a row for each or one for all. If `drawn`, each start lies within ± that."""
    for number in range(len(columns)):
        column, stream = columns[number], streams[places[number]]
        for row in range(4):
            table[row, column] = states[number % len(states), row] * (uniform(stream, -1.0, 1.0) if drawn else 1.0)
        table[COMMAND, column] = 0.0
        if recipe is not None:
            for row in range(len(world)):
                world[row, column] = 0.0
            draw_world(recipe, stream, errors[:, places[number]], world[:, column])
        if targets[0] <= targets[1]:
            table[TARGET, column] = uniform(stream, targets[0], targets[1]) if targets[0] < targets[1] else targets[0]


@inline
def _store_observables(table: NDArray[np.float64], first: int, x: State) -> None:
    store_state(table, first, x)
    store(table, SIN, first, x.sin)
    store(table, COS, first, x.cos)
    store(table, WRAPPED, first, wrap(x.alpha))


@kernel
def _advance(
    plant: Plant,
    task: Task,
    effects: Effects | None,
    arm_limit: float,
    table: NDArray[Any],
    world: NDArray[Any],
    seen: NDArray[Any],
    columns: NDArray[np.intp],
    moving: bool,
) -> None:
    zero, first = zeros(table, _WIDTH), -_WIDTH
    for column in columns:
        if column < first + _WIDTH:
            continue
        first = column - column % _WIDTH
        x = load_state(table, first, zero)
        if moving:
            x = move(plant, effects, world, first, x, load(table, COMMAND, first, zero))
        _store_observables(table, first, x)
        x = from_target(load(table, TARGET, first, zero), x)
        store(table, COST, first, plant.period * error(x))
        store(table, SHAPED_ERROR, first, shaped_error(plant, x))
        store(table, IN_BAND, first, in_band(task, x))
        store(table, ENDED, first, zero)
        for i in range(first, first + _WIDTH):
            if not abs(table[0, i]) + abs(table[1, i]) + abs(table[2, i]) + abs(table[3, i]) < LIMIT:
                for row in range(COMMAND):
                    table[row, i] = 0.0
                table[PENDULUM, i], table[WRAPPED, i], table[COS, i] = np.pi, -np.pi, -1.0
                table[COST, i], table[SHAPED_ERROR, i], table[ENDED, i] = plant.period * LIMIT, 1.5, DIVERGED
            if abs(table[ARM, i]) > arm_limit:
                table[ENDED, i] = STOPPED
        if effects is not None:
            _store_observables(seen, first, observe(effects, world, first, load_state(table, first, zero)))


@kernel
def _tap(plant: Plant, table: NDArray[np.float64], rate: float) -> None:
    one = zeros(table, 1)
    for i in range(table.shape[1]):
        store_state(table, i, tap(plant, load_state(table, i, one), fill(one, rate)))
