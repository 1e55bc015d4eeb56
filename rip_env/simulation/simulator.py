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
from rip_env.simulation.streams import Streams
from rip_env.simulation.world import ROW, Effects, move, observe, table_rows
from rip_env.task.costs import LIMIT, Task, error, from_target, in_band, shaped_error, target_at
from rip_env.task.scenarios import RANDOM, RANDOM_RANGE, SCENARIOS

_WIDTH = 16
Feedback = Callable[[NDArray[np.float64], float], NDArray[np.float64]]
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
        if self._realism:
            self._seen = np.zeros((WRAPPED + 1, self._padded.shape[1]))
            self._world[: len(ROW)] = self._realism.draw(self._rig, np.random.default_rng(0), 1)

    @property
    def table(self) -> NDArray[np.float64]:
        return self._padded[:, : self._count]

    @property
    def seen(self) -> NDArray[np.float64]:
        return self._seen[:, : self._count]

    def begin(
        self,
        indices: Sequence[int] | NDArray[np.intp],
        start: str | NDArray[np.float64],
        rngs: Sequence[np.random.Generator],
    ) -> dict[str, NDArray[np.float64]]:
        """Give these pendulums new episodes, from a scenario or from states. `refresh` must follow.

        Returns the errors that the realism has drawn.
        """
        streams, errors, states = Streams(rngs), {}, start
        if isinstance(start, str):
            states = (
                streams.uniform(-1, 1, (4, len(rngs))).T * RANDOM_RANGE
                if start == RANDOM
                else np.array(SCENARIOS[start])
            )
            states = self._realism.inside_stops(states) if self._realism else states
        if self._realism:
            errors = self._realism.draw_errors(self._rig, streams, len(rngs))
            self._world[:, indices] = 0
            self._world[: len(ROW), indices] = self._realism.world(self._rig, errors)
        self._padded[:4, indices], self._padded[COMMAND, indices] = np.reshape(states, (-1, 4)).T, 0
        return errors

    def columns(self, indices: Any) -> list[NDArray[np.float64]]:
        """A copy of all that these pendulums' episodes hold."""
        return [array[:, indices].copy() for array in (self._padded, self._seen, self._world)]

    def set_columns(self, indices: Any, columns: Sequence[NDArray[np.float64]]) -> None:
        for array, values in zip((self._padded, self._seen, self._world), columns, strict=True):
            array[:, indices] = values

    def refresh(self) -> None:
        """Fill in the derived rows, after a state has been set."""
        self._advance(False)

    def step(self) -> None:
        self._advance(True)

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
                self._sense()
            ended = step > 0 and table[ENDED].all()
            if step < steps and not ended:
                table[TARGET] = target = target_at(self._task, self._plant.period, step)
                table[COMMAND] = law(seen, target).clip(-limit, limit)
            history[step] = table
            if ended or step == steps:
                break
            self.step()
        return history[: step + 1]

    def _advance(self, moving: bool) -> None:
        _advance(self._plant, self._task, self._effects, self._padded, self._world, moving)
        self._sense()

    def _sense(self) -> None:
        if self._effects:
            _sense(self._effects, self._arm_limit, self._padded, self._world, self._seen)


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
    table: NDArray[Any],
    world: NDArray[Any],
    moving: bool,
) -> None:
    zero = zeros(table, _WIDTH)
    for first in range(0, table.shape[1], _WIDTH):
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


@kernel
def _sense(
    effects: Effects,
    arm_limit: float,
    table: NDArray[np.float64],
    world: NDArray[np.float64],
    seen: NDArray[np.float64],
) -> None:
    for first in range(0, table.shape[1], _WIDTH):
        _store_observables(seen, first, observe(effects, world, first, load_state(table, first, zeros(table, _WIDTH))))
    for i in range(table.shape[1]):
        if abs(table[ARM, i]) > arm_limit:
            table[ENDED, i] = STOPPED


@kernel
def _tap(plant: Plant, table: NDArray[np.float64], rate: float) -> None:
    one = zeros(table, 1)
    for i in range(table.shape[1]):
        store_state(table, i, tap(plant, load_state(table, i, one), fill(one, rate)))
