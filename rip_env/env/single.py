"""The one environment. Each id is a setting of it."""

import gc
import inspect
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.wrappers import OrderEnforcing, TimeLimit
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.io.config import choose
from rip_env.env.display import Display
from rip_env.env.fleet import Pendulums, by_name
from rip_env.env.settings import ASSIGNABLE, Settings, Target, assignable, chosen_start
from rip_env.physics.rig import DEFAULT_PERIOD, DEFAULT_RIG, RigLike
from rip_env.simulation.draws import ERRORS, Generators
from rip_env.simulation.observations import (
    Observation,
    ObservationHistory,
    Observer,
    Reward,
    action_space,
    check_action,
    check_reward,
)
from rip_env.simulation.realism import RealismLike
from rip_env.simulation.scenarios import RANDOM
from rip_env.simulation.simulator import COST, ENDED, TARGET


def check_saved(saved: Any) -> dict[str, Any]:
    if not isinstance(saved, dict) or "columns" not in saved:
        raise InputError("give what get_state() returned. To start from four numbers, use reset's option 'state'")
    return saved


def check_history(history: ObservationHistory | None, rows: NDArray[np.float32] | None) -> None:
    if history and (rows is None or rows.shape[1] != history.rows.shape[1]):
        raise InputError("the state is from an environment with another history or observation")


def _time_limits_calling(env: gymnasium.Env[Any, Any]) -> list[TimeLimit[Any, Any]]:
    """`set_state` restores the time limit's count, which only the wrapper has.

    Gymnasium gives an environment no way to its wrappers, but they are among the callers of its reset.
    """
    found, frame = [], inspect.currentframe()
    while frame and (frame := frame.f_back):
        if frame.f_code is TimeLimit.reset.__code__ and frame.f_locals["self"].unwrapped is env:
            found.append(frame.f_locals["self"])
    return found


def _reset_through_wrappers(env: gymnasium.Env[Any, Any]) -> None:
    """They refuse a step until their first reset. Before that they have called nothing, so they are searched for."""
    for each in gc.get_objects():
        if issubclass(type(each), TimeLimit | OrderEnforcing) and each.unwrapped is env:
            each.reset()


class RotaryPendulumEnv(gymnasium.Env[NDArray[np.float32], ArrayLike]):
    """Swing a Furuta pendulum up and hold it. Its id is ``rip_env:RotaryPendulum-v0``.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig, its built-in name or its file. "any" is a new rig of the family at each reset, with its own faults.
    scenario : str, default "random"
        Where episodes start: "random", "near-upright", "near-hanging", "stabilize", "stabilize-arm", "swing-up" or
        "swing-up-arm".
    observation : {"trig", "scaled", "state", "angles", "trig-angles"} or callable, default "trig"
        What the agent sees. A function gets the observations "state" (n, 4), and returns its own (n, k).
    reward : {"shaped", "paper", "tracking"} or callable, default "shaped"
        What it is paid. A function gets the true states after the step (n, 4), the actions (n,) and the targets (n,),
        and returns the rewards (n,).
    render_mode : {"rgb_array", "human"}, optional
        Whether `render` gives a frame, or a window shows each step.
    realism : Realism, dict, "hardware", "typical" or "wide", optional
        Sensor, drive and model faults. By default there are none.
    period : float, optional
        Seconds between actions, from 0.001 to 0.05. By default the rig's.
    target : float, callable, "random" or "moving", optional
        Where the arm should stand, in rad. The arm's angle is then observed and scored relative to it. "random" draws
        one within ±1 rad for each episode, and "moving" random steps and sines within ±0.5 rad. A function gets the
        seconds since the reset.
    render_size : int, default 480
        A frame's width and height, in pixels.
    render_text : bool, default True
        Whether frames have text and the command's gauge. Switch it off to learn from pixels.
    history : int, optional
        An observation is then flat: the last so many, oldest first, each followed by the action before it.
    fall_angle : float, optional
        An episode terminates once the pendulum is more than so many rad from upright.
    split : {"train", "test"}, default "train"
        With ``rig="any"``, "test" gives 500 fixed rigs in place of new ones. A reset with the seed n gives rig n of
        them, and one with no seed the next.

    Attributes
    ----------
    rig, realism, scenario, target, period, fall_angle, split
        Each may be assigned, and takes effect at the next reset.
    dt : float
        The period, under Gymnasium's usual name.

    Notes
    -----
    θ is the arm's angle and α the pendulum's, which is 0 upright. Angles are in rad and rates in rad/s.

    =============================  =======================  ======================================================
    argument                       space                    holds
    =============================  =======================  ======================================================
    ``observation="trig"``         ``Box((5,), float32)``   θ, sin α, cos α, θ̇, α̇
    ``observation="scaled"``       ``Box(-1, 1, (5,))``     the same over (π, 1, 1, 30, 30), clipped
    ``observation="state"``        ``Box((4,), float32)``   θ, α in [−π, π), θ̇, α̇
    ``observation="angles"``       ``Box((2,), float32)``   θ, α in [−π, π)
    ``observation="trig-angles"``  ``Box((3,), float32)``   θ, sin α, cos α
    the action                     ``Box(-1, 1, (1,))``     a share of the drive's limit, held for one period
    =============================  =======================  ======================================================

    Unless they are scaled, θ and the rates are bounded by ±100,000.

    =====================  =======================================================================================
    argument               reward for a step
    =====================  =======================================================================================
    ``reward="shaped"``    within [0, 1]: 1 upright and centred at rest, and ⅓ hanging
    ``reward="paper"``     the cost, negated: −period · (|θ|/π + |α|/π + |θ̇|/30 + |α̇|/30)
    ``reward="tracking"``  within [0, 1]: ½ (1 + cos α) / (1 + (θ / 0.2)²)
    =====================  =======================================================================================

    ``info`` has the true, unwrapped "state" and the step's "cost", and the "target" if there is one. With `realism`, a
    reset's ``info`` has the drawn "parameters". An episode terminates only if the simulation diverges, beyond a
    `fall_angle` or, with `realism`, at an end stop. ``gymnasium.make`` truncates it after 1,000 steps.

    Examples
    --------
    >>> import gymnasium
    >>> env = gymnasium.make("rip_env:RotaryPendulum-v0", scenario="swing-up")
    >>> observation, info = env.reset(seed=0)
    >>> observation, reward, terminated, truncated, info = env.step([0.0])
    >>> observation.shape, round(reward, 2)
    ((5,), 0.33)
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": round(1 / DEFAULT_PERIOD)}  # noqa: RUF012
    rig, realism, scenario, target, period, fall_angle, split = map(assignable, ASSIGNABLE)

    def __init__(
        self,
        rig: RigLike = DEFAULT_RIG,
        scenario: str = RANDOM,
        observation: Observation = "trig",
        reward: Reward = "shaped",
        render_mode: str | None = None,
        realism: RealismLike = None,
        period: float | None = None,
        target: Target = None,
        render_size: int = 480,
        render_text: bool = True,
        history: int | None = None,
        fall_angle: float | None = None,
        split: str = "train",
    ) -> None:
        self.settings = Settings.of(rig, realism, scenario, target, period, fall_angle, split)
        self.metadata = self.metadata | {"render_fps": round(1 / self.dt)}
        self.render_mode = render_mode and choose("render_mode", render_mode, self.metadata["render_modes"])
        self.observer, self.reward = Observer(observation, history), check_reward(reward)
        self.observation_space, self.action_space = self.observer.space(), action_space()
        self._display, self._pendulum = Display(render_size, render_text), Pendulums(self.settings, 1)
        self._steps = -1  # until the first reset
        self._history = self.observer.new_history(1)
        self._time_limits: list[Any] = []

    @property
    def dt(self) -> float:
        return self.settings.period

    def assign(self, name: str, value: Any) -> None:
        self.settings = self.settings.with_value(name, value)
        self.metadata["render_fps"] = round(1 / self.dt)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        start = chosen_start(options)
        super().reset(seed=seed)
        seeds = {0: self.np_random_seed} if seed is not None or self._steps < 0 else None
        self._run_under(self.settings)
        self._time_limits = _time_limits_calling(self) or self._time_limits
        errors, first, self._steps = np.zeros((len(ERRORS), 1)), np.zeros(1, np.intp), 0
        self._pendulum.begin(first, first, start, Generators([self.np_random]), errors, seeds)
        observations, info = self._report()
        observations = self._history.begin(slice(None), observations) if self._history else observations
        parameters = {"parameters": by_name(names, errors[:, 0].tolist())} if (names := self.settings.drawn) else {}
        return observations[0], info | {"cost": 0.0} | parameters

    def step(self, action: ArrayLike) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._steps < 0:
            raise ResetNeeded("call reset() before step()")
        share = check_action(action)
        reward = float(self._pendulum.step(share, self.reward, 0))
        self._steps += 1
        observations, info = self._report()
        observations = self._history.add(observations, share) if self._history else observations
        return observations[0], reward, self._pendulum.simulator.table.item(ENDED, 0) > 0, False, info

    def get_state(self) -> dict[str, Any]:
        """Give all that decides what follows: the state, delay line, drawn rig, history, clock and random state."""
        return {
            "settings": self._pendulum.settings,
            "columns": self._pendulum.simulator.columns(0),
            "history": self._history and self._history.rows.copy(),
            "assigned": self.settings,
            "steps": self._steps,
            "rng": self.np_random.bit_generator.state,
        }

    def set_state(self, saved: dict[str, Any]) -> None:
        """Go back to what `get_state` gave, here or in another environment. The time limit's count goes back too."""
        check_history(self._history, check_saved(saved).get("history"))
        if self._steps < 0 <= saved["steps"]:
            _reset_through_wrappers(self)
        self._run_under(saved["settings"])
        self._pendulum.simulator.set_columns(0, saved["columns"])
        self.settings, self._steps, self.np_random.bit_generator.state = saved["assigned"], saved["steps"], saved["rng"]
        if self._history:
            self._history.rows[...] = saved["history"]
        for limit in self._time_limits:
            limit._elapsed_steps = max(self._steps, 0)

    def render(self) -> Any:
        settings, column = self._pendulum.settings, self._pendulum.simulator.table[:, 0]
        return self._display.render(
            self.render_mode, settings.rig, column, max(self._steps, 0), settings.target is not None
        )

    def close(self) -> None:
        self._display.close()

    def _run_under(self, settings: Settings) -> None:
        if settings is not self._pendulum.settings:
            self._pendulum = Pendulums(settings, 1)

    def _report(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        table = self._pendulum.simulator.table
        info: dict[str, Any] = {"state": table[:4, 0].copy(), "cost": table.item(COST, 0)}
        if self._pendulum.settings.target is not None:
            info["target"] = table.item(TARGET, 0)
        return self._pendulum.observations(self.observer), info
