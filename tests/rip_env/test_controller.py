import copy
import json

import numpy as np
import pytest

from neuro.network import Network, Node
from rip_env import Controller, InputError, evaluate, load_rig, simulate
from rip_env.controllers.neural import Input


def controller_of(*nodes, signal="arm", mirror=False):
    """Value 0 is the input, 1 the bias, and the nodes follow; the last is the output."""
    return Controller(load_rig(), (Input(signal, 0.5),), mirror, Network(1, nodes, (1 + len(nodes),)))


def outputs(controller, arms):
    controller.reset()
    return [controller.act([arm, 0, 0, 0]) for arm in arms]


def test_a_forward_path_acts_within_the_step():
    chain = controller_of(Node("linear", ((0, 2),)), Node("square", ((2, 1),)), Node("linear", ((3, 1), (1, 0.1))))
    assert outputs(chain, [0.5, 0]) == pytest.approx([3.5, 1])


def test_a_backward_link_reads_the_last_step_until_a_reset():
    loop = controller_of(Node("linear", ((0, 1), (3, 0.5))), Node("linear", ((2, 1),)))
    assert outputs(loop, [1, 0, 0]) == outputs(loop, [1, 0, 0]) == [5, 2.5, 1.25]


def test_the_mirror_keeps_the_odd_part():
    assert outputs(controller_of(Node("relu", ((0, 1), (1, 0.1))), mirror=True), [1, -1, 0]) == pytest.approx(
        [3, -3, 0]
    )


def test_alpha_may_be_wrapped_or_not(evolved):
    volts = []
    for turns in (0, 3, -2):
        evolved.controller.reset()
        volts.append(evolved.controller.act([0.1, 0.02 + 2 * np.pi * turns, 0, 0]))
    assert volts == pytest.approx([volts[0]] * 3)


def test_huge_weights_and_loops_stay_within_the_voltage_limit():
    wild = controller_of(Node("square", ((0, 1e308), (2, 1e308))), Node("linear", ((2, 1e308), (2, -1e308))))
    assert np.abs(outputs(wild, [1, 50, -50])).max() <= 10
    report = evaluate(wild, starts=8)
    assert (report.cost, report.unseen_solved, report.unseen_cost) == (np.inf, 0, np.inf)


def test_a_nan_state_is_refused(evolved):
    with pytest.raises(InputError, match="finite"):
        evolved.controller.act([0, np.nan, 0, 0])


def test_the_file_holds_everything(evolved, tmp_path):
    evolved.controller.save(tmp_path / "c.json")
    for twin in (Controller.load(tmp_path / "c.json"), copy.deepcopy(evolved.controller)):
        assert twin == evolved.controller
        np.testing.assert_array_equal(simulate(twin).states, evolved.report.runs["swing-up"].states)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d["network"]["nodes"][0]["links"].append([999, 1.0]), "source 999, out of range"),
        (lambda d: d["network"]["nodes"][0]["links"].append([-1, 1.0]), "greater than or equal to 0"),
        (lambda d: d["network"]["nodes"][0]["links"].append([0, float("nan")]), "finite"),
        (lambda d: d["network"]["nodes"][0].update(activation="swish"), "swish"),
        (lambda d: d["network"].update(outputs=[999]), "output 999 is out of range"),
        (lambda d: d["inputs"].pop(), "inputs"),
        (lambda d: d["inputs"][0].update(signal="elbow"), "elbow"),
        (lambda d: d["rig"]["pendulum"].update(mass=-1), "rig.pendulum.mass"),
        (lambda d: d.update(miror=d.pop("mirror")), "did you mean 'mirror'"),
        (lambda d: d.pop("format"), "not a rip-neuro controller"),
    ],
)
def test_a_spoilt_file_is_refused(evolved, run_folder, tmp_path, spoil, message):
    document = json.loads((run_folder / "controller.json").read_text())
    spoil(document)
    (tmp_path / "c.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"c.json.*{message}"):
        Controller.load(tmp_path / "c.json")


def test_an_earlier_champion_is_the_one_in_the_history(evolved, run_folder, tmp_path):
    for _, row in evolved.history.iloc[[0, 30, -30]].iterrows():
        earlier = Controller.load(run_folder, generation=row["generation"])
        assert earlier == evolved.champions[row["champion_generation"]]
        assert evaluate(earlier, starts=1).cost == pytest.approx(row["champion_cost"])
    with pytest.raises(InputError, match="before generation 1"):
        Controller.load(run_folder, generation=0)
    evolved.champions[1].save(tmp_path / "controller.json")
    (tmp_path / "champions.json").write_bytes((run_folder / "champions.json").read_bytes())
    with pytest.raises(InputError, match="another run"):
        Controller.load(tmp_path, generation=1)
