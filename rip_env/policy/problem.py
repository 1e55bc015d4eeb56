"""A Gymnasium environment as a problem for the core, with the whole population playing at once."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from neuro import InputError
from neuro.evolution.general import PHASES
from neuro.evolution.method import NEATDBM
from neuro.network import Network, Networks
from neuro.search.problem import Champion, Problem, Score, Stage, Step
from rip_env.policy.arena import Arena
from rip_env.policy.network import BoxActions, DiscreteActions, Policy
from rip_env.policy.players import Episodes, Players

Seeds = NDArray[np.int64]  # one for each episode
VALIDATION_EPISODES = 100
_SAMPLE_STEPS, _SAMPLE_EPISODE = 2000, 200  # the least in all, and the most of an episode, under random actions


class PolicyProblem(Problem[Networks, Network]):
    """A cost is the negative of a mean return."""

    phases = PHASES
    redraw_every = review_every = 5

    def __init__(self, arena: Arena, episodes: int, target: float | None, seed: int) -> None:
        self.arena, self._episodes, self.actions = arena, episodes, _actions(arena.action_space)
        self.target, self.seed = -math.inf if target is None else -target, seed
        self._rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2**30,)))  # no search has this stream
        self._validation = self._rng.integers(2**31, size=VALIDATION_EPISODES)
        self.scaling = np.array([[0.0], [1.0]]).repeat(arena.n_inputs, axis=1)  # each observation's offset and scale
        self.steps, self.players = 0, Players(arena, 1)

    def prepare(self, method: NEATDBM) -> Network | None:
        """Before a new run, scale the observations by what random actions show. It may give a founder."""
        arena, rng = self.arena, self._rng
        space = batch_space(copy.deepcopy(arena.action_space), arena.count)  # the caller's keeps its random state
        space.seed(int(rng.integers(2**31)))
        seen: list[NDArray[Any]] = []
        while sum(map(len, seen)) < _SAMPLE_STEPS:
            playing = np.ones(arena.count, bool)
            seen.append(arena.reset(rng.integers(2**31, size=arena.count)).copy())
            for _ in range(_SAMPLE_EPISODE):
                observations, _, ended = arena.step(space.sample(), playing)
                seen.append(observations[playing])
                if not (playing := playing & ~ended).any():
                    break
        rows = np.concatenate(seen, dtype=np.float64)
        self.scaling = np.array([rows.mean(axis=0), 1 / np.where(rows.std(axis=0) > 1e-6, rows.std(axis=0), 1)])
        return None

    def policy(self, network: Network) -> Policy:
        offset, scale = self.scaling
        return Policy(tuple(offset.tolist()), tuple(scale.tolist()), self.actions, network)

    def draw(self, stage: Stage, rng: np.random.Generator, failures: None = None) -> Seeds:
        return rng.integers(2**31, size=math.ceil(stage.case_factor * self._episodes))

    def costs(self, candidates: Networks, cases: Seeds, stage: Stage) -> NDArray[np.float64]:
        members, seeds = np.arange(candidates.size).repeat(len(cases)), np.tile(cases, candidates.size)
        returns, steps = self.players.play(Episodes(candidates, members, seeds, self.scaling, self.actions))
        self.steps += steps
        return -returns.reshape(candidates.size, -1).mean(axis=1)

    def validate(self, candidate: Network) -> Score:
        cost = self.costs(Networks.of([candidate]), self._validation, Stage(None, 0)).item()
        cost = cost if math.isfinite(cost) else math.inf
        return Score(cost, facts={"return": -cost})

    def record(self, step: Step, champion: Champion, counts: Mapping[str, int]) -> dict[str, Any]:
        return {
            "best_return": float(-step.costs[0]),
            "median_return": float(-np.median(step.costs)),
            "champion_return": champion.score.facts["return"],
            "connections": len(champion.candidate.links),
            "steps": self.steps,
        }


def _actions(space: Space[Any]) -> DiscreteActions | BoxActions:
    if isinstance(space, Discrete):
        return DiscreteActions(int(space.n), int(space.start))
    if isinstance(space, Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating):
        return BoxActions(tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()), space.shape)
    raise InputError(f"the actions are {space}; only Discrete, or a Box of floats with finite bounds, will do")
