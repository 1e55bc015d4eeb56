"""Logs as they come. The true rig has an arm of 0.085 m and 1.6e-4 kg·m², and 8.4 Ω."""

from contextlib import suppress
from pathlib import Path

import identify_hard
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rip_env
from rip_env.identification.logs import read_logs
from rip_env.identification.options import LogOptions

LOGS = Path(__file__).parents[2] / "data/faults/logs"
CLEAN = (LOGS / "cut-last-line.csv").read_text().splitlines()[:-1]


def read(source, **options):
    notes = []
    (log,) = read_logs([source], rip_env.load_rig(), LogOptions(**options), notes)
    return log, " ".join(notes)


@pytest.mark.parametrize(
    ("name", "options", "note"),
    [
        ("clock-wrap.csv", {}, "time is in us"),
        ("counter-wrap.csv", {"counts": 2400}, "zero is at hanging"),
        ("cut-last-line.csv", {}, "no whole sample: 1001"),
        ("magnet.csv", {}, "about 3.0° once a turn"),
        ("quarc-header.mat", {}, "have no names"),
        ("serial-capture.txt", {}, ""),
        ("serial-capture-c.txt", {}, "time is in ms"),
        ("two-runs.csv", {}, "starts again in row 502"),
    ],
)
def test_it_gives_the_true_rig(name, options, note):
    result = rip_env.identify(LOGS / name, **options)
    found = result.rig.arm.length, result.rig.arm.inertia_about_axis, result.rig.motor.resistance
    assert found == pytest.approx((0.085, 1.6e-4, 8.4), rel=0.01) and note in " ".join(result.notes)
    assert np.isnan(result.zeros).all()  # none of them visits upright


@pytest.mark.parametrize("name", ["pulse.csv", "pulse-refused.csv"])
def test_a_pulse_and_a_ring_down_ask_for_more_driving(name):
    with pytest.raises(rip_env.InputError, match=r"driven for only 0\.1 s.*Record about 20 s.*--skip 1"):
        rip_env.identify(LOGS / name, "srv02")


def test_a_free_swing_needs_no_command_and_leaves_the_arm_alone():
    for result in (
        rip_env.identify(LOGS / "free-swing-no-command.csv"),
        rip_env.identify(LOGS / "pulse.csv", "srv02", skip=1),
    ):
        assert "pendulum.inertia_about_com" in result.fitted and "Record about 20 s" in " ".join(result.notes)
        assert (result.rig.arm, result.rig.motor) == (result.start.arm, result.start.motor)


def test_a_unit_in_a_name_is_obeyed_or_asked_about():
    with pytest.raises(rip_env.InputError, match=r"--volts-scale, which is 0\.1"):
        rip_env.identify(LOGS / "percent-command.csv")
    assert rip_env.identify(LOGS / "percent-command.csv", volts_scale=0.6).rig.motor.resistance == pytest.approx(
        8.4, 0.05
    )
    log = pd.read_csv(LOGS / "magnet.csv")
    named = (log * [1e3, 1e3, 180 / np.pi, 1e3]).set_axis(
        ["time_ms", "volts [mV]", "arm (deg)", "pendulum (mrad)"], axis=1
    )
    found, _ = read(named)
    np.testing.assert_allclose([found.time, found.volts, *found.angles], log.T, atol=1e-9)
    with pytest.raises(rip_env.InputError, match="not in V"):
        read(log.rename(columns={"volts": "pwm"}), command="pwm")


@pytest.mark.parametrize("top", [2**16, 2**15, 2**32, 2**31])
def test_signed_and_unsigned_counters_are_unwrapped(top):
    size, counts = top if top in (2**16, 2**32) else 2 * top, top - 200 + np.arange(400)
    wrapped = (counts - top) % size + top - size
    log, _ = read(pd.DataFrame({"time": 10 * np.arange(400), "volts": 1, "arm": wrapped, "pendulum": 0}))
    assert (np.diff(log.angles[0]) == 1).all()


@pytest.mark.parametrize(
    "lines",
    [
        ["ets Jul 29 2019", "rst:0x1 (POWERON_RESET),boot:0x13", "clk:0x00,q:0x00,d:0x00,cs0:0x00,hd:0x00", *CLEAN],
        ["Ready, steady, and, go", *CLEAN[:300], "Swing-up done", "3.1,2", *CLEAN[300:], "Stopped, by, the, user"],
        [f"[12:00:{i // 100:02}.{i % 100:02}0] {line}" for i, line in enumerate(CLEAN)],
        ["lum=3", *("time={} volts={}\tarm={} pendulum={}".format(*line.split(",")) for line in CLEAN[1:])],
    ],
)
def test_lines_of_status_make_no_difference(lines, tmp_path):
    (tmp_path / "log.txt").write_text("\n".join(lines))
    log, _ = read(tmp_path / "log.txt")
    np.testing.assert_array_equal([log.time, log.volts, *log.angles], np.loadtxt(CLEAN[1:], delimiter=",").T)


SCRAPS = st.lists(
    st.sampled_from([*"\n,;:=\t -", "time", "arm", "1e999", "nan", "65535", "12:00:00.0 -> "]), max_size=8
)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 9000), st.integers(0, 60), SCRAPS.map("".join)), min_size=1, max_size=4))
def test_a_damaged_log_is_read_or_refused(tmp_path_factory, cuts):
    text = "\n".join(CLEAN[:400])
    for start, length, scrap in cuts:
        text = text[: start**2 // 9000] + scrap + text[start**2 // 9000 + length :]
    (path := tmp_path_factory.getbasetemp() / "fuzzed.txt").write_text(text)
    with suppress(rip_env.InputError):
        for log in read_logs([path], rip_env.load_rig(), LogOptions(), []):
            assert (np.diff(log.time) > 0).all() and np.isfinite(log.angles).all()


@pytest.mark.slow
@pytest.mark.parametrize("kind", identify_hard.KINDS)
def test_a_hard_log_is_refused_or_gives_a_rig_within_10_percent(kind):
    errors = [identify_hard.trial(kind, seed).get("error") for seed in range(300, 305)]
    fitted = [error for error in errors if error is not None]
    assert max(fitted, default=0) < 10
    assert fitted or kind in ("counts", "no-command")
