"""What a controller is asked to do, and how far one state is from it."""

import math
from typing import NamedTuple, Self

from numba.extending import register_jitable

from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, exceeds, maximum, minimum
from rip_env.physics.dynamics import State, wrap
from rip_env.physics.plant import Plant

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

    def steps(self, period: float) -> tuple[int, int]:
        """Those of the whole episode, and of its hold."""
        steps = round(self.seconds / period)
        return steps, min(max(round(self.hold / period), 1), steps)

    def shortened(self, seconds: float) -> Self:
        """To at most `seconds`, with the hold in proportion."""
        return (
            self._replace(seconds=seconds, hold=self.hold * seconds / self.seconds) if seconds < self.seconds else self
        )


TASK = Task()


@register_jitable
def target_at(task: Task, period: float, step: int) -> float:
    return task.target if (step + 0.5) * period > task.target_time else 0.0


@inline
def from_target(target: float | Lanes, x: State) -> State:
    return State(x.theta - target, x.alpha, x.theta_dot, x.alpha_dot, x.sin, x.cos)


@inline
def error(x: State) -> Lanes:
    """The range-weighted distance from upright at rest. The cost is its integral over time."""
    angles = abs(x.theta) + abs(wrap(x.alpha))
    return angles * (1 / math.pi) + (abs(x.theta_dot) + abs(x.alpha_dot)) * (1 / RATE_RANGE)


@inline
def in_band(task: Task, x: State) -> Lanes:
    """1 within the bands for "solved", else 0."""
    return minimum(exceeds(task.arm_band, abs(x.theta)), exceeds(task.pendulum_band, abs(wrap(x.alpha))))


@inline
def band_excursion(task: Task, x: State) -> Lanes:
    """Under 1 within the bands for "held"."""
    return maximum(abs(x.theta) * (1 / task.held_arm_band), abs(wrap(x.alpha)) * (1 / task.held_pendulum_band))


@inline
def energy_error(p: Plant, x: State) -> Lanes:
    """The pendulum's energy over G: 0 upright at rest, −2 hanging."""
    return (0.5 * p.B / p.G) * x.alpha_dot * x.alpha_dot + x.cos - 1.0


@inline
def shaped_error(p: Plant, x: State) -> Lanes:
    """d/(d + ½) + ½·e/(1 + e) within [0, 1.5], with d the error and e the size of the energy error.

    Under the plain error, swinging over the top for ever costs less than hanging, and traps a search.
    """
    d = error(x)
    e = abs(energy_error(p, x))
    return d / (d + 0.5) + 0.5 * e / (1.0 + e)
