"""The control loop at upright as a linear system: the delay, the rig, the rate filter and a controller's gains."""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.network.activations import VALUE_LIMIT
from neuro.symbolic import Memory, Tape
from neuro.symbolic.derivative import Derivative, slopes
from neuro.symbolic.symbols import Symbol
from rip_env.physics.dynamics import State
from rip_env.physics.linear import held
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.episodes import Law, Rule
from rip_env.simulation.rates import estimate_rate

Array = NDArray[np.float64]
COMMANDS = ("command_1", "command_2", "command_3")  # the fields of a law's memory that hold its past commands
BALANCED = "balanced"  # the field that rises to 1 as adaptation fades out
_STATE = State._fields[:4]
_TOLERANCE = 1e-10  # of a memory at rest
_NEWTON_STEPS = 30
_SECONDS = 4.0  # at least, over which a loop's growth is measured


class Gains(NamedTuple):
    """Controllers as m[k+1] = A m + B x and u = C m + D x, with m their memory and x = (θ, α, θ̇, α̇) as measured."""

    system: Array  # (controllers, memory + 1, memory + 4): [[A, B], [C, D]]
    rate_filter: float  # the weight, at the rig's period, with which the rates are estimated

    @classmethod
    def without_unread(cls, system: Array, rate_filter: float) -> Self:
        """Memory that never reaches the command is no part of the loop."""
        read = _read_by_the_command(system)
        return cls(system[:, np.append(read, True)][..., np.append(read, [True] * 4)], rate_filter)


def _read_by_the_command(system: Array) -> NDArray[np.bool_]:
    """For each field of the memory."""
    memory = system.shape[1] - 1
    links = np.count_nonzero(system, axis=0) > 0
    read = links[-1, :memory]
    while (more := read | links[:memory, :memory][read].any(axis=0)).sum() > read.sum():
        read = more
    return read


class ControlLaw(Law):
    """A law that is given a state, and so has gains on it."""

    @property
    def cancels_dead_zone(self) -> bool:
        raise NotImplementedError

    @property
    def rate_filter(self) -> float:
        """The weight with which a real rig's rates are estimated."""
        raise NotImplementedError

    @property
    def has_slow_memory(self) -> bool:
        """Whether it would remember a spike for long."""
        return False

    @property
    def learned_fields(self) -> list[str]:
        """Those of its memory that keep what it has learned on the way up, and stand still in balance."""
        return []

    @property
    def adapts(self) -> bool:
        return bool(self.learned_fields)

    def on_given_rates(self) -> Self:
        """Without an estimate of its own."""
        return self

    def gains(self, learned: Mapping[str, Array] = {}) -> Gains:
        """`learned` has each controller's value of each of the `learned_fields`."""
        return Upright(self, learned).rest().gains


class Rest(NamedTuple):
    gains: Gains
    command: Array  # (controllers,)
    is_found: bool
    corners: set[Symbol]  # the signals that rest on one


class Upright:
    """A law's derivative with the pendulum upright. A dead zone's inverse is left out, as the dead zone is."""

    def __init__(self, law: ControlLaw, learned: Mapping[str, Array] = {}) -> None:
        parameters = law.parameters
        self._rate_filter = law.rate_filter
        self._derivative, self._fields = _derivative(law.on_given_rates().for_ideal_drive().rule, parameters.shape[1])
        self._parameters = {str(number): column for number, column in enumerate(parameters.T)}
        self._memory = np.zeros((len(parameters), len(self._fields)))  # each rest is sought from the last
        held = {**learned, BALANCED: np.ones(len(parameters))}
        self._is_command = np.isin(self._fields, COMMANDS)
        self._held = [place for place, name in enumerate(self._fields) if name in held]
        for place in self._held:
            self._memory[:, place] = held[self._fields[place]]
        self._free = np.setdiff1d(np.flatnonzero(~self._is_command), self._held).astype(int)

    def rest(self, arm: float = 0.0, command: float = 0.0, settling: int = 0, with_corners: bool = False) -> Rest:
        """With the arm and the past commands steady at these values.

        The other memory first takes `settling` steps, so that Newton's method finds the rest that a run comes to.
        """
        memory, free = self._memory, self._free
        memory[:, self._is_command] = command
        state = dict.fromkeys(_STATE, 0.0) | {"theta": np.full(len(memory), arm)}
        for step in range(settling + _NEWTON_STEPS):
            corners = set[Symbol]() if with_corners else None
            point = self._parameters | state | dict(zip(self._fields, memory.T, strict=True))
            values, system = self._derivative.at(point, corners)
            change = values[:, free] - memory[:, free]
            if not (np.abs(change) >= _TOLERANCE).any():
                break
            if step >= settling:  # a memory that only adds up would make the matrix singular
                jacobian = (1 + 1e-12) * np.eye(len(free)) - system[:, free[:, None], free]
                change[:] = np.linalg.solve(jacobian, change[..., None])[..., 0]
            memory[:, free] = (memory[:, free] + change).clip(-VALUE_LIMIT, VALUE_LIMIT)
        system[..., self._held] = 0  # they are constants of the loop
        # A controller's clock never rests, and need not.
        is_found = not (np.abs(change) >= _TOLERANCE)[:, _read_by_the_command(system)[free]].any()
        return Rest(Gains.without_unread(system, self._rate_filter), values[:, -1], is_found, corners or set())


@functools.lru_cache(64)
def _derivative(rule: Rule, n_parameters: int) -> tuple[Derivative, list[str]]:
    """Of the next memory and the command, on the memory and the state. Also gives the memory's fields."""
    tape = Tape()
    memory, parameters = Memory(tape.memory), [tape.input(str(number)) for number in range(n_parameters)]
    command = rule.step(parameters, memory, State.of(*map(tape.input, _STATE)), 0.0)
    updates = memory.updates([command])
    return Derivative([*updates.values(), command], [*updates, *_STATE]), list(updates)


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
        ((gain, kept),) = slopes(lambda change, last: [estimate_rate(rate_filter, period, change, last)], [0.0, 0.0])
        C[2:, :2] = gain * np.eye(2)  # rate = gain · angle + the filter's state
        C[2:, 4:6] = np.eye(2)
        system = np.zeros((size, size + 1))
        system[:4, :4] = late_A @ early_A
        system[:4] += np.outer(late_B, commands[whole]) + np.outer(late_A @ early_B, commands[queued])
        system[4:6, :size] = kept * C[2:] - gain * C[:2]
        system[6:] = commands[:queued]
        return cls(system[:, :size], system[:, size], C)


class OpenLoop(NamedTuple):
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


class GrowthRates:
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
        nominal, late = (OpenLoop.of(sensed, gains.system) for sensed in self._sensed[weight])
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
