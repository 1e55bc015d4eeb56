"""Several networks as one, with a weight for each lane, so that they run side by side in one SIMD vector.

Relatives share most of their nodes and links, so the union is not much larger than one of them. A lane has a weight
of 0 on what its network lacks, and its own terms keep their order, so its values are the same to the last bit.
"""

from typing import Any

import numpy as np
from numba import intp
from numpy.typing import NDArray

from neuro.compiled.jit import inline
from neuro.compiled.lanes import aligned_zeros
from neuro.network.activations import GATED, LINEAR
from neuro.network.graph import Networks


def room_to_fuse(networks: Networks, count: int, lanes: int) -> tuple[Networks, NDArray[np.int64]]:
    """An empty union, and working memory, large enough for any `count` of the networks."""
    nodes = count * (networks.n_values - networks.n_inputs - 1) + 1
    links = count * (int(networks.n_links.max()) + 1)
    union = Networks(
        networks.n_inputs,
        np.zeros(2, np.uint32),
        np.empty(nodes, np.uint8),
        np.zeros(nodes + 1, np.uint32),
        np.empty(links, np.uint32),
        aligned_zeros(links, lanes, networks.weight.dtype),
        np.empty((1, 1), np.uint32),
    )
    return union, np.empty((count + 2, nodes + links), np.int64)


@inline
def _match(keys: NDArray[Any], order: NDArray[np.int64], size: int, cursor: int, key: int) -> int:
    """Where `key` is in `keys[order]`, from `cursor` on. If it is not, item `size` is put in at the cursor."""
    for place in range(cursor, size):
        if keys[order[place]] == key:
            return place
    for place in range(size, cursor, -1):
        order[place] = order[place - 1]
    order[cursor] = size
    keys[size] = key
    return cursor


@inline
def _fuse_nodes(networks: Networks, members: NDArray[np.int64], union: Networks, work: NDArray[np.int64]) -> int:
    """Row m of `work` gets the union's node for each of member m's. Returns the number of nodes."""
    keys, order = work[-1], work[-2]
    size = intp(0)  # no literals here, since Numba would compile `_match` again for each
    for member in range(len(members)):
        first, cursor = np.int64(networks.first_node[members[member]]), intp(0)
        for node in range(networks.first_node[members[member] + 1] - first - 1, -1, -1):  # outputs are last, and alike
            key = intp(networks.activation[first + node])
            if key & GATED:  # a node has room for one gate, so it is shared with no other network
                key += 256 * members[member]
            cursor = _match(keys, order, size, cursor, key)
            work[member, node] = order[cursor]
            size, cursor = size + (order[cursor] == size), cursor + 1
    for place in range(size):
        union.activation[size - 1 - place] = keys[order[place]] % 256
    for place in range(size):
        keys[order[place]] = size - 1 - place
    for member in range(len(members)):
        for node in range(networks.first_node[members[member] + 1] - networks.first_node[members[member]]):
            work[member, node] = keys[work[member, node]]
    return size


@inline
def fuse(networks: Networks, members: NDArray[np.int64], union: Networks, work: NDArray[np.int64]) -> None:
    """Make `union` of the one-output networks numbered in `members`, each on an equal share of the lanes."""
    n_sources, share = networks.n_inputs + 1, union.weight.shape[1] // len(members)
    n_nodes, total = _fuse_nodes(networks, members, union, work), 0
    keys, order = work[-1], work[-2]
    for target in range(n_nodes + 1):  # an extra node takes each lane's own output
        size = intp(0)
        for weighing in (False, True):
            for member in range(len(members)):
                index, cursor = members[member], intp(0)
                first, begin, end = np.int64(networks.first_node[index]), 0, int(target == n_nodes)
                for node in range(networks.first_node[index + 1] - first):
                    if work[member, node] == target:
                        begin, end = networks.first_link[first + node], networks.first_link[first + node + 1]
                for link in range(begin, end):
                    source = intp(networks.source[link] if target < n_nodes else networks.outputs[index, 0])
                    if source >= n_sources:
                        source = n_sources + work[member, source - n_sources]
                    place = _match(keys, order, size, cursor, source)
                    size, cursor = size + (order[place] == size), place + 1
                    for lane in range(member * share, (member + 1) * share if weighing else 0):
                        union.weight[total + place, lane] = networks.weight[link] if target < n_nodes else 1.0
            for place in range(0 if weighing else size):
                union.source[total + place] = keys[order[place]]
                for lane in range(union.weight.shape[1]):
                    union.weight[total + place, lane] = 0.0
        total += size
        union.first_link[target + 1] = total
    union.activation[n_nodes], union.first_node[1], union.outputs[0, 0] = LINEAR, n_nodes + 1, n_sources + n_nodes
    if union.first_link[n_nodes] + 1 == total:  # they all end in the same node, so the extra one is not needed
        union.first_node[1], union.outputs[0, 0] = n_nodes, union.source[total - 1]
