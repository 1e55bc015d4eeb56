"""Each drive, with stiction, a dead zone, a delay and a wrong zero, and the standard errors of what is fitted."""

import functools
import tomllib
from dataclasses import replace

import equations
import identify as benchmark
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.identification.model import value_of

CASES = [("geared-50hz", "hanging", 0.02), ("current-200hz", "swinging", 0.005), ("stepper-200hz", "balancing", 0.002)]


@pytest.fixture(scope="module")
def fitted(faulty):
    return functools.cache(lambda *case: rip_env.identify(faulty(*case)[2], faulty(*case)[1]))


@pytest.mark.parametrize("case", CASES)
def test_the_simulator_of_the_logs_agrees_with_an_integrator_that_has_events(faulty, case):
    rig = faulty(*case)[0]
    quick = exact = np.array([0, 3.0, 0.3, 0])
    for command in np.array([0, 0, 0.2, -0.3, 0.002, 0]) * rig.command_limit:
        quick, exact = benchmark.advance(rig, quick, command, 0.04), equations.advance(rig, exact, command, 0.04)
    assert quick[:2] == pytest.approx(exact[:2], abs=2e-4)


@pytest.mark.parametrize("case", CASES)
def test_each_drive_is_recovered_with_its_faults(faulty, fitted, case):
    (truth, start, log, states), result = faulty(*case), fitted(*case)
    before, after = (benchmark.acceleration_error(rig, truth, states, log["command"]) for rig in (start, result.rig))
    assert before > 10 and after < 3
    assert result.rig.hardware.delay == pytest.approx(truth.hardware.delay, abs=5e-4)
    assert result.rig.hardware.dead_zone == pytest.approx(truth.hardware.dead_zone, rel=0.05)
    assert result.zeros[0][0] == pytest.approx(0.03 if np.cos(states[1]).max() > 0.9 else np.nan, abs=2e-3, nan_ok=True)
    assert result.plot().axes[-1].get_ylabel().endswith(f"({truth.motor.unit})")


def test_the_standard_errors_cover_the_truth_and_are_not_inflated(faulty, fitted):
    misses = [
        abs(value_of(fitted(*case).rig, key) - value_of(faulty(*case)[0], key)) / error
        for case in CASES
        for key, error in fitted(*case).errors.items()
    ]
    assert len(misses) > 15 and np.mean(np.less(misses, 2)) > 0.8 and np.median(misses) > 0.25
    assert all(tuple(fitted(*case).errors) == fitted(*case).fitted for case in CASES)


def test_logs_that_disagree_get_an_error_that_covers_both(record, make_rig, monkeypatch):
    monkeypatch.setattr("rip_env.identification.checks.MOST_DOUBT", 1)  # or it would be refused
    inertias = 1.1e-4, 1.7e-4
    result = rip_env.identify([record("hanging", make_rig(arm={"inertia_about_axis": each})) for each in inertias])
    error = result.errors["arm.inertia_about_axis"]
    assert np.abs(np.subtract(inertias, result.rig.arm.inertia_about_axis)).max() < 2 * error < 2e-4


def test_the_command_shows_the_errors_in_its_table_and_in_the_rig_file(faulty, fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (_, start, log, _), result = faulty(*CASES[1]), fitted(*CASES[1])
    replace(result, rig=start).save("start.toml")
    log.rename(columns={"command": "i"}).to_csv("log.csv", index=False)
    done = CliRunner().invoke(app, "identify log.csv --rig start.toml --out a.toml --command i --plot a.svg")
    assert done.exit_code == 0
    text, error = (tmp_path / "a.toml").read_text(), f"{result.errors['hardware.dead_zone']:.2g}"
    assert f"dead_zone = {result.rig.hardware.dead_zone}  # ± {error}, fitted" in text
    assert "mass = 0.028  # left alone" in text and "delay_steps" not in tomllib.loads(text)["hardware"]
    assert error in next(line for line in done.stdout.splitlines() if "hardware.dead_zone (A)" in line)
    assert rip_env.load_rig("a.toml").hardware == result.rig.hardware


@pytest.mark.parametrize("arm", [{}, {"arm.friction": 1.0}], ids=["free arm", "held arm"])
def test_a_swing_with_the_motor_off_gives_the_pendulum(faulty, arm):
    truth, start, *_ = faulty("current-200hz")
    log, _ = benchmark.record(benchmark.changed(truth, arm), "free", np.random.default_rng(0), seconds=6)
    result = rip_env.identify(log, start)
    assert result.rig.pendulum.inertia_about_com == pytest.approx(truth.pendulum.inertia_about_com, rel=0.02)
    assert result.rig.pendulum.damping == pytest.approx(truth.pendulum.damping, rel=0.2)
    assert (result.rig.motor, result.rig.hardware) == (start.motor, start.hardware)
    assert {"motor.torque_constant", "hardware.delay"} <= set(result.undetermined)


def test_commands_of_one_size_do_not_determine_the_dead_zone(faulty):
    truth, start, log, _ = faulty("qube-servo-2")
    log, x = log.assign(command=3 * np.sign(log["command"])), np.array([0, np.pi, 0, 0])
    for row, command in enumerate(log["command"]):
        log.loc[row, ["arm", "pendulum"]] = x[:2].round(3)
        x = benchmark.advance(truth, x, command * 2 / 3, 0.01)  # a dead zone of 1 V
    result = rip_env.identify(log, start)
    assert "hardware.dead_zone" in result.undetermined and "all of one size" in " ".join(result.notes)
    assert result.rig.motor.resistance == pytest.approx(1.5 * truth.motor.resistance, rel=0.02)


def test_the_file_of_a_stepper_has_only_its_own_keys(fitted, tmp_path):
    fitted(*CASES[2]).save(path := tmp_path / "rig.toml")
    tables = tomllib.loads(path.read_text())
    assert "friction" not in tables["arm"] and "dead_zone" not in tables["hardware"]
    assert rip_env.load_rig(path) == fitted(*CASES[2]).rig


def test_a_whirling_arm_does_not_hide_gravity(faulty, monkeypatch):
    monkeypatch.setattr("rip_env.identification.checks.MOST_DOUBT", 1)  # or it would be refused
    truth, start, *_ = faulty("current-200hz")
    commands, states = np.repeat(np.random.default_rng(7).uniform(-0.8, 1, 40), 50), [np.array([0, np.pi, 0, 0])]
    for command in commands[:-1]:
        states.append(benchmark.advance(truth, states[-1], command, 0.005))
    states = np.transpose(states)
    columns = np.arange(len(commands)) / 200, commands, *states[:2].round(3)
    result = rip_env.identify(
        pd.DataFrame(np.transpose(columns), columns=["time", "command", "arm", "pendulum"]), start
    )
    assert np.abs(states[2]).max() > 100
    assert result.rig.pendulum.inertia_about_com == pytest.approx(truth.pendulum.inertia_about_com, rel=0.02)


def test_a_dead_zone_that_swallows_most_commands_does_not_pass_for_a_weak_motor(faulty):
    truth, start, *_ = faulty("current-200hz")
    log, _ = benchmark.record(truth, "hanging", np.random.default_rng(0), seconds=8)
    result = rip_env.identify(log.assign(command=log["command"] + 0.3 * np.sign(log["command"])), start)
    assert result.rig.hardware.dead_zone == pytest.approx(truth.hardware.dead_zone + 0.3, rel=0.02)
    assert result.rig.motor.torque_constant == pytest.approx(truth.motor.torque_constant, rel=0.02)


def test_a_stepper_whose_commands_are_in_another_unit_is_refused(faulty):
    _, start, log, _ = faulty(*CASES[2])
    with pytest.raises(rip_env.InputError, match=r"a stepper does as it is asked.*--volts-scale"):
        rip_env.identify(log.eval("command = command / 6.283"), start)
