"""The family of all rigs, by the ratios that govern their motion. Its ranges follow 18 public builds.

"One g" is the torque that accelerates the pendulum's pivot at 9.81 m/s², at upright.
"""

import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from neuro.io.config import parse
from rip_env.physics.plant import GRAVITY, Plant
from rip_env.physics.rig import DEFAULT_PERIOD, Rig

ARM_LIMIT = 2.2  # rad
JITTER = 0.05  # of the period
CALM = 0.4  # g: the most RMS command of a trial that is held
_ROD = 0.75  # m l² / B of a uniform rod
_MOTOR_SHARE = 0.3  # of the arm's own inertia


class Ratios(NamedTuple):
    falling_rate: Any  # √(G/B), in rad/s
    reach: Any  # C/B
    coupling: Any  # C²/(A B); a stepper is the low end
    strength: Any  # the drive's limit, in g
    free_speed: Any  # rad/s at which the arm's damping takes all of that
    pendulum_damping: Any  # over √(G B)
    spring: Any  # g for a radian
    friction: Any  # g
    dead_zone: Any  # g
    delay: Any  # s
    arm_counts: Any
    pendulum_counts: Any
    zero_error: Any  # rad
    backlash: Any  # rad
    tilt: Any  # rad

    @classmethod
    def at(cls, places: NDArray[np.float64]) -> Self:
        """From a row for each ratio, in which 0 is its lowest value and 1 its highest."""
        return cls(*(between(*span, place) for span, place in zip(SPANS, places, strict=True)))

    def describe(self) -> str:
        return (
            f"it falls at {self.falling_rate:.3g} rad/s, with a reach of {self.reach:.2g} and a coupling of "
            f"{self.coupling:.2g}; its drive gives {self.strength:.2g} g and {self.free_speed:.0f} rad/s, after "
            f"{1000 * self.delay:.0f} ms"
        )


_DEGREE = math.radians(1)
# The lowest, the highest, and whether the logarithm is what is drawn uniformly.
SPANS = Ratios(
    falling_rate=(4.5, 15.0, True),
    reach=(0.5, 2.0, True),
    coupling=(0.02, 0.6, False),
    strength=(1.2, 30.0, True),
    free_speed=(15.0, 600.0, True),
    pendulum_damping=(0.0, 0.06, False),
    spring=(0.0, 0.04, False),
    friction=(0.0, 0.12, False),
    dead_zone=(0.0, 0.2, False),
    delay=(0.003, 0.015, False),
    arm_counts=(1400.0, 8192.0, True),
    pendulum_counts=(2000.0, 8192.0, True),
    zero_error=(-_DEGREE, _DEGREE, False),
    backlash=(0.0, 0.005, False),
    tilt=(-_DEGREE, _DEGREE, False),
)


@register_jitable
def between(low: float, high: float, is_logarithmic: float, place: Any) -> Any:
    return low * (high / low) ** place if is_logarithmic else low + (high - low) * place


CENTRE = Ratios.at(np.full(len(SPANS), 0.5))
TEST_RIGS = 500


@functools.cache
def rigs_for_testing() -> NDArray[np.float64]:
    """(ratios, TEST_RIGS). No seed of an environment or a search leads to this stream, as none has its spawn key."""
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**31 + 7,)))
    return np.array(Ratios.at(rng.random((len(SPANS), TEST_RIGS))))


@register_jitable
def coefficients_of(r: Ratios, limit: float) -> tuple[Any, ...]:
    """Where B is 1: A, C, G, the torque for a command of 1, the two dampings, the spring and the friction."""
    A, G = r.reach**2 / r.coupling, r.falling_rate**2
    one_g = A * (1 - r.coupling) * G / r.reach
    torque = r.strength * one_g
    dampings = torque / r.free_speed, r.falling_rate * r.pendulum_damping
    return A, r.reach, G, torque / limit, dampings[0], dampings[1], r.spring * one_g, r.friction * one_g


def strength_of(p: Any, limit: float) -> Any:
    """The drive's limit in g, of a plant or a world."""
    return limit * p.torque_per_unit * p.C / ((p.A - p.C * p.C / p.B) * p.G)


def as_a_rod(p: Plant) -> Plant:
    """With what the ratios leave open, and only a tilt or backlash needs, taken from a uniform rod."""
    own_inertia = 1.0 - p.C * p.C / (_ROD * p.A * p.B)  # the share of A that is not the pendulum's mass
    return p._replace(arm_weight=p.G * p.C / (_ROD * p.B), motor_inertia_share=_MOTOR_SHARE * own_inertia)


def with_tip_mass(p: Any, share: Any) -> Any:
    """A plant or a world whose pendulum, taken as a uniform rod, has gained this share of its mass at the tip."""
    moment = 1.0 + 2.0 * share
    return p._replace(
        A=p.A + share * p.C * p.C / (_ROD * p.B), B=p.B * (1.0 + 3.0 * share), C=moment * p.C, G=moment * p.G
    )


def rig_with(ratios: Ratios, name: str, motor: dict[str, Any], hardware: dict[str, Any], mass: float = 0.03) -> Rig:
    """A rig whose pendulum is a uniform rod. `motor` has the drive's kind and limits, and the rest is filled in."""
    kind, length = motor["kind"], GRAVITY / ratios.falling_rate**2  # m, of a simple pendulum that swings alike
    centre, radius = _ROD * length, ratios.reach * length
    B = mass * centre * length
    A, _, _, torque, arm_damping, pendulum_damping, spring, friction = (B * x for x in coefficients_of(ratios, 1.0))
    pendulum = {"mass": mass, "center_of_mass": centre, "inertia_about_com": (1 - _ROD) * B}
    arm = {"length": radius}
    if kind != "stepper":
        arm |= {"inertia_about_axis": max(A - mass * radius**2, 0.02 * A), "spring": spring, "friction": friction}
    if kind == "voltage":  # a tenth of the damping is the bearings'
        constant = 0.9 * motor["max_voltage"] / ratios.free_speed
        resistance = constant * motor["max_voltage"] / torque
        motor = motor | {"resistance": resistance, "torque_constant": constant, "back_emf_constant": constant}
        arm["damping"] = 0.1 * arm_damping
    if kind == "current":
        motor = motor | {"torque_constant": torque / motor["max_current"]}
        arm["damping"] = arm_damping
    tables = {"arm": arm, "pendulum": pendulum | {"damping": pendulum_damping}, "motor": motor}
    rounded = {table: {key: _rounded(value) for key, value in keys.items()} for table, keys in tables.items()}
    return parse(Rig, {"name": name, **rounded, "hardware": {"period": DEFAULT_PERIOD} | hardware}, f"rig {name}")


def _rounded(value: Any) -> Any:
    """So that the last bits of a power cannot change a run."""
    return float(f"{value:.6g}") if isinstance(value, float) else value
