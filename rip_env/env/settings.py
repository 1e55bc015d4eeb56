"""The settings of an environment that may be assigned between episodes."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.config import choose, override
from rip_env.controllers.traced import check_target
from rip_env.physics.rig import ANY, Rig
from rip_env.physics.unknown import central_rig, rig_or_family
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import Realism, load_realism, uncertainty_named
from rip_env.simulation.scenarios import RANDOM, check_scenario, check_state
from rip_env.simulation.set_points import TargetFunction

ASSIGNABLE = ("rig", "realism", "scenario", "target", "period", "fall_angle", "split")
MOVING = "moving"
Target = float | str | TargetFunction | None


@dataclasses.dataclass(frozen=True)
class Settings:
    base_rig: Rig
    faults: Realism | str | None  # a name is looked up again for each rig
    scenario: str
    target: Target
    given_period: float | None
    fall_angle: float | None
    split: str

    @classmethod
    def of(cls, rig: Any, realism: Any, scenario: Any, target: Any, period: Any, fall_angle: Any, split: Any) -> Self:
        rig = rig_or_family(rig)
        faults = realism if isinstance(realism, str) else load_realism(realism, rig)
        split = choose("split", split, ("train", "test"))
        settings = cls(
            rig, faults, check_scenario(scenario), _checked_target(target), period, _checked_angle(fall_angle), split
        )
        settings._check()
        return settings

    def _check(self) -> None:
        limit = self.conditions.arm_limit
        if isinstance(self.target, float) and abs(self.target) >= limit:
            raise InputError(f"the target is {self.target:g}, beyond the end stops at ±{limit:g} rad")
        is_family = bool(self.realism and self.realism.any_rig)
        if self.base_rig == central_rig() and not is_family:
            raise InputError('the rig "any" has faults of its own. To add more, give realism "any_rig": True too')
        if self.split == "test" and not is_family:
            raise InputError(f'split="test" is a set of the rigs that rig="any" draws, and this is {self.rig.name}')

    def with_value(self, name: str, value: Any) -> Self:
        return self.of(**self.arguments | {name: value})

    @property
    def arguments(self) -> dict[str, Any]:
        """As an environment takes them."""
        values = (getattr(self, field.name) for field in dataclasses.fields(self))
        return dict(zip(ASSIGNABLE, values, strict=True))

    @functools.cached_property
    def conditions(self) -> Conditions:
        rig, faults = self.base_rig, self.faults
        if rig == central_rig() and not isinstance(faults, Realism) and uncertainty_named(faults) in (None, "narrow"):
            faults = ANY
        if self.given_period is not None:
            rig = override(rig, {"hardware": {"period": self.given_period}}, "the argument period")
        return Conditions.of(rig, load_realism(faults, rig))._replace(fall_angle=self.fall_angle)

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


def _checked_target(target: Any) -> Target:
    if target is None or callable(target):
        return target
    if not isinstance(target, str):
        return check_target(target)
    if (name := target.strip().lower()) not in (RANDOM, MOVING):
        raise InputError(
            f'the target is {target!r:.60}; give the arm\'s angle in rad, a function of time, "random" or "moving"'
        )
    return name


def _checked_angle(angle: Any) -> float | None:
    if angle is None:
        return None
    if isinstance(angle, bool) or not isinstance(angle, numbers.Real) or not 0 < float(angle) < math.pi:
        raise InputError(f"fall_angle is {angle!r:.60}; give rad from upright, between 0 and π, or None")
    return float(angle)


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
