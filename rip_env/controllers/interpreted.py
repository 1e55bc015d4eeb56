"""Episodes of networks whose structures are too many to trace each one: a population's, and a search's contenders.

All around the networks is traced once. A compiled loop calls that and the networks' interpreter in turn, on one table.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numba import intp
from numpy.typing import NDArray

from neuro.compiled.jit import in_place_kernel, inline, take_turn
from neuro.compiled.lanes import Lanes, aligned_zeros, load, store, zeros
from neuro.compiled.threads import Threads
from neuro.compiled.traced import run_blocks
from neuro.network import Networks
from neuro.network.activations import LEAKY
from neuro.network.fusion import fuse, room_to_fuse
from neuro.network.interpreter import propagate
from neuro.network.step import Output, even_part, odd_part
from neuro.symbolic import Memory, Real
from neuro.symbolic.kernel import LANES, Kernel, MemoryRows, Trace
from rip_env.controllers.network_law import NetworkLaw
from rip_env.controllers.wiring import Wiring
from rip_env.simulation.episodes import CASE_FIELDS, Episode

_NARROW = 4  # a network gets a multiple of this many lanes. An exact run has just these
_OUTPUT, _GATE = CASE_FIELDS, CASE_FIELDS + 2  # the rows of the output and its gate, each before its mirror image


class _Surroundings(NamedTuple):
    """The table has a case's rows, the output's, the memory's, and from `first_value` on two for each value."""

    begin: Kernel  # it gives the first inputs
    step: Kernel  # it takes the output, moves the rig, and gives the next inputs
    tallied: NDArray[np.int64]  # their rows
    first_value: int


class _Worker(NamedTuple):
    """One thread's. Lane n of `totals` is network n // group on case n % group."""

    begin: tuple[int, int]  # each job's addresses
    step: tuple[int, int]
    steps: int
    mirror: bool
    has_gate: bool  # whether the output has one
    table: NDArray[Any]  # (rows, lanes)
    values: NDArray[Any]  # its last rows as (values, 2 · lanes), with the mirror image in the second half
    tallied: NDArray[np.int64]
    cases: NDArray[Any]  # (fields, group + lanes)
    group: int
    turn: NDArray[np.int64]  # the next block; each thread takes one as it comes free
    totals: NDArray[Any]


class InterpretedLaw(NetworkLaw):
    """In a quick run, the networks of a block are fused, so that all its lanes are in use."""

    def tallies(self, episode: Episode, cases: NDArray[np.float64], threads: Threads) -> NDArray[Any]:
        count = self.networks.size
        # A population's outputs never have one, and a contender runs alone.
        has_gate = count == 1 and self.networks.network(0).output_gate is not None
        around = _surroundings(episode._replace(remembered=()), self.wiring, has_gate)
        remembered = [around.first_value + 2 * self._value_named(name) for name in episode.remembered]
        tallied = np.array([*around.tallied, *remembered])
        with np.errstate(over="ignore"):
            weights = self.weights.astype(episode.dtype)
        networks = self.networks._replace(weight=weights)
        lanes, table = around.step.lanes, episode.table(cases, _NARROW)
        group: int = table.shape[1]
        table = table.take(np.arange(group + lanes), axis=1, mode="wrap")
        members = lanes // math.gcd(group, lanes)  # that a block has room for
        blocks = -(-count * group // lanes)
        totals, turn = np.empty((len(tallied), blocks * lanes), episode.dtype), np.zeros(1, np.int64)

        def work(*_: int) -> None:
            union, scratch = room_to_fuse(networks, members, lanes)
            n_values = networks.n_inputs + 1 + len(union.activation)
            own = aligned_zeros(around.first_value + 2 * n_values, lanes, episode.dtype)
            begin, step = around.begin.on(own, own), around.step.on(own, own)
            values = own[around.first_value :].reshape(n_values, -1)
            worker = _Worker(
                begin=begin.addresses,
                step=step.addresses,
                steps=episode.steps,
                mirror=self.wiring.mirror,
                has_gate=has_gate,
                table=own,
                values=values,
                tallied=tallied,
                cases=table,
                group=group,
                turn=turn,
                totals=totals,
            )
            if episode.is_quick:
                _run_fused(networks, worker, np.empty(members, np.int64), union, scratch)
            else:
                _run_each(networks, worker)

        threads.split(work, blocks)
        return totals[:, : count * group].reshape(len(totals), count, group)

    def _value_named(self, field: str) -> int:
        """The number of a slow node, in a network that runs alone."""
        return self.slow_nodes[self.learned_fields.index(field)]


@functools.lru_cache(32)
def _surroundings(episode: Episode, wiring: Wiring, has_gate: bool) -> _Surroundings:
    rows, negated = MemoryRows(_GATE + 2), wiring.negated or ()
    tallies = [f"tally.{name}" for name in episode.tallied]

    def traced(moves: bool) -> tuple[Trace, dict[int, Real], list[Real]]:
        trace = Trace(episode.dtype)
        case = [trace.row(number) for number in range(CASE_FIELDS)]
        memory = rows.memory(trace) if moves else Memory()
        if moves:
            output = odd_part(trace.row(_OUTPUT), trace.row(_OUTPUT + 1)) if wiring.mirror else trace.row(_OUTPUT)
            gain = even_part(trace.row(_GATE), trace.row(_GATE + 1)) if wiring.mirror else trace.row(_GATE)
            episode.advance(case, memory, wiring.command(memory.part("law"), Output(output, gain if has_gate else 1.0)))
        else:
            episode.begin(case, memory)
        inputs = wiring.inputs(memory.part("law"), *episode.sense(case, memory))
        kept = memory.updates([*inputs, *(memory[name] for name in tallies)]) if moves else memory.written()
        return trace, rows.placed(kept), inputs

    def compiled(trace: Trace, results: dict[int, Real], inputs: list[Real]) -> Kernel:
        for number, value in enumerate(inputs):
            results[rows.size + 2 * number] = value
            if wiring.mirror:
                results[rows.size + 2 * number + 1] = -value if number in negated else value
        return Kernel(trace, results, LANES if episode.is_quick else _NARROW)

    begin, step = traced(moves=False), traced(moves=True)
    tallied = np.array([rows[name] for name in tallies])
    return _Surroundings(compiled(*begin), compiled(*step), tallied, rows.size)


@inline
def _run_block(networks: Networks, index: int, worker: _Worker, lane: int, zero: Lanes) -> None:
    table, values, output = worker.table, worker.values, networks.outputs[index, 0]
    node = intp(networks.first_node[index] + output) - networks.n_inputs - 1
    gate = (
        networks.source[networks.first_link[node] + (networks.activation[node] >= LEAKY)] if worker.has_gate else output
    )
    for row in range(len(table)):
        store(table, row, 0, load(worker.cases, row, lane % worker.group, zero) if row < CASE_FIELDS else zero)
    run_blocks(worker.begin[0], (worker.begin[1], 0, 1, 0))
    for _ in range(worker.steps):
        propagate(networks, index, values, 0, zero, worker.mirror)
        for side in range(2):
            store(table, _OUTPUT + side, 0, load(values, output, side * table.shape[1], zero))
            store(table, _GATE + side, 0, load(values, gate, side * table.shape[1], zero))
        run_blocks(worker.step[0], (worker.step[1], 0, 1, 0))
    for number in range(len(worker.tallied)):
        store(worker.totals, number, lane, load(table, worker.tallied[number], 0, zero))


@in_place_kernel
def _run_fused(
    networks: Networks, worker: _Worker, members: NDArray[np.int64], union: Networks, scratch: NDArray[np.int64]
) -> None:
    while True:
        lane = take_turn(worker.turn) * LANES
        if lane >= worker.totals.shape[1]:
            return
        for member in range(len(members)):
            members[member] = min((lane + member * LANES // len(members)) // worker.group, len(networks.outputs) - 1)
        fuse(networks, members, union, scratch)
        _run_block(union, intp(0), worker, lane, zeros(worker.table, LANES))


@in_place_kernel
def _run_each(networks: Networks, worker: _Worker) -> None:
    while True:
        lane = take_turn(worker.turn) * _NARROW
        if lane >= worker.totals.shape[1]:
            return
        _run_block(networks, lane // worker.group, worker, lane, zeros(worker.table, _NARROW))
