"""Each messy form of a log gives the clean log's rig, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import rip_env
from rip_env.identification import logs
from rip_env.identification.options import LogOptions


def angles(log, change):
    return log.assign(arm=change(log["arm"]), pendulum=change(log["pendulum"]))


def counts(log, turn=2048):
    return angles(log, lambda angle: np.round(angle * turn / (2 * np.pi)))


def own_rows(log):
    commands = log[["time", "volts"]][log["volts"].diff() != 0]
    return pd.concat([log.drop(columns="volts"), commands]).sort_values("time", kind="stable")


def dated(log):
    return log.assign(time=pd.Timestamp("2024-05-01 23:59:58") + pd.to_timedelta(log["time"].round(6), "s"))


def everything(log):
    log = counts(log.assign(pendulum=np.pi - log["pendulum"], time=np.round(1.7e12 + 1000 * log["time"])))
    return own_rows(angles(log, lambda count: count % 2048))


FORMS = {
    "unix": (lambda log: log.eval("time = time + 1.7e9"), None),
    "nanoseconds": (lambda log: log.eval("time = time * 1e9 + 1.7e18"), "--time-unit ns"),
    "dates": (dated, None),
    "newest first": (lambda log: log[::-1], None),
    "units in names": (lambda log: log.rename(columns={"time": "Time (s)", "arm": "arm_rad"}), None),
    "degrees": (lambda log: angles(log, np.degrees), "--angle-unit deg"),
    "wrapped": (lambda log: angles(log, lambda angle: angle % (2 * np.pi)), None),
    "zero at hanging": (lambda log: log.assign(pendulum=log["pendulum"] - np.pi), "--pendulum-zero hanging"),
    "reversed pendulum": (lambda log: log.eval("pendulum = -pendulum"), "--pendulum-sign reversed"),
    "reversed arm": (lambda log: log.eval("arm = -arm"), "--arm-sign reversed"),
    "reversed motor": (lambda log: log.eval("volts = -volts"), "--arm-sign reversed"),
    "everything": (everything, "--counts 2048"),
}


@pytest.mark.parametrize(
    ("kind", "form"),
    [*(("hanging", form) for form in FORMS), *(("balancing", form) for form in ("degrees", "everything"))],
)
def test_a_convention_is_found_and_named(record, clean, mismatch, kind, form):
    change, flag = FORMS[form]
    result = rip_env.identify(change(record(kind)))
    assert mismatch(result.rig, clean(kind).rig) < 1e-3
    if flag:
        assert flag in " ".join(result.notes) and flag in result.conventions[0].flags()
    else:
        assert result.notes == ()


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda log: log.eval("volts = volts / 10"), {"volts_scale": 10}),
        (lambda log: log.eval("pendulum = pendulum + 1.2"), {"pendulum_zero": 1.2}),
        (lambda log: counts(log).eval("arm = arm * 3"), {"counts": 6144, "pendulum_counts": 2048}),
    ],
)
def test_a_flag_settles_what_the_data_cannot(record, clean, mismatch, change, options):
    result = rip_env.identify(change(record("hanging")), **options)
    assert mismatch(result.rig, clean("hanging").rig) < 1e-3 and result.notes == ()


@pytest.mark.parametrize("units", ["s,V,rad,rad", ",V,rad,rad", "[s],1,[rad],[rad]", "s,,,", ",V,,"])
def test_a_row_of_units_is_skipped(record, tmp_path, units):
    log, notes = record("hanging"), []
    (tmp_path / "log.csv").write_text(log.to_csv(index=False).replace("\n", f"\n{units}\n", 1))
    (read,) = logs.read_logs([tmp_path / "log.csv"], rip_env.load_rig(), LogOptions(), notes)
    np.testing.assert_array_equal([read.time, read.volts, *read.angles], log.to_numpy().T)
    assert "skipped row 2" in notes[0]


def test_a_rest_before_the_first_command_is_used_at_zero_command(record, truth, mismatch):
    rest = pd.DataFrame({"time": np.arange(-100, 0) / 100, "volts": np.nan, "arm": 0.0, "pendulum": np.pi})
    result = rip_env.identify(pd.concat([rest, record("hanging")]))
    assert len(result.logs[0].time) == 900 and result.logs[0].mean_command(np.array([0, 1.0])) == 0
    assert "taken as 0 until the first, at 1 s" in result.notes[0] and mismatch(result.rig, truth) < 0.01


def test_a_log_that_shows_too_little_does_not_stop_the_others(record, truth, mismatch):
    log = record("hanging")
    result = rip_env.identify([log, log[:250], log[:30], log.assign(pendulum=np.pi)])
    assert [each.source for each in result.logs] == ["DataFrame 1", "DataFrame 2"]
    assert [note[:20] for note in result.notes] == ["Left out DataFrame 3", "Left out DataFrame 4"]
    assert mismatch(result.rig, truth) < 0.01


def test_a_weak_start_and_a_share_of_the_limit_are_both_named(record, truth, make_rig, mismatch):
    log, weak = record("hanging", strength=0.5), make_rig(motor={"resistance": 7 * truth.motor.resistance})
    with pytest.raises(rip_env.InputError, match=r"too weak, give --volts-scale 1\..*give --volts-scale 10\."):
        rip_env.identify(log, weak)
    assert mismatch(rip_env.identify(log, weak, volts_scale=1).rig, truth) < 0.03


def test_logs_fitted_together_share_one_scale(record):
    log = record("hanging")
    with pytest.raises(rip_env.InputError, match=r"DataFrame 2: .* 5 times as much as in DataFrame 1.*one scale"):
        rip_env.identify([log, log.eval("volts = volts / 5")])


def test_uneven_samples_late_stamps_and_gaps(record, truth, mismatch):
    even = record("swinging")
    late = even.assign(time=even["time"] + np.random.default_rng(0).uniform(0, 0.004, len(even)))
    for log in (record("swinging", jitter=0.3), late, even.drop(range(300, 420))):
        result = rip_env.identify(log)
        assert mismatch(result.rig, truth) < 0.01
        assert any("jitter" in note for note in result.notes) == (log is late)


def test_lost_rows_do_not_pass_for_held_commands(record, truth, mismatch):
    log = record("balancing", rate=200, seconds=20)
    result = rip_env.identify(log.drop(range(50, len(log), 90)))
    assert mismatch(result.rig, truth) < 0.015 and result.notes == ()


def test_a_hand_that_raises_the_pendulum_is_left_out(record, truth, mismatch):
    seconds = 4
    log, time = record("balancing", rate=200, seconds=20), np.arange(-seconds, 0, 0.005)
    raised = 0.02 + (np.pi - 0.02) * (1 - np.cos(np.pi * time / seconds)) / 2
    hand = pd.DataFrame({"time": time, "volts": 0.0, "arm": 0.03 * np.sin(np.pi * time), "pendulum": raised})
    result = rip_env.identify(pd.concat([hand, log]))
    assert "left out 0.0–" in result.notes[0] and mismatch(result.rig, truth) < 0.03


def test_skip_leaves_out_the_start(record, truth, mismatch):
    log = record("hanging")
    log.loc[:300, "volts"] = 5
    result = rip_env.identify(log, skip=3.1)
    assert result.notes == () and mismatch(result.rig, truth) < 0.01


FAULTS = [
    (lambda log: log.eval("pendulum = -pendulum"), {"pendulum_sign": "normal"}, "give --pendulum-sign reversed"),
    (lambda log: log, {"arm_sign": "reversed"}, "give --arm-sign normal"),
    (lambda log: log, {"pendulum_zero": "hanging"}, "give --pendulum-zero upright"),
    (lambda log: log.eval("pendulum = pendulum + 1.2"), {}, r"give --pendulum-zero 1\.(2|19)"),
    (lambda log: angles(log, np.degrees), {"angle_unit": "rad"}, "fits --angle-unit deg"),
    (lambda log: log, {"angle_unit": "deg"}, "fits --angle-unit rad"),
    (lambda log: log.eval("time = time * 1000"), {"time_unit": "s"}, "--time-unit ms"),
    (lambda log: log.eval("time = time * 300"), {}, "--time-unit"),
    (lambda log: log.eval("volts = volts / 10"), {}, "--volts-scale"),
    (lambda log: log.eval("volts = volts * 1000"), {}, "--volts-scale"),
    (lambda log: log.assign(volts=np.random.default_rng(0).normal(size=len(log))), {}, "--volts"),
    (lambda log: log, {"arm": "pendulum", "pendulum": "arm"}, "swapped"),
    (lambda log: log, {"arm": "pendulum"}, "--arm and --pendulum name the same column"),
    (lambda log: log.assign(pendulum=0.0), {}, "pendulum hardly moves"),
    (lambda log: log.rename(columns={"volts": "u"}), {}, "no column is named 'volts'.*--volts"),
    (lambda log: log.assign(volts=np.nan), {}, "'volts' is empty"),
    (lambda log: log.astype(object).assign(arm=lambda log: log["arm"].mask(log.index == 6, "ovf")), {}, "row 7"),
    (lambda log: log.assign(time=log["time"].mask(log.index == 6)), {}, "row 7, column 'time' is empty"),
    (lambda log: pd.concat([log[:30]] * 25), {}, "its clock starts again and again"),
    (lambda log: log.assign(time=log["time"].round()), {}, "finer clock"),
    (lambda log: log[:200], {}, "log for longer"),
    (lambda log: log, {"volts": "volts", "command": "u"}, "the same option"),
    (lambda log: log, {"skip": 100}, "--skip"),
    (lambda log: log, {"angle_unit": "grad"}, "'rad', 'deg' or 'counts'"),
]


@pytest.mark.parametrize("kind", ["hanging", "balancing"])
@pytest.mark.parametrize(("change", "options", "message"), FAULTS)
def test_a_fault_is_named(record, kind, change, options, message):
    with pytest.raises(rip_env.InputError, match=message):
        rip_env.identify(change(record(kind)), **options)


def test_counts_that_are_unknown_or_wrong_are_asked_for(record, make_rig):
    with pytest.raises(rip_env.InputError, match="give the counts in a turn with --counts"):
        rip_env.identify(counts(record("hanging")), make_rig(hardware={"encoder_counts": None}))
    with pytest.raises(rip_env.InputError, match="fits --counts 4096 better"):
        rip_env.identify(counts(record("swinging"), 4096))


def test_small_swings_do_not_trade_one_wrong_unit_for_another(record, make_rig):
    log = record("balancing")
    with pytest.raises(rip_env.InputError, match="--volts-scale"):
        rip_env.identify(log.eval("volts = volts / 15"), make_rig(hardware={"encoder_counts": None}))
    with pytest.raises(rip_env.InputError, match="counts or whole degrees"):
        rip_env.identify(counts(log, 360))


def test_the_size_limits(record, tmp_path, monkeypatch):
    (tmp_path / "long.csv").write_text("time,volts,arm,pendulum\n" + "0,0,0,0\n" * (logs.MAX_ROWS + 1))
    with pytest.raises(rip_env.InputError, match=r"long.csv: longer than the limit of 1,000,000 rows"):
        rip_env.identify(tmp_path / "long.csv")
    with pytest.raises(rip_env.InputError, match="give 1 to 20"):
        rip_env.identify(["absent.csv"] * 21)
    monkeypatch.setattr(logs, "MAX_ROWS", 1000)
    with pytest.raises(rip_env.InputError, match="rows in all"):
        rip_env.identify([record("hanging")] * 2)
