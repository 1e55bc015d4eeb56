"""A user's controller as one of ours, so that it can be compiled, analysed and exported."""

import copy
import os
import sysconfig
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.symbolic import operands
from rip_env.controllers import Actor
from rip_env.controllers.agent import Agent, ControllerLike, as_actor
from rip_env.controllers.neural import Controller
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.controllers.tracing import OwnRule, rule_of
from rip_env.physics.rig import DEFAULT_RIG, Rig, RigLike, load_rig
from rip_env.simulation.linear_loop import ControlLaw
from rip_env.simulation.rates import weight_at

_PROBES = 300  # steps in which a trace must act as the controller does
_PROBE_SIZES = np.array([1.0, np.pi, 5.0, 10.0])
_LIBRARIES = (Path(np.__file__).parent, Path(operands.__file__).parent, Path(__file__).parent)


class NotTraced(InputError):
    """Such a controller can only be simulated."""


@dataclass(frozen=True)
class OwnLaw(ControlLaw):
    own_rule: OwnRule

    @property
    def rule(self) -> OwnRule:
        return self.own_rule

    @property
    def parameters(self) -> NDArray[np.float64]:
        return np.zeros((1, 0))

    @property
    def cancels_dead_zone(self) -> bool:
        return False

    @property
    def rate_filter(self) -> float:
        return weight_at(self.own_rule.period)

    def for_ideal_drive(self) -> Self:
        return self


class OwnController(TracedController):
    """The trace of an object with `reset` and `act`, as that object is now."""

    uncertainty = None

    def __init__(self, actor: Actor, rig: Rig) -> None:
        self.rig = rig
        self.swings_up = not only_balances(actor)
        self._name = type(actor).__name__
        try:
            self._law = OwnLaw(rule_of(actor, rig.command_limit, rig.period))
            self._check_against(copy.deepcopy(actor))
        except Exception as error:
            raise NotTraced(f"{self.name} cannot be traced, so it can only be simulated. {_cure(error)}") from None

    def _check_against(self, actor: Actor) -> None:
        """A trace cannot see memory outside the object, a clock, or random numbers."""
        rng, limit = np.random.default_rng(0), self.rig.command_limit
        states = rng.uniform(-1, 1, (_PROBES, 4)) * _PROBE_SIZES * 10 ** rng.uniform(-2.5, 0, (_PROBES, 1))
        actor.reset()
        with np.errstate(all="ignore"):
            theirs = np.array([actor.act(state.copy()) for state in states], float).ravel()
        ours = np.array([self.act(state) for state in states])
        self.reset()
        if (np.abs(theirs.clip(-limit, limit) - ours) > 1e-4 * limit)[np.isfinite(theirs)].any():
            raise operands.Untraceable(
                "Its commands depend on more than the state and its own attributes. Keep all of its memory in "
                "attributes that reset() sets, and use no clock or random numbers"
            )

    @property
    def name(self) -> str:
        return self._name

    @property
    def law(self) -> OwnLaw:
        return self._law

    def for_ideal_drive(self) -> Self:
        return self

    def __repr__(self) -> str:
        return f"{self.name}({self.rig.name!r})"


def _cure(error: BaseException) -> str:
    """With the last line of the user's that led to it."""
    libraries = (*_LIBRARIES, Path(sysconfig.get_path("stdlib")) / "copy.py")
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if not any(map(Path(each.filename).is_relative_to, libraries))]
    place = f"In {own[-1].filename}, line {own[-1].lineno}: `{own[-1].line}`. " if own else ""
    cause = error.__cause__ or error  # NumPy wraps what an item raises
    if isinstance(cause, operands.Untraceable):
        return f"{place}{cause}"
    return f"{place}{type(error).__name__}: {error}. Write act with arithmetic, NumPy's functions and rip_env.where"


def traced(controller: ControllerLike, rig: Rig) -> TracedController:
    """As it runs on this rig."""
    actor = as_actor(controller, rig)
    if isinstance(actor, Agent):
        raise NotTraced(
            "a function or an Agent can only be simulated. Give an object with reset() and act(state), the "
            ".controller of a result of evolve_controller or evolve_policy, or rip_env.sb3.to_controller(model)"
        )
    return actor if isinstance(actor, TracedController) else OwnController(actor, rig)


def quickest(controller: ControllerLike, rig: Rig) -> Actor:
    """Traced if it can be."""
    try:
        return traced(controller, rig)
    except NotTraced:
        return as_actor(controller, rig)


def made_for(controller: Any, rig: RigLike | None) -> TracedController:
    """A controller or its file, for a real rig. That must be named, and must be its own if it has one."""
    if isinstance(controller, str | os.PathLike):
        controller = Controller.load(controller)
    rig = rig or getattr(controller, "rig", None)
    if rig is None and isinstance(controller, Actor):
        raise InputError(f"{type(controller).__name__} is for no rig of its own; name yours with rig=, or --rig")
    rig = load_rig(rig or DEFAULT_RIG)
    if isinstance(controller, Controller) and controller.suits_any_rig:
        return controller.on(rig)
    if isinstance(controller, TracedController) and controller.rig != rig:
        raise InputError(f"it was made for another rig than {rig.name}; leave out --rig, or make one for that rig")
    return traced(controller, rig)
