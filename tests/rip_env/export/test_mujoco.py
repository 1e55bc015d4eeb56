import dataclasses

import gymnasium
import mujoco
import numpy as np
import pytest
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.export.mujoco import write_model
from rip_env.physics.rig import built_in_rigs


def exported(rig, folder):
    write_model(rig, folder / "rig.xml", overwrite=True)
    return mujoco.MjModel.from_xml_path(str(folder / "rig.xml"))


def largest_difference(rig, folder, seed):
    """In rad, over 1 s of random commands from a lean of 2 rad."""
    model, env = exported(rig, folder), gymnasium.make("rip_env:RotaryPendulum-v0", rig=rig)
    data, differences = mujoco.MjData(model), []
    env.reset(options={"state": [0, 2, 0, 0]})
    data.qpos[:] = 0, 2
    for action in np.random.default_rng(seed).uniform(-1, 1, round(1 / rig.period)):
        data.ctrl[0] = action * rig.command_limit
        mujoco.mj_step(model, data, round(rig.period / model.opt.timestep))
        differences.append(data.qpos - env.step([action])[4]["state"][:2])
    return np.abs(differences).max()


@pytest.mark.parametrize("name", built_in_rigs())
def test_without_dry_friction_it_moves_as_our_simulator_does(name, make_rig, tmp_path):
    rig = make_rig(name, arm={"friction": 0.0}, pendulum={"friction": 0.0})
    assert max(largest_difference(rig, tmp_path, seed) for seed in range(5)) < 1e-4


def test_a_cable_spring_is_in_it(make_rig, tmp_path):
    assert largest_difference(make_rig(arm={"spring": 5e-3}), tmp_path, 0) < 1e-4


def test_a_rigs_name_stays_text(tmp_path):
    name = 'a "b" <c/> & --> d'
    model = exported(dataclasses.replace(rip_env.load_rig(), name=name), tmp_path)
    assert model.names.startswith(name.encode())


def test_the_command_says_what_is_left_out_and_overwrites_nothing_of_the_users(tmp_path):
    def export(*arguments):
        return CliRunner().invoke(app, ["export", *arguments])

    out = tmp_path / "rig.xml"
    result = export("geared-50hz", "--out", str(out))
    assert result.exit_code == 0 and "leaves out" in result.output and "the delay" in out.read_text()
    assert "is a rig" in export("srv02", "--out", str(tmp_path / "rig.h")).output
    assert "not known" in export("any-rig", "--out", str(tmp_path / "any.xml")).output
    out.write_text("mine")
    assert export("srv02", "--out", str(out)).exit_code and out.read_text() == "mine"
