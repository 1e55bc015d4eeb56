"""Networks as a law in float32, which only a search uses. They are rearranged for speed, so their rounding differs.

Only the signals that a link reads are computed, and their scales are folded into the weights. A node sums its odd
inputs o and its even inputs e once. It gets e + o, and its mirror image gets e − o.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import intp
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, aligned, fill, load, store
from neuro.network import Networks
from neuro.network.activations import LEAKY
from neuro.network.fusion import fuse, room_to_fuse
from neuro.network.graph import finish_node
from rip_env.controllers.wiring import MEMORY, PLAIN, ZONES, Wiring, is_even, signals_of, to_command
from rip_env.physics.dynamics import State
from rip_env.simulation.episodes import BLOCK, Job, episode_loop

_SIGNALS = len(PLAIN)
_BIAS = (len(ZONES) + 1) * _SIGNALS  # its row, after one for each signal in each zone. The nodes follow it
_ODD, _EVEN, _NODES = range(3)  # the kinds of source
_END, _NEXT = np.uint32(2**32 - 1), np.uint64(1)


class SearchLaw(NamedTuple):
    wiring: Wiring
    networks: Networks

    def run(self, job: Job) -> None:
        _run(self, job)


class _Plan(NamedTuple):
    """A block's networks, fused. Each node has a run of links for each kind of source.

    A run ends in a row of _END. If LLVM knew its length it would unroll it, which costs more than so few links gain.
    """

    union: Networks
    scratch: NDArray[np.int64]
    row: NDArray[np.uint32]  # (links,) of each one's source
    weight: NDArray[Any]  # (links, lanes)
    wired: NDArray[np.uint32]  # (zones + 1,) a bit for each signal that is read in that zone
    values: NDArray[Any]  # (rows + MEMORY, 2 · lanes); a node's second half is its mirror image


@helper
def _allocate(law: SearchLaw, count: int, dtype: DTypeLike) -> _Plan:
    union, scratch = room_to_fuse(law.networks, count, BLOCK)
    nodes, links = len(union.activation), len(union.source) + 3 * len(union.activation)
    return _Plan(
        union,
        scratch,
        np.empty(links, np.uint32),
        aligned(links, BLOCK, dtype),
        np.empty(len(ZONES) + 1, np.uint32),
        aligned(_BIAS + 1 + nodes + MEMORY, 2 * BLOCK, dtype),
    )


@inline
def _begin(law: SearchLaw, members: NDArray[np.int64], plan: _Plan, zero: Lanes) -> None:
    wiring, union, count = law.wiring, plan.union, 0
    zone: Any
    signal: Any
    row: Any
    fuse(law.networks, members, union, plan.scratch)
    for zone in range(len(plan.wired)):
        plan.wired[zone] = 0
    for node in range(union.first_node[1]):
        for wanted in range(3):
            for link in range(union.first_link[node] + (union.activation[node] >= LEAKY), union.first_link[node + 1]):
                source, scale = np.int64(union.source[link]), 1.0
                row, kind = _BIAS + source - union.n_inputs, _NODES if source > union.n_inputs else _EVEN
                if source < union.n_inputs:
                    signal, zone = np.int64(wiring.signal[source]), np.int64(wiring.zone[source])
                    row, kind, scale = (
                        zone * _SIGNALS + signal,
                        _EVEN if is_even(signal) else _ODD,
                        wiring.scale[source],
                    )
                    plan.wired[zone] |= 1 << signal
                if kind == wanted:
                    plan.row[count] = row
                    store(plan.weight, count, 0, scale * load(union.weight, link, 0, zero))
                    count += 1
            plan.row[count] = _END
            count += 1
    for row in range(len(plan.values)):
        store(plan.values, row, 0, fill(zero, 1.0 if row == _BIAS else 0.0))
        store(plan.values, row, BLOCK, zero)


@inline
def _write(plan: _Plan, zone: int, weight: Lanes, signals: tuple[Lanes, ...]) -> None:
    wired = plan.wired[zone]
    for number, signal in enumerate(signals):
        if wired & (1 << number):
            store(plan.values, zone * _SIGNALS + number, 0, weight * signal)


@inline
def _sum(plan: _Plan, link: Any, zero: Lanes) -> tuple[Lanes, Any]:
    """Of the run that starts at `link`, and the start of the next."""
    total = zero
    while plan.row[link] != _END:
        total += load(plan.weight, link, 0, zero) * load(plan.values, plan.row[link], 0, zero)
        link += _NEXT
    return total, link + _NEXT


@inline
def _act(law: SearchLaw, plan: _Plan, seen: State, target: float) -> Lanes:
    wiring, union, values, zero = law.wiring, plan.union, plan.values, fill(seen.theta, 0.0)
    signals, (up, level, down, anywhere) = signals_of(wiring, seen, target, values)
    _write(plan, intp(0), up, signals)  # LLVM would not unroll a loop over the zones
    _write(plan, intp(1), level, signals)
    _write(plan, intp(2), down, signals)
    _write(plan, intp(3), anywhere, signals)
    link = np.uint64(0)
    for node in range(union.first_node[1]):
        odd, link = _sum(plan, link, zero)
        even, link = _sum(plan, link, zero)
        own, image = even + odd, even - odd
        while plan.row[link] != _END:
            weight = load(plan.weight, link, 0, zero)
            own += weight * load(values, plan.row[link], 0, zero)
            image += weight * load(values, plan.row[link], BLOCK, zero)
            link += _NEXT
        link += _NEXT
        finish_node(union, node, own, values, _BIAS + 1 + node, 0)
        if wiring.mirror:
            finish_node(union, node, image, values, _BIAS + 1 + node, BLOCK)
    return to_command(wiring, values, _BIAS + union.outputs[0, 0] - union.n_inputs, zero)


_loop = episode_loop(_allocate, _begin, _act)


@kernel
def _run(law: SearchLaw, job: Job) -> None:
    _loop(law, job)
