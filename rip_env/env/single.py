"""`RotaryPendulum-v0`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.support.config import choose
from rip_env.drawing.display import Display
from rip_env.env.pendulums import Pendulums
from rip_env.env.settings import ASSIGNABLE, Settings, assignable, chosen_start
from rip_env.physics.rig import DEFAULT_PERIOD, DEFAULT_RIG, RigLike
from rip_env.simulation.observations import Observer, Reward, action_space, check_actions, check_reward
from rip_env.simulation.realism import RealismLike
from rip_env.simulation.simulator import COST, ENDED, TARGET
from rip_env.task.scenarios import RANDOM


def check_saved(saved: Any) -> dict[str, Any]:
    if not isinstance(saved, dict) or "columns" not in saved:
        raise InputError("give what get_state() returned. To start from four numbers, use reset's option 'state'")
    return saved


class RotaryPendulumEnv(gymnasium.Env[NDArray[np.float32], ArrayLike]):
    """Swing a Furuta pendulum up and hold it. Its id is ``rip_env:RotaryPendulum-v0``.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig, its built-in name or its file.
    scenario : {"random", "stabilize", "stabilize-arm", "swing-up", "swing-up-arm"}, default "random"
        Where episodes start.
    observation : {"trig", "scaled", "state", "angles"}, default "trig"
        What the agent sees.
    reward : {"shaped", "paper"} or callable, default "shaped"
        What it is paid. A function gets the true states after the step (n, 4), the actions (n,) and the targets (n,),
        and returns the rewards (n,).
    render_mode : {"rgb_array", "human"}, optional
        Whether `render` gives a frame, or a window shows each step.
    realism : Realism, dict, "hardware", "typical" or "wide", optional
        Sensor, drive and model faults. By default there are none.
    period : float, optional
        Seconds between actions, from 0.001 to 0.05. By default the rig's.
    target : float or "random", optional
        Where the arm should stand, in rad. The arm's angle is then observed and scored relative to it. "random" draws
        one within ±1 rad for each episode.
    render_size : int, default 480
        A frame's width and height, in pixels.
    render_text : bool, default True
        Whether frames have text and the command's gauge. Switch it off to learn from pixels.

    Attributes
    ----------
    rig, realism, scenario, target, period
        Each may be assigned, and takes effect at the next reset.
    dt : float
        The period, under Gymnasium's usual name.

    Notes
    -----
    θ is the arm's angle and α the pendulum's, which is 0 upright. Angles are in rad and rates in rad/s.

    =========================  =======================  ==========================================================
    argument                   space                    holds
    =========================  =======================  ==========================================================
    ``observation="trig"``     ``Box((5,), float32)``   θ, sin α, cos α, θ̇, α̇
    ``observation="scaled"``   ``Box(-1, 1, (5,))``     the same over (π, 1, 1, 30, 30), clipped
    ``observation="state"``    ``Box((4,), float32)``   θ, α in [−π, π), θ̇, α̇
    ``observation="angles"``   ``Box((2,), float32)``   θ, α in [−π, π)
    the action                 ``Box(-1, 1, (1,))``     a share of the drive's limit, held for one period
    =========================  =======================  ==========================================================

    Unless they are scaled, θ and the rates are bounded by ±100,000.

    =====================  =======================================================================================
    argument               reward for a step
    =====================  =======================================================================================
    ``reward="shaped"``    within [0, 1]: 1 upright and centred at rest, and ⅓ hanging
    ``reward="paper"``     the cost, negated: −period · (|θ|/π + |α|/π + |θ̇|/30 + |α̇|/30)
    =====================  =======================================================================================

    ``info`` has the true, unwrapped "state" and the step's "cost", and the "target" if there is one. With `realism`, a
    reset's ``info`` has the drawn "parameters". An episode terminates only if the simulation diverges or, with
    `realism`, at an end stop. ``gymnasium.make`` truncates it after 1,000 steps.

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
    rig, realism, scenario, target, period = map(assignable, ASSIGNABLE)

    def __init__(
        self,
        rig: RigLike = DEFAULT_RIG,
        scenario: str = RANDOM,
        observation: str = "trig",
        reward: Reward = "shaped",
        render_mode: str | None = None,
        realism: RealismLike = None,
        period: float | None = None,
        target: float | str | None = None,
        render_size: int = 480,
        render_text: bool = True,
    ) -> None:
        self.settings = Settings.of(rig, realism, scenario, target, period)
        self.metadata = self.metadata | {"render_fps": round(1 / self.dt)}
        self.render_mode = render_mode and choose("render_mode", render_mode, self.metadata["render_modes"])
        self.observer, self.reward = Observer(observation), check_reward(reward)
        self.observation_space, self.action_space = self.observer.space(), action_space()
        self._display, self._pendulum = Display(render_size, render_text), Pendulums(self.settings, 1)
        self._steps = -1  # until the first reset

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
        self._run_under(self.settings)
        drawn, self._steps = self._pendulum.begin([0], start, [self.np_random]), 0
        observation, info = self._report()
        parameters = {"parameters": {name: values.item() for name, values in drawn.items()}} if drawn else {}
        return observation, info | {"cost": 0.0} | parameters

    def step(self, action: ArrayLike) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._steps < 0:
            raise ResetNeeded("call reset() before step()")
        reward = self._pendulum.step(np.minimum(np.maximum(check_actions(action, 1), -1.0), 1.0), self.reward).item()
        self._steps += 1
        observation, info = self._report()
        return observation, reward, bool(self._pendulum.simulator.table[ENDED, 0]), False, info

    def get_state(self) -> dict[str, Any]:
        """Give all that decides what follows: the state, delay line, drawn rig, clock and random state."""
        episode = {"settings": self._pendulum.settings, "columns": self._pendulum.simulator.columns(0)}
        return episode | {"assigned": self.settings, "steps": self._steps, "rng": self.np_random.bit_generator.state}

    def set_state(self, saved: dict[str, Any]) -> None:
        """Go back to what `get_state` gave, here or in another environment. It may be used many times."""
        self._run_under(check_saved(saved)["settings"])
        self._pendulum.simulator.set_columns(0, saved["columns"])
        self.settings, self._steps, self.np_random.bit_generator.state = saved["assigned"], saved["steps"], saved["rng"]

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
        column = self._pendulum.simulator.table[:, 0]
        info: dict[str, Any] = {"state": column[:4].copy(), "cost": float(column[COST])}
        if self._pendulum.settings.target is not None:
            info["target"] = float(column[TARGET])
        return self._pendulum.observations(self.observer)[0], info
