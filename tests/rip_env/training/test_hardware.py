import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.evaluation.trials import run_trials
from rip_env.training.request import Request

STORED = Path(__file__).parents[2] / "data/rigs/qube-servo-2-default.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("run")


@pytest.fixture(scope="module")
def result(folder):
    """A shortened run of the default preset, which may or may not pass its verdict."""
    return rip_env.evolve_controller(seed=11, config={"species_generations": 200, "restarts": 0}, out=folder)


@pytest.mark.slow
def test_most_seeds_hold_a_real_qube_that_they_never_saw():
    results = [rip_env.evolve_controller(seed=seed) for seed in range(11, 14)]
    assert sum(result.holds and result.report.solved and result.blame is None for result in results) >= 2
    real = rip_env.load_rig(Path(__file__).parents[3] / "examples/real-qube.toml")
    assert np.median([run_trials(result.controller, real).held for result in results]) > 0.9


def test_it_is_small_and_has_a_leaky_node(result):
    assert result.report.uncertainty == "wide" and len(result.controller.network.links) <= 60
    assert any(node.time_constant > 1 for node in result.controller.network.nodes)
    assert any("τ = " in text.get_text() for text in rip_env.plots.plot_network(result.controller).axes[0].texts)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_an_independent_simulator_agrees_on_the_header_and_its_set_point():
    import bench

    controller = rip_env.Controller.load(STORED)
    with bench.Bench(controller) as rig:
        typical, wide = (rip_env.evaluate(controller, uncertainty=each).hardware.held for each in ("typical", "wide"))
        assert rig.trials("typical", count=150)[0] == pytest.approx(typical, abs=0.06)
        assert rig.trials("typical", count=100, step=0.5)[0] > 0.85
        assert rig.trials("wide", count=200)[0] == pytest.approx(wide, abs=0.1)


def test_the_summary_is_short_and_its_exit_code_is_the_verdict(folder, result):
    printed = CliRunner().invoke(app, ["evolve", "--resume", "--out", str(folder)])
    assert len(printed.stdout.splitlines()) <= 13
    assert (printed.exit_code == 0) == result.holds == ("it passes" in printed.stdout)


@pytest.mark.slow
def test_a_run_that_passes_ends_with_a_command_that_works(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    printed = CliRunner().invoke(app, ["evolve", "--seed", "11"])
    *_, verdict, command = lines = printed.stdout.splitlines()
    assert printed.exit_code == 0 and len(lines) <= 12 and "it passes" in verdict and "rip-env play" in lines[-3]
    assert CliRunner().invoke(app, command.removeprefix("Next: rip-env ")).exit_code == 0
    held = rip_env.evaluate(rip_env.Controller.load("run")).hardware.held
    assert f"{held:.1%}" in (tmp_path / "desk/controller.h").read_text()


@pytest.mark.parametrize(
    ("preset", "stated", "asked", "trained", "adapts"),
    [
        ("default", "wide", None, "wide", True),
        ("default", "typical", None, "typical", False),
        ("default", "typical", "Wide", "wide", True),
        ("default", "wide", "narrow", "narrow", False),
        ("robust", "typical", None, "wide", True),
        ("robust", "wide", "typical", "typical", True),
        ("ideal", "typical", None, None, False),
    ],
)
def test_it_trains_for_what_the_rig_knows_unless_told(make_rig, preset, stated, asked, trained, adapts):
    request = Request.default().changed(make_rig(hardware={"uncertainty": stated}), preset, None, None, {}, asked)
    assert request.config.uncertainty == trained
    assert any("learning" in name for name in request.config.inputs) == adapts
    assert request.changed(request.rig, preset, None, None, None, asked) == request  # as on resuming


def test_it_reads_only_the_angles_and_keeps_its_estimator_in_its_file(result, tmp_path):
    result.controller.save(tmp_path / "controller.json")
    volts = []
    for controller, rate in ((result.controller, 0), (rip_env.Controller.load(tmp_path / "controller.json"), 9)):
        controller.reset()
        volts.append([controller.act([0.001 * i, 0.002 * i, rate, rate]) for i in range(5)])
    assert volts[0] == volts[1] and np.ptp(volts[0]) > 0.01


def test_the_trials_agree_with_episodes_of_the_environment():
    controller, count = rip_env.EnergySwingUp(), 150  # it fails in some
    envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", count, observation="state", realism="hardware")
    rng, copies = np.random.default_rng(0), [controller.for_ideal_drive() for _ in range(count)]
    for index in range(0, count, 10):
        start = [rng.uniform(-0.3, 0.3), np.pi + rng.uniform(-0.1, 0.1), 0, 0]
        seen, _ = envs.reset(seed=1000, options={"state": start, "reset_mask": np.arange(count) >= index})
    held, power = np.ones(count, bool), np.zeros(count)
    for step in range(1000):
        volts = np.array([each.act(state) for each, state in zip(copies, seen, strict=True)])
        power += (step >= 800) * volts**2 / 200
        seen, _, stopped, _, info = envs.step(volts[:, None] / 10)
        arm, pendulum = info["state"].T[:2]
        held &= ~stopped & ((step < 800) | ((np.abs(arm) < 0.25) & (np.cos(pendulum) > np.cos(0.1))))
    held &= power < 2.5**2
    assert abs(held.mean() - run_trials(controller, controller.rig).held) < 0.1 < held.mean() < 0.9
