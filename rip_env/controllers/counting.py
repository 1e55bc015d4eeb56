"""What the flashed steps share: counters that cannot overflow, and the test of a reading."""

from neuro.symbolic import Real, Truth, beyond, is_not, named, routine, where, wrap
from neuro.symbolic.symbols import counting_routine

MOST_COUNTED = 32_000  # an AVR's int has 16 bits
_LARGEST_ANGLE = 1e5


@counting_routine
def counted(count: Real, most: Real) -> Real:
    """One more, up to the most."""
    return where(count < most, count + 1, most)


def per_period(change: Real, missed: Real) -> Real:
    """Of a change since the last good reading."""
    return where(missed > 0, change / (missed + 1), change)


@routine
def is_angle(x: Real) -> Truth:
    return is_not(beyond(x, _LARGEST_ANGLE))


def are_angles(arm: Real, pendulum: Real) -> tuple[Truth, Real, Real]:
    """Whether they are, and the two, with the pendulum's wrapped. Otherwise both are 0, so that no NaN spreads."""
    both = named("are_angles", is_angle(arm) & is_angle(pendulum))
    return both, named("theta", where(both, arm, 0.0)), named("alpha", wrap(where(both, pendulum, 0.0)))
