import dataclasses
import json
from pathlib import Path

import control
import numpy as np
import pytest
from margins import by_python_control, diverges
from random_controllers import random_controller
from typer.testing import CliRunner

import rip_env
from neuro.network import Network, Networks, Node
from neuro.network.phenotype import Phenotype
from neuro.network.step import step_network
from neuro.symbolic import Memory, Tape
from neuro.symbolic.derivative import Derivative
from rip_env import LQR, Controller, InputError, analyze
from rip_env.cli import app
from rip_env.controllers.neural import Input
from rip_env.evaluation.verdict import verdict_of
from rip_env.physics.rig import built_in_rigs
from rip_env.simulation.linear_loop import GrowthRates

SAMPLES = Path(__file__).parents[1] / "data/formats"
QUBE = Controller.load(SAMPLES / "2/qube-servo-2.json")
WEIGHTS = {"Q": [1, 4, 0.01, 0.01], "R": 0.1}


def linear_controller(gain, bias=0.0, rig="qube-servo-2"):
    rig = rip_env.load_rig(rig)
    inputs = tuple(Input(name, 1 / rig.command_limit) for name in ("arm", "pendulum", "arm_rate", "pendulum_rate"))
    network = Network(4, (Node("linear", (*enumerate(-np.array(gain)), (4, bias / rig.command_limit))),), (5,))
    return Controller(rig, inputs, False, network, 0.7)


@pytest.fixture(params=["1/robust", "2/qube-servo-2.json", "2/stepper-200hz.json", "lqr", "fraction", "no delay"])
def controller(request, make_rig):
    if request.param == "fraction":
        return dataclasses.replace(QUBE, rig=make_rig(hardware={"delay": 0.0137}, arm={"spring": 1e-3}))
    if request.param == "no delay":
        return LQR(make_rig(hardware={"delay_steps": 0, "period": 0.004}), **WEIGHTS)
    return LQR("geared-50hz") if request.param == "lqr" else Controller.load(SAMPLES / request.param)


def test_the_margins_and_poles_are_python_controls(controller):
    found = analyze(controller)
    loop = found.to_control()
    assert found.stable and loop.dt == controller.rig.period
    assert (*found.gain_margins, found.phase_margin) == pytest.approx(by_python_control(loop), rel=2e-3)
    poles = control.feedback(loop, 1).poles()
    np.testing.assert_allclose(np.sort(np.abs(poles))[::-1][:4], np.abs(found.poles[:4]), atol=1e-8)


def test_a_simulated_loop_diverges_within_3_percent_of_each_margin(controller):
    found = analyze(controller)
    (least, most), delay = found.gain_margins, found.delay_margin
    for factor in (0.97, 1.03):
        outcomes = [diverges(controller, *case) for case in [(least / factor,), (most * factor,), (1, delay * factor)]]
        assert outcomes == [factor > 1] * 3


def test_an_lqrs_loop_is_the_one_that_python_control_builds_from_its_parts():
    lqr, z = LQR(**WEIGHTS), np.exp(1j * np.array([0.01, 0.3, 2.0]))
    plant = control.c2d(control.ss(*rip_env.linearize(lqr.rig), np.eye(2, 4), 0), 0.01)
    rate = 0.7 / 0.01 * (z - 1) / (z - 0.3)
    expected = ((lqr.gain[:2, None] + lqr.gain[2:, None] * rate) * plant(z)[:, 0]).sum(axis=0) / z
    np.testing.assert_allclose(analyze(lqr).to_control()(z), expected, rtol=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_a_networks_slopes_are_the_interpreters_differences(seed):
    network, rng, tape = random_controller(seed).network, np.random.default_rng(seed), Tape()
    names, inputs = [f"x{i}" for i in range(network.n_inputs)], rng.normal(0, 0.5, network.n_inputs)
    outputs = step_network(network, Memory(), [tape.input(name) for name in names], ["y"])
    found = Derivative(outputs, names).at(dict(zip(names, inputs, strict=True)))

    def first_step(given):
        return Phenotype(Networks.of([network]))(given)[0]

    differences = [
        (first_step(inputs + nudge) - first_step(inputs - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(names))
    ]
    assert found.values.item() == pytest.approx(first_step(inputs), abs=1e-12)
    np.testing.assert_allclose(found.slopes[0], differences, atol=1e-8)


def test_the_equivalent_gains_give_the_command_for_a_steady_lean():
    gains = analyze(QUBE).gains
    assert gains.loc["LQR"].tolist() == LQR().gain.tolist()
    QUBE.reset()
    settled = [QUBE.act([0, 1e-6, 0, 0]) for _ in range(5000)][-1]
    assert settled == pytest.approx(-1e-6 * gains.loc["once its slow memory settles", "pendulum"], rel=1e-3)
    assert analyze(linear_controller([1, 2, 3, 4])).gains.iloc[0].tolist() == pytest.approx([1, 2, 3, 4])


def test_corners_are_named_and_a_simulation_that_keeps_them_is_reported():
    geared = Controller.load(SAMPLES / "2/geared-50hz.json")
    found = analyze(geared)
    assert found.gain_margins[1] < 1.4 and "dead zone" in found.notes[0]
    assert "h1 (abs), h2 (relu)" in found.notes[1] and "0.46 to 1.37 times the gain" in found.notes[1]
    assert [diverges(geared, gain) for gain in (0.45, 0.48, 1.34, 1.40)] == [True, False, False, True]
    assert not analyze(Controller.load(SAMPLES / "1/robust")).notes


def test_a_bias_moves_the_rest_and_one_that_nothing_cancels_is_unstable():
    gain = LQR().gain
    biased = analyze(linear_controller(gain, bias=0.2))
    assert f"{0.2 / gain[0]:.3g} rad" in biased.notes[0] and biased.gain_margins == pytest.approx(
        analyze(LQR()).gain_margins
    )
    drifting = analyze(linear_controller(gain * [0, 1, 1, 1], bias=0.2))
    assert not drifting.stable and "no rest" in drifting.notes[0]
    assert not analyze(linear_controller(gain * [0, 1, 1, 1])).stable


def test_a_large_offset_that_the_mirror_cancels_leaves_the_margins_alone():
    plain = linear_controller(LQR("stepper-200hz").gain, rig="stepper-200hz")
    hidden = Node("relu", (*plain.network.nodes[0].links[:4], (4, 20.0)))  # 1,570 rad/s², which is past a node's limit
    offset = dataclasses.replace(plain, mirror=True, network=Network(4, (hidden, Node("linear", ((5, 1.0),))), (6,)))
    assert analyze(offset).stable and analyze(offset).gain_margins == pytest.approx(analyze(plain).gain_margins)


def test_an_unstable_loop_fails_its_verdict_and_says_which_gains_would_do(tmp_path):
    eager = linear_controller(2 * LQR().gain)
    found, verdict = analyze(eager), verdict_of(eager)
    assert not found.stable and found.delay_margin == found.phase_margin == 0 and "UNSTABLE" in str(found)
    assert found.gain_margins == pytest.approx(np.array(analyze(LQR()).gain_margins) / 2, rel=1e-4)
    assert not verdict._replace(trials=verdict.trials._replace(held=1.0), unsolved=()).passes
    with pytest.raises(InputError, match="unstable at upright"):
        rip_env.export_c(eager, tmp_path / "c.h")
    assert np.isnan(analyze(linear_controller([0, 0, 0, 0])).gain_margins).all()
    assert len(found.plot().axes) == len(analyze(linear_controller([0, 0, 0, 0])).plot().axes) == 4


def test_the_searchs_quick_test_agrees_with_the_margins():
    found, gains = analyze(QUBE), QUBE.law.gains()
    (least, most), periods = found.gain_margins, found.delay_margin / 0.01
    for factor in (0.95, 1.05):
        assert (GrowthRates(QUBE.rig, most * factor, periods * factor)(gains)[0, [0, 2]] > 0).tolist() == [
            factor > 1
        ] * 2
        assert (GrowthRates(QUBE.rig, factor / least, 0)(gains)[0, 1] > 0) == (factor > 1)


def test_the_margins_are_in_evaluate_and_in_the_header(tmp_path):
    found, path = analyze(QUBE), str(SAMPLES / "2/qube-servo-2.json")
    sentence = "stable from {:.2f} to {:.2f} times".format(*found.gain_margins)
    assert sentence in CliRunner().invoke(app, ["evaluate", path]).stdout
    printed = json.loads(CliRunner().invoke(app, ["evaluate", path, "--json"]).stdout)["margins"]
    assert printed == found.to_dict() | {"gain_margins": list(found.gain_margins)}
    rip_env.export_c(QUBE, tmp_path / "c.h")
    assert sentence in (tmp_path / "c.h").read_text().split("*/")[0]


@pytest.mark.parametrize("rig", built_in_rigs())
def test_a_sound_rig_passes_the_check_with_an_lqr(rig):
    printed = CliRunner().invoke(app, ["evaluate", "lqr", "--rig", rig]).stdout
    assert printed.count("yes") == 4 and "NO" not in printed and "held: 100.0%" in printed
    found = analyze(LQR(rig))
    assert found.gain_margins[0] < 1 / 1.4 and found.gain_margins[1] > 1.4 and found.delay_margin > found.rig.period / 2


def test_own_weights_give_python_controls_gain():
    Q = np.array([[2, 1, 0, 0], [1, 30, 0, 0.1], [0, 0, 0.1, 0], [0, 0.1, 0, 0.2]])
    plant = control.c2d(control.ss(*rip_env.linearize("current-200hz"), np.eye(4), 0), 0.005)
    np.testing.assert_allclose(LQR("current-200hz", Q, 50).gain, control.dlqr(plant, Q, 50)[0][0], rtol=1e-6)
    np.testing.assert_allclose(
        LQR("current-200hz", [1, 2, 0, 0]).gain, control.dlqr(plant, np.diag([1, 2, 0, 0]), 1)[0][0], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"Q": [1, 2, 3]}, "4 weights"),
        ({"Q": [1, np.nan, 1, 1]}, "4 weights"),
        ({"Q": [1, -1, 1, 1]}, "negative"),
        ({"Q": np.triu(np.ones((4, 4)))}, "symmetric"),
        ({"Q": "high"}, "give numbers"),
        ({"Q": [1, 1, 1, 1], "R": 0}, "above 0"),
        ({"Q": [1, 1, 1, 1], "R": [1, 2]}, "just one"),
        ({"R": 2}, "give Q too"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        LQR(**weights)


def test_the_wrong_argument_gets_one_line():
    with pytest.raises(InputError, match=r"^[^\n]{20,120}analyze\(controller\)$"):
        rip_env.linearize(QUBE)
    with pytest.raises(InputError, match="function or an Agent can only be simulated"):
        analyze(lambda observation: 0.0)
    with pytest.raises(InputError, match="was made for"):
        analyze(QUBE, "geared-50hz")
