"""The settings of an environment that may be assigned between episodes."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.config import override
from rip_env.controllers.traced import check_target
from rip_env.physics.rig import Rig, load_rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import Realism, load_realism
from rip_env.simulation.scenarios import RANDOM, check_scenario, check_state

ASSIGNABLE = ("rig", "realism", "scenario", "target", "period")


@dataclasses.dataclass(frozen=True)
class Settings:
    base_rig: Rig
    faults: Realism | str | None  # a name is looked up again for each rig
    scenario: str
    target: float | str | None
    given_period: float | None

    @classmethod
    def of(cls, rig: Any, realism: Any, scenario: Any, target: Any, period: Any) -> Self:
        rig = load_rig(rig)
        if isinstance(target, str) and target.strip().lower() != RANDOM:
            raise InputError(f'the target is {target!r:.60}; give the arm\'s angle in rad, or "random"')
        target = None if target is None else RANDOM if isinstance(target, str) else check_target(target)
        faults = realism if isinstance(realism, str) else load_realism(realism, rig)
        settings = cls(rig, faults, check_scenario(scenario), target, period)
        limit = settings.conditions.arm_limit
        if isinstance(target, float) and abs(target) >= limit:
            raise InputError(f"the target is {target:g}, beyond the end stops at ±{limit:g} rad")
        return settings

    def with_value(self, name: str, value: Any) -> Self:
        return self.of(**dict(zip(ASSIGNABLE, self.arguments, strict=True)) | {name: value})

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.base_rig, self.faults, self.scenario, self.target, self.given_period

    @functools.cached_property
    def conditions(self) -> Conditions:
        rig, period = self.base_rig, self.given_period
        rig = rig if period is None else override(rig, {"hardware": {"period": period}}, "the argument period")
        return Conditions.of(rig, load_realism(self.faults, rig))

    @property
    def rig(self) -> Rig:
        return self.conditions.rig

    @property
    def realism(self) -> Realism | None:
        return self.conditions.realism

    @property
    def drawn(self) -> tuple[str, ...]:
        """The names of what a reset draws."""
        return self.realism.drawn if self.realism else ()

    @property
    def period(self) -> float:
        return self.rig.period


def assignable(name: str) -> Any:
    """A property of an environment, which has `settings` and `assign`."""
    return property(
        lambda env: getattr(env.settings, name),
        lambda env, value: env.assign(name, value),
        doc=f"The {name}. A new one takes effect at the next reset.",
    )


def chosen_start(options: Mapping[str, Any] | None, count: int = 1) -> str | NDArray[np.float64] | None:
    """What `reset`'s options ask for: a scenario, states of shape (count, 4), or nothing."""
    if not options:
        return None
    if len(options) > 1 or not set(options) <= {"state", "scenario"}:
        raise InputError(f"reset's options are {list(options)}; give either 'state' or 'scenario'")
    if "scenario" in options:
        return check_scenario(options["scenario"])
    return check_state(options["state"], rows=count)
