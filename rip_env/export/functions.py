"""The activations in exported code, and the polynomials that stand in for an AVR's slow sine and cosine."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from neuro.network import VALUE_LIMIT

_LIMIT = f"{VALUE_LIMIT:.1f}"
# Each one's body, by the language's suffix. MicroPython may lack math.tanh, and math.exp raises on overflow.
ACTIVATIONS = {
    name: dict(zip(("h", "py", "m"), bodies, strict=True))
    for name, bodies in {
        "linear": (f"rip_clip(x, {_LIMIT}f)", f"rip_clip(x, {_LIMIT})", f"rip_clip(x, {_LIMIT})"),
        "step": ("x > 0.0f ? 1.0f : 0.0f", "1.0 if x > 0 else 0.0", "double(x > 0)"),
        "sin": ("sine", "math.sin(math.pi * x)", "sin(pi * x)"),
        "gauss": ("expf(-0.5f * x * x)", "math.exp(-0.5 * min(x * x, 160))", "exp(-0.5 * x * x)"),
        "tanh": ("tanhf(x)", "1 - 2 / (1 + math.exp(2 * rip_clip(x, 20)))", "tanh(x)"),
        "logistic": ("0.5f + 0.5f * tanhf(0.5f * x)", "1 / (1 + math.exp(-rip_clip(x, 40)))", "1 / (1 + exp(-x))"),
        "negate": ("-x", "-x", "-x"),
        "abs": ("fabsf(x)", "abs(x)", "abs(x)"),
        "relu": ("rip_is_negative(x) ? 0.0f : x", "max(x, 0.0)", "max(x, 0)"),
        "cos": ("cosine", "math.cos(math.pi * x)", "cos(pi * x)"),
        "square": ("x * x", "x * x", "x * x"),
    }.items()
}
_Floats = NDArray[np.float64]


def _fit(function: Callable[[_Floats], _Floats], powers: tuple[int, ...]) -> _Floats:
    """The coefficients over an eighth of a turn, by least squares at Chebyshev's points."""
    x = np.pi / 8 * (1 + np.polynomial.chebyshev.chebpts1(32))
    return np.linalg.lstsq(x[:, None] ** np.array(powers), function(x))[0]


def polynomials() -> dict[str, _Floats]:
    return {"sine": _fit(lambda x: np.sin(x) - x, (3, 5, 7)), "cosine": _fit(lambda x: np.cos(x) - 1, (2, 4, 6))}
