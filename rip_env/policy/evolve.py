"""`evolve_policy`: NEAT-DBM on a Gymnasium environment, with the whole population playing at once."""

import copy
import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from gymnasium.spaces import Box, Discrete, Space
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from neuro import Evaluation, InputError, Loop
from neuro.neat import NEAT, Genomes, NEATConfig, pack
from neuro.neat.evolution import MAX_MINIMAL
from neuro.neat.run import Callback, Run, general_config
from neuro.network import Network, Networks
from neuro.network.running import new_memory, step_rows
from neuro.support.config import parse, to_dict
from neuro.support.files import PathLike
from rip_env.controllers.neural import Controller
from rip_env.policy.lanes import Env, Lanes, open_lanes, own_pendulum
from rip_env.policy.network import BoxActions, DiscreteActions, Policy
from rip_env.policy.pendulum import as_controller, pendulum_scaling

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VALIDATION_EPISODES = 100
_REDRAW_EVERY = 5
_SAMPLE_STEPS, _SAMPLE_EPISODE = 2000, 200  # the least in all, and the most of an episode, under random actions


@dataclasses.dataclass(frozen=True)
class PolicyResult:
    """What `evolve_policy` gives.

    Parameters
    ----------
    policy : Policy
        The best that was found.
    mean_return : float
        Its mean on the validation episodes. They chose it, so use other seeds for a fair figure.
    solved : bool
        Whether that mean reaches the target.
    history : pandas.DataFrame
        A row for each generation.
    controller : Controller or None
        On ``RotaryPendulum-v0``, the policy as a controller, which can be evaluated, compared and exported.
    """

    policy: Policy
    mean_return: float
    solved: bool
    history: pd.DataFrame = dataclasses.field(repr=False)
    controller: Controller | None = dataclasses.field(default=None, repr=False)

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the returns, and the champion's size, against the generation.

        Parameters
        ----------
        ax : two Axes, or one for the returns alone, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from neuro.neat.history import plot_history

        return plot_history(self.history, ax)


def evolve_policy(
    env: str | Env | VectorEnv[Any, Any, Any],
    seed: int = 0,
    *,
    generations: int = 100,
    episodes: int = 3,
    target: float | None = None,
    config: Mapping[str, Any] | None = None,
    progress: bool = True,
    callback: Callback | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
) -> PolicyResult:
    """Evolve a policy for any Gymnasium environment with NEAT-DBM.

    Parameters
    ----------
    env : str, gymnasium.Env or gymnasium.vector.VectorEnv
        An environment or its id, with Box observations and Box or Discrete actions. The population plays on all of a
        vector environment at once, and an id gets one if it has a native one.
    seed : int, default 0
        The same seed gives the same policy.
    generations : int, default 100
        The most to run.
    episodes : int, default 3
        The number that each network plays in a generation.
    target : float, optional
        The run ends once the best network's mean return over 100 other episodes reaches it. By default it is the
        environment's reward threshold.
    config : dict, optional
        Settings that replace the defaults of `neuro.neat.evolve`.
    progress : bool, default True
        Whether to show a bar, on a terminal or in a notebook.
    callback : callable, optional
        It gets each generation's row of the history as a dict, and ends the run by returning True.
    checkpoint : str or path, optional
        A file to which the run is saved every 2 s, and when it ends for any reason.
    resume : bool, default False
        Continue the run in `checkpoint`.

    Returns
    -------
    PolicyResult
        The policy and the run's history.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.evolve_policy("CartPole-v1", episodes=1, target=20).solved
    True
    """
    if generations < 1 or episodes < 1 or seed < 0:
        raise InputError("generations and episodes must be at least 1, and the seed at least 0")
    settings = general_config(config)
    with open_lanes(env, max(settings.population * episodes, VALIDATION_EPISODES)) as lanes:
        target = lanes.threshold if target is None else target
        run = _PolicyRun(lanes, seed, episodes, math.inf if target is None else target, settings)
        return run.run(generations, progress, callback, checkpoint, resume)


class _PolicyRun(Run):
    def __init__(self, lanes: Lanes, seed: int, episodes: int, target: float, config: NEATConfig) -> None:
        self._lanes, self._target, self._actions = lanes, target, _actions(lanes.action_space)
        minimal = (lanes.n_inputs + 1) * self._actions.n
        if minimal > MAX_MINIMAL:
            raise InputError(f"the minimal network has {minimal:,} connections, past {MAX_MINIMAL:,}; use fewer inputs")
        spaces = [lanes.name, lanes.n_inputs, to_dict(self._actions)]
        request = {"environment": spaces, "seed": int(seed), "number of episodes": int(episodes)}
        super().__init__(request | {"config": to_dict(config) | {"population": None}})
        genes, draws = np.random.SeedSequence(seed).spawn(2)
        self._rng, self._neat = np.random.default_rng(draws), NEAT(lanes.n_inputs, self._actions.n, config, genes)
        self._pendulum = own_pendulum(lanes.envs[0])
        self._scaling = pendulum_scaling(self._pendulum) if self._pendulum else _standardise(lanes, self._rng)
        self._validation, self._training = (self._rng.integers(2**31, size=n) for n in (VALIDATION_EPISODES, episodes))
        self.loop, self._steps = Loop(self._neat, self._evaluate), 0
        self._champion: tuple[float, Network] | None = None

    def _evaluate(self, genomes: Genomes) -> Evaluation:
        return Evaluation(-self._returns(pack(genomes), self._training))

    def _returns(self, networks: Networks, seeds: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each network's mean over these episodes."""
        members, each, size = (
            np.arange(networks.size).repeat(len(seeds)),
            np.tile(seeds, networks.size),
            self._lanes.count,
        )
        parts = [
            self._play(networks, members[at : at + size], each[at : at + size]) for at in range(0, len(each), size)
        ]
        return np.concatenate(parts).reshape(networks.size, -1).mean(axis=1)

    def _play(self, networks: Networks, first: NDArray[np.int64], seeds: NDArray[np.int64]) -> NDArray[np.float64]:
        lanes, (offset, scale) = self._lanes, self._scaling
        members = np.pad(first, (0, lanes.count - len(first)), constant_values=-1)
        memory, outputs = new_memory(networks, lanes.count), np.zeros((lanes.count, self._actions.n))
        seen, returns, playing, steps = lanes.reset(seeds), np.zeros(lanes.count), members >= 0, 0
        alive = len(first)
        for _ in range(lanes.max_steps):
            if not step_rows(networks, members, np.ascontiguousarray((seen - offset) * scale), memory, outputs):
                raise InputError("the environment gave an observation that is NaN or infinite")
            seen, rewards, ended = lanes.step(self._actions.chosen(outputs), playing)
            np.add(returns, rewards, out=returns, where=playing)
            steps += alive
            if np.count_nonzero(ended):
                members[ended], playing[ended] = -1, False
                if not (alive := int(np.count_nonzero(playing))):
                    break
        self._steps += steps
        return returns[: len(first)]

    def step(self) -> dict[str, Any]:
        costs = self.loop.run(self.loop.generation + 1).optimizer.costs
        # Episodes that the best network has mastered have nothing more to teach.
        redraw = self.loop.generation % _REDRAW_EVERY == 0 or -costs[0] >= self._target
        if redraw or not self._champion:
            self._champion = self._reviewed()
        if redraw:
            self._training = self._rng.integers(2**31, size=len(self._training))
            self._neat.forget()
        row = {"best_return": float(-costs[0]), "median_return": float(-np.median(costs))}
        return row | {
            "champion_return": self._champion[0],
            "connections": len(self._champion[1].links),
            "steps": self._steps,
        }

    def _reviewed(self) -> tuple[float, Network]:
        """The champion, or the present leader if it is better on the validation episodes."""
        leader = pack(self._neat.population[:1])
        score = float(
            np.nan_to_num(self._returns(leader, self._validation)[0], nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        )
        return self._champion if self._champion and self._champion[0] >= score else (score, leader.network(0))

    @property
    def solved(self) -> bool:
        return bool(self._champion and self._champion[0] >= self._target)

    def note(self) -> str:
        return f"return {self.history[-1]['champion_return']:.4g}"

    def result(self, broken: bool = False) -> PolicyResult:
        unreviewed = len(self._neat.costs) and not (broken or self.solved)
        score, network = self._champion if self._champion and not unreviewed else self._reviewed()
        offset, scale = self._scaling
        policy = Policy(tuple(offset.tolist()), tuple(scale.tolist()), self._actions, network)
        controller = as_controller(policy, self._pendulum) if self._pendulum else None
        return PolicyResult(policy, score, score >= self._target, pd.DataFrame(self.history), controller)

    def state(self) -> dict[str, Any]:
        champion = self._champion and [self._champion[0], to_dict(self._champion[1])]
        draws = {"training": self._training, "rng": self._rng.bit_generator.state, "scaling": self._scaling}
        return super().state() | draws | {"champion": champion, "steps": self._steps}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._training, self._rng.bit_generator.state, self._steps = (
            state["training"],
            state["rng"],
            int(state["steps"]),
        )
        self._scaling = np.reshape(state["scaling"], self._scaling.shape)
        self._champion = float(state["champion"][0]), parse(Network, state["champion"][1], "a network")


def _actions(space: Space[Any]) -> DiscreteActions | BoxActions:
    if isinstance(space, Discrete):
        return DiscreteActions(int(space.n), int(space.start))
    if isinstance(space, Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating):
        return BoxActions(tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()), space.shape)
    raise InputError(f"the actions are {space}; only Discrete, or a Box of floats with finite bounds, will do")


def _standardise(lanes: Lanes, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each observation's mean, and one over its deviation, under random actions."""
    space = batch_space(copy.deepcopy(lanes.action_space), lanes.count)  # the caller's keeps its random state
    space.seed(int(rng.integers(2**31)))
    seen: list[NDArray[Any]] = []
    while sum(map(len, seen)) < _SAMPLE_STEPS:
        playing = np.ones(lanes.count, bool)
        seen.append(lanes.reset(rng.integers(2**31, size=lanes.count)).copy())
        for _ in range(_SAMPLE_EPISODE):
            observations, _, ended = lanes.step(space.sample(), playing)
            seen.append(observations[playing])
            if not (playing := playing & ~ended).any():
                break
    rows = np.concatenate(seen, dtype=np.float64)
    return np.array([rows.mean(axis=0), 1 / np.where(rows.std(axis=0) > 1e-6, rows.std(axis=0), 1)])
