"""The activations. A new one needs only an entry at the end of the table: every loop, export and margin follows."""

import functools
import math
from collections.abc import Callable

import numpy as np

from neuro.symbolic import Real, clip, cos, exp, maximum, routine, sin, tanh, where

VALUE_LIMIT = 1e3  # on every node, so that loops cannot overflow
INTEGRAL_LIMIT = 2.5  # on an integrating node, so that a rule of adaptation cannot run away
# Flags on a packed node's activation. An integrating node is LEAKY too, as it has a time constant.
GATED, INTEGRATES, LEAKY = 32, 64, 128
_SAMPLES = np.geomspace(1e-3, VALUE_LIMIT, 60)


@routine
def step(x: Real) -> Real:
    return where(x > 0.0, 1.0, 0.0)


@routine
def sin_pi(x: Real) -> Real:
    return sin(math.pi * x)


@routine
def gauss(x: Real) -> Real:
    return exp(-0.5 * x * x)


@routine
def logistic(x: Real) -> Real:
    return 0.5 + 0.5 * tanh(0.5 * x)


@routine
def relu(x: Real) -> Real:
    return maximum(x, 0.0)


@routine
def cos_pi(x: Real) -> Real:
    return cos(math.pi * x)


@routine
def square(x: Real) -> Real:
    return x * x


@routine
def bounded_exp(x: Real) -> Real:
    return exp(clip(x, 4.0))


# A checkpoint stores an activation by its place here.
ACTIVATIONS: dict[str, Callable[[Real], Real]] = {
    "linear": lambda x: x,
    "step": step,
    "sin": sin_pi,
    "gauss": gauss,
    "tanh": tanh,
    "logistic": logistic,
    "negate": lambda x: -x,
    "abs": abs,
    "relu": relu,
    "cos": cos_pi,
    "square": square,
    "exp": bounded_exp,
    "clip": lambda x: clip(x, 1.0),
}
NAMES = tuple(ACTIVATIONS)
LINEAR, TANH, RELU = map(NAMES.index, ("linear", "tanh", "relu"))


@routine
def bounded(x: Real) -> Real:
    return clip(x, VALUE_LIMIT)


def leak(last: Real, value: Real, rate: Real) -> Real:
    """A leaky node moves the share `rate`, which is 1/τ, of the way to its activation."""
    return last + rate * (value - last)


def bounded_integral(x: Real) -> Real:
    return clip(x, INTEGRAL_LIMIT)


@functools.cache
def symmetry(name: str) -> str | None:
    """ "linear", "odd", "even" or None, as its values at some points show."""
    function = ACTIVATIONS[name]
    right, left = function(_SAMPLES), function(-_SAMPLES)
    if np.allclose(left, -right, rtol=0, atol=1e-12):
        return "linear" if np.allclose(right, function(1.0) * _SAMPLES, rtol=1e-12, atol=0) else "odd"
    return "even" if np.allclose(left, right, rtol=0, atol=1e-12) else None
