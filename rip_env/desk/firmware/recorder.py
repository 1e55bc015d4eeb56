"""One run of the firmware, started from here and written to a log as it arrives."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from neuro.errors import InputError
from rip_env.desk.firmware.stream import BAUD, Announcement, Decoder, Event, Sample, with_text
from rip_env.evaluation.recorded import Expectation

LOGGER_SECONDS = 20.0
_PING, _BOOT, _SILENCE = 0.1, 6.0, 3.0  # s. The board stops after 1 s without a ping.


@dataclass
class Recorder:
    out: Path
    seconds: float | None = None  # None: LOGGER_SECONDS of the logger, or a controller until `interrupted`
    target: float | None = None
    target_at: float = 0.0
    on_change: Callable[[str], None] = print  # gets what the board is doing
    on_progress: Callable[[float], None] = lambda _: None  # gets the seconds recorded
    required: str | None = None  # the line by which the controller that was just uploaded announces itself
    interrupted: bool = False  # a signal handler may set it

    rows: int = 0
    elapsed: float = 0.0
    lost: int = 0  # samples
    late: list[float] = field(default_factory=list)  # s, of each missed deadline
    problem: str | None = None  # why the run ended early
    decoder: Decoder = field(default_factory=Decoder)
    expectation: Expectation | None = None  # None for the logger
    _board: Announcement | None = None
    _announced: str | None = None
    _tick: int = -1
    _status: str = ""
    _moving: bool = False
    _is_aimed: bool = False

    @property
    def losses(self) -> str:
        return f"; {self.decoder.damaged} damaged lines, {self.lost} samples lost"

    def run(self, port_name: str) -> None:
        with contextlib.ExitStack() as self._opened:
            self._port = self._opened.enter_context(open_port(port_name))
            try:
                self._follow(self._messages())
            finally:
                self._stop()

    def _follow(self, messages: Iterator[Sample | Event]) -> None:
        for message in messages:
            if not self._board:
                self._meet(message)
            elif self._record(self._board, message) if isinstance(message, Sample) else self._hear(message):
                return
        if not self._board and not self.interrupted:
            seen = f"{self.decoder.damaged} lines that were not ours" if self.decoder.damaged else "nothing"
            raise InputError(
                f"{self._port.name}: it sent {seen}. Upload what rip-env firmware wrote, and check the port's name"
            )

    def _messages(self) -> Iterator[Sample | Event]:
        """Until an interruption, a silence or a lost port."""
        heard = pinged = time.monotonic()
        while not self.interrupted:
            try:
                messages = self.decoder.feed(self._port.read(self._port.in_waiting or 1))
            except OSError:  # pyserial's own errors are of this kind
                self.problem = "the port was lost, as when the cable is pulled. The board stops by itself"
                return
            now = time.monotonic()
            heard = now if messages else heard
            if now - heard > (_SILENCE if self._board else _BOOT):
                self.problem = "the board went silent"
                return
            if self._board and now - pinged > _PING:  # none before, since a bootloader would take it for an upload
                self._send("ping")
                pinged = now
            yield from messages

    def _meet(self, message: Sample | Event) -> None:
        if isinstance(message, Sample):  # the button has started a run
            self._send("stop")
        elif message.kind == "rig":
            board = Announcement.parse(message.text)
            check_target(self.target, board.has_controller, board.farthest)
            self._board, self.decoder.damaged = board, 0  # opening the port may have cut a line short
            self.expectation = board.expectation
            self.seconds = self.seconds or (None if board.has_controller else LOGGER_SECONDS)

    def _hear(self, event: Event) -> bool:
        """Whether the run is over."""
        idle = event.kind in ("waiting", "ready")
        if event.kind == "late" and event.text.isdigit():
            self.late.append(int(event.text) / 1e6)
        elif event.kind == "expected":
            self._announced = event.text
            self.expectation = self.expectation and with_text(self.expectation, event.text)
        elif event.kind == "found":
            self.on_change(found_text(event.text))
        elif event.kind == "testing":
            self._moving = True
            self._show("Testing the motor and the sensors.")
        elif event.kind in ("fault", "stopped") or (idle and self._moving):
            self._moving = False
            reason = {"fault": f": {event.text}", "stopped": f" {event.text}"}.get(event.kind, ", or was reset")
            self.problem = f"the board stopped{reason}"
            return True
        elif event.kind == "waiting":
            self._show(f"Waiting {event.text}.")
        elif event.kind == "ready" and self.required not in (None, self._announced):
            raise InputError(f"{self._port.name}: the board runs another program than the one that was to be uploaded")
        elif event.kind == "ready":
            self._send("start")
        return False

    def _record(self, board: Announcement, sample: Sample) -> bool:
        """Whether that was the last."""
        if sample.tick <= self._tick:
            self.problem = "the board began another run"
            return True
        if not self.rows:
            self._moving, self._file = True, self._opened.enter_context(new_log(self.out))
            self._show("Recording. Ctrl-C stops the motor.")
        self.elapsed, command, arm, pendulum = board.row(sample)
        write_row(self._file, self.elapsed, command, arm, pendulum)
        self.rows, self.lost, self._tick = self.rows + 1, self.lost + sample.tick - self._tick - 1, sample.tick
        if self.target is not None and self.elapsed >= self.target_at and not self._is_aimed:
            self._send(f"target {self.target:.4f}")
            self._is_aimed = True
        self.on_progress(self.elapsed)
        return self.seconds is not None and self.elapsed >= self.seconds

    def _show(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self.on_change(status)

    def _send(self, line: str) -> None:
        with contextlib.suppress(OSError):  # the next read finds that the port is lost
            self._port.write(f"{line}\n".encode())

    def _stop(self) -> None:
        """Closing the port may reset the board, so the arm is first given time to come to rest."""
        deadline = time.monotonic() + 1.5 * self._moving
        with contextlib.suppress(OSError):
            while self._board:
                self._send("stop")
                heard = Decoder().feed(self._port.read(4096))
                if time.monotonic() > deadline or any(m[0] in ("stopped", "fault", "rig") for m in heard):
                    break


def found_text(finding: str) -> str:
    return f"The self-test found that {finding}, and allows for that."


def check_target(target: float | None, has_controller: bool, farthest: float) -> None:
    if target is not None and not has_controller:
        raise InputError("the logger takes no set-point; leave out --target")
    if not abs(target or 0) <= farthest:
        raise InputError(f"--target is {target:g}; give rad, up to {farthest:g} either side")


def write_row(file: IO[str], seconds: float, command: float, arm: float, pendulum: float) -> None:
    file.write(f"{seconds:.6f},{command:.6g},{arm:.7f},{pendulum:.7f}\n")


def new_log(path: Path) -> IO[str]:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("w", buffering=1, encoding="ascii")  # a line at a time, so that a crash loses nothing
    file.write("time,command,arm,pendulum\n")
    return file


def open_port(name: str) -> Any:
    try:
        import serial
        from serial.tools.list_ports import comports
    except ImportError:
        raise InputError('record needs pyserial; in a clone of rip-neuro, run: pip install ".[serial]"') from None
    try:
        return serial.Serial(name, BAUD, timeout=0.05, write_timeout=0.5, exclusive=True)
    except (OSError, ValueError) as error:
        ports = ", ".join(port.device for port in comports()) or "none"
        raise InputError(
            f"{name}: cannot open it ({error}). Close any serial monitor, and check the name; the ports are: {ports}"
        ) from None
