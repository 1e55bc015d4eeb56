"""Where `tune` meets the rig: a board that gets firmware, or a device that this computer drives."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

from neuro.errors import InputError
from neuro.io.config import choose
from neuro.io.console import ask, on_interrupt, say
from rip_env.controllers.neural import Controller
from rip_env.desk.devices.opening import opener, rig_on_device
from rip_env.desk.devices.recorder import DeviceRecorder, angles_from, described
from rip_env.desk.devices.resuming import Resumed
from rip_env.desk.devices.supervisor import Supervisor
from rip_env.desk.firmware.boards import BOARDS
from rip_env.desk.firmware.project import Project, write_project
from rip_env.desk.firmware.recorder import Recorder, open_port
from rip_env.desk.firmware.stream import Decoder, Event
from rip_env.desk.firmware.upload import failure_of, upload_commands
from rip_env.desk.showing import on_board, print_wiring
from rip_env.physics.rig import DEFAULT_PERIOD, Rig

Read = Callable[[], tuple[float, float]]  # the arm and the pendulum, unwrapped
_BOOT = 6.0  # s
_REAPPEARING = 10.0  # s that a USB port may be gone after an upload


class Station(Protocol):
    reads_counts: bool  # or else radians

    def by_hand(self, controller: Controller) -> AbstractContextManager[Read]:
        """The sensors, with the drive off. The controller's rig has stand-ins for what is to be measured."""

    def run(self, controller: Controller, log: Path, seconds: float) -> Recorder | DeviceRecorder: ...

    def leave(self, controller: Controller) -> None:
        """The one that the rig keeps."""


def _lag(rig: Rig) -> float:
    """Every run delays its commands by one period, so what a fit finds beyond that is the rig's own."""
    return max(rig.delay - rig.period, 0.0)


class BoardStation:
    reads_counts = True

    def __init__(self, port: str, board: str, folder: Path, config: Path | None, overwrite: bool) -> None:
        self._port, self._board, self._folder = port, choose("--board", board, BOARDS), folder
        self._config, self._overwrite = config, overwrite
        self._uploaded: Controller | None = None
        self._has_shown_wiring = False

    def _upload(self, controller: Controller, only_counts: bool = False) -> Project:
        lag = None if controller.suits_any_rig else _lag(controller.rig)
        project = write_project(
            controller, self._board, self._folder, self._config, False, self._overwrite, lag, only_counts
        )
        if not self._has_shown_wiring:
            print_wiring(project)
            self._has_shown_wiring = True
        for warning in () if only_counts else project.warnings:
            say(warning, "yellow")
        self._flash()
        self._uploaded = None if only_counts else controller
        return project

    def _flash(self) -> None:
        for command in upload_commands(self._folder, BOARDS[self._board], self._port):
            say(f"Uploading {self._folder} with {Path(command[0]).name}.")
            if not (failure := failure_of(command)):
                return _wait_for(self._port)
            say(f"That failed:\n{failure}", "yellow")
        ask(f"Upload {self._folder / self._folder.name}.ino, close any serial monitor, and press Enter.")

    @contextmanager
    def by_hand(self, controller: Controller) -> Iterator[Read]:
        self._upload(controller, only_counts=True)
        with open_port(self._port) as port:

            def read() -> tuple[float, float]:
                port.reset_input_buffer()
                decoder, deadline = Decoder(), time.monotonic() + _BOOT
                while time.monotonic() < deadline:
                    for message in decoder.feed(port.read(port.in_waiting or 1)):
                        if isinstance(message, Event) and message.kind == "counts":
                            return angles_from(message.text.split())
                raise InputError(f"{self._port}: it sends no counts. Check the upload, the port and the sensors' wires")

            read()  # before a hand moves anything, since opening the port resets most boards
            yield read

    def run(self, controller: Controller, log: Path, seconds: float) -> Recorder:
        project = self._upload(controller)
        ask("Centre the arm, let the pendulum hang still, stand clear, and press Enter. The motor will move.")
        return on_board(self._port, {"out": log, "seconds": seconds, "on_change": say, "required": project.expected})

    def leave(self, controller: Controller) -> None:
        if controller != self._uploaded:
            self._upload(controller)


def _wait_for(port: str) -> None:
    deadline = time.monotonic() + _REAPPEARING
    while port.startswith("/") and not Path(port).exists() and time.monotonic() < deadline:
        time.sleep(0.2)


class DeviceStation:
    reads_counts = False

    def __init__(self, name: str, card: str | None) -> None:
        self._name, self._card = name, card
        self._earlier: Supervisor | None = None  # the last that got past its self-test

    @contextmanager
    def by_hand(self, controller: Controller) -> Iterator[Read]:
        """A thread follows the angles, since they may wrap."""
        angles: list[float] = []
        errors: list[Exception] = []
        done, fresh = threading.Event(), threading.Event()

        def follow() -> None:
            try:
                with closing(open_device()) as device:
                    device.write(0.0)
                    while not done.wait(0.1 * DEFAULT_PERIOD if getattr(device, "paced", False) else DEFAULT_PERIOD):
                        new = angles_from(device.read())
                        if all(map(math.isfinite, new)):
                            pairs = zip(angles or new, new, strict=True)
                            angles[:] = [last + math.remainder(angle - last, math.tau) for last, angle in pairs]
                            fresh.set()
            except Exception as error:
                errors.append(error)
                fresh.set()

        def read() -> tuple[float, float]:
            fresh.clear()
            if not (errors or fresh.wait(_BOOT)) or errors:
                raise InputError(f"--device {self._name}: {described(errors[0]) if errors else 'it gives no angles'}")
            return angles_from(angles)

        def interrupt(*_: object) -> None:
            raise SystemExit(130)

        open_device, thread = opener(self._name, controller.rig, self._card), threading.Thread(target=follow)
        thread.start()
        try:
            with on_interrupt(interrupt):
                read()
                yield read
        finally:
            done.set()
            thread.join()

    def run(self, controller: Controller, log: Path, seconds: float) -> DeviceRecorder:
        if self._earlier:
            supervisor: Supervisor = Resumed(controller, self._earlier)
        else:
            supervisor = Supervisor(controller, rig_on_device(self._name, controller, False), False)
        recorder = DeviceRecorder(supervisor, log, seconds, on_change=say, lag=_lag(supervisor.rig))
        recorder.run(opener(self._name, controller.rig, self._card))
        self._earlier = supervisor if recorder.rows else self._earlier
        return recorder

    def leave(self, controller: Controller) -> None:
        """A device keeps nothing."""
