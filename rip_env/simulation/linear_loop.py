"""The control loop at upright as a linear system: the delay, the rig, the rate filter and a controller's gains."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.linear import held
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

Array = NDArray[np.float64]


class Gains(NamedTuple):
    """Controllers as m[k+1] = A m + B x and u = C m + D x, with m their memory and x = (θ, α, θ̇, α̇) as measured."""

    system: Array  # (controllers, memory + 1, memory + 4): [[A, B], [C, D]]
    rate_filter: float  # the weight, at the rig's period, with which the rates are estimated

    @classmethod
    def without_unread(cls, system: Array, rate_filter: float) -> Self:
        """Memory that never reaches the command is no part of the loop."""
        memory = system.shape[1] - 1
        links = np.count_nonzero(system, axis=0) > 0
        read = links[-1, :memory]
        while (more := read | links[:memory, :memory][read].any(axis=0)).sum() > read.sum():
            read = more
        return cls(system[:, np.append(read, True)][..., np.append(read, [True] * 4)], rate_filter)


class Sensed(NamedTuple):
    """From the drive's input to what a controller reads: s[k+1] = A s + B u and x = C s."""

    A: Array
    B: Array
    C: Array

    @classmethod
    def of(cls, rig: Rig, rate_filter: float, added_delay: float = 0.0) -> Self:
        """The state is the rig's, the two filters', and the commands that are on their way, the newest first."""
        period, periods = rig.period, round((rig.delay + added_delay) / rig.period, 9)
        whole, queued = math.floor(periods), math.ceil(periods)
        early_A, early_B = held(rig, (periods - whole) * period)  # while the older command still acts
        late_A, late_B = held(rig, (1 - periods + whole) * period)
        size = 6 + queued
        commands = np.eye(size + 1)[[size, *range(6, size)]]  # by age, as rows over the state and u
        C = np.zeros((4, size))
        C[:2, :2] = np.eye(2)
        C[2:, :2] = rate_filter / period * np.eye(2)  # rate = w/T · angle + the filter's state
        C[2:, 4:6] = np.eye(2)
        system = np.zeros((size, size + 1))
        system[:4, :4] = late_A @ early_A
        system[:4] += np.outer(late_B, commands[whole]) + np.outer(late_A @ early_B, commands[queued])
        system[4:6, :size] = (1 - rate_filter) * C[2:] - rate_filter / period * C[:2]
        system[6:] = commands[:queued]
        return cls(system[:, :size], system[:, size], C)


class Loop(NamedTuple):
    """Broken at the drive's input, for negative feedback: s[k+1] = A s + B u and y = C s, and it closes with u = −y."""

    A: Array  # (controllers, states, states)
    B: Array  # (states,)
    C: Array  # (controllers, states)

    @classmethod
    def of(cls, sensed: Sensed, system: Array) -> Self:
        own, memory = len(sensed.A), system.shape[1] - 1
        rows = np.concatenate([system[..., memory:] @ sensed.C, system[..., :memory]], axis=2)
        A = np.zeros((len(system), own + memory, own + memory))
        A[:, :own, :own] = sensed.A
        A[:, own:] = rows[:, :memory]
        return cls(A, np.concatenate([sensed.B, np.zeros(memory)]), -rows[:, memory])

    def closed(self, gain: float | Array = 1.0) -> Array:
        return self.A - np.reshape(gain, (-1, 1, 1)) * self.B[:, None] * self.C[:, None]

    def response(self, z: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """The first controller's L(z) = C (z − A)⁻¹ B."""
        shifted = z[:, None, None] * np.eye(len(self.B)) - self.A[0]
        return np.linalg.solve(shifted, self.B[:, None])[..., 0] @ self.C[0]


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
