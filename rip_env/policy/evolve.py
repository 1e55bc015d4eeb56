"""`evolve_policy`: NEAT-DBM on an environment that is stepped from Python."""

import copy
import dataclasses
import math
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from gymnasium.spaces import Box, Discrete, Space

from neuro import Evaluation, InputError, Loop
from neuro.neat import NEAT, Genomes, NEATConfig, pack
from neuro.network import Network
from neuro.support.config import override
from rip_env.policy.network import BoxActions, DiscreteActions, Policy

Env = gymnasium.Env[Any, Any]
MAX_STEPS = 10_000  # an episode, where the environment states no limit
MAX_MINIMAL = 10_000  # connections in the minimal network
VALIDATION_EPISODES = 100
_REDRAW_EVERY, _SAMPLE_STEPS = 5, 2000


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
    """

    policy: Policy
    mean_return: float
    solved: bool
    history: pd.DataFrame = dataclasses.field(repr=False)


def evolve_policy(
    env: str | Env,
    seed: int = 0,
    *,
    generations: int = 100,
    episodes: int = 3,
    target: float | None = None,
    config: Mapping[str, Any] | None = None,
) -> PolicyResult:
    """Evolve a policy for any Gymnasium environment with NEAT-DBM.

    Parameters
    ----------
    env : str or gymnasium.Env
        An environment or its id, with Box observations and Box or Discrete actions.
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
        Settings that replace those of NEAT-DBM's ``default`` preset.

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
    with gymnasium.make(env) if isinstance(env, str) else nullcontext(env) as made:
        if target is None:
            target = made.spec.reward_threshold if made.spec else None
        return _evolve(made, seed, generations, episodes, math.inf if target is None else target, config or {})


def _evolve(
    env: Env, seed: int, generations: int, episodes: int, target: float, changes: Mapping[str, Any]
) -> PolicyResult:
    genes, draws = np.random.SeedSequence(seed).spawn(2)
    rng, actions = np.random.default_rng(draws), _actions(env.action_space)
    if not isinstance(env.observation_space, Box):
        raise InputError(f"the observations are {env.observation_space}; wrap the environment in FlattenObservation")
    n_inputs = math.prod(env.observation_space.shape)
    minimal = (n_inputs + 1) * actions.n
    if minimal > MAX_MINIMAL:
        raise InputError(f"the minimal network has {minimal:,} connections, past {MAX_MINIMAL:,}; use fewer inputs")
    config = override(NEATConfig(max_connections=minimal + 2 * n_inputs + 60), changes, "config")
    optimizer, (offset, scale) = NEAT(n_inputs, actions.n, config, genes), _standardise(env, rng)
    validation, training = rng.integers(2**31, size=VALIDATION_EPISODES), rng.integers(2**31, size=episodes)
    reviewed: list[tuple[float, Policy]] = []
    rows = []

    def policy(network: Network) -> Policy:
        return Policy(offset, scale, actions, network)

    def objective(genomes: Genomes) -> Evaluation:
        networks = pack(genomes)
        return Evaluation(
            -np.array([mean_return(env, policy(networks.network(i)), training) for i in range(len(genomes))])
        )

    def after_generation(loop: Loop[Genomes]) -> None:
        costs, redraw = optimizer.costs, loop.generation % _REDRAW_EVERY == 0
        if redraw or -costs[0] >= target or loop.generation in (1, generations):
            leader = policy(pack(optimizer.population[:1]).network(0))
            score = mean_return(env, leader, validation)
            reviewed.append((score if math.isfinite(score) else -math.inf, leader))
        rows.append((loop.generation, -costs[0], -np.median(costs), best()[0]))
        if redraw or -costs[0] >= target:  # these episodes have nothing more to teach
            training[:] = rng.integers(2**31, size=episodes)
            optimizer.forget()

    def best() -> tuple[float, Policy]:
        return max(reviewed, key=lambda pair: pair[0])

    Loop(optimizer, objective).run(
        generations, stop=lambda _: bool(rows) and best()[0] >= target, callbacks=[after_generation]
    )
    score, champion = best()
    champion.reset()
    history = pd.DataFrame(rows, columns=["generation", "best_return", "median_return", "champion_return"])
    return PolicyResult(champion, score, score >= target, history)


def mean_return(env: Env, policy: Policy, seeds: Iterable[int]) -> float:
    returns = []
    for seed in seeds:
        observation, total = env.reset(seed=int(seed))[0], 0.0
        policy.reset()
        for _ in range((env.spec and env.spec.max_episode_steps) or MAX_STEPS):
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total += float(reward)
            if terminated or truncated:
                break
        returns.append(total)
    return float(np.mean(returns))


def _actions(space: Space[Any]) -> DiscreteActions | BoxActions:
    if isinstance(space, Discrete):
        return DiscreteActions(int(space.n), int(space.start))
    if isinstance(space, Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating):
        return BoxActions(tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()), space.shape)
    raise InputError(f"the actions are {space}; only Discrete, or a Box of floats with finite bounds, will do")


def _standardise(env: Env, rng: np.random.Generator) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Each observation's mean, and one over its deviation, under random actions."""
    space = copy.deepcopy(env.action_space)  # the caller's keeps its random state
    space.seed(int(rng.integers(2**31)))
    seen = [np.ravel(env.reset(seed=int(rng.integers(2**31)))[0]).copy()]
    for _ in range(_SAMPLE_STEPS):
        observation, _, terminated, truncated, _ = env.step(space.sample())
        seen.append(np.ravel(observation).copy())
        if terminated or truncated:
            seen.append(np.ravel(env.reset()[0]).copy())
    deviation = np.std(seen, axis=0, dtype=np.float64)
    return tuple(np.mean(seen, axis=0).tolist()), tuple((1 / np.where(deviation > 1e-6, deviation, 1)).tolist())
