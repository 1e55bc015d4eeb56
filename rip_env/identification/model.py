"""The unknowns of a fit: the numbers that motion can show, their rig, and the model that is simulated.

Scaling every inertia and torque alike changes no motion, and the pendulum's mass, centre and inertia act only through
two sums. So the mass and all but one of the motor's constants are kept, and each number is written to one key. Every
unknown is scaled to be about 1.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rip_env.identification.logs import Floats, Log
from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

DELAY, DEAD_ZONE = "hardware.delay", "hardware.dead_zone"
BACKLASH, MOTOR_SHARE = "hardware.backlash", "hardware.motor_share"
HARDWARE = DELAY, DEAD_ZONE, BACKLASH, MOTOR_SHARE
CENTER, BACK_EMF = "pendulum.center_of_mass", "motor.back_emf_constant"
# Multiples of a size that would matter on this rig, since each may be zero.
LOSSES = ("arm.damping", "arm.spring", "arm.friction", "pendulum.damping", "pendulum.friction", DEAD_ZONE)
# By drive: logarithms of a ratio to the start, and the keys that no log determines apart from the others.
_SHAPE = ("arm.length", "arm.inertia_about_axis", "pendulum.inertia_about_com")
_RATIOS = {
    "voltage": (*_SHAPE, "motor.resistance"),
    "current": (*_SHAPE, "motor.torque_constant"),
    "stepper": _SHAPE[::2],
}
_GEARS = ("motor.gear_ratio", "motor.efficiency")
_REDUNDANT = {"voltage": ("motor.torque_constant", BACK_EMF, *_GEARS), "current": _GEARS, "stepper": ()}
_ROOM = 0.1  # about the share of its start to which an inertia may fall before the centre of mass moves


def value_of(rig: Rig, key: str) -> float:
    table, name = key.split(".")
    return rig.delay if key == DELAY else getattr(getattr(rig, table), name)


def redundant(rig: Rig) -> tuple[str, ...]:
    return ("pendulum.mass", CENTER, *_REDUNDANT[rig.motor.kind])


class Parameters:
    def __init__(self, start: Rig, has_play: bool = False) -> None:
        self.has_play = has_play or start.hardware.backlash > 0
        self.start, self.plant, self.ratios = start, Plant.of(start), _RATIOS[start.motor.kind]
        p = self.plant
        omega = math.sqrt(p.G / p.B)  # rad/s, of the pendulum on a fixed arm
        self.sizes = {
            "arm.damping": p.arm_damping + 0.1 * p.A * omega,
            "arm.spring": p.spring + 0.1 * p.A * omega**2,
            "arm.friction": p.arm_friction + 0.03 * p.torque_per_unit * p.command_limit,
            "pendulum.damping": p.pendulum_damping + 0.05 * p.B * omega,
            "pendulum.friction": p.pendulum_friction + 0.01 * p.G,
            DEAD_ZONE: start.hardware.dead_zone + 0.05 * p.command_limit,
            DELAY: 0.01,
            BACKLASH: 0.01,
            MOTOR_SHARE: 0.3,
        }
        losses = [key for key in LOSSES if key.startswith("pendulum") or not isinstance(start.motor, Stepper)]
        # The arm's damping includes the back-EMF here.
        first = {key: p.arm_damping if key == "arm.damping" else value_of(start, key) for key in losses}
        # A log need not show the rig's delay, so that is measured from 0.
        self.initial = dict.fromkeys(self.ratios, 0.0) | {key: first[key] / self.sizes[key] for key in losses}
        self.initial[DELAY] = 0.0
        if self.has_play:
            self.initial |= {key: value_of(start, key) / self.sizes[key] for key in (BACKLASH, MOTOR_SHARE)}

    def hardware(self, x: Mapping[str, float], key: str) -> float:
        """The value of one of HARDWARE that acts in the logs."""
        return x.get(key, self.initial.get(key, 0.0)) * self.sizes[key]

    def values(self, x: Mapping[str, float], center: float) -> dict[str, float]:
        """The keys in `x`, for this centre of mass. They are smooth in `x`, so a damping or inertia may be negative."""
        start, p, mass = self.start, self.plant, self.start.pendulum.mass
        (r, swing, rest), scale = self._lengths(x), center / start.pendulum.center_of_mass
        strength = scale / math.exp(x.get("motor.resistance", x.get("motor.torque_constant", 0)))
        values = {
            key: x[key] * size * (1 if key in HARDWARE else scale) for key, size in self.sizes.items() if key in x
        }
        values |= {
            "arm.length": r,
            "arm.inertia_about_axis": mass * center * (rest + r * r / swing) - mass * r * r,
            "pendulum.inertia_about_com": mass * center * (swing - center),
        }
        if isinstance(start.motor, Motor):
            values["motor.resistance"] = start.motor.resistance / strength
            if "arm.damping" in x:
                back_emf = p.arm_damping - value_of(start, "arm.damping")
                values["arm.damping"] -= back_emf * (strength if "motor.resistance" in x else 1)
        elif not isinstance(start.motor, Stepper):
            values["motor.torque_constant"] = start.motor.torque_constant * strength
        return {key: values[key] for key in self.initial if key in x}

    def rig(self, x: Mapping[str, float]) -> Rig:
        """A key that `x` lacks keeps the start's value, and so does [hardware], but for the motor's share."""
        start, center = self.start, self._center(x)
        values = self.values(x, center) | {CENTER: center}
        if (key := "arm.inertia_about_axis") in x:
            values[key] = max(values[key], 1e-3 * value_of(start, key))
        if (damping := values.get("arm.damping", 0)) < 0 and isinstance(start.motor, Motor):
            total = x["arm.damping"] * self.sizes["arm.damping"] * center / start.pendulum.center_of_mass
            values[BACK_EMF] = start.motor.back_emf_constant * max(total, 0) / (max(total, 0) - damping)

        def of(table: str) -> dict:
            return {key.split(".")[1]: max(value, 0.0) for key, value in values.items() if key.startswith(table)}

        arm, pendulum = replace(start.arm, **of("arm")), replace(start.pendulum, **of("pendulum"))
        hardware = replace(start.hardware, motor_share=values.get(MOTOR_SHARE, start.hardware.motor_share))
        return replace(start, arm=arm, pendulum=pendulum, motor=replace(start.motor, **of("motor")), hardware=hardware)

    def _lengths(self, x: Mapping[str, float]) -> tuple[float, float, float]:
        """The arm's; B / (m l), which is that of the simple pendulum of the same period; and (A − C²/B) / (m l)."""
        p, first_moment = self.plant, self.start.pendulum.mass * self.start.pendulum.center_of_mass
        return (
            self.start.arm.length * math.exp(x.get("arm.length", 0)),
            p.B / first_moment * math.exp(x.get("pendulum.inertia_about_com", 0)),
            p.lightest / first_moment * math.exp(x.get("arm.inertia_about_axis", 0)),
        )

    def _center(self, x: Mapping[str, float]) -> float:
        """The start's centre of mass, unless it nears `low` or `high`, where the arm or the pendulum has no inertia."""
        p, mass, center = self.plant, self.start.pendulum.mass, self.start.pendulum.center_of_mass
        if "pendulum.inertia_about_com" not in x:
            return center
        r, high, rest = self._lengths(x)
        low = r * r / (rest + r * r / high)
        below, above = p.A / (mass * self.start.arm.length**2), p.B / (mass * center**2)
        if "arm.inertia_about_axis" not in x:
            return min(center, high / above**_ROOM)
        return min(max(center, low * min(high / low, below) ** _ROOM), high / min(high / low, above) ** _ROOM)


LEAN_UNIT, BIAS_UNIT = 0.03, 0.05  # rad, and a share of the command's limit
RUNOUT = ("runout arm sin", "runout arm cos"), ("runout pendulum sin", "runout pendulum cos")
SCALES, DRIFT = ("scale arm", "scale pendulum"), "drift"
SCALE_UNIT, DRIFT_UNIT = 0.1, 0.1  # a share, and rad
# A motor that is off may be shorted or open, and a hand may steady the arm. So such logs get an arm of their own.
_COASTING = {"coasting inertia": 0.0, "coasting damping": 0.3, "coasting friction": 0.05, "coasting spring": 0.05}


@dataclass(frozen=True, eq=False)
class Model:
    """The plant in each log, the way from a command to it, and what belongs to the logs rather than to the rig."""

    plants: list[Plant]
    delay: float  # s, from a logged command to the motor
    dead_zone: float
    gain: Floats  # the factor on each log's commands
    lean: Floats  # rad: each log's reading of the pendulum at upright
    bias: Floats  # each log's steady pull on the arm, as a command: from a spring that is not at rest at 0
    # rad, for each joint: an off-centre magnet adds a sin x + b (cos x − 1) to its reading x.
    runout: tuple[tuple[float, ...], ...] = ((0.0, 0.0), (0.0, 0.0))
    backlash: float | None = None  # None simulates a rigid drive
    scales: tuple[float, ...] = (0.0, 0.0)  # the share by which each joint's readings move too far
    drift: float = 0.0  # rad that the pendulum's zero moves, from a log's start to its end


def first_guess(parameters: Parameters, logs: list[Log]) -> dict[str, float]:
    """Every unknown that these logs could show, with the losses clear of their bound."""
    x = {key: max(value, 0.05) if key in LOSSES else value for key, value in parameters.initial.items()}
    stepper, strongest = isinstance(parameters.start.motor, Stepper), max(logs, key=lambda log: log.peak)
    if not strongest.peak:
        x = {key: value for key, value in x.items() if key.startswith("pendulum") or key == "arm.length"}
    if all(log.arm_still for log in logs):
        del x["arm.length"]
    if of_one_size(logs):
        x.pop(DEAD_ZONE, None)
    if DEAD_ZONE in x:  # one that swallowed every command would have no slope
        x[DEAD_ZONE] = min(x[DEAD_ZONE], 0.5 * strongest.peak / parameters.sizes[DEAD_ZONE])
    for number, log in enumerate(logs):
        x[f"lean {number}"] = 0.0
        if log.peak and (stepper or log is not strongest):
            x[f"gain {number}"] = 0.0
        if not log.arm_still and not (stepper and log.peak):
            x[f"bias {number}"] = 0.0
        if not (log.peak or log.arm_still):
            x |= _COASTING
    return x


def of_one_size(logs: list[Log]) -> bool:
    """Whether the commands that are not 0 are all as large. Then a dead zone acts just as a weaker motor does."""
    sizes = np.abs(np.concatenate([log.volts[log.volts != 0] for log in logs]))
    return len(sizes) > 0 and bool(sizes.std() < 0.01 * sizes.mean())


def bounds(parameters: Parameters, key: str) -> tuple[float, float]:
    if key == DELAY:
        return -6.0, 10.0
    if key in (BACKLASH, MOTOR_SHARE):
        return (0.0, 15.0) if key == BACKLASH else (0.05, 3.25)
    if key == DEAD_ZONE:
        return 0.0, 0.99 * parameters.start.command_limit / parameters.sizes[key]
    if key in LOSSES or _COASTING.get(key):
        return 0.0, 50.0
    if key in parameters.ratios:
        return (-1.5, 1.5) if key == "arm.length" else (-3.5, 3.5)
    return (-100.0, 100.0) if key.startswith(("lean", "bias")) else (-6.0, 6.0)


def model_of(parameters: Parameters, x: Mapping[str, float], logs: list[Log], plant: Plant | None = None) -> Model:
    """With `plant`, that takes the place of the one in `x`."""
    plant = plant or Plant.of(parameters.rig(x), math.inf)  # the windows choose their own step
    plants = [plant if log.peak else _locked(plant) if log.arm_still else _coasting(plant, x) for log in logs]
    gain, lean, bias = (
        np.array([x.get(f"{name} {n}", 0) for n in range(len(logs))]) for name in ("gain", "lean", "bias")
    )
    delay, dead_zone = (parameters.hardware(x, key) for key in (DELAY, DEAD_ZONE))
    runout = tuple(tuple(x.get(key, 0) * LEAN_UNIT for key in keys) for keys in RUNOUT)
    pulls = bias * BIAS_UNIT * plant.command_limit
    backlash = parameters.hardware(x, BACKLASH) if parameters.has_play else None
    scales, drift = tuple(x.get(key, 0) * SCALE_UNIT for key in SCALES), x.get(DRIFT, 0) * DRIFT_UNIT
    return Model(plants, delay, dead_zone, np.exp(gain), lean * LEAN_UNIT, pulls, runout, backlash, scales, drift)


def _locked(p: Plant) -> Plant:
    return p._replace(A=1e12 * p.B)


def _coasting(p: Plant, x: Mapping[str, float]) -> Plant:
    inertia, damping, friction, spring = (x[key] for key in _COASTING)
    least = p.C**2 / p.B  # the arm's inertia, were it massless
    return p._replace(
        A=least * (1 + 2 * math.exp(inertia)),
        arm_damping=damping * least * math.sqrt(p.G / p.B),
        arm_friction=friction * 0.2 * p.G,
        spring=spring * 0.3 * p.G,
        torque_per_unit=2 * p.G / p.command_limit,  # for the steady pull
        sticks=True,
        max_speed=0.0,
    )
