"""A controller's network as straight-line code, with as few operations as an 8-bit processor can be given.

Three things save most of them. The inputs' scales are folded into the weights. Only one of "when_up" and "when_down"
is ever above 0, so the two share a product. And a sum is split into its odd and even parts, which the mirror image
needs only to subtract where the network adds.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from neuro.network import Node
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import EVEN, SIGNALS

_ODD, _EVEN, _MIXED = 1, 2, 3  # what a mirror does to a value: it negates it, keeps it, or neither
_ODD_ACTIVATIONS, _EVEN_ACTIVATIONS = ("linear", "negate", "tanh", "sin"), ("abs", "square", "gauss", "cos")
_UNBOUNDED = ("negate", "abs", "relu", "square")


class Language(NamedTuple):
    number: Callable[[float], str]
    either: str  # the first weight if the pendulum is up, else the second
    add_product: str  # to a total
    value: str  # a node's value, by side and number


C = Language(lambda value: f"{np.float32(value)!s}f", "(up ? {} : {})", "RIP_ADD({}, {}, {})", "c->values[{}][{}]")
PYTHON = Language(lambda value: str(np.float32(value)), "({} if up else {})", "{} += {} * {}", "v{}[{}]")


class Program(NamedTuple):
    zoned: dict[str, str]  # the products of a signal and a zone that it reads, by name
    nodes: list[list[str]]  # each node's statements, which use x, y and `activation`_of
    action: str

    @property
    def statements(self) -> list[str]:
        return [*self.zoned.values(), *(line for node in self.nodes for line in node), self.action]


def program(controller: Controller, language: Language) -> Program:
    parities, value, zoned = _parities(controller), language.value.format, {}
    first, nodes = controller.network.n_inputs + 1, []
    for index, node in enumerate(controller.network.nodes, start=first):
        sums: dict[int, dict[str, np.ndarray]] = {kind: defaultdict(lambda: np.zeros(2)) for kind in (1, 2, 3)}
        for source, weight in node.links:
            name, factors = value("{0}", source) if source >= first else "", np.ones(2)
            if source < first - 1:
                (plain, zone), scale = SIGNALS[controller.inputs[source].signal], controller.inputs[source].scale
                name, factors = plain, scale * np.array([zone != "when_down", zone != "when_up"])
                if zone:
                    share = "level" if zone == "when_level" else "steep"
                    name = f"{plain}_{share}"
                    zoned[name] = f"{plain} * {share}"
            sums[parities[source] or _ODD][name] += weight * factors
        nodes.append(list(_statements(node, index, sums, parities[index], language)))
    output = controller.network.outputs[0]
    plain, mirrored = (value(side, output) for side in (0, 1))
    scale = controller.output_scale
    if parities[output] == _MIXED:
        return Program(zoned, nodes, f"{language.number(scale / 2)} * ({plain} - {mirrored})")
    cancels = controller.mirror and parities[output] == _EVEN
    return Program(zoned, nodes, f"{language.number(0 if cancels else scale)} * {plain}")


def _parities(controller: Controller) -> list[int]:
    """Of every value, or 0 where it is always 0. Without a mirror there is one side, as if all were even."""
    network = controller.network
    if not controller.mirror:
        return [_EVEN] * network.n_values
    parities = [_EVEN if SIGNALS[item.signal][0] in EVEN else _ODD for item in controller.inputs]
    parities += [_EVEN, *[0] * len(network.nodes)]
    while True:  # a loop may carry a change round again
        before = list(parities)
        for target, node in enumerate(network.nodes, start=network.n_inputs + 1):
            parity = int(np.bitwise_or.reduce([0, *(parities[source] for source, _ in node.links)]))
            if node.activation not in _ODD_ACTIVATIONS:
                parity = _EVEN if parity == _ODD and node.activation in _EVEN_ACTIVATIONS else parity | _EVEN
            parities[target] |= parity
        if parities == before:
            return parities


def _statements(
    node: Node, index: int, sums: Mapping[int, Mapping[str, np.ndarray]], parity: int, language: Language
) -> Iterator[str]:
    def terms(kind: int, side: int = 0) -> Iterator[tuple[str, str]]:
        for name, weights in sorted(sums[kind].items(), key=lambda term: bool(term[0])):  # the bias first
            up, down = map(language.number, weights)
            yield up if up == down else language.either.format(up, down), name.format(side)

    def add(total: str, *parts: tuple[str, str]) -> Iterator[str]:
        (weight, name), *rest = parts or [(language.number(0), "")]
        yield f"{total} = {weight} * {name}" if name else f"{total} = {weight}"
        yield from (language.add_product.format(total, *part) for part in rest)

    if parity == _MIXED:
        yield from add("odd", *terms(_ODD))
        yield from add("even", *terms(_EVEN)) if sums[_EVEN] else ()
        yield from add("x", ("even + odd" if sums[_EVEN] else "odd", ""), *terms(_MIXED, 0))
        yield from add("y", ("even - odd" if sums[_EVEN] else "-odd", ""), *terms(_MIXED, 1))
    else:
        yield from add("x", *terms(_EVEN), *terms(_ODD))
    for side, total in enumerate("xy" if parity == _MIXED else "x"):
        value = language.value.format(side, index)
        result = total if node.activation == "linear" else f"rip_{node.activation}({total})"
        result = f"rip_linear({result})" if node.activation in ("linear", *_UNBOUNDED) else result
        leak = language.number(1 / node.time_constant)
        yield f"{value} += {leak} * ({result} - {value})" if node.time_constant > 1 else f"{value} = {result}"
