"""Pendulums stepped from Python, one step a call. The environments and `simulate` stand on this."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.compiled.jit import inline, kernel
from neuro.compiled.lanes import fill, load, store, zeros
from rip_env.physics.dynamics import State, load_state, store_state, tap, wrap
from rip_env.physics.plant import DT, Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.simulation.world import Effects, move, observe
from rip_env.task.scenarios import LIMIT, in_band, shaped_error, start_state, step_cost, stray

_WIDTH = 16
# Rows of `Simulator.table`. `Simulator.seen` has the first seven.
ARM, PENDULUM, ARM_RATE, PENDULUM_RATE, SIN, COS, WRAPPED, COST, SHAPED_ERROR, IN_BAND, STRAY, ENDED, VOLTS = range(13)
DIVERGED, STOPPED = 1, 2  # what ENDED may hold, besides 0
_WORST_COST = DT * LIMIT  # more than any state within the limit costs


class Simulator:
    """`table` has a column for each pendulum: its state, what follows from it, and the volts for its next step.

    `seen` is what its sensors report. One that diverges is left hanging at rest, with the worst cost for that step.
    """

    def __init__(self, rig: Rig, count: int = 1, realism: Realism | None = None) -> None:
        self._rig, self._realism, self._count = rig, realism, count
        self._plant = realism.plant(rig) if realism else Plant.of(rig)
        self._padded = self._seen = np.zeros((VOLTS + 1, -(-count // _WIDTH) * _WIDTH))
        if realism:
            self._effects, self._seen = realism.effects, np.zeros((WRAPPED + 1, self._padded.shape[1]))
            self._world = realism.draw(rig, np.random.default_rng(0), self._padded.shape[1])

    @property
    def table(self) -> NDArray[np.float64]:
        return self._padded[:, : self._count]

    @property
    def seen(self) -> NDArray[np.float64]:
        return self._seen[:, : self._count]

    def begin(self, index: int, start: str | ArrayLike, rng: np.random.Generator) -> None:
        """Give one pendulum a new episode. `refresh` must follow."""
        state = start_state(start, rng)
        if self._realism:
            self._world[:, index] = self._realism.draw(self._rig, rng, 1)[:, 0]
            state = self._realism.inside_stops(state) if isinstance(start, str) else state
        self._padded[:4, index], self._padded[VOLTS, index] = state, 0

    def refresh(self) -> None:
        """Fill in the derived rows, after a state has been set."""
        self._advance(False)

    def step(self) -> None:
        self._advance(True)

    def tap(self, rate: float) -> None:
        """Change every pendulum's rate by an impulse."""
        _tap(self._plant, self._padded, rate)
        if self._realism:
            _sense(self._effects, self._realism.reach, self._padded, self._world, self._seen)

    def _advance(self, moving: bool) -> None:
        if self._realism:
            _advance(self._plant, self._effects, self._padded, self._world, moving)
            _sense(self._effects, self._realism.reach, self._padded, self._world, self._seen)
        else:
            _advance(self._plant, None, self._padded, self._padded, moving)


@inline
def _store_observables(table: NDArray[np.float64], first: int, x: State) -> None:
    store_state(table, first, x)
    store(table, SIN, first, x.sin)
    store(table, COS, first, x.cos)
    store(table, WRAPPED, first, wrap(x.alpha))


@kernel
def _advance(
    plant: Plant, effects: Effects | None, table: NDArray[np.float64], world: NDArray[np.float64], moving: bool
) -> None:
    like = zeros(table, _WIDTH)
    for first in range(0, table.shape[1], _WIDTH):
        x = load_state(table, first, like)
        if moving:
            x = move(plant, effects, world, first, x, load(table, VOLTS, first, like))
        _store_observables(table, first, x)
        store(table, COST, first, step_cost(x))
        store(table, SHAPED_ERROR, first, shaped_error(plant, x))
        store(table, IN_BAND, first, in_band(x))
        store(table, STRAY, first, stray(x))
        store(table, ENDED, first, like)
        for i in range(first, first + _WIDTH):
            if not abs(table[0, i]) + abs(table[1, i]) + abs(table[2, i]) + abs(table[3, i]) < LIMIT:
                for row in range(VOLTS):
                    table[row, i] = 0.0
                table[PENDULUM, i], table[WRAPPED, i], table[COS, i] = np.pi, -np.pi, -1.0
                table[COST, i], table[SHAPED_ERROR, i], table[ENDED, i] = _WORST_COST, 1.5, DIVERGED


@kernel
def _sense(
    effects: Effects, reach: float, table: NDArray[np.float64], world: NDArray[np.float64], seen: NDArray[np.float64]
) -> None:
    for first in range(0, table.shape[1], _WIDTH):
        _store_observables(seen, first, observe(effects, world, first, load_state(table, first, zeros(table, _WIDTH))))
    for i in range(table.shape[1]):
        if abs(table[ARM, i]) > reach:
            table[ENDED, i] = STOPPED


@kernel
def _tap(plant: Plant, table: NDArray[np.float64], rate: float) -> None:
    one = zeros(table, 1)
    for i in range(table.shape[1]):
        store_state(table, i, tap(plant, load_state(table, i, one), fill(one, rate)))
