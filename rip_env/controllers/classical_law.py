"""The classical control law, compiled: energy pumping (Åström and Furuta, 2000) that hands over to a linear gain."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, aligned, exceeds, load, minimum, store, zeros
from rip_env.physics.dynamics import State, command_for, load_state, wrap
from rip_env.physics.plant import Plant
from rip_env.simulation.episodes import BLOCK, Job, episode_loop
from rip_env.task.costs import energy_error

# A law is 13 numbers: the four gains K, then these. They have no units, so one guess suits any rig.
CATCH_ANGLE, CATCH_ENERGY, ARM_CLIP, PUMP, PUMP_LIMIT, SHARPNESS, SURPLUS, CENTRING, ARM_DAMPING = range(4, 13)
_KICK = 0.2  # tips the pumping one way, or it would never leave exactly hanging at rest


class ClassicalLaw(NamedTuple):
    """LQR is the case in which the catch is always on."""

    model: Plant  # that the laws were designed for
    settings: NDArray[np.float64]  # (13, controllers)

    @property
    def unusable(self) -> NDArray[np.bool_]:
        return np.zeros(self.settings.shape[1], bool)

    def astype(self, dtype: DTypeLike) -> Self:
        return self._replace(settings=self.settings.astype(dtype, order="C"))

    def run(self, job: Job) -> None:
        _run(self, job)


@inline
def _act(law: ClassicalLaw, settings: NDArray[Any], x: State) -> Lanes:
    def setting(row: int) -> Lanes:
        return load(settings, row, 0, x.theta)

    model = law.model
    alpha, energy, omega = wrap(x.alpha), energy_error(model, x), math.sqrt(model.G / model.B)
    # A far-off arm must not use up the drive that the catch needs.
    balance = -(setting(0) * clip(x.theta, setting(ARM_CLIP)) + setting(1) * alpha)
    balance -= setting(2) * x.theta_dot + setting(3) * x.alpha_dot
    # dE/dt = C α̇ cos α · θ̈, so accelerating the arm along α̇ cos α adds energy.
    direction = clip(setting(SHARPNESS) * x.alpha_dot * x.cos * (1 / omega) + _KICK, 1.0)
    pump = clip(setting(PUMP) * (setting(SURPLUS) - energy), setting(PUMP_LIMIT)) * direction * (model.G / model.C)
    wanted = pump - setting(CENTRING) * omega**2 * x.theta - setting(ARM_DAMPING) * omega * x.theta_dot
    swing = command_for(model, x, wanted)
    caught = minimum(exceeds(setting(CATCH_ANGLE), abs(alpha)), exceeds(setting(CATCH_ENERGY), abs(energy)))
    return clip(caught * balance + (1.0 - caught) * swing, model.command_limit)


@kernel
def act(law: ClassicalLaw, states: NDArray[np.float64], commands: NDArray[np.float64]) -> None:
    """The first controller's command for each column of `states`."""
    for i in range(states.shape[1]):
        store(commands, 0, i, _act(law, law.settings, load_state(states, i, zeros(states, 1))))


@helper
def _allocate(law: ClassicalLaw, count: int, dtype: DTypeLike) -> NDArray[Any]:
    return aligned(len(law.settings), BLOCK, dtype)


@inline
def _begin(law: ClassicalLaw, members: NDArray[np.int64], settings: NDArray[Any], zero: Lanes) -> None:
    for row in range(len(settings)):
        for lane in range(BLOCK):
            settings[row, lane] = law.settings[row, members[lane * len(members) // BLOCK]]


_loop = episode_loop(_allocate, _begin, _act)


@kernel
def _run(law: ClassicalLaw, job: Job) -> None:
    _loop(law, job)
