"""The functions that a trace may call. Each takes numbers, arrays or symbols."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from neuro.symbolic.symbols import Real, Symbol, Truth, idempotent_routine, is_zero, routine, tape_of

_TINY = 1e-30  # makes 0/0 come out as 0


def _operation(name: str, on_numbers: Callable[..., Real]) -> Callable[..., Real]:
    def apply(*arguments: Real) -> Real:
        tape = tape_of(arguments)
        return on_numbers(*arguments) if tape is None else tape.record(name, *arguments)

    return apply


# A NaN in the first operand gives the second.
minimum = _operation("minimum", np.fmin)
maximum = _operation("maximum", np.fmax)
floor = _operation("floor", np.floor)
nearest = _operation("nearest", np.rint)
sin = _operation("sin", np.sin)
cos = _operation("cos", np.cos)
log = _operation("log", np.log)
sqrt = _operation("sqrt", np.sqrt)
asinh = _operation("asinh", np.arcsinh)
equal = _operation("equal", np.equal)
is_not = _operation("not", np.logical_not)
_unbounded_exp = _operation("exp", np.exp)


def where(condition: Truth, yes: Real, no: Real) -> Real:
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    if not isinstance(condition, Symbol):
        return yes if condition else no
    if yes is no or (tape_of((yes, no)) is None and yes == no):
        return yes
    return condition.tape.record("where", condition, yes, no)


def dot(terms: Iterable[tuple[Real, Real]], start: Real = 0.0) -> Real:
    """start + Σ weight · value, in the order of the terms."""
    kept = [(weight, value) for weight, value in terms if not is_zero(weight) and not is_zero(value)]
    factors = [factor for term in kept for factor in term]
    tape = tape_of(factors)
    if tape is None or (len(kept) == 1 and is_zero(start)):
        return sum((weight * value for weight, value in kept), start)
    return tape.record("dot", start, *factors)


@routine
def clip(x: Real, limit: Real) -> Real:
    """x within ±limit."""
    return minimum(maximum(x, -limit), limit)


@routine
def beyond(x: Real, limit: Real) -> Truth:
    """Whether |x| > limit, or x is NaN."""
    return is_not(abs(x) <= limit)


@routine
def sign(x: Real) -> Real:
    return where(x > 0.0, 1.0, where(x < 0.0, -1.0, 0.0))


@idempotent_routine
def wrap(angle: Real) -> Real:
    """Into [−π, π)."""
    return angle - math.tau * floor(angle * (1 / math.tau) + 0.5)


@routine
def exp(x: Real) -> Real:
    """eˣ, with x held within ±40 so that float32 neither overflows nor goes subnormal."""
    return _unbounded_exp(clip(x, 40.0))


@routine
def tanh(x: Real) -> Real:
    return 2.0 / (1.0 + exp(-2.0 * x)) - 1.0


@routine
def atan2(y: Real, x: Real) -> Real:
    """A first guess within 0.08 rad, and then steps that each add the tangent of the error, and so cube it."""
    angle = where(y < 0.0, -0.5 * math.pi, 0.5 * math.pi) * (1.0 - (x + _TINY) / (abs(x) + abs(y) + _TINY))
    for _ in range(3):
        angle = angle + (y * cos(angle) - x * sin(angle)) / (x * cos(angle) + y * sin(angle) + _TINY)
    return angle
