"""`RotaryPendulum-v0`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.support.config import choose
from rip_env.drawing.display import Display
from rip_env.physics.plant import DT
from rip_env.physics.rig import DEFAULT_RIG, RigLike, load_rig
from rip_env.simulation import observations as signals
from rip_env.simulation.realism import RealismLike, load_realism
from rip_env.simulation.simulator import COST, ENDED, VOLTS, Simulator
from rip_env.task.scenarios import RANDOM, check_scenario, check_state


def chosen_start(options: Mapping[str, Any] | None, scenario: str) -> str | NDArray[np.float64]:
    """The start that `reset`'s options ask for."""
    if not options:
        return scenario
    if len(options) > 1 or not set(options) <= {"state", "scenario"}:
        raise InputError(f"reset's options are {list(options)}; give either 'state' or 'scenario'")
    return check_state(options["state"]) if "state" in options else check_scenario(options["scenario"])


class RotaryPendulumEnv(gymnasium.Env[NDArray[np.float32], ArrayLike]):
    """Swing a Furuta pendulum up and hold it. θ is the arm's angle and α the pendulum's, 0 upright.

    | observation | holds (rad, rad/s)         |
    | ----------- | -------------------------- |
    | "trig"      | θ, sin α, cos α, θ̇, α̇      |
    | "state"     | θ, α in [−π, π), θ̇, α̇      |
    | "angles"    | θ, α in [−π, π)            |

    | reward   | a step                                                 |
    | -------- | ------------------------------------------------------ |
    | "shaped" | within [0, 1]: 1 upright and centred at rest           |
    | "paper"  | −0.01 · (|θ|/π + |α|/π + |θ̇|/30 + |α̇|/30)              |

    The action is the share of the voltage limit, held for 0.01 s. `info` has the true unwrapped "state"
    and the step's "cost". An episode terminates only if the simulation diverges or, with `realism`, at an end stop.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": round(1 / DT)}  # noqa: RUF012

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
        self.scenario = check_scenario(scenario)
        self.render_mode = render_mode and choose("render_mode", render_mode, self.metadata["render_modes"])
        self._rows = signals.observation_rows(observation)
        self._reward = choose("reward", reward, signals.REWARDS)
        self._display = Display(self.rig)
        self._steps = 0
        self.observation_space = signals.observation_space(self._rows)
        self.action_space = signals.action_space()
        self.realism = load_realism(realism, self.rig)
        self._simulator = Simulator(self.rig, 1, self.realism)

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
        column[VOLTS] = min(max(signals.check_actions(action, 1).item(), -1), 1) * self.rig.motor.max_voltage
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
