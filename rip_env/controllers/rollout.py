"""Many networks, each from many starts, in closed loop: SIMD across lanes and threads across blocks."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.jit import kernel, take_turn
from neuro.compiled.lanes import aligned, load, store, zeros
from neuro.compiled.threads import Threads
from neuro.network import Networks
from neuro.network.fusion import fuse, room_to_fuse
from rip_env.controllers.wiring import MEMORY, Wiring, command, sense
from rip_env.physics.dynamics import flushed, load_state
from rip_env.physics.plant import Plant
from rip_env.simulation.realism import Realism
from rip_env.simulation.scoring import (
    BLOCK,
    TALLIES,
    Scores,
    count_cost,
    count_step,
    hold_steps,
    new_tally,
    store_tally,
)
from rip_env.simulation.world import Effects, move, observe
from rip_env.task.scenarios import EPISODE_STEPS, LIMIT

NARROW = 4  # a network gets a multiple of this many lanes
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
) -> Scores:
    """Run every network from every one of `starts` (starts, 4). No result depends on its neighbours.

    With `realism`, each row goes on with the world that was drawn for it.
    """
    totals = _run(plant, wiring, networks, starts, threads, steps, dtype, realism, detailed=True)
    return Scores.of(totals, realism.reach if realism else np.inf)


def total_costs(
    plant: Plant, wiring: Wiring, networks: Networks, starts: NDArray[np.float64], threads: Threads
) -> NDArray[np.float64]:
    """Each network's cost over whole episodes in float32, which is quicker to keep than all the scores."""
    costs = _run(plant, wiring, networks, starts, threads, EPISODE_STEPS, np.float32, None, detailed=False)[0]
    total = costs.sum(axis=1, dtype=np.float64)
    return np.where(total < LIMIT, total, np.inf)


def _run(
    plant: Plant,
    wiring: Wiring,
    networks: Networks,
    starts: NDArray[np.float64],
    threads: Threads,
    steps: int,
    dtype: DTypeLike,
    realism: Realism | None,
    detailed: bool,
) -> NDArray[Any]:
    """(TALLIES, networks, starts)."""
    group = -(-len(starts) // NARROW) * NARROW
    blocks = -(-networks.size * group // BLOCK)
    columns = np.arange(group + BLOCK) % group % len(starts)
    lanes = starts.T[:, columns].astype(dtype, order="C")
    effects = realism.effects if realism else None
    safe = np.abs(networks.weight) <= HUGE_WEIGHT
    tame = networks._replace(weight=np.where(safe, networks.weight, 0).astype(dtype))
    totals, turn = np.empty((TALLIES, blocks * BLOCK), dtype), np.zeros(1, np.int64)
    threads.split(
        lambda *_: _run_blocks(plant, effects, wiring, tame, lanes, group, steps, detailed, turn, totals), blocks
    )
    table = totals[:, : networks.size * group].reshape(TALLIES, -1, group)[:, :, : len(starts)]
    if not safe.all():
        table[:, np.searchsorted(networks.first_link[networks.first_node], np.flatnonzero(~safe), "right") - 1] = np.inf
    return table


@kernel
def _run_blocks(
    plant: Plant,
    effects: Effects | None,
    wiring: Wiring,
    networks: Networks,
    starts: NDArray[Any],
    group: int,
    steps: int,
    detailed: bool,
    turn: NDArray[np.int64],
    totals: NDArray[Any],
) -> None:
    """Lane n of `totals` is network n // group from start n % group. `starts` has its world below each state.

    Each thread takes the next block as it comes free.
    """
    like, hold = zeros(starts, BLOCK), hold_steps(steps)
    share = min(group & -group, BLOCK)  # their greatest common divisor: so many lanes in a row have one network
    members = np.empty(BLOCK // share, np.int64)
    union, scratch = room_to_fuse(networks, len(members), BLOCK)
    values = aligned(networks.n_inputs + 1 + len(union.activation) + MEMORY, 2 * BLOCK, starts.dtype)
    world = aligned(len(starts) - 4, BLOCK, starts.dtype)
    while True:
        lane = take_turn(turn) * BLOCK
        if lane >= totals.shape[1]:
            return
        for member in range(len(members)):
            members[member] = min((lane + member * share) // group, len(networks.outputs) - 1)
        fuse(networks, members, union, scratch)
        for row in range(len(values)):
            store(values, row, 0, like)
            store(values, row, BLOCK, like)
        for row in range(len(world)):
            store(world, row, 0, load(starts, 4 + row, lane % group, like))
        x, tally = load_state(starts, lane % group, like), new_tally(like)
        for t in range(steps):
            sense(wiring, observe(effects, world, 0, x), values)
            action = command(wiring, union, values, like)
            x = flushed(move(plant, effects, world, 0, x, action * wiring.max_voltage))
            tally = count_step(tally, plant, x, action, t, t >= steps - hold) if detailed else count_cost(tally, x)
        store_tally(totals, lane, tally, steps)
