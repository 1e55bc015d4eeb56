"""A controller's network as straight-line code, with as few operations as an 8-bit processor can be given.

Three things save most of them. The inputs' scales are folded into the weights. Only one of "when_up" and "when_down"
is ever above 0, so the two share a product. And the mirror image shares its sums with the network.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.network import Node
from rip_env.controllers.equations import plain_network
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import SIGNALS, STEEPNESS
from rip_env.export.languages import Language

_Sum = Mapping[str, NDArray[np.float64]]  # the weights when up and when down, by signal; the bias is ""
_UNBOUNDED = ("negate", "abs", "relu", "square")


class Program(NamedTuple):
    """The part of a step between the estimated rates and the action."""

    constants: dict[str, str]  # expressions, by name and in order
    nodes: list[list[str]]  # each node's statements, which add up in x
    action: str
    values: int  # that it keeps
    activations: set[str]  # that it calls, as rip_NAME
    kinetic: float | None  # of the energy, or None if it reads neither that nor its past actions
    dead_zone: tuple[float, float]  # the steepness and the size of its inverse
    leaks: bool  # whether it would remember a spike for long

    @property
    def statements(self) -> list[str]:
        return [*self.constants.values(), *(line for node in self.nodes for line in node), self.action]


def network_program(controller: Controller, language: Language) -> Program:
    network, wiring = plain_network(controller, limit=1.0)[0], controller.law.wiring
    first, zoned, nodes = network.n_inputs + 1, {}, []
    for number, node in enumerate(network.nodes):
        terms: _Sum = defaultdict(lambda: np.zeros(2))
        for source, weight in node.links:
            name, factors = language.value(source - first) if source >= first else "", np.ones(2)
            if source < network.n_inputs:
                (name, zone), scale = SIGNALS[controller.inputs[source].signal], controller.inputs[source].scale
                factors = scale * np.array([zone != "when_down", zone != "when_up"])
                if zone:
                    share = "level" if zone == "when_level" else "steep"
                    zoned[f"{name}_{share}"] = f"{name} * {share}"
                    name = f"{name}_{share}"
            terms[name][:] += weight * factors
        nodes.append([*_summed(terms, language), _stored(node, language.value(number), language)])
    return Program(
        constants=zoned,
        nodes=nodes,
        action=language.value(network.outputs[0] - first),
        values=len(nodes),
        activations={"linear", *(node.activation for node in network.nodes)},
        kinetic=wiring.kinetic if wiring.extended else None,
        dead_zone=(STEEPNESS, wiring.dead_zone),
        leaks=any(node.time_constant > 1 for node in network.nodes),
    )


def _summed(terms: _Sum, language: Language) -> Iterator[str]:
    if not terms:
        yield f"x = {language.number(0)}"
    for place, (name, (up, down)) in enumerate(sorted(terms.items(), key=lambda term: bool(term[0]))):  # the bias first
        weight = language.number(up) if up == down else language.either.format(*map(language.number, (up, down)))
        if name and up == down and abs(up) == 1:
            yield f"x = x {'+' if up > 0 else '-'} {name}" if place else f"x = {'' if up > 0 else '-'}{name}"
        elif place:
            yield language.add_product.format("x", weight, name)
        else:
            yield f"x = {weight} * {name}" if name else f"x = {weight}"


def _stored(node: Node, value: str, language: Language) -> str:
    result = f"rip_{node.activation}(x)"
    result = f"rip_linear({result})" if node.activation in _UNBOUNDED else result
    if node.time_constant == 1:
        return f"{value} = {result}"
    return f"{value} = {value} + {language.number(1 / node.time_constant)} * ({result} - {value})"
