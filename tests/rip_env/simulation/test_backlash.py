"""Play in the gears and a tilted base, against simulators that share nothing with ours."""

import dataclasses
import math
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gears import with_gears

import rip_env
from rip_env import Realism

STORED = rip_env.Controller.load(Path(__file__).parents[2] / "data/formats/2/qube-servo-2.json")
COMMANDS = np.repeat(np.random.default_rng(0).uniform(-3, 3, 15), 4)


def stepped(rig, realism, commands, start=(0, math.pi, 0, 0)):
    """The readings and the true states before each command."""
    env = gymnasium.make("rip_env:RotaryPendulum-v0", rig=rig, realism=realism, observation="state").unwrapped
    seen, info = env.reset(seed=0, options={"state": start})
    rows = []
    for command in commands:
        rows.append((seen, info["state"]))
        seen, *_, info = env.step(np.array([command / rig.command_limit]))
    return np.array(rows).transpose(1, 2, 0)


@pytest.mark.parametrize("name", ["qube-servo-2", "srv02", "geared-50hz"])
@pytest.mark.parametrize("gap", [0.016, 0.08])
def test_it_moves_as_with_teeth_that_are_springs(name, gap, make_rig, monkeypatch):
    monkeypatch.setattr("rip_env.simulation.realism._PLAY_STEP", 2.5e-4)  # its error is of first order
    rig = make_rig(name, arm={"friction": 3e-4}, hardware={"backlash": gap, "motor_share": 0.4})
    motor, pendulum, arm = with_gears(rig, COMMANDS)
    seen, true = stepped(rig, Realism(backlash=gap), COMMANDS)
    rigid = stepped(rig, None, COMMANDS)[1]
    assert np.abs(seen[0] - true[0]).max() == pytest.approx(gap / 2, abs=1e-5)
    error = np.abs([seen[0] - motor, true[0] - arm, true[1] - pendulum]).max()
    assert error < 0.4 * np.abs([rigid[0] - motor, rigid[1] - pendulum]).max()


def test_a_tilted_base_keeps_the_energy_of_its_own_potential(make_rig):
    rig = make_rig(
        "current-200hz", arm={"damping": 0, "friction": 0, "spring": 0}, pendulum={"damping": 0, "friction": 0}
    )
    theta, alpha, w, v = stepped(rig, {"ranges": {"tilt": (0.1, 0.1)}}, np.zeros(300), (0.5, 2.0, 0, 0))[1]
    m, r, length = rig.pendulum.mass, rig.arm.length, rig.pendulum.center_of_mass
    B = rig.pendulum.inertia_about_com + m * length**2
    inertia = rig.arm.inertia_about_axis + m * r * r + B * np.sin(alpha) ** 2
    kinetic = 0.5 * (inertia * w * w + B * v * v) - m * r * length * np.cos(alpha) * w * v
    sideways = length * np.sin(alpha) * np.cos(theta) - r * np.sin(theta)
    level = kinetic + m * 9.81 * length * np.cos(alpha)
    assert np.ptp(level + m * 9.81 * 0.1 * sideways) < 1e-3 * np.ptp(level)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_the_trials_have_the_rigs_backlash_as_another_simulator_has(make_rig):
    from bench import Bench

    loose = dataclasses.replace(STORED, rig=make_rig(hardware={"backlash": 0.016}))
    ours, tight = (rip_env.evaluate(each, starts=500).hardware for each in (loose, STORED))
    with Bench(loose) as bench:
        held, rms = bench.trials("typical", count=200)
    assert ours.rms_volts == pytest.approx(rms, rel=0.2) and ours.rms_volts > 1.3 * tight.rms_volts
    assert ours.held == pytest.approx(held, abs=0.2)


@pytest.mark.parametrize(("name", "gap", "message"), [("stepper-200hz", 0.01, "stepper"), ("srv02", 1.0, "backlash")])
def test_backlash_in_degrees_or_on_a_stepper_is_refused(name, gap, message, make_rig):
    with pytest.raises(ValueError, match=message):
        make_rig(name, hardware={"backlash": gap})
