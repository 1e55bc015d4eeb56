"""The classical controllers in each language, and every controller in Octave."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from exported import Firmware, Twin, in_octave
from random_controllers import random_controller
from typer.testing import CliRunner

import rip_env
from rip_env import LQR, Controller, EnergySwingUp
from rip_env.cli import app
from rip_env.training import tuning

SAMPLES = Path(__file__).parents[2] / "data/formats/2"
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")


@pytest.fixture(params=["lqr", "stepper", "every term"])
def classical(request, make_rig, monkeypatch):
    if request.param == "lqr":
        return LQR("geared-50hz", [1, 30, 0.1, 0.1], 2)
    rig = make_rig("stepper-200hz") if request.param == "stepper" else make_rig(arm={"spring": 1e-3, "friction": 1e-3})
    size, settings = tuning._swing_up_settings(rig, "typical")
    drawn = settings(np.random.default_rng(0).normal(0, 0.2, (1, size)))[0]
    monkeypatch.setattr(tuning, "tune_swing_up", lambda *_, **__: tuple(drawn))
    return EnergySwingUp(rig)


def swinging(period):
    """Angles that go round, and then stay near upright."""
    time = np.arange(400) * period
    fading = np.exp(-((time / time[120]) ** 4))
    return np.float32([0.6 * np.sin(3 * time), (2 + 6 * np.cos(5 * time)) * fading + 0.02 * np.sin(4 * time)]).T.astype(
        float
    )


def by_act(controller, angles):
    period, rates, commands = controller.rig.period, np.zeros(2), []
    controller.reset()
    for pair, change in zip(angles, np.diff(angles, axis=0, prepend=angles[:1]), strict=True):
        rates += (1 - 0.3 ** (period / 0.01)) * (change / period - rates)
        commands.append(controller.act([*pair, *rates]))
    return np.array(commands)


def test_a_classical_controller_equals_its_header_and_its_twin(classical, tmp_path):
    angles, limit = swinging(classical.rig.period), classical.rig.command_limit
    expected = by_act(classical, angles)
    assert np.mean(np.abs(expected) < limit) > 0.5
    for exported, precision in ((Firmware(classical, tmp_path), 2e-4), (Twin(classical, tmp_path), 1e-11)):
        exported.reset()
        np.testing.assert_allclose([exported.step(*pair) for pair in angles], expected, atol=precision * limit)


def lifted(period):
    """It hangs for 15 s, is lifted by hand, stands, and falls."""
    time = np.arange(round(20 / period)) * period
    pendulum = np.interp(time, [15, 16, 18, 18.5], [math.pi, 0, 0, math.pi]) + 0.01 * np.sin(9 * time)
    return time, 0.05 * np.sin(7 * time), pendulum


def test_an_lqrs_guard_keeps_the_drive_off_unless_the_pendulum_is_upright(tmp_path):
    time, arm, pendulum = lifted(0.01)
    for exported in (Firmware(LQR(), tmp_path), Twin(LQR(), tmp_path)):
        exported.reset()
        passed = np.array([exported.guard(a, p, 0.5) for a, p in zip(arm, pendulum, strict=True)])
        on = time[passed != 0]
        assert not exported.fault() and (on[0], on[-1]) == pytest.approx((15.92, 18.08), abs=0.02)


def test_the_command_exports_an_lqr_that_balances_simulated_hardware(tmp_path):
    for name in ("c.h", "c.py", "c.m"):
        done = CliRunner().invoke(app, ["export", "lqr", "--rig", "srv02", "--out", str(tmp_path / name)])
        assert done.exit_code == 0 and f"K = [{LQR('srv02').gain[0]:.6g}" in (tmp_path / name).read_text()
    firmware = Firmware(LQR("srv02"), tmp_path)
    firmware.act = lambda state: firmware.guard(*state[:2], firmware.step(*state[:2]))
    run = rip_env.simulate(firmware, "srv02", "stabilize", realism="hardware")
    assert run.solved and not firmware.fault()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lqr --out my-law.m", "MATLAB could not call"),
        ("lqr --out sin.m", "MATLAB could not call"),
        ("lqr --out c.txt", ".h, .py or .m"),
        ("lqr --rig srv02 --uncertainty wide", "leave out --uncertainty"),
        (f"{SAMPLES / 'qube-servo-2.json'} --rig srv02", "leave out --rig"),
    ],
)
def test_bad_input_is_named(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, ["export", *arguments.split()])
    assert done.exit_code == 2 and message in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_exports_the_energy_swing_up_that_is_tuned_for_hardware(tmp_path):
    command = ["export", "energy-swing-up", "--rig", "qube-servo-2", "--out", str(tmp_path / "c.h")]
    assert CliRunner().invoke(app, command).exit_code == 0
    firmware = Firmware(EnergySwingUp(uncertainty="typical"), tmp_path)
    assert (tmp_path / "c.h").read_text() == (tmp_path / "controller.h").read_text()
    firmware.act = lambda state: firmware.guard(*state[:2], firmware.step(*state[:2]))
    run = rip_env.simulate(firmware, realism="typical")
    assert run.complete and np.cos(run.states[-200:, 1]).min() > np.cos(0.1) and not firmware.fault()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_octave_equals_a_random_network_with_a_target_and_after_a_reset(seed, tmp_path):
    controller, angles = random_controller(seed), swinging(0.01)
    controller.target = 0.3
    rows = np.column_stack([angles, np.full(400, 0.3), np.arange(400) == 0])
    unguarded = in_octave(controller, tmp_path, np.vstack([rows, rows]))[2]
    np.testing.assert_allclose(unguarded, np.tile(by_act(controller, angles), 2), atol=1e-10)


@pytest.mark.slow
def test_octave_equals_a_classical_controller(classical, tmp_path):
    angles = swinging(classical.rig.period)
    np.testing.assert_allclose(in_octave(classical, tmp_path, angles)[2], by_act(classical, angles), atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("rig", ["qube-servo-2", "geared-50hz", "stepper-200hz", "lqr"])
def test_octaves_guard_equals_pythons_on_sound_and_failed_readings(rig, tmp_path):
    controller = LQR() if rig == "lqr" else Controller.load(SAMPLES / f"{rig}.json")
    sound = rip_env.simulate(
        controller, scenario="stabilize" if rig == "lqr" else "swing-up", realism="hardware"
    ).states[:700, :2]
    time, arm, pendulum = lifted(controller.rig.period)
    cases = [sound, -sound * [1, -1], np.column_stack([arm, pendulum]), np.column_stack([20 * time, pendulum])[:400]]
    for rows, joint, value in [
        (slice(29, None), 0, None),
        (slice(29, None), 1, None),
        (400, 1, 2.0),
        (slice(300, 330), 0, math.nan),
    ]:
        cases.append(sound.copy())
        cases[-1][rows, joint] = sound[29, joint] if value is None else value
    rows, twin, expected = (
        np.vstack([np.column_stack([c, np.zeros(len(c)), np.arange(len(c)) == 0]) for c in cases]),
        Twin(controller, tmp_path),
        [],
    )
    for a, p, _, reset in rows.tolist():
        if reset:
            twin.reset()
        expected.append((twin.guard(a, p, twin.step(a, p)), twin.fault()))
    found = in_octave(controller, tmp_path, rows)[:2]
    np.testing.assert_allclose(found, np.transpose(expected), atol=1e-8)
    assert len(set(found[1])) >= 4
