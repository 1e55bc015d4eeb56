"""The guard's faults, and its limits on a rig."""

import math
from typing import NamedTuple, Self

from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.training.objective import swing_seconds

# In the order of their numbers, from 1.
FAULTS = {
    "ARM_LIMIT": "the arm reached its limit",
    "RUNAWAY": "the arm ran away",
    "PENDULUM_FROZEN": "the pendulum's reading is frozen",
    "ARM_FROZEN": "the arm's reading is frozen, or the arm is blocked",
    "BAD_READING": "the readings were impossible for 0.1 s",
    "REVERSED": "the arm does not follow its command: the motor or its encoder is reversed, or steps were lost",
    "SWING_UP": "the swing-up did not end",
}
_LEAN = 0.05  # rad: the most that a pendulum whose reading stands still is taken to lean
_TAP = 5.0  # rad/s that a finger may add in one period
_FASTEST = 60.0  # rad/s at the first readings, where there is no earlier rate


class Limits(NamedTuple):
    """Angles are in rad, and whole numbers count periods."""

    arm: float  # 0 where there are no end stops
    near_stop: float
    at_stop: int  # a real arm cannot pass its stop, so staying near it counts too
    braking: float  # a stepper's stopping distance over its speed squared
    travel: float  # without stops: how far the arm may get ahead of `drift` a period
    drift: float
    jump: float  # how much a reading's change may differ from the last, at rest
    first_jump: float
    doubts: int
    settling: int
    fading: float
    window: int
    bend: float  # how much the arm's travel may differ between two windows in which the pendulum stands still
    windows: int
    creep: float  # how far the arm may move in the later half of so many, under an upright pendulum
    arm_still: int
    sway: float  # a change of the pendulum's reading that counts, in that time
    sways: int
    push: float  # a command that must move the arm
    pushing: int
    smoothing: float
    memory: float  # what is kept of the work or the slip after a period
    credit: float
    work: float  # in the command's unit times rad
    slip: float
    unseen: float  # how far a stepper may be sent before its reading changes
    lag: float  # s
    up: float
    upright: int
    swinging: int
    lifted: float  # how near upright the drive is switched on, for a controller that only balances; else 0

    @classmethod
    def of(cls, rig: Rig, rate_filter: float, swings_up: bool = True) -> Self:
        """`rate_filter` is the controller's weight at the rig's period."""
        plant, period, effects = Plant.of(rig), rig.period, Realism.of(rig).effects(rig)
        arm_step, pendulum_step = (max(step, 1e-3, 3 * effects.angle_noise) for step in effects.encoder_steps)
        stop, lag, leverage = rig.hardware.arm_limit or 0.0, effects.delay_steps * period + 0.03, plant.C / plant.B
        acceleration = plant.torque_per_unit * plant.command_limit / (plant.A - plant.C * leverage)
        weight = plant.G / plant.torque_per_unit  # m g l, as a command
        stiction = rig.hardware.dead_zone + 2 * plant.arm_friction / plant.torque_per_unit
        push = max(stiction + 0.6 * weight, 0.35 * plant.command_limit)  # above any dead zone that the file may lack

        def periods(seconds: float) -> int:
            return max(round(seconds / period), 1)

        window = periods(0.06)
        free = (_LEAN * plant.G + 2 * plant.pendulum_friction) / plant.C  # rad/s² that leave the pendulum still
        return cls(
            arm=stop and stop + arm_step / 2,
            near_stop=stop - max(0.02 * stop, 2 * arm_step),
            at_stop=periods(0.3),
            braking=0.5 / plant.command_limit,
            travel=4 * math.tau,
            drift=math.pi * period,
            jump=(1.5 * max(leverage, 1) * acceleration * period + _TAP) * period + 3 * max(arm_step, pendulum_step),
            first_jump=_FASTEST * period + 3 * max(arm_step, pendulum_step),
            doubts=math.floor(0.1 / period + 1e-9),
            settling=1 + math.ceil(math.log(2e-3) / math.log(1 - min(max(rate_filter, period / 0.1), 0.999))),
            fading=math.exp(-period / 0.1),
            window=window,
            bend=free * (window * period) ** 2 + 2 * arm_step + 2 * pendulum_step / leverage,
            windows=math.floor(0.485 / (window * period)),
            creep=0.008 + 2.5 * arm_step + 0.5 * plant.pendulum_friction / plant.C,
            arm_still=periods(1.85),
            sway=1.5 * pendulum_step * bool(plant.pendulum_friction),  # a stuck pendulum's reading may flicker
            sways=10,
            push=min(push, 0.9 * plant.command_limit),
            pushing=periods(0.25 + lag),
            smoothing=-math.expm1(-period / lag),
            memory=math.exp(-period / 2),
            credit=3.0,
            work=3 * weight,
            slip=0.3 + 4 * arm_step,
            unseen=0.005 + 3 * max(arm_step, math.tau / getattr(rig.motor, "steps", math.inf)),
            lag=lag,
            up=0.5,
            upright=periods(1),
            swinging=min(periods(15 * swing_seconds(plant)), 60_000),
            lifted=0.0 if swings_up else 0.25,
        )
