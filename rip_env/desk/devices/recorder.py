"""One run on a device, written to a log as it goes. Whatever ends it, the drive is left at 0 and closed."""

import contextlib
import gc
import math
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from neuro.errors import InputError
from neuro.io.console import on_signal
from rip_env.desk.devices import Device, DeviceFault
from rip_env.desk.devices.pacing import Metronome, wait_until
from rip_env.desk.devices.supervisor import Supervisor, SupervisorPhase
from rip_env.desk.firmware.motions import FOUND
from rip_env.desk.firmware.recorder import LOGGER_SECONDS, check_target, found_text, new_log, write_row
from rip_env.desk.firmware.stream import farthest_target
from rip_env.desk.firmware.timing import command_delay
from rip_env.evaluation.recorded import Expectation

_PATIENCE = 120.0  # s for the pendulum to come to rest
# Each would end or suspend the process, and leave the drive at its last command.
_SIGNALS = "INT TERM HUP BREAK QUIT TSTP TTIN TTOU ALRM USR1 USR2 XCPU"
_ENDINGS = [getattr(signal, f"SIG{name}") for name in _SIGNALS.split() if hasattr(signal, f"SIG{name}")]
_STATUS = {
    SupervisorPhase.WAITING: "Waiting for the pendulum to hang still.",
    SupervisorPhase.TESTING: "Testing the motor and the sensors.",
    SupervisorPhase.RUNNING: "Recording. Ctrl-C stops the motor.",
}


@dataclass
class DeviceRecorder:
    supervisor: Supervisor
    out: Path
    seconds: float | None = None  # None: LOGGER_SECONDS of the logger, or a controller until it is interrupted
    target: float | None = None
    target_at: float = 0.0
    on_change: Callable[[str], None] = print
    lag: float | None = None  # s of the rig's delay that its own parts cause

    rows: int = 0
    elapsed: float = 0.0
    late: list[float] = field(default_factory=list)  # s, of each missed deadline
    problem: str | None = None  # why the run ended early
    interrupted: bool = False
    _is_ending: bool = False

    @property
    def losses(self) -> str:
        lost = round(self.elapsed / self.supervisor.rig.period) + 1 - self.rows
        return f"; {lost} samples lost" * (lost > 0)

    @property
    def expectation(self) -> Expectation | None:
        """None for the logger."""
        verdict = self.supervisor.verdict
        return Expectation.of(self.supervisor.rig, verdict.trials) if verdict else None

    def __post_init__(self) -> None:
        rig, controller = self.supervisor.rig, self.supervisor.controller
        check_target(self.target, bool(controller), farthest_target(rig))
        self.seconds = self.seconds or (None if controller else LOGGER_SECONDS)
        self._delay = command_delay(rig, 0.0, self.lag) if controller else rig.period

    def run(self, open_device: Callable[[], Device]) -> None:
        with contextlib.ExitStack() as self._opened:
            for number in _ENDINGS:
                self._opened.enter_context(on_signal(number, self._interrupt))
            self._opened.enter_context(_without_collection())
            device = None
            try:
                device = open_device()
                self._loop(device)
            except KeyboardInterrupt:
                self.interrupted = True
            except Exception as error:
                if device is None and isinstance(error, InputError):
                    raise
                self.problem = described(error)
            finally:
                self._is_ending = True
                if device is not None:
                    self._switch_off(device)

    def _interrupt(self, *_: object) -> None:
        """As an exception, so that it ends a read that hangs. A second signal must not cut the switching off short."""
        if not self._is_ending:
            self._is_ending = True
            raise KeyboardInterrupt

    def _switch_off(self, device: Device) -> None:
        for step in (lambda: device.write(0.0), device.close):
            try:
                step()
            except Exception as error:
                self.problem = self.problem or f"the drive may still be on, since {described(error)}"

    def _loop(self, device: Device) -> None:
        supervisor, period = self.supervisor, self.supervisor.rig.period
        metronome = Metronome(period, bool(getattr(device, "paced", False)))
        self.late, pending, shown, waited = metronome.late, 0.0, None, 0.0
        while supervisor.phase is not SupervisorPhase.STOPPED:
            if supervisor.phase is not shown and (shown := supervisor.phase) in _STATUS:
                self._announce(shown)
            metronome.wait()
            readings = angles_from(device.read())
            missed = metronome.check(driving=supervisor.phase > SupervisorPhase.WAITING)
            if self._delay == period:
                device.write(pending)
            supervisor.age += missed * (supervisor.phase is SupervisorPhase.RUNNING)
            pending = supervisor.step(readings)
            if self._delay < period:
                wait_until(metronome.tick + self._delay)
                device.write(pending)
            if supervisor.phase is SupervisorPhase.RUNNING:
                self._record()
            elif supervisor.phase is SupervisorPhase.WAITING and (waited := waited + period) > _PATIENCE:
                supervisor.stop("the readings never stood still; for noisy sensors, give hardware.angle_noise")
        self.problem = supervisor.problem
        if supervisor.rig.motor.kind == "stepper":  # the command that brings it to rest needs its whole period
            metronome.wait()
            device.read()

    def _announce(self, phase: SupervisorPhase) -> None:
        found = [FOUND[part] for part, sign in self.supervisor.signs.items() if sign < 0]
        self.on_change(" ".join([*map(found_text, found), _STATUS[phase]]))

    def _record(self) -> None:
        supervisor = self.supervisor
        self.elapsed = round((supervisor.age - 1) * supervisor.rig.period, 9)
        if math.isfinite(supervisor.arm):
            if not self.rows:
                self._file: IO[str] = self._opened.enter_context(new_log(self.out))
            write_row(self._file, self.elapsed, supervisor.command, supervisor.arm, supervisor.swing + math.pi)
            self.rows += 1
        if self.target is not None and self.elapsed >= self.target_at:
            supervisor.controller.target = self.target
        if self.seconds is not None and self.elapsed >= self.seconds:
            supervisor.stop()


def angles_from(given: object) -> tuple[float, float]:
    try:
        arm, pendulum = map(float, given)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        raise DeviceFault(f"read() gave {given!r:.60}; it must give the arm's and the pendulum's angles") from None
    return arm, pendulum


def described(error: Exception) -> str:
    return str(error) if isinstance(error, DeviceFault) else f"{type(error).__name__} was raised: {error}"


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """A full collection takes longer than a period, and the loop makes no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
