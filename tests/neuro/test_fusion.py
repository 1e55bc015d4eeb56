from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neuro.compiled.jit import kernel
from neuro.compiled.lanes import zeros
from neuro.network import Network, Networks, Node
from neuro.network.activations import NAMES
from neuro.network.fusion import fuse, room_to_fuse
from neuro.network.interpreter import propagate

INPUTS, LANES = 3, 8


def side_by_side(networks, members, inputs):
    return _side_by_side(networks, members, inputs, *room_to_fuse(networks, len(members), LANES))


@kernel
def _side_by_side(networks, members, inputs, union, work):
    fuse(networks, members, union, work)
    values, outputs = np.zeros((INPUTS + 1 + len(union.activation), LANES)), np.empty((len(inputs), LANES))
    for t in range(len(inputs)):
        for row in range(INPUTS):
            values[row] = inputs[t, row]
        propagate(union, 0, values, 0, zeros(values, LANES))
        for lane in range(LANES):
            outputs[t, lane] = values[union.outputs[0, 0], lane]
    return outputs, union.first_link[union.first_node[1]]


@kernel
def alone(networks, index, inputs, values):
    outputs = np.empty(len(inputs))
    for t in range(len(inputs)):
        for row in range(INPUTS):
            values[row, 0] = inputs[t, row]
        propagate(networks, index, values, 0, zeros(values, 1))
        outputs[t] = values[networks.outputs[index, 0], 0]
    return outputs


def random_network(rng):
    """With loops, every kind of node, parallel links, nodes that have no links, and the output anywhere."""
    size = rng.integers(1, 7)
    values = INPUTS + 1 + size
    nodes = [
        Node(
            str(rng.choice(NAMES)),
            tuple((int(rng.integers(values)), rng.normal()) for _ in range(rng.integers(7))),
            time_constant,
            int(rng.integers(values)) if rng.random() < 0.3 else None,
            bool(time_constant > 5),
        )
        for time_constant in rng.choice([1, 1, 1, *rng.uniform(1, 9, 2)], size)
    ]
    return Network(INPUTS, tuple(nodes), (int(rng.integers(INPUTS + 1, values)),))


@given(st.integers(0, 2**32), st.sampled_from([1, 2, 8]))
def test_each_lane_equals_its_own_network_to_the_last_bit(seed, count):
    rng = np.random.default_rng(seed)
    networks, inputs = Networks.of([random_network(rng) for _ in range(6)]), rng.normal(size=(12, INPUTS))
    members = rng.integers(6, size=count)
    expected = [alone(networks, index, inputs, np.zeros((networks.n_values, 1))) for index in members]
    np.testing.assert_array_equal(side_by_side(networks, members, inputs)[0].T, np.repeat(expected, LANES // count, 0))


def test_networks_of_one_topology_fuse_into_no_more_links():
    rng = np.random.default_rng(0)
    network = random_network(rng)
    network = replace(network, nodes=tuple(replace(node, gate=None) for node in network.nodes))  # those are not shared
    packed = len(Networks.of([network]).source)
    variants = Networks.of([network]).variants(rng.uniform(size=(8, packed)))
    assert side_by_side(variants, np.arange(8), np.zeros((1, INPUTS)))[1] == packed > 0
