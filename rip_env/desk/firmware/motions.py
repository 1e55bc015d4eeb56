"""The sizes of the firmware's own motions on a rig: the self-test, the return to the centre, and the logger's steps."""

import math
from typing import NamedTuple, Self

from rip_env.physics.family import SPANS
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

TEST_SECONDS, LONGEST_LOG = 0.8, 300  # s
_ANY_TEST_SECONDS = 1.0  # for an unknown rig, after which the command is at its limit
_USUAL_COUNTS = 4096  # for a device whose rig states none
_JERK = 100.0  # rad/s³ of the arm, in the self-test
SELF_TEST_FAULTS = {
    "pendulum_still": "the arm moves and the pendulum's reading does not: check its sensor, and that it hangs free",
    "arm_still": "the pendulum moves and the arm's reading does not: check its sensor",
    "nothing_moves": "nothing moves: check the motor's supply, the driver's wiring and the sensors",
    "pendulum_fell": "the pendulum fell: it must hang when the zero is taken",
}
FOUND = {"motor": "the motor is reversed", "pendulum": "the pendulum's sensor is reversed"}  # against the arm's sensor


class Motions(NamedTuple):
    """Commands are in the drive's unit, angles in rad, and whole numbers count periods."""

    still_periods: int
    still: tuple[float, float]  # the range of readings that is still, for the arm and the pendulum
    test_periods: int
    ramp: tuple[float, float]  # the self-test's command is the dead zone + a n + b n² after n periods
    arm_moved: float
    pendulum_moved: float
    fallen: float  # a pendulum that stood passes for a reversed sensor, until it is so far from its zero
    calm_periods: int
    stiffness: float  # of the pull to the centre
    damping: float  # on the arm's change in a period
    swing_damping: float  # on the pendulum's
    arm_room: float  # that the logger aims to use
    most: float  # the logger's largest step

    @classmethod
    def of(cls, rig: Rig) -> Self:
        plant, table, period = Plant.of(rig), rig.hardware, rig.period
        counts = (each or table.encoder_counts or _USUAL_COUNTS for each in (table.arm_counts, table.pendulum_counts))
        steps = [math.tau / each for each in counts]
        arm_step, pendulum_step = (max(step, 2 * table.angle_noise) for step in steps)
        still = max(0.012, 9 * table.angle_noise)  # a range of readings
        swing, leverage = math.sqrt(plant.G / plant.B), plant.C / plant.B  # rad/s, and rad of lean for 1 of the arm
        inertia = (plant.A - plant.C * leverage / 2) / plant.torque_per_unit
        most = max(0.5 * (plant.command_limit - table.dead_zone), 1e-6)  # a dead zone may be 30% of the limit
        if rig.motor.kind == "current":
            most = min(most, 2 * (plant.G + plant.arm_friction) / plant.torque_per_unit)
        test_periods, pendulum_moved = round(TEST_SECONDS / period), max(0.015, 3.5 * pendulum_step)
        slope = min(_JERK * inertia * period, most / test_periods)
        sizes = cls(
            still_periods=round(2 * math.tau / swing / period),
            still=(max(still, 2 * steps[0]), max(still, 2 * steps[1])),
            test_periods=test_periods,
            ramp=(slope, (most - slope * test_periods) / test_periods**2),
            arm_moved=max(0.05, 3.5 * arm_step, 2 * pendulum_moved / leverage) + table.backlash,
            pendulum_moved=pendulum_moved,
            fallen=1.5,
            calm_periods=round(3 * math.tau / swing / period),
            stiffness=inertia * (0.3 * swing) ** 2,
            damping=inertia * 0.5 * swing / period,
            swing_damping=inertia * 0.4 * swing / leverage / period,
            arm_room=min(0.4 * (table.arm_limit or math.inf), 1.0),
            most=most,
        )
        return sizes._for_any_rig(rig) if rig.is_unknown else sizes

    def _for_any_rig(self, rig: Rig) -> Self:
        """A DC motor's strength is not known, so its test starts gently, and the controller takes over from that."""
        sizes = self._replace(
            still_periods=round(1.5 * math.tau / SPANS.falling_rate[0] / rig.period),
            arm_moved=max(self.arm_moved, 0.08, 2.5 * self.pendulum_moved / SPANS.reach[0]),
        )
        if rig.motor.kind == "stepper":
            return sizes
        periods = round(_ANY_TEST_SECONDS / rig.period)
        return sizes._replace(ramp=(0.0, rig.command_limit / periods**2), test_periods=periods, calm_periods=0)
