"""A controller as it is exported and flashed: it reads the two angles, passes over bad readings, and has its guard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuro.symbolic import Memory, Real, beyond, equal, is_not, named, where, wrap
from rip_env.controllers.counting import MOST_COUNTED, are_angles, counted, per_period
from rip_env.controllers.guard import guard_step
from rip_env.controllers.limits import Limits
from rip_env.controllers.traced import TracedController
from rip_env.physics.dynamics import State
from rip_env.physics.rig import Rig
from rip_env.physics.unknown import forgotten
from rip_env.simulation.episodes import Law, Rule
from rip_env.simulation.linear_loop import ControlLaw
from rip_env.simulation.rates import estimate_rates

_SPIKE_RATE, _LEAST_SPIKE = 60.0, 0.6  # rad/s that a joint cannot reach in one period from under a third of that; rad
_CALM = 10  # readings


def as_known_to(subject: TracedController | Rig | None, rig: Rig) -> Rig:
    """What the guard and the self-test go by. Under a controller for any rig, they know no more than it does."""
    return forgotten(rig) if isinstance(subject, TracedController) and subject.suits_any_rig else rig


def limits_for(controller: TracedController, rig: Rig) -> Limits:
    """Give those of its guard on a rig, for the trials and the exports alike."""
    return Limits.of(
        as_known_to(controller, rig), controller.law.rate_filter, controller.swings_up, controller.max_command
    )


@dataclass(frozen=True)
class FlashedRule:
    rule: Rule  # on given rates
    rate_filter: float
    period: float
    spike: float  # rad; 0 for a controller that would soon forget one
    limits: Limits | None

    def step(self, parameters: Sequence[Real], memory: Memory, seen: State, target: Real) -> Real:
        command = self.unguarded(parameters, memory, seen.theta, seen.alpha, target)
        if self.limits is None:
            return command
        command = guard_step(self.limits, memory.part("guard"), seen.theta, seen.alpha, command)
        memory.fault = memory.part("guard").fault
        return command

    def unguarded(self, parameters: Sequence[Real], memory: Memory, arm: Real, pendulum: Real, target: Real) -> Real:
        """It is 0 for a reading that is passed over, and only the time is counted."""
        is_read, arm, pendulum = are_angles(arm, pendulum)
        changes = named("arm_change", arm - memory.arm), named("pendulum_change", wrap(pendulum - memory.pendulum))
        if self.spike:
            was_calm = equal(memory.calm, _CALM) & equal(memory.missed, 0)
            is_spike = was_calm & (beyond(changes[0], self.spike) | beyond(changes[1], self.spike))
            note = "The leaky nodes would remember a lone spike for seconds, so one after calm readings is passed over."
            is_read = named("is_read", is_read & is_not(named("is_spike", is_spike, note)))
        with memory.only_if(is_read):
            if self.spike:
                is_quick = beyond(changes[0], self.spike / 3) | beyond(changes[1], self.spike / 3)
                memory.calm = where(is_quick, 0, counted(memory.calm, _CALM))
            arm_change, pendulum_change = (per_period(change, memory.missed) for change in changes)
            rates = estimate_rates(memory, self.rate_filter, self.period, wrap(arm_change), pendulum_change)
            memory.arm = arm
            memory.pendulum = pendulum
            command = self.rule.step(parameters, memory, State.of(arm, pendulum, *rates), target)
        memory.missed = where(is_read, 0, counted(memory.missed, MOST_COUNTED))
        return where(is_read, command, 0.0)


@dataclass(frozen=True)
class FlashedLaw(Law):
    law: ControlLaw
    period: float
    limits: Limits | None

    @classmethod
    def of(cls, controller: TracedController, rig: Rig | None = None) -> Self:
        """The guard's limits are those of `rig`, by default the controller's own."""
        return cls(controller.law, controller.rig.period, limits_for(controller, rig or controller.rig))

    @property
    def rule(self) -> FlashedRule:
        spike = max(_LEAST_SPIKE, _SPIKE_RATE * self.period) if self.law.has_slow_memory else 0.0
        return FlashedRule(self.law.on_given_rates().rule, self.law.rate_filter, self.period, spike, self.limits)

    @property
    def parameters(self) -> NDArray[np.float64]:
        return self.law.parameters

    @property
    def unusable(self) -> NDArray[np.bool_]:
        return self.law.unusable

    def for_ideal_drive(self) -> Self:
        return replace(self, law=self.law.for_ideal_drive())

    def without_guard(self) -> Self:
        return replace(self, limits=None)
