"""A search's quick test of the margins at upright, for many controllers at once."""

import math

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.linear_loop import Gains, Loop, Sensed

_SECONDS = 4.0  # at least, over which a loop's growth is measured


class Fragility:
    """How fast a loop diverges with its gain times `factor`, with its gain over it, and with `periods` more delay."""

    def __init__(self, rig: Rig, factor: float, periods: float) -> None:
        self._rig, self._factors = rig, (factor, 1 / factor)
        self._added_delay = periods * rig.period
        self._squarings = math.ceil(math.log2(_SECONDS / rig.period))
        plant = Plant.of(rig)
        self._span = 2**self._squarings * rig.period * math.sqrt(plant.G / plant.B)
        self._sensed: dict[float, list[Sensed]] = {}  # by rate filter

    def __call__(self, gains: Gains) -> NDArray[np.float64]:
        """(controllers, 3) growth rates, in units of the pendulum's own √(G/B), which are 0 where it is stable."""
        if (weight := gains.rate_filter) not in self._sensed:
            self._sensed[weight] = [Sensed.of(self._rig, weight, delay) for delay in (0.0, self._added_delay)]
        nominal, late = (Loop.of(sensed, gains.system) for sensed in self._sensed[weight])
        closed = *(nominal.closed(factor) for factor in self._factors), late.closed()
        return np.column_stack([self._growth(matrices) for matrices in closed])

    def _growth(self, matrices: NDArray[np.float64]) -> NDArray[np.float64]:
        """The largest pole is about (‖A²ⁿ‖ / ‖Aⁿ‖)^(1/n). Eigenvalues would take ten times as long."""
        with np.errstate(all="ignore"):
            for _ in range(self._squarings):
                matrices = matrices @ matrices
            size = np.abs(matrices).max(axis=(1, 2), keepdims=True)
            ratio = np.abs((matrices / size) @ matrices).max(axis=(1, 2))
            rates = np.log(ratio) / self._span
        return np.where(size.ravel() == 0, 0.0, np.nan_to_num(rates, nan=np.inf, posinf=np.inf).clip(0))
