"""The sizes of the firmware's own motions on a rig: the self-test, the return to the centre, and the logger's steps."""

import math
from typing import NamedTuple, Self

from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

TEST_SECONDS = 0.8
_JERK = 100.0  # rad/s³ of the arm, in the self-test


class Motions(NamedTuple):
    """Commands are in the drive's unit, angles in rad, and whole numbers count periods or a sensor's counts."""

    still_periods: int
    still_counts: tuple[int, int]  # the range of readings that is still, for the arm and the pendulum
    test_periods: int
    ramp: tuple[float, float]  # the self-test's command is the dead zone + a n + b n² after n periods
    arm_moved: float
    pendulum_moved: float
    calm_periods: int
    stiffness: float  # of the pull to the centre
    damping: float  # on the arm's change in a period
    swing_damping: float  # on the pendulum's
    arm_room: float  # that the logger aims to use
    most: float  # the logger's largest step

    @classmethod
    def of(cls, rig: Rig) -> Self:
        """The rig states both joints' counts."""
        plant, table, period = Plant.of(rig), rig.hardware, rig.period
        arm_step, pendulum_step = (math.tau / (counts or 1) for counts in (table.arm_counts, table.pendulum_counts))
        swing, leverage = math.sqrt(plant.G / plant.B), plant.C / plant.B  # rad/s, and rad of lean for 1 of the arm
        inertia = (plant.A - plant.C * leverage / 2) / plant.torque_per_unit
        most = max(0.5 * (plant.command_limit - table.dead_zone), 1e-6)  # a dead zone may be 30% of the limit
        if rig.motor.kind == "current":
            most = min(most, 2 * (plant.G + plant.arm_friction) / plant.torque_per_unit)
        test_periods, pendulum_moved = round(TEST_SECONDS / period), max(0.015, 3.5 * pendulum_step)
        slope = min(_JERK * inertia * period, most / test_periods)
        return cls(
            still_periods=round(2 * math.tau / swing / period),
            still_counts=(max(round(0.012 / arm_step), 2), max(round(0.012 / pendulum_step), 2)),
            test_periods=test_periods,
            ramp=(slope, (most - slope * test_periods) / test_periods**2),
            arm_moved=max(0.05, 3.5 * arm_step, 2 * pendulum_moved / leverage),
            pendulum_moved=pendulum_moved,
            calm_periods=round(3 * math.tau / swing / period),
            stiffness=inertia * (0.3 * swing) ** 2,
            damping=inertia * 0.5 * swing / period,
            swing_damping=inertia * 0.4 * swing / leverage / period,
            arm_room=min(0.4 * (table.arm_limit or math.inf), 1.0),
            most=most,
        )
