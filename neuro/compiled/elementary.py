"""Branch-free sine, cosine and exponential on lanes, each to its precision's own number of terms.

Absolute error: under 3e-6 in float32 and 1e-14 in float64, for angles within a turn and for x ≤ 0.
"""

import math
from collections.abc import Sequence

from numpy.polynomial import Chebyshev, Polynomial

from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, fill, is_single, maximum, minimum, nearest, power_of_two

TAU = 2 * math.pi


def _economise(taylor: Sequence[float], low: float, high: float, terms: int) -> tuple[float, ...]:
    """A near-minimax polynomial on [low, high], highest power first: the truncated Chebyshev series."""
    series = Polynomial(taylor).convert(kind=Chebyshev, domain=[low, high]).truncate(terms)
    return tuple(float(c) for c in series.convert(kind=Polynomial).coef[::-1])


# sin(2πr) / r and cos(2πr) as series in r², for |r| ≤ ½; 2ʳ as a series in r.
_SIN = [(-1) ** k * TAU ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(20)]
_COS = [(-1) ** k * TAU ** (2 * k) / math.factorial(2 * k) for k in range(20)]
_EXP2 = [math.log(2) ** k / math.factorial(k) for k in range(20)]
_SIN32, _SIN64 = _economise(_SIN, 0, 0.25, 6), _economise(_SIN, 0, 0.25, 11)
_COS32, _COS64 = _economise(_COS, 0, 0.25, 6), _economise(_COS, 0, 0.25, 11)
_EXP32, _EXP64 = _economise(_EXP2, -0.5, 0.5, 6), _economise(_EXP2, -0.5, 0.5, 12)


@inline
def _horner(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    total = fill(x, coefficients[0])
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inline
def clip(x: Lanes, limit: Lanes | float) -> Lanes:
    """x within ±limit. NaN becomes −limit."""
    return minimum(maximum(x, -limit), limit)


@inline
def sincos_turns(turns: Lanes) -> tuple[Lanes, Lanes]:
    """sin and cos of 2π · turns."""
    r = turns - nearest(turns)
    square = r * r
    if is_single(r):
        return r * _horner(square, _SIN32), _horner(square, _COS32)
    return r * _horner(square, _SIN64), _horner(square, _COS64)


@inline
def exp(x: Lanes) -> Lanes:
    """eˣ, with x held within ±40 so that float32 neither overflows nor goes subnormal."""
    power = clip(x, 40.0) * (1 / math.log(2))
    whole = nearest(power)
    r = power - whole
    return power_of_two(whole) * (_horner(r, _EXP32) if is_single(r) else _horner(r, _EXP64))
