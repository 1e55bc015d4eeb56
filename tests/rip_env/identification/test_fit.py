from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rip_env
from rip_env.identification.model import LOSSES, Parameters, value_of
from rip_env.physics.plant import Plant


@pytest.mark.parametrize(("kind", "rate"), [("hanging", 50), ("balancing", 200), ("swinging", 300)])
def test_a_rig_that_is_far_off_is_recovered(record, truth, mismatch, kind, rate):
    result = rip_env.identify(record(kind, rate=rate, seconds=20 if kind == "balancing" else 8))
    assert mismatch(result.start, truth) > 0.2
    assert mismatch(result.rig, truth) < 0.03
    assert max(result.error_after) < min(result.error_before) / 5
    assert result.rig.hardware == replace(result.start.hardware, delay=0.0, uncertainty="typical")
    assert result.rig.motor.max_voltage == 10
    assert result.notes == () and result.delay == 0


def test_a_spring_and_dry_friction_are_found_only_where_they_are(record, make_rig, clean):
    worn = make_rig(arm={"spring": 2.4e-3, "friction": 5e-4})
    arm = rip_env.identify(record("hanging", worn)).rig.arm
    assert (arm.spring, arm.friction) == pytest.approx((2.4e-3, 5e-4), rel=0.15)
    assert (clean("hanging").rig.arm.spring, clean("hanging").rig.arm.friction) == (0, 0)


def test_what_a_log_cannot_show_keeps_its_value(record, truth):
    gentle, free = (rip_env.identify(log) for log in (record("balancing", strength=0.3), record("free")))
    assert "pendulum.damping" in gentle.undetermined
    assert "motor.resistance" in free.undetermined and "pendulum.damping" in free.fitted
    for result in (gentle, free):
        for key in (*result.undetermined, "pendulum.mass", "motor.torque_constant"):
            assert value_of(result.rig, key) == value_of(result.start, key)


def test_a_short_pendulum_moves_the_centre_of_mass_and_says_so(record, make_rig, mismatch):
    short = make_rig(pendulum={"center_of_mass": 0.039, "inertia_about_com": 1.2e-5})
    result = rip_env.identify(record("hanging", short))
    assert "pendulum.center_of_mass" in result.fitted and result.rig.pendulum.inertia_about_com > 0
    assert mismatch(result.rig, short) < 0.01


def test_logs_with_different_conventions_and_rates_are_fitted_together(record, truth, mismatch):
    other = record("hanging", rate=50, seconds=20).eval("pendulum = 180 - pendulum * 57.29578\narm = arm * 57.29578")
    result = rip_env.identify([record("balancing"), other])
    assert [each.angle_unit for each in result.conventions] == ["rad", "deg"]
    assert mismatch(result.rig, truth) < 0.01


def test_a_delay_is_measured_and_written_to_the_rig(record, truth, mismatch):
    result = rip_env.identify(record("hanging", delay=3))
    assert result.delay == pytest.approx(0.03, abs=1e-3) and mismatch(result.rig, truth) < 0.01
    assert result.rig.hardware.delay == pytest.approx(0.03, abs=1e-3) and result.rig.hardware.delay_steps is None


def test_a_command_logged_a_row_late_leaves_the_start_delay(record, truth, mismatch):
    log = record("hanging")
    result = rip_env.identify(log.assign(volts=log["volts"].shift(fill_value=0)))
    assert result.delay == pytest.approx(-0.01, abs=1e-3) and mismatch(result.rig, truth) < 0.01
    assert result.rig.hardware == result.start.hardware and "leads the logged command" in result.notes[0]


def test_held_out_windows_take_no_part_in_the_fit(record, clean):
    before, log = clean("hanging"), record("hanging")
    scored = before.forecast.time[:, -1]
    log.loc[np.isin(log["time"], scored), "arm"] += 0.005
    after = rip_env.identify(log)
    assert after.error_after[0] > before.error_after[0]
    assert after.rig.arm.inertia_about_axis == pytest.approx(before.rig.arm.inertia_about_axis, rel=1e-3)


def test_a_rig_that_predicts_badly_is_refused(record):
    log = record("hanging")
    log["volts"] += np.random.default_rng(2).normal(0, 2, 81)[np.arange(len(log)) // 10]
    with pytest.raises(rip_env.InputError, match=r"predicts badly.*--volts"):
        rip_env.identify(log, arm_sign="normal")


@given(st.lists(st.floats(-1, 1), min_size=10, max_size=10))
def test_every_point_of_the_search_is_a_rig_with_the_motion_asked_for(values):
    parameters = Parameters(rip_env.load_rig("srv02"))
    x = dict(zip(parameters.ratios, values, strict=False)) | dict(zip(LOSSES, np.abs(values[4:]), strict=True))
    old, new = parameters.plant, Plant.of(parameters.rig(x))
    assert pytest.approx(old.B / old.G * np.exp(x["pendulum.inertia_about_com"])) == new.B / new.G
    assert new.torque_per_unit / new.G == pytest.approx(old.torque_per_unit / old.G / np.exp(x["motor.resistance"]))
    assert new.arm_damping / new.G == pytest.approx(x["arm.damping"] * parameters.sizes["arm.damping"] / old.G)
    assert parameters.rig({}) == parameters.start
