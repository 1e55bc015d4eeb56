"""Random numbers in a compiled program. Each is a hash of a seed and a counter, so there is no state to keep."""

import math

from neuro.symbolic.functions import cos, log, sqrt
from neuro.symbolic.symbols import Real, Symbol


def _bits(seed: Symbol, counter: Real, lowest: int, count: int) -> Real:
    """Some bits of SplitMix64's hash of seed · 2³⁶ + counter, as a whole number."""
    return seed.tape.record("bits", seed.tape.record("hash", seed, counter), detail=(lowest, count))


def uniform(seed: Symbol, counter: Real) -> Real:
    return (_bits(seed, counter, 32, 32) + 0.5) * 2.0**-32


def normal(seed: Symbol, counter: Real) -> Real:
    """By Box and Muller's method."""
    angle = math.tau * (_bits(seed, counter, 0, 32) * 2.0**-32)
    return sqrt(-2.0 * log(uniform(seed, counter))) * cos(angle)


def nearly_normal(seed: Symbol, counter: Real) -> Real:
    """The sum of four uniform bytes, with a mean of 0 and a variance of 1. It needs no logarithm."""
    return (sum(_bits(seed, counter, 8 * byte, 8) for byte in range(4)) - 510.0) * (1 / 147.8)
