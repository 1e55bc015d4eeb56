"""The environment for `make_vec`: thousands of pendulums in one compiled step."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.io.config import choose
from rip_env.env.display import Display
from rip_env.env.fleet import Fleet, Seeds, by_name
from rip_env.env.settings import ASSIGNABLE, Settings, Target, assignable, chosen_start
from rip_env.env.single import RotaryPendulumEnv, check_history, check_saved
from rip_env.physics.rig import DEFAULT_RIG, RigLike
from rip_env.simulation.draws import Generators
from rip_env.simulation.observations import Observation, Observer, Reward, action_space, check_actions, check_reward
from rip_env.simulation.realism import RealismLike
from rip_env.simulation.scenarios import RANDOM
from rip_env.simulation.simulator import COST, ENDED, TARGET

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
        The rig, its built-in name or its file. "any" is a new rig of the family at each reset, with its own faults.
    scenario : str, default "random"
        Where episodes start: "random", "near-upright", "near-hanging", "stabilize", "stabilize-arm", "swing-up" or
        "swing-up-arm".
    observation : {"trig", "scaled", "state", "angles", "trig-angles"} or callable, default "trig"
        What the agent sees. A function gets the observations "state" (n, 4), and returns its own (n, k).
    reward : {"shaped", "paper", "tracking"} or callable, default "shaped"
        What it is paid. A function gets the true states after the step (n, 4), the actions (n,) and the targets (n,),
        and returns the rewards (n,).
    render_mode : {"rgb_array"}, optional
        Whether `render` gives frames.
    max_episode_steps : int, default 1000
        Steps until an episode is truncated, or -1 for no limit.
    autoreset_mode : {"NextStep", "SameStep", "Disabled"}, default "NextStep"
        When an episode that has ended is reset.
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
    disable_env_checker : bool, optional
        Accepted as ``SyncVectorEnv`` accepts it. There is no checker to disable.
    history : int, optional
        An observation is then flat: the last so many, oldest first, each followed by the action before it.
    fall_angle : float, optional
        An episode terminates once the pendulum is more than so many rad from upright.
    split : {"train", "test"}, default "train"
        With ``rig="any"``, "test" gives 500 fixed rigs in place of new ones. A reset with the seed n gives rig n of
        them, and one with no seed the next.

    Examples
    --------
    >>> import gymnasium
    >>> envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", num_envs=1024)
    >>> envs.reset(seed=0)[0].shape
    (1024, 5)
    """

    metadata = RotaryPendulumEnv.metadata | {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}
    rig, realism, scenario, target, period, fall_angle, split = map(assignable, ASSIGNABLE)

    def __init__(
        self,
        num_envs: int = 1,
        rig: RigLike = DEFAULT_RIG,
        scenario: str = RANDOM,
        observation: Observation = "trig",
        reward: Reward = "shaped",
        render_mode: str | None = None,
        max_episode_steps: int | None = EPISODE_STEPS,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        realism: RealismLike = None,
        period: float | None = None,
        target: Target = None,
        render_size: int = 480,
        render_text: bool = True,
        disable_env_checker: bool | None = None,
        history: int | None = None,
        fall_angle: float | None = None,
        split: str = "train",
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise InputError(f"num_envs is {num_envs}; give a number from 1 to {MAX_ENVS:,}")
        self.num_envs = num_envs
        self._fleet = Fleet(Settings.of(rig, realism, scenario, target, period, fall_angle, split), num_envs)
        self.render_mode = render_mode and choose("render_mode", render_mode, self.metadata["render_modes"])
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode, "render_fps": round(1 / self.dt)}
        self.max_episode_steps = EPISODE_STEPS if max_episode_steps is None else max_episode_steps
        limit = self.max_episode_steps
        if not isinstance(limit, int | np.integer) or not (limit > 0 or limit == -1):
            raise InputError(f"max_episode_steps is {limit!r}; give a whole number above 0, or -1 for no limit")
        self.observer, self.reward = Observer(observation, history), check_reward(reward)
        self.single_observation_space, self.single_action_space = self.observer.space(), action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._display = Display(render_size, render_text)
        self._rngs, self._history = Generators([None] * num_envs), self.observer.new_history(num_envs)
        self._seeds: list[int | None] = [None] * num_envs
        self._steps = np.full(num_envs, -1)  # until the first reset
        self._all_begun = False
        self._ended, self._everyone = np.zeros(num_envs, bool), np.ones(num_envs, bool)

    @property
    def settings(self) -> Settings:
        """The first pendulum's, which are everyone's unless `set_attr` was given a list."""
        return self._fleet.assigned[0]

    @property
    def dt(self) -> float:
        return self.settings.period

    @property
    def np_random_seed(self) -> Any:
        """Each environment's seed, as `SyncVectorEnv` gives them."""
        return tuple(self._seeds)

    def assign(self, name: str, value: Any, indices: Sequence[int] | None = None) -> None:
        indices = range(self.num_envs) if indices is None else indices
        self._assign(name, dict.fromkeys(indices, value))

    def _assign(self, name: str, values: dict[int, Any]) -> None:
        self._fleet.assign(choose("the attribute", name, ASSIGNABLE), values)
        self.metadata["render_fps"] = round(1 / self.dt)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        options = dict(options or {})  # wrappers read the mask from the caller's dict afterwards
        mask = np.asarray(options.pop("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {mask.dtype} of shape {mask.shape}")
        start = chosen_start(options, self.num_envs)
        if isinstance(seed, int | np.integer):
            seed = range(seed, int(seed) + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise InputError(f"there are {len(seed)} seeds for {self.num_envs} environments; give one each, or one")
        if seed is not None and seed[0] is not None:
            super().reset(seed=int(seed[0]))
        seeds: dict[int, Any] = {}
        for index in np.flatnonzero(mask & ((self._steps < 0) | (seed is not None))).tolist():
            given = None if seed is None else seed[index]
            if given is not None or self._rngs[index] is None:
                self._rngs[index], self._seeds[index] = np_random(None if given is None else int(given))
                seeds[index] = self._seeds[index]
        drawn = self._begin(mask, start, seeds)
        observations = self._history.begin(mask, self._observations()) if self._history else self._observations()
        return observations, self._info(np.zeros(self.num_envs), mask) | drawn

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.float64], Mask, Mask, dict[str, Any]]:
        waiting = self._ended.copy() if self._ended.any() else None
        if not self._all_begun:
            raise ResetNeeded("call reset() before step()")
        if waiting is not None and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded("an episode has ended; call reset(options={'reset_mask': terminated | truncated})")
        shares, more = check_actions(actions, self.num_envs).clip(-1, 1), {}
        rewards = self._fleet.gather(lambda group, members: group.step(shares[members], self.reward))
        self._steps += 1
        costs, terminated, truncated = self._row(COST), self._row(ENDED) > 0, self._steps == self.max_episode_steps
        if waiting is not None:  # NEXT_STEP: this step is their reset
            more = self._begin(waiting)
            places = waiting.nonzero()[0]
            for array in (rewards, costs, terminated, truncated):
                array[places] = 0
        self._ended, observations = terminated | truncated, self._observations()
        if self._history:
            newest, observations = observations, self._history.add(observations, shares)
            observations = observations if waiting is None else self._history.begin(waiting, newest)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            ended = self._ended.copy()
            more = self._final_info(observations, costs, ended) | self._begin(ended)
            costs[ended] = 0
            observations = self._history.begin(ended, self._observations()) if self._history else self._observations()
        return observations, rewards, terminated, truncated, more | self._info(costs)

    def get_state(self) -> dict[str, Any]:
        """Give all that decides what follows, as `RotaryPendulumEnv.get_state` does."""
        clocks: dict[str, Any] = {"steps": self._steps.copy(), "ended": self._ended.copy(), "seeds": list(self._seeds)}
        clocks["history"] = self._history and self._history.rows.copy()
        return self._fleet.state() | clocks | {"rngs": [rng and rng.bit_generator.state for rng in self._rngs]}

    def set_state(self, saved: dict[str, Any]) -> None:
        """Go back to what `get_state` gave, here or in another vector environment of this size."""
        if not isinstance(saved, dict) or len(saved.get("rngs", ())) != self.num_envs:
            raise InputError(f"give what get_state() returned in a vector environment of {self.num_envs}")
        check_history(self._history, saved.get("history"))
        self._fleet.restore(saved)
        if self._history:
            self._history.rows[...] = saved["history"]
        self._steps, self._ended, self._seeds = saved["steps"].copy(), saved["ended"].copy(), list(saved["seeds"])
        self._all_begun = self._steps.min() >= 0
        for index, state in enumerate(saved["rngs"]):
            self._rngs[index] = state and (self._rngs[index] or np.random.default_rng(0))
            if state:
                self._rngs[index].bit_generator.state = state

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Give each pendulum's value of an attribute of `RotaryPendulumEnv`."""
        if name in (*ASSIGNABLE, "dt"):
            return tuple(getattr(settings, "period" if name == "dt" else name) for settings in self._fleet.assigned)
        own: dict[str, Any] = {"np_random": self._rngs, "np_random_seed": self._seeds}
        shared = f"single_{name}" if name.endswith("_space") else name
        return tuple(own[name]) if name in own else (getattr(self, shared),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """Assign one value to all the pendulums, or a list with one for each, from each one's next reset on."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"there are {len(values)} values for {self.num_envs} environments; give one each, or one")
        self._assign(name, dict(enumerate(values)))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Give what each pendulum's own environment would, for "render", "get_state", "set_state" or an attribute."""
        if name == "render":
            return self.render()
        if name == "get_state":
            return tuple(self._single_state(index) for index in range(self.num_envs))
        if name == "set_state":
            self.set_state(self._copied_state(*args, **kwargs))
            return (None,) * self.num_envs
        if callable(getattr(RotaryPendulumEnv, name, None)):
            raise InputError(f"{name} cannot be called on each pendulum; call the vector environment's own")
        return self.get_attr(name)

    def render(self) -> tuple[Any, ...]:
        return tuple(self.render_one(index) for index in range(self.num_envs))

    def render_one(self, index: int) -> Any:
        group, local = self._fleet.find(index)
        settings, column, steps = group.settings, group.simulator.table[:, local], max(self._steps[index], 0)
        return self._display.render(self.render_mode, settings.rig, column, steps, settings.target is not None)

    def _single_state(self, index: int) -> dict[str, Any]:
        (group, local), rng = self._fleet.find(index), self._rngs[index] or np.random.default_rng()
        episode = {
            "settings": group.settings,
            "columns": group.simulator.columns(local),
            "history": self._history and self._history.rows[[index]],
            "steps": int(self._steps[index]),
        }
        return episode | {"assigned": self._fleet.assigned[index], "rng": rng.bit_generator.state}

    def _copied_state(self, saved: dict[str, Any]) -> dict[str, Any]:
        """Every pendulum in one `RotaryPendulumEnv`'s state, as a planner wants them."""
        count, columns = self.num_envs, check_saved(saved)["columns"][:, None]
        fleet = {
            "groups": [(saved["settings"], np.arange(count), columns)],
            "assigned": np.full(count, saved["assigned"], object),
            "history": saved.get("history"),
        }
        clocks = {"steps": np.full(count, saved["steps"]), "ended": ~self._everyone, "seeds": self._seeds}
        return (
            fleet
            | clocks
            | {"waiting": np.full(count, saved["assigned"] != saved["settings"]), "rngs": [saved["rng"]] * count}
        )

    def _begin(self, mask: Mask, start: str | NDArray[np.float64] | None = None, seeds: Seeds = None) -> dict[str, Any]:
        """Returns the drawn values' part of the info."""
        errors, owners = self._fleet.begin(mask, start, self._rngs, seeds)
        self._steps[mask] = 0
        self._ended[mask] = False
        self._all_begun = self._all_begun or self._steps.min() >= 0
        return _parameters(errors, owners) if owners else {}

    def _row(self, row: int | slice) -> NDArray[np.float64]:
        return self._fleet.gather(lambda group, _: group.simulator.table[row].copy().T)

    def _observations(self) -> NDArray[np.float32]:
        return self._fleet.gather(lambda group, _: group.observations(self.observer))

    def _info(self, costs: NDArray[np.float64], mask: Mask | None = None) -> dict[str, Any]:
        states = self._row(slice(4))
        if mask is None:
            mask = self._everyone
        else:
            states[~mask], costs = 0, np.where(mask, costs, 0)
        info = {"state": states, "_state": mask.copy(), "cost": costs, "_cost": mask.copy()}
        if any(group.settings.target is not None for group, _ in self._fleet.groups):
            aimed = self._fleet.gather(lambda group, members: mask[members] & (group.settings.target is not None))
            info |= {"target": np.where(aimed, self._row(TARGET), 0), "_target": aimed} if aimed.any() else {}
        return info

    def _final_info(self, observations: NDArray[Any], costs: NDArray[np.float64], ended: Mask) -> dict[str, Any]:
        final = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(ended):
            final[index] = observations[index]
        info = self._info(costs, ended)
        return {"final_obs": final, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}


def _parameters(errors: NDArray[np.float64], owners: dict[tuple[str, ...], Mask]) -> dict[str, Any]:
    """With Gymnasium's masks. A rig of the family has other names than one with errors, and some of the same."""
    if len(owners) == 1:  # as in most steps, where this would else take longer than the physics
        ((names, owner),) = owners.items()
        return {"parameters": by_name(names, errors) | dict.fromkeys(_masks_of(names), owner), "_parameters": owner}
    found: dict[str, Any] = {}
    for names, owner in owners.items():
        for name, values in by_name(names, errors * owner).items():
            found[name] = values + found.get(name, 0.0)
            found[f"_{name}"] = owner | found.get(f"_{name}", False)
    return {"parameters": found, "_parameters": np.any(list(owners.values()), axis=0)}


@functools.cache
def _masks_of(names: tuple[str, ...]) -> list[str]:
    return [f"_{name}" for name in by_name(names, names)]
