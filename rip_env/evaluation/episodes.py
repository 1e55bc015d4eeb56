"""Whole episodes of any controller from many starts, by the fastest way that it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from rip_env.controllers import Actor
from rip_env.controllers.agent import Agent
from rip_env.controllers.traced import TracedController, target_of
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import Law, rollout
from rip_env.simulation.observations import check_actions
from rip_env.simulation.scoring import Scores, score
from rip_env.simulation.simulator import ARM, COMMAND, DIVERGED, ENDED, Feedback, Simulator

_MOST_RECORDED = 2**20  # steps at once, which is 100 MB


@contextmanager
def stepped(actor: Actor) -> Iterator[Feedback]:
    """A freshly reset law for a simulator. A controller without a `target` of its own sees the arm from the target."""
    own = target_of(actor)

    def law(seen: NDArray[np.float64], target: float) -> NDArray[np.float64]:
        seen = seen.copy()
        if isinstance(actor, TracedController):
            actor.target = target
        else:
            seen[ARM] -= target
        return actor.commands(seen) if isinstance(actor, Agent) else check_actions(actor.act(seen[:4, 0]), 1)

    actor.reset()
    try:
        yield law
    finally:
        if isinstance(actor, TracedController):
            actor.target = own


def run_episodes(
    actor: Actor,
    conditions: Conditions,
    starts: NDArray[np.float64],
    seed: Any = 0,
    threads: int | None = None,
    law: Law | None = None,
) -> Scores:
    """Each score is (starts,). `seed` draws the worlds one by one, so every controller meets the same ones.

    A task with no target takes the actor's. A `law` runs in place of a traced controller's own.
    """
    conditions = conditions._replace(task=conditions.task._replace(target=conditions.task.target or target_of(actor)))
    rng, realism = np.random.default_rng(seed), conditions.realism
    if isinstance(actor, TracedController):
        law = law or actor.law
        law = law if realism else law.for_ideal_drive()
        if realism:
            starts = np.column_stack([starts, *realism.draw(conditions.rig, rng, len(starts))])
        with Threads(threads) as pool:
            return Scores(*(each[0] for each in rollout(law, conditions, starts, pool)))
    steps, parts = conditions.task.steps(conditions.plant.period)[0], []
    size = _MOST_RECORDED // steps if isinstance(actor, Agent) and actor.vectorized else 1
    for batch in np.split(starts, range(size, len(starts), size)):
        simulator = Simulator(conditions, len(batch))
        simulator.begin(batch, [rng] * len(batch))
        with stepped(actor) as feedback:
            history = simulator.record(feedback)
        history = history[np.minimum(np.arange(steps + 1), len(history) - 1)]  # an early end lasts
        history[:, :4, (history[:, ENDED] == DIVERGED).any(axis=0)] = np.inf
        parts.append(score(conditions, history[:, :4], history[:-1, COMMAND], simulator.cases))
    return Scores(*(np.hstack(each)[0] for each in zip(*parts, strict=True)))
