import dataclasses
import shutil

import gymnasium
import numpy as np
import pytest

import rip_env
from rip_env.evaluation.trials import run_trials
from rip_env.training.config import PRESETS
from rip_env.training.request import Request


@pytest.fixture(scope="module")
def robust():
    config = {"attempts": 3, "polish_generations": 150, "rounds": 1}
    return rip_env.evolve_controller(seed=11, preset="robust", config=config)


def test_it_holds_in_hardware_trials(robust):
    assert robust.report.uncertainty == "typical" and robust.report.hardware.held > 0.9
    assert robust.report.solved and robust.holds and robust.blame is None


def test_its_memory_is_worth_something(robust):
    assert any(node.time_constant > 1 for node in robust.controller.network.nodes)
    assert robust.held_without_memory < robust.report.hardware.held - 0.05
    assert any(
        text.get_text().startswith("τ = ") for text in rip_env.plots.plot_network(robust.controller).axes[0].texts
    )


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_an_independent_simulator_agrees_on_the_header_and_its_set_point(robust):
    import bench

    with bench.Bench(robust.controller) as rig:
        assert rig.trials("typical", count=150)[0] == pytest.approx(robust.report.hardware.held, abs=0.06)
        assert rig.trials("typical", count=100, step=0.5)[0] > 0.85
        wide = rip_env.evaluate(robust.controller, uncertainty="wide").hardware.held
        assert rig.trials("wide", count=200)[0] == pytest.approx(wide, abs=0.1)


def test_wide_trains_for_longer_unless_the_settings_say_otherwise():
    def config(uncertainty=None, **settings):
        return Request.default().changed(None, "robust", None, None, settings, uncertainty).config

    assert config("Wide") == config(**{"uncertainty": "wide"}) != config()
    assert config("wide").polish_generations > config().polish_generations
    assert config("wide", polish_generations=5).polish_generations == 5
    with pytest.raises(rip_env.InputError, match="needs --preset robust"):
        rip_env.evolve_controller(uncertainty="wide")


def test_a_released_setting_replaces_its_line_and_the_trials_have_its_dead_zone():
    result = rip_env.evolve_controller(preset="robust", generations=1, config={"dead_zone": 2.0})
    assert rip_env.Realism.of(result.report.rig).dead_zone == result.controller.dead_zone == 2
    realism = dataclasses.replace(PRESETS["robust"], variation=0.3, spring=0.0).realism(result.report.rig)
    assert realism.variation == 0.3 and realism.ranges.given().keys() == {
        "gain",
        "delay",
        "dead_zone",
        "friction",
        "zero_error",
    }


def test_it_reads_only_the_angles_and_keeps_its_estimator_in_its_file(robust, tmp_path):
    robust.controller.save(tmp_path / "controller.json")
    volts = []
    for controller, rate in ((robust.controller, 0), (rip_env.Controller.load(tmp_path / "controller.json"), 9)):
        controller.reset()
        volts.append([controller.act([0.001 * i, 0.002 * i, rate, rate]) for i in range(5)])
    assert volts[0] == volts[1] and np.ptp(volts[0]) > 0.01


def test_the_trials_agree_with_episodes_of_the_environment():
    controller, count = rip_env.EnergySwingUp(), 400  # it fails in some
    envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", count, observation="state", realism="hardware")
    rng, law = np.random.default_rng(0), controller.batch(count)
    for index in range(0, count, 10):
        start = [rng.uniform(-0.3, 0.3), np.pi + rng.uniform(-0.1, 0.1), 0, 0]
        seen, _ = envs.reset(seed=1000, options={"state": start, "reset_mask": np.arange(count) >= index})
    held = np.ones(count, bool)
    for step in range(1000):
        seen, _, stopped, _, info = envs.step(law(seen.T)[:, None] / 10)
        arm, pendulum = info["state"].T[:2]
        held &= ~stopped & ((step < 800) | ((np.abs(arm) < 0.25) & (np.cos(pendulum) > np.cos(0.1))))
    assert abs(held.mean() - run_trials(controller, controller.rig).held) < 0.1 < held.mean() < 0.9
