"""The pages of equations are run, and compared with the compiled networks."""

import dataclasses
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from random_controllers import random_controller, sparse_controller

from neuro import neat
from neuro.network import Network, Node
from rip_env import Controller, InputError, Policy, load_rig, simulate
from rip_env.controllers.neural import Input
from rip_env.policy.network import BoxActions

SAMPLES = Path(__file__).parents[1] / "data/formats"
TIME = np.arange(200) * 0.01
STATES = np.array([np.sin(3 * TIME) + 0.1, 8 * np.sin(1.4 * TIME + 0.3), np.cos(TIME), np.sin(5 * TIME)]).T


class Signals(dict):
    """Every signal is 0 until it is set."""

    def __missing__(self, name):
        if name in ("abs", "max", "min"):
            raise KeyError(name)
        return self.setdefault(name, defaultdict(float))


def run_page(text, output, **inputs):
    names, code = (
        Signals({name: defaultdict(float, enumerate(values)) for name, values in inputs.items()}),
        compile(text, "page", "exec"),
    )
    steps = range(len(next(iter(inputs.values()))))
    for names["k"] in steps:
        exec(code, names)
    return np.array([names[output][k] for k in steps])


def assert_equal_to_act(controller, states=STATES, digits=17, precision=1e-10):
    controller.target = 0.25
    theta, alpha, theta_rate, alpha_rate = states.T
    rates = {} if controller.rate_filter else {"theta_rate": theta_rate, "alpha_rate": alpha_rate}
    text = controller.equations(digits)
    found = run_page(text, "command", theta=theta, alpha=alpha, target=[0.25] * len(states), **rates)
    controller.reset()
    np.testing.assert_allclose(found, [controller.act(state) for state in states], atol=precision)


@pytest.mark.parametrize("seed", range(8))
def test_they_equal_the_controller_on_random_recurrent_networks(seed):
    assert_equal_to_act(random_controller(seed))
    assert_equal_to_act(dataclasses.replace(random_controller(seed), rate_filter=None))


def test_they_leave_out_only_what_the_mirror_cancels():
    for seed in range(60):
        assert_equal_to_act(sparse_controller(seed))
    inputs = Input("arm", 0.5), Input("energy", 1.0)
    nodes = Node("square", ((0, 1.0),)), Node("linear", ((0, 0.4), (1, 3.0), (2, 0.1), (3, 2.0)))
    text = Controller(load_rig(), inputs, True, Network(2, nodes, (4,))).equations()
    assert "total[k] = 2*arm_error[k]\n" in text and "energy" not in text and "square" not in text


@pytest.mark.parametrize("name", ["1/default", "1/robust", "2/geared-50hz.json", "2/stepper-200hz.json"])
def test_the_page_as_it_is_printed_follows_a_saved_controller_through_a_swing_up(name):
    controller = Controller.load(SAMPLES / name)
    precision = 2e-3 * controller.rig.command_limit
    assert_equal_to_act(controller, simulate(controller).states[:300], 6, precision)
    assert max(map(len, controller.equations().splitlines())) <= 92


def test_a_policys_page_gives_its_actions():
    policy, rows = Policy.load(SAMPLES / "2/policy.json"), np.random.default_rng(0).normal(0, 0.1, (100, 4))
    columns = {f"x{i}": column for i, column in enumerate(rows.T)}
    actions = [policy(row) for row in rows]
    assert run_page(policy.equations(), "action", **columns).tolist() == actions and set(actions) == {0, 1}
    network = dataclasses.replace(policy.network, n_inputs=4)
    boxed = Policy(policy.offset, (0.01,) * 4, BoxActions((-2.0, 0.0), (2.0, 5.0), (2,)), network)
    np.testing.assert_allclose(run_page(boxed.equations(), "action", **columns), list(map(boxed, rows)), atol=1e-4)


def test_a_networks_page_takes_any_names_as_variables():
    network, rows = neat.load(SAMPLES / "2/network.json"), np.linspace(-3, 3, 30)
    text = network.equations(["2 θ's\n); import os #"], ["tanh"], digits=17)
    found = run_page(text, "tanh_", **{"_2_θ_s____import_os__": rows})
    np.testing.assert_allclose(found, [network([row])[0] for row in rows], atol=1e-12)
    with pytest.raises(InputError, match="1 names"):
        network.equations(["a", "b"])
    with pytest.raises(InputError, match="digits"):
        network.equations(digits=0)


def test_a_network_without_memory_has_no_steps():
    text = Network(2, (Node("relu", ((0, 2.0), (2, -1.0))), Node("linear", ((3, 0.5), (1, -1.0)))), (4,)).equations()
    exec(text, names := {"x0": 3.0, "x1": 1.0})
    assert names["y0"] == 1.5 and "[k]" not in text
