"""Whole episodes of any controller from many starts, by the fastest way that it has."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from rip_env.controllers import Actor, Compiled
from rip_env.controllers.agent import Agent
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.simulation.observations import check_actions
from rip_env.simulation.scoring import Scores, score
from rip_env.simulation.simulator import COMMAND, DIVERGED, ENDED, Simulator

_MOST_RECORDED = 2**20  # steps at once, which is 100 MB


def one_at_a_time(actor: Actor) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    """A law for a simulator of one pendulum."""
    return lambda seen: check_actions(actor.act(seen[:4, 0].copy()), 1)


def run_episodes(
    actor: Actor, conditions: Conditions, starts: NDArray[np.float64], seed: Any = 0, threads: int | None = None
) -> Scores:
    """Each score is (starts,). `seed` draws the worlds one by one, so every controller meets the same ones."""
    rng, realism = np.random.default_rng(seed), conditions.realism
    if isinstance(actor, Compiled):
        if realism:
            starts = np.hstack([starts, [np.concatenate(realism.draw(conditions.rig, rng, 1)) for _ in starts]])
        with Threads(threads) as pool:
            return Scores(*(each[0] for each in rollout(actor.law, conditions, starts, pool)))
    steps, parts = conditions.task.steps(conditions.plant.period)[0], []
    law, size = one_at_a_time(actor), 1
    if isinstance(actor, Agent) and actor.vectorized:
        law, size = actor.commands, _MOST_RECORDED // steps
    for batch in np.split(starts, range(size, len(starts), size)):
        simulator = Simulator(conditions, len(batch))
        for index, start in enumerate(batch):
            simulator.begin(index, start, rng)
        actor.reset()
        history = simulator.record(law)
        history = history[np.minimum(np.arange(steps + 1), len(history) - 1)]  # an early end lasts
        history[:, :4, (history[:, ENDED] == DIVERGED).any(axis=0)] = np.inf
        parts.append(score(conditions, history[:, :4], history[:-1, COMMAND]))
    return Scores(*(np.hstack(each)[0] for each in zip(*parts, strict=True)))
