"""A user's controller gets every tool, by a trace of its `act`."""

import collections
import dataclasses
import math
import runpy
import shutil
from pathlib import Path

import control
import numpy as np
import pytest
from exported import Firmware, Twin, in_octave
from margins import by_python_control
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.controllers.own import traced

FILE = Path(__file__).parents[2] / "examples/own_controllers.py"
EXAMPLES = runpy.run_path(str(FILE))
RIG = rip_env.load_rig("qube-servo-2")
K = np.array([-1.2, 27.0, -0.9, 2.3])
STATES = np.random.default_rng(5).uniform(-1, 1, (200, 4)) * [1, 3, 4, 8]


class Law:
    """Its `act` is a function of itself and the state."""

    def __init__(self, function, **memory):
        self.function, self.memory = function, memory

    def reset(self):
        vars(self).update({name: make() for name, make in self.memory.items()})

    def act(self, state):
        return self.function(self, state)


def commands(controller, states=STATES):
    controller.reset()
    return np.clip([controller.act(state.copy()) for state in states], -10, 10).ravel()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: -K[None] @ x / 30,
        lambda x: np.dot(K, x) / 20 + np.sum(x**3) / 100 + np.mean(x) + np.linalg.norm(x[:2]),
        lambda x: np.arctan2(x[0], x[1]) + np.arctan(x[2]) + np.arcsin(x[0]) + np.arccos(x[0]),
        lambda x: (x[3] + np.pi) % (2 * np.pi) - np.pi + x[2] // 1.5 + np.fmod(x[3], 2) + np.ceil(x[0]),
        lambda x: np.clip(x, -1, 0.5) @ [1, 2, 3, 4] + np.clip(x[3], a_min=None, a_max=1) + np.sign(x).sum(),
        lambda x: np.where(x > 0, x, 0.1 * x).max() + np.minimum(x[0], x[1]) + np.abs(x).min(),
        lambda x: np.exp(x[0]) + np.log(2 + x[0]) + np.sqrt(abs(x[3])) + abs(x[2]) ** 0.3 + 2 ** x[0] - 6,
        lambda x: np.tanh(x[2]) + np.tan(x[0]) + np.sinh(x[0]) + np.degrees(x[0]) / 60 + np.hypot(x[0], x[1]),
        lambda x: ((x[0] > 0) & ~(x[1] > 1) | (x[2] == 0)) * 3.0 + rip_env.where(x[0] != 0, 1, 2),
        lambda x: np.sin(np.array([x[0], x[1]])) @ np.concatenate([x[:1], [2.0]]) + (K[None] @ x).item() / 50,
        lambda x: 1.5,
    ],
)
def test_a_trace_gives_what_numpy_does(function):
    law = Law(lambda _, state: function(state))
    np.testing.assert_allclose(commands(traced(law, RIG)), commands(law), atol=1e-9)


def in_place(self, x):
    self.past[1:] = self.past[:-1]
    self.past[0] = x[0]
    self.sums += 0.01 * x
    return self.past @ [1, -2, 3] + self.sums[1]


def in_a_queue(self, x):
    self.queue.append(x[1])
    self.parts["θ"] *= 0.9
    self.parts["θ"] += self.queue[0] / 10
    self.count += 1
    return self.parts["θ"] + np.sin(0.1 * self.count)


def first_step_differs(self, x):
    if self.last is None:
        self.last = x
    change, self.last = x - self.last, x
    self.is_high = rip_env.where(x[0] > 0.5, True, self.is_high & (x[0] > -0.5))
    return change[0] + rip_env.where(self.is_high, 2.0, 0.0)


@dataclasses.dataclass(slots=True)
class Filter:
    value: float = 3.0


def in_a_part(self, x):
    self.part.value += 0.2 * (x[2] - self.part.value)
    return self.part.value * np.linalg.inv(self.matrix)[0, 0]


@pytest.mark.parametrize(
    "law",
    [
        Law(in_place, past=lambda: np.ones(3), sums=lambda: np.zeros(4)),
        Law(in_a_queue, queue=lambda: collections.deque([0.0] * 3, 3), parts=lambda: {"θ": 1.0}, count=int),
        Law(first_step_differs, last=lambda: None, is_high=bool),
        Law(in_a_part, part=Filter, matrix=lambda: 2 * np.eye(2)),
    ],
)
def test_memory_may_lie_anywhere_in_the_object(law):
    ours = traced(law, RIG)
    for _ in range(2):
        np.testing.assert_allclose(commands(ours), commands(law), atol=1e-12)


def with_an_if(self, x):
    if abs(x[1]) < 0.4:
        return -K @ x
    return 0.0


OUTSIDE = [0]


def with_memory_outside(self, x):
    OUTSIDE[0] += 1
    return 2 * math.sin(OUTSIDE[0])


@pytest.mark.parametrize(
    ("law", "words"),
    [
        (Law(with_an_if), rf"line {with_an_if.__code__.co_firstlineno + 1}: `if abs.*rip_env.where"),
        (Law(lambda _, x: max(x[0], 0)), "np.maximum"),
        (Law(lambda _, x: 2 * math.sin(x[1])), "math.sin.*NumPy's functions"),
        (Law(lambda _, x: np.asarray(x, float)[0]), "dtype=float"),
        (Law(lambda _, x: np.cbrt(x[0])), "np.cbrt has no trace"),
        (Law(lambda self, x: self.log.append(x[0]) or 0.0, log=list), "self.log.*whole size"),
        (Law(lambda self, x: self.rng.normal(), rng=np.random.default_rng), "random numbers"),
        (Law(lambda _, x: 0.0, table=lambda: np.zeros(10**6)), "1,000,000 numbers"),
        (Law(with_memory_outside), "its own attributes"),
    ],
)
def test_what_cannot_be_traced_still_simulates_and_the_other_tools_say_why(law, words, tmp_path):
    report = rip_env.evaluate(law, starts=1)
    assert report.analysis is None and report.runs["stabilize"].complete
    for tool in (
        lambda: rip_env.analyze(law),
        lambda: rip_env.play(law),
        lambda: rip_env.export_controller(law, tmp_path / "c.h", rig=RIG),
        lambda: rip_env.write_report(law, tmp_path / "r.html", rig=RIG),
    ):
        with pytest.raises(rip_env.InputError, match=words):
            tool()
    assert not list(tmp_path.iterdir())


def test_a_command_that_is_no_number_becomes_0():
    assert traced(Law(lambda _, x: np.sqrt(x[0])), RIG).act([-1, 0, 0, 0]) == 0


def loop_around(system):
    """The QUBE with its period of delay, the rate filter, and u = −system(state), all built in python-control."""
    plant = control.ss(*rip_env.linearize(RIG), np.eye(2, 4), 0).sample(0.01)
    filters = control.ss(
        0.3 * np.eye(2), -49 * np.eye(2), np.eye(4, 2, -2), np.vstack([np.eye(2), 70 * np.eye(2)]), 0.01
    )
    return system * filters * plant * control.ss(0, 1, 1, 0, 0.01)


def as_a_system(name, made):
    if name == "PID":
        integral = 0.5 * made.K[0]
        return control.ss(1, [[0.01, 0, 0, 0]], integral, [made.K + np.array([0.01 * integral, 0, 0, 0])], 0.01)
    if name == "Observer":  # its last command is −K times its estimate
        A, B = made.A - made.L @ made.C - np.outer(made.B, made.K), made.L @ made.C
        return control.ss(A, B, [made.K @ A], [made.K @ B], 0.01)
    return control.ss([], [], [], [made.K], 0.01)


@pytest.mark.parametrize("name", ["PID", "Observer", "Energy"])
def test_its_margins_are_python_controls(name):
    found = rip_env.analyze(made := EXAMPLES[name](), RIG)
    theirs = by_python_control(loop_around(as_a_system(name, made)))
    assert not found.notes
    assert found.stable and (*found.gain_margins, found.phase_margin) == pytest.approx(theirs, rel=1e-3)


def test_a_jump_at_upright_is_noted_and_a_clock_is_no_part_of_the_loop():
    def act(self, x):
        self.time += 0.01
        return -np.minimum(self.time, 1) * K @ x + 0.1 * np.sign(x[2])

    found = rip_env.analyze(Law(act, time=float))
    assert found.gain_margins == pytest.approx(rip_env.analyze(rip_env.LinearController(RIG, K)).gain_margins)
    assert found.stable and "jump" in found.notes[0]


def by_act(controller, angles):
    rates, states = np.zeros(2), []
    for pair, change in zip(angles, np.diff(angles, axis=0, prepend=angles[:1]), strict=True):
        rates = rates + 0.7 * (change / 0.01 - rates)
        states.append(np.append(pair, rates))
    return commands(controller, states)


TIME = np.arange(400) * 0.01
ANGLES = np.float32([0.3 * np.sin(3 * TIME), 2.5 * np.exp(-(TIME**2)) + 0.03 * np.sin(7 * TIME)]).T.astype(float)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
@pytest.mark.parametrize("name", ["PID", "Observer", "Energy"])
def test_its_exports_equal_its_act(name, tmp_path):
    made = EXAMPLES[name]()
    made.rig = RIG
    for exported, precision in ((Firmware(made, tmp_path), 2e-3), (Twin(made, tmp_path), 1e-9)):
        exported.reset()
        np.testing.assert_allclose([exported.step(*pair) for pair in ANGLES], by_act(made, ANGLES), atol=precision)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Observer", "Energy"])
def test_octave_equals_its_act(name, tmp_path):
    made = EXAMPLES[name]()
    np.testing.assert_allclose(in_octave(traced(made, RIG), tmp_path, ANGLES)[2], by_act(made, ANGLES), atol=1e-8)


def test_its_compiled_episodes_are_those_of_its_act():
    compiled, stepped = EXAMPLES["PID"](), EXAMPLES["PID"]()
    stepped.act = lambda state, act=stepped.act: float(act(state))
    ours, theirs = (rip_env.evaluate(each, starts=12) for each in (compiled, stepped))
    assert ours.analysis and not theirs.analysis and ours.unseen_solved == theirs.unseen_solved
    assert ours.hardware[:3] == theirs.hardware[:3] == (12, 1, 0) and theirs.hardware.from_upright


S = control.tf("s")


@pytest.mark.parametrize(
    "columns",
    [
        [-1 - 0.5 / S - S / (0.02 * S + 1), 25 + 2 * S / (0.02 * S + 1)],
        [1 / (S - 2), (S + 1) / (S - 2) / (S**2 + S + 9)],
        [1 / (S + 1) ** 2, 3 / (S + 1), control.tf(2, 1), 1 / S],
    ],
)
def test_a_transfer_function_acts_as_its_columns_do_and_shares_their_poles(columns):
    system = control.tf([[each.num[0][0] for each in columns]], [[each.den[0][0] for each in columns]])
    controller, states = rip_env.LinearController(RIG, system), 0.02 * STATES
    sampled = [
        control.ss(each).sample(0.01) if each.den[0][0].size > 1 else control.ss([], [], [], 2, 0.01)
        for each in columns
    ]
    expected = sum(control.forced_response(each, U=y).outputs for each, y in zip(sampled, states.T, strict=False))
    np.testing.assert_allclose(commands(controller, states), np.clip(-expected, -10, 10), atol=1e-6)
    assert len(controller.law.gains().system[0]) - 1 <= 3


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ([1, 2, 3], "four finite gains"),
        (1 / S, "1 inputs"),
        (control.tf([[[1, 0], [1]]], [[[1], [1]]]), "pure derivative"),
        (control.ss(0.5, [[1, 1]], 1, [[0, 0]], 0.002), "0.002 s"),
    ],
)
def test_a_system_that_does_not_fit_is_refused(system, words):
    with pytest.raises(rip_env.InputError, match=words):
        rip_env.LinearController(RIG, system)


def test_any_balancer_is_swung_up_and_keeps_its_margins():
    pid = EXAMPLES["PID"]()
    whole = rip_env.EnergySwingUp(balance=pid)
    assert rip_env.simulate(whole).solved and whole.name == "EnergySwingUp with PID"
    assert rip_env.analyze(whole).gain_margins == pytest.approx(rip_env.analyze(pid).gain_margins)
    near, hanging = [0.1, 0.01, 0, 0], [0, 3, 0, 0]
    first, second, _, again = commands(whole, np.array([near, near, hanging, near]))
    assert first == again != second


@pytest.mark.parametrize("rig", ["qube-servo-2", "geared-50hz"])
def test_any_lqr_is_saved_as_it_acts(rig, tmp_path):
    lqr = rip_env.LQR(rig, [2, 9, 0.1, 0.1], 0.5)
    lqr.save(tmp_path / "lqr.json")
    loaded = rip_env.Controller.load(tmp_path / "lqr.json")
    np.testing.assert_allclose(commands(loaded, STATES / 50), commands(lqr, STATES / 50), atol=1e-12)
    assert rip_env.evaluate(loaded, starts=50).hardware[:3] == rip_env.evaluate(lqr, starts=50).hardware[:3]
    assert rip_env.analyze(loaded).gain_margins == pytest.approx(rip_env.analyze(lqr).gain_margins)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FILE, "control.py")  # a library's name
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("evaluate control.py:PID --rig srv02", "They start near upright"),
        ("compare control.py:Observer control.py:Energy --no-baselines", "100.0% (99.2–100.0)*"),
        ("export control.py:PID --rig srv02 --out c.py", "for rig srv02"),
        ("firmware control.py:Observer --rig qube-servo-2 --board uno --out desk", "Wrote the controller"),
        ("play control.py:PID lqr", "Wrote play.html"),
    ],
)
def test_the_commands_take_a_file_of_code(run, line, words):
    outcome = run(line)
    assert outcome.exit_code == 0 and words in outcome.output


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("export control.py:PID", "--rig"),
        ("evaluate control.py", "mine.py:Mine"),
        ("evaluate control.py:Nothing", "Nothing"),
        ("evaluate missing.py:PID", "missing.py"),
        ("evaluate control.py:np", "no controller"),
    ],
)
def test_a_slip_in_its_name_is_told(run, line, words):
    outcome = run(line)
    assert outcome.exit_code == 2 and words in outcome.output


def test_an_export_names_its_rig(tmp_path):
    with pytest.raises(rip_env.InputError, match="rig="):
        rip_env.export_controller(EXAMPLES["PID"](), tmp_path / "c.h")
