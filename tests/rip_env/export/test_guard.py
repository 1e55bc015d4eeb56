import json
import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from bench import Bench
from exported import Firmware, Twin
from guards import impacts

import rip_env
from rip_env.controllers.guard import FAULTS
from rip_env.evaluation.endurance import endurance_of
from rip_env.evaluation.trials import run_trials

SAMPLES = Path(__file__).parents[2] / "data/formats/2"
RIGS = ("qube-servo-2", "geared-50hz", "stepper-200hz")
CONTROLLERS = {rig: rip_env.Controller.load(SAMPLES / f"{rig}.json") for rig in RIGS}
NUMBER = {name: number for number, name in enumerate(FAULTS, start=1)}
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folders = {rig: tmp_path_factory.mktemp(rig) for rig in RIGS}
    return {rig: [kind(CONTROLLERS[rig], folders[rig]) for kind in (Firmware, Twin)] for rig in RIGS}


def guarded(pair, arm, pendulum, commands=None):
    """The commands that pass, and the faults. The header and its twin must agree."""
    runs, rows = [], np.float32(np.broadcast_arrays(arm, pendulum, 0 if commands is None else commands)).T.tolist()
    for each in pair:
        each.reset()
        runs.append([(each.guard(a, p, each.step(a, p) if commands is None else u), each.fault()) for a, p, u in rows])
    np.testing.assert_allclose(*runs, atol=1e-3 * pair[1].module.MAX_COMMAND)
    np.testing.assert_array_equal(*np.array(runs)[:, :, 1])
    return np.array(runs[0]).T


def readings(rig):
    steps = rip_env.Realism.of(rig).effects(CONTROLLERS[rig].rig).encoder_steps
    run = rip_env.simulate(CONTROLLERS[rig], realism="hardware", seed=1)
    return *(np.rint(run.states[:, :2] / steps) * steps).T, run.volts


@pytest.mark.parametrize("rig", RIGS)
def test_it_stops_no_sound_rig_and_soon_stops_a_failed_one_in_another_simulator(rig):
    with Bench(CONTROLLERS[rig]) as bench:
        faults, lost = bench.false_stops("typical", 100)
        assert len(faults) > 90 and not faults.any() and not lost
        for failure, limit, fault in [
            ("frozen pendulum", 0.5, "PENDULUM_FROZEN"),
            ("frozen arm", 2, "ARM_FROZEN"),
            ("reversed motor", 3, "REVERSED"),
        ]:
            seconds, faults = bench.stops(failure, "typical", 40)
            assert np.mean((seconds <= limit) & (faults == NUMBER[fault])) > 0.75


@pytest.mark.parametrize("rig", RIGS)
def test_a_sound_run_passes_unchanged_but_for_a_rare_nudge_or_brake(rig, exported):
    arm, pendulum, commands = readings(rig)
    passed, faults = guarded(exported[rig], arm, pendulum, commands)
    assert not faults.any() and np.mean(passed == np.float32(commands)) > 0.98


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize("joint", [0, 1])
def test_a_reading_that_freezes_in_a_swing_up_is_named(rig, joint, exported):
    *angles, commands = readings(rig)
    angles[joint][29:] = angles[joint][29]
    faults = guarded(exported[rig], *angles, commands)[1]
    assert faults[-1] in ({NUMBER["PENDULUM_FROZEN"]} if joint else {NUMBER["ARM_FROZEN"], NUMBER["REVERSED"]})


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1.0, -2.5, 3e4])
@pytest.mark.parametrize("joint", [0, 1])
def test_one_bad_sample_causes_no_kick(bad, joint, exported):
    *angles, _ = readings("qube-servo-2")
    clean = guarded(exported["qube-servo-2"], *angles)[0]
    angles[joint][600] = bad
    passed, faults = guarded(exported["qube-servo-2"], *angles)
    assert not faults.any() and np.abs(passed[600:650]).max() < np.abs(clean[500:]).max() + 1


@pytest.mark.parametrize(("samples", "fault"), [(9, 0), (12, NUMBER["BAD_READING"])])
@pytest.mark.parametrize("bad", [math.nan, 2.0])
def test_impossible_readings_are_ridden_out_for_a_tenth_of_a_second(bad, samples, fault, exported):
    arm, pendulum, commands = readings("qube-servo-2")
    pendulum[600 : 600 + samples] = bad
    passed, faults = guarded(exported["qube-servo-2"], arm, pendulum, commands)
    assert not faults[:610].any() and faults[-1] == fault and passed[620:].any() != bool(fault)


def test_the_arm_is_stopped_at_its_limit_or_against_it(exported):
    time = np.arange(500) * 0.01
    for arm, seconds in ((time, 2.39), (-np.minimum(time, 2.38 + 0.003 * np.sin(90 * time)), 2.64)):
        passed, faults = guarded(exported["qube-servo-2"], arm, math.pi + 0.1 * np.sin(9 * time), 0.5 * np.sign(arm))
        assert faults[-1] == NUMBER["ARM_LIMIT"] and time[np.argmax(faults)] == pytest.approx(seconds, abs=0.03)
        assert (passed * np.gradient(arm))[faults > 0].sum() <= 0 and np.abs(passed[faults > 0]).max() < 4


def test_an_arm_without_stops_may_not_run_away(exported):
    time = np.arange(300) * 0.02
    faults = guarded(exported["geared-50hz"], 30 * time, 2 + 0.1 * np.sin(9 * time), 5.0)[1]
    assert faults[-1] == NUMBER["RUNAWAY"] and time[np.argmax(faults)] < 1


def test_a_swing_up_must_end_and_a_reset_clears_the_fault(exported):
    time = np.arange(1200) * 0.01
    for _ in range(2):
        faults = guarded(exported["qube-servo-2"], 0.3 * np.sin(9 * time), 9 * time, np.cos(9 * time))[1]
        assert faults[-1] == NUMBER["SWING_UP"] and time[np.argmax(faults)] == pytest.approx(10, abs=0.05)


def test_a_stepper_is_slowed_to_rest_at_its_stop(exported):
    for each in exported["stepper-200hz"]:
        each.reset()
        arm, speeds = 0.0, [0.0]
        for step in range(400):
            command = each.guard(arm, math.pi + 0.1 * math.sin(step / 20), 20.0)
            arm += 0.005 * (speeds[-1] + 0.0025 * command)
            speeds.append(speeds[-1] + 0.005 * command)
        assert each.fault() == NUMBER["ARM_LIMIT"] and 1.15 < arm < 1.396
        assert max(speeds) > 6 and abs(speeds[-1]) < 1e-3 and np.abs(np.diff(speeds)).max() < 0.005 * 78.51


@pytest.mark.slow
@pytest.mark.parametrize("rig", RIGS)
def test_the_twin_runs_on_micropython(rig, tmp_path):
    twin, (arm, pendulum, _) = Twin(CONTROLLERS[rig], tmp_path), readings(rig)
    rows = [*zip(arm[:300].tolist(), pendulum[:300].tolist(), strict=True)]
    (tmp_path / "main.py").write_text(
        "from controller import *\nc, g = Controller(), Guard()\n"
        f"print([g.step(a, p, c.step(a, p)) for a, p in {rows}])"
    )
    commands = json.loads(subprocess.check_output(["micropython", "main.py"], cwd=tmp_path))
    assert commands == pytest.approx([twin.guard(*row, twin.step(*row)) for row in rows], abs=1e-3)


def test_a_reading_that_stands_still_is_nudged_and_passes_once_it_moves(exported):
    """A sound rig can balance so: its arm creeps, and its pendulum stays within one count."""
    arm = np.arange(100) * 0.001
    for moves_at, fault in ((26, 0), (100, NUMBER["PENDULUM_FROZEN"])):
        pendulum = np.where(np.arange(100) < moves_at, 0.0, 0.003 * (np.arange(100) % 2))
        commands, faults = guarded(exported["qube-servo-2"], arm, pendulum, np.zeros(100))
        assert not commands[:17].any() and -4 < commands[24] < commands[20] < 0
        assert faults[-1] == fault and not commands[-20:].any()


@pytest.mark.slow
def test_it_stops_no_sound_rig_with_coarse_encoders_in_ten_minutes(make_rig):
    controller = rip_env.EnergySwingUp(make_rig("srv02", hardware={"encoder_counts": 400}), "typical")
    held, lasting, _ = endurance_of(controller, "typical")
    assert lasting >= held - 1 > 40


@pytest.mark.parametrize(("rig", "fastest"), [("qube-servo-2", 3.0), ("stepper-200hz", 0.0)])
def test_no_failure_runs_the_arm_hard_into_a_stop(rig, fastest):
    with Bench(CONTROLLERS[rig]) as bench:
        for speeds, faults in impacts(bench, "typical", 25).values():
            assert speeds.max() <= fastest and np.count_nonzero(faults) > 20


@pytest.mark.parametrize(("lost", "brakes"), [("pendulum", True), ("arm", False)])
def test_it_brakes_on_a_sound_arm_alone_and_not_for_ever(lost, brakes, exported):
    time = np.arange(500) * 0.01
    angles = {"arm": 0.5 * np.sin(8 * time), "pendulum": math.pi + 0.1 * np.sin(9 * time)}
    angles[lost][50:] = math.nan
    passed, faults = guarded(exported["qube-servo-2"], *angles.values(), np.cos(8 * time))
    after = passed * (faults > 0)
    assert faults[-1] == NUMBER["BAD_READING"] and after.any() == brakes and not after[370:].any()
    assert (after * np.cos(8 * time)).sum() <= 0


@pytest.mark.parametrize("rig", ["qube-servo-2", "stepper-200hz"])
def test_a_set_point_waits_for_the_catch(rig):
    controller, realism = CONTROLLERS[rig], rip_env.Realism.of(rig, "typical")
    plain, aimed = (rip_env.simulate(controller, target=target) for target in (0.0, 1.0))
    caught = np.argmax(np.cos(plain.states[:, 1]) > 0.9)
    np.testing.assert_array_equal(plain.states[:caught], aimed.states[:caught])
    assert aimed.solved
    trials = run_trials(controller, controller.rig, 200, realism=realism, task=aimed.task)
    assert trials.hit_stops + trials.stopped < 0.02


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("asked", [-0.3, 0.0, 4.0])
def test_an_arm_that_races_to_a_stop_is_braked_in_full_on_either_side(side, asked, exported):
    time = np.arange(21) * 0.01
    arm = side * np.cumsum(np.minimum(2 * time, 0.14))
    wanted = side * np.where(time < 0.1, 4.0, asked)
    passed, faults = guarded(exported["qube-servo-2"], arm, math.pi + 0.1 * np.sin(9 * time), wanted)
    assert passed[2] == 4 * side and passed[-1] == -10 * side and not faults.any()
