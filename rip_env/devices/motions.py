"""The twin of the firmware's motions.h. `swing` is the pendulum's angle from hanging."""

from typing import Any

from rip_env.firmware.motions import Motions
from rip_env.physics.rig import Rig


def _clip(x: float, limit: float) -> float:
    return max(-limit, min(x, limit))


class SelfTest:
    """A command that grows until the arm has moved. A hanging pendulum lags, so it must turn the other way."""

    def __init__(self, sizes: Motions, rig: Rig, arm: float) -> None:
        self._sizes, self._dead_zone = sizes, rig.hardware.dead_zone
        self._start, self._sign = arm, -1.0 if arm > 0 else 1.0
        self.size = 0.0

    def outcome(self, age: int, arm: float, swing: float) -> str | None:
        """None until it is over, and then "passed" or a key of `self_test_faults`."""
        sizes, moved, lag = self._sizes, self._sign * (arm - self._start), -self._sign * swing
        if abs(moved) > sizes.arm_moved and abs(lag) > sizes.pendulum_moved:
            if moved > 0:
                return "passed" if lag > 0 else "pendulum_reversed"
            return "arm_reversed" if lag > 0 else "motor_reversed"
        if abs(moved) > 3 * sizes.arm_moved:
            return "pendulum_still"
        if abs(lag) > 4 * sizes.pendulum_moved and abs(moved) <= sizes.arm_moved / 3:
            return "arm_still"
        return "nothing_moves" if age > sizes.test_periods else None

    def command(self, age: int) -> float:
        self.size = age * (self._sizes.ramp[0] + self._sizes.ramp[1] * age)
        return self._sign * (self.size + self._dead_zone)


class Centring:
    """Commands that keep the arm near its centre, from the readings that the guard has accepted."""

    def __init__(self, sizes: Motions, rig: Rig, guard: Any) -> None:
        self._sizes, self._rig, self._guard = sizes, rig, guard

    def _to_centre(self) -> float:
        guard, rig = self._guard, self._rig
        change = guard.speed * rig.period if rig.motor.kind == "stepper" else guard.arm_change
        return -self._sizes.stiffness * guard.arm - self._sizes.damping * change

    def _past_dead_zone(self, command: float) -> float:
        return command + _clip(10 * command, self._rig.hardware.dead_zone)

    def calm(self) -> float:
        """It also takes the swing out of a hanging pendulum."""
        damping = self._sizes.swing_damping * self._guard.pendulum_change
        return self._past_dead_zone(_clip(self._to_centre() + damping, self._sizes.most))


class Excitation(Centring):
    """Steps of random size and length. The rig is not known yet, so they grow only while the motion stays small."""

    def __init__(self, sizes: Motions, rig: Rig, guard: Any, first_size: float) -> None:
        super().__init__(sizes, rig, guard)
        self._size, self._level = first_size, 0.0
        self._random, self._remaining, self._was_wide = 1, 0, False

    def _draw(self) -> float:
        """The firmware's xorshift."""
        self._random ^= self._random << 7 & 0xFFFF
        self._random ^= self._random >> 9
        self._random ^= self._random << 8 & 0xFFFF
        return self._random / 65536

    def step(self, swing: float) -> float:
        sizes, guard, period = self._sizes, self._guard, self._rig.period
        ahead = guard.arm + 0.15 / period * guard.arm_change  # in 0.15 s
        is_far = abs(ahead) > sizes.arm_room
        self._was_wide |= abs(guard.arm) > sizes.arm_room or abs(swing) > 0.8
        self._remaining -= 1
        if self._remaining < 0 or (is_far and self._level * ahead > 0):
            self._size = min(self._size * (0.85 if self._was_wide else 1.08), sizes.most)
            self._level = self._size * (0.3 + 0.7 * self._draw())
            if ahead > 0 if is_far else self._draw() < 0.5:
                self._level = -self._level
            self._remaining = int((0.04 + 0.18 * self._draw()) / period)
            self._was_wide = False
        return self._past_dead_zone(self._level + self._to_centre())
