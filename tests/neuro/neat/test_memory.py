"""Leaky, integrating and product nodes and delayed links, against a direct reading of the genes."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuro import Evaluation, Loop
from neuro.compiled.jit import kernel
from neuro.compiled.lanes import zeros
from neuro.neat import NEAT, PRESETS, MutationOdds, NEATConfig, pack
from neuro.neat.genome import CHANGE, GATE, NOW, PREVIOUS
from neuro.network.activations import NAMES
from neuro.network.interpreter import propagate

MEMORY = {"link_delay": 0.6, "node_leak": 0.5, "node_integrator": 0.4, "node_product": 0.4, "activations": ("tanh",)}


@kernel
def run_all(networks, inputs, values, outputs):
    for index in range(len(outputs)):
        for t in range(len(inputs)):
            for row in range(inputs.shape[1]):
                values[index, row, 0] = inputs[t, row]
            propagate(networks, index, values[index], 0, zeros(inputs, 1))
            outputs[index, t] = values[index, networks.outputs[index, 0], 0]


def outputs_of(genomes, inputs):
    networks, outputs = pack(genomes), np.empty((len(genomes), len(inputs)))
    run_all(networks, inputs, np.zeros((len(genomes), networks.n_values, 1)), outputs)
    return outputs


def grown(config, seed):
    rng, optimizer = np.random.default_rng(seed), NEAT(2, 1, config, seed)
    Loop(optimizer, lambda genomes: Evaluation(8 * rng.random(len(genomes)) - genomes.counts[:, 1])).run(12)
    return optimizer.population


class Cycle(Exception):
    pass


def by_recursion(nodes, links, inputs):
    """The output, with each node's value defined from the genes. A genome with a cycle has no such definition."""
    hidden, under_way = {node["id"]: node for node in nodes}, set()

    @functools.cache
    def value(node, t):
        if t < 0 or node < 3:
            return 0.0 if t < 0 else (*inputs[t], 1.0)[node]
        if node in under_way:
            raise Cycle
        under_way.add(node)
        total, gate = 0.0, 1.0
        for link in links[(links["target"] == node) & (links["enabled"] > 0)]:
            now, before = value(link["source"], t), value(link["source"], t - 1)
            gate = now if link["reads"] == GATE else gate
            total += link["weight"] * {GATE: 0, NOW: now, PREVIOUS: before, CHANGE: now - before}[link["reads"]]
        under_way.remove(node)
        if node not in hidden:
            return total
        total = gate * (math.tanh(total) if NAMES[hidden[node]["activation"]] == "tanh" else total)
        total = min(max(total, -1000), 1000)
        if hidden[node]["integrates"]:
            return min(max(value(node, t - 1) + total / math.exp(hidden[node]["log_time_constant"]), -2.5), 2.5)
        return value(node, t - 1) + (total - value(node, t - 1)) / math.exp(hidden[node]["log_time_constant"])

    return [value(3, t) for t in range(len(inputs))]


@given(st.integers(0, 1000))
def test_a_packed_network_does_what_its_genes_say(seed):
    genomes = grown(NEATConfig(population=12, odds=MutationOdds(0.3), time_scale=2, **MEMORY), seed)
    inputs = np.random.default_rng(seed).normal(size=(6, 2))
    for nodes, links, (n, m), found in zip(*genomes.arrays[2:], outputs_of(genomes, inputs), strict=True):
        try:
            np.testing.assert_allclose(found, by_recursion(nodes[:n], links[:m], inputs), atol=1e-6)
        except Cycle:
            continue


@pytest.mark.parametrize(
    ("config", "remembers"),
    [(NEATConfig(**MEMORY), True), (NEATConfig(recurrent=False, **MEMORY), False), (PRESETS["paper"], False)],
)
def test_the_genes_appear_only_where_they_are_allowed(config, remembers):
    genomes = grown(config, 0)
    assert np.isin(genomes.links["reads"], (PREVIOUS, CHANGE)).any() == remembers
    assert genomes.nodes["log_time_constant"].any() == genomes.nodes["integrates"].any() == remembers
    assert (genomes.links["reads"] == GATE).any() == (config != PRESETS["paper"])


def test_most_seeds_find_a_product_with_a_product_node():
    inputs, costs = np.random.default_rng(0).uniform(-2, 2, (40, 2)), []
    config = NEATConfig(recurrent=False, node_product=0.5, activations=("linear",))

    def evaluate(genomes):
        return Evaluation(((outputs_of(genomes, inputs) - inputs.prod(axis=1)) ** 2).mean(axis=1))

    for seed in range(7):
        costs.append(Loop(NEAT(2, 1, config, seed), evaluate).run(150).optimizer.costs[0])
    assert np.median(costs) < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_difference_of_two_steps_is_soon_found(seed):
    inputs = np.random.default_rng(seed).normal(size=(40, 1))
    wanted, optimizer = np.diff(inputs[:, 0], prepend=0), NEAT(1, 1, NEATConfig(link_delay=0.5, time_scale=1), seed)
    Loop(optimizer, lambda genomes: Evaluation(((outputs_of(genomes, inputs) - wanted) ** 2).mean(axis=1))).run(80)
    assert optimizer.costs[0] < 1e-3
