"""Networks as a control law for the episode loop."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, aligned, store, zeros
from neuro.network import Network, Networks
from neuro.network.fusion import fuse, room_to_fuse
from neuro.network.linear import Linearization, linearize
from rip_env.controllers.search_law import SearchLaw
from rip_env.controllers.wiring import MEMORY, Wiring, command, sense
from rip_env.physics.dynamics import State, load_state
from rip_env.simulation.episodes import BLOCK, Job, episode_loop
from rip_env.simulation.linear_loop import Gains
from rip_env.simulation.rates import weight_at

HUGE_WEIGHT = 1e9  # beyond it a network gets the worst cost
_Memory = tuple[Networks, NDArray[np.int64], NDArray[Any]]  # the fused network, scratch space, and the values


class NetworkLaw(NamedTuple):
    wiring: Wiring
    networks: Networks

    @property
    def unusable(self) -> NDArray[np.bool_]:
        networks, unusable = self.networks, np.zeros(self.networks.size, bool)
        if not (safe := np.abs(networks.weight) <= HUGE_WEIGHT).all():
            bounds = networks.first_link[networks.first_node]
            unusable[np.searchsorted(bounds, np.flatnonzero(~safe), "right") - 1] = True
        return unusable

    def astype(self, dtype: DTypeLike) -> Self:
        weights = np.where(np.abs(self.networks.weight) <= HUGE_WEIGHT, self.networks.weight, 0).astype(dtype)
        return self._replace(networks=self.networks._replace(weight=weights))

    @property
    def cancels_dead_zone(self) -> bool:
        return bool(self.wiring.dead_zone)

    @property
    def rate_filter(self) -> float:
        """The weight with which a real rig's rates are estimated."""
        return self.wiring.rate_filter or weight_at(self.wiring.period)

    def with_network(self, network: Network) -> Self:
        return self._replace(networks=Networks.of([network]))

    def for_ideal_drive(self) -> Self:
        return self._replace(wiring=self.wiring._replace(dead_zone=0.0))

    def linearization(self, arm: float = 0.0, action: float = 0.0) -> Linearization:
        """The network's, with the pendulum upright and the arm and the past actions steady at these values."""
        return linearize(self.networks, *self.wiring.at_upright(arm, action))

    def gains(self, arm: float = 0.0, action: float = 0.0) -> Gains:
        """A mirror changes nothing here, since ½ (f(x) − f(−x)) has the slopes of f."""
        wiring, network = self.wiring, self.linearization(arm, action)
        nodes = len(network.memory)
        system = np.zeros((self.networks.size, nodes + 4, nodes + 7))  # the memory: those nodes, then three actions
        system[:, :nodes] = network.slopes[:, network.memory]
        system[:, nodes] = wiring.output_scale * network.slopes[:, self.networks.outputs[0, 0]]
        system[:, [nodes + 1, nodes + 2], [nodes, nodes + 1]] = 1.0
        system[:, -1] = wiring.command_limit * system[:, nodes]
        return Gains.without_unread(system, self.rate_filter)

    def run(self, job: Job) -> None:
        if job.cases.dtype == np.float32:
            SearchLaw(*self).run(job)
        else:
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
