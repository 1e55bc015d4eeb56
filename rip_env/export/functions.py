"""The activations in exported code, and the polynomials that stand in for an AVR's slow sine and cosine."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from neuro.network import VALUE_LIMIT

# In C, and in Python.
ACTIVATIONS = {
    "linear": (f"rip_clip(x, {VALUE_LIMIT}f)", f"_clip(x, {VALUE_LIMIT})"),
    "step": ("x > 0.0f ? 1.0f : 0.0f", "1.0 if x > 0 else 0.0"),
    "sin": ("sine", "math.sin(math.pi * x)"),
    "gauss": ("expf(-0.5f * x * x)", "math.exp(-0.5 * min(x * x, 160))"),
    "tanh": ("tanhf(x)", "1 - 2 / (1 + math.exp(2 * _clip(x, 20)))"),  # MicroPython may lack math.tanh
    "logistic": ("0.5f + 0.5f * tanhf(0.5f * x)", "1 / (1 + math.exp(-_clip(x, 40)))"),
    "negate": ("-x", "-x"),
    "abs": ("fabsf(x)", "abs(x)"),
    "relu": ("rip_is_negative(x) ? 0.0f : x", "max(x, 0.0)"),
    "cos": ("cosine", "math.cos(math.pi * x)"),
    "square": ("x * x", "x * x"),
}
_Floats = NDArray[np.float64]


def _fit(function: Callable[[_Floats], _Floats], powers: tuple[int, ...]) -> _Floats:
    """The coefficients over an eighth of a turn, by least squares at Chebyshev's points."""
    x = np.pi / 8 * (1 + np.polynomial.chebyshev.chebpts1(32))
    return np.linalg.lstsq(x[:, None] ** np.array(powers), function(x))[0]


def polynomials() -> dict[str, _Floats]:
    return {"sine": _fit(lambda x: np.sin(x) - x, (3, 5, 7)), "cosine": _fit(lambda x: np.cos(x) - 1, (2, 4, 6))}
