"""A controller's network as straight-line code, with as few operations as an 8-bit processor can be given.

Three things save most of them. The inputs' scales are folded into the weights. Only one of "when_up" and "when_down"
is ever above 0, so the two share a product. And a sum is split into its odd and even parts, which the mirror image
needs only to subtract where the network adds.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from neuro.network import Node
from neuro.network.mirror import EVEN, MIXED, ODD, parities
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import SIGNALS, STEEPNESS
from rip_env.export.languages import Language

_Sum = dict[str | int, np.ndarray]  # the weights when up and when down, by signal or by node
_UNBOUNDED = ("negate", "abs", "relu", "square")


class Program(NamedTuple):
    """The part of a step between the estimated rates and the action."""

    constants: dict[str, str]  # expressions, by name and in order
    nodes: list[list[str]]  # each node's statements, which use x, y, odd and even
    action: str
    values: tuple[int, int]  # the sides and the numbers that it keeps
    activations: set[str]  # that it calls, as rip_NAME
    kinetic: float | None  # of the energy, or None if it reads neither that nor its past actions
    dead_zone: tuple[float, float]  # the steepness and the size of its inverse
    leaks: bool  # whether it would remember a spike for long

    @property
    def statements(self) -> list[str]:
        return [*self.constants.values(), *(line for node in self.nodes for line in node), self.action]


def network_program(controller: Controller, language: Language) -> Program:
    network, wiring, value, zoned = controller.network, controller.law.wiring, language.value, {}
    kinds = parities(network, wiring.negated)  # without a mirror all are even, and there is one side
    first, nodes = network.n_inputs + 1, []
    for index, node in network.numbered:
        sums: dict[int, _Sum] = {kind: defaultdict(lambda: np.zeros(2)) for kind in (ODD, EVEN, MIXED)}
        for source, weight in node.links:
            name: str | int = source if source >= first else ""
            factors = np.ones(2)
            if source < first - 1:
                (plain, zone), scale = SIGNALS[controller.inputs[source].signal], controller.inputs[source].scale
                name, factors = plain, scale * np.array([zone != "when_down", zone != "when_up"])
                if zone:
                    share = "level" if zone == "when_level" else "steep"
                    name = f"{plain}_{share}"
                    zoned[name] = f"{plain} * {share}"
            sums[kinds[source] or ODD][name] += weight * factors
        nodes.append(list(_statements(node, index, sums, kinds[index], language)))
    plain, mirrored = (value(side, network.outputs[0]) for side in (0, 1))
    kind, scale = kinds[network.outputs[0]], controller.output_scale
    if kind == MIXED:
        action = f"{language.number(scale / 2)} * ({plain} - {mirrored})"
    else:
        action = f"{language.number(0 if controller.mirror and kind == EVEN else scale)} * {plain}"
    return Program(
        constants=zoned,
        nodes=nodes,
        action=action,
        values=(1 + controller.mirror, network.n_values),
        activations={"linear", *(node.activation for node in network.nodes)},
        kinetic=wiring.kinetic if wiring.extended else None,
        dead_zone=(STEEPNESS, wiring.dead_zone),
        leaks=any(node.time_constant > 1 for node in network.nodes),
    )


def _statements(node: Node, index: int, sums: Mapping[int, _Sum], parity: int, language: Language) -> Iterator[str]:
    def terms(kind: int, side: int = 0) -> Iterator[tuple[str, str]]:
        for name, weights in sorted(sums[kind].items(), key=lambda term: bool(term[0])):  # the bias first
            up, down = map(language.number, weights)
            yield (
                up if up == down else language.either.format(up, down),
                language.value(side, name) if isinstance(name, int) else name,
            )

    def add(total: str, *parts: tuple[str, str]) -> Iterator[str]:
        (weight, name), *rest = parts or [(language.number(0), "")]
        yield f"{total} = {weight} * {name}" if name else f"{total} = {weight}"
        yield from (language.add_product.format(total, *part) for part in rest)

    if parity == MIXED:
        yield from add("odd", *terms(ODD))
        yield from add("even", *terms(EVEN)) if sums[EVEN] else ()
        yield from add("x", ("even + odd" if sums[EVEN] else "odd", ""), *terms(MIXED, 0))
        yield from add("y", ("even - odd" if sums[EVEN] else "-odd", ""), *terms(MIXED, 1))
    else:
        yield from add("x", *terms(EVEN), *terms(ODD))
    for side, total in enumerate("xy" if parity == MIXED else "x"):
        value = language.value(side, index)
        result = total if node.activation == "linear" else f"rip_{node.activation}({total})"
        result = f"rip_linear({result})" if node.activation in ("linear", *_UNBOUNDED) else result
        leak = language.number(1 / node.time_constant)
        yield f"{value} = {value} + {leak} * ({result} - {value})" if node.time_constant > 1 else f"{value} = {result}"
