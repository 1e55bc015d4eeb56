"""`RotaryPendulum-v0`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.support.config import choose
from rip_env.drawing.display import Display
from rip_env.physics.rig import DEFAULT_PERIOD, DEFAULT_RIG, RigLike, load_rig
from rip_env.simulation import observations as signals
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import RealismLike, load_realism
from rip_env.simulation.simulator import COMMAND, COST, ENDED, Simulator
from rip_env.task.scenarios import RANDOM, check_scenario, check_state


def chosen_start(options: Mapping[str, Any] | None, scenario: str) -> str | NDArray[np.float64]:
    """The start that `reset`'s options ask for."""
    if not options:
        return scenario
    if len(options) > 1 or not set(options) <= {"state", "scenario"}:
        raise InputError(f"reset's options are {list(options)}; give either 'state' or 'scenario'")
    return check_state(options["state"]) if "state" in options else check_scenario(options["scenario"])


class RotaryPendulumEnv(gymnasium.Env[NDArray[np.float32], ArrayLike]):
    """Swing a Furuta pendulum up and hold it. Its id is ``rip_env:RotaryPendulum-v0``.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig, its built-in name or its file.
    scenario : {"random", "stabilize", "stabilize-arm", "swing-up", "swing-up-arm"}, default "random"
        Where episodes start.
    observation : {"trig", "state", "angles"}, default "trig"
        What the agent sees.
    reward : {"shaped", "paper"}, default "shaped"
        What it is paid.
    render_mode : {"rgb_array", "human"}, optional
        Whether `render` gives a frame, or a window shows each step.
    realism : Realism, dict or "hardware", optional
        Sensor, drive and model faults. By default there are none.

    Notes
    -----
    θ is the arm's angle and α the pendulum's, which is 0 upright. Angles are in rad and rates in rad/s.

    =========================  =======================  ==========================================================
    argument                   space                    holds
    =========================  =======================  ==========================================================
    ``observation="trig"``     ``Box((5,), float32)``   θ, sin α, cos α, θ̇, α̇
    ``observation="state"``    ``Box((4,), float32)``   θ, α in [−π, π), θ̇, α̇
    ``observation="angles"``   ``Box((2,), float32)``   θ, α in [−π, π)
    the action                 ``Box(-1, 1, (1,))``     a share of the drive's limit, held for one period
    =========================  =======================  ==========================================================

    θ and the rates are bounded by ±100,000.

    =====================  =======================================================================================
    argument               reward for a step
    =====================  =======================================================================================
    ``reward="shaped"``    within [0, 1]: 1 upright and centred at rest, and ⅓ hanging
    ``reward="paper"``     the cost, negated: −period · (|θ|/π + |α|/π + |θ̇|/30 + |α̇|/30)
    =====================  =======================================================================================

    ``info`` has the true, unwrapped "state" and the step's "cost". An episode terminates only if the simulation
    diverges or, with `realism`, at an end stop. ``gymnasium.make`` truncates it after 1,000 steps.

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

    def __init__(
        self,
        rig: RigLike = DEFAULT_RIG,
        scenario: str = RANDOM,
        observation: str = "trig",
        reward: str = "shaped",
        render_mode: str | None = None,
        realism: RealismLike = None,
    ) -> None:
        self.rig = load_rig(rig)
        self.metadata = self.metadata | {"render_fps": round(1 / self.rig.period)}
        self.scenario = check_scenario(scenario)
        self.render_mode = render_mode and choose("render_mode", render_mode, self.metadata["render_modes"])
        self._rows = signals.observation_rows(observation)
        self._reward = choose("reward", reward, signals.REWARDS)
        self._display = Display(self.rig)
        self._steps = 0
        self.observation_space = signals.observation_space(self._rows)
        self.action_space = signals.action_space()
        self.realism = load_realism(realism, self.rig)
        self._simulator = Simulator(Conditions.of(self.rig, self.realism))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        start = chosen_start(options, self.scenario)
        super().reset(seed=seed)
        column = self._simulator.table[:, 0]
        self._simulator.begin(0, start, self.np_random)
        self._simulator.refresh()
        self._steps = 0
        if self.render_mode == "human":
            self.render()
        return self._simulator.seen[self._rows, 0].astype(np.float32), {"state": column[:4].copy(), "cost": 0.0}

    def step(self, action: ArrayLike) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        column = self._simulator.table[:, 0]
        column[COMMAND] = min(max(signals.check_actions(action, 1).item(), -1), 1) * self.rig.command_limit
        self._simulator.step()
        self._steps += 1
        if self.render_mode == "human":
            self.render()
        info = {"state": column[:4].copy(), "cost": float(column[COST])}
        reward = float(signals.rewards(self._reward, column))
        return self._simulator.seen[self._rows, 0].astype(np.float32), reward, bool(column[ENDED]), False, info

    def render(self) -> Any:
        return self._display.render(self.render_mode, self._simulator.table[:, 0], self._steps)

    def close(self) -> None:
        self._display.close()
