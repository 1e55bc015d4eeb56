"""The twin of the firmware's supervisor.h: wait, test, calm, run and stop, with the exported controller and guard."""

import enum
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rip_env.analysis.loop import Analysable
from rip_env.devices.motions import Centring, Excitation, SelfTest
from rip_env.evaluation.verdict import Verdict
from rip_env.export.languages import PYTHON
from rip_env.export.source import guard_values, source, templates
from rip_env.firmware.motions import Motions, self_test_faults
from rip_env.physics.rig import Rig

_ASKED_TO_STOP = -1  # as the guard's fault, so that it stops the drive in its usual way
_FAULTS = self_test_faults("change the {}'s sign in your device, or check its wiring")


class Phase(enum.IntEnum):
    WAITING = enum.auto()
    TESTING = enum.auto()
    CALMING = enum.auto()
    RUNNING = enum.auto()
    STOPPING = enum.auto()
    STOPPED = enum.auto()


class Supervisor:
    """With a rig it is the logger."""

    def __init__(self, subject: Analysable | Rig, force: bool) -> None:
        self.verdict: Verdict | None = None
        if isinstance(subject, Rig):
            self.rig = subject
            text = templates("export", PYTHON).get_template("guard.py.jinja").render(guard_values(subject))
        else:
            self.rig = subject.rig
            text, self.verdict = source(subject, PYTHON, force)
        names: dict[str, Any] = {}
        exec(text, names)  # our own export, in which a user's text is only a cleaned comment
        exported = SimpleNamespace(**names)
        self.controller: Any = exported.Controller() if self.verdict else None
        self._guard = exported.Guard()
        self._reasons, self._sizes = exported.REASONS, Motions.of(self.rig)
        self.phase, self.age = Phase.WAITING, 0  # periods in that phase
        self.problem: str | None = None
        self.arm = self.swing = math.nan  # rad from the centre, and from hanging
        self._angles: list[float] = []  # the last good readings, unwrapped
        self._ranges, self._zeros = [(0.0, 0.0)] * 2, [0.0, 0.0]

    def step(self, readings: Sequence[float]) -> float:
        """The command. Readings may wrap, and one that is not finite counts as none."""
        is_read = all(map(math.isfinite, readings))
        if is_read:
            pairs = zip(self._angles or readings, readings, strict=True)
            self._angles = [last + math.remainder(angle - last, math.tau) for last, angle in pairs]
        if self.phase is Phase.WAITING:
            self._wait_until_still(is_read)
            return 0.0
        self.arm = self._angles[0] - self._zeros[0] if is_read else math.nan
        self.swing = self._angles[1] - self._zeros[1]
        asked, guard = self._next_command(), self._guard
        guard.hanging = self.phase < Phase.RUNNING
        command = guard.step(self.arm, self.swing + math.pi, asked)
        self.age += 1
        if guard.fault:
            self.stop(self._reasons[guard.fault])
        if self.phase is Phase.STOPPING and command == 0 and abs(guard.speed) <= 1e-4:
            self._enter(Phase.STOPPED)
        return command

    def stop(self, problem: str | None = None) -> None:
        if self.phase < Phase.STOPPING:
            self.problem = problem
            self._guard.fault = self._guard.fault or _ASKED_TO_STOP
            self._enter(Phase.STOPPED if self.phase is Phase.WAITING else Phase.STOPPING)

    def _enter(self, phase: Phase) -> None:
        self.phase, self.age = phase, 0

    def _wait_until_still(self, is_read: bool) -> None:
        """The zero is the middle of the readings, once they have stayed close together for two swings."""
        if not is_read:
            return self._enter(Phase.WAITING)
        self._ranges = [
            (min(low, angle), max(high, angle)) if self.age else (angle, angle)
            for (low, high), angle in zip(self._ranges, self._angles, strict=True)
        ]
        self.age += 1
        if any(high - low > 1.001 * room for (low, high), room in zip(self._ranges, self._sizes.still, strict=True)):
            self._enter(Phase.WAITING)
        elif self.age > self._sizes.still_periods:
            self._zeros = [(low + high) / 2 for low, high in self._ranges]
            self._test = SelfTest(self._sizes, self.rig, self._angles[0] - self._zeros[0])
            self._enter(Phase.TESTING)

    def _next_command(self) -> float:
        guard = self._guard
        if self.phase is Phase.TESTING and math.isfinite(self.arm):
            command, outcome = self._test.command(self.age), self._test.outcome(self.age, self.arm, self.swing)
            if outcome == "passed":
                self._enter(Phase.CALMING)
            elif outcome:
                self.stop(f"self-test: {_FAULTS[outcome]}")
            return command
        if self.phase is Phase.CALMING and self.age >= self._sizes.calm_periods:
            self._excitation = Excitation(self._sizes, self.rig, guard, self._test.size)
            self._enter(Phase.RUNNING)
        if self.phase is Phase.RUNNING and self.controller:
            return self.controller.step(self.arm, self.swing + math.pi)
        guard.swinging = 0  # only a controller has to swing up
        if self.phase is Phase.RUNNING:
            return self._excitation.step(self.swing)
        return Centring(self._sizes, self.rig, guard).calm()
