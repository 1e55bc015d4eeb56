"""A share of some trials, with its 95% interval."""

import math

_Z = 1.959963984540054  # the normal distribution's 97.5% point


def interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's, which stays within 0 and 1. SciPy's takes a second to import."""
    weight = _Z**2 / count
    centre, half = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return max((centre - half) / (1 + weight), 0.0) if share else 0.0, (centre + half) / (
        1 + weight
    ) if share < 1 else 1.0


def share_text(share: float, count: int) -> str:
    """Like 99.0% (97.7 to 99.6)."""
    low, high = interval(share, count)
    return f"{share:.1%} ({100 * low:.1f} to {100 * high:.1f})"
