"""The activations in exported code, and the tables that stand in for an AVR's slow functions."""

from typing import Any

import numpy as np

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
        "tanh": ("rip_tanhf(x)", "1 - 2 / (1 + math.exp(2 * rip_clip(x, 20)))", "tanh(x)"),
        "logistic": ("0.5f + 0.5f * rip_tanhf(0.5f * x)", "1 / (1 + math.exp(-rip_clip(x, 40)))", "1 / (1 + exp(-x))"),
        "negate": ("-x", "-x", "-x"),
        "abs": ("fabsf(x)", "abs(x)", "abs(x)"),
        "relu": ("rip_is_negative(x) ? 0.0f : x", "max(x, 0.0)", "max(x, 0)"),
        "cos": ("cosine", "math.cos(math.pi * x)", "cos(pi * x)"),
        "square": ("x * x", "x * x", "x * x"),
    }.items()
}
_TANH_END = 6.0  # where it is within 2e-5 of 1


def tables() -> dict[str, Any]:
    """What avr.h reads."""
    steps = np.linspace(0, 1, 257)
    return {
        "sines": np.rint(65535 * np.sin(np.pi / 2 * steps)).astype(int),
        "sine_scale": 2**24 / (np.pi / 2),
        "tanhs": np.rint(65535 * np.tanh(_TANH_END * steps)).astype(int),
        "tanh_end": _TANH_END,
    }
