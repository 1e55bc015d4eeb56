"""A plain function on NumPy arrays is the reference for its kernel, its printed code and its slopes."""

import ctypes
import math
import shutil
import subprocess

import numpy as np
import pytest
from scipy import special, stats

from neuro import symbolic
from neuro.network.activations import ACTIVATIONS, symmetry
from neuro.symbolic import Memory, Tape, dot, named, noise, repeat, where
from neuro.symbolic.derivative import slopes
from neuro.symbolic.functions import log
from neuro.symbolic.kernel import Kernel, Trace
from neuro.symbolic.languages import C, Language
from neuro.symbolic.printing import PrintedStep, definitions
from neuro.symbolic.symbols import needed_by

POINTS = np.random.default_rng(0).uniform(-2, 2, (3, 64))
SMOOTH = [
    lambda a, b, c: a + b,
    lambda a, b, c: a - (b - c),
    lambda a, b, c: 0.3 * a * -b,
    lambda a, b, c: a / (1.5 + b * b),
    lambda a, b, c: a / (2.0 * (3.0 + symbolic.cos(b))),
    lambda a, b, c: symbolic.sin(a),
    lambda a, b, c: symbolic.tanh(a - 0.5),
    lambda a, b, c: symbolic.exp(-a * a),
    lambda a, b, c: dot([(0.5, a), (-1.0, b), (0.0, a), (symbolic.cos(a), c)], -0.25),
]
WITH_CORNERS = [
    lambda a, b, c: symbolic.clip(a, 0.7) - abs(b),
    lambda a, b, c: symbolic.maximum(a, b) * symbolic.minimum(b, 0.2),
    lambda a, b, c: symbolic.wrap(3.0 * a),
    lambda a, b, c: 2.0 * where((a < 0.1) & symbolic.is_not((b >= 0.3) | (c > 1.0)), b, -c),
]


def random_function(seed, operations=SMOOTH + WITH_CORNERS):
    def function(*values):
        rng, values = np.random.default_rng(seed), list(values)
        for place in range(15):
            value = operations[rng.integers(len(operations))](*(values[i] for i in rng.integers(len(values), size=3)))
            values.append(named(f"signal_{place % 4}", value) if rng.random() < 0.4 else value)
        return values[-1] + 0.5 * values[-2] - values[-3]

    return function


def compiled(function, table, dtype=np.float64):
    trace, table = Trace(dtype), np.array(table, dtype)
    found = np.empty((1, table.shape[1]), dtype)
    Kernel(trace, {0: function(*map(trace.row, range(len(table))))}).on(table, found).run()
    return found[0]


def printed(language, function):
    step = PrintedStep(language, {"result": function(*map(Tape().input, "xyz"))})
    lines = language.function("run", dict.fromkeys("xyz", "real"), "real", step.lines, "result")
    return "\n".join([*definitions(language, [step]), *lines]).replace("\0", " ")


@pytest.mark.parametrize("seed", range(20))
def test_a_kernel_equals_its_function(seed):
    function = random_function(seed)
    np.testing.assert_allclose(compiled(function, POINTS), function(*POINTS), atol=1e-11)
    assert np.median(np.abs(compiled(function, POINTS, np.float32) - function(*POINTS))) < 1e-4


@pytest.mark.parametrize("seed", range(40))
def test_printed_python_equals_its_function(seed):
    function, names = random_function(seed), {"math": math}
    exec(printed(Language(), function), names)
    np.testing.assert_allclose([names["run"](*point) for point in POINTS.T], function(*POINTS), atol=1e-12)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
@pytest.mark.parametrize("seed", range(10))
def test_printed_c_equals_its_function(seed, tmp_path):
    function = random_function(seed)
    caller = "double call(double x, double y, double z) { return run(x, y, z); }"
    (tmp_path / "f.c").write_text(f"#include <math.h>\n{printed(C('f_'), function)}\n{caller}\n")
    subprocess.run(["cc", "-std=c99", "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"], cwd=tmp_path, check=True)
    call = ctypes.CDLL(str(tmp_path / "f.so")).call
    call.argtypes = [ctypes.c_double] * 3
    call.restype = ctypes.c_double
    np.testing.assert_allclose([call(*point) for point in POINTS.T], function(*POINTS), atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_slopes_equal_central_differences(seed):
    function, point = random_function(seed), POINTS[:, seed]
    expected = [(function(*point + step) - function(*point - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(slopes(lambda *x: [function(*x)], point)[0], expected, atol=1e-7)


def test_a_corner_has_the_mean_of_its_slopes():
    assert slopes(lambda x: [symbolic.maximum(x, 0.0), abs(x), symbolic.clip(x + 1.0, 1.0)], [0]).T.tolist() == [
        [0.5, 0, 0.5]
    ]


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 3e-6), (np.float64, 1e-14)])
def test_the_elementary_functions_keep_their_stated_error(dtype, error):
    angles = np.linspace(-math.tau, math.tau, 4096, dtype=dtype)
    for ours, numpys, x in [
        (symbolic.sin, np.sin, angles),
        (symbolic.cos, np.cos, angles),
        (symbolic.tanh, np.tanh, 20 * angles),
        (symbolic.exp, np.exp, -np.abs(6 * angles)),
        (log, np.log, np.geomspace(1e-3, 1e3, 4096, dtype=dtype)),
    ]:
        assert np.abs(compiled(ours, [x], dtype) - numpys(x.astype(float))).max() < error


@pytest.mark.parametrize(
    ("name", "reference", "kind"),
    [
        ("linear", np.positive, "linear"),
        ("step", lambda x: np.heaviside(x, 0), None),
        ("sin", lambda x: np.sin(np.pi * x), "odd"),
        ("gauss", lambda x: stats.norm.pdf(x) / stats.norm.pdf(0), "even"),
        ("tanh", np.tanh, "odd"),
        ("logistic", special.expit, None),
        ("negate", np.negative, "linear"),
        ("abs", np.abs, "even"),
        ("relu", lambda x: x.clip(0), None),
        ("cos", lambda x: np.cos(np.pi * x), "even"),
        ("square", np.square, "even"),
        ("exp", lambda x: np.exp(x.clip(-4, 4)), None),
        ("clip", lambda x: x.clip(-1, 1), "odd"),
    ],
)
def test_an_activation(name, reference, kind):
    x = np.r_[0, np.linspace(-9, 9, 63)]
    np.testing.assert_allclose(compiled(ACTIVATIONS[name], [x]), reference(x), atol=1e-13)
    assert symmetry(name) == kind


def test_nested_loops_with_a_condition_equal_pythons():
    def function(x, y, tape=None):
        def inner(memory):
            memory.z = 0.5 * memory.z + symbolic.sin(y)

        def outer(memory):
            z = repeat(3, inner, {"z": memory.x}, tape).z
            with memory.only_if(z > 0.0):
                memory.total += z
            memory.x = symbolic.cos(memory.x + memory.total)

        return repeat(5, outer, {"x": x}, tape).total

    found = compiled(lambda x, y: function(x, y, x.tape), POINTS[:2])
    np.testing.assert_allclose(found, [function(x, y) for x, y in POINTS[:2].T], atol=1e-11)


@pytest.mark.parametrize("size", [3, 200])
def test_each_page_has_its_own_weights_in_a_short_or_a_long_sum(size):
    rng, trace = np.random.default_rng(size), Trace(np.float64)
    weights, table, found = rng.normal(size=(5, size)), rng.normal(size=(size, 64)), np.empty((5, 1, 64))
    total = dot((trace.parameter(place), trace.row(place)) for place in range(size))
    Kernel(trace, {0: total}).on(table, found, weights).run()
    np.testing.assert_allclose(found[:, 0], weights @ table, atol=1e-12)


def test_what_no_result_needs_falls_away():
    tape = Tape()
    memory, x = Memory(tape.memory), tape.input("x")
    memory.unread = symbolic.sin(x)
    result = memory.delayed + 0.0 * symbolic.cos(x)
    memory.delayed = x + x
    assert list(memory.updates([result])) == ["delayed"]
    assert [symbol.operation for symbol in needed_by([result])] == ["memory"]


def test_a_branch_on_a_symbol_names_its_cure():
    with pytest.raises(TypeError, match="where"):
        max(Tape().input("x"), 0.0)


def test_a_table_that_is_too_small_never_reaches_machine_code():
    trace = Trace(np.float64)
    kernel = Kernel(trace, {0: trace.row(2) * trace.parameter(1)})
    for rows, columns, parameters in [(2, 32, 2), (3, 31, 2), (3, 32, 1)]:
        with pytest.raises(ValueError, match=r"not fi[tl]"):
            kernel.on(np.zeros((rows, columns)), np.zeros((1, columns)), np.zeros(parameters))


def test_noise_is_normal_and_independent_between_seeds_and_counters():
    counters = np.arange(8192.0)
    first, second = (compiled(noise.normal, [np.full(8192, seed), counters]) for seed in (7, 8))
    assert stats.kstest(first, "norm").pvalue > 0.001
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.04 and abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.04
