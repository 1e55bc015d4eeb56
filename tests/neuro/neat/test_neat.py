import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from neuro import Evaluation, InputError, Loop
from neuro.neat import NEAT, PRESETS, MutationOdds, pack
from neuro.neat.speciation import fill_distances, speciate, survivors

PAPER = PRESETS["paper"]
INPUTS, OUTPUTS = 3, 2
SOURCES, FIXED = INPUTS + 1, INPUTS + 1 + OUTPUTS
MUTATIONS = [field.name for field in dataclasses.fields(MutationOdds)]


def grown(seed=0, config=PAPER, generations=25):
    """An optimiser whose genomes have been rewarded for size, so that they hold every kind of gene."""
    rng, optimizer = np.random.default_rng(seed), NEAT(INPUTS, OUTPUTS, config, seed)
    Loop(optimizer, lambda genomes: Evaluation(8 * rng.random(len(genomes)) - genomes.counts[:, 1])).run(generations)
    return optimizer


def genes(genomes):
    """Each genome as ({node: activation}, {link: (source, target, weight, enabled)})."""
    return [
        ({node[0]: node[1] for node in nodes[:n].tolist()}, {link[0]: link[1:5] for link in links[:m].tolist()})
        for nodes, links, (n, m) in zip(genomes.nodes, genomes.links, genomes.counts, strict=True)
    ]


def families(mutation, **settings):
    """(parent, child) pairs under one mutation alone, and all the parents."""
    odds = MutationOdds(**{name: float(name == mutation) for name in MUTATIONS})
    optimizer = NEAT(INPUTS, OUTPUTS, dataclasses.replace(PAPER, **{"crossover": 0, "odds": odds} | settings))
    optimizer.restore(grown().state())
    parents = genes(optimizer.population)
    return list(zip(parents, genes(optimizer.ask()), strict=True)), parents


def test_a_run_starts_minimal_with_the_papers_weights():
    start = genes(NEAT(INPUTS, OUTPUTS, PAPER, 0).ask())
    for nodes, links in start:
        assert not nodes
        assert {link[:2] for link in links.values()} == set(itertools.product(range(SOURCES), range(SOURCES, FIXED)))
    weights = np.array([link[2] for _, links in start for link in links.values()])
    assert np.mean(weights > 0.5) == pytest.approx(0.5, abs=0.06)
    assert np.std(weights - np.round(weights)) == pytest.approx(0.1, abs=0.01)


def test_add_connection_adds_one_with_a_new_innovation_number():
    pairs, parents = families("add_connection")
    newest = max(max(links) for _, links in parents)
    for (_, old), (_, new) in pairs:
        (added,) = new.keys() - old.keys()
        assert added > newest
        assert old.items() <= new.items()


def test_change_activation_renumbers_the_node_and_keeps_its_links():
    seen = set()
    for (old, old_links), (new, new_links) in families("change_activation")[0]:
        (before,), (after,) = old.keys() - new.keys(), new.keys() - old.keys()
        assert old[before] != new[after]
        rename = {before: after}
        assert new_links == {i: (rename.get(a, a), rename.get(b, b), *rest) for i, (a, b, *rest) in old_links.items()}
        seen.add(new[after])
    assert seen == set(range(11))


def test_remove_connection_spares_those_from_input_to_output():
    for (_, old), (_, new) in families("remove_connection")[0]:
        assert new.items() < old.items()
        assert not any(old[i][0] < SOURCES and old[i][1] < FIXED for i in old.keys() - new.keys())


def test_merge_connections_sums_parallel_weights():
    def totals(links):
        return {ends: sum(w * on for *pair, w, on in links.values() if tuple(pair) == ends) for ends in ends_of(links)}

    def ends_of(links):
        return {link[:2] for link in links.values()}

    pairs = families("merge_connections")[0]
    for (_, old), (_, new) in pairs:
        assert len(new) == len(old) - (len(ends_of(old)) < len(old))
        assert totals(new) == pytest.approx(totals(old))
    assert any(len(new) < len(old) for (_, old), (_, new) in pairs)


def test_add_node_splits_a_link_into_one_and_the_old_weight():
    for (old_nodes, old), (new_nodes, new) in families("add_node")[0]:
        (node,) = new_nodes.keys() - old_nodes.keys()
        ((source, target, weight, _),) = [link for i, link in old.items() if new[i] != link]
        assert [new[i] for i in sorted(new.keys() - old.keys())] == [
            (source, node, 1, 1),
            (node, target, weight, 1),
        ]


def test_weight_mutation_has_the_papers_odds():
    pairs = families("weights")[0]
    changes = np.array([np.subtract(new[i], old[i])[2:] for (_, old), (_, new) in pairs for i in old])
    small = np.abs(changes[:, 0]) < 0.04
    assert changes[small, 0].std() == pytest.approx(0.01, rel=0.1)
    assert np.sum(~small) / len(pairs) == pytest.approx(0.9, abs=0.3)  # one fresh weight a genome
    assert np.abs(changes[:, 1]).sum() / len(pairs) == pytest.approx(1, abs=0.3)  # and one toggle


@pytest.mark.parametrize("base", ["donor", "self"])
def test_dbm_is_the_papers_equation_for_some_three_other_genomes(base):
    pairs, parents = families("dbm", dbm_mean=0.7, dbm_sd=0, dbm_base=base)
    for current, ((_, old), (_, new)) in list(enumerate(pairs))[:5]:
        w = np.array([[links[i][2] if i in links else np.nan for i in old] for _, links in parents])
        others = np.delete(w, current, axis=0)
        difference = others[:, None] - others[None]
        donors = others[:, None, None] if base == "donor" else w[current]
        trial = donors + 0.7 * np.where(difference == 0, np.nan, difference)
        expected = np.where(np.isnan(trial), w[current], trial)
        assert new != old
        assert np.isclose(expected, [link[2] for link in new.values()], rtol=0, atol=1e-12).all(axis=-1).any()


def test_crossover_takes_the_fitter_parents_structure_and_either_parents_weights():
    pairs, parents = families("dbm", crossover=1, dbm_mean=0, dbm_sd=0, dbm_base="self")
    mixed = 0
    for current, (_, (_, child)) in enumerate(pairs):
        assert any(
            child.keys() == parents[min(current, mate)][1].keys()
            and all(link[2] in (a.get(i, link)[2], b.get(i, link)[2]) for i, link in child.items())
            for mate, (a, b) in enumerate((parents[current][1], links) for _, links in parents)
        )
        mixed += all(child != links for _, links in parents)
    assert mixed > len(pairs) / 2


def paths(links, size):
    graph = coo_array((np.ones(len(links)), tuple(np.array(links, np.int32).reshape(-1, 2).T)), shape=(size, size))
    return np.isfinite(shortest_path(graph.tocsr()))


@given(st.integers(0, 1000), st.sampled_from(list(PRESETS)), st.booleans())
def test_genomes_stay_valid_and_pack_with_only_cycles_delayed(seed, preset, recurrent):
    config = dataclasses.replace(PRESETS[preset], population=12, max_connections=30, recurrent=recurrent)
    optimizer = grown(seed, config)
    population, networks = optimizer.population, pack(optimizer.population)
    population.check(optimizer.state()["next_id"])
    assert len(population) == 12
    for index, (nodes, links) in enumerate(genes(population)):
        assert len(links) <= 30
        place = {node: i for i, node in enumerate([*range(FIXED), *nodes])}
        everything = paths([(place[a], place[b]) for a, b, _, _ in links.values()], len(place))
        assert everything[:FIXED].any(axis=0).all() and everything[:, :FIXED].any(axis=1).all()  # none dangles
        live = paths([(place[a], place[b]) for a, b, _, on in links.values() if on], len(place))[:, SOURCES:FIXED]
        network = networks.network(index)
        expected = sorted(w for _, b, w, on in links.values() if on and live[place[b]].any())
        assert sorted(weight for _, _, weight in network.links) == expected
        forward = paths([(a, b) for a, b, _ in network.links if a < b], network.n_values)
        backward = [(a, b) for a, b, _ in network.links if a >= b]
        assert all(forward[b, a] for a, b in backward)
        assert recurrent or not backward


def test_distance_matches_a_count_with_sets():
    population = grown().population
    first, second = np.arange(100), np.roll(np.arange(100), 7)
    everyone = genes(population)
    distances = np.empty(len(first))
    fill_distances(population.arrays, first, second, (1.0, 2.0, 0.4), distances)
    for i, j, found in zip(first, second, distances, strict=True):
        a, b = ({*everyone[k][0], *everyone[k][1]} for k in (i, j))
        excess = sum(gene > min(max(a), max(b)) for gene in a ^ b)
        gap = np.mean([abs(link[2] - everyone[j][1][k][2]) for k, link in everyone[i][1].items() if k in b])
        assert found == pytest.approx((excess + 2 * (len(a ^ b) - excess)) / max(len(a), len(b)) + 0.4 * gap)


def test_speciation_separates_planted_groups():
    population = NEAT(INPUTS, OUTPUTS, PAPER, 0).population
    population.links["weight"][80:] += 50
    species = speciate(population, PAPER, np.random.default_rng(0))
    assert not set(species[:80]) & set(species[80:])


def test_places_follow_mean_fitness_and_go_to_each_species_best():
    # Fitness by rank is 1, 0.9 … 0.1: the species' means are 0.8 and 0.3, so four places split three to one.
    assert survivors(np.repeat([0, 1], 5), 4, 1.0).tolist() == [0, 1, 2, 5]


def test_bad_settings_and_damaged_genomes_are_refused():
    with pytest.raises(InputError, match="max_connections"):
        NEAT(200, 1, PAPER)
    with pytest.raises(ValueError, match="odds of 0"):
        MutationOdds(*[0] * 7)
    state = grown().state()
    state["genes"]["links"]["source"][3, 0] = 10**6
    with pytest.raises(ValueError, match="out of range"):
        NEAT(INPUTS, OUTPUTS, PAPER).restore(state)


@pytest.mark.parametrize("shape", [(2, 1), (1, 1), (1, 3), (2, 2)])
def test_a_state_of_another_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"genome|1 inputs and 2 outputs"):
        NEAT(1, 2).restore(NEAT(*shape).state())


@pytest.mark.parametrize("size", [30, 256])
def test_a_restored_population_takes_the_new_size_and_keeps_its_best(size):
    old, new = grown(), NEAT(INPUTS, OUTPUTS, dataclasses.replace(PAPER, population=size))
    new.restore(old.state())
    assert genes(new.population)[0] == genes(old.population)[0] and (np.diff(new.costs) >= 0).all()
    assert len(new.population) == len(new.costs) == len(new.ask()) == size


def test_the_default_limit_fits_a_large_network():
    assert len(Loop(NEAT(24, 4, seed=0), lambda genomes: Evaluation(genomes.counts[:, 1])).run(2).optimizer.ask()) == 64
