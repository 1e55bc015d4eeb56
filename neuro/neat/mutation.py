"""The seven mutations. Each returns whether it found something to change."""

import math

import numpy as np
from numba import intp
from numpy.random import Generator
from numpy.typing import NDArray

from neuro.compiled.jit import outlined
from neuro.neat.genome import (
    CHANGE,
    GATE,
    LINKS,
    NODES,
    PREVIOUS,
    Genome,
    Scratch,
    append_link,
    append_node,
    delete_link,
    delete_node,
    find,
    find_ends,
    reach,
    row,
)
from neuro.neat.operators import Operators, fresh_weight, normal, pick, step_size, uniform, within_memory
from neuro.network.activations import LINEAR


@outlined
def _pick_other(rng: Generator, count: int, a: int, b: int, c: int) -> int:
    while True:
        choice = pick(rng, count)
        if choice != a and choice != b and choice != c:
            return choice


@outlined
def mutate_by_difference(child: Genome, parents: Genome, current: int, operators: Operators, rng: Generator) -> bool:
    """w = w_r1 + F · (w_r2 − w_r3), or w += F · (w_r2 − w_r3) with `dbm_from_self`."""
    size = len(parents.counts)
    r1 = _pick_other(rng, size, current, current, current)
    r2 = _pick_other(rng, size, current, r1, r1)
    r3 = _pick_other(rng, size, current, r1, r2)
    base = child if operators.dbm_from_self else row(parents, r1)
    plus, minus = row(parents, r2), row(parents, r3)
    scale = operators.dbm_mean + operators.dbm_sd * normal(rng)
    changed = False
    for n in range(child.counts[LINKS]):
        link = child.links[n]
        i = find(base.links, base.counts[LINKS], link["id"])
        j = find(plus.links, plus.counts[LINKS], link["id"])
        k = find(minus.links, minus.counts[LINKS], link["id"])
        if i >= 0 and j >= 0 and k >= 0:
            difference = plus.links[j]["weight"] - minus.links[k]["weight"]
            if difference != 0:
                link["weight"] = base.links[i]["weight"] + scale * difference
                changed = True
    for n in range(child.counts[NODES]):
        node = child.nodes[n]
        if node["log_time_constant"]:
            j, k = find(plus.nodes, plus.counts[NODES], node["id"]), find(minus.nodes, minus.counts[NODES], node["id"])
            if j >= 0 and k >= 0:
                difference = plus.nodes[j]["log_time_constant"] - minus.nodes[k]["log_time_constant"]
                node["log_time_constant"] = within_memory(node["log_time_constant"] + scale * difference)
    return changed


@outlined
def _node_id(genome: Genome, position: int) -> int:
    return position if position < genome.n_fixed else genome.nodes[position - genome.n_fixed]["id"]


@outlined
def _pick_activation(operators: Operators, rng: Generator) -> int:
    return operators.activations[pick(rng, len(operators.activations))]


@outlined
def add_connection(
    genome: Genome, counter: NDArray[np.int64], operators: Operators, rng: Generator, scratch: Scratch
) -> bool:
    n_nodes = genome.n_fixed + genome.counts[NODES]
    source = pick(rng, n_nodes)
    target = genome.n_sources + pick(rng, n_nodes - genome.n_sources)
    if not operators.recurrent:
        find_ends(genome, scratch.ends)
        reach(genome, scratch.ends, target, target + 1, intp(0), scratch.marks[0])
        if scratch.marks[0, source]:
            return False
    append_link(genome, counter, _node_id(genome, source), _node_id(genome, target), fresh_weight(operators, rng))
    if operators.link_delay and uniform(rng) < operators.link_delay:
        link = genome.links[genome.counts[LINKS] - 1]
        link["reads"] = PREVIOUS + pick(rng, 2)
        link["weight"] *= operators.time_scale if link["reads"] == CHANGE else 1.0
    return True


@outlined
def change_activation(genome: Genome, counter: NDArray[np.int64], operators: Operators, rng: Generator) -> bool:
    if genome.counts[NODES] == 0:
        return False
    index = pick(rng, genome.counts[NODES])
    old, memory = genome.nodes[index]["id"], genome.nodes[index]["log_time_constant"]
    activation = _pick_activation(operators, rng)
    if activation == genome.nodes[index]["activation"]:
        return False
    integrates = genome.nodes[index]["integrates"]
    delete_node(genome, index)
    new = append_node(genome, counter, activation, memory, integrates)
    for i in range(genome.counts[LINKS]):
        link = genome.links[i]
        if link["source"] == old:
            link["source"] = new
        if link["target"] == old:
            link["target"] = new
    return True


@outlined
def remove_connection(genome: Genome, rng: Generator) -> bool:
    chosen, seen = -1, 0
    for i in range(genome.counts[LINKS]):
        link = genome.links[i]
        if link["source"] >= genome.n_sources or link["target"] >= genome.n_fixed:  # not input → output
            seen += 1
            if uniform(rng) * seen < 1:  # reservoir sampling
                chosen = i
    if seen:
        delete_link(genome, chosen)
    return seen > 0


@outlined
def merge_connections(genome: Genome, rng: Generator) -> bool:
    links, count = genome.links, genome.counts[LINKS]
    start = pick(rng, count)
    for offset in range(count):
        i = (start + offset) % count
        for j in range(i):
            older, newer = links[j], links[i]
            parallel = older["source"] == newer["source"] and older["target"] == newer["target"]
            if parallel and older["reads"] == newer["reads"]:
                if older["enabled"] == newer["enabled"]:
                    older["weight"] += newer["weight"]
                elif newer["enabled"]:  # a disabled link adds nothing to the sum
                    older["weight"], older["enabled"] = newer["weight"], 1
                delete_link(genome, i)
                return True
    return False


@outlined
def _add_gate(genome: Genome, counter: NDArray[np.int64], node: int, operators: Operators, rng: Generator) -> None:
    """Its source is an input or, where that may close a cycle, any older hidden node too."""
    n_inputs = genome.n_sources - 1
    choice = pick(rng, n_inputs + (genome.counts[NODES] - 1) * operators.recurrent)
    append_link(genome, counter, choice if choice < n_inputs else genome.nodes[choice - n_inputs]["id"], node, 1.0)
    genome.links[genome.counts[LINKS] - 1]["reads"] = GATE


@outlined
def add_node(genome: Genome, counter: NDArray[np.int64], operators: Operators, rng: Generator) -> bool:
    link = genome.links[pick(rng, genome.counts[LINKS])]
    if not link["enabled"] or link["reads"] == GATE:
        return False
    activation, memory = _pick_activation(operators, rng), 0.0
    integrates = intp(0)
    if operators.node_leak and uniform(rng) < operators.node_leak:
        memory = within_memory(math.log(0.2 * operators.time_scale) + uniform(rng) * math.log(100))
        activation = LINEAR if uniform(rng) < 0.5 else activation  # a filter
        if operators.node_integrator and uniform(rng) < operators.node_integrator:
            integrates = intp(1)
    node = append_node(genome, counter, activation, memory, integrates)
    if operators.node_product and uniform(rng) < operators.node_product:
        _add_gate(genome, counter, node, operators, rng)
    if uniform(rng) < operators.node_beside_link:
        # A node of one input cannot gate one signal by another, and would not last until it gained a second.
        for source in range(genome.n_sources):
            if source == link["source"] or uniform(rng) < operators.node_wiring:
                append_link(genome, counter, source, node, normal(rng))
        if link["source"] >= genome.n_sources:
            append_link(genome, counter, link["source"], node, normal(rng))
        if operators.node_loop and uniform(rng) < operators.node_loop:
            append_link(genome, counter, node, node, uniform(rng))
        if operators.node_fanout and link["source"] < genome.n_sources:  # fed by inputs alone, it closes no cycle
            for output in range(genome.n_sources, genome.n_fixed):
                if output != link["target"] and uniform(rng) < operators.node_fanout:
                    append_link(genome, counter, node, output, fresh_weight(operators, rng))
        weight = fresh_weight(operators, rng)  # mostly small, so that the child behaves much as before
    else:
        append_link(genome, counter, link["source"], node, 1.0)
        genome.links[genome.counts[LINKS] - 1]["reads"] = link["reads"]
        weight, link["enabled"] = link["weight"], 0
    append_link(genome, counter, node, link["target"], weight)
    return True


@outlined
def _mutate_time_constants(genome: Genome, size: float, rng: Generator) -> None:
    for i in range(genome.counts[NODES]):
        node = genome.nodes[i]
        if node["log_time_constant"]:
            node["log_time_constant"] = within_memory(node["log_time_constant"] + size * normal(rng))


@outlined
def mutate_weights(genome: Genome, operators: Operators, rng: Generator) -> bool:
    count = genome.counts[LINKS]
    if operators.log_uniform:
        size, share, always = step_size(operators, rng), uniform(rng) ** 2, pick(rng, count)
        for i in range(count):
            if i == always or uniform(rng) < share:
                scale = operators.time_scale if genome.links[i]["reads"] == CHANGE else 1.0
                genome.links[i]["weight"] += scale * size * normal(rng)
        _mutate_time_constants(genome, min(size, 1.0), rng)
        if uniform(rng) < 0.1:
            genome.links[pick(rng, count)]["enabled"] ^= 1
        return True
    for i in range(count):
        link = genome.links[i]
        if uniform(rng) * count < 1:
            link["weight"] = fresh_weight(operators, rng)
        else:
            link["weight"] += 0.01 * normal(rng)
        if uniform(rng) * count < 1:
            link["enabled"] ^= 1
    _mutate_time_constants(genome, 0.1, rng)
    return True
