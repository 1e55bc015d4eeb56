"""What a controller is asked to do, and how far one state is from it."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.symbolic import Real, Truth, maximum, where, wrap
from rip_env.physics.dynamics import State
from rip_env.physics.plant import Plant

PUSH = 7.0  # rad/s: a tap that knocks the pendulum over, from which a controller must recover
RATE_RANGE = 30.0  # rad/s
LIMIT = 1e5  # rad and rad/s. No real rig gets near it, so a simulation beyond it has diverged.


class Task(NamedTuple):
    """Hold the pendulum upright with the arm at a target. The functions below take states `from_target`."""

    seconds: float = 10.0
    hold: float = 2.0  # the last seconds, over which "solved", "held" and "quiet" are judged
    arm_band: float = 0.1  # rad, for "solved"
    pendulum_band: float = 0.05
    held_arm_band: float = 0.25  # wider, since encoder steps keep a real rig moving
    held_pendulum_band: float = 0.1
    held_action: float = 0.25  # the RMS share of the limit, beyond the dead zone: more is a loop that shakes
    quiet: float = 0.02  # the RMS share of the drive's limit
    target: float = 0.0  # rad
    target_time: float = 0.0  # s; until then the target is 0
    set_points: tuple[float, ...] = ()  # rad at each step, in their place. A traced loop cannot have these
    push: float = 0.0  # rad/s that a tap adds to the pendulum, in a traced loop
    push_time: float = 0.0  # s
    has_upsets: bool = False  # whether each case has an `Upset` of its own at that time

    @property
    def has_target(self) -> bool:
        return bool(self.target or self.set_points)

    def steps(self, period: float) -> tuple[int, int]:
        """Those of the whole episode, and of its hold."""
        steps = round(self.seconds / period)
        return steps, min(max(round(self.hold / period), 1), steps)

    def shortened(self, seconds: float) -> Self:
        """To at most `seconds`, with the hold in proportion."""
        return (
            self._replace(seconds=seconds, hold=self.hold * seconds / self.seconds) if seconds < self.seconds else self
        )


class Upset(NamedTuple):
    """What befalls a rig while it balances. The last two are for good."""

    push: Any  # rad/s
    sag: Any = 0.0  # the share of its strength that the drive loses
    tip_mass: Any = 0.0  # the share of its mass that the pendulum gains at its tip


TASK = Task()
PUSHED = Task(seconds=16.0, push_time=6.0, push=PUSH)  # after the push it has as long as a trial


def target_at(task: Task, period: float, step: Real) -> Real:
    return where((step + 0.5) * period > task.target_time, task.target, 0.0)


def targets_of(task: Task, period: float, steps: int) -> NDArray[np.float64]:
    """Those of the first so many steps."""
    if task.set_points:
        return np.array(task.set_points[:steps])
    return target_at(task, period, np.arange(steps))


def from_target(target: Real, x: State) -> State:
    return x._replace(theta=x.theta - target)


def error(x: State) -> Real:
    """The range-weighted distance from upright at rest. The cost is its integral over time."""
    angles = abs(x.theta) + abs(wrap(x.alpha))
    return angles * (1 / math.pi) + (abs(x.theta_dot) + abs(x.alpha_dot)) * (1 / RATE_RANGE)


def in_band(task: Task, x: State) -> Truth:
    """Whether it is within the bands for "solved"."""
    return (abs(x.theta) < task.arm_band) & (abs(wrap(x.alpha)) < task.pendulum_band)


def band_excursion(task: Task, x: State) -> Real:
    """Under 1 within the bands for "held"."""
    return maximum(abs(x.theta) * (1 / task.held_arm_band), abs(wrap(x.alpha)) * (1 / task.held_pendulum_band))


def energy_error(kinetic: float, x: State) -> Real:
    """The pendulum's energy over G: 0 upright at rest, −2 hanging."""
    return kinetic * x.alpha_dot * x.alpha_dot + x.cos - 1.0


def shaped_error(p: Plant, x: State) -> Real:
    """d/(d + ½) + ½·e/(1 + e) within [0, 1.5], with d the error and e the size of the energy error.

    Under the plain error, swinging over the top for ever costs less than hanging, and traps a search.
    """
    d = error(x)
    e = abs(energy_error(p.kinetic, x))
    return d / (d + 0.5) + 0.5 * e / (1.0 + e)
