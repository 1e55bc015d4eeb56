"""From the unknowns of a fit to the model that is simulated. Every unknown is scaled to be about 1."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rip_env.identification.logs import Floats, Log
from rip_env.identification.parameters import DEAD_ZONE, DELAY, LOSSES, Parameters
from rip_env.physics.drives import Stepper
from rip_env.physics.plant import Plant

LEAN_UNIT, BIAS_UNIT = 0.03, 0.05  # rad, and a share of the command's limit
RUNOUT = ("runout arm sin", "runout arm cos"), ("runout pendulum sin", "runout pendulum cos")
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
    return Model(plants, delay, dead_zone, np.exp(gain), lean * LEAN_UNIT, pulls, runout)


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
