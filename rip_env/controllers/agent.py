"""Any function from observation to action, as a controller."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from rip_env.controllers import Actor
from rip_env.physics.rig import Rig, RigLike, load_rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.observations import Observer, check_actions
from rip_env.simulation.simulator import Simulator
from rip_env.task.scenarios import check_state

PolicyFunction = Callable[[NDArray[np.float32]], Any]
ControllerLike = Actor | PolicyFunction


class Agent:
    """Any function from observation to action, as a controller.

    Parameters
    ----------
    policy : callable
        It gets what ``RotaryPendulum-v0`` would show it, and returns a share of the drive's limit. If it has a
        ``reset()``, that is called before each run.
    rig : Rig, str or path, optional
        The rig whose limit that is. By default, the rig that it is run on.
    observation : {"trig", "scaled", "state", "angles"}, default "trig"
        As in the environment.
    vectorized : bool, default False
        Whether `policy` takes a batch of observations, which makes many starts far quicker to evaluate.

    Examples
    --------
    >>> import rip_env
    >>> agent = rip_env.Agent(lambda batch: batch @ [0.3, -4.5, 0.2, -0.4], observation="state", vectorized=True)
    >>> rip_env.simulate(agent, scenario="stabilize").solved
    True
    """

    def __init__(
        self, policy: PolicyFunction, rig: RigLike | None = None, *, observation: str = "trig", vectorized: bool = False
    ) -> None:
        self.policy, self.observation, self.vectorized = policy, observation, vectorized
        self.rig = None if rig is None else load_rig(rig)
        self._observe = Observer(observation)
        self._command_limit = (self.rig or load_rig()).command_limit
        self._observer = Simulator(Conditions.of(load_rig()))  # only for sines and wrapping, which no rig changes

    def reset(self) -> None:
        """Reset the policy, if it can be reset."""
        if hasattr(self.policy, "reset"):
            self.policy.reset()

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
        actions = self.policy(observations if self.vectorized else observations[0])
        return check_actions(actions, len(observations)).clip(-1, 1) * self._command_limit


def check_fits(controller: object, rig: Rig) -> None:
    made_for = getattr(controller, "rig", None)
    if isinstance(made_for, Rig) and (made_for.period, made_for.motor.kind) != (rig.period, rig.motor.kind):
        first, second = (f"a {each.motor.kind} drive at a period of {each.period:g} s" for each in (made_for, rig))
        raise InputError(
            f"the controller was made for {first} (rig {made_for.name}), and rig {rig.name} has {second}; "
            "make one for this rig"
        )


def as_actor(controller: ControllerLike, rig: Rig) -> Actor:
    """`controller` with `reset` and `act`, checked against the rig that it is to run on."""
    check_fits(controller, rig)
    if isinstance(controller, Agent) and controller.rig is None:
        return Agent(controller.policy, rig, observation=controller.observation, vectorized=controller.vectorized)
    if isinstance(controller, Actor) and not isinstance(controller, type):
        return controller
    if callable(controller) and not isinstance(controller, type):
        return Agent(controller, rig)
    raise InputError(
        f"{controller!r:.80} is not a controller. Give an object with reset() and act(state), such as "
        "Controller.load(path) or LQR(rig), or a function from observation to action"
    )
