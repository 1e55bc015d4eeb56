"""Anything that turns an observation into an action, as a controller."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from rip_env.controllers import Actor
from rip_env.controllers.neural import Controller
from rip_env.physics.rig import Rig, RigLike, load_rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.observations import Observation, ObservationHistory, Observer, check_actions
from rip_env.simulation.scenarios import check_state
from rip_env.simulation.simulator import Simulator

PolicyFunction = Callable[[NDArray[np.float32]], Any]
ControllerLike = Actor | PolicyFunction
# An agent and a controller both have `reset` and `act`, so only the argument's name shows one that was not wrapped.
_OBSERVATION = re.compile(r"(?i)o|ob|(.*_)?obs(_.*)?|.*observ.*")
T = TypeVar("T")
WRAP_IT = "If it takes the environment's observation and gives a share of the limit, pass rip_env.Agent(it)"


class Agent:
    """Anything that turns an observation into an action, as a controller.

    Parameters
    ----------
    policy : callable or object
        A function, a method, an object with ``act``, or a Stable-Baselines3 model. It gets what ``RotaryPendulum-v0``
        would show it, and gives a share of the drive's limit. If it or its method's object has a ``reset()``, that is
        called before each run.
    rig : Rig, str or path, optional
        The rig whose limit that is. By default, the rig that it is run on.
    observation : {"trig", "scaled", "state", "angles", "trig-angles"} or callable, default "trig"
        As in the environment.
    history : int, optional
        As in the environment.
    vectorized : bool, default False
        Whether `policy` takes a batch of observations, which makes many starts far quicker to evaluate. A ``reset``
        that takes an argument is then given the batch's size.

    Examples
    --------
    >>> import rip_env
    >>> agent = rip_env.Agent(lambda batch: batch @ [0.3, -4.5, 0.2, -0.4], observation="state", vectorized=True)
    >>> rip_env.simulate(agent, scenario="stabilize").solved
    True
    """

    def __init__(
        self,
        policy: Any,
        rig: RigLike | None = None,
        *,
        observation: Observation = "trig",
        history: int | None = None,
        vectorized: bool = False,
    ) -> None:
        self.policy, self.observation, self.history, self.vectorized = policy, observation, history, vectorized
        self.rig = None if rig is None else load_rig(rig)
        self._decide, self._reset = _methods(policy)
        self._observe = Observer(observation, history)
        self._command_limit = (self.rig or load_rig()).command_limit
        self._observer = Simulator(Conditions.of(load_rig()))  # only for sines and wrapping, which no rig changes
        self._actions: NDArray[np.float64] | None = None  # the last, in this run
        self._past: ObservationHistory | None = None

    def reset(self) -> None:
        """Begin a new run. A batched policy is reset at that run's first step, when its size is known."""
        self._actions = None
        if self._reset and not self.vectorized:
            self._reset()

    def act(self, state: ArrayLike) -> float:
        """Give the command for the next period.

        Parameters
        ----------
        state : array_like of shape (4,)
            θ and α in rad, then their rates in rad/s. α may be wrapped or not.

        Returns
        -------
        float
            The command, in the drive's unit and within its limit.
        """
        self._observer.table[:4, 0] = check_state(state, limit=np.inf)
        self._observer.refresh()
        return self.commands(self._observer.table).item()

    def commands(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each column of a simulator's table."""
        observations = self._observe(table)
        if self._actions is None:
            if self._reset and self.vectorized:
                self._reset(*[len(observations)][: len(_parameters(self._reset))])
            self._past = self._observe.new_history(len(observations))
            observations = self._past.begin(slice(None), observations) if self._past else observations
        elif self._past:
            observations = self._past.add(observations, self._actions)
        given = observations if self.vectorized else observations[0]
        try:
            actions = self._decide(given)
        except (ValueError, IndexError) as error:
            if self._actions is not None or isinstance(error, InputError):
                raise
            raise InputError(f"the policy failed at its first step ({error}). {self._describe(given)}") from error
        self._actions = check_actions(actions, len(observations)).clip(-1, 1)
        return self._actions * self._command_limit

    def _describe(self, given: NDArray[np.float32]) -> str:
        is_usual = self.observation == "trig" and not self.history
        values = "five values, θ, sin α, cos α, θ̇ and α̇" if is_usual else f"of shape {given.shape}"
        return (
            f"It gets the environment's observation, which is {values}, and gives a share of the limit. "
            'For u = −K x, use rip_env.LinearController(rig, K), or else rip_env.Agent(it, observation="state")'
        )


class _Predictor:
    """A model with Stable-Baselines3's `predict`, which hands back the state of a recurrent one."""

    def __init__(self, model: Any) -> None:
        self._model, self._state = model, None

    def reset(self) -> None:
        self._state = None

    def __call__(self, observation: NDArray[np.float32]) -> Any:
        starts = np.full(len(np.atleast_2d(observation)), self._state is None)
        action, self._state = self._model.predict(observation, self._state, starts, deterministic=True)
        return action


def _methods(policy: Any) -> tuple[PolicyFunction, Callable[..., Any] | None]:
    """What gives an action, and what resets it."""
    owner = policy.__self__ if inspect.ismethod(policy) else policy
    predict = getattr(owner, "predict", None)
    if policy in (owner, predict) and "episode_start" in _parameters(predict):
        owner = policy = _Predictor(owner)
    decide = getattr(policy, "act", policy)
    if not callable(decide) or isinstance(policy, type):
        raise InputError(f"{policy!r:.80} is no policy; give a function of the observation, or an object with act")
    return decide, getattr(policy, "reset", None) or getattr(owner, "reset", None)


def _parameters(function: Any) -> list[str]:
    """The names of those that can be given by position."""
    try:
        every = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in every if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]


def on_rig(controller: T, rig: Rig) -> T:
    """The controller as it runs on this rig. One that was made for another drive or period is refused."""
    if isinstance(controller, Controller) and controller.suits_any_rig:
        controller = controller.on(rig)
        if controller.rig.period != rig.period:
            raise InputError(
                f"any-rig runs every {controller.rig.period:g} s, and cannot run beside a controller for rig "
                f"{rig.name}, whose period is {rig.period:g} s; give it alone"
            )
    made_for = getattr(controller, "rig", None)
    if isinstance(made_for, Rig) and (made_for.period, made_for.motor.kind) != (rig.period, rig.motor.kind):
        first, second = (f"a {each.motor.kind} drive at a period of {each.period:g} s" for each in (made_for, rig))
        raise InputError(
            f"the controller was made for {first} (rig {made_for.name}), and rig {rig.name} has {second}; "
            "make one for this rig"
        )
    return controller


def as_actor(controller: ControllerLike, rig: Rig) -> Actor:
    """`controller` with `reset` and `act`, checked against the rig that it is to run on."""
    controller = on_rig(controller, rig)
    if isinstance(agent := controller, Agent) and agent.rig is None:
        return Agent(
            agent.policy, rig, observation=agent.observation, history=agent.history, vectorized=agent.vectorized
        )
    if isinstance(controller, Actor) and not isinstance(controller, type):
        if _OBSERVATION.fullmatch(name := "".join(_parameters(controller.act)[:1])):
            raise InputError(
                f"{type(controller).__name__}.act takes {name!r}, but a controller's act gets the state and gives a "
                f"command in {rig.motor.unit}. {WRAP_IT}. Otherwise name its argument state"
            )
        return controller
    if callable(controller) and not isinstance(controller, type):
        return Agent(controller, rig)
    raise InputError(
        f"{controller!r:.80} is not a controller. Give an object with reset() and act(state), such as "
        f"Controller.load(path) or LQR(rig), or a function from observation to action. {WRAP_IT}"
    )
