import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuro.neat import NEATConfig, Phenotype
from neuro.network import Network, Networks, Node
from neuro.species.covariance import Covariance, Rates
from neuro.species.growth import Growing
from neuro.species.species import Species
from neuro.species.structure import Structure

CONFIG = NEATConfig(node_loop=0.5, start_with_changes=True)
INPUTS = np.random.default_rng(0).normal(size=(8, 3))
# A leaky node, two parallel links, two outputs and a delay node.
FOUNDER = Network(
    3,
    (
        Node("tanh", ((0, 0.5), (1, -1.0), (0, 0.25)), 3.0),
        Node("linear", ((4, 1.5), (2, 0.3), (7, 1.0))),
        Node("linear", ((3, 0.2), (4, -0.7))),
        Node("linear", ((2, -0.4),)),
    ),
    (5, 6),
)
BORN, NONE = Growing(*Structure.of(FOUNDER)), frozenset()


def network_of(growing):
    return growing.structure.network(growing.vector)


def outputs(network):
    running = Phenotype(Networks.of([network]))
    return np.array([running(row) for row in INPUTS])


def grown(seed):
    rng = np.random.default_rng(seed)
    growing = BORN.with_leaky_node(5.0, [0, 2]).with_hidden_node(CONFIG, 0.7, NONE, rng)
    species = Species.of(network_of(growing), CONFIG)
    species = species.with_links(3, CONFIG, NONE, 20, rng)
    return species.selected(species.covariance.draw(rng, 8))


def test_a_structure_and_its_vector_are_the_network():
    structure, vector = Structure.of(FOUNDER)
    np.testing.assert_allclose(outputs(structure.network(vector)), outputs(FOUNDER), atol=1e-12)
    assert structure.n_links == len(FOUNDER.links) - 1


def test_new_nodes_are_silent_or_nearly():
    leaky = BORN.with_leaky_node(5.0, [0, 2]).with_slow_node(9.0, [0, 1], np.random.default_rng(0)).with_adaptive_gain()
    np.testing.assert_allclose(outputs(network_of(leaky)), outputs(FOUNDER), atol=1e-12)
    hidden = network_of(leaky.with_hidden_node(CONFIG, 1.0, NONE, np.random.default_rng(0)))
    assert 0 < np.abs(outputs(hidden) - outputs(FOUNDER)).max() < 0.5


@given(st.integers(0, 1000))
def test_new_links_change_nothing_until_they_get_weight(seed):
    species = grown(seed)
    wider = species.with_links(2, CONFIG, NONE, 40, np.random.default_rng(seed))
    assert len(set(wider.structure.genes)) == len(wider.mean) > len(species.mean)
    np.testing.assert_allclose(outputs(wider.network), outputs(species.network), atol=1e-12)


@given(st.integers(0, 1000), st.data())
def test_pruning_a_link_equals_giving_it_a_weight_of_0(seed, data):
    species = grown(seed)
    structure = species.structure
    gene = data.draw(st.sampled_from([i for i, each in enumerate(structure.genes) if structure.is_weight(each)]))
    pruned, _ = species.without(gene)
    zeroed = species.children(species.removals([gene])).network(0)
    np.testing.assert_allclose(outputs(pruned.network), outputs(zeroed), atol=1e-9)
    assert len(pruned.network.links) == pruned.structure.n_links < structure.n_links


@pytest.mark.parametrize("timing", [[], [2]])
@pytest.mark.parametrize("seed", range(10))
def test_pruning_can_take_an_adaptive_gain_apart_in_any_order(seed, timing):
    rng = np.random.default_rng(seed)
    adapting = BORN.with_slow_node(3.0, [0, 1], rng).with_adaptive_gain()
    structure, vector = adapting.with_timing(timing) if timing else adapting
    vector = vector + rng.normal(0, 0.3, len(vector)) * [structure.is_weight(gene) for gene in structure.genes]
    assert len(structure.network(vector).links) == structure.n_links == BORN.structure.n_links + 9 + 2 * len(timing)
    while structure.gates:
        is_rule = [structure.activations[target - 4] in ("clip", "exp") for _, target in structure.genes]
        gene = rng.choice([i for i, each in enumerate(structure.genes) if is_rule[i] and structure.is_weight(each)])
        vector[gene] = 0
        zeroed = outputs(structure.network(vector))
        structure, kept = structure.without(gene)
        vector = vector[kept]
        np.testing.assert_allclose(outputs(structure.network(vector)), zeroed, atol=1e-12)
    assert structure == BORN.structure


@pytest.mark.parametrize("seed", range(5))
def test_only_a_rule_of_adaptation_comes_to_read_the_reserved_inputs(seed):
    rng, reserved, config = np.random.default_rng(seed), frozenset([1, 2]), NEATConfig()
    growing = Growing(*Structure.of(Network(3, (Node("linear", ((0, 1.0),)),), (4,))))
    species = Species.of(network_of(growing.with_slow_node(3.0, [1], rng).with_adaptive_gain()), config)
    for age in range(6):
        growing = Growing(species.structure, species.mean).with_hidden_node(config, 0.5, reserved, rng)
        species = species.grown(growing, age).with_links(5, config, reserved, age, rng)
    for node in species.network.nodes:
        sources = {source for source, _ in node.links}
        assert sources <= reserved if node.activation == "clip" else not sources & reserved


def test_the_link_from_a_delay_node_stays_1():
    network = grown(0).network
    assert [weight for source, _, weight in network.links if source > max(network.outputs)] == [1, 1]


def test_the_genes_that_are_left_have_the_conditional_covariance():
    rows = np.random.default_rng(0).normal(size=(9, 5))
    left = Covariance.of(rows, independent=False).without(2, [0, 1, 3, 4]).rows
    precision = np.delete(np.delete(np.linalg.inv(rows.T @ rows), 2, 0), 2, 1)
    np.testing.assert_allclose(left.T @ left, np.linalg.inv(precision), atol=1e-9)


@pytest.mark.parametrize(("independent", "solves"), [(False, True), (True, False)])
def test_the_covariance_learns_a_slanted_valley(independent, solves):
    rng = np.random.default_rng(0)
    valley = np.linalg.qr(rng.normal(size=(8, 8)))[0] * np.geomspace(1, 300, 8)
    mean, covariance = np.ones(8), Covariance.of(0.5 * np.eye(8), independent)
    rates = Rates.of(8, 32)
    for _ in range(400):
        moves = covariance.draw(rng, 32)
        covariance, move = covariance.updated(moves[np.argsort((((mean + moves) @ valley) ** 2).sum(axis=1))], rates)
        mean = mean + move
    assert (np.abs(mean).max() < 1e-3) == solves


@pytest.mark.parametrize("gene", [(99, 5), (0, 99), (-7, 5), (0, 1)])
def test_a_saved_species_with_a_stray_index_is_refused(gene):
    state = grown(0).state()
    state["structure"] = dataclasses.replace(state["structure"], genes=(gene, *state["structure"].genes[1:]))
    with pytest.raises(ValueError):
        Species.restored(state)
