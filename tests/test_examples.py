import subprocess
import sys
from pathlib import Path

import pytest

import rip_env

EXAMPLES = Path(__file__).parents[1] / "examples"
EXPECTED = {
    "classify": ["NEATClassifier: 9", "neurons kept", "networks chosen"],
    "compare_controllers": ["NEAT-DBM", "EnergySwingUp"],
    "evolve_and_plot": ["solved=True"],
    "other_environments": ["reaches 475: True"],
    "train_sb3": ["8,192 steps", "PPO"],
    "vector_env": ["best 9"],
}


def test_every_example_is_listed():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_runs_as_it_stands(name, tmp_path):
    command = [sys.executable, EXAMPLES / f"{name}.py"]
    if name == "train_sb3":
        pytest.importorskip("stable_baselines3", reason="the agents extra is optional")
        command.append("1")
    if name == "other_environments":
        command.append("CartPole-v1")
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert all(text in output for text in EXPECTED[name])


def test_the_angles_config_gives_a_controller_that_ignores_rates():
    controller = rip_env.evolve_controller(generations=5, config=EXAMPLES / "angles.toml").controller
    volts = set()
    for rate in (0, 5):
        controller.reset()
        volts.add(controller.act([0.001, 0.001, rate, rate]))
    assert len(volts) == 1
