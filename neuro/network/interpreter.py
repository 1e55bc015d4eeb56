"""The compiled interpreter of packed networks, for where there are too many structures to trace each one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, fill, load, store, width
from neuro.compiled.traced import on_lanes, one_of
from neuro.network.activations import ACTIVATIONS, GATED, INTEGRATES, LEAKY, bounded, bounded_integral, leak
from neuro.network.graph import Networks

_activate = one_of(list(ACTIVATIONS.values()))
_bounded = on_lanes(bounded)
_bounded_integral = on_lanes(bounded_integral)
_leak = inline(leak)


@inline
def _weight(weights: NDArray[Any], link: int, template: Lanes) -> Lanes:
    if weights.ndim == 2:
        return load(weights, link, 0, template)
    return fill(template, weights[link])


@inline
def propagate(
    networks: Networks, index: int, values: NDArray[Any], column: int, template: Lanes, twice: bool = False
) -> None:
    """One step of one network, on the lanes of `values` (values, lanes) that start at `column`.

    `template` gives only the width and precision of the lanes. `twice` also steps the lanes that follow, which is
    quicker than a second call: each weight is loaded once, and the two sums do not wait for each other.
    """
    row = networks.n_inputs
    sides = 2 if twice else 1
    for side in range(sides):
        store(values, row, column + side * width(template), fill(template, 1.0))
    for node in range(networks.first_node[index], networks.first_node[index + 1]):
        code, first = networks.activation[node], networks.first_link[node]
        is_leaky, is_gated = code & LEAKY != 0, code & GATED != 0
        total = other = fill(template, 0.0)
        for link in range(np.uint32(first + is_leaky + is_gated), networks.first_link[node + 1]):
            weight = _weight(networks.weight, link, template)
            total += weight * load(values, networks.source[link], column, template)
            if twice:
                other += weight * load(values, networks.source[link], column + width(template), template)
        row += 1
        for side in range(sides):
            place = column + side * width(template)
            value = _activate(code % GATED, other if side else total)
            if is_gated:
                value *= load(values, networks.source[first + is_leaky], place, template)
            value = _bounded(value)
            if is_leaky:
                last, rate = load(values, row, place, template), _weight(networks.weight, first, template)
                value = _bounded_integral(last + rate * value) if code & INTEGRATES else _leak(last, value, rate)
            store(values, row, place, value)
