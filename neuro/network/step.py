"""A network's step as a plain function, alone or beside its mirror image."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from neuro.network.activations import ACTIVATIONS, bounded, bounded_integral, leak
from neuro.network.graph import Network, Networks, Topology
from neuro.network.mirror import EVEN, MIXED, ODD, parities
from neuro.symbolic import Memory, Real, dot, named


def step_network(network: Network, memory: Memory, inputs: Sequence[Real], outputs: Sequence[str]) -> list[Real]:
    """The outputs, which get these names. Each node's value is kept in `memory`."""
    packed = Networks.of([network])
    names = packed.topology.node_names(outputs)
    _step(packed.topology, packed.weight.tolist(), memory, inputs, names, ())
    return [memory[name] for name in outputs]


class Output(NamedTuple):
    value: Real
    gain: Real  # the gate of the output's node, or 1


def step_to_output(
    topology: Topology, weights: Sequence[Real], memory: Memory, inputs: Sequence[Real], negated: Collection[int] | None
) -> Output:
    """The one output f(x). If some inputs are `negated` in a mirror image x̄, it is the odd part ½ (f(x) − f(x̄)).

    The gain is then the even part of the gate.
    """
    names = topology.node_names(["total"])
    kinds = _step(topology, weights, memory, inputs, names, negated or ())

    def part(value: int, wanted: int) -> Real:
        if value <= topology.n_inputs:
            return [*inputs, 1.0][value] if negated is None or kinds[value] == wanted else 0.0
        name = names[value - topology.n_inputs - 1]
        if negated is None or kinds[value] == wanted:
            return memory[name]
        if kinds[value] != MIXED:
            return 0.0
        return (odd_part if wanted == ODD else even_part)(memory[name], memory[f"{name}_mirror"])

    gate = dict(topology.numbered)[topology.outputs[0]].gate
    return Output(part(topology.outputs[0], ODD), 1.0 if gate is None else part(gate, EVEN))


def even_part(value: Real, image: Real) -> Real:
    return 0.5 * (value + image)


def odd_part(value: Real, image: Real) -> Real:
    return 0.5 * (value - image)


def _step(
    topology: Topology,
    weights: Sequence[Real],
    memory: Memory,
    inputs: Sequence[Real],
    names: Sequence[str],
    negated: Collection[int],
) -> list[int]:
    """`weights` are in the order of `Networks`. Returns each value's parity.

    Only a node that is neither odd nor even needs a twin for the mirror image. The two share the sums of their odd and
    their even links.
    """
    first, kinds, remaining = topology.n_inputs + 1, parities(topology, negated), iter(weights)
    given = [*inputs, 1.0]

    def read(source: int) -> Real:
        return given[source] if source < first else memory[names[source - first]]

    def image(source: int) -> Real:
        if kinds[source] == MIXED:
            return memory[f"{names[source - first]}_mirror"]
        return -read(source) if kinds[source] == ODD else read(source)

    def total(
        links: Sequence[tuple[int, Real]], name: str, start: Real = 0.0, of: Callable[[int], Real] = read
    ) -> Real:
        return named(name, dot([(weight, of(source)) for source, weight in links], start), is_shown=False)

    for name, node, kind in zip(names, topology.nodes, kinds[first:], strict=True):
        rate = next(remaining) if node.is_leaky else None
        if node.gate is not None:
            next(remaining)
        links = [(source, next(remaining)) for source in node.sources]
        if kind == MIXED:
            mixed = [link for link in links if kinds[link[0]] == MIXED]
            even = total([link for link in links if kinds[link[0]] in (EVEN, 0)], f"{name}_even")
            odd = total([link for link in links if kinds[link[0]] == ODD], f"{name}_odd")
            sums = {
                name: total(mixed, f"{name}_sum", even + odd),
                f"{name}_mirror": total(mixed, f"{name}_mirror_sum", even - odd, image),
            }
        else:
            sums = {name: total(links, f"{name}_sum")}
        values = {}
        for side, summed in sums.items():
            value = named(f"{side}_{node.activation}", ACTIVATIONS[node.activation](summed), is_shown=False)
            if node.gate is not None:
                value = value * (read(node.gate) if side == name else image(node.gate))
            values[side] = bounded(value)
        for side, value in values.items():
            if node.integrates:
                value = bounded_integral(memory[side] + rate * value)
            elif node.is_leaky:
                value = leak(memory[side], value, rate)
            memory[side] = named(side, value)
    return kinds
