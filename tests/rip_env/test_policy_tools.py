"""Workers, a given start, exports and learning curves."""

import runpy
import subprocess

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rip_env
from neuro.neat import evolve
from neuro.network import Network, Node
from neuro.network.activations import NAMES
from rip_env.policy.network import BoxActions, DiscreteActions, Policy


def test_workers_give_the_same_policy():
    settings = {"generations": 3, "episodes": 1, "config": {"population": 8}, "target": np.inf}
    one, two = (rip_env.evolve_policy(gymnasium.make("CartPole-v1"), n_jobs=jobs, **settings) for jobs in (1, 2))
    assert one.policy == two.policy
    pd.testing.assert_frame_equal(one.history, two.history)


def test_evolve_goes_on_from_a_given_network():
    inputs = np.linspace(-1, 1, 9)[:, None]

    def cost(shift):
        return lambda network: np.mean((network(inputs) - np.abs(inputs) - shift) ** 2)

    first = evolve(cost(0), 1, 1, target=1e-3).network
    later = evolve(cost(0.2), 1, 1, start=first, generations=40)
    assert later.history["best_cost"].iloc[0] <= cost(0.2)(first) and later.cost < 0.005
    with pytest.raises(rip_env.InputError, match="2 inputs and 1 outputs"):
        evolve(cost(0), 2, 1, start=first)


@pytest.mark.parametrize("actions", [DiscreteActions(2, -1), BoxActions((-2.0, 0.0), (2.0, 5.0), (2,))])
def test_exports_act_as_the_policy_does(actions, tmp_path):
    rng, last = np.random.default_rng(0), len(NAMES) + 5
    nodes = tuple(
        Node(
            name,
            tuple((int(source), rng.normal(0, 0.6)) for source in rng.integers(last + 1, size=4)),
            1 + 3 * (i % 4 == 1),
        )
        for i, name in enumerate([*NAMES, "linear", "linear"])
    )
    nodes = (*nodes[:-1], Node("linear", (*nodes[-1].links, (1, 9.0))))
    policy, rows = (
        Policy((1, 0, -2), (0.5, 1, 2), actions, Network(3, nodes, (last - 1, last))),
        rng.normal(size=(40, 3)),
    )
    expected = np.reshape([policy(row) for row in rows], (40, -1))
    policy.export(tmp_path / "p.py")
    exported = runpy.run_path(str(tmp_path / "p.py"))["Policy"]()
    np.testing.assert_allclose(np.reshape([exported(row) for row in rows], (40, -1)), expected, atol=1e-5)
    policy.export(tmp_path / "p.h")
    policy.network.export(tmp_path / "bare.h")
    kind, shown = ("long", '"%ld\\n", a[0]') if expected.shape[1] == 1 else ("double", '"%.9f %.9f\\n", a[0], a[1]')
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "p.h"\n#include "bare.h"\n'
        f"int main(void) {{ p_state s; double x[3]; {kind} a[2]; p_reset(&s);"
        f'while (scanf("%lf %lf %lf", x, x + 1, x + 2) == 3 && p_act(&s, x, a)) printf({shown}); return 0; }}'
    )
    subprocess.run(
        "gcc -std=c99 -Wall -Wextra -Werror -pedantic main.c -o main -lm", shell=True, cwd=tmp_path, check=True
    )
    lines = subprocess.check_output(tmp_path / "main", input=" ".join(map(str, rows.flat)), text=True).splitlines()
    np.testing.assert_allclose(np.loadtxt(lines, ndmin=2), expected, atol=1e-5)
    assert np.ptp(expected) > 0


def test_learning_curves_show_each_groups_median_and_range():
    def history(level, length):
        return pd.DataFrame({"steps": np.arange(1, length + 1), "return": level + np.arange(length)})

    monitor = pd.DataFrame({"r": [5.0, 7.0], "l": [1, 3]})
    groups = {"$ours": [history(0, 4), history(1, 2), history(10, 4)], "agent": [monitor]}
    (axes,) = rip_env.plots.plot_learning(groups).axes
    assert [line.get_ydata()[[0, -1]].tolist() for line in axes.lines] == [[1, 3], [5, 7]]
    assert axes.collections[0].get_datalim(axes.transData).intervaly.tolist() == [0, 13]
    with pytest.raises(rip_env.InputError, match="no column in common"):
        rip_env.plots.plot_learning([history(0, 4), pd.DataFrame({"best_cost": [1.0]})])
