"""Whole episodes of any controller from many starts, stepped from Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rip_env.controllers import Actor, Compiled
from rip_env.controllers.agent import Agent
from rip_env.physics.rig import Rig
from rip_env.simulation.observations import check_actions
from rip_env.simulation.realism import Realism
from rip_env.simulation.simulator import COST, ENDED, IN_BAND, STOPPED, STRAY, VOLTS, Simulator
from rip_env.task.scenarios import EPISODE_STEPS, HOLD_STEPS


class Episodes(NamedTuple):
    """Each is (starts,)."""

    cost: NDArray[np.float64]  # inf if it ended early
    solved: NDArray[np.bool_]
    held: NDArray[np.bool_]  # within the hardware trials' band
    hit_stop: NDArray[np.bool_]
    final_rms_volts: NDArray[np.float64]


def run_episodes(
    actor: Actor, rig: Rig, starts: NDArray[np.float64], realism: Realism | None = None, seed: Any = 0
) -> Episodes:
    """All at once if the controller can take a batch, else one by one. `seed` draws the realism."""
    rng = np.random.default_rng(seed)

    def run(own: NDArray[np.float64], law: Callable[[NDArray[np.float64]], Any]) -> Episodes:
        simulator = Simulator(rig, len(own), realism)
        for index, start in enumerate(own):
            simulator.begin(index, start, rng)
        simulator.refresh()
        return _lockstep(simulator, law, rig.motor.max_voltage)

    def alone(start: NDArray[np.float64]) -> Episodes:
        actor.reset()
        return run(start[None], lambda seen: check_actions(actor.act(seen[:4, 0].copy()), 1))

    if isinstance(actor, Compiled):
        batch = actor.batch(len(starts))
        return run(starts, lambda seen: batch(seen[:4]))
    if isinstance(actor, Agent) and actor.vectorized:
        actor.reset()
        return run(starts, actor.volts)
    return Episodes(*map(np.concatenate, zip(*map(alone, starts), strict=True)))


def _lockstep(simulator: Simulator, law: Callable[[NDArray[np.float64]], Any], limit: float) -> Episodes:
    table, seen = simulator.table, simulator.seen
    cost, ended, outside, stray, power = np.zeros((5, table.shape[1]))
    for remaining in reversed(range(EPISODE_STEPS)):
        table[VOLTS] = law(seen)
        simulator.step()
        cost += table[COST]
        ended = np.where(ended, ended, table[ENDED])
        if remaining < HOLD_STEPS:
            outside += 1 - table[IN_BAND]
            stray = np.maximum(stray, table[STRAY])
            power += table[VOLTS].clip(-limit, limit) ** 2 / HOLD_STEPS
    whole = ended == 0
    return Episodes(
        np.where(whole, cost, np.inf), whole & (outside == 0), whole & (stray < 1), ended == STOPPED, np.sqrt(power)
    )
