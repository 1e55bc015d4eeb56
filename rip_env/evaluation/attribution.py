"""Which fault beats a controller that holds too few of its trials."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from rip_env.controllers import Actor
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.trials import own_uncertainty, run_trials
from rip_env.physics.plant import Factors
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.training.baselines import EnergySwingUp

_TRIALS = 200
_KNOWN_TO_THE_GUARD = (
    "encoder_counts",
    "arm_counts",
    "pendulum_counts",
    "angle_noise",
    "arm_limit",
    "backlash",
    "delay",
)
_LEAST_EXPLAINED = 0.15  # the share of the failures that must go with a fault, for it to be named


class Fault(NamedTuple):
    name: str
    cure: str
    off: Mapping[str, Any]  # the fields of `Realism` that switch it off
    ranges: tuple[str, ...] = ()  # and the ranges

    def removed_from(self, realism: Realism) -> Realism:
        ranges = dataclasses.replace(realism.ranges, **dict.fromkeys(self.ranges))
        return dataclasses.replace(realism, **self.off, ranges=ranges)


_IDENTIFY = "Fit the rig to a log with rip-env identify, and then use a narrower --uncertainty"
_DEAD_ZONE = Fault("the dead zone", "Check hardware.dead_zone, or use a better drive", {"dead_zone": 0}, ("dead_zone",))
_STOPS = Fault("the end stops", "Give the arm more room than hardware.arm_limit", {"arm_limit": None})
FAULTS = (
    Fault(
        "the encoders' steps",
        "Check the counts in the rig's [hardware] table, or fit finer encoders",
        dict.fromkeys(("encoder_counts", "arm_counts", "pendulum_counts")),
    ),
    Fault("the sensors' noise", "Check hardware.angle_noise, or shield the sensors' lines", {"angle_noise": 0}),
    Fault("the stepper's stalling", "Lower motor.max_acceleration, or lighten the arm", {"max_torque": None}),
    Fault("the delay", "Shorten the loop's delay or its period", {"delay": None, "delay_steps": 0}, ("delay",)),
    _DEAD_ZONE,
    Fault("the backlash", "Take up the gears' play, or drive the arm directly", {"backlash": 0}, ("backlash",)),
    Fault("errors in the masses, inertias and damping", _IDENTIFY, {"variation": 0}, Factors._fields),
    Fault("the error in the drive's gain", _IDENTIFY, {}, ("gain",)),
    Fault("the arm's dry friction", _IDENTIFY, {}, ("friction",)),
    Fault("the cable's spring", "Give the cable more slack", {"spring": 0}, ("spring",)),
    Fault("the error in the pendulum's zero", "Take the zero with care", {}, ("zero_error",)),
    _STOPS,
)


class Attribution(NamedTuple):
    fault: str
    cure: str
    held_without: float | None  # the share of trials; None if the controller fails without the fault too

    def describe(self) -> str:
        if self.held_without is None:
            return f"The likeliest cause is {self.fault}, which alone defeats the energy swing-up too. {self.cure}."
        without = f"without that it holds {self.held_without:.0%}"
        return f"The fault that beats it most often is {self.fault}: {without}. {self.cure}."


def attribute(controller: TracedController, threads: int | None = None) -> Attribution | None:
    """The fault without which the most trials are held. None if no one fault explains the failures."""
    rig, realism = controller.rig, Realism.of(controller.rig, own_uncertainty(controller))
    present = [fault for fault in FAULTS if fault.removed_from(realism) != realism]
    with_all = _held(controller, rig, realism, threads)
    without = [
        _held(
            controller.for_ideal_drive() if fault is _DEAD_ZONE else controller,
            rig,
            fault.removed_from(realism),
            threads,
        )
        for fault in present
    ]
    # A pendulum that another fault has toppled often goes on to hit a stop, so the stops count for less.
    gains = [(held - with_all) * (0.4 if fault is _STOPS else 1) for fault, held in zip(present, without, strict=True)]
    if max(gains) > _LEAST_EXPLAINED * (1 - with_all):
        worst = gains.index(max(gains))
        return Attribution(present[worst].name, present[worst].cure, without[worst])
    # Training under a hopeless fault gives a controller that holds nothing, so another must show which it is.
    probe = EnergySwingUp(rig)
    alone = [_held(probe, rig, _only(fault, realism), threads) for fault in present]
    fault = present[alone.index(min(alone))]
    return Attribution(fault.name, fault.cure, None) if min(alone) < 0.1 else None


def _only(kept: Fault, realism: Realism) -> Realism:
    for fault in FAULTS:
        realism = realism if fault is kept else fault.removed_from(realism)
    return realism


def _held(actor: Actor, rig: Rig, realism: Realism, threads: int | None) -> float:
    """The guard is made for the sensors, the delay and the end stops that the realism has."""
    known = {key: getattr(realism, key) for key in _KNOWN_TO_THE_GUARD}
    table = dataclasses.replace(rig.hardware, delay_steps=realism.delay_steps if realism.delay is None else 1, **known)
    guarded_as = dataclasses.replace(rig, hardware=table)
    return run_trials(actor, rig, _TRIALS, threads, realism, guarded_as=guarded_as).held
