"""Many networks, each from many starts, in closed loop: SIMD across lanes and threads across blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.jit import inline, kernel
from neuro.lanes import Lanes, is_single, load, maximum, store, zeros
from neuro.network import Networks
from neuro.threads import Threads
from rip_env.controllers.wiring import Wiring, command, sense
from rip_env.dynamics import State, load_state, step
from rip_env.plant import DT, Plant
from rip_env.task import EPISODE_STEPS, HOLD_STEPS, LIMIT, QUIET, error, in_band, shaped_error

BLOCK = 32  # lanes stepped together: enough independent work to hide the latency of RK4's chain
NARROW = 4  # with up to this many starts, several networks share a block
HUGE_WEIGHT = 1e9
_HOLD_SHARE = HOLD_STEPS / EPISODE_STEPS


@dataclass(frozen=True)
class Scores:
    """Each is (networks, starts). A diverged run, or a network with a huge weight, has inf throughout."""

    cost: NDArray[np.float64]  # the reported cost
    shaped: NDArray[np.float64]  # the integral of the shaped error
    final_drop: NDArray[np.float64]  # mean over the last fifth: 0 upright, 1 hanging
    final_action: NDArray[np.float64]  # RMS share of the voltage limit over the last fifth
    unsettled: NDArray[np.float64]  # the share of the run up to the last step outside the band
    peak_arm: NDArray[np.float64]  # rad

    @property
    def solved(self) -> NDArray[np.bool_]:
        return self.unsettled <= 1 - _HOLD_SHARE + 1e-6

    @property
    def quiet(self) -> NDArray[np.bool_]:
        return self.final_action < QUIET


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
    totals = np.empty((6, blocks * BLOCK), dtype)
    n_values = networks.n_values

    def work(first: int, stop: int) -> None:
        values = np.empty((n_values + 1, 2 * BLOCK), dtype)
        _run_blocks(plant, wiring, tame, lanes, group, steps, first, stop, values, totals)

    threads.split(work, blocks)
    table = totals[:, : networks.size * group].reshape(6, -1, group)[:, :, : len(starts)].astype(np.float64)
    table[:, ~(table[0] + table[5] < LIMIT)] = np.inf
    if huge.any():
        table[:, np.searchsorted(networks.first_link[networks.first_node], np.flatnonzero(huge), "right") - 1] = np.inf
    cost, shaped, final_drop, final_power, unsettled, peak_arm = table
    return Scores(cost, shaped, final_drop, np.sqrt(final_power), unsettled, peak_arm)


@inline
def _flush(x: Lanes) -> Lanes:
    """Round away less than 1e-10. A perfect balance would decay to subnormal floats, which are slow."""
    return (x + 2.0**-10) - 2.0**-10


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
    hold = max(1, round(steps * _HOLD_SHARE))
    for block in range(first, stop):
        lane = block * BLOCK
        index = lane // group
        for row in range(len(values)):
            store(values, row, 0, wide)
            store(values, row, BLOCK, wide)
        x = load_state(starts, lane % group, wide)
        cost = shaped = final_drop = final_power = unsettled = peak_arm = wide
        for t in range(steps):
            sense(wiring, x, values)
            if group == NARROW:
                for n in range(BLOCK // NARROW):
                    part = command(wiring, networks, min(index + n, last), values, n * NARROW, narrow)
                    store(values, actions, n * NARROW, part)
                action = load(values, actions, 0, wide)
            else:
                action = command(wiring, networks, index, values, 0, wide)
            x = step(plant, x, action * wiring.max_voltage)
            if is_single(wide):
                x = State(_flush(x.theta), _flush(x.alpha), _flush(x.theta_dot), _flush(x.alpha_dot), x.sin, x.cos)
            cost += error(x)
            shaped += shaped_error(plant, x)
            unsettled = maximum(unsettled, (1.0 - in_band(x)) * (t + 1.0))
            peak_arm = maximum(peak_arm, abs(x.theta))
            if t >= steps - hold:
                final_drop += 0.5 - 0.5 * x.cos
                final_power += action * action
        store(totals, 0, lane, cost * DT)
        store(totals, 1, lane, shaped * DT)
        store(totals, 2, lane, final_drop / hold)
        store(totals, 3, lane, final_power / hold)
        store(totals, 4, lane, unsettled / steps)
        store(totals, 5, lane, peak_arm)
