"""The twin of the firmware's supervisor: wait, test, calm, run and stop, with the exported controller and guard."""

import enum
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rip_env.controllers.flashed import as_known_to
from rip_env.controllers.traced import TracedController
from rip_env.desk.firmware.motions import SELF_TEST_FAULTS, Motions
from rip_env.evaluation.verdict import Verdict
from rip_env.export.program import PYTHON
from rip_env.export.source import source, template_values, templates
from rip_env.physics.rig import Rig


def _clip(x: float, limit: float) -> float:
    return max(-limit, min(x, limit))


class SelfTest:
    """A command that grows until the arm has moved. A hanging pendulum lags, so it turns the other way."""

    def __init__(self, sizes: Motions, rig: Rig, arm: float) -> None:
        self._sizes, self._dead_zone = sizes, rig.hardware.dead_zone
        self._start, self._sign = arm, -1.0 if arm > 0 else 1.0
        self.size = 0.0
        self.signs: dict[str, float] = {}  # of the motor and the pendulum's sensor, once it has passed

    def judge(self, age: int, arm: float, swing: float) -> str | None:
        """Give a key of SELF_TEST_FAULTS, if it has failed."""
        sizes, moved = self._sizes, arm - self._start
        if abs(moved) > sizes.arm_moved and abs(swing) > sizes.pendulum_moved:
            self.signs = {"motor": math.copysign(1, moved * self._sign), "pendulum": math.copysign(1, -moved * swing)}
            return None
        if abs(moved) > 3 * sizes.arm_moved:
            return "pendulum_still"
        if abs(swing) > 4 * sizes.pendulum_moved and abs(moved) <= sizes.arm_moved / 3:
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

    def past_dead_zone(self, command: float) -> float:
        return command + _clip(10 * command, self._rig.hardware.dead_zone)

    def calm(self) -> float:
        """It also takes the swing out of a hanging pendulum."""
        damping = self._sizes.swing_damping * self._guard.pendulum_change
        return self.past_dead_zone(_clip(self._to_centre() + damping, self._sizes.most))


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
        return self.past_dead_zone(self._level + self._to_centre())


_ASKED_TO_STOP = -1  # as the guard's fault, so that it stops the drive in its usual way


class SupervisorPhase(enum.IntEnum):
    WAITING = enum.auto()
    TESTING = enum.auto()
    CALMING = enum.auto()
    RUNNING = enum.auto()
    STOPPING = enum.auto()
    STOPPED = enum.auto()


class Supervisor:
    """With a rig as its subject it is the logger. `rig` is the one that it runs on, and gives the guard its limits."""

    def __init__(self, subject: TracedController | Rig, rig: Rig, force: bool) -> None:
        self.verdict: Verdict | None = None
        self.rig = as_known_to(subject, rig)
        if isinstance(subject, Rig):
            text = templates("export", PYTHON).get_template("guard.py.jinja").render(template_values(rig, PYTHON))
        else:
            text, self.verdict = source(subject, PYTHON, force, rig)
        names: dict[str, Any] = {}
        exec(text, names)  # our own export, in which a user's text is only a cleaned comment
        exported = SimpleNamespace(**names)
        self.controller: Any = exported.Controller() if self.verdict else None
        self._guard = exported.Guard()
        self._reasons, self._sizes = exported.REASONS, Motions.of(self.rig)
        self.phase, self.age = SupervisorPhase.WAITING, 0  # periods in that phase
        self.problem: str | None = None
        self.arm = self.swing = math.nan  # rad from the centre, and from hanging
        self.command = 0.0  # the last, before the motor's sign
        self.signs = {"motor": 1.0, "pendulum": 1.0}  # against the arm's sensor
        self._test = SelfTest(self._sizes, self.rig, 0.0)
        self._angles: list[float] = []  # the last good readings, unwrapped
        self._ranges, self.zeros = [(0.0, 0.0)] * 2, [0.0, 0.0]

    def step(self, readings: Sequence[float]) -> float:
        """What the device gets. Readings may wrap, and one that is not finite counts as none."""
        is_read = all(map(math.isfinite, readings))
        if is_read:
            pairs = zip(self._angles or readings, readings, strict=True)
            self._angles = [last + math.remainder(angle - last, math.tau) for last, angle in pairs]
        if self.phase is SupervisorPhase.WAITING:
            self._wait_until_still(is_read)
            return 0.0
        self.arm = self._angles[0] - self.zeros[0] if is_read else math.nan
        self.swing = self.signs["pendulum"] * (self._angles[1] - self.zeros[1])
        if self.phase is SupervisorPhase.TESTING and is_read:
            self._judge_self_test()
        asked, guard = self._next_command(), self._guard
        guard.hanging = self.phase < SupervisorPhase.RUNNING
        self.command = guard.step(self.arm, self.swing + math.pi, asked)
        self.age += 1
        if guard.fault:
            self.stop(self._reasons[guard.fault])
        is_calm = not guard.brakes or guard.fault == _ASKED_TO_STOP
        if self.phase is SupervisorPhase.STOPPING and self.command == 0 and abs(guard.speed) <= 1e-4 and is_calm:
            self._enter(SupervisorPhase.STOPPED)
        return self.signs["motor"] * self.command

    def stop(self, problem: str | None = None, is_in_doubt: bool = False) -> None:
        """The guard brakes first, unless the signs are in doubt."""
        if is_in_doubt or self.phase is SupervisorPhase.TESTING:
            self._guard.brakes = 0
        if self.phase < SupervisorPhase.STOPPING:
            self.problem = problem
            self._guard.fault = self._guard.fault or _ASKED_TO_STOP
            self._enter(SupervisorPhase.STOPPED if self.phase is SupervisorPhase.WAITING else SupervisorPhase.STOPPING)

    def _judge_self_test(self) -> None:
        if fault := self._test.judge(self.age, self.arm, self.swing):
            self.stop(f"self-test: {SELF_TEST_FAULTS[fault]}")
        elif self._test.signs:
            self.signs = self._test.signs
            self.swing *= self.signs["pendulum"]
            if min(self.signs.values()) < 0:  # what the guard has seen had the wrong signs
                speed = self.signs["motor"] * self._guard.speed
                self._guard.reset()
                self._guard.speed = speed
            self._enter(SupervisorPhase.CALMING)

    def _enter(self, phase: SupervisorPhase) -> None:
        self.phase, self.age = phase, 0

    def _wait_until_still(self, is_read: bool) -> None:
        """The zero is the middle of the readings, once they have stayed close together for two swings."""
        if not is_read:
            return self._enter(SupervisorPhase.WAITING)
        self._ranges = [
            (min(low, angle), max(high, angle)) if self.age else (angle, angle)
            for (low, high), angle in zip(self._ranges, self._angles, strict=True)
        ]
        self.age += 1
        if any(high - low > 1.001 * room for (low, high), room in zip(self._ranges, self._sizes.still, strict=True)):
            self._enter(SupervisorPhase.WAITING)
        elif self.age > self._sizes.still_periods:
            self.zeros = [(low + high) / 2 for low, high in self._ranges]
            self._test = SelfTest(self._sizes, self.rig, self._angles[0] - self.zeros[0])
            self._enter(SupervisorPhase.TESTING)

    def _next_command(self) -> float:
        guard = self._guard
        if self.phase is SupervisorPhase.TESTING and math.isfinite(self.arm):
            return self._test.command(self.age)
        if self.phase is SupervisorPhase.CALMING:
            if (command := self._calming()) is not None:
                guard.swinging = 0
                return command
            self._excitation = Excitation(self._sizes, self.rig, guard, self._test.size)
            self._enter(SupervisorPhase.RUNNING)
        if self.phase is SupervisorPhase.RUNNING and self.controller:
            return self.controller.step(self.arm, self.swing + math.pi)
        guard.swinging = 0  # only a controller has to swing up
        return self._excitation.step(self.swing) if self.phase is SupervisorPhase.RUNNING else 0.0

    def _calming(self) -> float | None:
        """None once the run may begin."""
        if abs(self.swing) > self._sizes.fallen:
            self.stop(f"self-test: {SELF_TEST_FAULTS['pendulum_fell']}", is_in_doubt=True)
        elif self.age >= self._sizes.calm_periods:
            return None
        return Centring(self._sizes, self.rig, self._guard).calm()
