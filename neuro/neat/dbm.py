"""Difference-based mutation: differential evolution on the genes that four genomes share."""

from numpy.random import Generator

from neuro.compiled.jit import helper
from neuro.neat.genome import LINKS, NODES, Genome, find, row
from neuro.neat.operators import Operators, normal, pick, within_memory


@helper
def _pick_other(rng: Generator, count: int, a: int, b: int, c: int) -> int:
    while True:
        choice = pick(rng, count)
        if choice != a and choice != b and choice != c:
            return choice


@helper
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
