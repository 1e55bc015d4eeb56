"""The classical control law, compiled: energy pumping (Åström and Furuta, 2000) that hands over to a linear gain."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, aligned, exceeds, load, minimum, store, zeros
from rip_env.physics.dynamics import State, command_for, load_state, make_state, wrap
from rip_env.physics.plant import Plant
from rip_env.simulation.episodes import BLOCK, Job, episode_loop
from rip_env.simulation.linear_loop import Gains
from rip_env.simulation.rates import weight_at
from rip_env.simulation.task import energy_error, from_target

# A law is the four gains K, then these settings. They have no units, so one guess suits any rig.
CATCH_ANGLE, CATCH_ENERGY, ARM_CLIP, PUMP, PUMP_LIMIT, SHARPNESS, SURPLUS, CENTRING, ARM_DAMPING = range(4, 13)
# These are 0 for an ideal rig: the integrator, the look ahead, the dead zone's inverse and three past commands' gains.
INTEGRAL, LEAK, LOOK_AHEAD, BOOST, BOOST_SLOPE, PAST = range(13, 19)
SETTINGS = PAST + 3
_SUM, _SENT, ROWS = SETTINGS, SETTINGS + 1, SETTINGS + 4  # its memory follows them: ∫θ dt and the last three commands
KICK = 0.2  # tips the pumping one way, or it would never leave exactly hanging at rest


class ClassicalLaw(NamedTuple):
    """LQR is the case in which the catch is always on."""

    model: Plant  # that the laws were designed for
    settings: NDArray[np.float64]  # (SETTINGS, controllers)

    @property
    def unusable(self) -> NDArray[np.bool_]:
        return np.zeros(self.settings.shape[1], bool)

    def astype(self, dtype: DTypeLike) -> Self:
        return self._replace(settings=self.settings.astype(dtype, order="C"))

    @property
    def cancels_dead_zone(self) -> bool:
        return bool(self.settings[BOOST].any())

    @property
    def rate_filter(self) -> float:
        return weight_at(self.model.period)

    def for_ideal_drive(self) -> Self:
        return self._replace(settings=self.settings * (np.arange(SETTINGS) != BOOST)[:, None])

    def gains(self) -> Gains:
        settings, step = self.settings, math.sqrt(self.model.G / self.model.B) * self.model.period
        system = np.zeros((settings.shape[1], 5, 8))  # the memory: ∫θ dt, then three commands
        system[:, 0, 0] = 1 - step * settings[LEAK]
        system[:, 0, 4] = step
        system[:, 4] = -(settings[0] * settings[INTEGRAL])[:, None] * system[:, 0]
        system[:, 4, 1:4] -= settings[PAST:].T
        system[:, 4, 4:] -= settings[:4].T
        system[:, 1] = system[:, 4]
        system[:, [2, 3], [1, 2]] = 1.0
        return Gains.without_unread(system, self.rate_filter)

    def run(self, job: Job) -> None:
        _run(self, job)


@inline
def _act(law: ClassicalLaw, table: NDArray[Any], seen: State, target: float) -> Lanes:
    def row(number: int) -> Lanes:
        return load(table, number, 0, seen.theta)

    model, x = law.model, from_target(target, seen)
    alpha, omega = wrap(x.alpha), math.sqrt(model.G / model.B)
    caught = minimum(exceeds(row(CATCH_ANGLE), abs(alpha)), exceeds(row(CATCH_ENERGY), abs(energy_error(model, x))))
    arm = clip(x.theta, row(ARM_CLIP))  # a far-off arm must not use up the drive that the catch needs
    store(table, _SUM, 0, caught * (row(_SUM) + (omega * model.period) * (arm - row(LEAK) * row(_SUM))))
    balance = -(row(0) * (arm + row(INTEGRAL) * row(_SUM)) + row(1) * alpha)
    balance -= row(2) * x.theta_dot + row(3) * x.alpha_dot
    for age in range(3):  # the commands that are still on their way
        balance -= row(PAST + age) * row(_SENT + age)
    ahead = row(LOOK_AHEAD) * (1 / omega)
    x = make_state(x.theta, x.alpha + ahead * x.alpha_dot, x.theta_dot, x.alpha_dot + ahead * omega**2 * x.sin)
    # dE/dt = C α̇ cos α · θ̈, so accelerating the arm along α̇ cos α adds energy.
    direction = clip(row(SHARPNESS) * x.alpha_dot * x.cos * (1 / omega) + KICK, 1.0)
    pump = clip(row(PUMP) * (row(SURPLUS) - energy_error(model, x)), row(PUMP_LIMIT)) * direction * (model.G / model.C)
    wanted = pump - row(CENTRING) * omega**2 * x.theta - row(ARM_DAMPING) * omega * x.theta_dot
    command = clip(caught * balance + (1.0 - caught) * command_for(model, x, wanted), model.command_limit)
    for age in range(2, 0, -1):
        store(table, _SENT + age, 0, row(_SENT + age - 1))
    store(table, _SENT, 0, command)
    return clip(command + clip(row(BOOST_SLOPE) * command, row(BOOST) * model.command_limit), model.command_limit)


@kernel
def act(law: ClassicalLaw, states: NDArray[Any], target: float, tables: NDArray[Any], commands: NDArray[Any]) -> None:
    """The command for each column of `states`. `tables` (columns, ROWS, 1) has each one's settings and memory."""
    for i in range(states.shape[1]):
        store(commands, 0, i, _act(law, tables[i], load_state(states, i, zeros(states, 1)), target))


@helper
def _allocate(law: ClassicalLaw, count: int, dtype: DTypeLike) -> NDArray[Any]:
    return aligned(ROWS, BLOCK, dtype)


@inline
def _begin(law: ClassicalLaw, members: NDArray[np.int64], settings: NDArray[Any], zero: Lanes) -> None:
    for row in range(len(settings)):
        for lane in range(BLOCK):
            settings[row, lane] = law.settings[row, members[lane * len(members) // BLOCK]] if row < SETTINGS else 0.0


_loop = episode_loop(_allocate, _begin, _act)


@kernel
def _run(law: ClassicalLaw, job: Job) -> None:
    _loop(law, job)
