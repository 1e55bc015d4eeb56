"""A network's step as a plain function, alone or beside its mirror image."""

from collections.abc import Collection, Sequence

from neuro.network.activations import ACTIVATIONS, bounded, leak
from neuro.network.graph import Network, Networks, Topology
from neuro.network.mirror import EVEN, MIXED, ODD, parities
from neuro.symbolic import Memory, Real, dot, named


def step_network(network: Network, memory: Memory, inputs: Sequence[Real], outputs: Sequence[str]) -> list[Real]:
    """The outputs, which get these names. Each node's value is kept in `memory`."""
    packed = Networks.of([network])
    names = packed.topology.node_names(outputs)
    _step(packed.topology, packed.weight.tolist(), memory, inputs, names, ())
    return [memory[name] for name in outputs]


def step_to_output(
    topology: Topology, weights: Sequence[Real], memory: Memory, inputs: Sequence[Real], negated: Collection[int] | None
) -> Real:
    """The one output f(x). If some inputs are `negated` in a mirror image x̄, it is the odd part ½ (f(x) − f(x̄))."""
    kind = _step(topology, weights, memory, inputs, topology.node_names(["total"]), negated or ())[topology.outputs[0]]
    if negated is None or kind == ODD:
        return memory.total
    return odd_part(memory.total, memory.total_mirror) if kind == MIXED else 0.0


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

    def total(links: Sequence[tuple[int, Real]], name: str, start: Real = 0.0, twin: str = "") -> Real:
        terms = [(w, given[source] if source < first else memory[names[source - first] + twin]) for source, w in links]
        return named(name, dot(terms, start), is_shown=False)

    for name, node, kind in zip(names, topology.nodes, kinds[first:], strict=True):
        rate = next(remaining) if node.is_leaky else None
        links = [(source, next(remaining)) for source in node.sources]
        if kind == MIXED:
            mixed = [link for link in links if kinds[link[0]] == MIXED]
            even = total([link for link in links if kinds[link[0]] in (EVEN, 0)], f"{name}_even")
            odd = total([link for link in links if kinds[link[0]] == ODD], f"{name}_odd")
            sums = {
                name: total(mixed, f"{name}_sum", even + odd),
                f"{name}_mirror": total(mixed, f"{name}_mirror_sum", even - odd, "_mirror"),
            }
        else:
            sums = {name: total(links, f"{name}_sum")}
        for side, summed in sums.items():
            value = bounded(named(f"{side}_{node.activation}", ACTIVATIONS[node.activation](summed), is_shown=False))
            memory[side] = named(side, value if rate is None else leak(memory[side], value, rate))
    return kinds
