"""Pendulums stepped from Python, one step a call. The environments and `simulate` stand on this."""

import numpy as np
from numpy.typing import NDArray

from neuro.jit import kernel
from neuro.lanes import load, store, zeros
from rip_env.dynamics import load_state, step, store_state, wrap
from rip_env.plant import DT, Plant
from rip_env.rig import Rig
from rip_env.task import LIMIT, in_band, shaped_error, step_cost

_WIDTH = 16
# Rows of `Simulator.table`.
ARM, PENDULUM, ARM_RATE, PENDULUM_RATE, SIN, COS, WRAPPED, COST, SHAPED_ERROR, IN_BAND, DIVERGED, VOLTS = range(12)
_WORST_COST = DT * LIMIT  # more than any state within the limit costs


class Simulator:
    """`table` has a column for each pendulum: its state, what follows from it, and the volts for its next step.

    A pendulum that diverges is left hanging at rest, with DIVERGED set and the worst cost for that step.
    """

    def __init__(self, rig: Rig, count: int = 1) -> None:
        self._plant = Plant.of(rig)
        self._padded = np.zeros((VOLTS + 1, -(-count // _WIDTH) * _WIDTH))
        self._count = count

    @property
    def table(self) -> NDArray[np.float64]:
        return self._padded[:, : self._count]

    def refresh(self) -> None:
        """Fill in the derived rows, after a state has been set."""
        _advance(self._plant, self._padded, False)

    def step(self) -> None:
        _advance(self._plant, self._padded, True)


@kernel
def _advance(plant: Plant, table: NDArray[np.float64], moving: bool) -> None:
    like = zeros(table, _WIDTH)
    for first in range(0, table.shape[1], _WIDTH):
        x = load_state(table, first, like)
        if moving:
            x = step(plant, x, load(table, VOLTS, first, like))
        store_state(table, first, x)
        store(table, SIN, first, x.sin)
        store(table, COS, first, x.cos)
        store(table, WRAPPED, first, wrap(x.alpha))
        store(table, COST, first, step_cost(x))
        store(table, SHAPED_ERROR, first, shaped_error(plant, x))
        store(table, IN_BAND, first, in_band(x))
        store(table, DIVERGED, first, like)
        for i in range(first, first + _WIDTH):
            if not abs(table[0, i]) + abs(table[1, i]) + abs(table[2, i]) + abs(table[3, i]) < LIMIT:
                for row in range(VOLTS):
                    table[row, i] = 0.0
                table[PENDULUM, i], table[WRAPPED, i], table[COS, i] = np.pi, -np.pi, -1.0
                table[COST, i], table[SHAPED_ERROR, i], table[DIVERGED, i] = _WORST_COST, 1.5, 1.0
