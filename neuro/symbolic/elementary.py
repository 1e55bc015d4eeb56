"""Branch-free elementary functions for compiled code, each to its precision's own number of terms.

Absolute error: under 3e-6 in float32 and 1e-14 in float64, for angles within a turn and for eˣ with x ≤ 0.
"""

import functools
import math
from collections.abc import Callable, Sequence

from numpy.polynomial import Chebyshev, Polynomial

from neuro.symbolic.functions import nearest
from neuro.symbolic.symbols import Real, Symbol

# sin(2πr) / r and cos(2πr) as series in r², for |r| ≤ ½; 2ʳ as a series in r.
_SIN = [(-1) ** k * math.tau ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(20)]
_COS = [(-1) ** k * math.tau ** (2 * k) / math.factorial(2 * k) for k in range(20)]
_EXP2 = [math.log(2) ** k / math.factorial(k) for k in range(20)]
_LOG = [2 / (2 * k + 1) for k in reversed(range(11))]  # ln((1 + s) / (1 − s)) / s in s², highest power first


def _economise(taylor: Sequence[float], low: float, high: float, terms: int) -> list[float]:
    """A near-minimax polynomial on [low, high], highest power first: the truncated Chebyshev series."""
    series = Polynomial(taylor).convert(kind=Chebyshev, domain=[low, high]).truncate(terms)
    return series.convert(kind=Polynomial).coef[::-1].tolist()


def _horner(x: Symbol, coefficients: Sequence[float]) -> Real:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = x.tape.record("multiply_add", total, x, coefficient)
    return total


def _turns(angle: Symbol) -> Real:
    """Within ±½."""
    turns = angle * (1 / math.tau)
    return turns - nearest(turns)


@functools.cache
def expansions(bits: int) -> dict[str, Callable[..., Real]]:
    """For a tape whose floats have 32 or 64 bits."""
    sines = _economise(_SIN, 0, 0.25, 6 if bits == 32 else 11)
    cosines = _economise(_COS, 0, 0.25, 6 if bits == 32 else 11)
    powers = _economise(_EXP2, -0.5, 0.5, 6 if bits == 32 else 12)

    def sin(angle: Symbol) -> Real:
        r = _turns(angle)
        return r * _horner(r * r, sines)

    def cos(angle: Symbol) -> Real:
        r = _turns(angle)
        return _horner(r * r, cosines)

    def exp(x: Symbol) -> Real:
        power = x * (1 / math.log(2))
        whole = nearest(power)
        return x.tape.record("power_of_two", whole) * _horner(power - whole, powers)

    def log(x: Symbol) -> Real:
        whole = x.tape.record("exponent", x * math.sqrt(2))
        mantissa = x * x.tape.record("power_of_two", -whole)  # from √½ to √2
        s = (mantissa - 1.0) / (mantissa + 1.0)
        return whole * math.log(2) + s * _horner(s * s, _LOG)

    functions: dict[str, Callable[..., Real]] = {"sin": sin, "cos": cos, "exp": exp, "log": log}
    return functions | {"divide": _times_reciprocal} if bits == 32 else functions


def _times_reciprocal(numerator: Real, denominator: Real) -> Real:
    """The slow division then need not wait for the numerator."""
    if isinstance(denominator, Symbol):
        return numerator * denominator.tape.record("reciprocal", denominator)
    return numerator * (1 / denominator)
