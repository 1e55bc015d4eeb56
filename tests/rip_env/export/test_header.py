import dataclasses
import itertools
import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from exported import STRICT, Firmware, Twin
from random_controllers import random_controller, sparse_controller
from typer.testing import CliRunner

import rip_env
from neuro.io.config import override
from neuro.network import Network, Node
from rip_env import Controller, InputError
from rip_env.cli import app
from rip_env.controllers.neural import Input

RIG = rip_env.load_rig()
ROBUST = Controller.load(Path(__file__).parents[2] / "data/formats/1/robust")
pytestmark = pytest.mark.skipif(
    not (shutil.which("cc") and shutil.which("c++")), reason="it needs a C and C++ compiler"
)


def assert_equal_step_by_step(controller, firmware):
    time = np.arange(300) * 0.01
    angles = np.float32([np.sin(3 * time) + 0.1, 8 * np.sin(0.9 * time + 0.3)]).T
    for _ in range(2):  # a reset clears everything
        controller.reset(), firmware.reset()
        expected = [controller.act([*pair, 0, 0]) for pair in angles]
        precision = 1e-10 if isinstance(firmware, Twin) else 1e-3
        np.testing.assert_allclose([firmware.act(pair) for pair in angles], expected, atol=precision)
    return np.array(expected)


@pytest.mark.parametrize(("seed", "language"), list(zip(range(8), itertools.cycle(["c", "c", "c++", "c++"]))))
def test_it_equals_python_on_random_recurrent_networks(seed, language, tmp_path):
    controller = random_controller(seed)
    volts = assert_equal_step_by_step(controller, Firmware(controller, tmp_path, language))
    assert volts.std() > 0.1 and np.abs(volts).max() < 10
    assert_equal_step_by_step(controller, Twin(controller, tmp_path))


@pytest.mark.parametrize("seed", range(30))
def test_sums_that_are_odd_or_even_are_shared_with_the_mirror_image_rightly(seed, tmp_path):
    controller = sparse_controller(seed)
    assert_equal_step_by_step(controller, Twin(controller, tmp_path))


def test_a_target_acts_as_in_python_until_the_reset(tmp_path):
    controller = random_controller(1)
    firmware = Firmware(controller, tmp_path)
    firmware.reset()
    for step, target in enumerate([0, 0, 0.5, 0.5, -1, -1]):
        controller.target = target
        firmware.aim(target), firmware.aim(math.nan)
        assert firmware.step(0.01 * step, 0.1) == pytest.approx(controller.act([0.01 * step, 0.1, 0, 0]), abs=1e-3)
    controller.target = 0
    assert_equal_step_by_step(controller, firmware)


DEGENERATE = {
    "no links": [Node("gauss", ())],
    "bias alone": [Node("linear", ((1, -0.25),))],
    "a loop that runs away": [Node("square", ((1, 2.0), (2, 1e9)))],
    "weights that float cannot hold": [Node("linear", ((0, 1e-300), (0, -1e-42), (0, 0.0), (0, 1e-5), (0, 1)))],
    "an output that is not last": [Node("tanh", ((0, 1.0), (3, 0.5))), Node("negate", ((2, 1.0),))],
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_it_equals_python_on_degenerate_networks(name, tmp_path):
    controller = Controller(RIG, (Input("arm", 0.5),), False, Network(1, tuple(DEGENERATE[name]), (2,)), 1.0)
    assert_equal_step_by_step(controller, Firmware(controller, tmp_path))


@pytest.mark.parametrize("flags", [[], ["-ffast-math"]])
def test_bad_angles_give_zero_volts_and_then_no_kick(flags, tmp_path):
    damper = Controller(RIG, (Input("arm_rate", 0.15),), True, Network(1, (Node("linear", ((0, 1.0),)),), (2,)))
    for exported in (Firmware(damper, tmp_path, flags=flags), Twin(damper, tmp_path)):
        exported.reset()
        steady = [exported.step(0.01 * step, 0.2) for step in range(20)][-1]  # at 1 rad/s
        for bad in (math.nan, math.inf, -math.inf, 3e38):
            assert exported.step(bad, 0.2) == exported.step(0.1, bad) == 0
        assert [steady, exported.step(0.28, 0.2)] == pytest.approx([1.5, 1.5], abs=1e-3)


@pytest.mark.parametrize(
    "name", ["*/ #error x /*", "a\n#error x", "coding: rot13", "*\\\n/ x", "*??/\n/ x", "/* \u202e {{ 1 }} Pêndulo"]
)
def test_a_name_cannot_leave_its_comment(name, tmp_path):
    controller = dataclasses.replace(random_controller(0), rig=dataclasses.replace(RIG, name=name))
    Firmware(controller, tmp_path), Twin(controller, tmp_path)
    rip_env.export_c(random_controller(0), tmp_path / "plain.h", force=True)
    named, plain = ((tmp_path / file).read_text("utf-8").splitlines() for file in ("controller.h", "plain.h"))
    assert named[1:] == plain[1:]
    assert not set(named[0][2:]) & set("*/\\?")


def test_it_swings_up_and_holds_in_closed_loop_on_simulated_hardware(tmp_path):
    firmware = Firmware(ROBUST, tmp_path)
    for seed in range(3):
        ours, python = (rip_env.simulate(c, ROBUST.rig, seed=seed, realism="hardware") for c in (firmware, ROBUST))
        assert ours.complete and np.cos(ours.states[-200:, 1]).min() > np.cos(0.1)
        np.testing.assert_allclose(ours.volts[:20], python.volts[:20], atol=1e-3)


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="it needs the Arm cross-compiler")
@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4"])
def test_it_compiles_for_a_cortex_m_with_no_globals_and_no_heap(core, tmp_path):
    rip_env.export_c(random_controller(1), tmp_path / "controller.h", force=True)
    source = '#include "controller.h"\nfloat f(rip_controller *c, float a) { return rip_controller_step(c, a, a); }\n'
    (tmp_path / "f.c").write_text(source)
    subprocess.run(["arm-none-eabi-gcc", "-std=c99", *STRICT, f"-mcpu={core}", "-c", "f.c"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["arm-none-eabi-nm", "f.o"], cwd=tmp_path, text=True)
    assert {line.split()[-2].upper() for line in symbols.splitlines()} <= set("TUR") and "alloc" not in symbols


def test_the_command_warns_of_a_controller_that_was_not_evolved_for_hardware(tmp_path):
    for name, controller in {
        "ideal": dataclasses.replace(ROBUST, rate_filter=None, uncertainty=None),
        "robust": ROBUST,
    }.items():
        controller.save(tmp_path / "c.json", overwrite=True)
        outcome = CliRunner().invoke(app, ["export", str(tmp_path / "c.json"), "--out", str(tmp_path / f"{name}.h")])
        assert outcome.exit_code == 0 and "Hardware trials held" in outcome.stdout
        assert ("exact rates" in outcome.stderr) == (name == "ideal")
        assert "rip_controller_step" in (tmp_path / f"{name}.h").read_text()
    refused = CliRunner().invoke(app, ["export", str(tmp_path / "c.json"), "--out", str(tmp_path / "c.json")])
    assert refused.exit_code == 2 and Controller.load(tmp_path / "c.json") == ROBUST


def test_a_weight_that_would_overflow_is_refused(tmp_path):
    controller = Controller(RIG, (Input("arm", 1),), False, Network(1, (Node("linear", ((0, 1e40),)),), (2,)))
    with pytest.raises(InputError, match="overflow"):
        rip_env.export_c(controller, tmp_path / "controller.h")


def test_export_states_the_size_warns_of_an_avrs_speed_and_keeps_other_peoples_files(tmp_path):
    def export(controller, name):
        controller.save(tmp_path / "c.json", overwrite=True)
        return CliRunner().invoke(app, ["export", str(tmp_path / "c.json"), "--out", str(tmp_path / name), "--force"])

    fast = dataclasses.replace(ROBUST, rig=override(ROBUST.rig, {"hardware": {"period": 0.001}}, "the test"))
    usual, state = export(ROBUST, "c.h"), Firmware(ROBUST, tmp_path).state_size
    assert f"{state} bytes of state" in usual.stdout and "cannot keep" not in usual.stderr
    assert "cannot keep its period of 1 ms" in export(fast, "c.h").stderr
    assert export(ROBUST, "c.py").exit_code == 0 and "class Guard" in (tmp_path / "c.py").read_text()
    for name in ("mine.h", "mine.py"):
        (tmp_path / name).write_text("mine")
        assert export(ROBUST, name).exit_code == 2 and (tmp_path / name).read_text() == "mine"
