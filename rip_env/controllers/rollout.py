"""Many networks, each from many starts, in closed loop: SIMD across lanes and threads across blocks."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.jit import kernel
from neuro.lanes import load, store, zeros
from neuro.network import Networks
from neuro.threads import Threads
from rip_env.controllers.wiring import MEMORY, Wiring, command, sense
from rip_env.dynamics import flushed, load_state
from rip_env.hardware.realism import Realism
from rip_env.hardware.world import Effects, move, observe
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
    realism: Realism | None = None,
    worlds: NDArray[np.float64] | None = None,
) -> Scores:
    """Run every network from every one of `starts` (starts, 4). No result depends on its neighbours.

    With `realism`, `worlds` is what it drew, a column for each start.
    """
    group = NARROW if len(starts) <= NARROW else -(-len(starts) // BLOCK) * BLOCK
    blocks = -(-networks.size * group // BLOCK)
    columns = np.arange(max(group, BLOCK)) % group % len(starts)
    lanes = (starts.T if worlds is None else np.vstack([starts.T, worlds]))[:, columns].astype(dtype, order="C")
    effects = realism.effects if realism else None
    huge = ~(np.abs(networks.weight) <= HUGE_WEIGHT)
    tame = networks._replace(weight=np.where(huge, 0, networks.weight).astype(dtype))
    totals = np.empty((TALLIES, blocks * BLOCK), dtype)
    n_values = networks.n_values

    def work(first: int, stop: int) -> None:
        values, world = np.empty((n_values + 1 + MEMORY, 2 * BLOCK), dtype), np.empty((len(lanes) - 4, BLOCK), dtype)
        _run_blocks(plant, effects, wiring, tame, lanes, group, steps, first, stop, values, world, totals)

    threads.split(work, blocks)
    table = totals[:, : networks.size * group].reshape(TALLIES, -1, group)[:, :, : len(starts)]
    table[:, np.searchsorted(networks.first_link[networks.first_node], np.flatnonzero(huge), "right") - 1] = np.inf
    return Scores.of(table, realism.reach if realism else np.inf)


@kernel
def _run_blocks(
    plant: Plant,
    effects: Effects | None,
    wiring: Wiring,
    networks: Networks,
    starts: NDArray[Any],
    group: int,
    steps: int,
    first: int,
    stop: int,
    values: NDArray[Any],
    world: NDArray[Any],
    totals: NDArray[Any],
) -> None:
    """Lane n of `totals` is network n // group from start n % group. `starts` has its world below each state."""
    wide, narrow = zeros(values, BLOCK), zeros(values, NARROW)
    actions, last = len(values) - 1 - MEMORY, len(networks.outputs) - 1
    hold = hold_steps(steps)
    for block in range(first, stop):
        lane = block * BLOCK
        index = lane // group
        for row in range(len(values)):
            store(values, row, 0, wide)
            store(values, row, BLOCK, wide)
        for row in range(len(world)):
            store(world, row, 0, load(starts, 4 + row, lane % group, wide))
        x = load_state(starts, lane % group, wide)
        tally = new_tally(wide)
        for t in range(steps):
            sense(wiring, observe(effects, world, 0, x), values)
            if group == NARROW:
                for n in range(BLOCK // NARROW):
                    part = command(wiring, networks, min(index + n, last), values, n * NARROW, narrow)
                    store(values, actions, n * NARROW, part)
                action = load(values, actions, 0, wide)
            else:
                action = command(wiring, networks, index, values, 0, wide)
            x = flushed(move(plant, effects, world, 0, x, action * wiring.max_voltage))
            tally = count_step(tally, plant, x, action, t, t >= steps - hold)
        store_tally(totals, lane, tally, steps)
