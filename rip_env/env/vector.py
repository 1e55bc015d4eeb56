"""`RotaryPendulum-v0` for `make_vec`: thousands of pendulums in one compiled step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.support.config import choose
from rip_env.drawing.display import Display
from rip_env.env.single import RotaryPendulumEnv, chosen_start
from rip_env.physics.rig import DEFAULT_RIG, RigLike, load_rig
from rip_env.simulation import observations as signals
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import RealismLike, load_realism
from rip_env.simulation.simulator import COMMAND, COST, ENDED, Simulator
from rip_env.task.scenarios import RANDOM, check_scenario

MAX_ENVS, EPISODE_STEPS = 2**20, 1000
Mask = NDArray[np.bool_]


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    modes = {item.value.lower(): item for item in AutoresetMode}
    name = str(getattr(mode, "value", mode)).replace("_", "").replace("-", "")
    return modes[choose("autoreset_mode", name, modes)]


class RotaryPendulumVectorEnv(VectorEnv[Any, Any, Any]):
    """Many pendulums in one compiled step, as ``gymnasium.make_vec`` gives them.

    For the same seed it equals ``SyncVectorEnv`` over `RotaryPendulumEnv`, which tables the spaces and rewards.

    Parameters
    ----------
    num_envs : int, default 1
        The number of pendulums, up to 2²⁰.
    rig : Rig, str or path, default "qube-servo-2"
        The rig, its built-in name or its file.
    scenario : {"random", "stabilize", "stabilize-arm", "swing-up", "swing-up-arm"}, default "random"
        Where episodes start.
    observation : {"trig", "state", "angles"}, default "trig"
        What the agent sees.
    reward : {"shaped", "paper"}, default "shaped"
        What it is paid.
    render_mode : {"rgb_array"}, optional
        Whether `render` gives frames.
    max_episode_steps : int, default 1000
        Steps until an episode is truncated, or -1 for no limit.
    autoreset_mode : {"NextStep", "SameStep", "Disabled"}, default "NextStep"
        When an episode that has ended is reset.
    realism : Realism, dict or "hardware", optional
        Sensor, drive and model faults. By default there are none.

    Examples
    --------
    >>> import gymnasium
    >>> envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", num_envs=1024)
    >>> envs.reset(seed=0)[0].shape
    (1024, 5)
    """

    metadata = RotaryPendulumEnv.metadata | {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rig: RigLike = DEFAULT_RIG,
        scenario: str = RANDOM,
        observation: str = "trig",
        reward: str = "shaped",
        render_mode: str | None = None,
        max_episode_steps: int | None = EPISODE_STEPS,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        realism: RealismLike = None,
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise InputError(f"num_envs is {num_envs}; give a number from 1 to {MAX_ENVS:,}")
        self.num_envs, self.rig, self.scenario = num_envs, load_rig(rig), check_scenario(scenario)
        self.render_mode = render_mode and choose("render_mode", render_mode, self.metadata["render_modes"])
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {
            "autoreset_mode": self.autoreset_mode,
            "render_fps": round(1 / self.rig.period),
        }
        self.max_episode_steps = EPISODE_STEPS if max_episode_steps is None else max_episode_steps
        limit = self.max_episode_steps
        if not isinstance(limit, int | np.integer) or not (limit > 0 or limit == -1):
            raise InputError(f"max_episode_steps is {limit!r}; give a whole number above 0, or -1 for no limit")
        self._rows = signals.observation_rows(observation)
        self._reward = choose("reward", reward, signals.REWARDS)
        self.single_observation_space = signals.observation_space(self._rows)
        self.single_action_space = signals.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.realism = load_realism(realism, self.rig)
        self._simulator, self._display = Simulator(Conditions.of(self.rig, self.realism), num_envs), Display(self.rig)
        self._rngs: dict[int, np.random.Generator] = {}
        self._seeds: dict[int, int] = {}
        self._steps = np.zeros(num_envs, np.int64)
        self._ended = np.zeros(num_envs, bool)
        self._everyone = np.ones(num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        options = dict(options or {})  # wrappers read the mask from the caller's dict afterwards
        mask = np.asarray(options.pop("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {mask.dtype} of shape {mask.shape}")
        start = chosen_start(options, self.scenario)
        if isinstance(seed, int | np.integer):
            seed = range(seed, int(seed) + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise InputError(f"there are {len(seed)} seeds for {self.num_envs} environments; give one each, or one")
        for index in np.flatnonzero(mask).tolist():
            given = None if seed is None else seed[index]
            if given is not None or index not in self._rngs:
                self._rngs[index], self._seeds[index] = np_random(None if given is None else int(given))
        self._begin(mask, start)
        return self._observations(), self._info(np.zeros(self.num_envs), mask)

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.float64], Mask, Mask, dict[str, Any]]:
        waiting = self._ended.copy() if self._ended.any() else None
        if len(self._rngs) < self.num_envs:
            raise ResetNeeded("call reset() before step()")
        if waiting is not None and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded("an episode has ended; call reset(options={'reset_mask': terminated | truncated})")
        table = self._simulator.table
        table[COMMAND] = signals.check_actions(actions, self.num_envs).clip(-1, 1) * self.rig.command_limit
        self._simulator.step()
        self._steps += 1
        rewards, costs, terminated = signals.rewards(self._reward, table), table[COST].copy(), table[ENDED] > 0
        truncated = self._steps == self.max_episode_steps
        if waiting is not None:  # NEXT_STEP: this step is their reset
            self._begin(waiting, self.scenario)
            for array in (rewards, costs, terminated, truncated):
                array[waiting] = 0
        self._ended = terminated | truncated
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            ended = self._ended.copy()
            final = self._final_info(costs, ended)
            self._begin(ended, self.scenario)
            costs[ended] = 0
        return self._observations(), rewards, terminated, truncated, final | self._info(costs)

    @property
    def np_random_seed(self) -> Any:
        """Each environment's seed, as `SyncVectorEnv` gives them."""
        return tuple(self._seeds.get(index) for index in range(self.num_envs))

    def render(self) -> tuple[Any, ...]:
        columns = zip(self._simulator.table.T, self._steps.tolist(), strict=True)
        return tuple(self._display.render(self.render_mode, column, steps) for column, steps in columns)

    def _begin(self, mask: Mask, start: str | NDArray[np.float64]) -> None:
        for index in np.flatnonzero(mask).tolist():
            self._simulator.begin(index, start, self._rngs[index])
        self._steps[mask], self._ended[mask] = 0, False
        self._simulator.refresh()

    def _observations(self) -> NDArray[np.float32]:
        observations = np.empty((self.num_envs, len(self._rows)), np.float32)
        for column, row in enumerate(self._rows):
            observations[:, column] = self._simulator.seen[row]
        return observations

    def _info(self, costs: NDArray[np.float64], mask: Mask | None = None) -> dict[str, Any]:
        states = self._simulator.table[:4].copy().T
        if mask is None:
            mask = self._everyone
        else:
            states[~mask], costs = 0, np.where(mask, costs, 0)
        return {"state": states, "_state": mask.copy(), "cost": costs, "_cost": mask.copy()}

    def _final_info(self, costs: NDArray[np.float64], ended: Mask) -> dict[str, Any]:
        final, observations = np.full(self.num_envs, None, object), self._observations()
        for index in np.flatnonzero(ended):
            final[index] = observations[index]
        info = self._info(costs, ended)
        return {"final_obs": final, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}
