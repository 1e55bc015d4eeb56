"""Networks as a control law for the episode loop."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, aligned, store, zeros
from neuro.network import Networks
from neuro.network.fusion import fuse, room_to_fuse
from rip_env.controllers.wiring import MEMORY, Wiring, command, sense
from rip_env.physics.dynamics import State, load_state
from rip_env.simulation.episodes import BLOCK, Job, episode_loop

HUGE_WEIGHT = 1e9  # beyond it a network gets the worst cost
_Memory = tuple[Networks, NDArray[np.int64], NDArray[Any]]  # the fused network, scratch space, and the values


class NetworkLaw(NamedTuple):
    wiring: Wiring
    networks: Networks

    @property
    def unusable(self) -> NDArray[np.bool_]:
        networks, unusable = self.networks, np.zeros(self.networks.size, bool)
        if not (safe := np.abs(networks.weight) <= HUGE_WEIGHT).all():
            unusable[np.searchsorted(networks.first_link[networks.first_node], np.flatnonzero(~safe), "right") - 1] = (
                True
            )
        return unusable

    def astype(self, dtype: DTypeLike) -> Self:
        weights = np.where(np.abs(self.networks.weight) <= HUGE_WEIGHT, self.networks.weight, 0).astype(dtype)
        return self._replace(networks=self.networks._replace(weight=weights))

    def for_ideal_drive(self) -> Self:
        return self._replace(wiring=self.wiring._replace(dead_zone=0.0))

    def run(self, job: Job) -> None:
        _run(self, job)


@helper
def _allocate(law: NetworkLaw, count: int, dtype: DTypeLike) -> _Memory:
    union, scratch = room_to_fuse(law.networks, count, BLOCK)
    return union, scratch, aligned(union.n_inputs + 1 + len(union.activation) + MEMORY, 2 * BLOCK, dtype)


@inline
def _begin(law: NetworkLaw, members: NDArray[np.int64], memory: _Memory, zero: Lanes) -> None:
    union, scratch, values = memory
    fuse(law.networks, members, union, scratch)
    for row in range(len(values)):
        store(values, row, 0, zero)
        store(values, row, BLOCK, zero)


@inline
def _act(law: NetworkLaw, memory: _Memory, seen: State, target: float) -> Lanes:
    union, _, values = memory
    sense(law.wiring, seen, target, values)
    return command(law.wiring, union, values, seen.theta)


_loop = episode_loop(_allocate, _begin, _act)


@kernel
def _run(law: NetworkLaw, job: Job) -> None:
    _loop(law, job)


@kernel
def act(law: NetworkLaw, states: NDArray[Any], target: float, values: NDArray[Any], commands: NDArray[Any]) -> None:
    """One step of one network on each column of `states`, with its memory in `values` (columns, values, 2)."""
    one = zeros(values, 1)
    for i in range(len(values)):
        sense(law.wiring, load_state(states, i, one), target, values[i])
        store(commands, 0, i, command(law.wiring, law.networks, values[i], one))
