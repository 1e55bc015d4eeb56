"""Each example runs as it stands, and its variables and files hold the results that it promises."""

import runpy
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rip_env

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """run(name, *arguments): the example's variables, after it has run in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")

    return run


def is_drawn(path):
    with Image.open(path) as picture:
        colours = np.asarray(picture.convert("RGB"), int)
    return np.mean(np.ptp(colours, axis=-1) > 60) > 5e-4  # empty axes are all grey


def test_every_example_has_a_test():
    assert [path.name for path in EXAMPLES.glob("*.py") if f"test_{path.stem}" not in globals()] == []


def test_any_rig(run):
    assert abs(np.cos(run("any_rig")["pendulum"][-1]) - 1) < 0.01 and is_drawn("any-rig.png")


def test_own_controllers(run):
    assert all(each.stable for each in run("own_controllers")["analyses"].values()) and Path("own.html").exists()
    assert rip_env.simulate(runpy.run_path(str(EXAMPLES / "own_controllers.py"))["Energy"]()).solved


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # Jupyter's own
def test_the_lab_shows_each_result_once(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(EXAMPLES / "lab.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert all(len(each) == 1 for each in outputs) and "image/png" in outputs[1][0].data
    tags = ["<table>", "<table>", "<table>", "<img", "<iframe"]
    assert all(tag in each[0].data["text/html"] for tag, each in zip(tags, outputs[2:], strict=True))


def test_own_device(run):
    device = run("own_device")["SimulatedRig"]()
    device.write(2.0)
    time.sleep(0.05)
    arm, pendulum = device.read()
    device.close()
    assert arm > 0.01 and pendulum != np.pi


@pytest.mark.slow
def test_classify(run):
    accuracies = run("classify")["accuracies"]
    assert set(accuracies) == {"NEATClassifier", "GAPELMClassifier", "BAISClassifier"}
    assert min(accuracies.values()) >= 0.9
    assert is_drawn("ensemble.png")


@pytest.mark.slow
def test_compare_controllers(run):
    runs = run("compare_controllers")["comparison"].runs
    solved = {name: trajectory.solved for name, trajectory in runs.items()}
    assert set(solved) == {"NEAT-DBM", "EnergySwingUp", "LQR"}
    assert solved["NEAT-DBM"]
    assert solved["EnergySwingUp"]
    assert all(is_drawn(name) for name in ("compare.png", "recovery.png", "push.gif"))
    with Image.open("push.gif") as animation:
        assert animation.n_frames > 10


@pytest.mark.slow
def test_evolve_and_plot(run):
    swing_up = run("evolve_and_plot")["run"]
    assert swing_up.solved
    saved = rip_env.Controller.load("srv02-controller.json")
    np.testing.assert_array_equal(rip_env.simulate(saved, "srv02", "swing-up").states, swing_up.states)
    assert is_drawn("swing-up.png")


def test_other_environments(run):
    variables = run("other_environments", "CartPole-v1")
    assert variables["mean"] >= variables["threshold"] == 475


@pytest.mark.slow
def test_train_sb3(run):
    runs = run("train_sb3")["comparison"].runs
    assert set(runs) == {"PPO", "NEAT-DBM", "EnergySwingUp", "LQR"} and runs["PPO"].solved
    assert is_drawn("ppo.png") and "rip_controller_step" in Path("ppo.h").read_text()


@pytest.mark.slow
def test_train_sac(run):
    assert np.cos(run("train_sac")["run"].states[:, 1]).min() > 0.9 and is_drawn("sac.png")


def test_own_reward(run):
    assert run("own_reward")["run"].solved and "rip_controller_step" in Path("own-reward.h").read_text()


def test_xor(run):
    assert (run("xor")["outputs"] > 0.5).tolist() == [False, True, True, False] and is_drawn("xor.png")


def test_double_pole(run):
    variables = run("double_pole")
    assert variables["cost"](variables["result"].network) == 0 and is_drawn("double-pole.png")


def test_vector_env(run):
    returns = run("vector_env")["returns"]
    assert returns.shape == (1024,)
    assert np.isfinite(returns).all()
    assert 900 <= returns.max() <= 1000


def test_the_angles_config_gives_a_controller_that_ignores_rates():
    controller = rip_env.evolve_controller(generations=5, config=EXAMPLES / "angles.toml").controller
    volts = set()
    for rate in (0, 5):
        controller.reset()
        volts.add(controller.act([0.001, 0.001, rate, rate]))
    assert len(volts) == 1
