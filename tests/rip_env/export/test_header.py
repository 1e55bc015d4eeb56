import ctypes
import dataclasses
import itertools
import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import rip_env
from neuro.network import Network, Node
from neuro.network.activations import NAMES
from rip_env import Controller, InputError
from rip_env.cli import app
from rip_env.controllers.neural import Input
from rip_env.controllers.wiring import SIGNALS

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-O2"]
LANGUAGES = {"c": ["cc", "-std=c99"], "c++": ["c++", "-std=c++11", "-x", "c++"]}
LIBRARY = """
#include "controller.h"
#include "controller.h"
#ifdef __cplusplus
extern "C" {
#endif
static rip_controller state;
void reset(void) { rip_controller_reset(&state); }
void aim(float target) { rip_controller_set_target(&state, target); }
float step(float arm, float pendulum) { return rip_controller_step(&state, arm, pendulum); }
#ifdef __cplusplus
}
#endif
"""
RIG = rip_env.load_rig()
ROBUST = Controller.load(Path(__file__).parents[2] / "data/formats/1/robust")
pytestmark = pytest.mark.skipif(
    not (shutil.which("cc") and shutil.which("c++")), reason="it needs a C and C++ compiler"
)


class Firmware:
    """The compiled header, as a controller."""

    def __init__(self, controller, folder, language="c", flags=()):
        rip_env.export_c(controller, folder / "controller.h")
        (folder / "library.c").write_text(LIBRARY)
        compiler = [*LANGUAGES[language], *STRICT, *flags]
        subprocess.run([*compiler, "-fPIC", "-c", "library.c"], cwd=folder, check=True)
        subprocess.run(["cc", "-shared", "library.o", "-o", "library.so", "-lm"], cwd=folder, check=True)
        library = ctypes.CDLL(str(folder / "library.so"))
        self.reset, self.step = library.reset, library.step
        self.aim = lambda target: library.aim(ctypes.c_float(target))
        self.step.argtypes, self.step.restype = [ctypes.c_float] * 2, ctypes.c_float

    def act(self, state):
        return self.step(state[0], state[1])


def random_controller(seed):
    """Every activation, every kind of link, and leaky nodes. Loops contract, so rounding dies away."""
    rng = np.random.default_rng(seed)
    inputs = tuple(Input(str(name), rng.uniform(0.05, 0.3)) for name in rng.permutation(list(SIGNALS)))
    n_values = len(inputs) + 2 + len(NAMES)
    nodes = [
        Node(
            str(name), tuple((int(rng.integers(n_values)), rng.normal(0, 0.15)) for _ in range(5)), rng.choice([1, 7.5])
        )
        for name in rng.permutation(NAMES)
    ]
    nodes.append(Node("linear", tuple((source, rng.normal(0, 0.1)) for source in range(n_values))))
    network = Network(len(inputs), tuple(nodes), (n_values - 1,))
    return Controller(RIG, inputs, bool(seed % 2), network, 0.3 + seed / 10, 0.05 * (seed % 3), 1 - 0.1 * (seed % 4))


def assert_equal_step_by_step(controller, firmware):
    time = np.arange(300) * 0.01
    angles = np.float32([np.sin(3 * time) + 0.1, 8 * np.sin(0.9 * time + 0.3)]).T
    for _ in range(2):  # a reset clears everything
        controller.reset(), firmware.reset()
        expected = [controller.act([*pair, 0, 0]) for pair in angles]
        np.testing.assert_allclose([firmware.act(pair) for pair in angles], expected, atol=1e-3)
    return np.array(expected)


@pytest.mark.parametrize(("seed", "language"), list(zip(range(8), itertools.cycle(["c", "c", "c++", "c++"]))))
def test_it_equals_python_on_random_recurrent_networks(seed, language, tmp_path):
    controller = random_controller(seed)
    volts = assert_equal_step_by_step(controller, Firmware(controller, tmp_path, language))
    assert volts.std() > 0.1 and np.abs(volts).max() < 10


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
def test_a_bad_angle_gives_zero_volts_and_leaves_the_state(flags, tmp_path):
    firmware = Firmware(random_controller(0), tmp_path, flags=flags)
    firmware.reset()
    expected = firmware.step(0.1, 0.2), firmware.step(0.11, 0.19)
    firmware.reset()
    first = firmware.step(0.1, 0.2)
    for bad in (math.nan, math.inf, -math.inf, 3e38):
        assert firmware.step(bad, 0.2) == firmware.step(0.1, bad) == 0
    assert (first, firmware.step(0.11, 0.19)) == expected


@pytest.mark.parametrize(
    "name", ["*/ #error x /*", "a\n#error x", "*\\\n/ x", "*??/\n/ x", "/* \u202e {{ 1 }} Pêndulo"]
)
def test_a_name_cannot_leave_its_comment(name, tmp_path):
    controller = dataclasses.replace(random_controller(0), rig=dataclasses.replace(RIG, name=name))
    Firmware(controller, tmp_path)
    rip_env.export_c(random_controller(0), tmp_path / "plain.h")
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
    rip_env.export_c(random_controller(1), tmp_path / "controller.h")
    source = '#include "controller.h"\nfloat f(rip_controller *c, float a) { return rip_controller_step(c, a, a); }\n'
    (tmp_path / "f.c").write_text(source)
    subprocess.run(["arm-none-eabi-gcc", "-std=c99", *STRICT, f"-mcpu={core}", "-c", "f.c"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["arm-none-eabi-nm", "f.o"], cwd=tmp_path, text=True)
    assert {line.split()[-2].upper() for line in symbols.splitlines()} <= set("TUR") and "alloc" not in symbols


BOARD = """
#include <stdint.h>
#include <stdio.h>
enum { LOW, HIGH, OUTPUT };
uint32_t now = 0xFFFFF000u;  // about to roll over
long counts[20];
int direction, duty;
struct Encoder { int pin; Encoder(int a, int) : pin(a) {} long read() { return counts[pin]; } };
uint32_t micros() { return now; }
void delay(int) {}
void pinMode(int, int) {}
void digitalWrite(int, int level) { direction = level ? 1 : -1; }
void analogWrite(int, int value) { duty = value; }
void setup(), loop();
int main() {
    setup();
    while (scanf("%ld %ld", counts + 2, counts + 18) == 2) {
        for (int i = 0; i < 4; i++) now += 2500, loop();
        printf("%d\\n", direction * duty);
    }
}
"""


def test_the_arduino_sketch_drives_a_mock_board(tmp_path):
    controller = random_controller(1)
    rip_env.export_c(controller, tmp_path / "controller.h")
    (tmp_path / "Encoder.h").write_text(BOARD)
    sketch = Path(__file__).parents[3] / "examples/furuta/furuta.ino"
    shutil.copy(sketch, tmp_path / "sketch.cpp")
    subprocess.run(["c++", "-Wall", "-Werror", "-I.", "sketch.cpp", "-o", "board"], cwd=tmp_path, check=True)
    counts = [(10 * i, -35 * i) for i in range(1, 70)]
    typed = "\n".join(f"{arm} {pendulum}" for arm, pendulum in [*counts, (900, 0), (0, 100)])
    duties = np.array(subprocess.check_output([tmp_path / "board"], input=typed, text=True).split(), float)
    expected = [controller.act([arm * math.tau / 2048, (p + 1024) * math.tau / 2048, 0, 0]) for arm, p in counts]
    np.testing.assert_allclose(duties * 12 / 255, [*expected, 0, 0], atol=0.03)


def test_the_command_warns_of_a_controller_that_was_not_evolved_for_hardware(tmp_path):
    for name, controller in {
        "ideal": dataclasses.replace(ROBUST, rate_filter=None, uncertainty=None),
        "robust": ROBUST,
    }.items():
        controller.save(tmp_path / "c.json")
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
