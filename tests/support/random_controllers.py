"""Controllers with random networks, for comparing two ways of running one."""

import dataclasses

import numpy as np

from neuro.network import Network, Node
from neuro.network.activations import NAMES
from rip_env import Controller, load_rig
from rip_env.controllers.neural import Input
from rip_env.controllers.wiring import SIGNALS

RIG = load_rig()
# Accelerations are large, and magnify rounding. any-rig's own tests have the newness.
_SIGNALS = [name for name in SIGNALS if "acceleration" not in name and name != "newness"]


def random_controller(seed):
    """Every activation, every kind of link, products and leaky nodes. Loops contract, so rounding dies away."""
    rng = np.random.default_rng(seed)
    inputs = tuple(Input(str(name), rng.uniform(0.05, 0.3)) for name in rng.permutation(_SIGNALS))
    n_values = len(inputs) + 2 + len(NAMES)
    nodes = [
        Node(
            str(name), tuple((int(rng.integers(n_values)), rng.normal(0, 0.15)) for _ in range(5)), rng.choice([1, 7.5])
        )
        for name in rng.permutation(NAMES)
    ]
    for place in range(0, len(nodes), 4):
        nodes[place] = dataclasses.replace(nodes[place], gate=int(rng.integers(len(inputs))))
    nodes.append(Node("linear", tuple((source, rng.normal(0, 0.04)) for source in range(n_values))))
    network = Network(len(inputs), tuple(nodes), (n_values - 1,))
    return Controller(RIG, inputs, bool(seed % 2), network, 0.3 + seed / 10, 0.05 * (seed % 3), 1 - 0.1 * (seed % 4))


def sparse_controller(seed):
    """Few links, so that many sums are purely odd or even in the mirror. Any node may be the output."""
    rng, signals = np.random.default_rng(seed), ("arm", "arm_rate_when_down", "cos_pendulum", "energy_when_up")
    nodes = [
        Node(str(name), tuple((int(source), rng.normal(0, 0.4)) for source in rng.integers(12, size=rng.integers(4))))
        for name in rng.choice([*NAMES, "linear", "linear"], 7)
    ]
    for place in rng.integers(7, size=3 * (seed % 2)):
        kind = {"time_constant": 20.0, "integrates": True} if place % 3 == 0 else {}
        nodes[place] = dataclasses.replace(nodes[place], gate=int(rng.integers(12)), **kind)
    nodes.append(Node("linear", tuple((source, rng.normal(0, 0.2)) for source in range(2, 12))))
    network = Network(4, tuple(nodes), (12 if seed % 4 else int(rng.integers(5, 12)),))
    return Controller(RIG, tuple(Input(signal, 0.3) for signal in signals), True, network, 0.7)
