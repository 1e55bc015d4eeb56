"""Logs whose fault once gave a wrong rig or a wrong message."""

import numpy as np
import pandas as pd
import pytest
from gears import with_gears
from scipy.io import savemat
from scipy.sparse import csc_array

import rip_env
from rip_env import InputError, identify

QUANTUM = 2 * np.pi / 2048


@pytest.mark.parametrize(
    ("joint", "zero", "factor"), [("pendulum", np.pi, 1.17), ("pendulum", np.pi, 0.85), ("arm", 0, 1.25)]
)
def test_wrong_counts_are_named(joint, zero, factor, record):
    log = record("hanging", strength=2.0)
    log[joint] = zero + factor * (log[joint] - zero)
    with pytest.raises(InputError, match=f"about {round(factor, 2)} times.*hardware.{joint}_counts"):
        identify(log)


def test_a_zero_that_drifts_is_named(record):
    log = record("hanging")
    log["pendulum"] -= 8 * QUANTUM * np.floor(log["time"])
    with pytest.raises(InputError, match="zero drifts"):
        identify(log)


@pytest.mark.parametrize("edit", [lambda log: log.drop(columns="volts"), lambda log: log.assign(volts=0.0)])
def test_a_driven_log_without_its_commands_is_refused(edit, record):
    with pytest.raises(InputError, match="as if it were driven"):
        identify(edit(record("hanging")))


def test_commands_beyond_the_limit_are_refused_only_if_the_motor_got_them(record, make_rig, truth, mismatch):
    log = record("hanging", strength=2.0)
    with pytest.raises(InputError, match=r"max_voltage is 2\.6"):
        identify(log, make_rig(motor={"max_voltage": 2.6}))
    log = record("hanging", strength=7.0)
    log["volts"] *= np.where(log["volts"].abs() == 10, 1.4, 1)
    assert mismatch(identify(log).rig, truth) < 0.03


def test_motion_before_the_first_command_is_left_out_or_named(record, truth, mismatch):
    log = record("hanging")
    log.loc[log["time"] < 2, "volts"] = np.nan
    result = identify(log)
    assert mismatch(result.rig, truth) < 0.03 and any("before the first command" in note for note in result.notes)
    with pytest.raises(InputError, match="the arm moves before the first command"):
        identify(log[:400])


def test_a_free_swing_may_have_other_columns_and_keeps_the_arm(record, make_rig):
    log, start = record("free").drop(columns="volts").assign(rate=0.0), make_rig(arm={"length": 0.1})
    with pytest.raises(InputError, match="--volts none"):
        identify(log, start)
    result = identify(log, start, command="None")
    assert result.rig.arm == start.arm and "pendulum.inertia_about_com" in result.fitted


@pytest.mark.parametrize(
    ("mark", "header", "last"),
    [(",", True, "8,0.1,0.2,-"), (" ", True, "80"), ("\t", False, "8\t1"), (";", True, "8;0;0;1e-")],
)
def test_a_line_that_is_cut_short_is_left_out(mark, header, last, record, clean, tmp_path):
    text = record("hanging").to_csv(sep=mark, index=False, header=header)
    (tmp_path / "log.txt").write_text(text + last)
    assert identify(tmp_path / "log.txt", header_row=None if header else 0).rig == clean("hanging").rig


def test_a_mat_file_may_hold_sparse_variables(record, clean, tmp_path):
    columns = {name: values.to_numpy()[:, None] for name, values in record("hanging").items()}
    savemat(tmp_path / "log.mat", columns | {"volts": csc_array(columns["volts"]), "other": csc_array(np.eye(3))})
    assert identify(tmp_path / "log.mat").rig == clean("hanging").rig


def test_backlash_is_fitted_and_saved(record, make_rig, mismatch, tmp_path):
    truth = make_rig(arm={"friction": 5e-4}, hardware={"backlash": 0.025, "motor_share": 0.5})
    log = record("hanging")
    angles = np.round(with_gears(truth, log["volts"].to_numpy())[:2] / QUANTUM) * QUANTUM
    result = identify(
        pd.DataFrame({"time": log["time"], "volts": log["volts"], "arm": angles[0], "pendulum": angles[1]})
    )
    result.save(tmp_path / "rig.toml")
    rig = rip_env.load_rig(tmp_path / "rig.toml")
    assert rig.hardware.backlash == pytest.approx(0.025, rel=0.15) and mismatch(rig, truth) < 0.05
