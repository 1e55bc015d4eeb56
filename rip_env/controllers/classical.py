"""The classical control law: energy pumping (Åström and Furuta, 2000) that hands over to a linear gain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.symbolic import Memory, Real, Truth, beyond, clip, dot, is_not, named, where, wrap
from rip_env.controllers.traced import cancel_dead_zone, once_caught, past_commands, remember_command
from rip_env.physics.dynamics import State, command_for
from rip_env.physics.plant import Plant
from rip_env.simulation.episodes import Rule
from rip_env.simulation.linear_loop import ControlLaw
from rip_env.simulation.rates import weight_at
from rip_env.simulation.task import energy_error, from_target

_KICK = 0.2  # tips the pumping one way, or it would never leave exactly hanging at rest


class ClassicalSettings(NamedTuple):
    """But for the four gains K they have no units, so one guess suits any rig. Times are in units of √(B/G)."""

    arm_gain: Real = 0.0
    pendulum_gain: Real = 0.0
    arm_rate_gain: Real = 0.0
    pendulum_rate_gain: Real = 0.0
    catch_angle: Real = 0.0  # it balances within this angle and the next energy
    catch_energy: Real = 0.0
    arm_clip: Real = 0.0  # a far-off arm must not use up the drive that the catch needs
    pump: Real = 0.0  # the pivot's acceleration in g, for each unit of energy that is lacking
    pump_limit: Real = 0.0
    sharpness: Real = 0.0  # of the pumping's change of direction
    surplus: Real = 0.0  # the energy that it aims at, above upright's
    centring: Real = 0.0  # the pull on the arm while it pumps, and its damping
    arm_damping: Real = 0.0
    # The rest are 0 for an ideal rig.
    integral: Real = 0.0  # the weight of ∫θ dt beside θ, and the rate at which that sum leaks
    leak: Real = 0.0
    look_ahead: Real = 0.0  # across the delay, while it pumps
    boost: Real = 0.0  # the dead zone's inverse, as a share of the limit, and its slope at 0
    boost_slope: Real = 0.0
    command_1_gain: Real = 0.0  # on the commands that are still on their way
    command_2_gain: Real = 0.0
    command_3_gain: Real = 0.0


COLUMN = ClassicalSettings(*range(len(ClassicalSettings._fields)))  # each one's place among the parameters


class Balancer(NamedTuple):
    """Another controller, which takes the regulator's place."""

    rule: Rule
    on_ideal_drive: Rule
    parameters: tuple[float, ...]

    @classmethod
    def of(cls, law: ControlLaw) -> Self:
        law = law.on_given_rates()
        return cls(law.rule, law.for_ideal_drive().rule, tuple(law.parameters[0].tolist()))

    def step(self, memory: Memory, x: State, is_caught: Truth) -> Real:
        """It starts afresh at each catch."""
        own = Memory(lambda name: memory[f"balance_{name}"])
        command = self.rule.step(self.parameters, own, x, 0.0)
        for name, value in own.written().items():
            memory[f"balance_{name}"] = where(is_caught, value, 0)
        return command


@dataclass(frozen=True)
class ClassicalRule:
    model: Plant  # that it was designed for
    swings_up: bool
    cancels_dead_zone: bool
    balancer: Balancer | None = None

    def step(self, parameters: Sequence[Real], memory: Memory, seen: State, target: Real) -> Real:
        settings, limit = ClassicalSettings(*parameters), self.model.command_limit
        target = once_caught(memory, self.model.period, seen, target)
        x = from_target(target, seen)._replace(alpha=wrap(seen.alpha))
        named("arm_error", x.theta)
        if self.balancer:  # which does its own about a dead zone
            is_caught = self._is_caught(settings, x)
            swing = self._boosted(settings, clip(self._pump(settings, x), limit))
            return where(is_caught, self.balancer.step(memory, x, is_caught), swing)
        command = self._swing_up(settings, memory, x) if self.swings_up else _regulate(settings, x, ())
        command = named("u", clip(command, limit))
        remember_command(memory, command)
        return self._boosted(settings, command)

    def _boosted(self, settings: ClassicalSettings, command: Real) -> Real:
        limit = self.model.command_limit
        if self.cancels_dead_zone:
            return cancel_dead_zone(command, settings.boost_slope, settings.boost * limit, limit)
        return command

    def _is_caught(self, settings: ClassicalSettings, x: State) -> Truth:
        energy = named("energy", energy_error(self.model.kinetic, x))
        is_caught = is_not(beyond(x.alpha, settings.catch_angle) | beyond(energy, settings.catch_energy))
        return named("is_caught", is_caught)

    def _swing_up(self, settings: ClassicalSettings, memory: Memory, x: State) -> Real:
        is_caught = self._is_caught(settings, x)
        arm = named("near_arm", clip(x.theta, settings.arm_clip))
        step = self._omega * self.model.period
        integral = dot([(1 - step * settings.leak, memory.integral), (step, arm)])
        memory.integral = where(is_caught, named("summed", integral, is_shown=False), 0.0)
        shifted = x._replace(theta=arm + settings.integral * memory.integral)
        return where(is_caught, _regulate(settings, shifted, past_commands(memory)), self._pump(settings, x))

    @property
    def _omega(self) -> float:
        return math.sqrt(self.model.G / self.model.B)

    def _pump(self, settings: ClassicalSettings, x: State) -> Real:
        model, omega = self.model, self._omega
        angle = named("angle_ahead", x.alpha + settings.look_ahead * (1 / omega) * x.alpha_dot)
        rate = named("rate_ahead", x.alpha_dot + settings.look_ahead * omega * x.sin)
        x = State.of(x.theta, angle, x.theta_dot, rate)
        # dE/dt = C α̇ cos α · θ̈, so accelerating the arm along α̇ cos α adds energy.
        direction = named("direction", clip(settings.sharpness * (1 / omega) * x.alpha_dot * x.cos + _KICK, 1.0))
        lack = named("lack", settings.surplus - energy_error(model.kinetic, x))
        pump = named("pump", clip(settings.pump * lack, settings.pump_limit) * direction)
        terms = (
            (model.G / model.C, pump),
            (-settings.centring * omega**2, x.theta),
            (-settings.arm_damping * omega, x.theta_dot),
        )
        return named("swing", command_for(model, x, named("acceleration", dot(terms))))


def _regulate(settings: ClassicalSettings, x: State, past: Sequence[Real]) -> Real:
    """u = −K x."""
    gains = *settings[:4], settings.command_1_gain, settings.command_2_gain, settings.command_3_gain
    return named("balance", dot((-gain, value) for gain, value in zip(gains, (*x[:4], *past), strict=False)))


@dataclass(frozen=True)
class ClassicalLaw(ControlLaw):
    model: Plant
    swings_up: bool
    settings: NDArray[np.float64]  # (controllers, fields)
    balancer: Balancer | None = None

    @property
    def rule(self) -> ClassicalRule:
        return ClassicalRule(self.model, self.swings_up, self.cancels_dead_zone, self.balancer)

    @property
    def parameters(self) -> NDArray[np.float64]:
        return self.settings

    @property
    def cancels_dead_zone(self) -> bool:
        return bool(self.settings[:, COLUMN.boost].any())

    @property
    def rate_filter(self) -> float:
        return weight_at(self.model.period)

    def for_ideal_drive(self) -> Self:
        balancer = self.balancer and self.balancer._replace(rule=self.balancer.on_ideal_drive)
        return replace(self, settings=self.settings * (np.arange(len(COLUMN)) != COLUMN.boost), balancer=balancer)
