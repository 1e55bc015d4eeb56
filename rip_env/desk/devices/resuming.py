"""A later run on the same device, whose pendulum may swing for minutes after the last one."""

import math

from rip_env.controllers.traced import TracedController
from rip_env.desk.devices.supervisor import Centring, Supervisor, SupervisorPhase
from rip_env.physics.dynamics import State, command_for
from rip_env.physics.plant import Plant
from rip_env.simulation.task import energy_error

_TURNED = 0.02  # rad by which a swing must have come back
_SAME_ZERO, _SURE_ZERO = 0.15, 0.004  # rad between an estimate and the last run's zero, and between two estimates
_LONGEST_CALMING = 8.0  # s
_ROOM = 0.6  # of the way to a stop
_CALM_ENERGY, _CALM_ARM = 0.01, 0.15  # over hanging, in units of m g l; rad
# The calming, in units of the pendulum's rate of falling: the arm's pull to the centre and its damping, the swing's
# damping, and the most of that as a share of the arm's room.
_PULL, _DAMPING, _SWING_DAMPING, _MOST_SWAY = 0.35, 0.6, 0.5, 0.4


class TurningPoints:
    """Where a swinging angle turns round."""

    def __init__(self) -> None:
        self._points: list[float] = []  # the last is still moving
        self._direction = 0.0

    def add(self, angle: float) -> None:
        change = angle - self._points[-1] if self._points else 0.0
        if not self._points or (abs(change) > _TURNED and change * self._direction <= 0):
            self._points.append(angle)
            self._direction = change
        elif change * self._direction > 0:
            self._points[-1] = angle

    @property
    def middles(self) -> list[float]:
        """Of each three in a row, which allows for the swing's decay. A turn over the top has none."""
        turns = self._points[1:-1][-4:]
        triples = zip(turns, turns[1:], turns[2:], strict=False)
        return [(a + 2 * b + c) / 4 for a, b, c in triples if max(abs(a - b), abs(b - c)) < math.tau]


class Resumed(Supervisor):
    """It takes hanging from the middle of the swing and the signs from the last run, and calms the rig by its fit."""

    def __init__(self, controller: TracedController, earlier: Supervisor) -> None:
        super().__init__(controller, controller.rig, force=False)
        self._earlier, self._turns, self._plant = earlier, TurningPoints(), Plant.of(controller.rig)

    def _wait_until_still(self, is_read: bool) -> None:
        super()._wait_until_still(is_read)
        if self.phase is SupervisorPhase.TESTING:
            self._take_over(self.zeros[1])
        elif is_read:
            self._turns.add(self._angles[1])
            if middles := self._turns.middles:
                is_sure = len(middles) > 1 and abs(middles[1] - middles[0]) < _SURE_ZERO
                if is_sure or abs(self._from_earlier(1, middles[-1])) < _SAME_ZERO:
                    self._take_over(middles[-1])

    def _from_earlier(self, joint: int, angle: float) -> float:
        return math.remainder(angle - self._earlier.zeros[joint], math.tau)

    def _take_over(self, hanging: float) -> None:
        """A device that has kept the pendulum's zero has kept the arm's, and so knows where its stops are."""
        arm, stop = self._angles[0], self.rig.hardware.arm_limit
        offsets = self._from_earlier(0, arm), self._from_earlier(1, hanging)
        is_kept = abs(offsets[1]) < _SAME_ZERO
        has_centre = is_kept and stop and abs(offsets[0]) <= stop
        is_swinging = self.phase is SupervisorPhase.WAITING
        self.zeros = [
            arm - offsets[0] if has_centre else arm,
            hanging - offsets[1] if is_kept and is_swinging else hanging,
        ]
        self.signs = self._earlier.signs
        self._enter(SupervisorPhase.CALMING)

    def _calming(self) -> float | None:
        guard, plant, period = self._guard, self._plant, self.rig.period
        arm_rate = guard.speed if plant.max_speed else guard.arm_change / period
        x = State.of(guard.arm, guard.pendulum, arm_rate, guard.pendulum_change / period)
        is_calm = energy_error(plant.kinetic, x) + 2 < _CALM_ENERGY and abs(x.theta) < _CALM_ARM
        if self.age < 2:  # the guard has no rates yet
            return 0.0
        if is_calm or self.age * period > _LONGEST_CALMING:
            return None
        rate, most = math.sqrt(plant.G / plant.B), _MOST_SWAY * self._sizes.arm_room
        sway = -_SWING_DAMPING * plant.B / plant.C * x.cos * x.alpha_dot / rate
        sway = max(-most, min(sway, most))
        # The fall may have left the arm near a stop, so a sway outwards fades with where the arm would come to rest.
        ahead, room = x.theta + x.theta_dot / (_DAMPING * rate), _ROOM * (self.rig.hardware.arm_limit or math.inf)
        if sway * ahead > 0:
            sway *= max(1 - abs(ahead) / room, 0.0)
        acceleration = rate**2 * (sway - _PULL**2 * x.theta) - rate * _DAMPING * x.theta_dot
        return Centring(self._sizes, self.rig, guard).past_dead_zone(float(command_for(plant, x, acceleration)))
