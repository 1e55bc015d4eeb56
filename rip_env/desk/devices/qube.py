"""Quanser's QUBE-Servo 2 and 3, through the `quanser.hardware` of their SDK."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from neuro.errors import InputError
from rip_env.desk.devices import DeviceFault
from rip_env.physics.rig import Rig

CARDS = {"qube-servo-2": "qube_servo2_usb", "qube-servo-3": "qube_servo3_usb"}
COUNTS, MOST_VOLTS = 2048, 15.0
# The driver's default for the dead zone differs between releases, and a log must have the one that a run has.
_SERVO_3_OPTIONS = "deadband_compensation=0.3;pwm_en=0"
_QUEUED_SECONDS, _WATCHDOG_SECONDS, _CHECK_SECONDS = 0.1, 0.25, 0.1
_FIRST, _ENCODERS = np.array([0], np.uint32), np.array([0, 1], np.uint32)
_FAULT_INPUTS = {0: "the QUBE's amplifier reports a fault", 2: "the QUBE's motor has stalled for too long"}


def check_rig(name: str, rig: Rig) -> None:
    if rig.motor.kind != "voltage" or rig.command_limit > MOST_VOLTS:
        raise InputError(
            f"a {name} takes up to {MOST_VOLTS:g} V, and rig {rig.name} asks for {rig.command_limit:g} "
            f"{rig.motor.unit}; give a run or a rig that was made from {name}"
        )


class Qube:
    paced = True

    def __init__(self, name: str, period: float, identifier: str) -> None:
        try:
            from quanser import hardware
        except ImportError:
            raise InputError(f"--device {name} needs quanser.hardware, which comes with Quanser's SDK") from None
        self._hardware, self._task, self._reads = hardware, None, 0
        self._check_every = max(round(_CHECK_SECONDS / period), 1)
        try:
            self._card = hardware.HIL(CARDS[name], identifier)
        except hardware.HILError as error:
            raise InputError(
                f"cannot open the {name} ({error.get_error_message()}); check its cable, its power and --card"
            ) from None
        try:
            with self._translated():
                self._start(name, period)
        except BaseException:
            self.close()
            raise

    def _start(self, name: str, period: float) -> None:
        card = self._card
        if name == "qube-servo-3":
            card.set_card_specific_options(_SERVO_3_OPTIONS, len(_SERVO_3_OPTIONS) + 1)
        with contextlib.suppress(Exception):  # it fails unless an earlier run let the watchdog expire
            card.watchdog_clear()
        self.write(0.0)
        card.watchdog_set_analog_expiration_state(_FIRST, 1, np.zeros(1))
        self._enable(True)
        self._task = card.task_create_encoder_reader(max(round(_QUEUED_SECONDS / period), 2), _ENCODERS, 2)
        card.watchdog_start(_WATCHDOG_SECONDS)
        card.task_start(self._task, self._hardware.Clock.HARDWARE_CLOCK_0, 1 / period, self._hardware.HIL.INFINITE)

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except self._hardware.HILError as error:
            raise DeviceFault(f"Quanser's driver says: {error.get_error_message()}") from None

    def _enable(self, on: bool) -> None:
        self._card.write_digital(_FIRST, 1, np.array([on], np.int8))

    def read(self) -> tuple[float, float]:
        counts, self._reads = np.zeros(2, np.int32), self._reads + 1
        with self._translated():
            if self._card.task_read_encoder(self._task, 1, counts) == 0:
                raise DeviceFault("the QUBE sends no more samples")
            if self._card.watchdog_reload() is False:
                raise DeviceFault(
                    f"the loop stood still for {_WATCHDOG_SECONDS:g} s, so the QUBE's watchdog stopped it"
                )
            if self._reads % self._check_every == 0:
                self._check_inputs()
        return -int(counts[0]) * math.tau / COUNTS, int(counts[1]) * math.tau / COUNTS

    def _check_inputs(self) -> None:
        levels = np.zeros(len(_FAULT_INPUTS), np.int8)
        self._card.read_digital(np.array(list(_FAULT_INPUTS), np.uint32), len(levels), levels)
        for level, meaning in zip(levels, _FAULT_INPUTS.values(), strict=True):
            if level:
                raise DeviceFault(meaning)

    def write(self, command: float) -> None:
        with self._translated():
            self._card.write_analog(_FIRST, 1, np.array([-command], np.float64))

    def close(self) -> None:
        """Every step is tried, whichever of them fail."""
        card, task = self._card, self._task
        steps: list[Callable[[], Any]] = [lambda: self.write(0.0), lambda: self._enable(False)]
        if task is not None:
            steps += [lambda: card.task_stop(task), lambda: card.task_delete(task), lambda: card.watchdog_stop()]
        for step in (*steps, card.close):
            with contextlib.suppress(Exception):
                step()
