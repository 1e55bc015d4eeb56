"""Many networks, each from many starts, in closed loop: SIMD across lanes and threads across blocks."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.jit import kernel
from neuro.lanes import load, store, zeros
from neuro.network import Networks
from neuro.threads import Threads
from rip_env.controllers.wiring import Wiring, command, sense
from rip_env.dynamics import flushed, load_state, step
from rip_env.plant import Plant
from rip_env.scoring import BLOCK, TALLIES, Scores, count_step, hold_steps, new_tally, store_tally
from rip_env.task import EPISODE_STEPS

NARROW = 4  # with up to this many starts, several networks share a block
HUGE_WEIGHT = 1e9  # beyond it a network gets the worst cost


def rollout(
    plant: Plant,
    wiring: Wiring,
    networks: Networks,
    starts: NDArray[np.float64],
    threads: Threads,
    steps: int = EPISODE_STEPS,
    dtype: DTypeLike = np.float64,
) -> Scores:
    """Run every network from every one of `starts` (starts, 4). No result depends on its neighbours."""
    group = NARROW if len(starts) <= NARROW else -(-len(starts) // BLOCK) * BLOCK
    blocks = -(-networks.size * group // BLOCK)
    lanes = np.zeros((4, group), dtype)
    lanes[:, : len(starts)] = starts.T
    lanes = np.tile(lanes, max(BLOCK // group, 1))
    huge = ~(np.abs(networks.weight) <= HUGE_WEIGHT)
    tame = networks._replace(weight=np.where(huge, 0, networks.weight).astype(dtype))
    totals = np.empty((TALLIES, blocks * BLOCK), dtype)
    n_values = networks.n_values

    def work(first: int, stop: int) -> None:
        values = np.empty((n_values + 1, 2 * BLOCK), dtype)
        _run_blocks(plant, wiring, tame, lanes, group, steps, first, stop, values, totals)

    threads.split(work, blocks)
    table = totals[:, : networks.size * group].reshape(TALLIES, -1, group)[:, :, : len(starts)]
    table[:, np.searchsorted(networks.first_link[networks.first_node], np.flatnonzero(huge), "right") - 1] = np.inf
    return Scores.of(table)


@kernel
def _run_blocks(
    plant: Plant,
    wiring: Wiring,
    networks: Networks,
    starts: NDArray[Any],
    group: int,
    steps: int,
    first: int,
    stop: int,
    values: NDArray[Any],
    totals: NDArray[Any],
) -> None:
    """Lane n of `totals` is network n // group from start n % group."""
    wide, narrow = zeros(values, BLOCK), zeros(values, NARROW)
    actions, last = len(values) - 1, len(networks.outputs) - 1
    hold = hold_steps(steps)
    for block in range(first, stop):
        lane = block * BLOCK
        index = lane // group
        for row in range(len(values)):
            store(values, row, 0, wide)
            store(values, row, BLOCK, wide)
        x = load_state(starts, lane % group, wide)
        tally = new_tally(wide)
        for t in range(steps):
            sense(wiring, x, values)
            if group == NARROW:
                for n in range(BLOCK // NARROW):
                    part = command(wiring, networks, min(index + n, last), values, n * NARROW, narrow)
                    store(values, actions, n * NARROW, part)
                action = load(values, actions, 0, wide)
            else:
                action = command(wiring, networks, index, values, 0, wide)
            x = flushed(step(plant, x, action * wiring.max_voltage))
            tally = count_step(tally, plant, x, action, t, t >= steps - hold)
        store_tally(totals, lane, tally, steps)
