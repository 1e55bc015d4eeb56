import numpy as np
import pytest
from scipy.special import expit

from neuro.compiled.elementary import exp, sincos_turns
from neuro.compiled.jit import kernel
from neuro.compiled.lanes import load, store, zeros
from neuro.network.activations import NAMES, activate


@kernel
def tabulate(table):
    like = zeros(table, 8)
    for column in range(0, table.shape[1], 8):
        x = load(table, 0, column, like)
        sin, cos = sincos_turns(x)
        store(table, 1, column, sin)
        store(table, 2, column, cos)
        store(table, 3, column, exp(x))
        for activation in range(11):
            store(table, 4 + activation, column, activate(activation, x))


def table_of(dtype, low, high):
    table = np.zeros((15, 80_000), dtype)
    table[0] = np.linspace(low, high, table.shape[1])
    tabulate(table)
    return table.astype(np.float64)


PRECISIONS = pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 3e-6), (np.float64, 1e-14)])


@PRECISIONS
def test_sine_and_cosine_keep_their_error_bound(dtype, bound):
    x, sin, cos, *_ = table_of(dtype, -1, 1)
    assert np.abs(sin - np.sin(2 * np.pi * x)).max() < bound
    assert np.abs(cos - np.cos(2 * np.pi * x)).max() < bound


@PRECISIONS
def test_exp_keeps_its_error_bound(dtype, bound):
    table = table_of(dtype, -200, 0)
    assert np.abs(table[3] - np.exp(table[0])).max() < bound


@PRECISIONS
def test_the_eleven_activations_match_numpy(dtype, bound):
    table = table_of(dtype, -3, 3)
    x = table[0]
    expected = {
        "linear": x,
        "step": x > 0,
        "sin": np.sin(np.pi * x),
        "gauss": np.exp(-x * x / 2),
        "tanh": np.tanh(x),
        "logistic": expit(x),
        "negate": -x,
        "abs": np.abs(x),
        "relu": np.maximum(x, 0),
        "cos": np.cos(np.pi * x),
        "square": x * x,
    }
    for name, values in zip(NAMES, table[4:], strict=True):
        assert np.abs(values - expected[name]).max() < bound, name
