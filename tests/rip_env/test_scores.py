"""A share that is shown is of the trials that were asked for, and one name means one controller."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from typer.testing import CliRunner

import neuro.neat
import rip_env
from neuro.network import Network, Node
from rip_env.cli import app
from rip_env.policy.network import BoxActions, Policy
from rip_env.simulation.realism import trials_with

CONTROLLER = rip_env.Controller.load(Path(__file__).parents[1] / "data/formats/2/qube-servo-2.json")
RIG = CONTROLLER.rig


def printed(line):
    return json.loads(CliRunner().invoke(app, f"{line} --json", catch_exceptions=False).stdout)


@pytest.mark.parametrize(
    "realism",
    [{"ranges": {"gain": (0.2, 0.25)}}, {"delay": 0.06}, {"encoder_counts": 12}, rip_env.Realism(arm_limit=0.2)],
)
def test_the_trials_have_the_faults_that_are_asked_for(realism):
    trials = rip_env.evaluate(CONTROLLER, starts=30, realism=realism).hardware
    assert trials.held < 0.1 and trials.uncertainty == "typical and given"


def test_a_given_fault_replaces_only_its_own_kind():
    usual, changed = rip_env.Realism.of(RIG, "wide"), trials_with(rip_env.Realism(gain_error=0.9), RIG, "wide")
    assert changed.gain_error == 0.9 and changed.ranges.gain is None and usual.ranges.gain
    assert (changed.ranges.mass, changed.arm_limit) == (usual.ranges.mass, usual.arm_limit)


def test_a_share_is_never_shown_without_its_uncertainty():
    report = rip_env.evaluate(CONTROLLER, starts=5, realism="wide")
    assert all("wide" in text for text in (repr(report.hardware), repr(report), report._repr_html_()))
    both = rip_env.compare({"<b>idle": lambda _: 0.0, "evolved": CONTROLLER}, baselines=False, starts=2)
    assert both.to_pandas()["uncertainty"].tolist() == ["typical"] * 2 and "typical hardware trials" in repr(both)
    assert "<td>&lt;b&gt;idle</td>" in both._repr_html_()


def test_an_lqr_has_one_figure(tmp_path):
    trials = rip_env.evaluate(rip_env.LQR()).hardware
    (compared,) = printed(f"compare lqr --no-baselines --out {tmp_path}/c.png")
    assert trials.held == printed("evaluate lqr")["hardware"]["held"] == compared["hardware_held"] > 0.95


@pytest.mark.slow
def test_the_energy_swing_up_that_is_evaluated_is_the_one_that_is_exported(tmp_path):
    exported = rip_env.export_c(rip_env.EnergySwingUp(RIG, "typical"), tmp_path / "c.h")
    (compared,) = printed(f"compare energy-swing-up --no-baselines --out {tmp_path}/c.png")
    assert exported.held == printed("evaluate energy-swing-up")["hardware"]["held"] == compared["hardware_held"]


def test_an_lqrs_gain_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        rip_env.LQR().gain[:] = 1


@pytest.mark.parametrize("function", [lambda x: np.ones(4) @ x, lambda x: x[7]])
def test_a_function_is_told_what_it_gets(function):
    with pytest.raises(rip_env.InputError, match="five values, θ, sin α"):
        rip_env.simulate(function)


def test_set_state_works_before_the_first_reset():
    first, second = (gymnasium.make("rip_env:RotaryPendulum-v0", max_episode_steps=3) for _ in range(2))
    first.reset(seed=0)
    first.step([0.5])
    second.unwrapped.set_state(first.unwrapped.get_state())
    for is_last in (False, True):
        ours, theirs = first.step([0.2]), second.step([0.2])
        assert ours[0].tolist() == theirs[0].tolist() and ours[3] == theirs[3] == is_last


def test_an_exported_policy_takes_an_observation_of_any_shape(tmp_path):
    network = Network(10, (Node("tanh", tuple((place, 0.1 * place - 0.4) for place in range(10))),), (11,))
    policy = Policy((0.0,) * 10, (1.0,) * 10, BoxActions((-1.0,), (1.0,), (1,)), network)
    policy.export(tmp_path / "policy.py")
    exec((tmp_path / "policy.py").read_text(), names := {})
    observation = np.random.default_rng(0).normal(size=(5, 2))
    for given in (observation, observation.tolist(), observation.ravel(), np.asfortranarray(observation)):
        assert names["Policy"]()(given) == pytest.approx(policy(observation).tolist())


@pytest.mark.parametrize("seed", range(3))
def test_a_lucky_draw_does_not_solve_a_noisy_problem(seed):
    def exact(network):
        return ((network([[0, 0], [0, 1], [1, 0], [1, 1]])[:, 0] - [0, 1, 1, 0]) ** 2).sum()

    rng = np.random.default_rng(seed)
    result = neuro.neat.evolve(
        lambda network: exact(network) + rng.normal(0, 0.3), 2, 1, seed=seed, generations=60, reevaluate=1, target=0.1
    )
    assert result.cost == pytest.approx(exact(result.network), abs=0.17)
    assert not result.solved or exact(result.network) < 0.18


def test_the_label_of_a_share_names_the_trials_that_ran():
    any_rig = rip_env.evaluate(rip_env.LQR(RIG), starts=8, realism={"any_rig": True}, uncertainty="typical")
    assert any_rig.hardware.uncertainty == "any and given"
    one_rig = rip_env.evaluate(rip_env.LQR(RIG), starts=8, realism={"delay_steps": 2}, uncertainty="any")
    assert one_rig.hardware.uncertainty == "narrow and given"
