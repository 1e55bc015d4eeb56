"""The guard's limits on a rig."""

import math
from typing import NamedTuple, Self

from rip_env.controllers.brake import Brake
from rip_env.controllers.counting import MOST_COUNTED
from rip_env.physics.family import SPANS
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.simulation.task import PUSH

_LEAN = 0.05  # rad: the most that a pendulum whose reading stands still is taken to lean
_ANY_PLAY = 0.02  # rad of backlash that an unknown rig may have
_TAP = 5.0  # rad/s that a finger may add in one period
_QUBE_STILLNESS = 190.0  # 1/(s √rad)
_FASTEST = 60.0  # rad/s at the first readings, where there is no earlier rate


class Limits(NamedTuple):
    """Angles are in rad, and whole numbers count periods."""

    period: float  # s
    command: float
    speed: float  # rad/s of a stepper; 0 for other drives
    arm: float  # 0 where there are no end stops
    near_stop: float
    at_stop: int  # a real arm cannot pass its stop, so staying near it counts too
    brake: Brake | None  # None where there are no end stops
    travel: float  # without stops: how far the arm may get ahead of `drift` a period
    drift: float
    jump: float  # how much a reading's change may differ from the last, at rest
    first_jump: float
    bad_readings: int  # that are ridden out
    settling: int  # until the controller's rates have forgotten a jump
    fading: float  # what is kept of the last good command after a period
    window: int
    bend: float  # how much the arm's travel may differ between two windows in which the pendulum stands still
    bend_a_radian: float  # more, for each that the pendulum is read to lean
    windows: int
    creep: float  # how far the arm may move in the later half of so many, under an upright pendulum
    arm_still: int
    sway: float  # a change of the pendulum's reading that counts, in that time
    sways: int
    push: float  # a command that must move the arm
    pushing: int
    nudging: int  # in which a nudge grows to that command
    smoothing: float
    memory: float  # what is kept of the work or the slip after a period
    credit: float  # a delay blurs the sum of the work, so gains count for so much more
    work: float  # in the command's unit times rad, or in rad where that unit is learned
    slip: float
    unseen: float  # how far a stepper may be sent before its reading changes
    lag: float  # s
    up: float
    upright: int
    swinging: int
    is_learned: bool  # whether `work` and the brake are scaled by the commands and accelerations that it has seen
    lifted: float  # how near upright the drive is switched on, for a controller that only balances; else 0

    @classmethod
    def of(cls, rig: Rig, rate_filter: float, swings_up: bool = True, max_command: float = math.inf) -> Self:
        """`rate_filter` is the controller's weight at the rig's period."""
        plant, period, effects = Plant.of(rig), rig.period, Realism.of(rig).effects(rig)
        arm_step, pendulum_step = (max(step, 1e-3, 3 * effects.angle_noise) for step in effects.encoder_steps)
        stop, lag, leverage = rig.hardware.arm_limit or 0.0, effects.delay_steps * period + 0.03, plant.C / plant.B
        acceleration = plant.torque_per_unit * plant.command_limit / plant.lightest
        weight = plant.G / plant.torque_per_unit  # m g l, as a command
        stiction = rig.hardware.dead_zone + 2 * plant.arm_friction / plant.torque_per_unit
        push = max(stiction + 0.6 * weight, 0.35 * plant.command_limit)  # above any dead zone that the file may lack

        def periods(seconds: float) -> int:
            return max(round(seconds / period), 1)

        sharpest = max(1.5 * max(leverage, 1) * acceleration * period + _TAP, 1.1 * PUSH)  # rad/s added in a period
        window = periods(0.06)
        free = (_LEAN * plant.G + 2 * plant.pendulum_friction) / plant.C  # rad/s² that leave the pendulum still
        # A sound pendulum's reading stands still for longer if it falls slowly or has coarse steps. A QUBE has 1.
        stillness = max(_QUBE_STILLNESS * math.sqrt(pendulum_step * plant.B / plant.G), 1.0)
        stillness *= 2 if plant.max_speed else 1  # nor does any friction keep a stepper's loop moving
        creep = (0.008 + 2.5 * arm_step) * min(0.25 * stillness**2, 1.0)
        command = min(plant.command_limit, max_command)
        near_stop = stop - max(0.02 * stop, 2 * arm_step)
        play = rig.hardware.backlash  # by which the arm's reading can move alone
        limits = cls(
            period=period,
            command=command,
            speed=plant.max_speed,
            arm=stop and stop + arm_step / 2,
            near_stop=near_stop,
            at_stop=periods(0.3),
            brake=Brake.of(rig, command, near_stop) if stop else None,
            travel=4 * math.tau,
            drift=math.pi * period,
            jump=sharpest * period + 3 * max(arm_step, pendulum_step) + 2 * play,
            first_jump=_FASTEST * period + 3 * max(arm_step, pendulum_step),
            bad_readings=math.floor(0.1 / period + 1e-9),
            settling=1 + math.ceil(math.log(2e-3) / math.log(1 - min(max(rate_filter, period / 0.1), 0.999))),
            fading=math.exp(-period / 0.1),
            window=window,
            bend=free * (window * period) ** 2 + 2 * arm_step + 2 * pendulum_step / leverage + 2 * play,
            bend_a_radian=plant.G / plant.C * (window * period) ** 2,
            windows=math.floor(min(0.19 * stillness, 0.305) / (window * period)),
            creep=creep + 0.5 * plant.pendulum_friction / plant.C + play,
            arm_still=periods(1.85 if plant.max_speed else 1.5),
            sway=pendulum_step * (1.5 if plant.pendulum_friction else 0.3),  # a stuck one's reading may flicker
            sways=10,
            push=min(push, 0.9 * plant.command_limit),
            pushing=periods(0.25 + lag),
            nudging=periods(0.02 + lag),
            smoothing=-math.expm1(-period / lag),
            memory=math.exp(-period / 2),
            credit=3.0,
            work=3 * weight,
            slip=0.3 + 4 * arm_step,
            unseen=0.005 + 3 * max(arm_step, math.tau / getattr(rig.motor, "steps", math.inf)),
            lag=lag,
            up=0.5,
            upright=periods(1),
            swinging=min(periods(15 * plant.swing_seconds), MOST_COUNTED - 1),
            is_learned=False,
            lifted=0.0 if swings_up else 0.25,
        )
        return limits._for_any_rig(max(arm_step, pendulum_step)) if rig.is_unknown else limits

    def _for_any_rig(self, step: float) -> Self:
        """Those that no sound rig of the family passes."""
        period, window = self.period, self.window * self.period
        quickest = SPANS.falling_rate[1] ** 2 / SPANS.reach[0]  # the most G/C
        limits = self._replace(
            bend=_LEAN * quickest * window**2 + 6 * step + 2 * _ANY_PLAY,
            bend_a_radian=quickest * window**2,
            windows=math.floor(0.305 / window),
            creep=0.008 + 2.5 * step + _ANY_PLAY,
            pushing=round(0.55 / period),
            nudging=round(0.25 / period),  # slowly, since the drive may be very strong
            swinging=round(15 / period),
        )
        if self.speed:  # a stepper's accelerations are known
            return limits
        brake = self.brake and Brake.learned(period, self.near_stop)
        return limits._replace(jump=_FASTEST * period + 3 * step, work=1.0, brake=brake, is_learned=True)
